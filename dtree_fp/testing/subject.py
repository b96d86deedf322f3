"""What is under test, and the tables that it is meant for."""

import traceback
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import StrategyError
from dtree_fp.data.lazy import cached_property
from dtree_fp.data.schema import Schema, Task
from dtree_fp.grow.protocols.candidates import Candidates
from dtree_fp.grow.protocols.impurity import Impurity
from dtree_fp.grow.protocols.pruner import Pruner
from dtree_fp.grow.protocols.scorer import Scorer
from dtree_fp.grow.protocols.splitter import Restricted, Splitter
from dtree_fp.grow.protocols.stop import Stop
from dtree_fp.learner import KINDS as FIELDS
from dtree_fp.learner import Learner, fit
from dtree_fp.model.tree import Tree
from dtree_fp.strategies.impurities import OfRows
from dtree_fp.strategies.scorers import FeatureCost, gain
from dtree_fp.testing.tables import KINDS, enlarged, feature_of

Kind = TypeVar("Kind")

# A pruner of one's own may well ask for ten folds.
ROWS_FOR_FOLDS = 10


def parts(strategy: Any) -> list[Any]:
    """A strategy, and all the strategies, functions and settings within it."""
    found = [strategy]
    for part in found:  # The list grows as it is read.
        if isinstance(part, tuple):
            found += part
        elif is_dataclass(part) and not isinstance(part, Dataset | type):
            found += [getattr(part, each.name) for each in fields(part)]
    return found


def is_own(strategy: Any) -> bool:
    """Whether a strategy runs code that is not the library's."""
    return any(
        not str(getattr(part, "__module__", "")).startswith("dtree_fp.")
        for part in parts(strategy)
        if callable(part) or isinstance(part, Splitter | Stop)
    )


@dataclass(frozen=True, eq=False)
class Subject:
    """A ``strategy``, in the ``learner`` that tries it. ``first_fits`` keeps each table's first tree."""

    strategy: Any
    learner: Learner
    first_fits: dict[Dataset, Tree] = field(default_factory=dict)

    @staticmethod
    def of(strategy: Any) -> "Subject":
        """A learner as it is, and any other strategy in its place in `DEFAULT`."""
        if isinstance(strategy, Learner):
            return Subject(strategy, strategy)
        placed = gain(strategy) if isinstance(strategy, Impurity) else strategy
        for name, (kind, _) in FIELDS.items():
            if isinstance(placed, kind):
                return Subject(strategy, Learner(**{name: placed}))  # type: ignore[arg-type]
        raise StrategyError(
            f"check_laws got {strategy!r}; pass a strategy or a learner. A plain function needs dt.impurity, "
            "dt.scorer, dt.splitter, dt.stop or dt.pruner around it."
        )

    def holding(self, kind: type[Kind]) -> list[Kind]:
        """The parts of this kind, the outermost first."""
        return [part for part in parts(self.learner) if isinstance(part, kind)]

    @cached_property
    def own(self) -> bool:
        return is_own(self.learner)

    @cached_property
    def summed(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.holding(Scorer) for name in each.summed))  # type: ignore[type-abstract]

    @cached_property
    def named(self) -> tuple[str, ...]:
        """The features that a table must have."""
        priced = (name for each in self.holding(FeatureCost) for name, _ in each.costs)
        chosen = (name for each in self.holding(Restricted) for name in each.features)
        return tuple(dict.fromkeys((*priced, *chosen)))

    @cached_property
    def min_rows(self) -> int:
        return (
            ROWS_FOR_FOLDS if isinstance(self.learner.pruner, Pruner) and is_own(self.learner.pruner) else 1
        )

    def tree(self, data: Dataset) -> Tree:
        """The tree that the learner gave when it first met this table."""
        if data not in self.first_fits:
            self.first_fits[data] = fit(data.take(slice(None)), self.learner)  # It may write to a copy.
        return self.first_fits[data]


