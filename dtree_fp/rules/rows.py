"""Training rows in a form that hides their order, and whether a weight was given as repeated rows."""

from dataclasses import replace

import numpy as np

from dtree_fp.data.arrays import Floats, frozen, run_starts
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.folds import fingerprints
from dtree_fp.strategies.subsets import Subsets


def distinct_rows(data: Dataset, summed: tuple[str, ...]) -> Dataset:
    """Each distinct row once, in an order that its content decides, and weighted in units of one row.

    A description length needs to know how much evidence there is. A whole-number weight stands for that many
    rows; any other stands for one row, which matters more or less than the others.
    """
    ignored = {name: data.ignored[name] for name in summed if name in data.ignored}
    prints = fingerprints([*data.codes, data.y.astype(np.float64), *ignored.values()])
    order = np.lexsort([data.weights, prints])
    firsts, given = run_starts(prints[order]), data.weights[order]
    weights = np.add.reduceat(given, firsts)
    if (fractional := given % 1 > 0).any():
        weights *= np.where(fractional, 1, given).sum() / weights.sum()
    return reweighted(replace(data, ignored=ignored).take(order[firsts]), weights)


def reweighted(data: Dataset, weights: Floats) -> Dataset:
    """The rows with other weights, less those that now have none."""
    return replace(data.take(weights > 0), weights=frozen(weights[weights > 0]))


def askable(data: Dataset) -> list[str]:
    """The features, less the ids and names: those whose many levels mostly pick out a single row."""
    names = []
    for feature, codes in zip(data.schema.features, data.codes, strict=True):
        known = ~np.isnan(codes)
        levels = np.array(0 if feature.ordered else len(np.unique(codes[known])))
        if known.sum() >= 2 * levels or not Subsets().last_resort(levels, data.weights[known].sum()):
            names.append(feature.name)
    return names


def held_out(data: Dataset, draws: np.random.Generator) -> Floats:
    """The part of each row's weight that is kept for pruning: every third unit of each class, shuffled."""
    order = draws.permutation(len(data))
    order = order[np.argsort(data.y[order], kind="stable")]
    threes, rest = np.divmod(data.weights[order].cumsum(), 3)
    parts = np.empty(len(data))
    parts[order] = np.diff(threes + np.maximum(rest - 2, 0), prepend=0)
    return np.minimum(parts, data.weights)
