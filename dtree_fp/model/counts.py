"""Checking that the figures of a model which was built or edited by hand agree with each other."""

from collections.abc import Sequence

from dtree_fp.data.errors import DataError
from dtree_fp.model.nodes import Branch, Counted

# Of a node's weight. Sums of fractions differ by rounding, and people round what they type.
TOLERANCE = 1e-6


def check_counts(noun: str, parts: Sequence[Counted]) -> None:
    """Refuse counts that contradict each other. Where there are none, there is nothing to contradict."""
    for number, part in enumerate(parts):
        if fault := _error_fault(part) or (isinstance(part, Branch) and _sum_fault(part)):
            raise DataError(
                f"{noun} {number} {fault}; correct the figures, or leave them out and use dt.recount."
            )


def _error_fault(part: Counted) -> str | None:
    wrong = sum(count for label, count in part.tally if label != part.prediction)
    if part.tally and abs(part.error - wrong) > TOLERANCE * part.weight:
        return f"has the error {part.error}, but by its counts {part.prediction!r} is wrong for {wrong}"
    return None


def _sum_fault(branch: Branch) -> str | None:
    counted = [child for child in branch.children if child.weight]
    if not branch.weight or any(bool(child.tally) != bool(branch.tally) for child in counted):
        return None
    surplus = dict(branch.tally or [(None, branch.weight)])
    for child in counted:
        for label, count in child.tally or [(None, child.weight)]:
            surplus[label] = surplus.get(label, 0) - count
    # A child without figures may hold whatever the others leave over.
    spare = max(surplus.values()) if len(counted) == len(branch.children) else 0
    if max(spare, -min(surplus.values())) > TOLERANCE * branch.weight:
        return "has counts that are not the sum of its children's"
    return None
