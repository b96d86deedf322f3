"""Rules that never overlap, as a tree's, rewritten as exceptions that come before a more general rule.

The rules are put back into a tree. Each node then gets the label that needs the fewest changes of label below
it (Hartigan, *Minimum mutation fits to a given tree*, 1973), and only a node whose label changes gets a rule.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from dtree_fp.model.rules import Rule
from dtree_fp.rules.boxes import ANYTHING, MISSING, TOP, Box, common, fused

# In regression nearly every leaf has a label of its own, and all would tie all the way up.
MOST_TIED_LABELS = 16


@dataclass(frozen=True, slots=True)
class Clause:
    """A rule in the making, which decides the rows that its ``members`` did."""

    box: Box
    label: Any
    members: list[Rule]


@dataclass(slots=True, eq=False)
class _Region:
    """A leaf with its ``members``, or a node whose ``parts`` differ in one ``feature``.

    ``labels`` are those that suit it best, each with the weight that a rule for it would decide.
    """

    box: Box
    members: Sequence[Rule] = ()
    feature: str | None = None
    parts: "list[_Region]" = field(default_factory=list)
    labels: dict[Any, float] = field(default_factory=dict)
    size: int = 1


def nested(clauses: Sequence[Clause]) -> list[Clause]:
    """The clauses of a partition, as a list in which order matters. Each goes whole into one new clause."""
    root = _tree(clauses)
    _vote(root)
    result: list[Clause] = []
    pending: list[tuple[_Region, Box, Clause | None] | Clause] = [(root, {}, None)]
    while pending:
        if isinstance(item := pending.pop(), Clause):
            result.append(item)
            continue
        region, box, fallback = item
        if fallback is None or fallback.label not in region.labels:
            pending.append(fallback := Clause(box, next(iter(region.labels)), []))
        fallback.members.extend(region.members)
        pending += [(*pair, fallback) for pair in _parts(region, box, fallback.label)][::-1]
    return result


def _tree(clauses: Sequence[Clause]) -> _Region:
    """Neighbours that make up a box are siblings. What does not fit together so hangs from the root."""
    stack: list[_Region] = []
    for clause in clauses:
        weight = sum(rule.weight for rule in clause.members)
        region = _Region(clause.box, clause.members, labels={clause.label: weight})
        while stack and (found := fused(stack[-1].box, region.box)):
            feature, box = found
            parts, more = (
                each.parts if each.feature == feature else [each] for each in (stack.pop(), region)
            )
            parts += more
            region = _Region(box, feature=feature, parts=parts)
        stack.append(region)
    return stack[0] if len(stack) == 1 else _Region({}, parts=stack)


def _vote(root: _Region) -> None:
    """Give each node the labels that suit the most of its parts, the heaviest first."""
    regions = [root]
    for region in regions:
        regions += region.parts
    for region in (each for each in reversed(regions) if each.parts):
        votes = Counter(label for part in region.parts for label in part.labels)
        most, weights = max(votes.values()), dict.fromkeys(votes, 0.0)
        for part in region.parts:
            for label, weight in part.labels.items():
                weights[label] += weight
        tied = sorted((label for label in votes if votes[label] == most), key=lambda label: -weights[label])
        region.labels = {label: weights[label] for label in tied[:MOST_TIED_LABELS]}
        region.size = sum(part.size for part in region.parts)


def _parts(region: _Region, box: Box, label: Any) -> Iterator[tuple[_Region, Box]]:
    """A region's parts in the order of their rules, each with a box that holds no other undecided rows.

    The exceptions come first, those of one label together. A part that alone is left needs no test.
    """
    exceptions: dict[Any, list[_Region]] = {}
    rest: list[_Region] = []
    for part in sorted(region.parts, key=lambda part: part.size):
        (rest if label in part.labels else exceptions.setdefault(next(iter(part.labels)), [])).append(part)
    for parts in exceptions.values():
        yield from ((part, _narrowed(box, region.box, part.box)) for part in parts)
    yield from ((part, _narrowed(box, region.box, part.box) if len(rest) > 1 else box) for part in rest)


def _narrowed(box: Box, whole: Box, part: Box) -> Box:
    """A box with only those bounds added that tell a part from its whole."""
    narrowed = dict(box)
    for name, values in part.items():
        if values != (before := whole.get(name, ANYTHING)):
            start, end, bits = values
            if end:
                start, end = 0 if start == before[0] else start, TOP if end == before[1] else end
            bits |= ~(before[2] | MISSING) if bits < 0 else 0
            narrowed[name] = common(box.get(name, ANYTHING), (start, end, bits))
    return narrowed
