"""Two textbook examples, and small inputs on which tree libraries go wrong."""

import copy
import math
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import dtree_fp as dt

SIGNUPS = Path(__file__).parents[1] / "docs" / "examples" / "signups.csv"
SIGNUP_TREE = """\
pages >= 21
|   referrer = google: Premium (3)
|   referrer != google: Basic (3)
pages < 21
|   faq = yes
|   |   referrer = slashdot: None (2)
|   |   referrer != slashdot: Basic (3)
|   faq = no: None (4)"""

# After Harrington, Machine Learning in Action.
FISH = {
    "no surfacing": [1, 1, 1, 0, 0],
    "flippers": [1, 1, 0, 1, 1],
    "fish": ["yes", "yes", "no", "no", "no"],
}


def fit(x, y, *learner, weights=None, task=None, **changes):
    return dt.fit(dt.dataset({"x": x, "y": y}, weights=weights, task=task), *learner, **changes)


def threshold(tree):
    return tree.root.split.conditions[0].high


def predictions(tree):
    return [leaf.prediction for leaf in dt.leaves(tree)]


def test_the_signup_tree():
    data = dt.read(SIGNUPS)
    tree = dt.fit(data, dt.TREEPREDICT)
    assert str(tree) == SIGNUP_TREE
    assert tree.root.score == pytest.approx(0.570951, abs=1e-6)
    assert tree.root.children[1].split.conditions[0].levels == ("yes",)
    assert [leaf.counts for leaf in dt.leaves(tree)] == [
        {"Premium": 3},
        {"Basic": 3},
        {"None": 2},
        {"Basic": 3},
        {"None": 4},
    ]
    assert dt.evaluate(tree, data).accuracy == 1


@pytest.mark.parametrize("concave", [False, True])
def test_a_textbook_entropy_of_rows_gives_the_signup_tree(concave):
    def entropy(rows):
        shares = [count / len(rows) for count in Counter(row[-1] for row in rows).values()]
        return -sum(p * math.log2(p) for p in shares)

    scorer = dt.gain(dt.impurity(entropy, rows=True, concave=concave))
    assert dt.fit(dt.read(SIGNUPS), dt.TREEPREDICT, scorer=scorer) == dt.fit(dt.read(SIGNUPS), dt.TREEPREDICT)


def test_the_fish_tree():
    tree = dt.fit(FISH, dt.ID3)
    assert dt.entropy(np.array([0.4, 0.6])) == pytest.approx(0.97095, abs=1e-5)
    assert (tree.root.split.feature, tree.root.children[1].split.feature) == ("no surfacing", "flippers")
    assert tree.root.score == pytest.approx(0.419973, abs=1e-6)
    assert predictions(tree) == ["no", "no", "yes"]


@pytest.mark.parametrize("at", ["short", "midpoint", "upper", "lower"])
@pytest.mark.parametrize(
    "x",
    [
        [0, 1e-7],
        [20180131, 20180132],
        [0, math.inf],
        [-math.inf, math.inf],
        [-math.inf, -1.7976931348623157e308],
        [-1.7e308, 1.7e308],
        [0, 5e-324],
        [1 + 2**-52, 1 + 2**-51],
        [0.001, 0.002],
    ],
)
def test_any_two_different_values_are_separated(x, at):
    tree = fit(x, [0, 1], splitter=dt.thresholds(at))
    assert dt.predict(tree, {"x": x}).tolist() == [0, 1]
    assert [dt.predict_one(tree, [value]) for value in x] == [0, 1]


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([5.3, 5.6], 5.4),
        ([0.1, 0.2], 0.15),
        ([0.001, 0.002], 0.0015),
        ([0, 1], 0.5),
        ([19, 21], 20),
        ([60, 160], 100),
        ([-1, 2], 0),
        ([-5.6, -5.3], -5.5),
        ([1, 5], 3),
        ([0, 4], 2),
        ([9, 13], 10),
        ([0, math.inf], 1),
        ([1.2e-40, 2.9e-40], 2e-40),
        ([1.2e200, 2.9e200], 2e200),
    ],
)
def test_a_short_threshold_is_stored_as_printed_and_goes_left(x, expected):
    tree = fit(x, [0, 1])
    assert threshold(tree) == expected
    assert float(str(tree).split()[2].rstrip(":")) == expected
    assert dt.predict(tree, [[expected], [math.nextafter(expected, math.inf)]]).tolist() == [0, 1]


