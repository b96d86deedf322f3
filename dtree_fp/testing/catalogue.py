"""Every law by name, with the strategies that it applies to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from dtree_fp.data.dataset import Dataset
from dtree_fp.grow.protocols.scorer import Scorer, TwoStage
from dtree_fp.grow.protocols.splitter import Restricted
from dtree_fp.learner import Learner
from dtree_fp.strategies.impurities import Formula
from dtree_fp.strategies.scorers import Custom, Gain, split_info
from dtree_fp.strategies.stops import Holdout
from dtree_fp.testing import kind_laws, laws
from dtree_fp.testing.subject import Subject, is_own, parts


@dataclass(frozen=True)
class Law:
    """Call it with a strategy and a dataset, and it raises an exception if it is broken there."""

    check: Callable[[Subject, Dataset], None]
    condition: Callable[[Subject], object] = lambda subject: True

    @property
    def name(self) -> str:
        return self.check.__name__

    @property
    def statement(self) -> str:
        """The law in one sentence."""
        return self.check.__doc__ or ""

    def applies(self, strategy: Any) -> bool:
        """Whether `check_laws` holds a strategy to this law without being asked."""
        return bool(self.condition(Subject.of(strategy)))

    def __call__(self, strategy: Any, data: Dataset) -> None:
        self.check(Subject.of(strategy), data)

    def __repr__(self) -> str:
        return f"Law({self.name})"


def _impurities(subject: Subject) -> list[Formula]:
    """Those of the strategy itself, not of the learner that it is tried in."""
    return [part for part in parts(subject.strategy) if isinstance(part, Formula)]


def _is_scorer(subject: Subject) -> bool:
    return isinstance(subject.strategy, Scorer | Learner) or bool(_impurities(subject))


def _prunes(subject: Subject) -> bool:
    return subject.learner.pruner is not None


def _splits_by_order(subject: Subject) -> bool:
    """A splitter of one's own sees the values themselves, once for each row whatever its weight."""
    return not is_own(subject.learner.splitter)


def _grows_in_full(subject: Subject) -> bool:
    learner = subject.learner
    may_veto = subject.holding(TwoStage) or any(
        each != split_info and (isinstance(each, Custom) or not type(each).__module__.startswith("dtree_fp."))
        for each in subject.holding(Scorer)  # type: ignore[type-abstract]
    )
    held_back = learner.stop or learner.pruner or learner.missing.spreads or subject.holding(Restricted)
    return not (may_veto or held_back) and _splits_by_order(subject)


_IN_ORDER = (
    # The narrow laws come first, since they name a cause where the others would show only its effect.
    Law(kind_laws.finite, _impurities),
    Law(kind_laws.keeps_input, _impurities),
    Law(kind_laws.zero_when_pure, _impurities),
    Law(kind_laws.concave, lambda subject: any(each.concave for each in _impurities(subject))),
    Law(laws.fits),
    Law(laws.unchanged),
    Law(laws.repeatable),
    Law(kind_laws.batch, _is_scorer),
    Law(kind_laws.never_grows, _prunes),
    Law(laws.counts),
    Law(laws.consistent, _grows_in_full),
    Law(laws.one_answer),
    Law(laws.row_order),
    Law(laws.monotone, lambda subject: _splits_by_order(subject) and not subject.holding(Holdout)),
    Law(laws.weights, _splits_by_order),
    Law(laws.exhaustive, lambda subject: subject.holding(Gain)),
    Law(laws.any_depth, _prunes),
)

LAWS: Mapping[str, Law] = MappingProxyType({law.name: law for law in _IN_ORDER})
"""The laws by name, in the order in which `check_laws` tries them."""
