"""Colours that colour-blind readers can tell apart."""

from collections.abc import Mapping
from dataclasses import dataclass

from dtree_fp.data.schema import Label
from dtree_fp.export.pictures.sketch import Sketch
from dtree_fp.export.wording import value_text
from dtree_fp.model.nodes import Counted

# Okabe and Ito's set, with the most distinct first.
CLASS_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#000000")
# Stops of viridis, which grows steadily lighter and so reads in grey too. Its yellow end is too faint.
AMOUNT_COLOURS = ("#440154", "#3e4989", "#26828e", "#35b779", "#b5de2b")
INK, FAINT_INK, GREY, PAPER = "#1f2933", "#59636e", "#c3c9d0", "#ffffff"


@dataclass(frozen=True, slots=True)
class Palette:
    """A colour for each of a few ``classes``, or a scale between the predictions of two ``extremes``."""

    classes: Mapping[Label, str]
    extremes: tuple[Counted, ...] = ()
    grey_classes: int = 0

    @staticmethod
    def of(sketch: Sketch) -> "Palette":
        if sketch.schema.classes:
            chosen = _prominent_classes(sketch)
            colours = dict(zip(chosen, CLASS_COLOURS, strict=False))
            return Palette(colours, grey_classes=len(sketch.schema.classes) - len(chosen))
        nodes = sorted((stage.node for stage in sketch.stages), key=lambda node: node.prediction)
        return Palette({}, (nodes[0], nodes[-1]))

    def colour(self, node: Counted) -> str:
        """The colour of a node's prediction."""
        if self.classes:
            return self.classes.get(node.prediction, GREY)
        low, high = (extreme.prediction for extreme in self.extremes)
        return amount_colour(min(max((node.prediction - low) / (high - low), 0), 1) if low < high else 0.5)

    def mix(self, node: Counted) -> list[tuple[str, float]]:
        """The colours of a node's rows, with shares that add up to 1."""
        weights: dict[str, float] = dict.fromkeys([*self.classes.values(), GREY], 0)
        for label, weight in node.tally:
            weights[self.classes.get(label, GREY)] += weight
        total = sum(weights.values())
        shares = [(colour, weight / total) for colour, weight in weights.items() if weight]
        return shares or [(self.colour(node) if node.weight else self.edge_colour(node), 1)]

    def edge_colour(self, node: Counted) -> str:
        """Paler than the node, yet even a hairline of yellow or grey stays visible."""
        return blend(self.colour(node), "#dde1e6", 0.55)

    def card_colour(self, node: Counted) -> str:
        return blend(self.colour(node), PAPER, 0.88)

    def legend(self) -> list[tuple[str, str]]:
        """Each class's colour and name; empty in regression."""
        named = [(colour, value_text(label)) for label, colour in self.classes.items()]
        others = f"{self.grey_classes:,} other {'class' if self.grey_classes == 1 else 'classes'}"
        return [*named, (GREY, others)] if self.grey_classes else named


def amount_colour(height: float) -> str:
    """The colour at a height from 0 to 1 on the scale of amounts."""
    position = height * (len(AMOUNT_COLOURS) - 1)
    below = min(int(position), len(AMOUNT_COLOURS) - 2)
    return blend(AMOUNT_COLOURS[below], AMOUNT_COLOURS[below + 1], position - below)


def blend(start: str, end: str, part: float) -> str:
    """The colour that lies a part of the way from one to another."""
    channels = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(first + (last - first) * part) for first, last in channels).hex()


def _prominent_classes(sketch: Sketch) -> list[Label]:
    """As many classes as there are colours, in class order: those most predicted, then the heaviest."""
    predicted: dict[Label, float] = dict.fromkeys(sketch.schema.classes, 0)
    for stage in sketch.stages:
        predicted[stage.node.prediction] += stage.end * stage.node.weight
    present = dict(sketch.stages[0].node.tally)
    ranked = sorted(sketch.schema.classes, key=lambda label: (-predicted[label], -present.get(label, 0)))
    return sorted(ranked[: len(CLASS_COLOURS)], key=sketch.schema.class_codes.__getitem__)
