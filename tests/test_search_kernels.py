"""The kernels that decide where a column is scored, against plain twins, compiled and uncompiled."""

import math
import random
from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import pytest

from dtree_fp.grow.kernels import judging, moving, ranking, spans
from dtree_fp.grow.kernels.ranking import MISSING
from dtree_fp.model import kernel


@pytest.fixture(autouse=True, params=[0, math.inf], ids=["compiled", "uncompiled"])
def mode(request, monkeypatch):
    monkeypatch.setattr(kernel, "WORTH_COMPILING", request.param)


def random_ranks(draws, size):
    lengths = draws.choice([[1], [1, 1, 1, 2], [1, 2, 3], [1, 9, 30]])
    return [rank for rank in range(size) for _ in range(draws.choice(lengths))][:size]


def entries_of(draws, ranks):
    rows = draws.sample(range(len(ranks)), len(ranks))
    return np.array(
        [(MISSING if rank is None else rank << 32) | row for rank, row in zip(ranks, rows, strict=True)]
    )


def naive_edges(ranks, labels, weights, needs, step, join):
    places = [0, *(at for at in range(1, len(ranks)) if ranks[at - 1] != ranks[at]), len(ranks)]
    allowed = [at for at in places if sum(weights[:at]) >= needs[0] and sum(weights[at:]) >= needs[1]]
    if step <= 1 and join and len(allowed) > 1 and len(ranks) < 8 * (len(places) - 1):
        within = {at for at in places if {at - 1, at + 1} <= set(places) and labels[at - 1] == labels[at]}
        ends = () if step == spans.TRIMMED else (allowed[0], allowed[-1])
        return [at for at in allowed if at in ends or at not in within]
    edges = allowed[:1]
    while later := [at for at in allowed if at > edges[-1]]:
        edges.append(max([later[0], *(at for at in later if at <= edges[-1] + step)]))
    return edges


def test_edges_are_those_that_are_allowed_less_those_within_a_step_or_a_stretch():
    draws = random.Random(0)
    for _ in range(250):
        columns = [random_ranks(draws, draws.choice([2, 3, 5, 9, 20, 50])) for _ in range(3)]
        entries = entries_of(draws, [rank for column in columns for rank in column])
        labels = np.array(draws.choices([0, 0, 1], k=len(entries)), np.uint16)
        weights = np.array(draws.choices([0.5, 1, 2], k=draws.choice([0, len(entries)])), float)
        join, table, reals, expected, start = draws.random() < 0.7, [], [], {}, 0
        for number, ranks in enumerate(columns):
            step, rows = draws.choice([spans.TRIMMED, 1, 1, 2, 5]), entries[start:][: len(ranks)] % 2**32
            needs = draws.choices(
                [0, spans.SOME, 3] if step > 1 else [spans.SOME, 3] if step else [spans.SOME], k=2
            )
            own = weights[rows] if len(weights) else [1] * len(ranks)
            if found := naive_edges(ranks, labels[rows], own, needs, step, join):
                expected[number] = [start + at for at in found]
            table.append([start, start := start + len(ranks), step])
            reals.append(needs)
        arrays, at, found = (entries, labels, weights, np.array(table), np.array(reals, float)), 0, {}
        while at < len(table):
            at, kept, bounds, edges = spans.find_edges(0, *arrays, join, at, 4, 60)
            found |= {span: edges[a:b].tolist() for span, (a, b) in zip(kept, pairwise(bounds), strict=True)}
            assert max(bounds[:-1], default=0) < 4
            assert len(edges) >= 4 or at == len(table)
        assert found == expected


