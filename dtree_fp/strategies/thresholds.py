"""Cuts of ordered features, and where in the gap between two values they go."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from dtree_fp.data.arrays import Floats, Ints
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import StrategyError, listing
from dtree_fp.data.schema import MICROSECONDS_A_DAY
from dtree_fp.grow.protocols.splitter import CutSplitter, Splitter

Placement: TypeAlias = Literal["short", "midpoint", "upper", "lower"]

LARGEST = float(np.finfo(np.float64).max)
POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # All that a float holds exactly.
TIME_UNITS = (1, 10**3, 10**6, 60 * 10**6, 3600 * 10**6, MICROSECONDS_A_DAY)


@dataclass(frozen=True, repr=False)
class Thresholds(CutSplitter):
    at: Placement = "short"

    def __post_init__(self) -> None:
        if self.at not in get_args(Placement):
            raise StrategyError(f"thresholds got at={self.at!r}; choose from {listing(get_args(Placement))}.")

    @property
    def upper_first(self) -> bool:
        return self.at == "upper"

    def place(self, data: Dataset, features: Ints, below: Floats, above: Floats) -> Floats:
        if self.at == "upper":
            return above
        middle = midpoints(below, above)
        if self.at == "lower":
            return _values_at_or_below(data, features, middle, above)
        kinds = np.array([feature.kind for feature in data.schema.features])[features]
        placed = np.where(kinds == "number", middle, np.floor(middle))
        if self.at == "short":
            for kind, shorten in (("number", shortest), ("datetime", _roundest_times)):
                if (mine := kinds == kind).any():
                    placed[mine] = shorten(below[mine], above[mine])
        return placed

    def __repr__(self) -> str:
        return "thresholds()" if self.at == "short" else f"thresholds(at={self.at!r})"


def thresholds(at: Placement = "short") -> Splitter:
    """Every cut between neighbouring values of an ordered feature. ``at`` places the threshold in the gap.

    ``"short"`` is the number with the fewest digits in the gap's middle half, ``"midpoint"`` the middle,
    ``"upper"`` the value above (the children are then ``x >= t`` and ``x < t``), and ``"lower"``, as in C4.5,
    the greatest training value at or below the middle.
    """
    return Thresholds(at)


def midpoints(below: Floats, above: Floats) -> Floats:
    """The middle of each gap. A gap that ends in an infinity is taken to end a little past its other side."""
    low, high = _finite_ends(below, above)
    middle = low / 2 + high / 2
    # Between adjacent floats the middle can round up, which would send both values left.
    return np.where((below <= middle) & (middle < above), middle, below) + 0.0


def _finite_ends(below: Floats, above: Floats) -> tuple[Floats, Floats]:
    if np.isfinite(below).all() and np.isfinite(above).all():
        return below, above
    anchor = np.where(np.isfinite(below), below, np.where(np.isfinite(above), above, 0))
    reach = np.maximum(np.abs(anchor), 2)
    with np.errstate(over="ignore"):
        low, high = (
            np.where(below == -np.inf, anchor - reach, below),
            np.where(above == np.inf, anchor + reach, above),
        )
    return np.maximum(low, -LARGEST), np.minimum(high, LARGEST)


def shortest(below: Floats, above: Floats) -> Floats:
    """The number with the fewest digits in each gap's middle half: nearest the middle, then the lower."""
    low, high = _finite_ends(below, above)
    middle, reach = midpoints(below, above), high / 4 - low / 4
    # The middle half holds a multiple of this power of ten, and at most one multiple of the next.
    power = np.floor(np.log10(np.maximum(2 * reach, 5e-324))).astype(np.int64)
    # No float lies between the largest and an infinity, so such a gap has no digits to shorten.
    target = np.where(low < high, middle, 0)
    fine, coarse = _nearest_multiples(target, power), _nearest_multiples(target, power + 1)
    with np.errstate(over="ignore"):
        chosen = np.where(np.abs(coarse - middle) <= reach * (1 + 1e-9), coarse, fine)
    return np.where((below <= chosen) & (chosen < above), chosen, middle) + 0.0


def _nearest_multiples(values: Floats, power: Ints) -> Floats:
    """The floats nearest to decimal numbers, so that they print as short as they are."""
    scale = POWERS_OF_TEN[np.minimum(np.abs(power), 22)]
    with np.errstate(over="ignore"):
        # The nudge sends a middle that is halfway but for rounding to the lower multiple.
        digits = np.ceil(np.where(power < 0, values * scale, values / scale) - (0.5 + 1e-7))
        result: Floats = np.where(power < 0, digits / scale, digits * scale)
    for at in (np.abs(power) > 22).nonzero()[0].tolist():
        mantissa, exponent = f"{values[at]:.17e}".split("e")
        whole = np.ceil(float(f"{mantissa}e{int(exponent) - power[at]}") - (0.5 + 1e-7))
        result[at] = float(f"{whole:.0f}e{power[at]}")
    return result


def _roundest_times(below: Floats, above: Floats) -> Floats:
    """The whole day, hour, minute or second nearest the middle, if there is one in the middle half."""
    middle, reach = midpoints(below, above), (above - below) / 4
    chosen = np.floor(middle)
    for unit in TIME_UNITS:
        whole = np.ceil(middle / unit - 0.5) * unit
        chosen = np.where((np.abs(whole - middle) <= reach) & (whole < above), whole, chosen)
    return chosen


def _values_at_or_below(data: Dataset, features: Ints, middle: Floats, above: Floats) -> Floats:
    # A value that is the middle in decimals may lie a last digit above it in floats.
    with np.errstate(over="ignore", invalid="ignore"):
        reach = np.fmax(
            middle, np.minimum(middle + 2 * np.abs(np.spacing(middle)), np.nextafter(above, -np.inf))
        )
    result = np.empty(len(middle))
    for feature in np.unique(features).tolist():
        values, mine = np.sort(data.codes[feature]), features == feature
        result[mine] = values[values.searchsorted(reach[mine], "right") - 1]
    return result + 0.0
