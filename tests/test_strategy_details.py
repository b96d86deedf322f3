"""The corners of the built-in strategies: their limits, ties, wording and arithmetic."""

from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from functools import wraps
from itertools import pairwise, product

import numpy as np
import pytest

import dtree_fp as dt
from dtree_fp.data.threads import Workers
from dtree_fp.grow import frontier, record
from dtree_fp.grow.engine import grow
from dtree_fp.grow.protocols import candidates
from dtree_fp.learner import job_for
from dtree_fp.model import kernel
from dtree_fp.strategies import complexity, costs, pessimistic, raising, subsets, thresholds, validation

TABLE = {"x": [1, 2, 3, 4], "z": [1, 1, 1, 2], "c": list("uvuv"), "y": list("aabb")}
TREE = dt.fit(TABLE)
PLAIN = dt.impurity(lambda p: p[0] * p[1])
SPREAD = dt.impurity(lambda m: np.sqrt(np.abs(m[1] - m[0] ** 2)), concave=True, moments=True)


@pytest.mark.parametrize(
    "source",
    [
        "thresholds()",
        "thresholds(at='upper')",
        "cost_complexity(0.5)",
        "cost_complexity(0.5, impurity=gini)",
        "cross_validated(k=3)",
        "pessimistic(raising=False)",
        "gini + 2.0 * entropy",
        "max_leaves(1) | min_leaf(2, branches=2)",
        "(-1.0 * gain(gini))",
    ],
)
def test_a_strategy_prints_as_it_is_written(source):
    assert repr(eval(source, vars(dt))) == source


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("cross_validated(impurity=1)", "impurity=1"),
        ("cross_validated(seed=-1)", "seed=-1"),
        ("importances(TREE, 'gini')", "impurity='gini'"),
        ("pruning_path(TREE, 'gini')", "impurity='gini'"),
        ("pessimistic('low')", "pass a finite number."),
        ("fit([[1, 0.5], [2, 1.5]], pruner=pessimistic())", "for regression"),
        ("min_split(-1)", "a finite number, 0 or more"),
        ("min_gain(float('inf'))", "gain=inf"),
        ("min_leaf(1, of_cut=3)", "pass a function"),
        ("feature_cost({'x': 1, 2: 1})", "mapping from feature name"),
        ("thresholds().on('x', 2)", "pass names"),
        ("thresholds().sample(1, seed=-1)", "seed=-1"),
        ("gain(gini) + 'x'", "combined with 'x'"),
        ("scorer(lambda c: [0, float('inf')])(Candidates.of([[[1, 7]]]))", "inf for .* weights=.7"),
        ("scorer(lambda c: [0, float('nan')])(Candidates.of([[[1, 7]]]))", "NaN for .* weights=.7"),
        ("fit(TABLE, splitter=thresholds().on('x', 'c') | thresholds())", "does not cover"),
    ],
)
def test_a_bad_setting_is_named(source, words):
    with pytest.raises(dt.StrategyError, match=words):
        eval(source, globals() | vars(dt))


def test_a_union_skips_what_either_side_leaves_out():
    assert dt.fit(TABLE, splitter=dt.thresholds().on("x") | dt.thresholds()) == TREE


def test_the_arithmetic_of_impurities_keeps_only_true_claims():
    mixtures = dt.gini + PLAIN, -1 * dt.gini, 0 * dt.gini + 0.5 * dt.entropy, sum([dt.gini, dt.entropy])
    assert [each.concave for each in mixtures] == [False, False, True, True]
    assert [each.sorts_by_mean for each in (dt.gini, dt.variance, dt.variance + SPREAD)] == [
        True,
        True,
        False,
    ]
    for number in (1, 0.0):
        with pytest.raises(TypeError):
            dt.gini + number
    assert -dt.gain(dt.gini) == -1 * dt.gain(dt.gini)


