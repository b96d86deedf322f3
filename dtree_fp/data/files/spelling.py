"""Text cells: what is noise in them, and when two spellings are one word."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from dtree_fp.data.columns import Column
from dtree_fp.data.errors import DataError, listing

T = TypeVar("T")

PADDING = " \t\r\n\0\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"

# A column with more levels holds names or ids, where letter case may matter and a slip does not.
MOST_LEVELS_TO_COMPARE = 1000


def tidy(cell: Any) -> Any:
    """Text without padding and in the usual Unicode form, or None if that leaves nothing."""
    return unicodedata.normalize("NFC", cell.strip(PADDING)) or None if isinstance(cell, str) else cell


def folded(text: str) -> str:
    """What spellings of one word have in common, whatever their letter case, Unicode form and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def name_key(name: str) -> str:
    """What spellings of one column's name have in common: ``Order Date`` is ``order_date``."""
    return folded(name.replace("_", " ").replace("-", " "))


def word(text: str) -> str:
    """A level, folded and without a closing full stop."""
    return folded(text).removesuffix(".")


def matcher(known: Iterable[T], key: Callable[[Any], Hashable] = name_key) -> Callable[[Any], Any]:
    """A function from a spelling to the only one among ``known`` that it can mean, or else to itself."""
    exact = {each: each for each in known}
    groups = _grouped(exact, key)

    def match(cell: Any) -> Any:
        if cell in exact:
            return exact[cell]
        group = groups.get(key(cell), ())
        return group[0] if len(group) == 1 else cell

    return match


def _grouped(values: Iterable[T], key: Callable[[Any], Hashable]) -> dict[Hashable, list[T]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return groups


def relabelled(column: Column, cells: Sequence[Any]) -> Column:
    """The column with each level replaced by a cell. Equal cells become one level, and None is missing."""
    positions = dict.fromkeys(cells, -1)
    if len(positions) == len(cells) and None not in positions:
        return replace(column, levels=tuple(cells))
    levels = tuple(cell for cell in positions if cell is not None)
    positions.update(zip(levels, range(len(levels)), strict=True))
    codes = np.array([*map(positions.__getitem__, cells), -1])
    return replace(column, values=codes.take(column.values), levels=levels)


def level_counts(column: Column) -> dict[Any, int]:
    """How many cells hold each level."""
    counts = np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:]
    return dict(zip(column.levels, counts.tolist(), strict=True))


def unified(column: Column) -> tuple[Column, dict[str, str]]:
    """A text column in which each word has its commonest spelling, and the spellings that were replaced."""
    if len(column.levels) > MOST_LEVELS_TO_COMPARE:
        return column, {}
    clashes = [group for group in _grouped(column.levels, word).values() if len(group) > 1]
    if not clashes:
        return column, {}
    counts, usual = level_counts(column), {}
    for group in map(sorted, clashes):
        _check_one_word(column.name, group)
        commonest = max(group, key=counts.__getitem__)
        usual.update({spelling: commonest for spelling in group if spelling != commonest})
    return relabelled(column, [usual.get(level, level) for level in column.levels]), usual


def _check_one_word(name: str, spellings: list[str]) -> None:
    """Letter case is a slip in ``Basic`` and ``basic``, but may be the meaning in ``Aa`` and ``AA``."""
    cases = {"".join(unicodedata.normalize("NFKC", each).split()).removesuffix(".") for each in spellings}
    ordinary = all(s in (s.lower(), s.upper(), s.title(), s.capitalize()) for s in spellings)
    if len(cases) > 1 and not (ordinary and len(word(spellings[0])) > 2):
        raise DataError(
            f"Column {name!r} holds {listing(spellings)}, which differ only in letter case. If they mean "
            f"the same, spell them alike; if not, pass categorical=[{name!r}]."
        )
