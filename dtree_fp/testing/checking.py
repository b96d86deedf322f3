"""Trying the laws on many tables, and reporting the first that breaks on a table as small as can be found."""

import inspect
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import hypothesis
import numpy as np
from hypothesis.strategies import SearchStrategy

from dtree_fp.data.build import as_dataset
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import StrategyError, suggestion
from dtree_fp.grow.protocols.functions import check_whole
from dtree_fp.strategies.impurities import OfRows
from dtree_fp.testing.catalogue import LAWS, Law
from dtree_fp.testing.shrinking import shrunk
from dtree_fp.testing.source import as_code
from dtree_fp.testing.subject import Subject, plain_tables, scope
from dtree_fp.testing.tables import datasets, enlarged, parts_of

# Sizes, in rows. The search skips candidates only in large tables.
MEDIUM, LARGE, CHAIN = 60, 20_000, 48
MOST_GIVEN, MOST_PRINTED = 4000, 200


@dataclass(frozen=True)
class Report:
    """The ``laws`` that held, and what they were tried on."""

    laws: tuple[str, ...]
    tasks: tuple[str, ...]
    classes: int
    kinds: tuple[str, ...]

    def __str__(self) -> str:
        most = "two classes" if self.classes == 2 else f"up to {self.classes} classes"
        tasks = [f"{task} ({most})" if task == "classification" else task for task in self.tasks]
        lines = {"Held": self.laws, "Tasks": tasks, "Features": self.kinds}
        return "\n".join(
            textwrap.fill(f"{name}: {', '.join(words)}", 100, subsequent_indent="  ")
            for name, words in lines.items()
        )


def check_laws(
    strategy: Any,
    *,
    only: str | Iterable[str] | None = None,
    skip: str | Iterable[str] = (),
    data: Any = None,
    examples: int = 50,
    seed: int = 0,
    **tables: Any,
) -> Report:
    """Try an impurity, scorer, splitter, stop, pruner or learner against the laws that apply to it.

    The first law that breaks raises an `AssertionError` with its name and a small table, as code to paste
    and as its attribute ``data``.
    ``only`` and ``skip`` name laws in `LAWS`. The tables are of the sorts that the strategy accepts; further
    keywords go to `datasets` and override that. With ``data``, they are that table and parts of it.

    >>> import dtree_fp as dt
    >>> check_laws(dt.gini, only="concave").laws
    ('concave',)
    """
    __tracebackhide__ = True
    check_whole("check_laws", "examples", examples, 1)
    subject = Subject.of(strategy)
    chosen = _chosen(subject, only, skip)
    _check_options(tables, data)
    small, large = _tables(subject, data, examples, seed, tables)
    special = {"exhaustive": small + large, "any_depth": list(_chains(small))}
    chosen = [law for law in chosen if special.get(law.name, small)]
    for law in chosen:
        for table in special.get(law.name, small):
            if error := _failure(law, subject, table):
                raise _verdict(law, subject, table, error)
    schemas = [table.schema for table in small]
    return Report(
        tuple(law.name for law in chosen),
        tuple(sorted({schema.task for schema in schemas})),
        max(len(schema.classes) for schema in schemas),
        tuple(sorted({feature.kind for schema in schemas for feature in schema.features})),
    )


def _check_options(tables: dict[str, Any], data: Any) -> None:
    known = inspect.signature(datasets).parameters
    for name in tables:
        if name not in known:
            raise StrategyError(f"check_laws has no option {name!r}. {suggestion(name, known)}")
        if data is not None:
            raise StrategyError(f"check_laws got both data= and {name}=; drop one of them.")


def _chosen(subject: Subject, only: Any, skip: Any) -> list[Law]:
    wanted, unwanted = ([names] if isinstance(names, str) else list(names or ()) for names in (only, skip))
    for name in (*wanted, *unwanted):
        if name not in LAWS:
            raise StrategyError(f"There is no law {name!r}. {suggestion(name, LAWS)}")
    for name in wanted:
        if not LAWS[name].condition(subject) and name not in ("consistent", "monotone", "weights"):
            raise StrategyError(f"The law {name!r} says nothing of {subject.strategy!r}; leave it out.")
    usual = [name for name, law in LAWS.items() if law.condition(subject)]
    chosen = [law for name, law in LAWS.items() if name in (usual if only is None else wanted)]
    if not (chosen := [law for law in chosen if law.name not in unwanted]):
        raise StrategyError("only= and skip= leave no law to check; name at least one.")
    return chosen


def _tables(
    subject: Subject, data: Any, examples: int, seed: int, options: dict[str, Any]
) -> tuple[list[Dataset], list[Dataset]]:
    """The tables for every law, and the large ones."""
    if data is None and not options:
        data = next(iter(subject.holding(Dataset)), None)  # Validation rows fit no other table.
    if data is not None:
        whole = as_dataset(data)
        if len(whole) > MOST_GIVEN:
            whole = whole.take(np.random.default_rng(seed).choice(len(whole), MOST_GIVEN, replace=False))
        return [*_drawn(parts_of(whole, subject.min_rows), examples, seed), whole], []
    options = scope(subject) | options
    small = _drawn(datasets(**options), examples, seed)
    widest = sorted(small, key=lambda table: -len(table.schema.features))[: examples // 12]
    medium, large = (
        [enlarged(table, rows, seed + at) for at, table in enumerate(widest)] for rows in (MEDIUM, LARGE)
    )
    return [*plain_tables(options), *small, *medium], [] if subject.holding(OfRows) else large


def _drawn(source: SearchStrategy[Dataset], examples: int, seed: int) -> list[Dataset]:
    tables: list[Dataset] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(source)
    def collect(table: Dataset) -> None:
        tables.append(table)

    collect()
    return tables


def _chains(tables: list[Dataset]) -> Iterator[Dataset]:
    """A table like one of these whose tree is all depth, as the target alternates along its features."""
    rows = np.arange(CHAIN)
    for table in tables:
        features = table.schema.features
        if len(table.schema.classes) != 1 and not all(feature.has_levels for feature in features):
            codes = np.outer([not feature.has_levels for feature in features], 1.0 * rows)
            yield replace(table.take(rows % len(table)), codes=codes, y=rows % 2, weights=np.ones(CHAIN))
            return


def _failure(law: Law, subject: Subject, table: Dataset) -> Exception | None:
    try:
        law.check(subject, table)
    except Exception as error:
        return error
    return None


def _verdict(law: Law, subject: Subject, table: Dataset, error: Exception) -> AssertionError:
    errors = {table: error}

    def still_fails(smaller: Dataset) -> bool:
        if type(found := _failure(law, subject, smaller)) is type(error):
            errors[smaller] = found
        return smaller in errors

    table = shrunk(table, still_fails, subject)
    cause = errors[table]
    code = as_code(table) if len(table) <= MOST_PRINTED else f"data = error.data  # {table!r}"
    verdict = AssertionError(
        f"{subject.strategy!r} breaks the law {law.name!r}: {law.statement}\n\n"
        f"{'' if type(cause) is AssertionError else f'{type(cause).__name__}: '}{cause}\n\n"
        f"To see it again, call LAWS[{law.name!r}](strategy, data) on this table:\n\n{code}"
    )
    verdict.data = table  # type: ignore[attr-defined]
    verdict.__cause__ = None if type(cause) is AssertionError else cause
    return verdict
