"""A dataset as the call to `dt.dataset` that makes it."""

import re
from typing import Any

import numpy as np

from dtree_fp.data.dataset import Dataset
from dtree_fp.data.schema import Feature


def arguments(data: Dataset) -> dict[str, Any]:
    """The keywords for `dt.dataset` that give this dataset, in new arrays that can be written to."""
    schema = data.schema
    table = {feature.name: _cells(data, feature) for feature in schema.features}
    table |= {name: data.ignored[name].copy() for name in sorted(data.ignored)}
    options = {
        "categorical": {each.name: list(each.levels) for each in schema.features if each.kind == "category"},
        "ignore": sorted(data.ignored),
        "classes": list(schema.classes),
        "task": None if schema.classes else "regression",
    }
    weights = {} if (data.weights == 1).all() else {"weights": data.weights.copy()}
    given = {name: value for name, value in options.items() if value}
    return {"table": table | {schema.target: data.labels.copy()}, **given, **weights}


def _cells(data: Dataset, feature: Feature) -> Any:
    """A column in a type that says what it is, even if all its cells are missing."""
    import pyarrow as pa

    values = data.column(feature.name)
    if feature.kind == "ordinal":
        positions = pa.array([feature.levels.index(v) if v is not None else None for v in values], pa.int32())
        return pa.DictionaryArray.from_arrays(positions, list(feature.levels), ordered=True)
    return pa.array(values, pa.timestamp("us", "UTC"), from_pandas=True) if feature.utc else values.copy()


def as_code(data: Dataset) -> str:
    """Python source that makes the dataset, as ``data``.

    >>> import dtree_fp as dt
    >>> print(as_code(dt.dataset({"x": [1, None], "y": ["no", "yes"]})))
    import dtree_fp as dt
    data = dt.dataset(
        {
            'x': [1, None],
            'y': ['no', 'yes'],
        },
        classes=['no', 'yes'],
    )
    """
    options = arguments(data)
    columns = {name: _spelled(values) for name, values in options.pop("table").items()}
    imports = [
        line
        for prefix, line in (("np.", "import numpy as np"), ("pa.", "import pyarrow as pa"))
        if any(text.startswith(prefix) for text in columns.values())
    ]
    lines = [f"        {name!r}: {text}," for name, text in columns.items()]
    keywords = [f"    {name}={_spelled(value)}," for name, value in options.items()]
    return "\n".join(
        [*imports, "import dtree_fp as dt", "data = dt.dataset(", "    {", *lines, "    },", *keywords, ")"]
    )


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name!r}: {_spelled(each)}" for name, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_spelled_cell, value))}]"
    if isinstance(value, str):
        return repr(value)
    if hasattr(value, "dictionary"):
        positions, levels = value.indices.to_pylist(), _spelled(value.dictionary.to_pylist())
        return f"pa.DictionaryArray.from_arrays(pa.array({positions}, 'int32'), {levels}, ordered=True)"
    if not isinstance(value, np.ndarray):
        return f"pa.array({value.cast('int64').to_pylist()}, pa.timestamp('us', 'UTC'))"
    if value.dtype.kind == "M":
        return f"np.array({value.astype(str).tolist()}, {str(value.dtype)!r})"
    return _spelled(value.tolist())


def _spelled_cell(cell: Any) -> str:
    if not isinstance(cell, float):
        return repr(cell)
    if not np.isfinite(cell):
        return "None" if cell != cell else f"float('{cell}')"
    return re.sub(r"^(-?[1-9]\d{0,8}|0)\.0$", r"\1", repr(cell))
