"""Measures of how mixed a node is."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, overload

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Floats
from dtree_fp.data.errors import DataError, StrategyError
from dtree_fp.data.schema import Label, Schema
from dtree_fp.grow.protocols.functions import Wrapper, checked_function, one_each
from dtree_fp.grow.protocols.impurity import Impurity
from dtree_fp.grow.protocols.probes import check_concave

SMALLEST = float(np.finfo(np.float64).tiny)


@dataclass(frozen=True, repr=False)
class Formula(Wrapper, Impurity):
    """An impurity that is a function of class shares or, for regression, of ``moments``."""

    fn: Callable[[Any], Any]
    claims_concave: bool = False
    moments: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "__doc__", self.fn.__doc__)

    @property
    def concave(self) -> bool:
        return self.claims_concave

    @property
    def for_regression(self) -> bool:
        return self.moments

    @property
    def sorts_by_mean(self) -> bool:
        return not self.moments or self == variance

    def __call__(self, shares: Any) -> Any:
        shares = np.asarray(shares, np.float64)
        if not self.moments and shares.max(initial=0) > 1 + ROUNDING:
            raise DataError(
                f"{self!r} takes class shares, but got {shares.max():g}; divide counts by their sum."
            )
        with np.errstate(all="ignore"):
            return self.fn(shares)

    def bind(self, schema: Schema) -> Impurity:
        if self.moments == bool(schema.classes):
            fits, fix = ("regression", "dt.gini") if self.moments else ("classification", "dt.variance")
            raise StrategyError(
                f"{self!r} is an impurity for {fits}, but the task for {schema.target!r} is {schema.task}; "
                f"use {fix}, or pass task={fits!r} to dt.dataset."
            )
        if self.concave:
            check_concave(self, len(schema.classes))
        return self

    def measure(self, totals: Floats, weights: Floats) -> Floats:
        try:
            with np.errstate(all="ignore"):
                returned = self.fn(totals / weights)
        except (TypeError, ValueError) as error:
            error.add_note(f"{self!r} gets an array with a column for each candidate, as in p.max(axis=0).")
            raise
        values = one_each(self, returned, len(weights), "sum over axis=0 only")
        if not np.isfinite(values).all():
            at = int(np.argmin(np.isfinite(values)))
            raise StrategyError(
                f"{self!r} returned {str(values[at]).replace('nan', 'NaN')} for "
                f"{(totals[:, at] / weights[at]).tolist()}; return a finite number. "
                "An absent class has the share 0, where dt.xlogx is safe."
            )
        return values


@dataclass(frozen=True, repr=False)
class OfRows(Formula):
    """A textbook impurity, which takes a list of rows that each end in their label."""

    classes: tuple[Label, ...] = field(default=(), compare=False)

    def __call__(self, shares: Any) -> Any:
        return self.fn(shares)

    def bind(self, schema: Schema) -> Impurity:
        return Formula.bind(replace(self, classes=schema.classes), schema)

    def measure(self, totals: Floats, weights: Floats) -> Floats:
        if (totals != np.floor(totals)).any():
            raise StrategyError(
                f"{self!r} takes rows, so it needs whole counts, but weights or dt.fractional() gave "
                "fractions; write it over class shares, without rows=True."
            )
        distinct, inverse = np.unique(totals.astype(np.int64), axis=1, return_inverse=True)
        return np.array([self._of_counts(counts) for counts in distinct.T.tolist()])[inverse.reshape(-1)]

    def _of_counts(self, counts: list[int]) -> float:
        labels = self.classes or range(len(counts))
        value = self.fn([[label] for label, count in zip(labels, counts, strict=True) for _ in range(count)])
        if not isinstance(value, int | float | np.number) or not np.isfinite(value):
            raise StrategyError(
                f"{self!r} returned {value!r} for the counts {counts}; return a finite number."
            )
        return float(value)


@overload
def impurity(
    fn: Callable[[Any], Any], concave: bool = False, rows: bool = False, moments: bool = False
) -> Impurity: ...
@overload
def impurity(
    *, concave: bool = False, rows: bool = False, moments: bool = False
) -> Callable[[Callable[[Any], Any]], Impurity]: ...
def impurity(fn: Any = None, concave: bool = False, rows: bool = False, moments: bool = False) -> Any:
    """Your own impurity, from a function of class shares ``p[class, candidate]``. Also a decorator.

    ``concave=True`` claims that it is concave and never negative, which lets the search skip candidates; a
    false claim is an error. With ``rows=True``, the function takes a list of rows that hold only the label,
    as textbooks write it. With ``moments=True`` it is for regression, and takes the mean ``m[0]`` and the
    mean square ``m[1]`` of the target, measured from the node's mean.

    >>> tsallis = impurity(lambda p: (1 - (p**3).sum(axis=0)) / 2, concave=True)
    >>> float(tsallis([0.5, 0.5]))
    0.375
    """
    if fn is None:
        return partial(impurity, concave=concave, rows=rows, moments=moments)
    if rows and moments:
        raise StrategyError(
            "impurity got both rows=True and moments=True; rows are for classes, so drop one."
        )
    fn = checked_function(fn, "impurity", "rows" if rows else "p")
    return (OfRows if rows else Formula)(fn, bool(concave), bool(moments))


def xlogx(x: Any) -> Any:
    """``x * log2(x)``, and 0 at 0."""
    result = np.log2(np.maximum(x, SMALLEST))
    result *= x
    return result


@impurity(concave=True)
def entropy(p: Floats) -> Any:
    """Shannon's entropy, in bits."""
    return 0.0 - xlogx(p).sum(axis=0)


@impurity(concave=True)
def gini(p: Floats) -> Any:
    """The chance that two rows drawn at random differ in class."""
    return 1 - (p * p).sum(axis=0)


@impurity(concave=True)
def misclassification(p: Floats) -> Any:
    """The share of rows outside the heaviest class."""
    return 1 - p.max(axis=0)


@impurity(concave=True, moments=True)
def variance(m: Floats) -> Any:
    """The variance of a regression target, from its mean ``m[0]`` and mean square ``m[1]``."""
    return m[1] - m[0] * m[0]