def test_tiny_differences_in_a_regression_target_count():
    assert predictions(fit(range(4), [0, 0, 1e-9, 1e-9])) == [0, 1e-9]


def test_a_constant_regression_target_is_predicted_exactly():
    assert predictions(fit(range(10), [1.1] * 10)) == [1.1]


def test_missing_values_can_be_the_whole_question():
    assert str(fit([0, 1, None, None], [0, 0, 1, 1])) == "x is not missing: 0 (2)\nx is missing: 1 (2)"
    assert str(fit(["a", "b", None], [0, 0, 1])) == "x is not missing: 0 (2)\nx is missing: 1 (1)"


def test_missing_values_join_the_best_side():
    assert str(fit([0, 1, None], [2.0, 5.5, 2.0])) == "x <= 0.5 or missing: 2 (2)\nx > 0.5: 5.5 (1)"


def test_labels_are_never_positions():
    tree = fit([0, 1], [1, 3])
    assert str(tree) == "x <= 0.5: 1 (1)\nx > 0.5: 3 (1)"
    assert dt.predict(tree, [[0], [1]]).tolist() == [1, 3]


def test_three_levels_give_three_leaves():
    assert sorted(predictions(fit(["a", "b", "c"], [0, 1, 2]))) == [0, 1, 2]


@pytest.mark.parametrize("splitter", [dt.subsets(), dt.multiway()], ids=repr)
@pytest.mark.parametrize(
    ("x", "y"), [(["a", "a", "b"], [0, 0, 1]), (["a", "b", "b"], [1, 0, 0]), (["a", "b"], [0, 1])]
)
def test_what_training_never_met_goes_to_the_heaviest_child(splitter, x, y):
    assert dt.predict(fit(x, y, splitter=splitter), [["z"], [None]]).tolist() == [0, 0]


def test_after_an_equality_every_other_level_goes_to_no():
    tree = fit(["b", "b", "a"], [0, 0, 1], splitter=dt.one_vs_rest())
    assert dt.predict(tree, [["z"], [None]]).tolist() == [1, 0]


def test_the_first_column_wins_a_tie():
    assert dt.predict_one(dt.fit(dt.dataset([[0, 0], [1, 1]], [0, 1])), [0, 1]) == 0


def test_the_first_class_wins_a_tie():
    assert dt.fit(dt.dataset([[0], [0]], ["a", "b"], classes=["b", "a"])).root.prediction == "b"
    assert fit([0] * 4, ["a", "b", "b", "b"], weights=[0.3, 0.1, 0.1, 0.1]).root.prediction == "a"


def test_minimums_measure_weight():
    assert predictions(fit([0, 1], [0, 1], weights=[2, 2], stop=dt.min_leaf(2))) == [0, 1]


def test_merging_redundant_leaves_changes_no_prediction():
    assert predictions(fit([0, 0, 1, 1, 1], [0, 0, 0, 0, 1], pruner=dt.merge_redundant())) == [0]


def test_xor_is_split_at_zero_gain():
    tree = dt.fit([[0, 0, "a"], [0, 1, "b"], [1, 0, "b"], [1, 1, "a"]])
    assert (tree.root.score, predictions(tree)) == (0, ["a", "b", "b", "a"])


def test_columns_are_matched_by_name():
    tree = dt.fit({"a": [0, 0, 1], "b": [0, 1, 0], "y": ["p", "q", "r"]})
    assert dt.predict(tree, {"b": [1, 0], "a": [0, 1]}).tolist() == ["q", "r"]
    assert dt.predict(tree, [{"b": 1, "c": "?", "a": 0}]).tolist() == ["q"]


def test_a_very_deep_tree_works_like_any_other():
    tree = fit(range(3000), [0, 1] * 1500)
    assert dt.depth(tree) == 2999
    assert dt.predict(tree, {"x": range(3000)}).tolist() == [0, 1] * 1500
    assert pickle.loads(pickle.dumps(tree)) == copy.deepcopy(tree) == tree
    assert str(tree).count("\n") == 2 * 2999 - 1
    assert repr(tree).count("Branch(") == 2999