def test_a_function_lends_its_docstring_and_may_be_called_on_anything_that_it_takes():
    assert (dt.gini.__doc__, dt.split_info.__doc__) == (dt.gini.fn.__doc__, dt.split_info.fn.__doc__)
    assert (dt.gini([1, 0]), dt.variance([2, 5]), dt.gini(np.empty((2, 0))).size) == (0, 1, 0)
    with pytest.raises(dt.DataError, match="shares"):
        dt.gini([2, 0])


def test_a_textbook_impurity_gets_the_labels():
    seen = set()
    dt.fit(TABLE, scorer=dt.gain(dt.impurity(lambda rows: seen.update(*rows) or 0, rows=True)))
    assert seen == {"a", "b"}


def test_a_gain_is_the_same_at_any_scale_of_the_weights():
    for scale in (1e-9, 0.25, 1e13):
        assert dt.gain(dt.gini)(
            dt.Candidates.of(scale * np.array([[1, 0], [0, 1], [0, 0]]))
        ) == pytest.approx(0.5)
        assert dt.gain(dt.gini)(dt.Candidates.of(scale * np.array([[0.1, 0.7], [0.3, 2.1]]))) == 0


def test_candidates_hold_their_depth_and_each_summed_column():
    batches = []
    scorer = dt.scorer(lambda c: batches.append(c) or c.weights.min(axis=0), sums=["x", "z"])
    dt.fit(TABLE, scorer=scorer, splitter=dt.thresholds().on("z"))
    assert {name: sums.tolist() for name, sums in batches[0].sums.items()} == {
        "x": [[6], [4]],
        "z": [[3], [2]],
    }
    assert ("x" in batches[0].sums, "y" in batches[0].sums) == (True, False)
    assert dt.Candidates.of([[1]], depth=3).depth.tolist() == [3]


def test_a_second_stage_is_batched_on_request():
    nodes = []
    scorer = dt.gain(dt.gini).choose(lambda c: nodes.append(len(set(c.node))) or c.score, batched=True)
    dt.fit([[0, 0, "a"], [0, 1, "b"], [1, 0, "b"], [1, 1, "a"]], scorer=scorer)
    assert nodes == [1, 2]


def test_a_feature_without_a_cost_is_free():
    scores = dt.score_splits(TABLE, scorer=dt.gain(dt.gini) - dt.feature_cost({"z": 1}))
    assert (scores["x"].score, scores["z"].score) == pytest.approx((0.5, 1 / 6 - 1))


def test_batches_of_like_width_are_full_and_waste_under_half():
    widths, size = np.random.default_rng(0).integers(2, 40, 3000), 50
    batches = candidates.width_batches(widths, size)
    assert sorted(np.concatenate(batches)) == list(range(3000))
    assert all(widths[each].max() < 2 * widths[each].min() for each in batches)
    assert all(len(each) * widths[each].max() * size <= candidates.SUMS_A_BATCH for each in batches)
    assert len(batches) < 2 * widths.sum() * size / candidates.SUMS_A_BATCH
    assert len(candidates.width_batches(np.array([2, 2**14]), 4)) == 2
    assert len(candidates.width_batches(np.array([2**20] * 2), 4)) == 2


