"""Where everything goes in the SVG.

The tree runs from left to right, so that words have room however many leaves there are. Every depth has a
column and every subtree a horizontal band to itself, which is why nothing can overlap.
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from dtree_fp.export.pictures.lettering import Font
from dtree_fp.export.pictures.sketch import Sketch, Stage
from dtree_fp.export.wording import value_text

CONDITION, VERDICT, NOTE = Font(13), Font(13, bold=True), Font(11)
RADIUS = 15
PADDING = 5
BAND_GAP = 10
THINNEST, THICKEST = 1.5, 22
CONDITION_ROOM, NAME_ROOM, RULE_ROOM, VERDICT_ROOM = 200, 500, 560, 220


@dataclass(frozen=True, slots=True)
class Lettered:
    """A stage's lines of text: above its edge, below it, and on the card that an end has."""

    condition: tuple[str, ...]
    note: str
    verdict: tuple[str, ...]
    remark: str
    thickness: float

    @property
    def edge_width(self) -> float:
        return max(CONDITION.width(*self.condition), NOTE.width(self.note)) + 2 * PADDING

    @property
    def card_width(self) -> float:
        """From the ring's left side."""
        words = max(VERDICT.width(*self.verdict), NOTE.width(self.remark))
        return 2 * RADIUS + (words + 4 * PADDING if self.verdict else 0)

    @property
    def card_text_height(self) -> float:
        return len(self.verdict) * VERDICT.leading + (NOTE.leading if self.remark else 0)

    @property
    def card_height(self) -> float:
        return max(2 * RADIUS, self.card_text_height) + 2 * PADDING

    @property
    def above(self) -> float:
        """How far it reaches above the middle of its edge."""
        return max(self.thickness / 2 + len(self.condition) * CONDITION.leading + 3, self.card_height / 2)

    @property
    def below(self) -> float:
        return max(self.thickness / 2 + NOTE.leading + 3, self.card_height / 2)


@dataclass(frozen=True, slots=True)
class Placed:
    """An edge bends from ``source`` to ``(run, y)``, and runs straight on to a ring centred at ``(x, y)``."""

    stage: Stage
    text: Lettered
    source: tuple[float, float]
    run: float
    x: float
    y: float


def lay_out(sketch: Sketch) -> list[Placed]:
    """The place of each stage, measured from the top left of the tree."""
    stages = sketch.stages
    texts = [_lettered(sketch, stage) for stage in stages]
    families: list[list[int]] = [[] for _ in stages]
    for at, stage in enumerate(stages[1:], 1):
        families[stage.parent].append(at)
    ys = _heights(texts, families)
    runs, xs = _columns(stages, texts, ys)
    sources = {0: (0.0, ys[0])}
    for at, family in enumerate(families):
        offsets = _fanned([texts[child].thickness for child in family], texts[at].thickness)
        sources |= {child: (xs[stages[at].depth], ys[at] + offsets[k]) for k, child in enumerate(family)}
    return [
        Placed(stage, texts[at], sources[at], runs[stage.depth], xs[stage.depth], ys[at])
        for at, stage in enumerate(stages)
    ]


def condition_lines(sketch: Sketch, stage: Stage) -> tuple[str, ...]:
    room, most = (RULE_ROOM, 12) if sketch.of_rules else (CONDITION_ROOM, 6)
    words = stage.words
    # A long name gives way first, or siblings would read alike.
    for name in map(value_text, stage.names):
        words = words.replace(name, CONDITION.shortened(name, NAME_ROOM))
    return CONDITION.wrap(words if stage.number is None else f"Rule {stage.number}: {words}", room, most)


def verdict_lines(verdict: str) -> tuple[str, ...]:
    return VERDICT.wrap(verdict, VERDICT_ROOM, 3)


def _lettered(sketch: Sketch, stage: Stage) -> Lettered:
    condition = condition_lines(sketch, stage)
    note = sketch.traffic(stage.node)
    thickness = max(THINNEST, THICKEST * sketch.share(stage.node))
    if note and not sketch.schema.classes and not stage.is_leaf:
        note += f", mean {sketch.prediction(stage.node)}"
    if stage.end:
        return Lettered(
            condition, note, verdict_lines(sketch.verdict(stage)), sketch.remark(stage), thickness
        )
    return Lettered(condition, note, (), "", thickness)


def _heights(texts: list[Lettered], families: list[list[int]]) -> list[float]:
    """Stack each family's bands, from the leaves up, and centre the parent on its first and last child."""
    above, below = [text.above for text in texts], [text.below for text in texts]
    offsets = [0.0] * len(texts)
    for at, family in reversed(list(enumerate(families))):
        if family:
            steps = (below[one] + BAND_GAP + above[other] for one, other in pairwise(family))
            downs = list(accumulate(steps, initial=0.0))
            half = downs[-1] / 2
            for child, down in zip(family, downs, strict=True):
                offsets[child] = down - half
            above[at] = max(above[at], half + above[family[0]])
            below[at] = max(below[at], half + below[family[-1]])
    offsets[0] = above[0]
    for at, family in enumerate(families):
        for child in family:
            offsets[child] += offsets[at]
    return offsets


def _columns(
    stages: tuple[Stage, ...], texts: list[Lettered], ys: list[float]
) -> tuple[list[float], list[float]]:
    """For each depth, where the edges turn straight and where the rings stand."""
    depths = 1 + max(stage.depth for stage in stages)
    widths, drops = [0.0] * depths, [0.0] * depths
    for stage, text, y in zip(stages, texts, ys, strict=True):
        widths[stage.depth] = max(widths[stage.depth], text.edge_width)
        drops[stage.depth] = max(drops[stage.depth], abs(y - ys[stage.parent]))
    bends = [0.0, *(min(44 + drop / 8, 140) for drop in drops[1:])]
    xs = list(accumulate(bend + width + RADIUS for bend, width in zip(bends, widths, strict=True)))
    return [x - RADIUS - width for x, width in zip(xs, widths, strict=True)], xs


def _fanned(thicknesses: list[float], room: float) -> list[float]:
    """The middles of edges that leave side by side, squeezed into the thickness of the one that came in."""
    total = sum(thicknesses)
    ends = accumulate(thicknesses)
    return [
        (end - own / 2 - total / 2) * min(1, room / total) for end, own in zip(ends, thicknesses, strict=True)
    ]
