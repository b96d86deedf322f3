"""A model as an SVG picture.

It has no ids and no style sheet, so that any number of pictures can stand in one page.
"""

import math
from collections.abc import Iterator, Sequence

from dtree_fp.export.pictures.layout import CONDITION, NOTE, PADDING, RADIUS, VERDICT, Placed, lay_out
from dtree_fp.export.pictures.lettering import FONTS, Font, abridged
from dtree_fp.export.pictures.markup import Markup, number, stacked, tag
from dtree_fp.export.pictures.palette import FAINT_INK, INK, PAPER, Palette, amount_colour
from dtree_fp.export.pictures.sketch import READABLE_DEPTH, READABLE_LEAVES, Sketch, sketch_of
from dtree_fp.model.rules import Model

TITLE, CAPTION = Font(18, bold=True), Font(12)
MARGIN = 24
NARROWEST = 380
RING = 8
SWATCH = 12
SCALE_STEPS, SCALE_STEP = 40, 4


def to_svg(
    model: Model, *, max_leaves: int | None = READABLE_LEAVES, max_depth: int | None = READABLE_DEPTH
) -> str:
    """A picture of a tree or of rules, as SVG source. It needs no other program.

    A model with more than ``max_leaves`` leaves or ``max_depth`` levels is cut, and the picture says so: it
    keeps a tree's heaviest branches, or a list's first rules. None lifts a limit.
    """
    sketch = sketch_of(model, max_leaves, max_depth)
    return f"{drawing(sketch, Palette.of(sketch))}\n"


def drawing(sketch: Sketch, palette: Palette) -> Markup:
    """The ``svg`` element."""
    places = lay_out(sketch)
    room = max(NARROWEST, *(place.x - RADIUS + place.text.card_width for place in places))
    heading, top = _heading(sketch, palette, room)
    bottom = top + max(place.y + place.text.below for place in places)
    width, height = math.ceil(room) + 2 * MARGIN, math.ceil(bottom) + 2 * MARGIN
    tree = stacked(
        *(_edge(place, palette) for place in places), *(_stage(place, sketch, palette) for place in places)
    )
    body = stacked(
        tag("rect", width=width, height=height, rx=8, fill=PAPER),
        tag("g", stacked(*heading), transform=f"translate({MARGIN} {MARGIN})"),
        tag("g", tree, transform=f"translate({MARGIN} {number(MARGIN + top)})"),
    )
    size: dict[str, str | int] = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    spoken = {"role": "img", "aria_label": f"{abridged(sketch.title)}. {sketch.caption}"}
    return tag("svg", body, xmlns="http://www.w3.org/2000/svg", **size, **spoken, font_family=FONTS)


def _heading(sketch: Sketch, palette: Palette, room: float) -> tuple[list[Markup], float]:
    """The title, the caption and the legend, and the height that they take."""
    title, caption = TITLE.wrap(sketch.title, room - 30, 2), CAPTION.wrap(sketch.caption, room, 4)
    caption_top = len(title) * TITLE.leading + 4
    legend_top = caption_top + len(caption) * CAPTION.leading + 10
    legend, bottom = (
        _legend(palette, room, legend_top) if palette.classes else _scale(sketch, palette, legend_top)
    )
    lines = [*_lines(title, TITLE, 0, 0), *_lines(caption, CAPTION, 0, caption_top, FAINT_INK)]
    return [*lines, *legend], bottom + 18


def _legend(palette: Palette, room: float, top: float) -> tuple[list[Markup], float]:
    parts: list[Markup] = []
    left, bottom = 0.0, top
    for colour, name in palette.legend():
        lines = CAPTION.wrap(name, NARROWEST - 60, 2)
        width = SWATCH + PADDING + CAPTION.width(*lines)
        if left + width > room:
            left, top = 0, bottom + 4
        parts.append(tag("rect", x=left, y=top + 2, width=SWATCH, height=SWATCH, rx=3, fill=colour))
        parts += _lines(lines, CAPTION, left + SWATCH + PADDING, top)
        left, bottom = left + width + 16, max(bottom, top + len(lines) * CAPTION.leading)
    return parts, bottom


