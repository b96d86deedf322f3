"""Splitters, and the policies for missing values."""

import datetime
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_fp as dt

MIXED = {"n": [1, 2, 3, 4], "c": list("abab"), "y": list("ppqq")}
GINI = dt.gain(dt.gini)


def features(tree):
    return dt.fold(tree, lambda _: set(), lambda node, below: {node.split.feature}.union(*below))


def lines(table, **changes):
    return str(dt.fit(table, **changes)).splitlines()


@pytest.mark.parametrize(
    ("at", "line"),
    [
        ("short", "x <= 20: p (1)"),
        ("midpoint", "x <= 21: p (1)"),
        ("upper", "x >= 31: q (1)"),
        ("lower", "x <= 18: p (1)"),
    ],
)
def test_the_four_placements(at, line):
    table = {"g": [0, 0, 1, 1, 1], "x": [11, 31, 18, 22, 40], "y": list("pqrrr")}
    assert f"|   {line}" in lines(table, splitter=dt.thresholds(at))


def test_a_value_on_the_decimal_midpoint_is_at_or_below_it():
    table = {"g": [0, 0, 1], "x": [0.1, 0.7, 0.4], "y": list("pqr")}
    assert "|   x <= 0.4: p (1)" in lines(table, splitter=dt.thresholds("lower"))


@pytest.mark.parametrize(
    ("values", "at", "line"),
    [
        ([datetime.date(2024, 1, 1), datetime.date(2024, 1, 4)], "short", "x <= 2024-01-02"),
        ([datetime.date(2024, 1, 1), datetime.date(2024, 1, 4)], "upper", "x >= 2024-01-04"),
        (
            [datetime.datetime(2024, 1, 1, 9), datetime.datetime(2024, 1, 2, 9)],
            "short",
            "x <= 2024-01-02 00:00:00",
        ),
        (
            [datetime.datetime(2024, 1, 1, 9), datetime.datetime(2024, 1, 1, 10)],
            "short",
            "x <= 2024-01-01 09:30:00",
        ),
        (
            [datetime.datetime(2024, 1, 1, 9), datetime.datetime(2024, 1, 2, 9)],
            "midpoint",
            "x <= 2024-01-01 21:00:00",
        ),
    ],
)
def test_dates_are_cut_at_dates(values, at, line):
    assert lines({"x": values, "y": ["p", "q"]}, splitter=dt.thresholds(at))[0].startswith(f"{line}: ")


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        ("short", ["size <= M: p (2)", "size >= L: q (3)"]),
        ("upper", ["size >= L: q (3)", "size <= M: p (2)"]),
    ],
)
def test_ordered_levels_are_cut_in_their_order(at, expected):
    import pandas as pd

    size = pd.Categorical(["S", "M", "L", "XL", "XL"], ["S", "M", "L", "XL"], ordered=True)
    tree = dt.fit(pd.DataFrame({"size": size, "y": list("ppqqq")}), splitter=dt.thresholds(at))
    assert str(tree).splitlines() == expected
    assert dt.predict_one(tree, ["XXS"]) == "q"


def test_multiway_has_a_child_for_every_level_and_an_empty_one_predicts_as_its_parent():
    data = dt.dataset({"c": [*list("bbcc"), "c"], "y": list("ppqqq")}, categorical={"c": list("cab")})
    tree = dt.fit(data, splitter=dt.multiway())
    assert str(tree).splitlines() == ["c = c: q (3)", "c = a: q (0)", "c = b: p (2)"]
    assert dt.predict_proba(tree, [["a"]]).tolist() == [[0.4, 0.6]]


@pytest.mark.parametrize("levels", [3, 100])
def test_multiway_tries_missing_rows_in_its_children(levels):
    x = [f"{level:03}" for level in range(levels)] + ["002", None]
    data = dt.dataset(
        {"c": x}, ["q" if cell in ("002", None) else "p" for cell in x], categorical={"c": ["empty", *x[:-2]]}
    )
    assert "c = 002 or missing: q (3)" in lines(data, splitter=dt.multiway())


