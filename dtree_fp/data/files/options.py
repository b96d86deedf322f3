"""What a user may say about a file, where the file itself leaves room for doubt."""

import codecs
from dataclasses import dataclass
from typing import Any

from dtree_fp.data.errors import DataError, listing

DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class Options:
    """The keywords of `read` that concern the file. None leaves a matter to be found out."""

    encoding: str | None = None
    sep: str | None = None
    sheet: str | int | None = None
    header: bool | None = None
    skip: int | None = None
    skip_last: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        marks = [self.missing] if isinstance(self.missing, str | int | float) else self.missing or ()
        object.__setattr__(self, "missing", tuple(map(str, marks)))
        self._require("encoding", _is_encoding(self.encoding), "a name such as 'utf-8', 'cp1252' or 'gbk'")
        self._require("sep", _is_separator(self.sep), "one ASCII character, such as ',' or '\\t'")
        self._require("sheet", type(self.sheet) in (str, int), "a sheet's name, or its position from 0")
        self._require("header", isinstance(self.header, bool), "True or False, and skip= for lines above it")
        for name, count in (("skip", self.skip), ("skip_last", self.skip_last)):
            self._require(name, type(count) is int and count >= 0, "a count, 0 or more")
        self._require("decimal", self.decimal in (".", ","), "'.' or ','")
        self._require("date_order", self.date_order in DATE_ORDERS, f"one of {listing(DATE_ORDERS)}")

    def _require(self, name: str, sound: bool, wanted: str) -> None:
        if (value := getattr(self, name)) is not None and not sound:
            raise DataError(f"Got {name}={value!r}; pass {wanted}.")


@dataclass(frozen=True)
class Hints:
    """What a model or the keywords of `dataset` tell of a file's columns.

    ``known`` holds the `name_key` of names that they may have. ``verbatim`` holds the keys or positions of
    those whose spelling matters, as it does for the versions 1.1 and 1.10.
    """

    known: frozenset[str] = frozenset()
    verbatim: frozenset[str | int] = frozenset()


def _is_encoding(name: Any) -> bool:
    try:
        return isinstance(codecs.encode("", name), bytes)
    except (LookupError, TypeError, ValueError):
        return False


def _is_separator(sep: Any) -> bool:
    return isinstance(sep, str) and len(sep) == 1 and sep.isascii() and sep not in '"\r\n\0'
