"""Each kind of file as a `Grid`. A file's first bytes say which kind it is."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from dtree_fp.data.errors import DataError, listing, suggestion
from dtree_fp.data.files.grid import Grid, cell_column, header_names
from dtree_fp.data.files.layout import Row, find_layout, grid_of
from dtree_fp.data.files.options import Hints, Options
from dtree_fp.data.files.source import Bytes, as_utf8, check_unpacked_size, contents, decoded, lines
from dtree_fp.data.files.spelling import matcher
from dtree_fp.data.limits import MAX_PACKED_CELLS
from dtree_fp.data.table import check_size

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
PARQUET = re.compile(rb"PAR1[^\t\r\n -~]")  # A CSV file's first column might be named PAR1.
JSON_START = re.compile(rb'\s*+(\[\s*+)?\{\s*+["}]')
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_grid(path: Any, options: Options, hints: Hints) -> Grid:
    """The cells of a file."""
    raw = contents(path)
    if raw[:4] in (ZIP, OLD_EXCEL):
        return _workbook(raw, options, hints)
    if options.sheet is not None:
        raise DataError(f"Got sheet={options.sheet!r}, but the file is not a workbook; leave that out.")
    if PARQUET.match(raw):
        return _parquet(raw)
    text, encoding = as_utf8(raw, options.encoding)
    if JSON_START.match(text) or str(path).lower().endswith(JSON_SUFFIXES):
        return _headed(_records(text, options), "JSON", encoding)
    from dtree_fp.data.files.delimited import read_delimited

    return _headed(read_delimited(text, options, hints), encoding)


def _headed(grid: Grid, *notes: str) -> Grid:
    return replace(grid, notes=(*notes, *grid.notes))


def _workbook(raw: Bytes, options: Options, hints: Hints) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    file = io.BytesIO(raw)
    try:
        if raw[:4] == ZIP:
            check_unpacked_size(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
            file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheet = _sheet(book, options.sheet)
        cells = sheet.to_python(preserve_errors=True)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError) as error:
        raise DataError(
            f"Cannot read the file as a workbook ({error}). Save it again as .xlsx without a password; "
            "if it is a zip archive, unpack it."
        ) from None
    top = sheet.start[0] + 1 if sheet.start else 1
    rows = [Row(number, number, list(map(_sheet_cell, row))) for number, row in enumerate(cells, top)]
    grid = grid_of(rows, find_layout(rows, options, hints.known), options.skip_last, "row")
    among = f" of {listing(book.sheet_names)}" if len(book.sheet_names) > 1 else ""
    return _headed(grid, f"sheet {sheet.name!r}{among}")


def _sheet(book: Any, wanted: str | int | None) -> Any:
    """The sheet that was asked for, or else the first visible one that is more than a list or a note."""
    from python_calamine import SheetVisibleEnum

    names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is None:
        shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        tables = (sheet for sheet in map(load, shown) if min(sheet.height, sheet.width) > 1)
        return next(tables, None) or load(names[0] if names else "")
    if (name := matcher(names)(str(wanted))) in names and (isinstance(wanted, str) or wanted >= len(names)):
        return load(name)
    if isinstance(wanted, int) and -len(names) <= wanted < len(names):
        return load(names[wanted])
    raise DataError(f"Got sheet={wanted!r}, but the workbook has no such sheet. {suggestion(wanted, names)}")


def _sheet_cell(cell: Any) -> Any:
    """A formula's error is missing. A boolean becomes text, or it would be one level with 0 or 1."""
    return None if type(cell).__name__ == "CellError" else str(cell) if isinstance(cell, bool) else cell


def _parquet(raw: Bytes) -> Grid:
    import pyarrow as pa
    import pyarrow.parquet

    from dtree_fp.data.arrow import from_arrow

    try:
        file = pa.parquet.ParquetFile(pa.BufferReader(pa.py_buffer(raw)))
        _check_parquet_size(file.metadata)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"The Parquet file is damaged ({error}); fetch or write it again.") from None
    columns, notes = {}, ["Parquet"]
    for at, field in enumerate(table.schema):
        if pa.types.is_nested(field.type) or pa.types.is_duration(field.type):
            notes.append(f"{field.name!r} left out, as it holds {field.type}")
        elif not re.fullmatch(r"__index_level_\d+__", field.name):  # The row labels of a pandas frame.
            columns[at] = from_arrow(field.name, table.column(at))
    header = tuple(column.name for column in columns.values())
    return Grid(header, tuple(columns.values()), lambda row: f"row {row + 1}", tuple(notes), typed=True)


def _check_parquet_size(metadata: Any) -> None:
    check_size(metadata.num_rows, metadata.num_columns)
    if (cells := metadata.num_rows * metadata.num_columns) > MAX_PACKED_CELLS:
        raise DataError(
            f"The file unpacks to {cells:,} cells, and the limit is {MAX_PACKED_CELLS:,}; "
            "load the part that you need into a frame, and pass that to dt.dataset."
        )


def _records(text: Bytes, options: Options) -> Grid:
    """JSON Lines, or one JSON list of records."""
    found = dict(_json_values(text))
    places, records = list(found), list(found.values())
    for place, record in found.items():
        if not isinstance(record, dict):
            raise DataError(f"The JSON at {place} is not an object; write one object for each row.")
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    check_size(len(records), len(keys))
    if len(records) * len(keys) > max(10**7, 100 * len(text)):
        raise DataError(
            f"The records have {len(keys):,} different keys, but few each; give them the same keys."
        )
    kept = records[: max(0, len(records) - (options.skip_last or 0))]
    columns = tuple(cell_column([_json_cell(record.get(key)) for record in kept]) for key in keys)
    return Grid(header_names(keys, len(keys)), columns, places.__getitem__, decimal=".")


def _json_values(text: Bytes) -> Iterator[tuple[str, Any]]:
    if re.match(rb"\s*\[", text):
        return ((f"record {number}", each) for number, each in enumerate(_json(decoded(text), 1), 1))
    return (
        (f"line {at}", _json(line.rstrip(), at)) for at, line in enumerate(lines(text), 1) if line.strip()
    )


def _json(text: str, line: int) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_json_object)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise DataError(
            f"Line {line} is not valid JSON ({getattr(error, 'msg', error)}); "
            "write one whole object on each line, or one list of objects."
        ) from None


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return record


def _json_cell(cell: Any) -> Any:
    """Lists and objects become their text, and so do booleans, which would be one level with 0 or 1."""
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, bool | list | dict) else cell
