"""What becomes of rows whose value is missing at a split."""

from dataclasses import dataclass

from dtree_fp.grow.protocols.stop import MissingPolicy


@dataclass(frozen=True, repr=False)
class BestSide(MissingPolicy):
    spreads = False

    def __repr__(self) -> str:
        return "best_side()"


@dataclass(frozen=True, repr=False)
class Fractional(MissingPolicy):
    spreads = True

    def __repr__(self) -> str:
        return "fractional()"


def best_side() -> MissingPolicy:
    """Try the missing rows in each child, then on their own, and keep what scores best."""
    return BestSide()


def fractional() -> MissingPolicy:
    """As in C4.5, score on the known rows, and send a missing row down every branch in part."""
    return Fractional()