def test_spans_are_opened_where_a_drawn_feature_varies():
    draws = random.Random(0)
    for _ in range(100):
        sizes = draws.choices([2, 2, 3, 6], k=4)
        cells = [[sorted(draws.choices([0, 1, 2, 9], k=size)) for size in sizes] for _ in range(3)]
        entries = entries_of(
            draws, [None if rank == 9 else rank for f in cells for node in f for rank in node]
        )
        starts, nodes, features = np.cumsum([0, *sizes]), [0, 2, 3], [0, 1, 1, 2]
        steps, drawn = (
            draws.choices([1, 1, 4], k=3),
            np.reshape(draws.choices([True] * 4 + [False], k=16), (4, 4)),
        )
        heats, first_wins, expected, covered = draws.choice([1, 3]), draws.random() < 0.7, [], set()
        for lane, feature in enumerate(features):
            for node, step in zip(nodes, steps, strict=True):
                ranks, start = cells[feature][node], feature * sum(sizes) + starts[node]
                if len(set(ranks)) > 1 and drawn[lane, node] and not (node in covered and len(ranks) == 2):
                    end, heat = start + len(ranks), node * 3 + feature if heats == 3 else node
                    step = spans.TRIMMED if node in covered and step == 1 and 9 not in ranks else step
                    expected.append([start, end - ranks.count(9), step, end, node, lane, heat, -1])
                    covered |= {node} if first_wins and 9 not in ranks else set()
        arrays = starts, np.array(nodes), np.array(steps), np.arange(4), np.array(features), drawn
        assert spans.open_spans(0, entries, sum(sizes), *arrays, heats, first_wins).tolist() == expected


