"""What a column means: its kind and levels as a feature, or its classes as a target."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array
from dtree_fp.data.columns import Column, exact_values, sort_of
from dtree_fp.data.errors import DataError, listing
from dtree_fp.data.limits import MAX_CLASSES, MAX_GUESSED_CLASSES, MAX_LEVELS
from dtree_fp.data.schema import UNSEEN, Feature, Label, Task, checked_labels, label_order


def infer_feature(column: Column) -> Feature:
    """The feature that a column is when nothing is said about it."""
    if column.declared:
        return _with_levels(column, column.levels, ordered=column.kind == "ordinal")
    feature = _from_cells(column) if column.has_levels else Feature(column.name, column.kind, utc=column.utc)
    if not feature.has_levels:
        _check_unmerged(column)
    return feature


def categorical_feature(column: Column, levels: Iterable[Label] | None) -> Feature:
    """The feature of a column that is named in ``categorical=``, perhaps with its levels."""
    column = column.as_levels()
    if levels is None:
        return _with_levels(column, column.levels if column.declared else _sorted_cells(column))
    feature = _with_levels(column, tuple(levels))
    if undeclared := [cell for cell in _cells(column) if cell not in feature.level_codes]:
        raise DataError(
            f"Column {column.name!r} holds {listing(undeclared)}, which its declared levels "
            f"({listing(feature.levels)}) lack; add to the levels, or correct the cells."
        )
    return feature


def infer_target(
    column: Column, classes: Iterable[Label] | None, task: Task | None
) -> tuple[tuple[Label, ...], Array]:
    """The classes (none for regression) and the encoded target."""
    if task not in (None, "classification", "regression"):
        raise DataError(f"Got task={task!r}; pass 'classification' or 'regression'.")
    if classes is not None and task == "regression":
        raise DataError("Got classes= with task='regression'; drop one of them.")
    check_complete(column)
    if task == "regression" or (task is None and classes is None and _looks_like_amounts(column)):
        return (), amounts(column)
    column = column.as_levels()
    if classes is None:
        _check_class_count(column, len(column.levels if column.declared else column.present()))
        classes = column.levels if column.declared else _sorted_cells(column)
    feature = Feature(column.name, "category", checked_labels(classes, "The classes"))
    _check_class_count(column, len(feature.levels))
    codes = np.array([feature.level_codes.get(level, UNSEEN) for level in column.levels], np.int64)
    if undeclared := [column.levels[at] for at in column.present().tolist() if codes[at] < 0]:
        raise DataError(
            f"The target {column.name!r} holds {listing(undeclared)}, which the classes "
            f"({listing(feature.levels)}) lack; add to classes=, or correct the cells."
        )
    return feature.levels, codes.take(column.values)


def check_complete(target: Column, place: Callable[[int], str] = "row {}, counting from 0".format) -> None:
    """Refuse a target with gaps. ``place`` says where a row stands."""
    if len(gaps := np.flatnonzero(target.missing())):
        raise DataError(
            f"The target {target.name!r} is missing in {len(gaps)} of {len(target)} rows "
            f"(first in {place(int(gaps[0]))}); drop those rows or fill them in. "
            "If another column is the target, pass target= with its name."
        )


def amounts(target: Column) -> Array:
    """A regression target, as a new array."""
    sorts = set(map(sort_of, _cells(target))) if target.has_levels else {f"{target.kind}s"}
    if strange := sorts - {"numbers", "booleans"}:
        raise DataError(
            f"Regression needs numbers, but the target {target.name!r} holds {min(strange)}; "
            "correct the cells, or use task='classification'."
        )
    values = target.encode(Feature(target.name)).copy()
    # Squared errors are summed, and must stay finite.
    if not np.abs(values).max(initial=0) < 1e140:
        raise DataError(
            f"The target {target.name!r} holds {values[np.abs(values).argmax()]}, too large for regression; "
            "drop such rows, or rescale the target to stay under 1e140."
        )
    return values


def _looks_like_amounts(target: Column) -> bool:
    if target.declared:
        return False
    sort = _check_one_sort(target, "task='classification'") if target.has_levels else f"{target.kind}s"
    if sort in ("dates", "datetimes"):
        raise DataError(f"The target {target.name!r} holds dates; turn them into text or a number of days.")
    if sort != "numbers":
        return False
    values = target.encode(Feature(target.name)) if target.has_levels else target.values
    if values.dtype.kind == "f" and (values != np.floor(values)).any():
        return True
    if (count := len(target.as_levels().present())) > MAX_GUESSED_CLASSES:
        raise DataError(
            f"The target {target.name!r} holds {count:,} different whole numbers, which may be classes or "
            "amounts; say which with task='classification' or task='regression'."
        )
    return False


def _check_class_count(target: Column, count: int) -> None:
    if count > MAX_CLASSES:
        raise DataError(
            f"The target {target.name!r} has {count:,} classes, and the limit is {MAX_CLASSES:,}. If it is "
            "an id, choose another target; if it is an amount, use task='regression'."
        )


def _cells(column: Column) -> list[Any]:
    return [column.levels[position] for position in column.present().tolist()]


def _sorted_cells(column: Column) -> tuple[Label, ...]:
    cells = checked_labels(_cells(column), f"The values of {column.name!r}")
    return tuple(sorted(cells) if len(set(map(type, cells))) == 1 else sorted(cells, key=label_order))


def _with_levels(column: Column, levels: tuple[Label, ...], ordered: bool = False) -> Feature:
    if len(levels) > MAX_LEVELS:
        raise DataError(
            f"Column {column.name!r} has {len(levels):,} levels, and the limit is {MAX_LEVELS:,}; "
            f"if it is an id, leave it out with ignore=[{column.name!r}]."
        )
    return Feature(column.name, "ordinal" if ordered else "category", levels)


def _from_cells(column: Column) -> Feature:
    sort = _check_one_sort(column, f"categorical=[{column.name!r}]")
    if sort in ("text", "booleans"):
        return _with_levels(column, _sorted_cells(column))
    if sort == "numbers":
        return Feature(column.name)
    if sort != "dates":
        raise DataError(
            f"Column {column.name!r} holds {sort}; turn them into numbers, text or dates, "
            f"or leave the column out with ignore=[{column.name!r}]."
        )
    zoned = {cell.tzinfo is not None for cell in _cells(column) if isinstance(cell, dt.datetime)}
    if len(zoned) > 1:
        raise DataError(f"Column {column.name!r} mixes times with and without a zone; give each a zone.")
    return Feature(column.name, "datetime", utc=zoned.pop()) if zoned else Feature(column.name, "date")


def _check_one_sort(column: Column, option: str) -> str:
    """The one sort of cell that the column holds."""
    cells = _cells(column)
    sorts = {sort_of(cell) for cell in {type(cell): cell for cell in cells}.values()}
    if sorts <= {"numbers", "booleans"} and sorts != {"booleans"}:
        return "numbers"
    if len(sorts) == 1:
        return sorts.pop()
    usual = Counter(map(sort_of, cells)).most_common(1)[0][0]
    stray = next(cell for cell in cells if sort_of(cell) != usual)
    row = np.flatnonzero(column.values == column.levels.index(stray))[0]
    raise DataError(
        f"Column {column.name!r} holds {usual}, but row {row} has {stray!r}; correct that cell "
        f"(None is a missing value), or pass {option} to treat every value as a label."
    )


def _check_unmerged(column: Column) -> None:
    exact = exact_values(column)
    merged = len(set(map(float, exact))) < len(exact)
    if column.kind == "datetime":
        times = column.values[~column.missing()]
        coarse = times.astype("M8[us]").view(np.int64).astype(np.float64)
        lossy = (coarse.astype(np.int64).view("M8[us]") != times).any()
        merged = lossy and len(np.unique(coarse)) < len(np.unique(times))
    if merged:
        raise DataError(
            f"Column {column.name!r} holds different values that are too close for a 64-bit float to tell "
            f"apart. Round them or subtract an offset, or pass categorical= or ignore=[{column.name!r}]."
        )
