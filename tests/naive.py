"""The obvious recursive learner, sharing no code with the engine. A row is (features, target, weight)."""

import math
from collections import Counter


def cost(rows, criterion):
    """Weight times impurity."""
    weight = sum(w for _, _, w in rows)
    if criterion == "variance":
        mean = sum(y * w for _, y, w in rows) / weight
        return sum(w * (y - mean) ** 2 for _, y, w in rows)
    counts = Counter()
    for _, y, w in rows:
        counts[y] += w
    shares = [count / weight for count in counts.values()]
    return weight * (
        1 - sum(p * p for p in shares) if criterion == "gini" else -sum(p * math.log2(p) for p in shares)
    )


def candidates(rows, column):
    """Two-way splits, in the order in which they win ties: cuts upwards, or levels from the greatest."""
    known = [row for row in rows if row[0][column] is not None]
    gaps = [row for row in rows if row[0][column] is None]
    values = sorted({x[column] for x, _, _ in known})
    is_text = any(isinstance(value, str) for value in values)
    for value in values[::-1] if is_text and len(values) > 1 else values[:-1]:
        sides = [], []
        for row in known:
            sides[row[0][column] != value if is_text else row[0][column] > value].append(row)
        yield sides[0] + gaps, sides[1]
        yield sides[0], sides[1] + gaps
    if known and gaps:
        yield known, gaps


def grow(rows, criterion, depth, least):
    """A leaf's weight, or (column, first child, second child)."""
    scored = []
    if depth and len({y for _, y, _ in rows}) > 1:
        whole = cost(rows, criterion)
        for column in range(len(rows[0][0])):
            for sides in candidates(rows, column):
                if min(sum(w for _, _, w in side) for side in sides) >= least:
                    gain = whole - sum(cost(side, criterion) for side in sides)
                    scored.append((gain if gain > 1e-12 * whole else 0, column, sides))
    if not scored:
        return sum(w for _, _, w in rows)
    best = max(gain for gain, _, _ in scored)
    _, column, sides = next(each for each in scored if each[0] >= best * (1 - 1e-9))
    return column, *(grow(side, criterion, depth - 1, least) for side in sides)
