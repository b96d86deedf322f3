"""Impurities and scorers: their values, their arithmetic, what they are shown, and their mistakes."""

import pickle

import numpy as np
import pytest

import dtree_fp as dt

SPLIT = dt.Candidates.of([[3, 1], [0, 4]])
TABLE = {"a": [0, 0, 1, 1, 1, 1], "b": [0, 1, 0, 1, 1, 1], "t": [1, 0, 1, 0, 0, 1], "y": list("ppqqqp")}
GINI = dt.gain(dt.gini)


@dt.impurity(concave=True)
def cubic(p):
    return 1 - (p**3).sum(axis=0)


@dt.scorer(sums=["t"])
def first_branch_sum(c):
    return c.sums["t"][0]


def noisy(rows=400, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 4))
    return dt.dataset(x, np.floor(x[:, 0] + x[:, 1] + rng.normal(size=rows)) % classes, task="classification")


@pytest.mark.parametrize(
    ("impurity", "shares", "expected"),
    [
        (dt.entropy, [0.25, 0.25, 0.5, 0], 1.5),
        (dt.gini, [0.25, 0.75], 0.375),
        (dt.misclassification, [0.25, 0.75], 0.25),
        (dt.variance, [2, 5], 1),
        (2 * dt.gini + dt.misclassification * 0.5, [0.25, 0.75], 0.875),
        (sum([dt.gini, np.float64(3) * (2 * dt.gini)]), [0.5, 0.5], 3.5),
    ],
    ids=repr,
)
def test_impurity_values(impurity, shares, expected):
    assert impurity(shares) == expected
    assert impurity(np.array([shares, shares]).T).tolist() == [expected, expected]


@pytest.mark.parametrize(
    ("scorer", "expected"),
    [
        (GINI, 9 / 32),
        (dt.split_info, 1),
        (dt.gain_ratio, 0.548795),
        (GINI + dt.split_info, 41 / 32),
        (1 + GINI, 41 / 32),
        (1 - GINI, 23 / 32),
        (-GINI, -9 / 32),
        (GINI * GINI, 81 / 1024),
        (9 / GINI, 32),
        (GINI / 3, 3 / 32),
        (GINI / (dt.split_info - 1), 0),
        (GINI - dt.feature_cost({"x": 1}), -23 / 32),
        (dt.by_task(GINI, dt.gain(dt.variance)), 9 / 32),
        (GINI.choose(dt.split_info), 9 / 32),
    ],
    ids=repr,
)
def test_scorer_values(scorer, expected):
    assert scorer(SPLIT).tolist() == [pytest.approx(expected, abs=1e-6)]


def test_unknown_weight_scales_the_gain_and_is_a_branch_of_the_split_information():
    candidate = dt.Candidates.of([[3, 1], [0, 4], [0, 0]], unknown=8)
    assert (GINI(candidate)[0], dt.split_info(candidate)[0]) == (9 / 64, 1.5)


@pytest.mark.parametrize(
    "combine", [lambda a, b: a - b, lambda a, b: b * 0, lambda a, b: a / b, lambda a, b: -b]
)
def test_a_veto_survives_arithmetic(combine):
    assert combine(GINI, dt.scorer(lambda c: np.full(len(c), -np.inf)))(SPLIT).tolist() == [-np.inf]


@pytest.mark.parametrize(
    "scorer",
    [
        2 * GINI + dt.gain(dt.entropy) / 4 - dt.feature_cost({"x0": 0.02, "x2": -0.01}) * 2 + 1,
        dt.gain(dt.entropy) - GINI * 1.5,
        dt.gain(dt.entropy + -1.5 * dt.gini),
        dt.gain(dt.misclassification),
        dt.feature_cost({"x3": 1}),
        GINI * dt.feature_cost({"x0": 1, "x1": 2}),
    ],
    ids=repr,
)
def test_arithmetic_on_the_fast_path_means_the_same(scorer):
    data, stop = noisy(8000), dt.max_depth(5)
    fast, plain = (dt.fit(data, scorer=each, stop=stop) for each in (scorer, dt.scorer(lambda c: scorer(c))))
    assert fast == plain
    assert fast.root.score == pytest.approx(plain.root.score)