def naive_shortest(low, high):
    middle, reach = (low + high) / 2, (high - low) / 4
    for power in range(40, -40, -1):
        unit = Fraction(10) ** power
        nearest = min(
            (middle // unit * unit, middle // unit * unit + unit), key=lambda each: abs(each - middle)
        )
        if abs(nearest - middle) <= reach:
            return float(nearest)
    return None


@pytest.mark.parametrize("power", [-30, -24, -22, -3, -1, 0, 1, 21, 23, 30])
def test_a_short_threshold_is_the_roundest_decimal_in_the_middle_half(power):
    ends = [
        each * Fraction(10) ** power for each in (-131, -17, -3, 0, 1, 2, 7, 9, 13, 18, 22, 95, 104, 131, 999)
    ]
    gaps = [*pairwise(ends), *zip(ends, ends[2:], strict=False)]
    assert thresholds.shortest(*np.array(gaps, float).T).tolist() == [naive_shortest(*gap) for gap in gaps]


def test_a_gap_that_ends_in_an_infinity_is_cut_a_little_past_its_other_end():
    below, above = np.array([[-np.inf, -np.inf, 1, -np.inf, 4], [1, 10, np.inf, np.inf, 6]])
    for count in (2, 5):
        assert thresholds.midpoints(below[:count], above[:count]).tolist() == [0, 5, 2, 0, 5][:count]
    assert thresholds.midpoints(below[[2, 4]], above[[2, 4]]).tolist() == [2, 5]
    assert thresholds.midpoints(below[[0, 4]], above[[0, 4]]).tolist() == [0, 5]


@pytest.mark.parametrize("at", ["short", "midpoint", "lower"])
def test_no_threshold_is_a_negative_zero(at):
    tree = dt.fit([[-0.0 if at == "lower" else -5e-324, "a"], [5e-324, "b"]], splitter=dt.thresholds(at))
    assert str(tree.root.split.conditions[0].high) == "0.0"


@pytest.mark.parametrize(("low", "high", "cut"), [(45, 105, 60), (46, 106, 76), (0, 3e-6, 1e-6)])
def test_times_are_cut_at_the_roundest_unit_in_the_middle_half_beside_numbers(low, high, cut):
    start = datetime(2024, 1, 1)
    times = [start + timedelta(seconds=each) for each in (low, high, high)]
    tree = dt.fit({"t": times, "x": [1, 1, 8], "y": list("abc")})
    assert tree.root.split.conditions[0].high == start + timedelta(seconds=cut)
    assert tree.root.children[1].split.conditions[0].high == 4


@pytest.mark.parametrize("stop", [None, dt.min_leaf(1)])
@pytest.mark.parametrize(("levels", "classes"), [(3, 3), (5, 2), (5, 3), (7, 4), (12, 3)])
def test_subsets_tries_every_grouping_of_up_to_twelve_levels(levels, classes, stop):
    sides = np.array(list(product([0, 1], repeat=levels))[1:-1])
    for seed in range(6):
        counts = np.random.default_rng(seed).integers(1, 30, (levels, classes))
        totals = np.array([sides @ counts, (1 - sides) @ counts]).transpose(0, 2, 1)
        best = dt.gain(dt.gini)(dt.Candidates.of(totals)).max()
        assert grouped(counts, stop=stop).score == pytest.approx(best)


def grouped(counts, **changes):
    levels, labels = np.nonzero(counts)
    data = dt.dataset({"c": levels}, labels, weights=counts[levels, labels], categorical="c")
    return dt.score_splits(data, **{"scorer": dt.gain(dt.gini), **changes})["c"]


@pytest.mark.parametrize(("levels", "classes", "orders"), [(13, 2, 1), (13, 3, 4), (13, 5, 6), (20, 11, 9)])
def test_more_levels_are_cut_in_the_order_of_each_heavy_class_and_of_their_main_direction(
    levels, classes, orders
):
    counts, offered = np.random.default_rng(classes).integers(1, 1000, (levels, classes)), []
    grouped(counts, scorer=dt.scorer(lambda c: offered.append(c.counts[0].T) or np.zeros(len(c))))
    shares, heaviest = counts / counts.sum(axis=1, keepdims=True), np.argsort(-counts.sum(axis=0))
    assert len(offered) == orders
    for sides, label in zip(offered[:1] + offered[2:], heaviest if classes > 2 else [0], strict=False):
        assert (sides == counts[np.argsort(-shares[:, label])].cumsum(axis=0)[:-1]).all()


def test_the_main_direction_is_the_first_principal_component():
    draws = np.random.default_rng(0)
    shares = draws.random((4, 30)) + np.outer([0, 1, 5, 9], draws.random(30))
    shares, weights = shares / shares.sum(axis=0), draws.integers(1, 50, 30).astype(float)
    scores = subsets._principal_scores(shares, weights, np.array([18, 12]))
    for own in (slice(18), slice(18, 30)):
        centred = shares[:, own] - np.average(shares[:, own], axis=1, weights=weights[own])[:, None]
        direction = np.linalg.eigh(centred * weights[own] @ centred.T)[1][:, -1]
        assert np.abs(scores[own]) == pytest.approx(np.abs(direction @ centred), abs=1e-4)


def test_an_id_has_over_ten_levels_and_under_ten_of_weight_for_each():
    assert dt.subsets().last_resort(np.array([10, 11, 11]), np.array([10, 109, 110])).tolist() == [
        False,
        True,
        False,
    ]


def test_where_missing_rows_stand_alone_unseen_levels_go_with_the_others():
    tree = dt.fit({"c": ["u", None, None], "y": list("abb")})
    assert dt.predict(tree, {"c": ["u", "new", None]}).tolist() == list("aab")


@pytest.mark.parametrize("splitter", [dt.multiway(), dt.one_vs_rest(), dt.thresholds("upper")], ids=repr)
def test_missing_rows_may_stand_alone_under_any_splitter(splitter):
    cells = [1, 1, None] if "thresholds" in repr(splitter) else ["u", "u", None]
    assert dt.predict(
        dt.fit({"x": cells, "y": list("aab")}, splitter=splitter), {"x": cells}
    ).tolist() == list("aab")


def test_a_users_split_that_separates_nothing_is_passed_over_and_a_constant_column_is_not_shown():
    shown = []
    splitter = dt.splitter(lambda column: shown.append(column.distinct.tolist()) or dt.cut(column.name, 9))
    tree = dt.fit(
        {"x": [1, 2, 2], "z": [1, 1, None], "w": [3, 4, 5], "y": list("abb")}, splitter=splitter.on("x", "w")
    )
    assert (dt.depth(tree), shown) == (0, [[1, 2], [3, 4, 5]])


def test_a_sample_of_some_features_leaves_the_others_in():
    data = dt.dataset(np.random.default_rng(0).random((50, 4)), np.arange(50) % 2)
    splitter = dt.thresholds().on("x0", "x1", "x2").sample(2, seed=2**64 + 1) | dt.thresholds().on("x3")
    found = dt.score_splits(data, splitter=splitter)
    assert (len(found), "x3" in found) == (3, True)
    assert found == dt.score_splits(data, splitter=replace(splitter, first=replace(splitter.first, seed=1)))


def test_a_cut_cannot_fill_three_branches_and_counts_only_known_rows_under_fractional():
    assert [dt.depth(dt.fit(TABLE, stop=dt.min_leaf(1, branches=count))) for count in (2, 3)] == [1, 0]
    assert dt.c45_side(np.array([100.0]), dt.Schema(())).tolist() == [10]
    known = []
    stop = dt.min_leaf(0, of_cut=lambda weight, schema: known.append(weight.tolist()) or 0)
    dt.fit({"x": [1, 2, None], "y": list("abb")}, stop=stop | dt.max_depth(1), missing=dt.fractional())
    assert known == [[2]]


def test_min_gain_is_not_passed_by_rounding():
    scorer = dt.scorer(lambda c: np.full(len(c), 1e6 * (1 + 1e-12)))
    assert [dt.depth(dt.fit(TABLE, scorer=scorer, stop=dt.min_gain(g))) > 0 for g in (1e6, 1e6 - 1)] == [
        False,
        True,
    ]


def test_the_limits_on_nodes_and_on_spread_rows(monkeypatch):
    monkeypatch.setattr(record, "MAX_NODES", 3)
    assert dt.fit(TABLE) == TREE
    with pytest.raises(dt.DataError, match="limit of 3 nodes"):
        dt.fit({"x": [1, 2, 3], "y": list("aba")})
    monkeypatch.undo()
    monkeypatch.setattr(frontier, "MOST_SPREAD_ENTRIES", 0)

    def spread_over(levels):
        table = {"c": [*range(levels), *[None] * 200], "x": [0] * (levels + 200)}
        return dt.fit(dt.dataset(table, np.arange(levels + 200) % 2, categorical="c"), dt.ID3)

    assert len(dt.leaves(spread_over(8))) == 8
    with pytest.raises(dt.DataError, match="1,809 part-rows of 209 rows"):
        spread_over(9)


def test_progress_is_the_share_of_weight_that_has_settled():
    shares = []
    grow(
        job_for(dt.DEFAULT, dt.dataset({"x": range(4), "y": list("aabc")}), Workers()),
        dt.Stop(),
        (),
        shares.append,
    )
    assert shares == [0.5, 1]


def test_regression_losses_are_squared_errors_and_their_squares():
    tree = dt.fit([[1, 1.0], [2, 2.5]])
    losses = validation.node_losses(tree, dt.dataset([[1, 4.0], [2, 0.5]]), scale=2)
    assert losses[:, 1:].tolist() == [[4.5, 2], [20.25, 4]]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e13])
