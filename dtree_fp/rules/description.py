"""The length, in bits, of a message that gives some rules and then the rows that they get wrong.

After Quinlan, *MDL and categorical theories (continued)* (1995), as RIPPER uses it.
"""

import math

# Many tests do much the same, so naming one exactly overstates what a rule has to say.
REDUNDANCY = 0.5


def rule_bits(tests: int, choices: int) -> float:
    """The bits that say how many tests a rule has, and which of all the possible ones they are."""
    if not tests:
        return 0.0
    choices, digits = max(choices, 2 * tests), math.log2(tests)
    return REDUNDANCY * (digits + 2 * math.log2(max(digits, 1)) + _subset_bits(choices, tests, tests))


def exception_bits(covered: tuple[float, float], everything: tuple[float, float]) -> float:
    """The bits that name the errors, from the weights of the class and the rest, under the rules and in all.

    The larger side is coded as if it had its fair share of the errors, which keeps the two kinds in balance.
    """
    inside, outside = sum(covered), sum(everything) - sum(covered)
    wrong, missed = covered[1], everything[0] - covered[0]
    share = everything[0] / sum(everything)
    if inside > outside:
        return _subset_bits(inside, wrong, share * (wrong + missed)) + _subset_bits(outside, missed, missed)
    return _subset_bits(inside, wrong, wrong) + _subset_bits(outside, missed, (1 - share) * (wrong + missed))


def _subset_bits(size: float, chosen: float, expected: float) -> float:
    """The bits that pick some members of a set, for a reader who expects a certain number."""
    if size <= 0 or not 0 < expected < size:
        return 0.0
    return -chosen * math.log2(expected / size) - (size - chosen) * math.log1p(-expected / size) / math.log(2)