def best_grouping(data, scorer, least):
    """By trying every one."""
    levels, best = data.column("c"), -np.inf
    for size in range(1, len(set(levels))):
        for chosen in itertools.combinations(set(levels), size):
            side = dt.dataset(
                {"in": [level in chosen for level in levels]}, data.labels, task=data.schema.task
            )
            found = dt.score_splits(side, scorer=scorer, splitter=dt.multiway(), stop=dt.min_leaf(least))
            best = max([best, *(each.score for each in found.values())])
    return best


@given(st.integers(0, 999), st.sampled_from([0, 2, 4]), st.sampled_from([0, 9]), st.booleans())
def test_subsets_finds_the_best_grouping(seed, classes, least, ratio):
    rng = np.random.default_rng(seed)
    x = rng.choice([*"abcd", None], 30).tolist()
    data = dt.dataset({"c": x}, rng.integers(classes, size=30) if classes else rng.random(30))
    scorer = dt.gain(dt.gini if classes else dt.variance) / (dt.split_info if ratio else 1)
    tree = dt.fit(
        data, scorer=scorer, stop=dt.max_depth(1) | dt.min_leaf(least) if least else dt.max_depth(1)
    )
    data = dt.dataset({"c": [str(cell) for cell in x]}, data.labels)
    assert getattr(tree.root, "score", -np.inf) == pytest.approx(best_grouping(data, scorer, least))


@pytest.mark.parametrize("kinds", [[[0], [1]], [[0.5], [7.5]], [[0, 1, 2], [3, 4, 5]]], ids=str)
def test_subsets_groups_thousands_of_levels(kinds):
    rng = np.random.default_rng(0)
    side, level = rng.integers(2, size=2000), rng.permutation(40_000) % 2000
    y = np.array(kinds)[side[level], rng.integers(len(kinds[0]), size=len(level))]
    data = dt.dataset({"c": level}, y, categorical=["c"])
    assert (
        len(set(zip(dt.rule_numbers(dt.fit(data, stop=dt.max_depth(1)), data), side[level], strict=True)))
        == 2
    )


@pytest.mark.parametrize("weight", [1, 0.01])
def test_an_id_is_a_last_resort(weight):
    x = [0] * 20 + [1] * 20
    table = {"id": [f"u{n}" for n in range(40)], "x": x, "y": ["q", *("pq"[each] for each in x[1:])]}
    data = dt.dataset(table, weights=[weight] * 40)
    tree = dt.fit(data)
    assert (tree.root.split.feature, tree.root.children[0].split.feature) == ("x", "id")
    assert dt.evaluate(tree, data).error == 0
    assert dt.score_splits(data)["id"].score > tree.root.score


@pytest.mark.parametrize(
    ("levels", "copies", "weight", "root"),
    [(10, 1, 1, "id"), (11, 9, 1, "x"), (11, 10, 0.1, "id"), (11, 1, 10, "id")],
)
def test_what_counts_as_an_id(levels, copies, weight, root):
    rows = [[f"u{n}", n, "pq"[n % 2]] for n in range(levels)] * copies
    assert (
        dt.fit(dt.dataset(rows, names=["id", "x", "y"], weights=[weight] * len(rows))).root.split.feature
        == root
    )


def test_a_union_offers_both_and_the_first_wins_a_tie():
    table = {"x": [1, 2], "y": ["p", "q"]}
    assert lines(table, splitter=dt.thresholds("upper") | dt.thresholds())[0] == "x >= 2: q (1)"
    three = {"c": list("abc"), "y": list("pqr")}
    assert len(dt.fit(three, splitter=dt.subsets() | dt.multiway()).root.children) == 3


def test_on_leaves_features_out():
    assert features(dt.fit(MIXED, splitter=dt.multiway().on("c"))) == {"c"}
    assert features(dt.fit(MIXED, splitter=(dt.thresholds() | dt.subsets()).on("n"))) == {"n"}


def test_sampling_depends_on_the_seed_and_the_path():
    rng = np.random.default_rng(0)
    data = dt.dataset(np.column_stack([rng.random((300, 6)), np.ones((300, 3))]), rng.integers(2, size=300))
    trees = [dt.fit(data, splitter=dt.thresholds().sample(1, seed)) for seed in (0, *range(12))]
    assert trees[0] == trees[1] != trees[2]
    assert len({tree.root.split.feature for tree in trees}) > 3
    assert features(trees[0]) == {f"x{n}" for n in range(6)}
    assert dt.evaluate(trees[0], data).accuracy == 1
    assert len(dt.score_splits(data, splitter=dt.thresholds().sample(4, 5))) == 4
    assert len(dt.score_splits(data, splitter=dt.thresholds().sample(2).sample(4))) == 2
    assert dt.fit(data, splitter=dt.thresholds().sample(9)) == dt.fit(data)
    assert dt.regrow(trees[0], data, (1,), splitter=dt.thresholds().sample(1, 0)) == trees[0]


