"""The length, in bits, of a message that gives some rules and then the rows that they get wrong.

This departs from RIPPER's code in two ways. A test costs by the choices that its own feature offers, so a
threshold needs more evidence than a yes or no, and by the size of the table. And errors of both kinds are
coded as one set, so that fewer errors are always shorter.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Floats
from dtree_fp.strategies.impurities import xlogx

# Many tests do much the same, so naming one exactly overstates what a rule has to say.
REDUNDANCY = 0.6

# In a large table any slight pattern saves bits. So, as in Schwarz's criterion, a test costs one more bit
# each time that the rows double beyond these.
FEW_ROWS = 32


def bits_a_test(choices: Mapping[str, int], rows: float) -> dict[str, float]:
    """For each feature, the bits that name it, then one of its tests, and then whether another follows."""
    surcharge = math.log2(max(rows / FEW_ROWS, 1))
    return {name: math.log2(len(choices) * max(count, 2)) + 1 + surcharge for name, count in choices.items()}


def rule_bits(tests: Floats) -> Floats:
    """The bits of the rules that have the first one, two, ... of some tests, whose order need not be told."""
    bits: Floats = (tests - np.log2(np.arange(1, tests.shape[-1] + 1))).cumsum(axis=-1)
    return REDUNDANCY * bits


def minority_bits(chosen: Any, size: Any) -> Any:
    """The bits that pick some members of a set. From a half up, that is one for each member."""
    share = np.clip(chosen / size, 0, 0.5)
    return -size * (xlogx(share) + (1 - share) * np.log1p(-share) / math.log(2))
