"""A model in Graphviz's DOT language."""

from collections.abc import Iterable, Iterator

from dtree_fp.export.pictures.layout import RULE_ROOM, VERDICT, condition_lines, verdict_lines
from dtree_fp.export.pictures.markup import Markup, joined, number, tag
from dtree_fp.export.pictures.palette import FAINT_INK, INK, PAPER, Palette
from dtree_fp.export.pictures.sketch import READABLE_DEPTH, READABLE_LEAVES, Sketch, Stage, sketch_of
from dtree_fp.model.rules import Model

BAR_WIDTH, BAR_HEIGHT = 90, 8
BREAK = Markup("<br/>")


def to_dot(
    model: Model, *, max_leaves: int | None = READABLE_LEAVES, max_depth: int | None = READABLE_DEPTH
) -> str:
    """A tree or rules as source for Graphviz's ``dot``. The limits are those of `to_svg`."""
    sketch = sketch_of(model, max_leaves, max_depth)
    return "digraph {\n" + "".join(f"  {line}\n" for line in _statements(sketch, Palette.of(sketch))) + "}\n"


def _statements(sketch: Sketch, palette: Palette) -> Iterator[str]:
    font = f'fontname="Helvetica", fontcolor="{INK}", fontsize=12'
    direction = "rankdir=LR" if sketch.of_rules else "ordering=out"
    yield f"graph [{font}, {direction}, pad=0.25, labelloc=t, label={_label(_heading(sketch, palette))}]"
    yield f"node [{font}, shape=box]"
    yield f"edge [{font}, arrowhead=none]"
    for at, stage in enumerate(sketch.stages):
        yield f"{at} [{_node(stage, sketch, palette)}]"
        if at:
            yield f"{stage.parent} -> {at} [{_edge(stage, sketch, palette)}]"


def _heading(sketch: Sketch, palette: Palette) -> Markup:
    title = tag("font", tag("b", _broken(VERDICT.wrap(sketch.title, RULE_ROOM, 2))), point_size=18)
    keys = [
        joined(
            tag("td", tag("font", "■", color=colour, point_size=18), align="right"),
            tag("td", _broken(verdict_lines(name)), align="left"),
        )
        for colour, name in palette.legend()
    ]
    return _rows(title, _faint(sketch.caption), _table(tag("tr", *keys), cellpadding=3) if keys else "")


def _node(stage: Stage, sketch: Sketch, palette: Palette) -> str:
    verdict = _broken(verdict_lines(sketch.verdict(stage)))
    content = _rows(
        tag("b", verdict) if stage.is_leaf else verdict, _bar(stage, palette), _faint(sketch.remark(stage))
    )
    style = "rounded,dashed" if stage.hidden else "rounded,filled"
    fill = palette.card_colour(stage.node) if stage.is_leaf else PAPER
    line = palette.colour(stage.node) if stage.is_leaf else FAINT_INK
    return f'label={_label(content)}, style="{style}", color="{line}", fillcolor="{fill}"'


def _edge(stage: Stage, sketch: Sketch, palette: Palette) -> str:
    lines = condition_lines(sketch, stage)
    label = _label(_rows(_broken(lines), _faint(sketch.traffic(stage.node))))
    colour = palette.edge_colour(stage.node)
    return f'label={label}, color="{colour}", penwidth={number(1 + 7 * sketch.share(stage.node))}'


def _bar(stage: Stage, palette: Palette) -> Markup:
    widths = {colour: max(1, round(share * BAR_WIDTH)) for colour, share in palette.mix(stage.node)}
    cells = (tag("td", bgcolor=colour, width=width, height=BAR_HEIGHT) for colour, width in widths.items())
    # Graphviz would share spare width equally among the cells, and so falsify the mix.
    return _table(
        tag("tr", *cells), cellpadding=0, fixedsize="true", width=sum(widths.values()), height=BAR_HEIGHT
    )


def _rows(*contents: str) -> Markup:
    return _table(*(tag("tr", tag("td", content)) for content in contents if content), cellpadding=2)


def _table(*rows: Markup, **attributes: str | int) -> Markup:
    return tag("table", *rows, border=0, cellspacing=0, **attributes)


def _faint(text: str) -> str:
    return text and tag("font", text, point_size=10, color=FAINT_INK)


def _broken(lines: Iterable[str]) -> Markup:
    return joined(*lines, between=BREAK)


def _label(content: Markup) -> str:
    # Even in such a label, Graphviz reads \N as the node's name and \\ as one backslash.
    return "<" + content.replace("\\", "\\\\") + ">"
