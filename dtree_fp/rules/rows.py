"""Training rows in a form that hides their order, and whether a weight was given as repeated rows."""

from dataclasses import replace

import numpy as np

from dtree_fp.data.arrays import Floats, frozen, run_starts
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.folds import fingerprints
from dtree_fp.strategies.subsets import Subsets

WEIGHT_DIGITS = 9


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
        weights = weights / weights.sum() * np.where(fractional, 1, given).sum()
        # Weights that differ in scale alone then come out the same.
        weights = np.maximum(weights.round(WEIGHT_DIGITS), 10.0**-WEIGHT_DIGITS)
    return reweighted(replace(data, ignored=ignored).take(order[firsts]), weights)


def reweighted(data: Dataset, weights: Floats) -> Dataset:
    """The rows with other weights, less those that now have none."""
    return replace(data.take(weights > 0), weights=frozen(weights[weights > 0]))


def tests_by_feature(data: Dataset) -> dict[str, int]:
    """About how many tests each feature offers, but for ids and names, whose levels pick out single rows."""
    counts = {}
    for feature, codes in zip(data.schema.features, data.codes, strict=True):
        known = ~np.isnan(codes)
        values = len(np.unique(codes[known]))
        is_thin = not feature.ordered and Subsets().last_resort(np.array(values), data.weights[known].sum())
        if not is_thin or known.sum() >= 2 * values:
            counts[feature.name] = 2 * (values - 1) if feature.ordered else values
    return counts


def two_thirds(data: Dataset, draws: np.random.Generator) -> Floats:
    """The weights of a stratified sample: two of every three units of weight, in a shuffled order."""
    order = draws.permutation(len(data))
    order = order[np.argsort(data.y[order], kind="stable")]
    threes, rest = np.divmod(data.weights[order].cumsum(), 3)
    weights = np.empty(len(data))
    weights[order] = np.diff(2 * threes + np.minimum(rest, 2), prepend=0)
    return weights
