"""The length, in bits, of a message that gives some rules and then the rows that they get wrong.

This departs from RIPPER's code in two ways. A test costs by the choices that its own feature offers, so a
threshold needs more evidence than a yes or no. And errors of both kinds are coded as one set, so that fewer
errors are always shorter.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Floats
from dtree_fp.strategies.impurities import xlogx

# Many tests do much the same, so naming one exactly overstates what a rule has to say.
REDUNDANCY = 0.7


def bits_a_test(choices: Mapping[str, int]) -> dict[str, float]:
    """For each feature, the bits that name it, then one of its tests, and then whether another follows."""
    return {name: math.log2(len(choices) * max(count, 2)) + 1 for name, count in choices.items()}


def rule_bits(tests: Floats) -> Floats:
    """The bits of the rules that have the first one, two, ... of some tests, whose order need not be told."""
    return REDUNDANCY * (tests - np.log2(np.arange(1, tests.shape[-1] + 1))).cumsum(axis=-1)


def minority_bits(chosen: Any, size: Any) -> Any:
    """The bits that pick some members of a set. From a half up, that is one for each member."""
    share = np.clip(chosen / size, 0, 0.5)
    return -size * (xlogx(share) + (1 - share) * np.log1p(-share) / math.log(2))
