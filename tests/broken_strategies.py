"""Strategies with one fault each, and the law that must catch it."""

import itertools
import random
from dataclasses import replace

import numpy as np

import dtree_fp as dt

BROKEN = []
GAIN = dt.gain(dt.gini)


def breaks(law):
    def register(strategy):
        BROKEN.append((strategy, law))
        return strategy

    return register


@breaks("finite")
@dt.impurity
def nan_on_an_absent_class(p):
    return -(p * np.log2(p)).sum(axis=0)


@breaks("keeps_input")
@dt.impurity
def squares_in_place(p):
    p *= p
    return 1 - p.sum(axis=0)


@breaks("keeps_input")
@dt.impurity(rows=True)
def uses_up_its_rows(rows):
    labels = set()
    while rows:
        labels.add(rows.pop()[-1])
    return len(labels) - 1


@breaks("zero_when_pure")
@dt.impurity
def smoothed(p):
    return dt.entropy((p + 0.01) / (1 + 0.01 * len(p)))


@breaks("concave")
@dt.impurity(concave=True)
def falsely_concave(p):
    return dt.gini(p) ** 2


@breaks("concave")
@dt.impurity(concave=True)
def with_a_narrow_dent(p):
    """Narrow enough to pass the spot check of a fit."""
    return dt.gini(p) - np.maximum(0, 0.0004 - np.abs(p[0] - 0.613) / 10)


@breaks("concave")
@dt.impurity(concave=True)
def concave_for_two_classes_only(p):
    return p.prod(axis=0)


@breaks("concave")
@dt.impurity(concave=True, moments=True)
def squared_variance(m):
    return dt.variance(m) ** 2


@breaks("batch")
@dt.impurity
def relative_to_the_batch(p):
    return dt.gini(p) / max(dt.gini(p).max(), 1e-9)


@breaks("fits")
@dt.scorer
def chi_square_unguarded(c):
    expected = c.weights[:, None] * c.counts.sum(axis=0) / c.weights.sum(axis=0)
    return ((c.counts - expected) ** 2 / expected).sum(axis=(0, 1))


@breaks("fits")
@dt.scorer
def writes_to_its_counts(c):
    c.counts[...] += 1
    return GAIN(c)


@breaks("fits")
@dt.scorer
def one_number_for_all(c):
    return GAIN(c).sum()


@breaks("fits")
@dt.scorer
def over_the_variance_of_the_left(c):
    return c.moments[0, 0] ** 2 / (c.moments[0, 1] - c.moments[0, 0] ** 2 / c.weights[0])


@breaks("repeatable")
@dt.scorer
def breaks_ties_at_random(c):
    return GAIN(c) + np.random.default_rng().random(len(c)) * 1e-12


@breaks("repeatable")
@dt.scorer
def anneals(c, calls=itertools.count(1)):  # noqa: B008
    return GAIN(c) + c.weights[0] / next(calls)


@breaks("batch")
@dt.scorer
def above_the_average(c):
    return GAIN(c) - GAIN(c).mean()


@breaks("batch")
@dt.scorer
def takes_the_batch_for_one_node(c):
    return GAIN(c) * c.weights[:, 0].sum()


breaks("batch")(GAIN.choose(lambda c: c.score - c.score.mean(), batched=True))


@breaks("repeatable")
@dt.splitter
def cuts_at_random(column):
    return dt.cut(column.name, random.SystemRandom().choice(column.distinct[:-1]))


@breaks("fits")
@dt.splitter
def drops_the_rows_between_its_cuts(column):
    low, high = column.distinct[:2]
    return dt.Split(column.name, [dt.Interval(high=low, missing=True), dt.Interval(low=high)])


@breaks("fits")
@dt.splitter
def centres_in_place(column):
    column.values[:] -= column.values.mean()
    return dt.cut(column.name, 0)


@breaks("repeatable")
@dt.stop
def stops_at_random(node, depth):
    return random.SystemRandom().random() < 0.3


@breaks("repeatable")
@dt.stop
def spends_one_budget_on_all_fits(node, depth, splits=itertools.count()):  # noqa: B008
    return next(splits) >= 20


@breaks("unchanged")
@dt.pruner
def prunes_in_place(tree, data, refit):
    if dt.depth(tree) > 1:
        object.__setattr__(tree, "root", tree.root.as_leaf())
    return tree


@breaks("unchanged")
@dt.pruner
def reweights_the_data(tree, data, refit):
    data.weights.flags.writeable = True
    data.weights[0] = 7
    return tree


@breaks("never_grows")
@dt.pruner
def adds_a_node(tree, data, refit):
    if isinstance(root := tree.root, dt.Leaf):
        return tree
    spare = [dt.Leaf(root.prediction)] * (len(root.children) - 1)
    return dt.Tree(replace(root, children=(root, *spare)), tree.schema)


@breaks("counts")
@dt.pruner
def drops_the_lighter_child(tree, data, refit):
    heaviest = max(getattr(tree.root, "children", [tree.root]), key=lambda child: child.weight)
    return dt.Tree(heaviest, tree.schema)


@breaks("counts")
@dt.pruner
def forgets_the_rows_of_a_leaf(tree, data, refit):
    if isinstance(root := tree.root, dt.Leaf):
        return tree
    return dt.Tree(replace(root, children=(dt.Leaf(root.prediction), *root.children[1:])), tree.schema)


@breaks("row_order")
@dt.pruner
def validates_on_the_first_rows(tree, data, refit):
    first = data.take(slice(3))
    return dt.collapse(tree) if dt.evaluate(dt.collapse(tree), first).accuracy > 0.5 else tree


@breaks("any_depth")
@dt.pruner
def recurses(tree, data, refit):
    def rebuilt(node):
        return node if isinstance(node, dt.Leaf) else node.with_children(tuple(map(rebuilt, node.children)))

    return dt.Tree(rebuilt(tree.root), tree.schema)


@dt.scorer
def nan_on_an_empty_branch(c):
    return ((c.counts**2).sum(axis=1) / c.weights).sum(axis=0)


breaks("fits")(dt.Learner(nan_on_an_empty_branch, dt.thresholds() | dt.multiway()))
