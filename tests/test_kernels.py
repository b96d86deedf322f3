"""Each kernel against a plain twin, both compiled and uncompiled."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_fp as dt
from dtree_fp.data.threads import Workers
from dtree_fp.grow.frontier import Frontier
from dtree_fp.grow.kernels import ranking, spans
from dtree_fp.grow.kernels.moving import Pieces
from dtree_fp.grow.protocols.candidates import Layout
from dtree_fp.model import kernel

cells = st.one_of(st.floats(), st.sampled_from([0.0, -0.0, 1.0, 1 + 2**-52, 1 + 2**-51, math.nan]))
rows = st.lists(st.tuples(cells, st.integers(0, 3), st.integers(1, 3)), min_size=1, max_size=40)


@pytest.fixture(autouse=True, params=[0, math.inf], ids=["compiled", "uncompiled"])
def mode(request, monkeypatch):
    monkeypatch.setattr(kernel, "WORTH_COMPILING", request.param)


def frontier_of(table, classes=4, weighted=True):
    x, y, weights = zip(*table, strict=True)
    options = {"classes": range(classes)} if classes else {"task": "regression"}
    data = dt.dataset(
        {"x": x}, np.array(y) % (classes or 4), weights=weights if weighted else None, **options
    )
    return Frontier.of(data, Layout(data.schema), Workers())


def ranks_by_row(column):
    entries = np.empty((1, len(column)), np.int64)
    ranking.rank_columns(np.array([column]), entries)
    assert (np.diff(entries[0] >> 32) >= 0).all()
    return [
        rank for _, rank in sorted((entry & ranking.ROW_MASK, entry >> 32) for entry in entries[0].tolist())
    ]


@given(st.lists(cells, min_size=1, max_size=40))
def test_ranks_count_the_smaller_values(column):
    smaller = [len({other for other in column if other < value}) for value in column]
    expected = [
        2**31 - 1 if math.isnan(value) else count for value, count in zip(column, smaller, strict=True)
    ]
    assert ranks_by_row(column) == expected


def test_ranks_of_many_values_that_differ_only_in_their_last_bits():
    order = np.random.default_rng(0).permutation(500)
    assert ranks_by_row([*(1 + order * 2.0**-52), math.nan]) == [*order, 2**31 - 1]


@given(rows, st.integers(1, 6), st.integers(1, 5), st.booleans())
def test_edges_lie_between_runs_meet_the_needs_and_keep_the_step(table, step, need, weighted):
    frontier = frontier_of(table, weighted=weighted)
    ranks, order = (frontier.flat >> 32).tolist(), frontier.flat & ranking.ROW_MASK
    weights = frontier.data.weights[order]
    allowed = [
        at
        for at in range(1, len(ranks))
        if ranks[at - 1] != ranks[at] and min(sum(weights[:at]), sum(weights[at:])) >= need
    ]
    arrays = (
        frontier.flat,
        frontier.labels,
        frontier.weights,
        np.array([[0, len(ranks), step]]),
        np.full((1, 2), float(need)),
    )
    found = spans.find_edges(0, *arrays, False, 0, 99, 200)[3].tolist()
    assert set(found) <= set(allowed)
    assert found == sorted(set(found))
    assert (found[:1], found[-1:]) == (allowed[:1], allowed[-1:])
    assert all(b - a <= step or ranks[a] == ranks[b - 1] for a, b in itertools.pairwise(found))


@given(rows, st.sampled_from([0, 2, 4]), st.booleans(), st.data())
def test_sums_before_after_and_between_edges(table, classes, weighted, draw):
    frontier = frontier_of(table, classes, weighted)
    order, data = frontier.flat & ranking.ROW_MASK, frontier.data
    gaps = data.y - np.average(data.y, weights=data.weights)
    vectors = ((np.eye(classes)[data.y] if classes else gaps[:, None] ** [0, 1, 2]) * data.weights[:, None])[
        order
    ]
    places = sorted(draw.draw(st.sets(st.integers(0, len(table)), min_size=1)))
    edges, span = (np.array([0]), np.array([0, len(places)]), np.array(places)), np.array([[0, len(table)]])
    bases = np.arange(2.0 * vectors.shape[1]).reshape(1, 2, -1)
    before, after = (
        [vectors[:at].sum(axis=0) + bases[0, 0] for at in places],
        [vectors[at:].sum(axis=0) + bases[0, 1] for at in places],
    )
    whole = vectors.sum(axis=0) + bases[0].sum(axis=0)
    assert (
        pytest.approx(np.array([*before, *after, whole]), abs=1e-9)
        == frontier.sum_to_edges(span, edges, bases).T
    )
    blocks = [vectors[a:b].sum(axis=0) for a, b in zip([0, *places], places, strict=False)]
    assert pytest.approx(np.array(blocks), abs=1e-9) == frontier.sum_to_edges(span, edges, None).T


@given(rows, st.sampled_from([0, 2, 4]), st.booleans(), st.data())
def test_children_get_their_rows_in_order_with_their_counts(table, classes, spread, draw):
    frontier = frontier_of(table, classes)
    data, order = frontier.data, (frontier.flat & ranking.ROW_MASK).tolist()
    ways = draw.draw(st.lists(st.integers(-1, 2), min_size=len(table), max_size=len(table)))
    children = sorted(set(ways) - {-1})
    if not children:
        return
    shared = ways.index(-1) if spread and -1 in ways else None
    members = [
        [at for at, way in enumerate(ways) if way == child] + [shared] * (shared is not None)
        for child in children
    ]
    places, owners = np.concatenate(members), np.repeat(range(len(children)), list(map(len, members)))
    table = np.column_stack([places, places + 1, owners, places == shared])
    pieces, frontier = Pieces(table, np.where(places == shared, 0.5, 1)), replace(frontier, has_gaps=True)
    summaries = frontier.summarize(pieces, len(children))
    below = frontier.descend(
        pieces, np.arange(len(children)), np.zeros(len(children), np.int64), summaries, Workers()
    )
    for child, (own, leaf) in enumerate(zip(members, summaries.leaves(), strict=True)):
        numbers = below.flat[below.starts[child] : below.starts[child + 1]] & ranking.ROW_MASK
        expected = [order[at] for at in sorted(own)]
        weights = data.weights[expected] * [0.5 if at == shared else 1 for at in sorted(own)]
        assert below.rows[numbers].tolist() == expected
        assert ((below.weights[numbers] if len(below.weights) else 1) == weights).all()
        y = data.y[expected]
        if classes:
            assert leaf.counts == {label: weights[y == label].sum() for label in set(y.tolist())}
            assert below.local_labels()[numbers].tolist() == np.unique(y, return_inverse=True)[1].tolist()
        else:
            mean = np.average(y, weights=weights)
            assert (leaf.prediction, leaf.error) == pytest.approx((mean, (weights * (y - mean) ** 2).sum()))


@given(
    st.lists(cells, max_size=60), st.lists(st.floats(allow_nan=False), min_size=1, max_size=9, unique=True)
)
def test_routing_finds_the_condition_that_holds(column, points):
    split = dt.cut("x", *sorted(points))
    tree = dt.Tree(dt.Branch(split, [dt.Leaf(0.0)] * len(split.conditions)), dt.Schema([dt.Feature("x")]))
    expected = [[value in condition for condition in split.conditions].index(True) for value in column]
    assert dt.rule_numbers(tree, np.array(column).reshape(-1, 1)).tolist() == expected
