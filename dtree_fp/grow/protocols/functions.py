"""Holding a user's function in a strategy, and checking settings and results."""

import inspect
import math
import sys
from collections.abc import Callable
from functools import reduce
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from dtree_fp.data.arrays import Floats
from dtree_fp.data.errors import StrategyError

Function = TypeVar("Function", bound=Callable[..., Any])


class Wrapper:
    """A strategy that holds a function in its field ``fn``, and pickles even if it took that one's name."""

    fn: Any

    def __getstate__(self) -> dict[str, Any]:
        path = getattr(self.fn, "__qualname__", "")
        module = sys.modules.get(getattr(self.fn, "__module__", ""))
        named = reduce(lambda owner, name: getattr(owner, name, None), path.split("."), module)
        if isinstance(named, Wrapper) and named.fn is self.fn:
            # pickle finds a function by its name, and a decorator has moved this one.
            self.fn.__qualname__ = f"{path}.fn"
        return vars(self)

    def __repr__(self) -> str:
        return name_of(self.fn)


def name_of(fn: Any) -> str:
    return str(getattr(fn, "__name__", None) or repr(fn))


def checked_function(fn: Function, owner: str, *parameters: str) -> Function:
    """A function that can be called with these parameters."""
    if not callable(fn):
        raise StrategyError(f"{owner} got {fn!r}; pass a function, and give its options by keyword.")
    try:
        inspect.signature(fn, follow_wrapped=False).bind(*parameters)
    except TypeError as error:
        raise StrategyError(
            f"{owner} cannot call {name_of(fn)} ({error}); write it as fn({', '.join(parameters)})."
        ) from None
    except ValueError:  # Some built-in functions have no signature.
        pass
    return fn


def one_each(owner: object, returned: Any, count: int, fix: str) -> Floats:
    """What a function returned, if that is one number for each of ``count`` candidates."""
    if type(returned) is np.ndarray and returned.dtype == np.float64 and returned.shape == (count,):
        return returned
    if not isinstance(returned, np.ndarray | np.generic | list | tuple | Real):
        raise StrategyError(f"{owner!r} returned {returned!r}; return an array of numbers.")
    array = np.asarray(returned)
    if array.dtype.kind not in "fiub":
        raise StrategyError(f"{owner!r} returned values of type {array.dtype}; return real numbers.")
    if array.shape != (count,):
        raise StrategyError(
            f"{owner!r} returned the shape {array.shape}, but must return one number for each candidate, "
            f"which is the shape ({count},); {fix}."
        )
    return array.astype(np.float64)


def check_whole(owner: str, name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise StrategyError(f"{owner} got {name}={value!r}; pass a whole number, {least} or more.")


def check_number(owner: str, name: str, value: Any, least: float = -math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) < math.inf:
        wanted = "a finite number" if least == -math.inf else f"a finite number, {least:g} or more"
        raise StrategyError(f"{owner} got {name}={value!r}; pass {wanted}.")
