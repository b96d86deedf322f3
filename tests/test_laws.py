"""The laws, on every built-in strategy and on random combinations of them.

For 20,000 examples of each: ``pytest tests/test_laws.py -k combinations --hypothesis-profile=thorough``.
"""

import copy
import inspect
import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dtree_fp as dt
from dtree_fp.testing import LAWS, check_answers, check_laws, datasets, enlarged, learners, rows, trees
from dtree_fp.testing.subject import parts

KINDS = (dt.Impurity, dt.Scorer, dt.Splitter, dt.Stop, dt.MissingPolicy, dt.Pruner, dt.Learner)
MIXED = enlarged(
    dt.dataset(
        {
            "size": [1.0, None],
            "count": [1.0, 2.0],
            "colour": ["red", None],
            "member": [True, False],
            "day": np.array(["2024-03-01", "NaT"], "M8[D]"),
            "y": [0, 1],
        },
        categorical={"colour": ["red", "green", "blue", "grey"]},
        classes=[0, 1, 2],
    ),
    rows=40,
)
AMOUNTS = enlarged(replace(MIXED, schema=replace(MIXED.schema, classes=())), rows=40)


def with_cuts(splitter):
    return dt.Learner(splitter=dt.thresholds() | splitter)


BUILT_IN = {
    **{name: [getattr(dt, name)] for name in ["DEFAULT", "TREEPREDICT", "ID3", "C45", "CART"]},
    **{name: [getattr(dt, name)] for name in ["entropy", "gini", "misclassification", "variance"]},
    "gain": [dt.gain(0.5 * dt.gini + dt.entropy)],
    "split_info": [dt.split_info],
    "foil_gain": [dt.foil_gain],
    "gain_ratio": [dt.gain_ratio],
    "feature_cost": [dt.gain(dt.gini) - dt.feature_cost({"age": 0.05})],
    "by_task": [dt.by_task(dt.gain_ratio, dt.gain(dt.variance))],
    "c45_choice": [dt.gain(dt.entropy).choose(dt.c45_choice)],
    "thresholds": [dt.thresholds(at) for at in ["short", "midpoint", "upper", "lower"]],
    "one_vs_rest": [with_cuts(dt.one_vs_rest())],
    "multiway": [with_cuts(dt.multiway())],
    "subsets": [dt.subsets(), dt.DEFAULT.splitter.sample(1), dt.DEFAULT.splitter.on("age", "town")],
    "max_depth": [dt.max_depth(2)],
    "max_leaves": [dt.max_leaves(4)],
    "min_leaf": [dt.min_leaf(2)],
    "c45_side": [dt.min_leaf(1, branches=2, of_cut=dt.c45_side)],
    "min_split": [dt.min_split(4)],
    "min_gain": [dt.min_gain(0.1)],
    "holdout": [dt.holdout(MIXED)],
    "best_side": [dt.best_side()],
    "fractional": [dt.fractional()],
    "reduced_error": [dt.reduced_error(AMOUNTS)],
    "pessimistic": [dt.pessimistic(raising=False)],
    "cost_complexity": [dt.cost_complexity(0.02)],
    "cross_validated": [dt.cross_validated(k=2)],
    "merge_redundant": [dt.merge_redundant()],
}
every_built_in = pytest.mark.parametrize(
    "strategy", [pytest.param(each, id=name) for name, some in BUILT_IN.items() for each in some]
)

# Makers of a user's own strategies, which the kit's tests cover, and what merely lives beside the strategies.
NOT_STRATEGIES = {"impurity", "scorer", "splitter", "stop", "pruner", "bottom_up"} | {
    "xlogx",
    "importances",
    "pruning_path",
}


def test_no_exported_strategy_is_left_out():
    def is_strategy(value):
        return isinstance(value, KINDS) or (
            inspect.isfunction(value) and value.__module__.startswith("dtree_fp.strategies.")
        )

    assert {name for name in dt.__all__ if is_strategy(getattr(dt, name))} - NOT_STRATEGIES == set(BUILT_IN)


