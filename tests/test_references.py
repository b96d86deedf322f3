"""Trees and figures from a textbook, Weka's J48, rpart and scikit-learn."""

import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from oracles import differences, load, manifest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtree_fp as dt

J48_SETS = [
    *("watermelon_2.0", "watermelon_2.0_alpha", "watermelon_3.0", "watermelon_3.0_alpha", "weather.nominal"),
    *(
        "weather.numeric",
        "contact-lenses",
        "iris",
        "vote",
        "soybean",
        "credit-g",
        "breast-cancer",
        "diabetes",
    ),
    *("ionosphere", "labor", "hypothyroid", "mushroom", "kr-vs-kp", "tic-tac-toe", "car", "segment", "adult"),
]


@pytest.fixture(scope="module")
def book(reference):
    return json.loads((reference / "book.json").read_text(encoding="utf-8"))


def scores(data, scorer):
    return {name: best.score for name, best in dt.score_splits(data, dt.ID3, scorer=scorer).items()}


def shares(data):
    return np.bincount(data.y) / len(data)


def close(expected):
    return pytest.approx(expected, abs=1e-8)


def test_the_books_values_for_categories(reference, book):
    data, values = load(reference, "watermelon_2.0"), book["values"]["watermelon_2.0"]
    assert dt.entropy(shares(data)) == close(values["entropy"])
    assert dt.gini(shares(data)) == close(values["gini"])
    assert scores(data, dt.gain(dt.entropy)) == close(values["gain"])
    assert scores(data, dt.split_info) == close(values["intrinsic_value"])
    assert scores(data, dt.gain_ratio) == close(values["gain_ratio"])
    assert scores(data, dt.gini(shares(data)) - dt.gain(dt.gini)) == close(values["gini_index"])
    for level, entropy in values["entropy_by_色泽"].items():
        assert dt.entropy(shares(data.take(data.column("色泽") == level))) == close(entropy)
    clear = data.take(data.column("纹理") == "清晰")
    assert scores(clear, dt.gain(dt.entropy)) == close(values["gain_within_纹理=清晰"])
    numbered = dt.dataset({"id": range(17)}, data.labels, categorical=["id"])
    found = {
        "gain": scores(numbered, dt.gain(dt.entropy))["id"],
        "intrinsic_value": scores(numbered, dt.split_info)["id"],
    }
    assert found == close(values["row_number_as_attribute"])


def test_the_books_values_for_missing_cells(reference, book):
    data, values = load(reference, "watermelon_2.0_alpha"), book["values"]["watermelon_2.0_alpha"]
    assert scores(data, dt.gain(dt.entropy)) == close(values["gain"])
    assert scores(data, dt.scorer(lambda c: c.weights.sum(axis=0))) == values["known_rows"]
    for name in data.schema.names:
        known = data.take([value is not None for value in data.column(name)])
        assert dt.entropy(shares(known)) == close(values["entropy_of_known_rows"][name])
        assert scores(known, dt.gain(dt.entropy))[name] == close(values["gain_on_known_rows"][name])
    children = dict(zip(data.schema.feature("纹理").levels, dt.fit(data, dt.ID3).root.children, strict=True))
    parts = {
        level: (child.weight - sum(data.column("纹理") == level)) / 2 for level, child in children.items()
    }
    assert parts == close(values["weight_of_rows_8_and_10_by_纹理"])


def test_the_books_values_for_numbers(reference, book):
    data = load(reference, "watermelon_3.0")
    for name, values in book["values"]["watermelon_3.0"].items():
        best = dt.score_splits(data, dt.ID3)[name]
        assert (best.score, best.split.conditions[0].high) == close((values["gain"], values["threshold"]))
        nearest = [dt.scorer(lambda c, rows=rows: -abs(c.weights[0] - rows)) for rows in range(1, 17)]
        cuts = [dt.score_splits(data, dt.ID3, scorer=each)[name].split.conditions[0].high for each in nearest]
        assert cuts == close(values["candidates"])


@pytest.mark.parametrize("number", ["4.4", "4.5", "4.6", "4.7", "4.8", "4.9", "4.10"])
def test_the_books_figures(reference, book, number):
    figure = book["trees"][f"figure_{number}"]
    data, learner = load(reference, figure["data"], figure["columns"]), dt.ID3
    if "validation_rows" in figure:
        data, held = (data.take(np.array(figure[part]) - 1) for part in ("training_rows", "validation_rows"))
        changes = {"pre": {"stop": dt.holdout(held)}, "post": {"pruner": dt.reduced_error(held)}, "none": {}}
        learner = replace(learner, **changes[figure["pruning"]])
    tree = dt.fit(data, learner)
    assert differences(tree, figure["text"]) == []
    pending = [(tree.root, figure["tree"])]
    for node, expected in pending:
        assert node.prediction == expected["label"]
        assert dict(node.counts) == close({label: n for label, n in expected["weights"].items() if n})
        if "branches" in expected:
            assert node.score == close(expected["gain"])
            pending += zip(node.children, expected["branches"].values(), strict=True)
    assert len(pending) == figure["size"]
    if "validation_rows" in figure:
        right = np.array(figure["validation_rows"])[dt.predict(tree, held) == held.labels]
        assert right.tolist() == figure["validation_rows_correct"]


