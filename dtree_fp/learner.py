"""Learners, the presets, and the functions that run them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pyrsistent import PMap, pmap

from dtree_fp.data.build import as_dataset
from dtree_fp.data.conform import conform
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError, StrategyError, listing
from dtree_fp.data.threads import Workers, workers
from dtree_fp.grow.engine import grow, root_splits
from dtree_fp.grow.job import Job
from dtree_fp.grow.protocols.impurity import Impurity
from dtree_fp.grow.protocols.pruner import Pruner
from dtree_fp.grow.protocols.scorer import Scorer
from dtree_fp.grow.protocols.splitter import Splitter, checked_lanes
from dtree_fp.grow.protocols.stop import MissingPolicy, Part, Stop
from dtree_fp.model.edit import grafted, rows_by_child, rows_reaching
from dtree_fp.model.nodes import Branch, Leaf, Node
from dtree_fp.model.split import Split, fitted
from dtree_fp.model.tree import Tree, checked_tree
from dtree_fp.strategies.complexity import cross_validated
from dtree_fp.strategies.impurities import entropy, gini, variance
from dtree_fp.strategies.missing import best_side, fractional
from dtree_fp.strategies.pessimistic import pessimistic
from dtree_fp.strategies.scorers import by_task, c45_choice, gain
from dtree_fp.strategies.splitters import multiway, one_vs_rest, splitter
from dtree_fp.strategies.stops import c45_side, max_depth, min_gain, min_leaf, min_split
from dtree_fp.strategies.subsets import subsets
from dtree_fp.strategies.thresholds import thresholds

ENTROPY_OR_VARIANCE = by_task(gain(entropy), gain(variance))
BINARY_SPLITS = thresholds() | subsets()
BEST_SIDE = best_side()

KINDS: dict[str, tuple[type, str]] = {
    "scorer": (Scorer, "dt.gain(dt.gini), or dt.scorer(fn) for a function"),
    "splitter": (Splitter, "dt.thresholds() | dt.subsets(), or dt.splitter(fn) for a function"),
    "stop": (Stop, "dt.max_depth(5), dt.stop(fn) for a function, or None"),
    "missing": (MissingPolicy, "dt.best_side() or dt.fractional()"),
    "pruner": (Pruner, "dt.pessimistic(), dt.pruner(fn) for a function, or None"),
}


@dataclass(frozen=True)
class Learner:
    """One strategy of each kind. Those that you leave out are `DEFAULT`'s."""

    scorer: Scorer = ENTROPY_OR_VARIANCE
    splitter: Splitter = BINARY_SPLITS
    stop: Stop | None = None
    missing: MissingPolicy = BEST_SIDE
    pruner: Pruner | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None or name not in ("stop", "pruner"):
                check_kind(name, value)


def check_kind(name: str, value: Any) -> None:
    """Refuse a value that is not a strategy of the named kind."""
    kind, examples = KINDS[name]
    if not isinstance(value, kind):
        fix = f"dt.gain({value!r})" if isinstance(value, Impurity) and kind is Scorer else examples
        raise StrategyError(f"Got {name}={value!r}, which is no {name} strategy; pass {fix}.")


DEFAULT = Learner()
"""Entropy (or variance), short thresholds and subsets, grown in full."""

TREEPREDICT = Learner(gain(entropy), thresholds("upper") | one_vs_rest(), min_gain(0))
"""The tree of Segaran's *Programming Collective Intelligence*: ``x >= value`` and ``x == level``."""

ID3 = Learner(gain(entropy), thresholds("midpoint") | multiway(), min_split(1), fractional())
"""Quinlan's ID3 as textbooks extend it to numbers and missing values."""

C45 = Learner(
    gain(entropy).choose(c45_choice, batched=True),
    thresholds("lower") | multiway(),
    min_leaf(2, branches=2, of_cut=c45_side),
    fractional(),
    pessimistic(),
)
"""Quinlan's C4.5, as Weka's J48 has it."""

CART = Learner(
    by_task(gain(gini), gain(variance)), thresholds("midpoint") | subsets(), pruner=cross_validated()
)
"""Breiman's CART: Gini (or variance), pruned by cross-validation."""


def fit(data: Any, learner: Learner = DEFAULT, *, progress: bool = False, **changes: Any) -> Tree:
    """Grow a tree on a `Dataset`, or on a table whose last column is the target, and prune it.

    ``changes`` replace fields of the learner for this call. ``progress`` shows a bar on standard error.

    >>> print(fit([[1, "no"], [2, "no"], [8, "yes"]]))
    x0 <= 5: no (2)
    x0 > 5: yes (1)
    """
    learner, data = changed(learner, changes), training_rows(data)
    return _fit(learner, (), None, progress, data)


@dataclass(frozen=True, slots=True)
class ScoredSplit:
    """A candidate ``split`` and its ``score``."""

    split: Split
    score: float


def score_splits(data: Any, learner: Learner = DEFAULT, **changes: Any) -> PMap[str, ScoredSplit]:
    """Each feature's best candidate at the root. A feature that offers none is left out."""
    learner, data = changed(learner, changes), training_rows(data)
    with workers() as team:
        found = root_splits(job_for(learner, data, team))
    return pmap({split.feature: ScoredSplit(split, score) for split, score in found})


def prune(tree: Tree, pruner: Pruner, data: Any = None, learner: Learner | None = None) -> Tree:
    """Prune a tree that exists. Some pruners need its training ``data``, and some its ``learner`` too."""
    check_kind("pruner", pruner)
    schema = checked_tree(tree).schema
    refit = None if learner is None else partial(_grow, changed(learner, {}), (), None, False)
    return pruner(tree, None if data is None else training_rows(conform(schema, data)), refit)


