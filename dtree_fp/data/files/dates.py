"""Dates and times as people write them."""

import datetime as dt
import re
from typing import Any, TypeAlias

import numpy as np

from dtree_fp.data.columns import Column
from dtree_fp.data.schema import microseconds

Readings: TypeAlias = dict[str, dt.date]
"""What a cell means under each order of day, month and year that makes sense of it."""

MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    spelling: number
    for number, name in enumerate(MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d{1,9}))?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"
)
CLOCK = re.compile(TIME, re.IGNORECASE)
DAY, NAME, YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,9})\.?", r"(?P<year>\d{4}|\d\d)"
CERTAIN = [
    re.compile(WEEKDAY + date + TIME, re.IGNORECASE)
    for date in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<year>\d{4})[-/](?P<month>\d\d)",
        r"(?P<year>\d{4}) ?[年년] ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日일])?",
        rf"{DAY}[-/ ]?{NAME},?[-/ ]?{YEAR}",
        rf"{NAME}[-/ ]{DAY}(?:, ?|[-/ ]){YEAR}",
        rf"{NAME}[- ](?P<year>\d{{4}})",
    )
]
# With dots, a short year needs two-digit fields, or the version 1.2.10 would be a date.
NUMERIC = re.compile(
    rf"(?!\d\.\d+\.\d\d\b|\d+\.\d\.\d\d\b){WEEKDAY}(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)"
    rf"(?P<c>\d{{4}}|\d\d){TIME}",
    re.IGNORECASE,
)
ORDERS = {"dmy": "cba", "mdy": "cab", "ymd": "abc"}  # The fields that hold the year, month and day.
SERIALS = 18_264, 65_746  # From 1950 to 2080.
DATE_WORD = re.compile(r"\b(date|datetime|timestamp|datum|fecha)\b|日期")
LAST_SHORT_YEAR = 68  # As in POSIX, 68 is 2068 and 69 is 1969.


def readings(cell: Any) -> Readings:
    """The dates that a cell may be; none if it is no date.

    >>> {order: str(date) for order, date in readings("03/04/2024").items()}
    {'dmy': '2024-04-03', 'mdy': '2024-03-04'}
    """
    if not isinstance(cell, str):
        return dict.fromkeys(ORDERS, cell) if isinstance(cell, dt.date) else {}
    if found := NUMERIC.fullmatch(cell):
        orders = [order for order in ORDERS if order != "ymd" or len(found["a"]) == len(found["c"])]
        moments = {order: _moment(found, *found.group(*ORDERS[order])) for order in orders}
        return {order: moment for order, moment in moments.items() if moment is not None}
    if found := next(filter(None, (shape.fullmatch(cell) for shape in CERTAIN)), None):
        moment = _moment(found, found["year"], found["month"], found.groupdict().get("day") or "1")
        return {} if moment is None else dict.fromkeys(ORDERS, moment)
    return {}


def combined(days: Column, clocks: Column) -> Column | None:
    """Days plus times of day as written; None if a time is wrong or has no day, or only some have a zone."""
    read = [(found := CLOCK.fullmatch(cell)) and _moment(found, "1970", "1", "1") for cell in clocks.levels]
    times = [time for time in read if isinstance(time, dt.datetime)]
    zoned = {time.tzinfo is not None for time in times}
    if (clocks.missing() & ~days.missing()).any():
        zoned.add(False)
    if len(times) < len(read) or len(zoned) > 1 or (days.missing() & ~clocks.missing()).any():
        return None
    starts = np.array([*days.levels, None], "M8[us]").take(days.values)
    spans = np.array([*map(microseconds, times), 0], "m8[us]").take(clocks.values)
    return Column(days.name, "datetime", starts + spans, utc=any(zoned))


def from_serial(number: float) -> dt.datetime:
    """The moment, to the second, that a spreadsheet shows as this number when its cell has no format."""
    return dt.datetime(1899, 12, 30) + dt.timedelta(seconds=round(number * 86_400))


def customary(orders: set[str], example: str) -> set[str]:
    """The orders in which people write dates that look like the example, among those that make sense."""
    if re.search(r"\d\.\d+\.\d", example):
        return orders & {"dmy"} or orders
    return orders - {"ymd"} or orders if "/" in example else orders


def _moment(found: re.Match[str], year: str, month: str, day: str) -> dt.date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) <= LAST_SHORT_YEAR else 1900
    try:
        number = int(month) if month.isdecimal() else MONTHS[month.lower()]
        date = dt.date(century + int(year), number, int(day))
        return date if found["hour"] is None else dt.datetime.combine(date, _time(found))
    except (KeyError, ValueError):
        return None


def _time(found: re.Match[str]) -> dt.time:
    hour, zone = int(found["hour"]), found["zone"] or ""
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "pm")
    clock = f"{hour:02}:{found['minute']}:{found['second'] or '00'}.{found['part'] or 0}"
    return dt.time.fromisoformat(clock + ("Z" if zone.isalpha() else zone))
