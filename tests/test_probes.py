"""The spot checks that decide which shortcuts an impurity may take."""

import json
import re

import numpy as np
import pytest

import dtree_fp as dt
from dtree_fp.grow.protocols import probes


def gini(p):
    return 1 - (p * p).sum(axis=0)


@pytest.mark.parametrize("classes", [3, 4, 26, 250])
def test_the_usual_impurities_are_symmetric(classes):
    assert all(
        probes.is_symmetric(each, classes) for each in (dt.gini, 1e9 * dt.entropy, dt.misclassification)
    )


@pytest.mark.parametrize("present", [2, 3, 250])
@pytest.mark.parametrize("favoured", [0, 1, 191, 192, 249])
def test_a_slight_leaning_to_any_class_is_seen_in_nodes_of_few_classes_or_all(favoured, present):
    def leaning(p):
        matters = (np.count_nonzero(p, axis=0) == present) & (p[favoured % len(p)] > 0) & (len(p) == 250)
        return gini(p) + 1e-6 * p[favoured % len(p)] * matters

    assert not probes.is_symmetric(dt.impurity(leaning), 250)


@pytest.mark.parametrize("fn", [lambda p: gini(p) / len(p), lambda p: gini(p) + 0 * p[3]])
def test_an_impurity_that_needs_the_absent_classes_is_not_symmetric(fn):
    assert not probes.is_symmetric(dt.impurity(fn), 5)


@pytest.mark.parametrize("classes", [3, 7, 200])
def test_rearranged_probes_hold_the_same_whole_counts_in_other_places(classes):
    for one, other in probes._rearranged_probes(classes):
        ours, theirs = (np.sort(each, axis=0)[-len(other) :] for each in (one, other))
        assert (ours == theirs).all()
        assert (theirs % 1 == 0).all()
        assert 1 <= theirs.min() <= theirs.max() < 250
        assert len(other) == len(one) or (other[0] > other[1:].max(axis=0)).all()


@pytest.mark.parametrize("classes", [2, 5, 40])
def test_count_probes_are_pairs_near_and_far_with_their_sums(classes):
    totals, weights = probes._count_probes(classes)
    one, other, pooled = np.split(totals, 3, axis=1)
    assert (one + other == pooled).all()
    assert (totals % 1 == 0).all()
    assert (weights == totals.sum(axis=0)).all()
    assert one.max() <= 40
    assert 1 < np.count_nonzero(one, axis=0).mean() < min(5, 0.9 * classes)
    distances = np.abs(one / one.sum(axis=0) - other / other.sum(axis=0)).sum(axis=0)
    assert distances[::2].mean() < distances[1::2].mean() / 3


def test_moment_probes_have_means_of_both_signs_and_small_spreads():
    totals, weights = probes._moment_probes()
    mean, square = (totals / weights)[:, : 2 * probes.PROBES]
    assert (mean.min(), mean.max()) == pytest.approx((-2, 2), abs=0.05)
    assert 0 <= (square - mean**2).min() < (square - mean**2).max() < 1
    assert np.allclose(sum(np.split(totals, 3, axis=1)[:2]), totals[:, 2 * probes.PROBES :])
    assert (weights[-1], weights[0]) == (2, 1)


def shown_in(fn):
    with pytest.raises(dt.StrategyError) as caught:
        probes.check_concave(dt.impurity(fn, concave=True), 3)
    return [np.array(json.loads(each)) for each in re.findall(r"\[.*?]", str(caught.value))]


def test_a_false_claim_is_shown_where_it_fails():
    def bumpy(p):
        return gini(p) + np.abs(p[0] - 0.5)

    (negative,), (one, other) = shown_in(lambda p: gini(p) - 0.1), shown_in(bumpy)
    assert gini(negative) < 0.1
    assert (negative.sum(), one.sum(), other.sum()) == pytest.approx((1, 1, 1), abs=2e-4)
    assert any(
        bumpy(t * one + (1 - t) * other) < t * bumpy(one) + (1 - t) * bumpy(other) for t in (0.2, 0.5, 0.8)
    )