def naive_blocks(ranks, edges, left, right, limit, concave, most_edges):
    """``(first edge, last edge, step, least cost)`` of each block whose cuts might reach the limit."""
    blocks = []
    for at, (low, high) in enumerate(pairwise(edges)):
        floor = left[at] + right[at + 1] if concave else -math.inf
        if floor > limit or ranks[low] == ranks[high - 1]:
            continue
        step, ends = (high - low) // most_edges + 1, min(left[at] + right[at], left[at + 1] + right[at + 1])
        if concave:
            share = np.clip((ends - limit) / (ends - floor), 0, 1) if ends > floor else 0
            aim = max(int((high - low) * share / 2), (high - low) // 16)
            step = max(step, aim) if aim > 2 else step
        if blocks and blocks[-1][1:3] == (at, 1) and step == 1 and high - edges[blocks[-1][0]] <= most_edges:
            blocks[-1] = blocks[-1][0], at + 1, 1, min(floor, blocks[-1][3])
        else:
            blocks.append((at, at + 1, step, floor))
    return blocks


def test_judging_keeps_each_first_best_edge_and_the_blocks_that_could_beat_it():
    draws = random.Random(0)
    for _ in range(200):
        edges = np.cumsum(draws.choices([1, 2, 5, 12, 48, 51], k=14)).tolist()
        ranks, concave, most_edges = (
            random_ranks(draws, edges[-1]),
            draws.random() < 0.8,
            draws.choice([12, 60]),
        )
        left, right = (
            np.array([sorted(draws.choices(range(1, 12), k=7)) for _ in "ab"], float) for _ in "lr"
        )
        right, table, reals = right[:, ::-1], np.zeros((2, 8), np.int64), np.zeros((2, 4))
        table[:, spans.STEP], reals[:, spans.BONUS] = (
            draws.choices([1, 2, 9], k=2),
            draws.choices([0, 0.5], k=2),
        )
        whole, bar = draws.choice([14.0, 30.0]), np.array([draws.choice([-math.inf, 2, 10])], float)
        scores = (whole - left - right) / 2 + reals[:, spans.BONUS, None]
        best, picks, blocks, hopes = max(bar[0], scores.max()), [], [], []
        for span, bonus in enumerate(reals[:, spans.BONUS]):
            own = edges[7 * span :][:7]
            picks += [[span, own[scores[span].argmax()]]] if scores[span].max() == best else []
            limit = whole - 2 * (best - 1e-9 * abs(best) - bonus) + 1e-12 * whole
            found = naive_blocks(ranks, own, left[span], right[span], limit, concave, most_edges)
            for first, last, step, floor in found if table[span, spans.STEP] > 1 else ():
                blocks.append([span, 7 * span + first, 7 * span + last, step])
                hopes.append((whole - floor) / 2 + bonus)
        arrays = entries_of(draws, ranks), table, reals, np.arange(2), np.array([0, 7, 14]), np.array(edges)
        costs = np.concatenate([*left, *right, [whole] * 2])
        judged = judging.judge(
            0, *arrays, costs, np.full(2, 2.0), np.full(2, 1e-12 * whole), concave, most_edges, bar
        )
        assert (bar[0], judged[0].tolist(), judged[1].tolist()) == (best, picks, [best] * len(picks))
        assert judged[2].tolist() == blocks
        assert judged[3] == pytest.approx(hopes)
        assert (judged[3] >= hopes).all()


@pytest.mark.parametrize("run", [2, 3, 20, 34, 60])
def test_values_that_differ_in_their_last_bits_are_ranked_wherever_they_stand(run):
    draws = random.Random(run)
    for _ in range(12):
        pool = [sign * (1 + bit * 2.0**-52) for bit in range(run) for sign in draws.choice([[1], [1, -1]])]
        columns = [
            draws.choices(pool + extra, k=2 * run) for extra in ([], [math.nan] * run, [0.0, -0.0, 7.0])
        ]
        entries = np.empty((3, 2 * run), np.int64)
        ranking.rank_columns(np.array(columns), entries)
        for column, own in zip(columns, entries.tolist(), strict=True):
            ranks = {value: at for at, value in enumerate(sorted({cell for cell in column if cell == cell}))}
            expected = [
                ranks[cell] << 32 | row if cell == cell else MISSING | row for row, cell in enumerate(column)
            ]
            assert Counter(own) == Counter(expected)
            assert [entry >> 32 for entry in own] == sorted(entry >> 32 for entry in own)


@pytest.mark.parametrize("rows_in_cache", [0, moving.ROWS_IN_CACHE])
def test_only_families_of_at_most_two_whole_children_take_the_two_way_partition(monkeypatch, rows_in_cache):
    monkeypatch.setattr(moving, "ROWS_IN_CACHE", rows_in_cache)
    parents = np.array([0, 1, 1, 2, 2, 2, 3, 3])
    entries, old_starts = np.arange(8)[None] * (2**32 + 1), np.array([0, 1, 3, 6, 8])
    pieces = np.array([[at, at + 1, child, 0] for child, at in enumerate([0, 2, 1, 5, 3, 4, 6, 7])])
    new, old, starts, families = (
        np.empty(8, np.int32),
        np.empty(8, int),
        np.empty(9, int),
        np.empty((8, 5), int),
    )
    count = moving.renumber(
        0, entries[0], pieces, np.arange(8), parents, old_starts, new, old, starts, families
    )
    assert families[:count, 4].tolist() == [len(list(group)) <= 2 for _, group in groupby(parents)]
    # Uncompiled, since the compiled kernel keeps the constant that it was built with.
    moving.partition.loop(entries, entries, families[:count], starts, new, np.arange(8), np.empty(9, int))
    assert entries[0].tolist() == [at << 32 | row for row, at in enumerate(pieces[:, 0].tolist())]


@pytest.mark.parametrize(
    ("length", "edges"), [(27, [1, 4]), (35, [1, 4]), (36, [1, 2, 3, 4]), (40, [1, 2, 3, 4])]
)
def test_a_span_of_long_runs_is_leapt_through_without_joining(length, edges):
    ranks = [7, 8, 9, 10, *[11] * length]
    arrays = np.array(ranks) << 32, np.zeros(len(ranks), np.uint16), np.empty(0)
    table = np.array([[0, len(ranks), 1]]), np.full((1, 2), spans.SOME)
    assert spans.find_edges(0, *arrays, *table, True, 0, 9, 60)[3].tolist() == edges


def test_spans_are_opened_a_tile_of_nodes_at_a_time():
    starts, nodes = np.array([0, 300, 511, 512, 600, 700, 1100]), np.array([0, 1, 3, 4, 5])
    arrays = starts, nodes, np.ones(5, int), np.arange(2), np.arange(2), np.empty((0, 0), bool)
    table = spans.open_spans(0, np.arange(2200) << 32, 1100, *arrays, 2, False)
    assert table[:, spans.NODE].tolist() == [0, 1, 3, 0, 1, 3, 4, 5, 4, 5]
    assert (table[:, spans.HEAT] == 2 * table[:, spans.NODE] + table[:, spans.LANE]).all()