def regrow(
    tree: Tree,
    data: Any,
    path: tuple[int, ...] = (),
    split: Split | str | None = None,
    learner: Learner = DEFAULT,
    **changes: Any,
) -> Tree:
    """The tree with the node at a path of child indexes grown anew, from the rows of ``data`` that reach it.

    ``split`` forces its split, or names the feature to split on. No stop or pruner undoes that: they apply to
    each child's subtree. Depths count from the root of the whole tree.
    """
    learner, whole = changed(learner, changes), training_rows(conform(checked_tree(tree).schema, data))
    if not len(rows := rows_reaching(tree, path, whole)):
        raise DataError(f"No row reaches the node at {path}; pass rows that do, or a shorter path.")
    path = tuple(path)
    if split is None:
        return grafted(tree, path, _subtree(learner, tree, path, whole, rows))
    stub = _forced_stub(learner, split, path, whole, rows)
    shape = grafted(tree, path, stub)
    children = tuple(
        _subtree(learner, shape, (*path, way), whole, part) if len(part) else stub.children[way]
        for way, part in enumerate(rows_by_child(stub, rows, tree.schema))
    )
    return grafted(tree, path, stub.with_children(children))


def changed(learner: Any, changes: dict[str, Any]) -> Learner:
    """The learner with some of its fields replaced."""
    if not isinstance(learner, Learner):
        raise StrategyError(
            f"Got a {type(learner).__name__} where a learner belongs; pass a preset such as dt.CART. "
            "For a separate target, use dt.fit(dt.dataset(X, y))."
        )
    if unknown := [name for name in changes if name not in KINDS]:
        raise StrategyError(
            f"A learner has no {listing(unknown)}; its fields are {listing(KINDS)}. Limits are stops, as in "
            "stop=dt.max_depth(3), and options for the table go to dt.dataset."
        )
    return replace(learner, **changes) if changes else learner


def training_rows(data: Any) -> Dataset:
    rows = as_dataset(data)
    if not len(rows) or not rows.schema.features:
        raise DataError("The dataset is empty; pass at least one row, with a feature and a target.")
    return rows


def job_for(learner: Learner, data: Dataset, team: Workers, whole: Dataset | None = None) -> Job:
    """What the engine needs to run a learner on some rows, which may be part of a ``whole`` table."""
    scorer, lanes = learner.scorer.bind(data.schema), checked_lanes(learner.splitter, data.schema)
    minimums = learner.stop.minimums if learner.stop else ()
    return Job(data, data if whole is None else whole, scorer, lanes, minimums, learner.missing.spreads, team)


def _fit(
    learner: Learner, path: tuple[int, ...], whole: Dataset | None, progress: bool, data: Dataset
) -> Tree:
    refit = partial(_grow, learner, path, whole, progress)
    return learner.pruner(refit(data), data, refit) if learner.pruner else refit(data)


def _grow(learner: Learner, path: tuple[int, ...], whole: Dataset | None, progress: bool, data: Any) -> Tree:
    data = training_rows(data)
    with workers() as team, _reporter(progress) as report:
        return grow(job_for(learner, data, team, whole), learner.stop or Stop(), path, report)


@contextmanager
def _reporter(shown: bool) -> Iterator[Callable[[float], object]]:
    if not shown:
        yield lambda settled: None
        return
    from tqdm import tqdm

    with tqdm(desc="Growing", total=100, leave=False, bar_format="{l_bar}{bar}| {elapsed}") as bar:
        yield lambda settled: bar.update(round(100 * settled) - bar.n)


def _subtree(learner: Learner, tree: Tree, path: tuple[int, ...], whole: Dataset, rows: Dataset) -> Node:
    part = Part(
        partial(rows_reaching, tree, path, spread=False), float(rows.weights.sum() / whole.weights.sum())
    )
    stop, pruner = (strategy and strategy.within(part) for strategy in (learner.stop, learner.pruner))
    return _fit(changed(learner, {"stop": stop, "pruner": pruner}), path, whole, False, rows).root


def _forced_stub(
    learner: Learner, split: Split | str, path: tuple[int, ...], whole: Dataset, rows: Dataset
) -> Branch:
    """A branch with the forced split, over leaves that hold no rows yet."""
    if not isinstance(split, Split | str):
        raise DataError(f"Got split={split!r}; pass a feature's name, or a split from dt.cut or dt.group.")
    feature = whole.schema.feature(split if isinstance(split, str) else split.feature)
    source = learner.splitter
    if isinstance(split, Split):
        offered = fitted(feature, split)
        source = splitter(lambda _: offered, "ordered" if feature.ordered else "categorical")
    with workers() as team:
        job = job_for(replace(learner, splitter=source.on(feature.name), stop=None), rows, team, whole)
        lanes = [replace(lane, draws=()) for lane in job.lanes]
        minimums = learner.stop.minimums if learner.stop and isinstance(split, str) else ()
        found = root_splits(
            replace(job, lanes=lanes, minimums=minimums, tries_gaps_alone=isinstance(split, str)), path
        )
    if isinstance(split, str) and not found:
        raise DataError(f"{split!r} offers no split of the rows at {path}; choose another feature or stop.")
    chosen, score = found[0] if found else (split, None)
    if isinstance(split, Split) and not any(condition.assumed for condition in split.conditions):
        chosen = split  # It says for itself where missing values go.
    assert isinstance(chosen, Split)
    leaf = _grow(Learner(stop=max_depth(0)), (), None, False, rows).root
    empty = (Leaf(leaf.prediction),) * len(chosen.conditions)
    score = None if score == float("-inf") else score
    return Branch(
        chosen, empty, leaf.prediction, leaf.weight, leaf.error, leaf.tally, score, learner.missing.spreads
    )