def j48_lines(reference, name):
    return (reference / "j48" / f"{name}.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("name", J48_SETS)
def test_c45_gives_j48s_tree(reference, name):
    data = load(reference, "adult.train" if name == "adult" else name)
    tree = dt.fit(data, dt.C45)
    assert differences(tree, j48_lines(reference, name)) == []
    with open(reference / "j48.csv", encoding="utf-8") as file:
        correct = {row["dataset"]: int(row["training_correct"]) for row in csv.DictReader(file)}
    assert sum(dt.predict(tree, data, blend=True) == data.labels) == correct[name]


def test_glass_differs_from_j48_only_by_its_absolute_tolerance(reference):
    """J48 will not cut between values that are 1e-5 apart, so rescaling a column changes its tree."""
    data = load(reference, "glass")
    assert differences(dt.fit(data, dt.C45), j48_lines(reference, "glass")) != []
    table = {name: data.column(name) for name in data.schema.names}
    values, inverse = np.unique(table["RI"], return_inverse=True)
    table["RI"] = np.append(0, (values[:-1] + 1e-5 < values[1:]).cumsum())[inverse]
    tree = dt.fit(dt.dataset(table, data.labels, classes=data.schema.classes), dt.C45)
    assert differences(tree, j48_lines(reference, "glass"), thresholds=False) == []


def rpart_nodes(path):
    """Each node's number, with the feature and the test that lead to it."""
    lines = re.findall(r"^ *(\d+)\) (\S+?)(< |>=|=)(.+?) +\d+ +[\d.]+ ", path.read_text(), re.MULTILINE)
    return {int(number): rest for number, *rest in lines}


@pytest.mark.parametrize("name", ["iris", "diabetes", "kr-vs-kp", "cpu", "car", "glass", "credit-g"])
def test_cart_splits_as_rpart_does(reference, name):
    learner = replace(dt.CART, stop=dt.min_split(20) | dt.min_leaf(7), pruner=None)
    nodes, pending = rpart_nodes(reference / "rpart" / f"{name}.txt"), [(1, load(reference, name))]
    for number, rows in pending:
        if 2 * number not in nodes:
            continue
        feature, sign, value = nodes[2 * number]
        column = rows.column(feature)
        left = np.isin(column, value.split(",")) if sign == "=" else (column < float(value)) == (sign == "< ")
        stump = dt.fit(rows, learner, stop=learner.stop | dt.max_depth(1))
        ours = dt.rule_numbers(stump, rows) == 0
        if (ours != left).any() and (ours == left).any():
            theirs = dt.score_splits(dt.dataset({"left": left}, rows.labels, task=rows.schema.task), learner)
            assert theirs["left"].score == pytest.approx(stump.root.score, rel=1e-9), (
                f"node {number} is no tie"
            )
        pending += [(2 * number, rows.take(left)), (2 * number + 1, rows.take(~left))]
    assert len(pending) == len(nodes) + 1 > 2


def test_adult_is_fitted_and_exported_exactly(reference):
    train, test = (
        dt.read(reference / "data" / manifest(reference)[f"adult.{part}"]["file"])
        for part in ("train", "test")
    )
    tree, namespace = dt.fit(train), {}
    exec(dt.to_python(tree), namespace)
    rows = zip(*(test.column(name).tolist() for name in test.schema.names), strict=True)
    exported = [namespace["predict"](dict(zip(test.schema.names, row, strict=True))) for row in rows]
    assert (len(train), len(exported)) == (32_561, 16_281)
    assert exported == dt.predict(tree, test).tolist()


@pytest.mark.parametrize("limit", ["depth", "leaves"])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_trees_and_pruning_paths_are_scikit_learns(criterion, limit):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(3000, 5)).astype(np.float32).astype(float)
    signal, weights = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=len(x)), rng.uniform(0.5, 2, len(x))
    kind, y = (
        (DecisionTreeRegressor, signal)
        if criterion == "squared_error"
        else (DecisionTreeClassifier, np.digitize(signal, [-1, 1]))
    )
    impurity = {"gini": dt.gini, "entropy": dt.entropy, "squared_error": dt.variance}[criterion]
    option, stop = (
        ({"max_depth": 6}, dt.max_depth(6))
        if limit == "depth"
        else ({"max_leaf_nodes": 30}, dt.max_leaves(30))
    )
    peer = kind(criterion=criterion, min_weight_fraction_leaf=0.01, **option).fit(x, y, weights)
    data = dt.dataset(x, y, weights=weights)
    tree = dt.fit(
        data, dt.CART, scorer=dt.gain(impurity), stop=stop | dt.min_leaf(0.01 * weights.sum()), pruner=None
    )

    fresh = rng.normal(size=(2000, 5)).astype(np.float32)
    assert dt.predict(tree, fresh) == pytest.approx(peer.predict(fresh))
    assert len(dt.leaves(tree)) == peer.get_n_leaves()
    for importances in (dt.importances(tree), dt.importances(tree, impurity)):
        assert [importances[name] for name in data.schema.names] == pytest.approx(peer.feature_importances_)
    path, theirs = dt.pruning_path(tree, impurity), peer.cost_complexity_pruning_path(x, y, weights)
    assert [step.alpha for step in path] == pytest.approx(theirs.ccp_alphas)
    assert [step.cost for step in path] == pytest.approx(theirs.impurities)
    alpha = (path[5].alpha + path[6].alpha) / 2
    pruned = dt.prune(tree, dt.cost_complexity(alpha, impurity))
    assert dt.predict(pruned, fresh) == pytest.approx(
        peer.set_params(ccp_alpha=alpha).fit(x, y, weights).predict(fresh)
    )
    assert pruned == path[5].tree
