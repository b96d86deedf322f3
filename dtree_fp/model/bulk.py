"""Building frozen values that are known to be sound, without checking them again."""

import gc
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any, TypeVar

Value = TypeVar("Value")


def unchecked(kind: type[Value], *values: Any) -> Value:
    """A dataclass instance from the values of all its fields, in order."""
    instance = object.__new__(kind)
    for name, value in zip(kind.__match_args__, values, strict=True):  # type: ignore[attr-defined]
        object.__setattr__(instance, name, value)
    return instance


def many(kind: type[Value], count: int, **columns: Iterable[Any]) -> list[Value]:
    """Instances of a slotted dataclass, filled a field at a time: five times as fast as its constructor."""
    instances = list(map(object.__new__, repeat(kind, count)))
    for name, values in columns.items():
        fill(kind, name, instances, values)
    return instances


def fill(kind: type[Value], name: str, instances: list[Value], values: Iterable[Any]) -> None:
    """Set one field of instances that nobody has seen yet."""
    deque(map(getattr(kind, name).__set__, instances, values), maxlen=0)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Trees hold no cycles, yet the collector would scan a large one again and again while it is built."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