def test_on_a_tie_cost_complexity_prunes_and_reduced_error_does_not(scale):
    data = dt.dataset(TABLE, weights=[scale] * 4)
    tied = dt.dataset({**TABLE, "y": list("aaab")}, weights=[scale] * 4)
    assert [dt.depth(dt.fit(data, pruner=dt.cost_complexity(alpha))) for alpha in (0.49, 0.5)] == [1, 0]
    assert dt.depth(dt.fit(data, pruner=dt.reduced_error(tied))) == 1
    assert dt.depth(dt.fit(data, stop=dt.holdout(tied))) == 0


def test_reduced_error_adds_up_errors_and_not_their_squares():
    held = dt.dataset(
        {"x": [3, 3, 3, 4], "z": [1] * 4, "c": list("uuuu"), "y": list("aaab")}, weights=[1, 1, 1, 2]
    )
    assert dt.depth(dt.prune(TREE, dt.reduced_error(held))) == 0


def test_costs_are_the_same_in_batches(monkeypatch):
    whole = costs.node_costs(TREE, dt.gini).tolist()
    monkeypatch.setattr(costs, "SUMS_A_BATCH", 1)
    assert costs.node_costs(TREE, dt.gini).tolist() == whole == [0.5, 0, 0]
    assert costs.falls(TREE.outline, np.array([3.0, 1, 1])).tolist() == [1, 0, 0]
    assert costs.falls(TREE.outline, np.array([0.3, 0.1, 0.2])).tolist() == [0, 0, 0]


