"""From a file to a `Dataset`."""

import csv
from os import PathLike
from typing import Any

from dtree_fp.data.build import dataset
from dtree_fp.data.dataset import Dataset


def read(path: str | PathLike[str], **options: Any) -> Dataset:
    """A `Dataset` from a CSV file, with the keywords of `dataset`."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    return dataset(dict(zip(header, map(_typed, zip(*rows, strict=True)), strict=True)), **options)


def _typed(cells: tuple[str, ...]) -> list[Any]:
    try:
        return [None if cell in ("", "?", "NA") else float(cell) for cell in cells]
    except ValueError:
        return [cell or None for cell in cells]
