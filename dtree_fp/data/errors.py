"""The two errors that the library raises, and help with their wording."""

import difflib
from collections.abc import Iterable
from itertools import islice


class DataError(ValueError):
    """A table, a file or a model cannot be used as it is. The message names the cause and the fix."""


class StrategyError(ValueError):
    """A strategy is badly set, misbehaves, or has no meaning for the data."""


def listing(values: Iterable[object], most: int = 8) -> str:
    """The first few values, for a message."""
    shown = [repr(value) for value in islice(values, most + 1)]
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown)


def suggestion(name: object, known: Iterable[str]) -> str:
    """The closing sentence of a message about a name that does not exist."""
    by_folded = {option.casefold(): option for option in known}
    close = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    if close:
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"Choose from {listing(by_folded.values())}."
