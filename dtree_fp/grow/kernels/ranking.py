"""Sorting each column once, into *entries*: 64-bit integers with a value's rank above its row's number."""

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints
from dtree_fp.model.kernel import Kernel

ROW_MASK = 2**32 - 1
MISSING = (2**31 - 1) << 32
"""Entries from here on are missing values, which rank last."""

_MAGNITUDE = 2**63 - 1
_INFINITY = 0x7FF << 52
_LONGEST_MEND = 32


def rank_columns(codes: Floats, entries: Ints) -> None:
    """Fill ``entries[feature]`` from ``codes[feature]``.

    Sorting keys that hold a float's leading bits above its row's number is far faster than ``argsort``. The
    few values that agree in those bits are put in order afterwards.
    """
    mask = (1 << codes.shape[1].bit_length()) - 1
    exact = np.empty(len(codes), np.bool_)
    _pack(codes.size, codes.view(np.int64), mask, entries, exact)
    entries.sort(axis=1)
    for at in _rank(codes.size, codes, mask, exact, entries).nonzero()[0].tolist():  # Too many agreed.
        entries[at], exact[at], one = codes[at].argsort(), False, slice(at, at + 1)
        _rank(codes.shape[1], codes[one], mask, exact[one], entries[one])


@Kernel
def _pack(bits: Ints, mask: int, keys: Ints, exact: Array) -> None:
    for feature in range(len(bits)):
        dropped = 0
        for row in range(bits.shape[1]):
            size = bits[feature, row] & _MAGNITUDE
            key = _MAGNITUDE - mask if size > _INFINITY else -size if bits[feature, row] < 0 else size
            dropped |= key & mask
            keys[feature, row] = (key & ~mask) | row
        exact[feature] = dropped == 0


@Kernel
def _rank(codes: Floats, mask: int, exact: Array, entries: Ints) -> Array:
    """Turn sorted keys into entries. Returns which features it gave up on."""
    failed = np.zeros(len(codes), np.bool_)
    for feature in range(len(codes)):
        keys, values, is_exact = entries[feature], codes[feature], exact[feature]
        known = len(keys)
        while known and (keys[known - 1] | mask == _MAGNITUDE or np.isnan(values[keys[known - 1] & mask])):
            known -= 1
            keys[known] = MISSING | (keys[known] & mask)
        for at in range(1, 0 if is_exact else known):
            key, to = keys[at], at
            while (
                to and (keys[to - 1] ^ key) & ~mask == 0 and values[keys[to - 1] & mask] > values[key & mask]
            ):
                keys[to], keys[to - 1] = keys[to - 1], key
                to -= 1
            if at - to > _LONGEST_MEND:
                failed[feature] = True
                break
        rank, previous = 0, keys[0]
        for at in range(known):
            key = keys[at]
            differs = (key ^ previous) & ~mask != 0
            if not is_exact and not differs:
                differs = values[key & mask] != values[previous & mask]
            rank += int(differs)
            keys[at], previous = (rank << 32) | (key & mask), key
    return failed
