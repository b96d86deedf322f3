"""From a path to bytes, and from bytes in any encoding to UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import mmap
import os
import re
import zlib
from collections.abc import Iterator
from typing import Any, TypeAlias

import chardet

from dtree_fp.data.errors import DataError
from dtree_fp.data.limits import MAX_UNPACKED_BYTES

Bytes: TypeAlias = bytes | mmap.mmap

LARGE = 2**19  # From this size a file is mapped, not copied, and is worth loading Arrow for.
WINDOW = 2**16

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030")
# These are refused, since a few accents or signs in Windows-1252 are now and then taken for one of them.
# Big5 and Latin code pages such as Windows-1250 are not looked for: too much Windows-1252 would be refused.
SUSPECTS = ("cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949")
PACKINGS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}
LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")


def contents(path: Any) -> Bytes:
    """The bytes of a local file, unpacked if it is compressed."""
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"Got a {type(path).__name__} where a path belongs; a table goes to dt.dataset.")
    try:
        with open(os.path.expanduser(path), "rb") as file:
            large = os.fstat(file.fileno()).st_size >= LARGE
            raw = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()
    except (OSError, ValueError) as error:
        fix = "only local files are read, so download it first" if "://" in str(path) else "check the path"
        raise DataError(f"Cannot open {str(path)!r} ({getattr(error, 'strerror', error)}); {fix}.") from None
    packing = next((module for magic, module in PACKINGS.items() if re.match(magic, raw)), None)
    return raw if packing is None else _unpacked(packing.open(io.BytesIO(raw)))


def _unpacked(stream: Any) -> bytes:
    try:
        data: bytes = stream.read(MAX_UNPACKED_BYTES // 16)
        # Seeking measures the rest without holding it.
        check_unpacked_size(stream.seek(MAX_UNPACKED_BYTES + 1))
        if stream.tell() > len(data):
            stream.seek(0)
            data = stream.read()
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise DataError(f"The compressed file is damaged ({error}); fetch or pack it again.") from None
    return data


def check_unpacked_size(size: int) -> None:
    """Refuse a file that grows past the limit as it is unpacked."""
    if size > MAX_UNPACKED_BYTES:
        raise DataError(
            f"The file unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes; "
            "if it really is that large, save it as a plain CSV file."
        )


def as_utf8(raw: Bytes, encoding: str | None) -> tuple[Bytes, str]:
    """The text as UTF-8 without a byte order mark, and the encoding that it had."""
    encoding = encoding or _detected(raw)
    if codecs.lookup(encoding).name not in ("ascii", "utf-8", "utf-8-sig"):
        raw = decoded(raw, encoding).encode(errors="replace")
    return raw[3:] if raw[:3] == codecs.BOM_UTF8 else raw, encoding


def _detected(raw: Bytes) -> str:
    encoding = chardet.detect(_telling_part(raw), include_encodings=ENCODINGS + SUSPECTS)["encoding"]
    if encoding is None:
        raise DataError("The file is not text, a workbook or Parquet; if it is text, pass encoding=.")
    if codecs.lookup(encoding).name in SUSPECTS:
        raise DataError(
            f"The file seems to be in {encoding}, but that is not certain. Pass encoding={encoding!r} if "
            "it is, or another, such as 'cp1252' (Western European) or 'gbk' (Chinese); or save it as UTF-8."
        )
    return encoding


def _telling_part(raw: Bytes) -> bytes:
    """The bytes from the first stretch that is more than ASCII, which may come late in a large file."""
    starts = (at for at in range(0, len(raw), WINDOW) if not raw[at : at + WINDOW].isascii())
    start = next(starts, 0)
    return raw[start : start + 4 * WINDOW]


def decoded(raw: Bytes, encoding: str = "utf-8", first_line: int = 1) -> str:
    """Bytes as text, or an error that says where they are not."""
    try:
        return str(raw, encoding)
    except UnicodeDecodeError as error:
        line = first_line + raw[: error.start].count(b"\n")
        raise DataError(
            f"Line {line} is not {encoding} text; name the file's encoding, as in encoding='cp1252', "
            "or save it as UTF-8."
        ) from None


def lines(text: Bytes) -> Iterator[str]:
    """The lines of UTF-8 text, each with its line end."""
    return (decoded(line[0], first_line=number) for number, line in enumerate(LINE.finditer(text), 1))
