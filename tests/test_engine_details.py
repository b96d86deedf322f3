"""The corners of the engine: missing rows, light rows, ties, and what strategies are shown."""

from dataclasses import dataclass

import numpy as np
import pytest

import dtree_fp as dt
from dtree_fp.grow import contest
from dtree_fp.grow.protocols.impurity import Impurity
from dtree_fp.grow.protocols.splitter import CutSplitter
from dtree_fp.model.summaries import Summaries

EVEN = dt.scorer(lambda c: np.zeros(len(c)))


def taker(split):
    return [each.missing for each in split.conditions].index(True)


@pytest.mark.parametrize("cells", [[None, 1, 2], [None, "u", "v"]])
@pytest.mark.parametrize("learner", [dt.DEFAULT, dt.TREEPREDICT])
@pytest.mark.parametrize("label", "ab")
def test_a_lone_missing_value_in_the_first_row_joins_its_class(cells, learner, label):
    tree = dt.fit({"x": cells, "y": [label, "a", "b"]}, learner)
    assert (dt.depth(tree), dt.predict_one(tree, [None])) == (1, label)
    assert not tree.root.split.conditions[taker(tree.root.split)].assumed


@pytest.mark.parametrize("label", "abc")
def test_light_missing_rows_join_their_class_in_any_of_many_children(label):
    table = {"x": [*"vwx", None], "y": [*"abc", label]}
    data = dt.dataset(table, categorical={"x": list("uvwx")}, weights=[0.5] * 4)
    tree = dt.fit(data, splitter=dt.multiway())
    assert taker(tree.root.split) == 1 + "abc".index(label)


def test_missing_rows_stand_alone_in_any_node_of_a_level():
    table = {"z": [0] * 4 + [1] * 4, "x": [1, 1, None, None] * 2, "y": list("aabbccdd")}
    assert dt.evaluate(dt.fit(table), table).accuracy == 1


def test_on_a_tie_the_lowest_cut_wins_with_the_missing_rows_on_its_left():
    split = dt.score_splits({"x": [1, 2, 3, None], "y": list("abab")}, scorer=EVEN)["x"].split
    assert (split.conditions[0].high, taker(split)) == (1.5, 0)
    either = dt.scorer(lambda c: 1.0 * (c.weights[0] == 1 + 2 * c.counts[0, 1]))
    split = dt.score_splits({"x": [1, 2, 3, None], "y": list("aaab")}, scorer=either)["x"].split
    assert (split.conditions[0].high, taker(split)) == (1.5, 1)


def test_a_row_too_light_to_change_the_score_ties_and_the_lower_cut_wins():
    data = dt.dataset({"x": range(6), "y": list("aaabbb")}, weights=[1e6, 1e6, 1e-6, 1e6, 1e6, 1e6])
    assert dt.score_splits(data, scorer=dt.gain(dt.gini))["x"].split.conditions[0].high == 1.5


def test_a_minimum_under_one_admits_light_rows():
    data = dt.dataset({"x": [1, 2], "y": list("ab")}, weights=[0.5, 0.5])
    assert dt.depth(dt.fit(data, stop=dt.min_leaf(0.5))) == 1


def test_a_scorer_of_an_upper_cut_sees_both_sides():
    shapes = []
    scorer = dt.scorer(lambda c: shapes.append(c.weights.tolist()) or c.weights[0])
    dt.score_splits({"x": [1, 2, 2], "y": list("abb")}, scorer=scorer, splitter=dt.thresholds("upper"))
    assert shapes == [[[2], [1]]]


def test_moments_are_measured_from_each_nodes_mean_and_sums_keep_their_fractions():
    seen = []

    @dt.scorer(sums="x")
    def watching(c):
        seen.append((np.abs(c.moments[:, 0].sum(axis=0)).max(), c.sums["x"].sum(axis=0).min()))
        return c.weights.min(axis=0)

    dt.fit({"x": [0.25, 0.5, 0.75, 1], "y": [5.5, 6.5, 8.5, 11.5]}, scorer=watching)
    assert seen == [(0, 2.5), (0, 0.75)]


@pytest.mark.parametrize(("weights", "unknown"), [(None, 1), ([1, 3, 0.25], 0.25)])
def test_the_second_stage_sees_the_unknown_weight(weights, unknown):
    seen = []
    scorer = dt.gain(dt.gini).choose(lambda c: seen.append(c.unknown.tolist()) or c.score)
    data = dt.dataset({"x": [1, 2, None], "y": list("abb")}, weights=weights)
    dt.score_splits(data, scorer=scorer, missing=dt.fractional())
    assert seen == [[unknown]]


def test_two_classes_without_weights_are_spread_in_fractions():
    tree = dt.fit({"x": [1, 2, 2, 2, None], "y": list("abbbb")}, missing=dt.fractional())
    assert [dict(leaf.counts) for leaf in dt.leaves(tree)] == [{"a": 1, "b": 0.25}, {"b": 3.75}]


