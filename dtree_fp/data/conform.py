"""Training rows for a model that exists already."""

from typing import Any

import numpy as np

from dtree_fp.data.arrays import frozen
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError
from dtree_fp.data.match import encode_target, feature_codes, labelled_table, target_column, weights_of
from dtree_fp.data.schema import UNSEEN, Schema


def conform(schema: Schema, source: Any) -> Dataset:
    """A labelled table as a `Dataset` with this very schema, which must have all its levels and classes."""
    if isinstance(source, Dataset) and source.schema == schema:
        return source
    source = labelled_table(source)
    codes = feature_codes(schema, source, np.arange(len(schema.features)))
    for feature, column in zip(schema.features, codes, strict=True):
        if feature.has_levels and (column == UNSEEN).any():
            raise DataError(
                f"Row {(column == UNSEEN).argmax()} has a level of {feature.name!r} that the model lacks; "
                "drop such rows, or fit again with every level declared in categorical=."
            )
    ignored = source.ignored if isinstance(source, Dataset) else {}
    return Dataset(schema, frozen(codes), known_target(schema, source), weights_of(source), ignored)


def known_target(schema: Schema, source: Any) -> Any:
    """The encoded target of a labelled table, which has no class that the schema lacks."""
    y = encode_target(schema, source)
    if schema.classes and (y < 0).any():
        column = target_column(schema, source).as_levels()
        raise DataError(
            f"The target holds {column.levels[column.values[y.argmin()]]!r}, which is not among the model's "
            "classes; drop those rows, or fit again with it in classes=."
        )
    return y
