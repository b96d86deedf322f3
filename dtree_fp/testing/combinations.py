"""Learners drawn from all the built-in strategies."""

import operator
from functools import reduce
from typing import Any

from hypothesis import strategies as st

from dtree_fp.data.dataset import Dataset
from dtree_fp.data.schema import Task
from dtree_fp.learner import Learner
from dtree_fp.strategies.complexity import cost_complexity, cross_validated
from dtree_fp.strategies.impurities import entropy, gini, misclassification, variance
from dtree_fp.strategies.missing import best_side, fractional
from dtree_fp.strategies.pessimistic import pessimistic
from dtree_fp.strategies.pruners import merge_redundant, reduced_error
from dtree_fp.strategies.scorers import by_task, c45_choice, feature_cost, gain, gain_ratio, split_info
from dtree_fp.strategies.splitters import multiway, one_vs_rest
from dtree_fp.strategies.stops import c45_side, holdout, max_depth, max_leaves, min_gain, min_leaf, min_split
from dtree_fp.strategies.subsets import subsets
from dtree_fp.strategies.thresholds import thresholds
from dtree_fp.testing.tables import parts_of

Drawn = st.SearchStrategy[Any]

CLASS_IMPURITIES = st.sampled_from(
    [entropy, gini, misclassification, 0.5 * gini + 0.5 * entropy, entropy + -0.5 * misclassification]
)
AMOUNT_IMPURITIES = st.sampled_from([variance, 2 * variance])
WEIGHTS = st.sampled_from([1, 2, 3, 0.5, 5])


def learners(data: Dataset | None = None, *, task: Task | None = None) -> st.SearchStrategy[Learner]:
    """Learners that mix the built-in strategies, and that suit any table.

    Given a ``task``, they include the strategies that suit only that task. Given the ``data`` that they will
    fit, they also include those that name its features or hold validation rows.
    """
    task = data.schema.task if data is not None else task
    return st.builds(
        Learner,
        _scorers(data, task),
        _splitters(data),
        _joined(operator.or_, _stops(data)),
        st.sampled_from([best_side(), fractional()]),
        _joined(operator.rshift, _pruners(data, task)),
    )


def _joined(join: Any, options: list[Drawn]) -> Drawn:
    """None, one strategy, or two joined."""
    return st.lists(st.one_of(options), max_size=2).map(lambda some: reduce(join, some) if some else None)


def _scorers(data: Dataset | None, task: Task | None) -> Drawn:
    for_classes = CLASS_IMPURITIES.map(gain) | st.sampled_from([gain_ratio, gain(gini) + gain(entropy) / 2])
    for_amounts = AMOUNT_IMPURITIES.map(gain) | st.just(gain(variance) / split_info)
    either = st.builds(by_task, for_classes, for_amounts)
    plain = {"classification": for_classes, "regression": for_amounts, None: either}[task]
    options = [plain, either, plain.map(lambda first: first.choose(first / split_info))]
    if task == "classification":
        options.append(for_classes.map(lambda first: first.choose(c45_choice, batched=True)))
    if data is not None:
        costs = st.dictionaries(st.sampled_from(data.schema.names), st.sampled_from([0.05, 0.5]), min_size=1)
        options.append(st.builds(operator.sub, plain, costs.map(feature_cost)))
    return st.one_of(options)


def _splitters(data: Dataset | None) -> Drawn:
    cuts = st.sampled_from(["short", "midpoint", "upper", "lower"]).map(thresholds)  # type: ignore[arg-type]
    groups = st.sampled_from([subsets(), multiway(), one_vs_rest(), multiway() | subsets()])
    plain = st.builds(operator.or_, cuts, groups)
    narrowed = st.builds(
        lambda every, k, seed: every.sample(k, seed), plain, st.integers(1, 2), st.integers(0, 9)
    )
    if data is not None:
        names = st.lists(st.sampled_from(data.schema.names), min_size=1, unique=True)
        narrowed |= st.builds(lambda every, some: every.on(*some), plain, names)
    return st.integers(0, 3).flatmap(lambda choice: narrowed if choice == 3 else plain)


def _stops(data: Dataset | None) -> list[Drawn]:
    return [
        st.integers(0, 4).map(max_depth),
        st.integers(1, 8).map(max_leaves),
        WEIGHTS.map(min_leaf),
        WEIGHTS.map(lambda weight: min_leaf(weight, branches=2, of_cut=c45_side)),
        WEIGHTS.map(min_split),
        st.sampled_from([0, 0.01, 0.25]).map(min_gain),
        *([] if data is None else [parts_of(data, 1).map(holdout)]),
    ]


def _pruners(data: Dataset | None, task: Task | None) -> list[Drawn]:
    own = {"classification": CLASS_IMPURITIES, "regression": AMOUNT_IMPURITIES, None: st.nothing()}[task]
    measures = st.none() | own
    confidences = st.sampled_from([0.25, 0.5, 0.01])
    return [
        st.just(merge_redundant()),
        st.builds(cost_complexity, st.sampled_from([0, 0.01, 0.125]), measures),
        st.builds(
            cross_validated, st.sampled_from([0, 0.5, 1]), st.integers(2, 3), st.integers(0, 9), measures
        ),
        *([st.builds(pessimistic, confidences, st.booleans())] if task == "classification" else []),
        *([] if data is None else [parts_of(data, 1).map(reduced_error)]),
    ]