def scope(subject: Subject) -> dict[str, Any]:
    """The options of `datasets` that give the tables that a strategy is meant for.

    They are found by trying it on a plain table of each sort. To raise an exception there is to refuse that
    sort; to return NaN is not.
    """
    kinds = _kinds(subject)
    errors = {task: _error(subject, kinds, classes) for task, classes in TASKS.items()}
    tasks = [task for task, error in errors.items() if not _refuses(error)]
    tasks = tasks or [task for task, error in errors.items() if not _names_the_task(error)] or [*TASKS]
    many = not _refuses(_error(subject, kinds, 3)) and not _reads_two_classes(subject.strategy)
    whole_counts = bool(subject.holding(OfRows))
    return {
        "task": tasks[0] if len(tasks) == 1 else None,
        "classes": 4 if many else 2,
        "kinds": kinds,
        "features": _named_kinds(subject, kinds),
        "summed": subject.summed,
        "weights": "whole" if whole_counts else True,
        "missing": not (whole_counts and subject.learner.missing.spreads),
        "extreme": not subject.own,
        "min_rows": subject.min_rows,
    }


TASKS: dict[Task, int] = {"classification": 2, "regression": 0}


def _kinds(subject: Subject) -> list[str]:
    """The kinds of feature that the splitter takes."""
    kinds = _covered(subject, "x0")
    if not is_own(subject.learner.splitter):
        return kinds
    return [kind for kind in kinds if not all(_error(subject, [kind], n) for n in TASKS.values())] or kinds[
        :1
    ]


def _covered(subject: Subject, name: str, kinds: Any = KINDS) -> list[str]:
    """The kinds in which the splitter searches a feature of this name, or leaves it out on purpose."""
    splitter, names = subject.learner.splitter, dict.fromkeys((name, *subject.named))
    schemas = {kind: Schema(tuple(feature_of(each, kind) for each in names)) for kind in kinds}
    searched = [kind for kind in kinds if any(lane.feature == 0 for lane in splitter.lanes(schemas[kind]))]
    return searched or [kind for kind in kinds if name in splitter.left_out(schemas[kind])]


def _error(subject: Subject, kinds: list[str], classes: int) -> Exception | None:
    """What the strategy raises on a plain table."""
    try:
        subject.tree(_plain_table(kinds, _named_kinds(subject, kinds), subject.summed, classes))
    except Exception as error:
        return error
    return None


def _named_kinds(subject: Subject, kinds: list[str]) -> dict[str, list[str]]:
    return {name: _covered(subject, name, kinds) or _covered(subject, name) for name in subject.named}


def plain_tables(options: dict[str, Any]) -> list[Dataset]:
    """A table of each sort that these options of `datasets` allow, with a feature of each kind."""
    classes = [] if options["task"] == "regression" else sorted({2, min(3, options["classes"])})
    sorts = classes if options["task"] == "classification" else [*classes, 0]
    return [_plain_table(options["kinds"], options["features"], options["summed"], each) for each in sorts]


def _plain_table(kinds: Any, named: Any, summed: Any, classes: int) -> Dataset:
    """Thirty rows, without missing values or weights."""
    columns = {f"x{at}": kind for at, kind in enumerate(kinds) if f"x{at}" not in summed}
    columns |= {name: options[0] for name, options in (named or {}).items()}
    schema = Schema(
        tuple(feature_of(*each, levels=6) for each in columns.items()), "y", tuple(range(classes))
    )
    ignored = {name: np.arange(2.0) for name in summed if name not in (*columns, "y")}
    return enlarged(Dataset(schema, np.zeros((len(columns), 2)), np.zeros(2), np.ones(2), ignored), 30)


def _names_the_task(error: Exception | None) -> bool:
    return isinstance(error, StrategyError) and "regression" in str(error)


def _refuses(error: Exception | None) -> bool:
    """Whether an error says "not this sort of table", and is not the library's complaint about a result."""
    if not isinstance(error, StrategyError) or _names_the_task(error):
        return error is not None
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return not frame.f_globals["__name__"].startswith("dtree_fp.")


def _reads_two_classes(strategy: Any) -> bool:
    """Whether an impurity or a scorer depends on the first two classes, and is blind to a third."""
    counts = np.array([[[5, 5, 9], [2, 2, 1], [1, 8, 1]], [[1, 1, 1], [6, 6, 6], [7, 2, 7]]]) / 16
    strategy = strategy.scorer if isinstance(strategy, Learner) else strategy
    try:
        plain, third, others = strategy(
            counts[0] if isinstance(strategy, Impurity) else Candidates.of(counts)
        )
    except Exception:  # It is of another kind, or needs more than counts.
        return False
    return bool(plain == third != others) and is_own(strategy)