@pytest.mark.parametrize(
    "fn",
    [
        lambda p: (np.arange(1, len(p) + 1)[:, None] * p * (1 - p)).sum(axis=0),
        lambda p: np.minimum(p[5], p[2]) + dt.gini(p),
        lambda p: dt.gini(p) / len(p),
        lambda p: dt.gini(p) + 1,
    ],
)
def test_an_impurity_that_tells_classes_apart_is_shown_all_of_them(fn):
    data, gain = noisy(20_000, classes=7), dt.gain(dt.impurity(fn, concave=True))
    fast, plain = dt.fit(data, scorer=gain), dt.fit(data, scorer=dt.scorer(lambda c: gain(c)))
    assert fast == plain
    assert fast.outline.nodes[fast.outline.branches[-1]].score == pytest.approx(
        plain.outline.nodes[plain.outline.branches[-1]].score
    )


def test_a_scorer_applies_at_every_depth():
    in_turn = dt.scorer(lambda c: np.where(c.feature == np.where(c.depth % 2, "x3", "x2"), GINI(c), -np.inf))
    tree = dt.fit(noisy(), scorer=in_turn, stop=dt.max_depth(4))
    outline = tree.outline
    used = [
        {node.split.feature for node in outline.nodes[a:b] if isinstance(node, dt.Branch)}
        for a, b in zip(outline.tiers, outline.tiers[1:5], strict=False)
    ]
    assert used == [{"x2"}, {"x3"}, {"x2"}, {"x3"}]


def test_vetoing_everything_gives_a_leaf():
    assert dt.depth(dt.fit(TABLE, scorer=dt.scorer(lambda c: np.full(len(c), -np.inf)))) == 0


def test_a_scorer_sees_the_upper_side_first_where_that_is_the_first_child():
    first = dt.scorer(lambda c: c.weights[0])
    assert dt.score_splits(TABLE, scorer=first)["a"].score == 2
    assert dt.score_splits(TABLE, scorer=first, splitter=dt.thresholds("upper"))["a"].score == 4


@pytest.mark.parametrize("options", [{"ignore": ["t"]}, {}, {"categorical": ["a"]}])
def test_sums_are_weighted(options):
    data = dt.dataset(TABLE, weights=[5, 1, 1, 1, 1, 2], **options)
    assert dt.score_splits(data, scorer=first_branch_sum + 0 * GINI)["b"].score == 6


def test_a_regression_scorer_can_sum_the_target_and_read_its_moments():
    data = dt.dataset({"x": [0, 0, 1], "y": [1.5, 2.5, 8]})
    assert dt.score_splits(data, scorer=dt.scorer(lambda c: c.sums["y"][0], sums="y"))["x"].score == 4
    both = dt.scorer(lambda c: c.moments[0, 0] * 100 + c.moments[0, 1] + 0 * c.sums["y"][0], sums="y")
    assert dt.score_splits(data, scorer=both)["x"].score == -400 + 8.5


def test_the_second_stage_sees_each_features_best_in_one_node():
    seen = []

    def worst(c):
        seen.append(
            (c.feature.tolist(), c.tried.tolist(), c.score.tolist() == pytest.approx(GINI(c).tolist()))
        )
        return -c.score

    data = noisy()
    tree = dt.fit(data, scorer=GINI.choose(worst), stop=dt.max_depth(2))
    first_scores = dt.score_splits(data, scorer=GINI)
    assert tree.root.split == min(first_scores.values(), key=lambda best: best.score).split
    assert seen[0] == (["x0", "x1", "x2", "x3"], [399] * 4, True)
    assert all(len(names) <= 4 and agrees for names, _, agrees in seen)
    assert dt.fit(data, scorer=GINI.choose(lambda c: -c.score, batched=True), stop=dt.max_depth(2)) == tree


def test_c45_keeps_a_column_with_very_many_levels_out_of_the_average():
    table = {"id": list("aabbccddeeff"), "x": list("pppppqqqqqpq"), "y": list("nnnnnnyyyyyy")}
    assert dt.score_splits(table, dt.C45)["x"].score == pytest.approx(0.349978, abs=1e-6)
    assert dt.score_splits({**table, "id": list("aaaaaabbbbbb")}, dt.C45)["x"].score == -np.inf


@pytest.mark.parametrize(
    "strategy", [cubic, first_branch_sum, dt.gain(cubic + dt.gini) - first_branch_sum, dt.C45]
)
def test_decorated_functions_pickle(strategy):
    assert pickle.loads(pickle.dumps(strategy)) == strategy


def test_a_users_exception_arrives_with_its_own_traceback():
    def mine(c):
        raise KeyError("mine")

    with pytest.raises(KeyError) as caught:
        dt.fit(noisy(100_000), scorer=dt.scorer(mine))
    assert caught.traceback[-1].name == "mine"