@pytest.mark.parametrize(("weight", "target"), [(1e-100, 1), (1e100, 1), (1, 1e-70), (1, 1e70)])
def test_cross_validation_minds_the_scale_of_neither_target_nor_weights(weight, target):
    draws = np.random.default_rng(1)
    x = draws.random((80, 1))
    data = dt.dataset(x, 3 * x[:, 0] + draws.normal(size=80) / 2)
    pruners = [dt.cross_validated(se, k=3) for se in (0, 2)]
    scaled = replace(
        data, y=data.y * 2.0 ** round(np.log2(target)), weights=data.weights * 2.0 ** round(np.log2(weight))
    )
    plain, other = ([len(dt.leaves(dt.fit(each, pruner=p))) for p in pruners] for each in (data, scaled))
    assert plain == other
    assert plain[0] > plain[1] > 1


def test_a_new_strategy_takes_its_functions_docstring():
    def documented(p):
        """Its words."""

    assert dt.impurity(documented).__doc__ == dt.scorer(documented).__doc__ == "Its words."


def test_a_decorator_may_change_what_a_function_takes():
    stop = dt.stop(wraps(lambda node: True)(lambda node, depth: True))
    assert dt.depth(dt.fit(TABLE, stop=stop)) == 0


def test_a_merged_leaf_counts_the_other_classes_as_errors():
    root = dt.Branch(dt.cut("x", 1), [dt.Leaf("b")] * 2, "a", 4, 1, {"a": 3, "b": 1})
    assert dt.prune(dt.Tree(root, TREE.schema), dt.merge_redundant()).root.error == 3


