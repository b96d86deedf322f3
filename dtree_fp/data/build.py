"""From any table to a `Dataset`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Floats, frozen
from dtree_fp.data.columns import Column
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError, suggestion
from dtree_fp.data.infer import categorical_feature, infer_feature, infer_target
from dtree_fp.data.schema import Feature, Label, Schema, Task
from dtree_fp.data.table import Table, as_column, as_table
from dtree_fp.data.threads import workers
from dtree_fp.data.weights import balanced, row_weights


def dataset(
    table: Any,
    y: Any = None,
    *,
    target: str | int | None = None,
    names: Sequence[str] | None = None,
    weights: Any = None,
    categorical: Iterable[str | int] | Mapping[Any, Iterable[Label] | None] = (),
    ignore: Iterable[str | int] = (),
    classes: Iterable[Label] | None = None,
    task: Task | None = None,
) -> Dataset:
    """A `Dataset` from rows, dicts, columns, an array or a frame. It shares no memory with them.

    The target is ``y``, or the column ``target``, or else the last column. Columns are given by name or
    position. ``categorical`` lists columns to treat as categories, or maps them to their levels. ``ignore``
    lists columns never to split on. ``weights`` is an array, a column's name, a mapping from class to weight,
    or ``"balanced"``. ``classes`` fixes the order of the classes, which settles ties.

    >>> dataset({"size": [1, 2, 3], "colour": ["red", None, "blue"], "sold": ["no", "no", "yes"]})
    Dataset(3 rows, 2 features, target 'sold', 2 classes)
    """
    source = _named(as_table(table), names)
    header = source.names or ()
    at = {name: position for position, name in enumerate(header)}

    def column(name: str) -> Column:
        return replace(source.convert(at[name], name), name=name)

    skipped = unused_columns(ignore, weights, header)
    if _names_a_column(weights, header):
        weights = column(weights)
    elif weights is None and isinstance(table, Dataset):
        weights = table.weights
    answers = column(target_name(target, header, skipped)) if y is None else _given_target(y, target, source)

    mass = row_weights(weights, answers)
    rows = None if mass.all() else np.flatnonzero(mass)

    def kept(whole: Column) -> Column:
        return whole if rows is None else whole.take(rows)

    levels = declared_levels(categorical, header)
    classes = listed(classes, "classes")
    if answers.name in levels:
        classes, task = classes or levels[answers.name], task or "classification"
    labels, encoded = infer_target(kept(answers), classes, task)
    mass = mass if rows is None else mass[rows]
    if isinstance(weights, Mapping | str) and not labels:
        raise DataError("Weights by class need classes, but this is regression; pass a weight for each row.")
    if isinstance(weights, str):
        mass = balanced(encoded)

    unused = {answers.name, *skipped}
    used = [name for name in header if name not in unused]
    if not used:
        raise DataError(f"There is no column to learn {answers.name!r} from; pass at least one feature.")
    features, codes = [], np.empty((len(used), len(encoded)))
    whole_matrix = source.matrix is not None and rows is None
    if source.matrix is not None and whole_matrix:
        _transpose(source.matrix, [at[name] for name in used], codes)
    for position, name in enumerate(used):
        cells = kept(column(name)).as_levels() if name in levels else kept(column(name))
        feature = categorical_feature(cells, levels[name]) if name in levels else infer_feature(cells)
        features.append(feature)
        if feature.has_levels or not whole_matrix:
            codes[position] = cells.encode(feature)
    summable = {name: _summable(source, at[name], name, rows) for name in skipped}
    if isinstance(table, Dataset):
        summable |= {
            name: frozen(values[slice(None) if rows is None else rows])
            for name, values in table.ignored.items()
        }
    ignored = {name: values for name, values in summable.items() if values is not None}
    schema = Schema(tuple(features), answers.name, labels, header)
    return Dataset(schema, frozen(codes), frozen(encoded), frozen(mass), ignored)


def as_dataset(data: Any) -> Dataset:
    """A `Dataset` as it is, or a bare table with its last column as the target."""
    return data if isinstance(data, Dataset) else dataset(data)


def _named(table: Table, names: Sequence[str] | None) -> Table:
    if not table.height or not table.width:
        raise DataError("The table is empty; pass at least one row, with a feature and a target.")
    if names is None:
        return replace(table, names=table.names or tuple(f"x{at}" for at in range(table.width)))
    return replace(table, names=checked_names(names, table.width))


def checked_names(names: Iterable[Any], width: int) -> tuple[str, ...]:
    """One name for each column."""
    given = listed(names, "names") or ()
    if len(given) != width:
        raise DataError(f"Got {len(given)} names for {width} columns; give one name for each column.")
    return tuple(map(str, given))


def listed(values: Any, argument: str) -> tuple[Any, ...] | None:
    """An argument that lists things in order, if it is given."""
    if values is not None and (isinstance(values, str | set | frozenset) or not isinstance(values, Iterable)):
        raise DataError(f"Got {values!r} in {argument}=; pass a list, in the order that you want.")
    return None if values is None else tuple(values)


def unused_columns(ignore: Any, weights: Any, header: tuple[str, ...]) -> list[str]:
    """The columns that are ignored or hold the weights."""
    weighing = [_resolve(weights, header, "weights")] if _names_a_column(weights, header) else []
    return _resolve_all(ignore, header, "ignore") + weighing


def target_name(target: Any, header: tuple[str, ...], unused: list[str]) -> str:
    """The column that is given as the target, or else the last that has no other use."""
    if target is not None:
        return _resolve(target, header, "target")
    skipped = set(unused)
    return next((name for name in reversed(header) if name not in skipped), header[-1])


def _names_a_column(weights: Any, header: tuple[str, ...]) -> bool:
    return isinstance(weights, str) and (weights != "balanced" or weights in header)


def _resolve(column: Any, header: tuple[str, ...], argument: str) -> str:
    """The name of a column that is given by name or position."""
    if str(column) in header:
        return str(column)
    is_position = isinstance(column, int | np.integer) and not isinstance(column, bool)
    if is_position and -len(header) <= column < len(header):
        return header[int(column)]
    known = (*header, "balanced") if argument == "weights" else header
    raise DataError(f"Got {argument}={column!r}, but there is no such column. {suggestion(column, known)}")


def _resolve_all(columns: Any, header: tuple[str, ...], argument: str) -> list[str]:
    return [_resolve(column, header, argument) for column in several(columns)]


def several(columns: Any) -> list[Any]:
    """An argument that gives no column, one or many."""
    if isinstance(columns, Iterable) and not isinstance(columns, str):
        return list(columns)
    return [] if columns is None else [columns]


def declared_levels(categorical: Any, header: tuple[str, ...]) -> dict[str, Any]:
    """The columns in ``categorical=``, each with its levels or None."""
    names = _resolve_all(categorical, header, "categorical")
    if isinstance(categorical, Mapping):
        return {
            name: listed(levels, "categorical")
            for name, levels in zip(names, categorical.values(), strict=True)
        }
    return dict.fromkeys(names)


def _given_target(y: Any, target: str | int | None, table: Table) -> Column:
    if target is not None:
        raise DataError(f"Got both y and target={target!r}; pass the values or the column, not both.")
    if isinstance(y, str):
        raise DataError(f"Got y={y!r}, but y holds the values; name a column with target={y!r}.")
    header, name = table.names or (), getattr(y, "name", None)
    if name in header:
        raise DataError(f"y is named {name!r}, as a column of the table is; pass target={name!r} instead.")
    name = name if isinstance(name, str) and name else "y"
    while name in header:
        name += "_"
    column = as_column(name, y)
    if len(column) != table.height:
        raise DataError(f"y has {len(column)} values but the table has {table.height} rows; make them match.")
    return column


def _transpose(matrix: Array, columns: list[int], out: Floats) -> None:
    """Copy columns a band of rows at a time, which stays in the cache as a whole column does not."""
    chosen = slice(len(columns)) if columns[-1] == len(columns) - 1 else columns
    height = max(64, 2**15 // matrix.shape[1])

    def copy(first: int) -> None:
        for start in range(first, min(first + 16 * height, len(matrix)), height):
            out[:, start : start + height] = matrix[start : start + height, chosen].T

    with workers() as team:
        team.map(copy, range(0, len(matrix), 16 * height))


def _summable(table: Table, position: int, name: str, rows: Array | None) -> Floats | None:
    """An ignored column as numbers, if that is what it holds."""
    try:
        column = table.convert(position, name)
        if column.kind in ("date", "datetime") or isinstance(next(iter(column.levels), 0), str):
            return None
        return frozen((column if rows is None else column.take(rows)).encode(Feature(name)).copy())
    except DataError:  # Ignoring a column is the cure for one that cannot be read.
        return None
