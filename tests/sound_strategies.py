"""Strategies such as users write, which are unusual in some way but have no fault."""

import math
from collections import Counter

import numpy as np

import dtree_fp as dt

GAIN = dt.gain(dt.gini)


@dt.impurity(concave=True)
def tsallis(p):
    return (1 - (p**3).sum(axis=0)) / 2


@dt.impurity(concave=True)
def costly_first_class(p):
    return np.minimum(5 * p[0], 1 - p[0])


@dt.impurity(concave=True)
def kearns_mansour(p):
    return 2 * np.sqrt(p[0] * p[1])


@dt.impurity
def not_concave(p):
    return dt.gini(p) ** 2


@dt.impurity(concave=True, moments=True)
def deviation(m):
    return np.sqrt(np.maximum(m[1] - m[0] ** 2, 0))


@dt.impurity(rows=True)
def textbook_entropy(rows):
    return -sum(n / len(rows) * math.log2(n / len(rows)) for n in Counter(row[-1] for row in rows).values())


@dt.scorer
def purest_first_child(c):
    return c.counts[0].max(axis=0) / c.weights[0]


@dt.scorer
def vetoes_light_branches(c):
    return np.where(c.weights.min(axis=0) < 2, -np.inf, GAIN(c))


@dt.scorer
def by_depth_and_feature(c):
    return np.where(c.depth < 2, dt.gain(dt.entropy)(c), GAIN(c)) * np.where(c.feature == "x0", 0.5, 1)


@dt.scorer
def twoing(c):
    left, right = c.counts / c.weights[:, None]
    return c.weights.prod(axis=0) / c.weights.sum(axis=0) ** 2 * np.abs(left - right).sum(axis=0) ** 2


@dt.scorer
def hellinger(c):
    no, yes = (c.counts[:, k] / c.counts[:, k].sum(axis=0) for k in (0, 1))
    return np.sqrt(((np.sqrt(no) - np.sqrt(yes)) ** 2).sum(axis=0))


@dt.scorer
def kolmogorov_smirnov(c):
    no, yes = c.counts[0] / c.counts.sum(axis=0)
    return np.abs(no - yes)


@dt.scorer
def friedman(c):
    left, right = c.moments[:, 0] / c.weights
    return c.weights.prod(axis=0) / c.weights.sum(axis=0) * (left - right) ** 2


@dt.scorer(sums=["treated", "y"])
def uplift(c):
    treated, rate = c.sums["treated"] / c.weights, c.sums["y"] / c.weights
    return np.where((treated > 0).all(axis=0), np.abs(rate[0] * treated[0] - rate[1] * treated[1]), -np.inf)


@dt.splitter
def at_the_median(column):
    return dt.cut(column.name, np.median(column.values))


@dt.splitter(kind="categorical")
def heaviest_level(column):
    return dt.group(column.name, [column.distinct[column.weights.argmax()]])


@dt.stop
def nearly_pure(node, depth):
    return max(node.counts.values()) >= 0.8 * node.weight


@dt.bottom_up
def saves_under_one_error(branch):
    return branch.error - sum(leaf.error for leaf in dt.leaves(branch)) < 1


@dt.pruner
def stump_unless_it_validates(tree, data, refit):
    scores = [dt.evaluate(refit(train), test).accuracy for train, test in dt.folds(data, 3)]
    return tree if np.mean(scores) > 0.55 else dt.collapse(tree)


SOUND = [
    *(value for value in list(globals().values()) if hasattr(value, "fn")),
    GAIN.choose(lambda c: np.where(c.score >= c.score.mean(), c.score / dt.split_info(c), -np.inf)),
    dt.Learner(dt.gain(tsallis), dt.thresholds() | dt.multiway(), nearly_pure, dt.fractional()),
    dt.Learner(twoing - dt.feature_cost({"age": 0.1}), at_the_median.on("age") | dt.subsets().on("town")),
]