def test_an_empty_child_in_regression_has_no_weight_and_its_parents_mean():
    data = dt.dataset({"x": list("uwww"), "y": [0.5, 2, 2, 3.5]}, categorical={"x": list("tuvwx")})
    tree = dt.fit(data, splitter=dt.multiway())
    empty = dt.Leaf(2.0)
    assert dt.leaves(tree) == (empty, dt.Leaf(0.5, 1), empty, dt.Leaf(2.5, 3, 1.5), empty)
    grown, walked = tree.outline.summaries, Summaries.of(data.schema, tree.outline.nodes)
    assert grown.kinds.tolist() == walked.kinds.tolist() == [2, 0, 1, 0, 2, 0]
    assert not grown.weight.flags.writeable


def test_small_regression_errors_count_as_impurity():
    leaves = dt.Leaf(1.0, 0.5), dt.Leaf(1.0, 0.5, 0.25), dt.Leaf(1.0)
    assert Summaries.of(dt.Schema(()), leaves).kinds.tolist() == [1, 2, 0]


def test_missing_values_are_no_level_of_an_id():
    table = {"id": [*"abcdefghij", None], "x": [0] * 9 + [1] * 2, "y": list("ababababaaa")}
    assert dt.fit(table).root.split.feature == "id"


def test_a_batch_of_ids_does_not_end_the_search(monkeypatch):
    monkeypatch.setattr(contest, "SUMS_A_BATCH", 1)
    table = {"id": list(map(str, range(100))), "c": list("uv") * 50, "y": list("ab") * 50}
    assert dt.fit(table).root.split.feature == "c"


def test_a_splitter_is_not_shown_a_column_with_one_known_value():
    shown = []
    dt.fit({"x": [1, 1, None], "y": list("aab")}, splitter=dt.splitter(shown.append))
    assert shown == []


def test_a_subclass_gets_the_usual_defaults():
    class Below(CutSplitter):
        def place(self, data, features, below, above):
            return below

    @dataclass(frozen=True)
    class Kind:
        for_regression: bool

    assert str(dt.fit([[1, "a"], [2, "b"]], splitter=Below())).startswith("x0 <= 1: a")
    assert [Impurity.sorts_by_mean.fget(Kind(each)) for each in (False, True)] == [True, False]


def test_light_branches_beside_an_empty_one_have_their_cost():
    assert dt.gini.cost(np.array([[0.25, 0], [0.25, 0]]), np.array([0.5, 0])).tolist() == [0.25, 0]


@pytest.mark.parametrize(("seed", "features"), [(0, "023351212322321"), (200, "042343131122223")])
def test_a_seed_draws_the_same_features_in_every_release(seed, features):
    x = np.random.default_rng(0).permuted(np.tile(np.arange(16.0), (6, 1)), axis=1).T % [2, 2, 16, 16, 16, 16]
    tree = dt.fit(dt.dataset(x, np.arange(16)), splitter=dt.thresholds().sample(2, seed))
    assert (
        "".join(node.split.feature[1] for node in tree.outline.nodes if isinstance(node, dt.Branch))
        == features
    )


def test_best_first_growth_looks_past_a_wide_split_that_may_not_fit():
    for seed in range(25):
        draws = np.random.default_rng(seed)
        data = dt.dataset(draws.integers(3, size=(40, 4)), draws.integers(2, size=40), categorical=[0, 1])
        learner = dt.Learner(splitter=dt.thresholds() | dt.multiway())
        waiting, kept, leaves = [dt.fit(data, learner).root], [], 1
        while waiting and leaves < 7:
            waiting.remove(node := max(waiting, key=lambda each: round(each.score * each.weight, 7)))
            if leaves + len(node.children) - 1 <= 7:
                leaves, kept = leaves + len(node.children) - 1, [*kept, node.score * node.weight]
                waiting += [child for child in node.children if isinstance(child, dt.Branch)]
        nodes = dt.fit(data, learner, stop=dt.max_leaves(7)).outline.nodes
        made = [node.score * node.weight for node in nodes if isinstance(node, dt.Branch)]
        assert sorted(made) == pytest.approx(sorted(kept))


def test_equal_pure_leaves_of_a_large_tree_are_one_object_beside_impure_ones():
    x = np.arange(900) // 2
    tree = dt.fit(dt.dataset(x[:, None], np.where(x % 3 == 2, np.arange(900), x % 3) % 2))
    leaves = dt.leaves(tree)
    assert len(leaves) == 450
    assert len({id(leaf) for leaf in leaves if not leaf.error}) == 2
    assert len({id(leaf) for leaf in leaves if leaf.error}) == 150