def test_c45_takes_no_cut_whose_gain_is_spent_and_nothing_without_an_average():
    schema = dt.Schema([dt.Feature("x"), dt.Feature("id", "category", tuple("uvw"))], "y", ("a", "b"))
    both = replace(
        dt.Candidates.of(np.ones((2, 2, 2))),
        layout=candidates.Layout(schema, weight=4),
        column=np.arange(2),
        score=np.array([0.25, 0.5]),
        node=np.zeros(2, int),
    )
    assert dt.c45_choice(replace(both, tried=np.array([1, 1]))).tolist() == [0.25, 0.5]
    assert dt.c45_choice(replace(both, tried=np.array([2, 1]))).tolist() == [-np.inf, -np.inf]


def test_cross_validation_chooses_between_a_stump_and_a_leaf():
    assert dt.depth(dt.fit({"x": [1, 2], "y": list("ab")}, dt.CART)) == 0
    assert dt.depth(dt.fit({"x": range(8), "y": list("aaaabbbb")}, dt.CART)) == 1


@pytest.mark.parametrize(("se", "step"), [(0, 0), (0.99, 0), (1, 1), (1.01, 1)])
def test_the_standard_error_is_that_of_the_best_steps_errors(monkeypatch, se, step):
    """Eight errors in sixteen rows have the standard error 2."""
    losses = np.array([[8.0, 10, 16]] * 2) / 2
    monkeypatch.setattr(complexity, "_fold_losses", lambda *arguments: losses)
    data = dt.dataset({"x": range(16), "y": list("ab") * 8})
    assert dt.cross_validated(se, k=2)._best_step(np.arange(3.0), data, None) == step


def test_pessimistic_pruning_does_not_visit_what_it_leaves_whole(monkeypatch):
    data, visits = dt.dataset({"x": range(80), "y": np.arange(80) // 20}), []
    tree, summary = dt.fit(data), pessimistic._summary
    monkeypatch.setattr(pessimistic, "_summary", lambda node: visits.append(node) or summary(node))
    assert dt.prune(tree, dt.pessimistic(), data) is tree
    assert visits == [tree.root]


@pytest.mark.parametrize(("corrected", "depth"), [(0.0005, 0), (0.002, 1)])
def test_a_split_must_correct_a_thousandth_of_a_row(monkeypatch, corrected, depth):
    monkeypatch.setattr(kernel, "WORTH_COMPILING", np.inf)
    monkeypatch.setattr(raising, "SLACK", -100)
    data = dt.dataset({"x": [1, 2, 2], "y": list("aab")}, weights=[9, 5, 5 + corrected])
    assert dt.depth(dt.fit(data, pruner=dt.pessimistic())) == depth


def test_rows_that_all_lack_a_value_are_shared_equally_when_pruning():
    data = dt.dataset({"z": [0] * 60 + [1] * 40, "x": [*range(60), *[0] * 40], "y": np.arange(100) // 30})
    tree = dt.fit(data, missing=dt.fractional(), splitter=dt.thresholds().on("x"), stop=dt.max_depth(1))
    blind = replace(data, codes=np.full_like(data.codes, np.nan))
    found = raising.prune_and_raise(tree, blind, np.zeros(3, np.bool_), 0.25, True)
    assert found.counts(1) == found.counts(2) == [[0, 1, 2, 3], [15, 15, 15, 5]]


def test_pruning_pauses_for_ctrl_c_after_so_much_work(monkeypatch):
    data, statuses, walk = dt.dataset({"x": range(80), "y": np.arange(80) // 10}), [], raising._walk
    tree = dt.fit(data)
    monkeypatch.setattr(kernel, "WORTH_COMPILING", np.inf)
    monkeypatch.setattr(kernel, "_turns_so_far", 0)
    monkeypatch.setattr(raising, "ROWS_A_CALL", 88)
    monkeypatch.setattr(raising, "_walk", lambda *given: statuses.append(walk(*given)) or statuses[-1])
    dt.prune(tree, dt.pessimistic(raising=False), data)
    assert statuses == [raising.PAUSED] * 4 + [raising.DONE]
    assert kernel._turns_so_far == 4 * 80 * len(tree.outline.tiers)