def test_a_users_splitter_gets_the_known_values_in_one_node():
    seen = []

    @dt.splitter(kind="ordered")
    def thirds(column):
        seen.append((column.name, column.values.tolist(), column.distinct.tolist(), column.weights.tolist()))
        return [dt.cut(column.name, 99), dt.cut(column.name, 2), dt.cut(column.name, 1.5, 2.5, 50)]

    data = dt.dataset({"x": [3, 1, 2, 2, None], "y": list("rpqqq")}, weights=[1, 1, 2, 3, 1])
    assert lines(data, splitter=thirds) == [
        "x <= 1.5: p (1)",
        "1.5 < x <= 2.5 or missing: q (6)",
        "2.5 < x <= 50: r (1)",
        "x > 50: q (0)",
    ]
    assert seen == [("x", [1, 2, 2, 3], [1, 2, 3], [1, 5, 1])]


def test_a_users_splitter_of_levels():
    vowels = dt.splitter(
        lambda column: dt.group(column.name, [v for v in column.distinct if v in "ae"]), "categorical"
    )
    assert lines({"c": list("abecd"), "y": list("pqpqq")}, splitter=vowels) == [
        "c in {a, e}: p (2)",
        "c not in {a, e}: q (3)",
    ]


def test_a_splitter_that_offers_nothing_gives_a_leaf():
    assert dt.depth(dt.fit(MIXED, splitter=dt.splitter(lambda column: None).on("n"))) == 0


@pytest.mark.parametrize(
    "splitter", [dt.thresholds(), dt.multiway(), dt.subsets(), dt.one_vs_rest()], ids=repr
)
def test_fractional_rows_go_down_every_branch(splitter):
    x = [0, 0, 0, 1, None] if splitter == dt.thresholds() else [*"aaab", None]
    tree = dt.fit({"x": x, "y": list("pppqq")}, scorer=GINI, splitter=splitter, missing=dt.fractional())
    assert {leaf.tally for leaf in dt.leaves(tree)} == {(("p", 3), ("q", 0.75)), (("q", 1.25),)}
    assert tree.root.score == pytest.approx(0.375 * 0.8)
    assert dt.predict_proba(tree, [[None]]).tolist() == [[0.8, 0.2]]
    assert dt.predict_proba(tree, [[None]], blend=True)[0] == pytest.approx([0.6, 0.4])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: dt.thresholds(), r"categorical feature 'c'; add `\| dt.subsets"),
        (lambda: dt.multiway(), r"ordered feature 'n'; add `\| dt.thresholds"),
        (lambda: dt.thresholds().on("c"), "does not cover"),
        (lambda: dt.thresholds().on("N"), "Did you mean 'n'"),
        (lambda: dt.thresholds().on(["n"]), "pass names"),
        (lambda: dt.thresholds("middle"), "choose from 'short'"),
        (lambda: dt.thresholds().sample(0), "k=0"),
        (lambda: dt.thresholds().sample(1, -1), "seed=-1"),
        (lambda: dt.splitter(len, "numeric"), "kind='numeric'"),
        (lambda: dt.splitter(lambda column: [2.5]).on("n"), "returned 2.5 for 'n'"),
        (lambda: dt.splitter(lambda column: [dt.cut("c", 1)]).on("n"), "splits of that feature"),
        (lambda: dt.splitter(lambda column: [dt.group("n", [1])]).on("n"), "use dt.cut"),
        (lambda: dt.splitter(lambda column: [dt.group("c", ["z"])], "categorical").on("c"), "no level 'z'"),
    ],
)
def test_a_bad_splitter_is_named_with_its_fix(make, message):
    with pytest.raises(dt.StrategyError, match=message):
        dt.fit(MIXED, splitter=make())
