"""A model as one web page, with no script and nothing to fetch."""

from collections.abc import Iterator

from dtree_fp.export.pictures.lettering import FONTS, abridged
from dtree_fp.export.pictures.markup import Markup, number, opening, stacked, tag
from dtree_fp.export.pictures.palette import FAINT_INK, GREY, INK, PAPER, Palette
from dtree_fp.export.pictures.sketch import (
    READABLE_DEPTH,
    READABLE_LEAVES,
    Sketch,
    Stage,
    checked_limit,
    counts_text,
    sketch_of,
)
from dtree_fp.export.pictures.svg import drawing
from dtree_fp.model.nodes import Counted
from dtree_fp.model.rules import Model, RuleSet, to_rules

# Browsers flatten elements that nest over 512 deep, and readers give up long before.
DEEPEST_FOLD = 100
OPEN_LEVELS = 3
INDENT = 20

STYLE = f"""
body {{ margin: 0; padding: 24px; background: #f4f5f7; color: {INK}; font: 14px/1.4 {FONTS}; }}
section {{ box-sizing: border-box; max-width: 1500px; margin: 0 auto 20px; padding: 20px 24px;
  overflow-x: auto; background: {PAPER}; border: 1px solid #e1e4e8; border-radius: 10px; }}
#picture {{ padding: 0; }}
svg {{ display: block; }}
h2 {{ margin: 0; font-size: 18px; }}
p {{ margin: 2px 0 12px; }}
p, th, small {{ color: {FAINT_INK}; font-size: 12px; }}
.row {{ display: grid; grid-template-columns: 1fr 120px 110px 200px 170px; gap: 14px; align-items: center;
  position: relative; padding: 4px 0 4px {INDENT}px; border-radius: 4px; }}
.row > *, td {{ white-space: pre-wrap; overflow-wrap: anywhere; }}
.row:hover, tbody tr:hover {{ background: #f0f3f6; }}
summary {{ cursor: pointer; }}
summary::before {{ content: ""; position: absolute; left: 6px; border: 5px solid transparent;
  border-left: 7px solid {FAINT_INK}; border-right: 0; }}
[open] > summary::before {{ transform: rotate(90deg); }}
details > div {{ margin-left: 9px; padding-left: {INDENT - 10}px; border-left: 1px solid {GREY}; }}
.mix {{ display: flex; width: 110px; height: 10px; border-radius: 3px; overflow: hidden; }}
table {{ width: 100%; min-width: 760px; border-collapse: collapse; }}
th, td {{ padding: 6px 14px 6px 0; border-bottom: 1px solid #e1e4e8; text-align: left; }}
td:first-child, td > small {{ white-space: nowrap; }}
td:nth-child(2) {{ width: 50%; }}
@media print {{ body {{ padding: 0; }} svg {{ max-width: 100%; height: auto; }}
  .mix {{ print-color-adjust: exact; }} }}
"""


def to_html(
    model: Model,
    *,
    max_leaves: int | None = READABLE_LEAVES,
    max_depth: int | None = READABLE_DEPTH,
    max_rules: int | None = 2000,
) -> str:
    """One self-contained page: the picture, a tree's branches to fold and unfold, and a table of the rules.

    ``max_leaves`` and ``max_depth`` limit the picture, as in `to_svg`. ``max_rules`` limits the other two.
    """
    checked_limit(max_rules, "max_rules")
    sketch = sketch_of(model, max_leaves, max_depth)
    palette = Palette.of(sketch)
    sections = [tag("section", drawing(sketch, palette), id="picture")]
    if not isinstance(model, RuleSet):
        sections.append(_branches(sketch_of(model, max_rules, DEEPEST_FOLD), palette))
    sections.append(_rules(sketch_of(to_rules(model), max_rules, None), palette))
    head = stacked(
        opening("meta", charset="utf-8"),
        opening("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", sketch.title),
        tag("style", Markup(STYLE)),
    )
    return f"<!DOCTYPE html>\n{tag('html', tag('head', head), tag('body', stacked(*sections)), lang='en')}\n"


def _branches(sketch: Sketch, palette: Palette) -> Markup:
    width = 860 + INDENT * max(stage.depth for stage in sketch.stages)
    return tag(
        "section",
        tag("h2", "Branches"),
        tag("p", f"{sketch.caption} Click a branch to fold or unfold it."),
        tag("div", stacked(*_folds(sketch, palette)), style=f"min-width: {width}px"),
        id="branches",
    )


def _folds(sketch: Sketch, palette: Palette) -> Iterator[Markup]:
    next_depths = [*(stage.depth for stage in sketch.stages[1:]), 0]
    for stage, next_depth in zip(sketch.stages, next_depths, strict=True):
        cells = (tag("span", cell) for cell in _cells(stage, sketch, palette))
        if stage.end:
            yield tag("div", *cells, class_="row")
            yield Markup("</div></details>" * (stage.depth - next_depth))
        else:
            yield opening("details", open="" if stage.depth < OPEN_LEVELS else None)
            yield tag("summary", *cells, class_="row")
            yield opening("div")


def _rules(sketch: Sketch, palette: Palette) -> Markup:
    headers = ("Rule", "If", "Share of rows", "Mix" if palette.classes else "", sketch.title, "In training")
    rows = (_rule_row(stage, sketch, palette) for stage in sketch.stages[1:])
    header = tag("thead", tag("tr", *(tag("th", words) for words in headers)))
    table = tag("table", header, tag("tbody", stacked(*rows)))
    return tag("section", tag("h2", "Rules"), tag("p", sketch.caption), table, id="rules")


def _rule_row(stage: Stage, sketch: Sketch, palette: Palette) -> Markup:
    cells = ("" if stage.number is None else str(stage.number), *_cells(stage, sketch, palette))
    return tag("tr", *(tag("td", cell) for cell in cells))


def _cells(stage: Stage, sketch: Sketch, palette: Palette) -> tuple[str, ...]:
    node, verdict = stage.node, tag("b" if stage.is_leaf else "small", sketch.verdict(stage))
    traffic, remark = tag("small", sketch.traffic(node)), tag("small", sketch.remark(stage))
    return stage.words, traffic, _bar(node, palette), verdict, remark


def _bar(node: Counted, palette: Palette) -> Markup:
    parts = (
        tag("i", style=f"width: {number(100 * share)}%; background: {colour}")
        for colour, share in palette.mix(node)
    )
    return tag("span", *parts, class_="mix", title=abridged(counts_text(node)) or None)
