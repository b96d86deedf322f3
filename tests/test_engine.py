"""The engine against the naive learner, at sizes and settings that reach each of its paths."""

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_fp as dt
from dtree_fp.grow import contest, cuts, frontier
from dtree_fp.model import kernel

CRITERIA = {"gini": dt.gini, "entropy": dt.entropy, "variance": dt.variance}
EXTREMES = [-np.inf, -1.7e308, -1.0, -0.0, 0.0, 5e-324, 1.0, 1 + 2**-52, 1.7e308, np.inf]


def random_rows(rng, count, criterion, weighted):
    def column():
        pool = [rng.normal(size=count).tolist(), [0.0, 1.0, 2.0], EXTREMES, list("abcde")][rng.integers(4)]
        gaps = rng.choice([0, 0, 0.3])
        return [None if rng.random() < gaps else pool[at] for at in rng.integers(len(pool), size=count)]

    columns = [column() for _ in range(rng.integers(1, 4))]
    signal = np.argsort(np.argsort([str(cell) for cell in columns[0]])) * 3 // count
    y = np.where(rng.random(count) < rng.random(), signal, rng.integers(rng.integers(2, 5), size=count))
    y = y * 0.25 if criterion == "variance" else y % rng.integers(2, 5)
    weights = rng.choice([0.25, 1, 3], count) if weighted else np.ones(count)
    return list(zip(zip(*columns, strict=True), y.tolist(), weights.tolist(), strict=True))


def assert_same_as_naive(rows, criterion, depth, least, opaque):
    x, y, weights = zip(*rows, strict=True)
    data = dt.dataset(
        x, y, weights=weights, task="regression" if criterion == "variance" else "classification"
    )
    gain = dt.gain(CRITERIA[criterion])
    tree = dt.fit(
        data,
        scorer=dt.scorer(lambda c: gain(c)) if opaque else gain,
        splitter=dt.thresholds() | dt.one_vs_rest(),
        stop=dt.max_depth(depth) | dt.min_leaf(least) if least else dt.max_depth(depth),
    )
    shape = dt.fold(tree, lambda leaf: leaf.weight, lambda node, below: (int(node.split.feature[1:]), *below))
    assert shape == naive.grow(rows, criterion, depth, least)
    arrived = np.bincount(dt.rule_numbers(tree, data), weights)
    assert arrived.tolist() == [leaf.weight for leaf in dt.leaves(tree)]


@pytest.fixture
def cramped(monkeypatch):
    """Batches and blocks so small that small tables take the paths of large ones, on several threads."""
    monkeypatch.setenv("DTREE_FP_THREADS", "3")
    monkeypatch.setattr(contest, "SUMS_A_BATCH", 64)
    monkeypatch.setattr(contest, "FEWEST_EDGES_A_BATCH", 4)
    monkeypatch.setattr(contest, "FEWEST_ROWS_A_TASK", 16)
    monkeypatch.setattr(contest, "SMALLEST_NARROWED_LEVEL", 0)
    monkeypatch.setattr(cuts, "SMALLEST_BLOCKED_NODE", 8)
    monkeypatch.setattr(cuts, "SMALLEST_BLOCKED_LEVEL", 0)
    monkeypatch.setattr(frontier, "ENTRIES_A_TASK", 16)


SETTINGS = {
    "seed": st.integers(0, 2**32),
    "criterion": st.sampled_from(list(CRITERIA)),
    "weighted": st.booleans(),
    "least": st.sampled_from([0, 0, 2, 5]),
    "opaque": st.booleans(),
}


@pytest.mark.parametrize("worth_compiling", [0, np.inf], ids=["compiled", "uncompiled"])
@given(count=st.integers(1, 30), **SETTINGS)
def test_small_trees_are_the_naive_ones(
    monkeypatch, worth_compiling, seed, count, criterion, weighted, least, opaque
):
    monkeypatch.setattr(kernel, "WORTH_COMPILING", worth_compiling)
    rows = random_rows(np.random.default_rng(seed), count, criterion, weighted)
    assert_same_as_naive(rows, criterion, 30, least, opaque)


@pytest.mark.parametrize("worth_compiling", [0, np.inf], ids=["compiled", "uncompiled"])
@given(count=st.integers(20, 120), **SETTINGS)
def test_blocks_batches_and_threads_change_nothing(
    cramped, monkeypatch, worth_compiling, seed, count, criterion, weighted, least, opaque
):
    monkeypatch.setattr(kernel, "WORTH_COMPILING", worth_compiling)
    rows = random_rows(np.random.default_rng(seed), count, criterion, weighted)
    assert_same_as_naive(rows, criterion, 4, least, opaque)


@pytest.mark.parametrize("classes", [0, 2, 7])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_large_table_gives_the_exhaustive_tree(classes, weighted):
    rng = np.random.default_rng(classes)
    x = rng.normal(size=(40_000, 5))
    x[:, 3], x[:, 4] = x[:, 3].round(), x[:, 4].round(2)
    signal = x[:, 0] * x[:, 1] + x[:, 3] + x[:, 4] + rng.normal(size=len(x))
    x[rng.random(x.shape) < [0, 0.1, 0, 0.1, 0]] = np.nan
    y = np.floor(signal) % classes if classes else signal
    data = dt.dataset(x, y, weights=rng.integers(1, 4, len(x)) if weighted else None)
    gain = dt.gain(dt.entropy if classes else dt.variance)
    assert dt.fit(data, scorer=gain) == dt.fit(data, scorer=dt.scorer(lambda c: gain(c)))
