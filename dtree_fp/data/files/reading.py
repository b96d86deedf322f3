"""A file as a table whose columns have their names and meanings."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from dtree_fp.data.build import (
    checked_names,
    dataset,
    declared_levels,
    listed,
    several,
    target_name,
    unused_columns,
)
from dtree_fp.data.columns import Column
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError
from dtree_fp.data.files.formats import read_grid
from dtree_fp.data.files.grid import Grid, as_text, cells_at, texts_of, trimmed
from dtree_fp.data.files.meaning import Interpreter
from dtree_fp.data.files.options import Hints, Options
from dtree_fp.data.files.spelling import matcher, name_key, unified
from dtree_fp.data.infer import check_complete
from dtree_fp.data.match import names_by_position
from dtree_fp.data.schema import Feature, Schema
from dtree_fp.data.table import Table

FLOAT = re.compile(r"-?\d*\.?\d+([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Reading:
    """How a file was read: its bare ``cells``, ``notes`` on the whole and ``remarks`` on single columns."""

    cells: Table
    notes: tuple[str, ...]
    remarks: Mapping[str, str] = field(default_factory=dict)


def read_dataset(path: Any, options: Options, **keywords: Any) -> tuple[Dataset, Reading]:
    """A file as a `Dataset`, given the keywords of `dataset`."""
    names, target = keywords.pop("names", None), keywords.get("target")
    keywords["categorical"] = categorical = _read_once(keywords.get("categorical"))
    labelled = [
        *categorical,
        *([-1 if target is None else target] if keywords.get("classes") is not None else []),
    ]
    grid = _grid(
        path, options, [target] if isinstance(target, str) and names is None else [], labelled, names
    )
    cells = _cells(grid, _names(grid, names))
    header = cells.names or ()
    if options.sep and len(header) == 1 and keywords.get("y") is None:
        raise DataError(f"With sep={options.sep!r} the columns run together; pass what separates them.")
    keywords |= _respelled(keywords, matcher(header))
    labels = declared_levels(keywords.get("categorical", ()), header)
    if keywords.get("classes") is not None and keywords.get("y") is None:
        labels[_target(keywords, header)] = keywords["classes"]
    unused = unused_columns(keywords.get("ignore"), keywords.get("weights"), header)
    interpreter, remarks = Interpreter(grid, options), {}

    @cache
    def convert(at: int, name: str) -> Column:
        raw = interpreter.cells(at, name)
        if labels.get(name) is not None:
            return interpreter.as_feature(raw, Feature(name, "category", labels[name]))
        if name in labels:
            return interpreter.labels(raw)
        column = interpreter.inferred(raw)
        if grid.typed or not column.levels or not isinstance(column.levels[0], str):
            remarks[name] = _example(raw, column)
            return column
        column, replaced = unified(column)
        remarks[name] = ", ".join(f"{old!r} read as {new!r}" for old, new in list(replaced.items())[:3])
        return texts.in_order(column) if (texts := texts_of(column)) and name not in unused else column

    table = replace(cells, convert=convert)
    if keywords.get("y") is None and keywords.get("weights") is None:
        check_complete(convert(header.index(name := _target(keywords, header)), name), grid.place)
    return dataset(table, **keywords), Reading(cells, grid.notes, remarks)


def read_for(
    schema: Schema,
    path: Any,
    options: Options,
    names: Sequence[str] | None = None,
    verbatim: Iterable[str] = (),
) -> tuple[Table, Reading]:
    """A file as a table with a model's column names, kinds and spellings."""
    target = Feature(schema.target, "category" if schema.classes else "number", schema.classes)
    features = {feature.name: feature for feature in (target, *schema.features)}
    known = [*features, *schema.columns]
    labelled = [name for name, feature in features.items() if feature.has_levels]
    grid = _grid(path, options, known, [*labelled, *verbatim], names)
    if names is None and grid.header is None:
        names = names_by_position(schema, len(grid.columns))
    given = _names(grid, names)
    match = matcher(name for name in known if name not in given)
    cells = _cells(grid, tuple(name if name in known else match(name) for name in given))
    interpreter = Interpreter(grid, options)

    @cache
    def convert(at: int, name: str) -> Column:
        column = interpreter.cells(at, name)
        if name not in features:
            return interpreter.inferred(column)
        column = interpreter.as_feature(column, features[name])
        if name == schema.target:
            check_complete(column, grid.place)
        return column

    # The target waits until it is asked for, since a file to predict may hold anything there.
    for at, name in enumerate(cells.names or ()):
        if name in features and name != schema.target:
            convert(at, name)
    return replace(cells, convert=convert), Reading(cells, grid.notes)


def _grid(path: Any, options: Options, known: Iterable[str], verbatim: list[Any], names: Any) -> Grid:
    if names is not None:  # The header, if any, has other names.
        verbatim = [
            *verbatim,
            *(at for at, name in enumerate(listed(names, "names") or ()) if name in verbatim),
        ]
    keys = (name_key(each) if isinstance(each, str) else each for each in verbatim)
    hints = Hints(frozenset(map(name_key, known)), frozenset(keys))
    return trimmed(read_grid(path, options, hints), options.skip_last)


def _read_once(columns: Any) -> Any:
    """One column, several or a mapping from them, in a form that can be read again."""
    return columns if isinstance(columns, Mapping) else several(columns)


def _names(grid: Grid, names: Sequence[str] | None) -> tuple[str, ...]:
    if names is None:
        return tuple(name or f"x{at}" for at, name in enumerate(grid.header or [None] * len(grid.columns)))
    return checked_names(names, len(grid.columns))


def _cells(grid: Grid, names: tuple[str, ...]) -> Table:
    return Table(names, len(grid), len(names), lambda at, name: replace(grid.columns[at], name=name))


def _respelled(keywords: Mapping[str, Any], match: Callable[[str], str]) -> dict[str, Any]:
    """The keywords that name columns, in the file's spelling; and those that may be iterators, read once."""

    def named(columns: Any) -> Any:
        if isinstance(columns, Mapping):
            return {named(key): listed(levels, "categorical") for key, levels in columns.items()}
        if isinstance(columns, str):
            return match(columns)
        return [named(each) for each in columns] if isinstance(columns, Iterable) else columns

    changed = {key: named(keywords[key]) for key in ("target", "categorical", "ignore") if key in keywords}
    if isinstance(keywords.get("weights"), str) and keywords["weights"] != "balanced":
        changed["weights"] = match(keywords["weights"])
    return changed | {"classes": listed(keywords.get("classes"), "classes")}


def _target(keywords: Mapping[str, Any], header: tuple[str, ...]) -> str:
    unused = unused_columns(keywords.get("ignore"), keywords.get("weights"), header)
    return target_name(keywords.get("target"), header, unused)


def _example(raw: Column, column: Column) -> str:
    """One cell and its meaning, if that is not plain to see."""
    if not raw.has_levels or raw is column:
        return ""
    rows = np.flatnonzero(~column.missing()[:100])
    for cell, value in zip(cells_at(raw, rows), cells_at(column, rows), strict=True):
        plain = not isinstance(cell, str) or cell.lower() == str(value).lower()
        if not plain and not (FLOAT.fullmatch(cell) and float(cell) == value):
            return f"{cell!r} read as {as_text(value)}"
    return ""
