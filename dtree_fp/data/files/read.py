"""From a file to a `Dataset`, or to a table for a model."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, overload

from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError, suggestion
from dtree_fp.data.files.options import Options
from dtree_fp.data.schema import Schema
from dtree_fp.data.table import Table

DATASET_KEYWORDS = ("target", "weights", "categorical", "ignore", "classes", "task")


@overload
def read(path: str | PathLike[str], y: Any = None, *, like: None = None, **keywords: Any) -> Dataset: ...
@overload
def read(path: str | PathLike[str], *, like: object, **keywords: Any) -> Table: ...
def read(
    path: str | PathLike[str],
    y: Any = None,
    *,
    like: object = None,
    names: Sequence[str] | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    skip: int | None = None,
    skip_last: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    missing: Iterable[str] = (),
    **keywords: Any,
) -> Dataset | Table:
    """A `Dataset` from a local CSV, TSV, Excel, Parquet or JSON Lines file, with the keywords of `dataset`.

    With ``like=model``, the file gets the model's column kinds and spellings instead, needs no target, and
    comes back as a table for `predict` and `evaluate`.

    What the file leaves in doubt is a `DataError` that names one of these: ``encoding``; ``sep``; ``sheet``
    (a name or position); ``header`` (whether there is one); ``skip`` (lines above the table); ``skip_last``
    (rows below it); ``decimal`` (``"."`` or ``","``); ``date_order`` (``"dmy"``, ``"mdy"`` or ``"ymd"``);
    ``missing`` (further cells that stand for a missing value).
    """
    from dtree_fp.data.files.reading import read_dataset, read_for  # The readers load on first use.

    options = Options(encoding, sep, sheet, header, skip, skip_last, decimal, date_order, missing)  # type: ignore[arg-type]
    for keyword in sorted(keywords.keys() - DATASET_KEYWORDS):
        known = [*vars(options), *DATASET_KEYWORDS, "like", "names"]
        raise TypeError(f"read has no keyword {keyword!r}. {suggestion(keyword, known)}")
    if like is None:
        return read_dataset(path, options, y=y, names=names, **keywords)[0]
    if not isinstance(schema := getattr(like, "schema", like), Schema):
        raise DataError(f"Got a {type(like).__name__} for like=; pass a model, a Dataset or a Schema.")
    if keywords or y is not None:
        raise DataError(f"Got like= with {min(keywords, default='y')}=, but the model settles that; drop it.")
    return read_for(schema, path, options, names)[0]
