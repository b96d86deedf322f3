"""A new table, read as a schema reads it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints
from dtree_fp.data.columns import Column
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError, listing, suggestion
from dtree_fp.data.infer import amounts, check_complete
from dtree_fp.data.schema import Feature, Schema
from dtree_fp.data.table import Table, as_table


def names_by_position(schema: Schema, width: int) -> Sequence[str]:
    """What the columns of a table without names must be, going by how many there are."""
    without_target = [name for name in schema.columns if name != schema.target]
    for names in (schema.names, schema.columns, without_target, (*schema.names, schema.target)):
        if len(names) == width:
            return names
    raise DataError(
        f"Got {width} values in a row, but the model has {len(schema.names)} features "
        f"({listing(schema.names)}); pass those in that order, or a table with column names."
    )


def lacking(name: str, names: Iterable[Any]) -> DataError:
    """The error for a column that a model needs and a table lacks."""
    known = list(map(str, names))
    hint = f" {suggestion(name, known)}" if known else ""
    return DataError(f"The model needs the column {name!r}, which is not there; add or rename it.{hint}")


def locate(schema: Schema, table: Table, wanted: Iterable[str]) -> list[int]:
    """Where the wanted columns stand: by name if the table has names, else by position."""
    names = names_by_position(schema, table.width) if table.names is None else table.names
    positions = {name: position for position, name in enumerate(names)}
    try:
        return [positions[name] for name in wanted]
    except KeyError as error:
        raise lacking(error.args[0], names) from None


@dataclass(frozen=True, eq=False)
class Stack:
    """Columns of codes that lie apart. Slicing it joins just those rows into ``[row, column]``."""

    columns: Sequence[Array]
    height: int

    def __len__(self) -> int:
        return self.height

    def __getitem__(self, rows: slice) -> Array:
        joined = np.empty((len(self.columns), len(range(self.height)[rows])))
        for out, column in zip(joined, self.columns, strict=True):
            out[:] = column[rows]
        return joined.T


def encode_features(schema: Schema, source: Any, used: Ints) -> tuple[Array | Stack, Ints]:
    """Codes to slice by rows, and the column of each used feature. Numbers are not copied."""
    if isinstance(source, Dataset) and source.schema.features == schema.features:
        return source.codes.T, used
    table = as_table(source)
    if not table.height:
        return np.empty((0, len(used))), np.arange(len(used))
    features = [schema.features[position] for position in used.tolist()]
    columns = locate(schema, table, [feature.name for feature in features])
    if table.matrix is not None and all(feature.kind == "number" for feature in features):
        return table.matrix, np.array(columns, np.int64)
    codes = [
        table.convert(at, feature.name).encode(feature) for feature, at in zip(features, columns, strict=True)
    ]
    return Stack(codes, table.height), np.arange(len(used))


def feature_codes(schema: Schema, source: Any, used: Ints) -> Floats:
    """A new array of the used features' codes, as ``[feature, row]``."""
    codes, columns = encode_features(schema, source, used)
    return np.array(codes[:].T[columns], np.float64, order="C")


def labelled_table(source: Any) -> Any:
    """A table that can be read twice, as an iterator of rows cannot."""
    return source if isinstance(source, Dataset) else as_table(source)


def target_column(schema: Schema, source: Dataset | Table) -> Column:
    """The true answers in a labelled table."""
    table = as_table(source)
    if not table.height:
        raise DataError("The table is empty; pass at least one row, with its target.")
    position = table.width - 1 if isinstance(source, Dataset) else locate(schema, table, [schema.target])[0]
    column = table.convert(position, schema.target)
    check_complete(column)
    return column


def encode_target(schema: Schema, source: Dataset | Table) -> Array:
    """Amounts, or positions among the schema's classes with -1 for a class that it does not have."""
    column = target_column(schema, source)
    if not schema.classes:
        return amounts(column)
    return column.encode(Feature(schema.target, "category", schema.classes)).astype(np.int64)


def weights_of(source: Dataset | Table) -> Array:
    """The weight of each row; a bare table has none, so each counts once."""
    return source.weights if isinstance(source, Dataset) else np.ones(len(source))