def _scale(sketch: Sketch, palette: Palette, top: float) -> tuple[list[Markup], float]:
    low, high = (sketch.prediction(node) for node in palette.extremes)
    if low == high:
        return [], top
    left = CAPTION.width(low) + PADDING
    steps = [
        tag("rect", x=left + at * SCALE_STEP, y=top + 2, width=SCALE_STEP + 1, height=SWATCH, fill=colour)
        for at, colour in enumerate(amount_colour(at / (SCALE_STEPS - 1)) for at in range(SCALE_STEPS))
    ]
    right = left + SCALE_STEPS * SCALE_STEP + PADDING + 2
    ends = [*_lines([low], CAPTION, 0, top), *_lines([high], CAPTION, right, top)]
    return [*steps, *ends], top + CAPTION.leading


def _edge(place: Placed, palette: Palette) -> Markup:
    start, level = place.source
    middle = (start + place.run) / 2
    bend = " ".join(map(number, (middle, level, middle, place.y, place.run, place.y)))
    return tag(
        "path",
        class_="edge",
        d=f"M{number(start)} {number(level)}C{bend}H{number(place.x)}",
        fill="none",
        stroke=palette.edge_colour(place.stage.node),
        stroke_width=place.text.thickness,
    )


def _stage(place: Placed, sketch: Sketch, palette: Palette) -> Markup:
    text, left = place.text, place.run + 2
    top = place.y - text.thickness / 2 - len(text.condition) * CONDITION.leading - 2
    return tag(
        "g",
        tag("title", abridged(sketch.tooltip(place.stage))),
        *_lines(text.condition, CONDITION, left, top),
        *_lines([text.note], NOTE, left, place.y + text.thickness / 2 + 2, FAINT_INK),
        *(_card(place, palette) if place.stage.end else ()),
        *_ring(place, palette),
    )


def _card(place: Placed, palette: Palette) -> Iterator[Markup]:
    """What an end predicts. A dashed outline marks one that stands for more."""
    text, node, cut = place.text, place.stage.node, place.stage.hidden
    yield tag(
        "rect",
        class_="card",
        x=place.x - RADIUS - PADDING,
        y=place.y - text.card_height / 2,
        width=text.card_width + PADDING,
        height=text.card_height,
        rx=10,
        fill=PAPER if cut else palette.card_colour(node),
        stroke=FAINT_INK if cut else palette.colour(node),
        stroke_dasharray="4 3" if cut else None,
    )
    left, top = place.x + RADIUS + 8, place.y - text.card_text_height / 2
    yield from _lines(text.verdict, VERDICT, left, top, FAINT_INK if cut else INK)
    yield from _lines([text.remark], NOTE, left, top + len(text.verdict) * VERDICT.leading, FAINT_INK)


def _ring(place: Placed, palette: Palette) -> Iterator[Markup]:
    """The class mix, clockwise from the top."""
    centre, radius = {"cx": place.x, "cy": place.y}, RADIUS - RING / 2
    yield tag("circle", class_="ring", **centre, r=RADIUS + 1.5, fill=PAPER)
    whole, turned = 2 * math.pi * radius, 0.0
    for colour, share in palette.mix(place.stage.node):
        yield tag(
            "circle",
            **centre,
            r=radius,
            fill="none",
            stroke=colour,
            stroke_width=RING,
            stroke_dasharray=f"{number(share * whole)} {number(whole)}" if share < 1 else None,
            transform=f"rotate({' '.join(map(number, (360 * turned - 90, place.x, place.y)))})",
        )
        turned += share


def _lines(lines: Sequence[str], font: Font, left: float, top: float, ink: str = INK) -> Iterator[Markup]:
    style = {"font_size": font.size, "font_weight": "bold" if font.bold else None, "fill": ink}
    for at, line in enumerate(filter(None, lines)):
        spaces = {"xml:space": "preserve"} if "  " in line else {}
        yield tag("text", line, x=left, y=top + at * font.leading + font.size, **style, **spaces)
