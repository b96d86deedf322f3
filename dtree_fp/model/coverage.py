"""Whether some conjunctions match every possible row exactly once, in time linear in their size.

Give each feature's values arbitrary "volumes" that add up to 1. A conjunction's volume is the product of its
conditions', and the volumes of a partition add up to 1 whatever the choice. Any gap or overlap spoils that
sum for almost every choice, so one pseudo-random choice, counted modulo a large prime, settles it.
"""

import random
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from dtree_fp.model.conditions import ABOVE_ALL, BELOW_ALL, Condition, Interval

PRIME = 2**61 - 1


def is_partition(conjunctions: Iterable[Iterable[tuple[str, Condition]]]) -> bool:
    draws = random.Random(0)
    drawn: dict[Any, int] = defaultdict(lambda: draws.randrange(PRIME))

    def volume(feature: str, condition: Condition) -> int:
        missing = drawn[feature]

        def below(place: Any) -> int:
            return 0 if place == BELOW_ALL else 1 - missing if place == ABOVE_ALL else drawn[feature, place]

        if isinstance(condition, Interval):
            known = 0 if condition.empty else below(condition.end) - below(condition.start)
        else:
            listed = sum(drawn[feature, level] for level in condition.levels)
            known = 1 - missing - listed if condition.complement else listed
        return known + missing * condition.missing

    total = 0
    for conjunction in conjunctions:
        product = 1
        for feature, condition in conjunction:
            product = product * volume(feature, condition) % PRIME
        total += product
    return total % PRIME == 1
