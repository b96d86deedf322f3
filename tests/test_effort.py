"""A ledger of the work that some fixed jobs take, counted and not timed.

The engine's shortcuts change no result, so only the work shows that they are still taken. After a change that
is meant to alter it, run this file to rewrite the ledger, and review the difference.
"""

import json
import os
from collections import Counter
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import dtree_fp as dt
from dtree_fp.data.threads import Workers
from dtree_fp.model import kernel
from dtree_fp.strategies.impurities import Formula

LEDGER = Path(__file__).with_suffix(".json")
GINI = dt.gain(dt.gini)


@cache
def table(rows, columns, classes, levels=0, gaps=0.0):
    """``classes`` is 0 for regression. With ``levels``, the odd columns are categories, each with more."""
    draws = np.random.default_rng(rows)
    x = draws.random((rows, columns))
    x[:, 2] = (x[:, 2] * 9).round()
    signal = x[:, 0] + x[:, 1] + x[:, 2] / 9 + 0.3 * draws.random(rows)
    texts = range(1, columns, 2) if levels else []
    x[:, texts] = (x[:, texts] * levels * np.array(texts)).astype(int)
    x[draws.random(x.shape) < gaps * (np.arange(columns) < 2)] = np.nan
    y = (signal / 3.3 * classes).astype(int) if classes else signal
    return dt.dataset(x, y, categorical=texts, task="classification" if classes else "regression")


def rules_of(data):
    rules = dt.learn_rules(data)
    return {"rules": len(rules), "errors": sum(rule.error for rule in rules)}


def simplified(data):
    rules = dt.simplify(dt.fit(data, scorer=GINI))
    tests = [each for rule in rules for _, each in rule.conditions]
    sizes = [len(t.levels) if isinstance(t, dt.Levels) else 2 - [t.low, t.high].count(None) for t in tests]
    return {"rules": len(rules), "conditions": len(tests), "bounds and levels": sum(sizes)}


def predicted(convert):
    data = table(2000, 4, 2)
    dt.predict(dt.fit(data, scorer=GINI), convert(np.tile(data.codes.T, (70, 1))))


def fitted(data, learner=dt.DEFAULT, **changes):
    tree = dt.fit(data, learner, **changes)
    nodes = tree.outline.nodes
    splits = {id(node.split) for node in nodes if isinstance(node, dt.Branch)}
    return {"nodes": len(nodes), "node objects": len(set(map(id, nodes))), "split objects": len(splits)}


JOBS = {
    "small": lambda: fitted(table(600, 4, 2), scorer=GINI),
    "narrow": lambda: fitted(table(20_000, 3, 2), scorer=GINI),
    "wide": lambda: fitted(table(12_000, 100, 2), scorer=GINI, stop=dt.max_depth(6)),
    "tall": lambda: fitted(table(300_000, 4, 3), scorer=GINI, stop=dt.max_depth(4)),
    "one large node": lambda: fitted(table(2**13, 3, 2), scorer=GINI, stop=dt.max_depth(1)),
    "just busy": lambda: fitted(table(2**10, 2**7, 2), scorer=GINI, stop=dt.max_depth(1)),
    "just one task": lambda: fitted(table(2**13, 2**5, 2), scorer=GINI, stop=dt.max_depth(1)),
    "many small nodes": lambda: fitted(table(4000, 100, 0)),
    "many classes": lambda: fitted(table(5000, 8, 16), scorer=GINI),
    "many classes and cells": lambda: fitted(table(30_000, 40, 16), scorer=GINI, stop=dt.max_depth(7)),
    "regression": lambda: fitted(table(9000, 12, 0, gaps=0.1), stop=dt.min_split(40)),
    "regression in full": lambda: fitted(table(700, 4, 0, levels=2)),
    "not concave": lambda: fitted(table(70_000, 4, 2), scorer=dt.scorer(GINI), stop=dt.max_depth(2)),
    "levels": lambda: fitted(table(3000, 6, 2, levels=3, gaps=0.1), scorer=GINI),
    "levels and classes": lambda: fitted(table(3000, 6, 10, levels=4), scorer=GINI, stop=dt.max_depth(6)),
    "minimums": lambda: fitted(table(3000, 6, 2, levels=3), scorer=GINI, stop=dt.min_leaf(20)),
    "best first": lambda: fitted(table(3000, 4, 3), scorer=GINI, stop=dt.max_leaves(12)),
    "C4.5": lambda: fitted(table(2000, 6, 3, levels=3, gaps=0.1), dt.C45),
    "predict in place": lambda: predicted(np.asarray),
    "predict on a copy": lambda: predicted(np.float32),
    "rules": lambda: rules_of(table(400, 4, 3, levels=2, gaps=0.1)),
    "rules for many rows": lambda: rules_of(table(11_000, 3, 2)),
    "simplify": lambda: simplified(table(500, 4, 3, levels=2, gaps=0.1)),
}


def effort(job):
    """The calls and turns of each kernel, the batches and sums that are scored, and the shared tasks."""
    counts, call, cost = Counter(), kernel.Kernel.__call__, Formula.cost

    def counted_call(self, turns, *arguments):
        counts.update({f"{self.loop.__name__} calls": 1, f"{self.loop.__name__} turns": int(turns)})
        return call(self, turns, *arguments)

    def counted_cost(self, totals, weights):
        counts.update({"batches": 1, "sums": totals.size})
        return cost(self, totals, weights)

    def in_order(self, task, items, shared=True):
        if "dtree_fp.data." not in getattr(task, "__module__", ""):  # A table is built only once.
            counts["shared tasks"] += len(items) * (shared and len(items) > 1)
        return list(map(task, items))

    with (
        mock.patch.object(kernel.Kernel, "__call__", counted_call),
        mock.patch.object(Formula, "cost", counted_cost),
        mock.patch.object(Workers, "map", in_order),
        mock.patch.dict(os.environ, DTREE_FP_THREADS="2"),
        mock.patch.object(kernel, "WORTH_COMPILING", 0),
    ):
        results = job() or {}
    return dict(sorted(counts.items())) | results


@pytest.mark.parametrize("name", JOBS)
def test_the_work_is_within_a_hundredth_of_the_ledger(name):
    assert effort(JOBS[name]) == pytest.approx(json.loads(LEDGER.read_text())[name], rel=0.01)


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(effort(job))}" for name, job in JOBS.items()]
    LEDGER.write_text("{\n" + ",\n".join(lines) + "\n}\n")