@every_built_in
def test_a_built_in_keeps_every_law(strategy):
    # Each gets other tables, so that a few for each add up to many.
    report = check_laws(strategy, examples=settings().max_examples // 30, seed=len(repr(strategy)))
    assert {"unchanged", "counts", "one_answer", "row_order", "weights"} <= set(report.laws)


@every_built_in
def test_a_built_in_is_a_value(strategy):
    twin = pickle.loads(pickle.dumps(strategy))
    assert (twin, hash(twin), repr(twin)) == (strategy, hash(strategy), repr(strategy))


def presets(data):
    return st.sampled_from([dt.DEFAULT, *([dt.TREEPREDICT, dt.ID3, dt.C45] if data.schema.classes else [])])


@st.composite
def cases(draw):
    """A table, and a learner that has a meaning for it."""
    data = draw(datasets(task=None))
    return data, draw(learners(data) | presets(data))


def keep_laws(learner, data):
    for law in LAWS.values():
        if law.applies(learner) and law.name != "any_depth":
            law(learner, data)


@given(cases())
def test_combinations_keep_every_law(case):
    data, learner = case
    keep_laws(learner, data)
    keep_promises(dt.fit(data, learner, pruner=None), learner)


def keep_promises(tree, learner):
    """What each stop says of the tree."""
    branches = dt.fold(tree, lambda _: [], lambda node, below: [node, *(n for some in below for n in some)])
    for stop in parts(learner.stop):
        match type(stop).__name__:
            case "MaxDepth":
                assert dt.depth(tree) <= stop.depth
            case "MaxLeaves":
                assert len(dt.leaves(tree)) <= stop.count
            case "MinSplit":
                assert all(node.weight >= stop.weight - 1e-9 for node in branches)
            case "MinGain":
                assert all(node.score > stop.gain for node in branches)
            case "MinLeaf":
                for node in branches:
                    filled = [child.weight for child in node.children if child.weight]
                    enough = sum(weight >= stop.minimum.weight - 1e-9 for weight in filled)
                    assert enough >= (stop.minimum.branches or len(filled))


@given(datasets(consistent=True, task=None), st.data())
def test_combinations_grown_in_full_fit_consistent_data_whatever_the_scale_of_a_feature(data, more):
    drawn = more.draw(st.just(dt.DEFAULT) | learners(task=data.schema.task))
    learner = dt.Learner(getattr(drawn.scorer, "first", drawn.scorer), drawn.splitter)
    LAWS["consistent"](learner, data)
    LAWS["monotone"](learner, data)


@given(datasets(task=None, min_rows=4), st.data())
def test_combinations_of_pruners_add_no_node_and_keep_the_counts(data, more):
    learner = more.draw(learners(data))
    others = [dt.cost_complexity(0.05), dt.pessimistic() if data.schema.classes else dt.merge_redundant()]
    learner = replace(learner, pruner=learner.pruner or more.draw(st.sampled_from(others)))
    LAWS["never_grows"](learner, data)
    LAWS["counts"](learner, data)


def has_meaning(learner, schema):
    """Said here from the documentation, with no help from the library."""
    pending, used = [learner.scorer, learner.pruner], []
    while pending:
        strategy = pending.pop()
        choices = [part for part in parts(strategy) if hasattr(part, "regression")]
        pending += [getattr(choice, schema.task) for choice in choices]
        used += [] if choices else parts(strategy)
    for_classes = [dt.entropy, dt.gini, dt.misclassification, dt.c45_choice]
    if any(part in used for part in ([dt.variance] if schema.classes else for_classes)):
        return False
    if not schema.classes and "pessimistic" in repr(learner.pruner):
        return False
    cuts, groups = "thresholds" in repr(learner.splitter), "thresholds" not in repr(learner.splitter)
    both = "|" in repr(learner.splitter)
    return all(both or (cuts if feature.ordered else groups) for feature in schema.features)


ANY_LEARNER = learners(task="classification") | learners(task="regression") | learners()
ONE_SIDED = st.sampled_from([dt.thresholds(), dt.subsets(), dt.multiway()])


@given(datasets(task=None), ANY_LEARNER, ANY_LEARNER, st.none() | st.none() | ONE_SIDED)
def test_combinations_without_meaning_are_refused(data, one, other, splitter):
    learner = replace(one, pruner=other.pruner, splitter=splitter or one.splitter)
    if has_meaning(learner, data.schema):
        LAWS["counts"](learner, data)
    else:
        with pytest.raises(dt.StrategyError, match=r"regression|does not cover"):
            dt.fit(data, learner)


@given(trees(mixed=True), st.data())
def test_combinations_of_splits_by_hand_give_one_answer(tree, more):
    check_answers(tree, more.draw(st.lists(rows(tree), min_size=1, max_size=5)))


@settings(max_examples=settings().max_examples // 20 + 6)
@given(cases(), st.integers(0, 2**16))
def test_the_fast_search_is_exact_on_large_tables(case, seed):
    data, learner = case
    LAWS["exhaustive"](learner, enlarged(data, 20_000, seed))


@pytest.mark.parametrize("like", [MIXED, AMOUNTS], ids=["classes", "amounts"])
def test_the_thread_count_changes_no_tree(like, monkeypatch):
    data, grown = enlarged(like, 120_000), []
    for count in "1", "3":
        monkeypatch.setenv("DTREE_FP_THREADS", count)
        grown.append(dt.fit(data, stop=dt.max_depth(5)))
    assert grown[0] == grown[1]


def test_the_hash_seed_changes_no_tree():
    script = """if True:
        import pickle, sys, dtree_fp as dt
        table, learners = pickle.load(sys.stdin.buffer)
        for learner in learners:
            print(dt.to_json(dt.fit(table, learner)))
    """
    table = {name: MIXED.column(name).tolist() for name in MIXED.schema.names}
    table["y"] = [f"class {label}" for label in MIXED.labels]
    sampled = dt.Learner(splitter=dt.DEFAULT.splitter.on("size", "colour", "day").sample(2))
    given = pickle.dumps((table, [dt.DEFAULT, dt.TREEPREDICT, dt.C45, dt.CART, sampled]))
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], input=given, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second != b""


@pytest.fixture(scope="module")
def deep():
    """A table whose tree is 5,000 levels deep, and that tree."""
    data = dt.dataset({"x": np.arange(5001.0), "y": np.arange(5001) % 2})
    return data, dt.fit(data)


def test_depth_is_no_limit_to_a_tree(deep):
    data, tree = deep
    assert dt.depth(tree) == 5000
    assert dt.evaluate(tree, data).accuracy == 1
    for whole in (tree, tree.root):
        for twin in (copy.copy(whole), copy.deepcopy(whole), pickle.loads(pickle.dumps(whole))):
            assert twin == whole
            assert hash(twin) == hash(whole)
        assert repr(whole).count("Branch(") == 5000
    assert dt.collapse(tree, (1,) * 4999) != tree


def test_depth_is_no_limit_to_an_export(deep):
    _, tree = deep
    check_answers(tree, [{"x": x} for x in (None, 0, 2500.5, 4999, 5000)])
    for export in (dt.to_text, dt.to_sql):
        assert "4999.5" in export(tree)
    for picture in (dt.to_dot, dt.to_svg, dt.to_html):
        assert "4999.5" in picture(tree, max_leaves=None, max_depth=None)


def test_depth_is_no_limit_to_pruning(deep):
    data, tree = deep
    keeping = dt.merge_redundant() >> dt.reduced_error(data) >> dt.cost_complexity(0)
    assert dt.prune(tree, keeping >> dt.bottom_up(lambda branch: False)) == tree
    assert dt.depth(dt.prune(tree, dt.pessimistic(), data)) < 5000
    assert dt.pruning_path(tree)[-1].leaves == 1
    assert dt.importances(tree) == {"x": 1}
    assert dt.recount(tree, data) == tree
