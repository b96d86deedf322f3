"""What a scorer sees: sums over the branches of many candidate splits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyrsistent import pmap

from dtree_fp.data.arrays import Array, Floats, Ints, frozen, objects
from dtree_fp.data.errors import StrategyError, listing
from dtree_fp.data.lazy import cached_property
from dtree_fp.data.schema import Feature, Schema

# Scores closer than this share of their size are tied.
TIE = 1e-9

# A batch holds about this many sums, so that NumPy's passes over it stay in the cache.
SUMS_A_BATCH = 2**18


def lowest_tie(score: Any) -> Any:
    """The lowest score that is within rounding of this one."""
    return score - TIE * abs(score)


def width_batches(widths: Ints, size: int) -> list[Ints]:
    """Items in batches of like width, so that padding each to its batch's widest wastes little."""
    if len(widths) * int(widths.max(initial=0)) * size <= SUMS_A_BATCH // 16:
        return [np.arange(len(widths))] if len(widths) else []
    classes = np.frexp(widths - 1)[1]
    result = []
    for each in np.unique(classes).tolist():
        members = (classes == each).nonzero()[0]
        count = max(1, SUMS_A_BATCH // (size << each))
        result += [members[start : start + count] for start in range(0, len(members), count)]
    return result


def padded(sums: Array, starts: Ints, widths: Ints) -> Array:
    """Stretches of ``sums[sum, branch]`` as ``[branch, sum, stretch]``, filled up with empty branches."""
    branch = np.arange(widths.max())[:, None]
    taken: Floats = sums.take(starts + np.minimum(branch, widths - 1), axis=1) * (branch < widths)
    return taken.transpose(1, 0, 2)


@dataclass(frozen=True)
class Layout:
    """The vector that rows add up to, in a table of this schema and total ``weight``.

    First come the class weights or, for regression, the weight and the sum and sum of squares of the target,
    measured from the node's mean. Then come the columns that the scorer asked to have ``summed``.
    With a ``width``, there are only so many class weights: those of the classes that a node holds.
    """

    schema: Schema
    summed: tuple[str, ...] = ()
    weight: float = 1.0
    width: int = 0

    @cached_property
    def masses(self) -> int:
        """How many of the sums are weights."""
        return self.width or len(self.schema.classes) or 1

    @cached_property
    def measured(self) -> slice:
        """The sums that an impurity is about."""
        return slice(0, self.masses) if self.schema.classes else slice(1, 3)

    @cached_property
    def size(self) -> int:
        return int(self.measured.stop) + len(self.summed)

    def weights(self, sums: Floats, axis: int = 0) -> Floats:
        """The weight in each vector of sums, where the vectors lie along the first or the second axis."""
        masses = sums[:, : self.masses] if axis else sums[: self.masses]
        total: Floats = np.add.reduce(masses, axis)
        return total


@dataclass(frozen=True, eq=False, repr=False)
class Candidates:
    """A batch of candidate splits from many nodes and features, with the candidates on the last axis.

    A branch may be empty, and the empty branches of a multiway split may be left out. ``unknown`` is the
    weight that is in no branch, and ``column`` the feature's position in ``schema.features``.

    The second stage of ``scorer.choose`` also gets each candidate's first ``score``, its ``node``, and how
    many cuts were ``tried`` to find it (1 if it is not a cut).
    """

    totals: Floats
    layout: Layout
    column: Ints
    depth: Ints
    unknown: Floats
    score: Any = None
    node: Any = None
    tried: Any = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                object.__setattr__(self, name, frozen(value.view()))

    @staticmethod
    def of(counts: Any, feature: str = "x", depth: int = 0, unknown: float = 0) -> "Candidates":
        """A batch to try a scorer on, from ``counts[branch, class]`` with or without a candidate axis."""
        totals = np.atleast_3d(np.array(counts, np.float64))
        layout = Layout(Schema((Feature(feature),), classes=tuple(range(totals.shape[1]))))
        each = np.zeros(totals.shape[2], np.int64)
        return Candidates(totals, layout, each, each + depth, np.full(len(each), float(unknown)))

    def __len__(self) -> int:
        return len(self.column)

    def __repr__(self) -> str:
        return f"Candidates({len(self)} with {len(self.totals)} branches)"

    @property
    def schema(self) -> Schema:
        return self.layout.schema

    @property
    def counts(self) -> Floats:
        """The weight of each class, as ``[branch, class, candidate]``."""
        if not self.schema.classes:
            raise StrategyError(
                f"The scorer reads class counts, but the target {self.schema.target!r} is regression; "
                "use dt.gain(dt.variance), c.moments or sums=."
            )
        return self.totals[:, self.layout.measured]

    @property
    def moments(self) -> Floats:
        """The weighted sum and sum of squares of a regression target, less the node's mean.

        They are indexed ``[branch, power - 1, candidate]``.
        """
        if self.schema.classes:
            raise StrategyError(
                f"The scorer reads a regression target, but {self.schema.target!r} holds classes; "
                "use dt.gain(dt.gini) or c.counts, or pass task='regression' to dt.dataset."
            )
        return self.totals[:, self.layout.measured]

    @cached_property
    def weights(self) -> Floats:
        """The weight of each branch, as ``[branch, candidate]``."""
        return frozen(self.layout.weights(self.totals, axis=1))

    @cached_property
    def feature(self) -> Array:
        """The name of each candidate's feature."""
        return frozen(objects(self.schema.names).take(self.column))

    @cached_property
    def sums(self) -> Mapping[str, Floats]:
        """For each column in the scorer's ``sums=``, its weighted sum as ``[branch, candidate]``."""
        first = self.layout.measured.stop
        return _Sums({name: self.totals[:, first + at] for at, name in enumerate(self.layout.summed)})

    def take(self, chosen: Any) -> "Candidates":
        """Some of the candidates."""
        arrays = (self.totals, self.column, self.depth, self.unknown, self.score, self.node, self.tried)
        totals, *rest = (None if array is None else array[..., chosen] for array in arrays)
        return Candidates(totals, self.layout, *rest)  # type: ignore[arg-type]

    def describe(self, at: int) -> str:
        """One candidate, for a message."""
        name = "counts" if self.schema.classes else "moments"
        return (
            f"feature={self.feature[at]!r}, depth={self.depth[at]}, weights={self.weights[:, at].tolist()}, "
            f"{name}={self.totals[:, self.layout.measured, at].tolist()}"
        )


class _Sums(Mapping[str, Floats]):
    def __init__(self, sums: dict[str, Floats]) -> None:
        self._sums = pmap(sums)

    def __getitem__(self, name: str) -> Floats:
        if name not in self._sums:
            raise StrategyError(
                f"The scorer reads c.sums[{name!r}], but has sums=[{listing(self)}]; add {name!r} there."
            )
        return self._sums[name]

    def __contains__(self, name: object) -> bool:
        return name in self._sums

    def __iter__(self) -> Any:
        return iter(sorted(self._sums))

    def __len__(self) -> int:
        return len(self._sums)
