"""Numbers as people write them: with decimal commas, thousands marks, accountants' signs and units."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

GAP_WORDS = ("na", "n/a", "n.a.", "nan", "null", "none", "nil", "<na>", "#n/a", "\\n", "?", ".", "-", "--")
SHEET_ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
GAPS = frozenset({*GAP_WORDS, *SHEET_ERRORS, "–", "—"})
"""What stands for a missing value among numbers, dates or booleans, in lower case."""

LONGEST = 400  # The greatest float has 309 digits.
CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥￥₹₩₽₺₪])"
SIGNS = str.maketrans("−–－＋．，％\xa0\u2009\u202f’", "---+.,%   '")
SHAPE = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])?(?:(?P<before>{CURRENCY}) ?(?P<inner>[-+])?)?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[ ']\d)*+)(?P<power>[eE][-+]?\d+)?(?P<minus>-)?"
    rf"(?: ?(?P<after>%|{CURRENCY}|°?[^\W\d_]{{1,6}}(?:/[^\W\d_]{{1,3}})?[23]?|°))?(?(open)\))"
)
INFINITY = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
GROUPED = r"[1-9]\d{{0,2}}(?P<mark>[{others} '])(?:\d\d(?P=mark))*\d{{3}}(?:(?P=mark)\d{{3}})*"
DIGITS = {
    point: re.compile(rf"(?P<whole>\d*|{GROUPED.format(others=others)})(?:[{point}](?P<part>\d*))?")
    for point, others in (".,", ",.")
}
PLAIN = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.(?:\d\d?|\d{4,40}))?")
CODE = re.compile(r"0\d+")


class Numeral(NamedTuple):
    """What a cell means with a decimal point and with a decimal comma; None where it makes no sense."""

    with_point: int | float | None
    with_comma: int | float | None
    unit: str = ""

    def value(self, decimal: str) -> int | float | None:
        return self.with_point if decimal == "." else self.with_comma


def is_gap(cell: Any) -> bool:
    """Whether a cell that is no number, date or boolean stands for a missing one."""
    return isinstance(cell, str) and cell.lower() in GAPS


def is_code(cell: Any) -> bool:
    """Whether a cell is like ``00123``, which a number would not be."""
    return isinstance(cell, str) and CODE.fullmatch(cell) is not None


def numeral(cell: Any) -> Numeral | None:
    """The number that a cell may be.

    >>> numeral("1.234"), numeral("(1 234,50 €)")
    (Numeral(with_point=1.234, with_comma=1234, unit=''), Numeral(with_point=None, with_comma=-1234.5, unit='€'))
    """  # noqa: E501
    if not isinstance(cell, str):
        if isinstance(cell, bool) or not isinstance(cell, int | float | Decimal):
            return None
        number = cell if isinstance(cell, int) else float(cell)
        return Numeral(number, number)
    if PLAIN.fullmatch(cell):
        return Numeral(float(cell), None) if "." in cell else Numeral(int(cell), int(cell))
    cell = cell if cell.isascii() else cell.translate(SIGNS)
    if INFINITY.fullmatch(cell):
        return numeral(float("-inf" if cell[0] == "-" else "inf"))
    shape = SHAPE.fullmatch(cell) if len(cell) <= LONGEST else None
    if shape is None or sum(shape[part] is not None for part in ("open", "sign", "inner", "minus")) > 1:
        return None
    readings = Numeral(
        _value(shape, "."), _value(shape, ","), (shape["before"] or "") + (shape["after"] or "")
    )
    return None if readings[:2] == (None, None) else readings


def _value(shape: re.Match[str], decimal: str) -> int | float | None:
    digits = DIGITS[decimal].fullmatch(shape["digits"])
    if digits is None:
        return None
    sign = "-" if shape["open"] or "-" in (shape["sign"], shape["inner"], shape["minus"]) else ""
    whole = sign + (digits["whole"].replace(digits["mark"] or " ", "") or "0")
    power = int((shape["power"] or "e0")[1:]) - 2 * (shape["after"] == "%")
    # One conversion from text rounds once, as dividing by 100 afterwards would not.
    return float(f"{whole}.{digits['part'] or 0}e{power}") if power or digits["part"] else int(whole)


def decimal_marks(numerals: Iterable[Numeral]) -> list[str]:
    """For each numeral that only one decimal mark can explain, that mark."""
    return ["." if each.with_comma is None else "," for each in numerals if None in each[:2]]


def is_money(unit: str) -> bool:
    """Whether a unit is a currency's sign, which people leave off some amounts."""
    return re.fullmatch(CURRENCY, unit) is not None
