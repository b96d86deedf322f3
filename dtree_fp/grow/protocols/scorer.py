"""The scorer protocol, its arithmetic, and the second stage of choosing."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Floats, run_starts
from dtree_fp.data.errors import StrategyError
from dtree_fp.data.schema import Schema
from dtree_fp.grow.protocols.candidates import Candidates
from dtree_fp.grow.protocols.functions import Wrapper, checked_function, name_of, one_each
from dtree_fp.grow.protocols.impurity import Impurity


@dataclass(frozen=True, eq=False)
class GainForm:
    """A score that is the gain of an impurity, plus a ``bonus`` that depends on the feature alone."""

    impurity: Impurity | None
    bonus: Floats


class Scorer(ABC):
    """Rates candidate splits: higher is better, and ``-inf`` vetoes.

    Scorers combine with each other and with numbers by ``+ - * /``. A veto by either side stands, and
    division by zero gives zero.
    """

    __array_ufunc__ = None

    @abstractmethod
    def __call__(self, c: Candidates) -> Floats:
        """One score for each candidate."""

    @property
    def summed(self) -> tuple[str, ...]:
        """The columns that it reads from ``c.sums``."""
        return ()

    def bind(self, schema: Schema) -> "Scorer":
        """The scorer to use on this table. Raises `StrategyError` if it has no meaning there."""
        return self

    def gain_form(self, schema: Schema) -> GainForm | None:
        """The same score in the form that the engine can search fastest, if it has one."""
        return None

    def choose(self, fn: Callable[[Candidates], Any], *, batched: bool = False) -> "Scorer":
        """Let this scorer pick each feature's best candidate, and ``fn(c)`` score those of one node anew.

        ``c.score`` holds their first scores. A ``batched`` function gets many nodes at a time, which is
        faster, and tells them apart by ``c.node``.
        """
        return TwoStage(self, checked_function(fn, "choose", "c"), batched or isinstance(fn, Scorer))

    def __add__(self, other: "Scorer | float") -> "Scorer":
        return _combine(self, "+", other)

    def __radd__(self, other: float) -> "Scorer":
        return _combine(other, "+", self)

    def __sub__(self, other: "Scorer | float") -> "Scorer":
        return _combine(self, "-", other)

    def __rsub__(self, other: float) -> "Scorer":
        return _combine(other, "-", self)

    def __mul__(self, other: "Scorer | float") -> "Scorer":
        return _combine(self, "*", other)

    def __rmul__(self, other: float) -> "Scorer":
        return _combine(other, "*", self)

    def __truediv__(self, other: "Scorer | float") -> "Scorer":
        return _combine(self, "/", other)

    def __rtruediv__(self, other: float) -> "Scorer":
        return _combine(other, "/", self)

    def __neg__(self) -> "Scorer":
        return -1 * self


def checked_scores(owner: object, returned: Any, c: Candidates) -> Floats:
    """What a scorer returned, if that is a number or a veto for each candidate."""
    scores = one_each(owner, returned, len(c), "sum over the branch and class axes, and keep the last")
    if not (scores < np.inf).all():
        at = int(np.argmin(scores < np.inf))
        raise StrategyError(
            f"{owner!r} returned {'NaN' if np.isnan(scores[at]) else 'inf'} for the candidate with "
            f"{c.describe(at)}. Guard against empty branches and absent classes, or return -inf to veto it."
        )
    return scores


@dataclass(frozen=True, repr=False)
class Constant(Scorer):
    value: float

    def __post_init__(self) -> None:
        if not math.isfinite(self.value):
            raise StrategyError(f"A scorer is combined with {self.value!r}; use a finite number.")

    def __call__(self, c: Candidates) -> Floats:
        return np.full(len(c), self.value)

    def gain_form(self, schema: Schema) -> GainForm:
        return GainForm(None, np.full(len(schema.features), self.value))

    def __repr__(self) -> str:
        return repr(self.value)


def quotient(top: Any, bottom: Any) -> Floats:
    """Division that gives zero where the divisor is zero."""
    result: Floats = np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom != 0)
    return result


OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": quotient,
}


@dataclass(frozen=True, repr=False)
class Combined(Scorer):
    """Two scorers joined by an arithmetic sign, as `gain_ratio` is ``gain(entropy) / split_info``."""

    left: Scorer
    sign: str
    right: Scorer

    def __call__(self, c: Candidates) -> Floats:
        left, right = self.left(c), self.right(c)
        with np.errstate(all="ignore"):
            scores = np.where(np.minimum(left, right) == -np.inf, -np.inf, OPERATIONS[self.sign](left, right))
        return checked_scores(self, scores, c)

    @property
    def summed(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.left.summed, *self.right.summed)))

    def bind(self, schema: Schema) -> Scorer:
        return _combine(self.left.bind(schema), self.sign, self.right.bind(schema))

    def gain_form(self, schema: Schema) -> GainForm | None:
        left, right = self.left.gain_form(schema), self.right.gain_form(schema)
        if left is None or right is None:
            return None
        match self:
            case Combined(_, "+" | "-" as sign, _):
                right = right if sign == "+" else _scaled(right, -1)
                parts = [form.impurity for form in (left, right) if form.impurity is not None]
                return GainForm(sum(parts[1:], parts[0]) if parts else None, left.bonus + right.bonus)
            case Combined(Constant(factor), "*", _):
                return _scaled(right, factor)
            case Combined(_, "*" | "/" as sign, Constant(factor)) if factor:
                return _scaled(left, factor if sign == "*" else 1 / factor)
        return None

    def __repr__(self) -> str:
        return f"({self.left!r} {self.sign} {self.right!r})"


def _scaled(form: GainForm, factor: float) -> GainForm:
    return GainForm(None if form.impurity is None else factor * form.impurity, factor * form.bonus)


def _combine(left: Any, sign: str, right: Any) -> Scorer:
    sides = [Constant(float(side)) if isinstance(side, Real) else side for side in (left, right)]
    for side in sides:
        if isinstance(side, Impurity):
            raise StrategyError(f"{side!r} is an impurity, not a scorer; use dt.gain({side!r}).")
        if isinstance(side, TwoStage):
            raise StrategyError(f"{side!r} has a second stage; do the arithmetic first, and .choose last.")
        if not isinstance(side, Scorer):
            raise StrategyError(f"A scorer is combined with {side!r}; use a number, or dt.scorer(fn).")
    return Combined(sides[0], sign, sides[1])


@dataclass(frozen=True, repr=False)
class TwoStage(Wrapper, Scorer):
    """What ``first.choose(fn)`` returns. Called, it gives the first stage's scores."""

    first: Scorer
    fn: Callable[[Candidates], Any]
    batched: bool

    def __post_init__(self) -> None:
        if isinstance(self.first, TwoStage):
            raise StrategyError(f"{self.first!r} has a second stage already; put both steps in one function.")

    def __call__(self, c: Candidates) -> Floats:
        return self.first(c)

    @property
    def summed(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.first.summed, *getattr(self.fn, "summed", ()))))

    def bind(self, schema: Schema) -> Scorer:
        fn = self.fn.bind(schema) if isinstance(self.fn, Scorer) else self.fn
        return replace(self, first=self.first.bind(schema), fn=fn)

    def gain_form(self, schema: Schema) -> GainForm | None:
        return self.first.gain_form(schema)

    def rescore(self, c: Candidates) -> Floats:
        """The second scores of finalists that stand node by node."""
        bounds = [*run_starts(c.node).tolist(), len(c)]
        batches = [c] if self.batched else [c.take(slice(*pair)) for pair in pairwise(bounds)]
        with np.errstate(all="ignore"):
            return np.concatenate([checked_scores(self, self.fn(batch), batch) for batch in batches])

    def __repr__(self) -> str:
        return f"{self.first!r}.choose({name_of(self.fn)})"