def test_a_scorer_cannot_write_to_its_input():
    with pytest.raises(ValueError, match="read-only"):
        dt.fit(TABLE, scorer=dt.scorer(lambda c: c.counts.fill(0)))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: dt.scorer(lambda c: c.weights[0] * np.nan),
            r"NaN for .*feature='a', depth=0.*counts=\[\[2.0, 0.0\]",
        ),
        (lambda: dt.scorer(lambda c: c.weights[0] / 0), "returned inf"),
        (lambda: dt.scorer(lambda c: c.weights), r"shape \(2, 3\).*shape \(3,\)"),
        (lambda: dt.scorer(lambda c: 1.0), r"shape \(\)"),
        (lambda: dt.scorer(lambda c: None), "returned None"),
        (lambda: dt.scorer(lambda c: c.feature), "real numbers"),
        (lambda: dt.scorer(lambda c: c.sums["t"][0]), "add 't' there"),
        (lambda: dt.scorer(lambda c: c.moments[0, 0]), "holds classes"),
        (lambda: dt.scorer("gini"), "pass a function"),
        (
            lambda: dt.gain(dt.impurity(lambda p: -(p * np.log(p)).sum(axis=0))),
            r"NaN for \[1.0, 0.0\].*xlogx",
        ),
        (lambda: dt.gain(dt.impurity(lambda p: p.sum())), "axis=0"),
        (lambda: dt.gain(dt.impurity(lambda p: (p * p).sum(axis=0), concave=True)), "not concave between"),
        (lambda: dt.gain(dt.impurity(lambda p: dt.gini(p) ** 2, concave=True)), "not concave between"),
        (lambda: dt.gain(dt.impurity(lambda p: dt.gini(p) - 0.1, concave=True)), "is negative at"),
        (lambda: dt.gain(dt.impurity(lambda rows: None, rows=True)), "returned None for the counts"),
        (lambda: dt.impurity(len, rows=True, moments=True), "drop one"),
        (lambda: dt.gain(dt.variance), "impurity for regression"),
        (lambda: dt.gain(dt.gini + dt.variance), "mixes impurities"),
        (lambda: dt.gain(len), r"dt.impurity\(fn\)"),
        (lambda: dt.gini, r"pass dt.gain\(gini\)"),
        (lambda: dt.gini * np.inf, "finite"),
        (lambda: GINI + np.nan, "finite"),
        (lambda: GINI + dt.entropy, r"use dt.gain\(entropy\)"),
        (lambda: GINI.choose(GINI) + 1, "arithmetic first"),
        (lambda: GINI.choose(GINI).choose(GINI), "second stage already"),
        (lambda: GINI.choose(lambda c: c.score.argmax()), "one number for each candidate"),
        (lambda: GINI - dt.feature_cost({"A": 1}), "Did you mean 'a'"),
        (lambda: dt.feature_cost({"a": "high"}), "finite number"),
        (lambda: dt.feature_cost(["a"]), "mapping"),
        (lambda: dt.by_task(GINI, dt.variance), "two scorers"),
    ],
)
def test_a_bad_scorer_is_named_with_its_fix(make, message):
    with pytest.raises(dt.StrategyError, match=message):
        dt.fit(TABLE, scorer=make())


@pytest.mark.parametrize(
    ("scorer", "message"),
    [
        (dt.gain(dt.entropy), "impurity for classification"),
        (dt.scorer(lambda c: c.counts[0, 0]), "is regression"),
        (dt.gain(dt.impurity(lambda m: m[0] ** 2, moments=True, concave=True)), "not concave"),
    ],
)
def test_a_scorer_without_meaning_for_regression_is_refused(scorer, message):
    with pytest.raises(dt.StrategyError, match=message):
        dt.fit([[0, 0.5], [1, 2.5]], scorer=scorer)


def test_rows_cannot_be_rebuilt_from_fractions():
    with pytest.raises(dt.StrategyError, match="whole counts"):
        dt.fit(dt.dataset(TABLE, weights=[0.5] * 6), scorer=dt.gain(dt.impurity(len, rows=True)))


@pytest.mark.parametrize(
    ("cells", "message"), [(["u"] * 6, "column of numbers"), ([1] * 5 + [None], "row 5")]
)
def test_only_complete_numbers_can_be_summed(cells, message):
    with pytest.raises(dt.DataError, match=message):
        dt.fit({**TABLE, "t": cells}, scorer=first_branch_sum)
