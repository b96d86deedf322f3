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


def test_the_choice_of_c45_is_refused_for_regression():
    with pytest.raises(dt.StrategyError, match="needs classes"):
        dt.fit({"x": [0, 1], "y": [0.5, 1.5]}, scorer=dt.gain(dt.variance).choose(dt.c45_choice))


def test_subsets_finds_the_level_that_differs_in_spread_and_not_in_mean():
    for calm, wild, steady in permutations("abc"):
        table = {"x": [calm, calm, wild, wild, steady, steady], "y": [-0.1, -0.1, -9, 9, 0.1, 0.1]}
        tree = dt.fit(table, scorer=dt.gain(deviation), stop=dt.max_depth(1))
        assert dt.explain(tree, {"x": wild}).support == 2
