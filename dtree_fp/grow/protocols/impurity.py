"""The impurity protocol, its arithmetic, and the gain that follows from it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Floats
from dtree_fp.data.errors import StrategyError
from dtree_fp.data.schema import Schema

# A gain below this share of the node's impurity is rounding noise, and counts as zero.
NOISE = 1e-12


class Impurity(ABC):
    """How mixed a node is. Add impurities, and multiply them by numbers."""

    __array_ufunc__ = None  # So that a NumPy number times an impurity is an impurity.

    @property
    @abstractmethod
    def concave(self) -> bool:
        """Whether it is concave and never negative, which lets the search skip candidates."""

    @property
    @abstractmethod
    def for_regression(self) -> bool:
        """Whether it takes a target's moments, rather than class shares."""

    @property
    def sorts_by_mean(self) -> bool:
        """Whether levels differ for it only in their means. In regression, they differ in spread too."""
        return not self.for_regression

    @abstractmethod
    def __call__(self, shares: Any) -> Any:
        """The impurity of class shares, with the classes on the first axis."""

    @abstractmethod
    def bind(self, schema: Schema) -> "Impurity":
        """The impurity to use on this table. Raises `StrategyError` if it has no meaning there."""

    @abstractmethod
    def measure(self, totals: Floats, weights: Floats) -> Floats:
        """The impurity of each column of ``totals[class, node]``. No weight is zero."""

    def cost(self, totals: Floats, weights: Floats) -> Floats:
        """Weight times impurity, for each column of ``totals``. Empty ones cost nothing."""
        if weights.all():
            return self.measure(totals, weights) * weights
        costs, filled = np.zeros(len(weights)), weights > 0
        if filled.any():
            costs[filled] = self.measure(totals[:, filled], weights[filled]) * weights[filled]
        return costs

    def noise(self, totals: Floats, weights: Floats, costs: Floats, off_centre: bool) -> Floats:
        """How much of these costs may be rounding.

        Without its missing rows, a node's moments are ``off_centre``: a cost is the remnant of larger sums.
        """
        if off_centre and self.for_regression:
            costs = np.maximum(np.abs(costs), self.cost(totals * [[0], [1]], weights))
        return NOISE * np.abs(costs)

    def __add__(self, other: "Impurity") -> "Impurity":
        if isinstance(other, int) and other == 0:  # As sum() starts.
            return self
        return Mixture((*_terms(self), *_terms(other))) if isinstance(other, Impurity) else NotImplemented

    __radd__ = __add__

    def __mul__(self, factor: float) -> "Impurity":
        if not isinstance(factor, Real):
            return NotImplemented
        if not math.isfinite(factor):
            raise StrategyError(f"{self!r} is multiplied by {factor!r}; use a finite number.")
        return Mixture(tuple((float(factor) * share, part) for share, part in _terms(self)))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Impurity":
        return self * (1 / divisor)


@dataclass(frozen=True, repr=False)
class Mixture(Impurity):
    """A weighted sum of impurities."""

    terms: tuple[tuple[float, Impurity], ...]

    def __post_init__(self) -> None:
        if len({part.for_regression for _, part in self.terms}) > 1:
            raise StrategyError(f"{self!r} mixes impurities for classes and for regression; use one kind.")

    @property
    def for_regression(self) -> bool:
        return self.terms[0][1].for_regression

    @property
    def concave(self) -> bool:
        return all(share >= 0 and part.concave for share, part in self.terms)

    @property
    def sorts_by_mean(self) -> bool:
        return all(part.sorts_by_mean for _, part in self.terms)

    def __call__(self, shares: Any) -> Any:
        return sum(share * part(shares) for share, part in self.terms)

    def bind(self, schema: Schema) -> Impurity:
        return Mixture(tuple((share, part.bind(schema)) for share, part in self.terms))

    def measure(self, totals: Floats, weights: Floats) -> Floats:
        return np.asarray(sum(share * part.measure(totals, weights) for share, part in self.terms))

    def __repr__(self) -> str:
        return " + ".join(repr(part) if share == 1 else f"{share!r} * {part!r}" for share, part in self.terms)


def _terms(impurity: Impurity) -> tuple[tuple[float, Impurity], ...]:
    return impurity.terms if isinstance(impurity, Mixture) else ((1.0, impurity),)
