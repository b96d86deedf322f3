"""Running loops over arrays: in plain Python at first, and compiled once that pays."""

import os
import threading
from collections.abc import Callable
from typing import Any

# Loading numba takes about as long as this many turns of an uncompiled loop.
WORTH_COMPILING: float = 300_000

_turns_so_far = 0
_loading = threading.Lock()


def _renew_lock() -> None:
    global _loading
    _loading = threading.Lock()


if hasattr(os, "register_at_fork"):
    # A child must not inherit the lock from a thread that no longer exists.
    os.register_at_fork(after_in_child=_renew_lock)


def expect(turns: int) -> bool:
    """Count work that is about to be done, and say whether kernels now run compiled."""
    global _turns_so_far
    _turns_so_far += turns
    return _turns_so_far > WORTH_COMPILING


class Kernel:
    """A serial loop that numba can compile. The first argument of a call is how many turns it will take.

    A kernel checks no bounds, and calls no helper but its own inner functions.
    """

    def __init__(self, loop: Callable[..., Any]) -> None:
        self.loop = loop
        self.__doc__ = loop.__doc__
        self._compiled: Any = None

    def __call__(self, turns: int, *arguments: Any) -> Any:
        try:
            return (self.compiled if expect(turns) else self.loop)(*arguments)
        except SystemError as error:
            # numba runs Python to hand arrays back, and so wraps what a waiting signal raises: Ctrl-C.
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    @property
    def compiled(self) -> Any:
        if self._compiled is None:
            with _loading:
                self._compiled = self._compiled or _jit(self.loop)
        return self._compiled


def _jit(loop: Callable[..., Any]) -> Any:
    import numba

    try:
        return numba.njit(loop, nogil=True, cache=True, error_model="numpy")
    except RuntimeError:  # No folder can hold the cache.
        return numba.njit(loop, nogil=True, error_model="numpy")
