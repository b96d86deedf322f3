"""The encoded table that learners take."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pyrsistent import pmap

from dtree_fp.data.arrays import Array, Floats, frozen, objects
from dtree_fp.data.columns import Column
from dtree_fp.data.errors import DataError, suggestion
from dtree_fp.data.schema import Feature, Schema
from dtree_fp.data.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table with its schema, in read-only arrays of its own. Make one with `dataset` or `read`.

    ``codes[feature, row]`` holds the features as `Feature` describes. ``y`` holds positions in
    ``schema.classes``, or the regression target. ``ignored`` holds the ignored columns that can be summed.
    """

    schema: Schema
    codes: Floats
    y: Array
    weights: Floats
    ignored: Mapping[str, Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "codes", _owned(self.codes, np.float64))
        object.__setattr__(self, "y", _owned(self.y, np.int64 if self.schema.classes else np.float64))
        object.__setattr__(self, "weights", _owned(self.weights, np.float64))
        ignored = {name: _owned(values, np.float64) for name, values in self.ignored.items()}
        object.__setattr__(self, "ignored", pmap(ignored))
        if not self._is_sound():
            raise DataError("These arrays do not fit the schema or each other; use dt.dataset(table).")

    def _is_sound(self) -> bool:
        """Kernels index with these arrays and check no bounds."""
        features, classes = self.schema.features, self.schema.classes
        shapes = {array.shape for array in (self.y, self.weights, *self.ignored.values())}
        if self.codes.ndim != 2 or len(self.codes) != len(features) or shapes != {self.codes.shape[1:]}:
            return False
        return not len(self) or (
            bool(0 <= self.y.min() <= self.y.max() < len(classes) if classes else np.isfinite(self.y).all())
            and bool(0 < self.weights.min() <= self.weights.max() < np.inf)
            and not any(
                np.fmin.reduce(codes) < 0 or np.fmax.reduce(codes) >= len(feature.levels)
                for feature, codes in zip(features, self.codes, strict=True)
                if feature.has_levels
            )
        )

    def __len__(self) -> int:
        return len(self.y)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Dataset)
            and (self.schema, set(self.ignored)) == (other.schema, set(other.ignored))
            and all(
                np.array_equal(ours, theirs, equal_nan=True)
                for ours, theirs in zip(self._arrays(), other._arrays(), strict=True)
            )
        )

    def __hash__(self) -> int:
        return hash((self.schema, len(self), tuple(self.y[:100].tolist())))

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, (self.schema, self.codes, self.y, self.weights, dict(self.ignored))

    def __repr__(self) -> str:
        schema = self.schema
        kind = f"{len(schema.classes)} classes" if schema.classes else "regression"
        return f"Dataset({len(self)} rows, {len(schema.features)} features, target {schema.target!r}, {kind})"

    def _arrays(self) -> list[Array]:
        return [self.codes, self.y, self.weights, *(self.ignored[name] for name in sorted(self.ignored))]

    @property
    def labels(self) -> Array:
        """The target as it was given."""
        return frozen(label_array(self.schema).take(self.y)) if self.schema.classes else self.y

    def take(self, rows: Any) -> "Dataset":
        """The rows at these positions (which may repeat), in this slice or under this mask; same schema."""
        try:
            wanted = rows if isinstance(rows, slice) else np.asarray(rows) if len(rows) else slice(0)
            at = np.arange(len(self))[wanted].reshape(-1)
        except (IndexError, TypeError) as error:
            raise DataError(f"take needs positions below {len(self)}, a slice or a mask: {error}.") from None
        codes, y, weights = (frozen(array.take(at, axis=-1)) for array in (self.codes, self.y, self.weights))
        ignored = {name: frozen(values[at]) for name, values in self.ignored.items()}
        return Dataset(self.schema, codes, y, weights, ignored)

    def column(self, name: str) -> Array:
        """A feature, the target or a summable ignored column, with the values that were given."""
        if name in self.ignored:
            return self.ignored[name]
        if name == self.schema.target and name not in self.schema.names:
            return self.labels
        if name not in self.schema.names:
            known = [*self.schema.names, self.schema.target, *sorted(self.ignored)]
            raise DataError(f"The data hold no values of a column {name!r}. {suggestion(name, known)}")
        return decoded(self.schema.feature(name), self.codes[self.schema.position(name)])

    def as_table(self) -> Table:
        """The features, then the target, as named columns."""
        schema = self.schema

        def convert(at: int, name: str) -> Column:
            if at < len(schema.features):
                return _column(schema.features[at], self.codes[at])
            return Column(name, "category" if schema.classes else "number", self.y, schema.classes, True)

        names = (*schema.names, schema.target)
        return Table(names, len(self), len(names), convert)


def label_array(schema: Schema) -> Array:
    """The classes in an array of their own type, or of objects where NumPy would alter them."""
    types = set(map(type, schema.classes))
    native = np.array(schema.classes) if types in ({int}, {float}, {bool}) else None
    return native if native is not None and type(native.item(0)) in types else objects(schema.classes)


def decoded(feature: Feature, codes: Floats) -> Array:
    """A read-only array of the values that codes stand for. None, NaN or NaT is missing."""
    column = _column(feature, codes)
    if feature.has_levels:
        return frozen(objects((*feature.levels, None)).take(column.values))
    return frozen(column.values.view())


def _column(feature: Feature, codes: Floats) -> Column:
    if feature.kind == "number":
        return Column(feature.name, "number", codes)
    gaps = np.isnan(codes)
    whole = np.where(gaps, -1, codes).astype(np.int64)
    if feature.has_levels:
        return Column(feature.name, feature.kind, whole, feature.levels, declared=True)
    times = whole.view("M8[D]" if feature.kind == "date" else "M8[us]")
    times[gaps] = np.datetime64("NaT")
    return Column(feature.name, feature.kind, times, utc=feature.utc)


def _owned(values: Any, dtype: type) -> Array:
    """A read-only array that nobody else can write to; one that is so already is not copied."""
    array: Array = np.asarray(values, dtype, order="C")
    return array if array.flags.owndata and not array.flags.writeable else frozen(array.copy())
