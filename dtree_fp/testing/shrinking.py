"""Making a table that breaks a law smaller and plainer.

Hypothesis shrinks only what it drew, and gives up on a test that does not fail every time. Here the table may
be a user's or a large seeded one, and the fault may be that the strategy is random.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from dtree_fp.data.arrays import Floats
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.schema import Feature
from dtree_fp.testing.subject import Subject

# Shrinking ends after this many tries, where a large table counts once more for each 250 of its rows.
TRIES = 1000


def shrunk(table: Dataset, fails: Callable[[Dataset], bool], subject: Subject) -> Dataset:
    """A table that still fails, and that no single step makes plainer."""
    budget, needed = TRIES, {*subject.named, *subject.summed}
    while True:
        for plainer in chain(_fewer_features(table, needed), _fewer_rows(table), _plainer_values(table)):
            if (budget := budget - 1 - len(plainer) // 250) < 0:
                return table
            if plainer != table and fails(plainer):
                table = plainer
                break
        else:
            return table


def _fewer_features(table: Dataset, needed: set[str]) -> Iterator[Dataset]:
    features = table.schema.features
    for at, feature in reversed(list(enumerate(features))):
        if len(features) > 1 and feature.name not in needed:
            schema = replace(table.schema, features=features[:at] + features[at + 1 :], columns=())
            yield replace(table, schema=schema, codes=np.delete(table.codes, at, axis=0))


def _fewer_rows(table: Dataset) -> Iterator[Dataset]:
    """The table without a half, then without a quarter, and so on; if it is small, down to one row."""
    rows, size = np.arange(len(table)), len(table) // 2
    while size > len(table) // 64:
        yield from (table.take(rows // size != part) for part in range(-(-len(table) // size)))
        size //= 2


def _plainer_values(table: Dataset) -> Iterator[Dataset]:
    yield replace(table, weights=np.ones(len(table)))
    ranks = np.unique(table.y, return_inverse=True)[1]
    if len(classes := table.schema.classes) > 2 and ranks.max() < len(classes) - 1:
        yield replace(table, schema=replace(table.schema, classes=classes[:-1]), y=ranks)
    yield replace(table, y=ranks)
    for at, feature in enumerate(table.schema.features):
        codes = table.codes[at]
        ranked = np.where(np.isnan(codes), np.nan, np.unique(codes, return_inverse=True)[1])
        yield _with_column(table, at, feature, np.where(np.isnan(codes), 0, codes))
        if feature.kind != "category":
            yield _with_column(table, at, Feature(feature.name), ranked)
        elif (used := np.nan_to_num(ranked).max() + 1) < len(feature.levels):
            yield _with_column(table, at, replace(feature, levels=feature.levels[: int(used)]), ranked)


def _with_column(table: Dataset, at: int, feature: Feature, column: Floats) -> Dataset:
    features, codes = list(table.schema.features), table.codes.copy()
    features[at], codes[at] = feature, column
    return replace(table, schema=replace(table.schema, features=tuple(features)), codes=codes)
