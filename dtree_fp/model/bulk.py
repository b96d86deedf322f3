"""Building frozen values that are known to be sound, without checking them again."""

import gc
import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import make_dataclass
from functools import cache
from typing import Any, TypeVar, cast

import numpy as np

from dtree_fp.data.arrays import Array

Value = TypeVar("Value")


def unchecked(kind: type[Value], *values: Any) -> Value:
    """A dataclass instance from the values of all its fields, in order."""
    instance: Value = _unfrozen(cast(Any, kind))(*values)
    instance.__class__ = kind
    return instance


def many(kind: type[Value], **columns: Iterable[Any]) -> list[Value]:
    """Dataclass instances from a column of values for each field."""
    twin = _unfrozen(cast(Any, kind))
    instances = list(map(twin, *(columns[name] for name in twin.__match_args__)))
    for instance in instances:
        instance.__class__ = kind
    return instances


@cache
def _unfrozen(kind: Any) -> Any:
    """A class of the same layout for instances to be born in: not frozen, it is five times as fast."""
    slots = "__slots__" in vars(kind)
    bases = kind.__bases__ if slots else ()
    return make_dataclass(kind.__name__, kind.__match_args__, bases=bases, slots=slots, eq=False, repr=False)


def fill(kind: type[Value], name: str, instances: list[Value], values: Iterable[Any]) -> None:
    """Set one field of instances that nobody has seen yet."""
    deque(map(getattr(kind, name).__set__, instances, values), maxlen=0)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Trees hold no cycles, yet the collector would scan a large one again and again while it is built."""
    if not gc.isenabled():
        yield
        return
    _pauses.append(None)
    try:
        gc.disable()
        yield
    finally:
        gc.enable()
        _pauses.pop()


def _resume() -> None:
    if _pauses:
        gc.enable()


_pauses: list[None] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_resume)  # The thread that paused it does not exist in the child.


def alike(values: Array, tags: Array) -> tuple[Array | slice, Array | slice]:
    """One position for each distinct pair of a value and a small tag, and which of those each is like.

    Equal immutable values can be one object, and most parts of a large tree have many equals.
    """
    if len(values) < 256:
        return slice(None), slice(None)
    whole = np.minimum(np.abs(values), 2.0**32).astype(np.int64)
    ranks = whole if (whole == values).all() else np.unique(values, return_inverse=True)[1]
    keys = ranks * (int(tags.max()) + 1) + tags
    if keys.max() > 16 * len(keys):
        keys = np.unique(keys, return_inverse=True)[1]
    last = np.full(keys.max() + 1, -1)
    last[keys] = np.arange(len(keys))
    return last[last >= 0], ((last >= 0).cumsum() - 1)[keys]
