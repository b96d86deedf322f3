"""Small tables at the edges of floating point, and of what a fast path may assume."""

import math
import sys
from itertools import permutations

import numpy as np
import pytest
from sound_strategies import deviation

import dtree_fp as dt

LARGEST = sys.float_info.max


@pytest.mark.parametrize("at", ["short", "midpoint", "lower"])
@pytest.mark.parametrize(("low", "high"), [(LARGEST, math.inf), (-math.inf, -LARGEST)])
def test_a_gap_that_holds_no_float_is_cut_at_its_lower_end(at, low, high):
    tree = dt.fit({"x": [low, high], "y": [0, 1]}, splitter=dt.thresholds(at))
    assert tree.root.split.conditions[0].high == low


def test_a_split_that_corrects_nothing_is_pruned_at_any_scale_of_the_weights():
    table = {"x": [0] * 8 + [1] * 4, "y": [1, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1]}
    weights = np.array([1, 1, 1, 1, 3, 3, 3, 3, 1, 3, 1, 1])
    for scale in (1, 1e15, 1e30, 1e99):
        data = dt.dataset(table, weights=weights * scale)
        for seed in range(10):
            shuffled = data.take(np.random.default_rng(seed).permutation(12))
            assert dt.depth(dt.fit(shuffled, pruner=dt.pessimistic())) == 0


def test_raising_counts_a_light_class_that_joins_a_heavy_leaf():
    data = dt.dataset({"a": [0, 1, 1], "b": [1, 1, 0], "y": [1, 0, 1]}, weights=[1000, 1e20, 1e20])
    below = dt.Branch(dt.cut("b", 0.5), [dt.Leaf.of({1: 1e20}), dt.Leaf.of({0: 1e20})])
    tree = dt.Tree(dt.Branch(dt.cut("a", 0.5), [dt.Leaf.of({1: 1000}), below]), data.schema)
    assert dt.leaves(dt.prune(tree, dt.pessimistic(), data))[1].counts == {0: 1e20, 1: 1000}


def test_pruning_on_other_rows_counts_their_classes_even_if_the_totals_match():
    tree = dt.fit({"x": [0] * 5 + [1] * 5, "y": ["a"] * 5 + ["b"] * 5})
    swapped = {"x": [0] * 5 + [1] * 5, "y": ["b"] * 5 + ["a"] * 5}
    assert [leaf.counts for leaf in dt.leaves(dt.prune(tree, dt.pessimistic(), swapped))] == [
        {"b": 5},
        {"a": 5},
    ]


@pytest.mark.parametrize("rounding", [-1e-15, 0, 1e-15])
def test_c45_counts_a_feature_with_three_levels_in_ten_rows_as_crowded_however_the_weights_round(rounding):
    """A crowded feature has no part in the average gain, which lets one with less gain win on its ratio."""
    table = {"three": list("aaabbbbccc"), "two": list("aaabbbbbbb"), "y": [0, 0, 0, 1, 1, 1, 1, 1, 1, 2]}
    data = dt.dataset(table, weights=[1 + rounding] * 10)
    assert dt.fit(data, dt.C45, stop=None, pruner=None).root.split.feature == "two"


def test_the_choice_of_c45_is_refused_for_regression():
    with pytest.raises(dt.StrategyError, match="needs classes"):
        dt.fit({"x": [0, 1], "y": [0.5, 1.5]}, scorer=dt.gain(dt.variance).choose(dt.c45_choice))


def test_subsets_finds_the_level_that_differs_in_spread_and_not_in_mean():
    for calm, wild, steady in permutations("abc"):
        table = {"x": [calm, calm, wild, wild, steady, steady], "y": [-0.1, -0.1, -9, 9, 0.1, 0.1]}
        tree = dt.fit(table, scorer=dt.gain(deviation), stop=dt.max_depth(1))
        assert dt.explain(tree, {"x": wild}).support == 2


@pytest.mark.parametrize(
    "splitter", [dt.one_vs_rest(), dt.subsets(), dt.multiway(), dt.thresholds()], ids=repr
)
@pytest.mark.parametrize("heavy_first", [False, True])
@pytest.mark.parametrize(("light", "depth"), [(1, 0), (2, 1)])
def test_a_minimum_sees_a_light_side_beside_a_vastly_heavier_one(splitter, heavy_first, light, depth):
    cells, weights = [1, 2] if splitter == dt.thresholds() else ["u", "v"], [light, 1e20]
    data = dt.dataset({"x": cells, "y": [0.5, 1.5]}, weights=weights[::-1] if heavy_first else weights)
    assert dt.depth(dt.fit(data, splitter=splitter, stop=dt.min_leaf(2))) == depth


@pytest.mark.parametrize(
    "scorer", [dt.gain(dt.variance), dt.scorer(dt.gain(dt.variance))], ids=["fast", "plain"]
)
@pytest.mark.parametrize("outlier", [0.7, 1.3, 5.1, 1e6 / 3])
def test_known_rows_with_one_target_gain_nothing_beside_spread_ones(scorer, outlier):
    table = {"x": [1, 2, 3, 4, None], "c": [*"uvwx", None], "y": [0.1] * 4 + [outlier]}
    data = dt.dataset(table, weights=[0.3, 1.1, 2.7, 0.9, 1])
    found = dt.score_splits(data, scorer=scorer, missing=dt.fractional())
    assert (found["x"].score, found["c"].score, found["x"].split.conditions[0].high) == (0, 0, 1.5)
