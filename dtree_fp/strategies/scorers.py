"""Ways to rate a candidate split."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, overload

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Floats
from dtree_fp.data.errors import DataError, StrategyError, suggestion
from dtree_fp.data.schema import Schema
from dtree_fp.grow.protocols.candidates import Candidates
from dtree_fp.grow.protocols.functions import Wrapper, check_number, checked_function
from dtree_fp.grow.protocols.impurity import Impurity
from dtree_fp.grow.protocols.scorer import GainForm, Scorer, checked_scores, quotient
from dtree_fp.strategies.impurities import entropy, xlogx


@dataclass(frozen=True, repr=False)
class Gain(Scorer):
    impurity: Impurity

    def __post_init__(self) -> None:
        if not isinstance(self.impurity, Impurity):
            raise StrategyError(f"gain got {self.impurity!r}; pass dt.gini, dt.entropy or dt.impurity(fn).")

    def __call__(self, c: Candidates) -> Floats:
        if not isinstance(c, Candidates):
            raise DataError(f"{self!r} got a {type(c).__name__}; pass dt.Candidates.of(counts).")
        sides = c.moments if self.impurity.for_regression else c.counts
        branches, weight = len(sides), c.weights.sum(axis=0)
        totals = sides.transpose(1, 0, 2).reshape(sides.shape[1], -1)
        after = self.impurity.cost(totals, c.weights.reshape(-1)).reshape(branches, -1).sum(axis=0)
        before = self.impurity.cost(whole := sides.sum(axis=0), weight)
        fall: Floats = before - after
        fall[np.abs(fall) <= self.impurity.noise(whole, weight, before, bool(c.unknown.any()))] = 0
        fall /= weight + c.unknown
        return fall

    def bind(self, schema: Schema) -> Scorer:
        return Gain(self.impurity.bind(schema))

    def gain_form(self, schema: Schema) -> GainForm:
        return GainForm(self.impurity, np.zeros(len(schema.features)))

    def __repr__(self) -> str:
        return f"gain({self.impurity!r})"


def gain(impurity: Impurity) -> Scorer:
    """The fall in impurity from a node to its branches, times the share of its weight that is in them.

    >>> gain(entropy)(Candidates.of([[2, 1], [0, 2]])).round(6).tolist()
    [0.419973]
    """
    return Gain(impurity)


@dataclass(frozen=True, repr=False)
class Custom(Wrapper, Scorer):
    fn: Callable[[Candidates], Any]
    sums: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "__doc__", self.fn.__doc__)

    def __call__(self, c: Candidates) -> Floats:
        with np.errstate(all="ignore"):
            return checked_scores(self, self.fn(c), c)

    @property
    def summed(self) -> tuple[str, ...]:
        return self.sums


@overload
def scorer(fn: Callable[[Candidates], Any], sums: Iterable[str] = ()) -> Scorer: ...
@overload
def scorer(*, sums: Iterable[str] = ()) -> Callable[[Callable[[Candidates], Any]], Scorer]: ...
def scorer(fn: Any = None, sums: Iterable[str] = ()) -> Any:
    """Your own scorer, from a function of `Candidates` that gives a number for each. Also a decorator.

    ``sums`` names the columns that it reads from ``c.sums``.
    """
    if fn is None:
        return partial(scorer, sums=sums)
    return Custom(
        checked_function(fn, "scorer", "c"), (sums,) if isinstance(sums, str) else tuple(dict.fromkeys(sums))
    )


@scorer
def split_info(c: Candidates) -> Any:
    """The entropy of the branches' weights, in bits, with the unknown weight as one more branch."""
    weight = c.weights.sum(axis=0) + c.unknown
    return 0.0 - xlogx(c.weights / weight).sum(axis=0) - xlogx(c.unknown / weight)


gain_ratio = gain(entropy) / split_info
"""Quinlan's gain ratio: ``gain(entropy) / split_info``."""


@dataclass(frozen=True, repr=False)
class FeatureCost(Scorer):
    costs: tuple[tuple[str, float], ...]

    def __call__(self, c: Candidates) -> Floats:
        return self.gain_form(c.schema).bonus[c.column]

    def bind(self, schema: Schema) -> Scorer:
        for name in sorted(dict(self.costs).keys() - set(schema.names)):
            raise StrategyError(f"feature_cost names no feature {name!r}. {suggestion(name, schema.names)}")
        return self

    def gain_form(self, schema: Schema) -> GainForm:
        costs = dict(self.costs)
        return GainForm(None, np.array([costs.get(name, 0.0) for name in schema.names]))

    def __repr__(self) -> str:
        return f"feature_cost({dict(self.costs)!r})"


def feature_cost(costs: Mapping[str, float]) -> Scorer:
    """The cost of each candidate's feature, or 0 if it has none. Subtract it from another scorer."""
    if not isinstance(costs, Mapping) or not all(isinstance(name, str) for name in costs):
        raise StrategyError(f"feature_cost got {costs!r}; pass a mapping from feature name to number.")
    for name, cost in costs.items():
        check_number("feature_cost", name, cost)
    return FeatureCost(tuple(sorted((name, float(cost)) for name, cost in costs.items())))


@dataclass(frozen=True, repr=False)
class ByTask(Scorer):
    classification: Scorer
    regression: Scorer

    def __post_init__(self) -> None:
        for each in (self.classification, self.regression):
            if not isinstance(each, Scorer):
                raise StrategyError(f"by_task got {each!r}; pass two scorers, such as dt.gain(dt.gini).")

    def __call__(self, c: Candidates) -> Floats:
        return (self.classification if c.schema.classes else self.regression)(c)

    def bind(self, schema: Schema) -> Scorer:
        return (self.classification if schema.classes else self.regression).bind(schema)

    def __repr__(self) -> str:
        return f"by_task({self.classification!r}, {self.regression!r})"


def by_task(classification: Scorer, regression: Scorer) -> Scorer:
    """One scorer for classes and another for regression, as the presets have."""
    return ByTask(classification, regression)


def c45_choice(c: Candidates) -> Floats:
    """C4.5's second stage: the gain ratio, among the features whose gain is at least average.

    A cut pays for having been the best of many, and a feature with very many levels stays out of the average.
    After Quinlan, *C4.5* (1993), with the correction from his *Improved use of continuous attributes* (1996).
    """
    if not c.schema.classes:
        raise StrategyError("c45_choice counts in bits, so it needs classes; for regression, leave it out.")
    features = c.schema.features
    is_cut = np.array([each.ordered for each in features])[c.column]
    many = 0.3 * c.layout.weight * (1 - ROUNDING)
    crowded = np.array([not each.ordered and len(each.levels) >= many for each in features])
    gains = c.score - np.log2(np.maximum(c.tried, 1)) / (c.weights.sum(axis=0) + c.unknown)
    valid = ~is_cut | (gains > 1e-6)
    counted = valid & (~crowded[c.column] | crowded.all())
    voters = np.bincount(c.node, counted)
    average = quotient(np.bincount(c.node, gains * counted), voters)
    ratio = quotient(gains, split_info(c))
    eligible = valid & (voters > 0)[c.node] & (gains >= average[c.node] - 1e-3) & (ratio > 1e-6)
    return np.where(eligible, ratio, -np.inf)
