"""What the command says about a file, a model and a score."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

import dtree_fp as dt
from dtree_fp.data.arrays import Floats
from dtree_fp.data.errors import listing
from dtree_fp.data.files.reading import Reading
from dtree_fp.data.schema import Label
from dtree_fp.export.wording import value_text
from dtree_fp.model.rules import Model

MOST_COLUMNS = 60
MOST_CLASSES = 20


def counted(count: int, one: str, many: str = "") -> str:
    """``1 leaf``, ``2 leaves``."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def aligned(rows: Sequence[Sequence[str]], numbers_from: int = 99) -> list[str]:
    """Rows as the lines of a table, whose columns from ``numbers_from`` on are set to the right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(at: int, cell: str) -> str:
        gap = " " * (widths[at] - _width(cell))
        return cell + gap if at < numbers_from else gap + cell

    return ["  ".join(padded(at, cell) for at, cell in enumerate(row)).rstrip() for row in rows]


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def file_line(path: Path, reading: Reading) -> str:
    """How a file was read."""
    size = f"{counted(reading.cells.height, 'row')}, {counted(reading.cells.width, 'column')}"
    return f"Read {value_text(path)}: {size} ({'; '.join(reading.notes)})"


def column_lines(data: dt.Dataset, reading: Reading) -> list[str]:
    """How each column was read."""
    schema = data.schema
    shown = schema.columns[:MOST_COLUMNS]
    rows = [
        (f"  {value_text(name)}", "; ".join(filter(None, (_meaning(data, name), reading.remarks.get(name)))))
        for name in dict.fromkeys((*shown, schema.target))
    ]
    more = len(schema.columns) - len(rows)
    return aligned(rows) + [f"  and {counted(more, 'more column')}"] * (more > 0)


def _meaning(data: dt.Dataset, name: str) -> str:
    schema = data.schema
    if name == schema.target:
        classes = f"{counted(len(schema.classes), 'class', 'classes')}: {listing(schema.classes, 5)}"
        return f"target, {classes if schema.classes else 'numbers ' + _span(dt.Feature(name), data.y)}"
    if name not in schema.names:
        return "not a feature"
    feature, codes = schema.feature(name), data.codes[schema.position(name)]
    if (gaps := int(np.isnan(codes).sum())) == len(codes):
        return "empty"
    if feature.has_levels:
        order = "ordered " * feature.ordered
        meaning = f"{counted(len(feature.levels), order + 'level')}: {listing(feature.levels, 5)}"
    else:
        meaning = f"{'time' if feature.kind == 'datetime' else feature.kind}s {_span(feature, codes)}"
    return meaning + f"; {gaps:,} missing" * (gaps > 0)


def _span(feature: dt.Feature, codes: Floats) -> str:
    low, high = (value_text(feature.decode(float(end(codes)))) for end in (np.nanmin, np.nanmax))
    return f"from {low} to {high}"


def size_of(model: Model) -> str:
    """How large a model is."""
    if isinstance(model, dt.RuleSet):
        return counted(len(model), "rule")
    return f"{counted(len(dt.leaves(model)), 'leaf', 'leaves')}, depth {dt.depth(model)}"


def figure(schema: dt.Schema, error: float, weight: float) -> str:
    """An error as an accuracy, or as the root of its mean square."""
    return f"{1 - error / weight:.1%}" if schema.classes else f"{(error / weight) ** 0.5:.6g}"


def measure(schema: dt.Schema) -> str:
    """The name of what `figure` gives."""
    return "accuracy" if schema.classes else "RMSE"


def confusion_lines(score: dt.Evaluation) -> Iterator[str]:
    """A row for each actual class and a column for each predicted one, unless they are too many to read."""
    counts: Mapping[tuple[Label, Label], float] = score.confusion or {}
    labels = sorted({label for pair in counts for label in pair}, key=lambda label: (str(type(label)), label))
    if 0 < len(labels) <= MOST_CLASSES:
        top = ("actual \\ predicted", *map(value_text, labels))
        rows = [(value_text(a), *(f"{counts.get((a, b), 0):.10g}" for b in labels)) for a in labels]
        yield from ("", *aligned([top, *rows], 1))
