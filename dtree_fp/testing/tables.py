"""Tables to test on: small ones that hypothesis draws and shrinks, and larger seeded ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st

from dtree_fp.data.arrays import Floats
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError, listing
from dtree_fp.data.schema import MICROSECONDS_A_DAY, Feature, Schema, Task

KINDS = ("number", "category", "boolean", "ordinal", "date", "datetime")

LARGEST = float(np.finfo(np.float64).max)
EXTREMES = (
    *(0.0, -0.0, 5e-324, -5e-324, 1e-7, 0.1, 0.3, 0.1 + 0.2, 1.0, math.nextafter(1, 2), 20180131.0),
    *(20180132.0, 2.0**53, 2.0**53 + 2, 1e22, 1e23, LARGEST, -LARGEST, math.inf, -math.inf),
)
SMALL = range(6)
TENTHS = tuple(tenths / 10 for tenths in sorted(range(-30, 31), key=abs))

Pool = Sequence[float]
"""The values that one column of one table may hold, the plainest first."""


def datasets(
    *,
    consistent: bool = False,
    kinds: Sequence[str] = KINDS,
    missing: bool = True,
    weights: bool | Literal["whole"] = True,
    task: Task | None = "classification",
    classes: int = 4,
    extreme: bool = True,
    min_rows: int = 1,
    max_rows: int = 24,
    features: Mapping[str, Sequence[str]] | None = None,
    summed: Sequence[str] = (),
) -> st.SearchStrategy[Dataset]:
    """Small tables with many ties, which shrink to a few rows of small whole numbers.

    In a ``consistent`` one, rows that agree on every feature have one target. ``task=None`` draws both tasks,
    and ``classes`` is the most that there are. ``extreme`` allows infinities, neighbouring floats, and
    targets and weights of any scale. Each table has the ``features`` that you name, each of one of the kinds
    that you list for it, and an ignored column of zeros and ones for each name in ``summed``.
    """
    named = dict(features or {})
    for wanted in (kinds, *named.values()):
        if not wanted or not set(wanted) <= set(KINDS):
            raise DataError(f"datasets got the kinds {wanted!r}; pass a list of some of {listing(KINDS)}.")
    if task not in (None, "classification", "regression"):
        raise DataError(f"datasets got task={task!r}; pass 'classification', 'regression' or None for both.")
    if weights not in (True, False, "whole"):
        raise DataError(f"datasets got weights={weights!r}; pass True, False or 'whole'.")
    if classes < 2 or not 1 <= min_rows <= max_rows:
        raise DataError("datasets needs 2 or more classes, and 1 <= min_rows <= max_rows.")
    choices = {name: kinds for name in ("x0", "x1", "x2", "x3") if name not in summed} | named
    extras = [name for name in summed if name not in (*named, "y")]

    @st.composite
    def tables(draw: st.DrawFn) -> Dataset:
        regression = task == "regression" or (task is None and draw(st.integers(0, 2)) == 2)
        labels = () if regression else tuple(range(draw(st.integers(2, classes))))
        columns = [draw(_columns(name, options, missing, extreme)) for name, options in choices.items()]
        # Every column is drawn and some are left out, so that shrinking one away shifts no other draw.
        kept = [at for at, name in enumerate(choices) if name in named or draw(st.integers(0, 2))] or [0]
        pools = [
            draw(st.just(labels) if labels else _amounts(extreme)),
            draw(_weights(weights, extreme)),
            *(codes for _, codes in columns),
            *((0, 1) for _ in extras),
        ]
        y, mass, *rest = draw(_cells(pools, min_rows, max_rows))
        schema = Schema(tuple(columns[at][0] for at in kept), "y", labels)
        ignored = dict(zip(extras, rest[len(columns) :], strict=True))
        data = Dataset(schema, np.array(rest)[kept], y, mass, ignored)
        return made_consistent(data) if consistent else data

    return tables()


def feature_of(name: str, kind: str, levels: int = 3) -> Feature:
    """A feature of one of the `KINDS`. An ordinal's levels are not in the order of the alphabet."""
    letters = tuple("abcdefghijklmnop"[:levels])
    match kind:
        case "boolean":
            return Feature(name, "category", (False, True))
        case "category":
            return Feature(name, "category", letters)
        case "ordinal":
            return Feature(name, "ordinal", letters[::-1])
    return Feature(name, kind)  # type: ignore[arg-type]


@st.composite
def _cells(draw: st.DrawFn, pools: list[Pool], min_rows: int, max_rows: int) -> list[Floats]:
    """A column from each pool. A row is one draw, with a byte for each cell, which keeps shrinking quick."""
    # Lists are short by nature, so a floor is drawn first. It shrinks too.
    floor = draw(st.integers(min_rows, max(min_rows, max_rows * 2 // 3)))
    row = st.binary(min_size=len(pools), max_size=len(pools))
    picks = np.array([list(each) for each in draw(st.lists(row, min_size=floor, max_size=max_rows))])
    return [np.array(pool, np.float64).take(at, mode="wrap") for pool, at in zip(pools, picks.T, strict=True)]


@st.composite
def _columns(
    draw: st.DrawFn, name: str, kinds: Sequence[str], missing: bool, extreme: bool
) -> tuple[Feature, Pool]:
    """A feature, and the codes that its cells may hold."""
    kind = draw(st.sampled_from([*kinds, *(each for each in kinds if each in ("number", "category"))]))
    feature = feature_of(name, kind, draw(st.sampled_from([2, 3, 4, 6, 14])))
    usual, rare = _CODES.get(kind, ([range(len(feature.levels))], []))
    codes = draw(_pools(usual, rare if extreme else []))
    gaps = [math.nan] * (len(codes) // 3 + 1) if missing and draw(st.booleans()) else []
    return feature, [codes[0], *gaps, *codes[1:]]


_CODES: dict[str, tuple[list[Pool], list[Any]]] = {
    "number": ([SMALL, (0, 1), TENTHS], [st.sampled_from(EXTREMES), st.floats(allow_nan=False)]),
    "date": ([range(19_000, 19_010)], [st.integers(-719_162, 2_932_896)]),
    "datetime": (
        [[19_000 * MICROSECONDS_A_DAY + hours * 3600 * 10**6 for hours in range(60)]],
        [st.integers(-3, 3), st.integers(-(10**16), 10**17)],
    ),
}


def _pools(fixed: list[Pool], values: list[Any]) -> st.SearchStrategy[Pool]:
    """One of the fixed pools, or some draws from one source of values."""
    drawn = (st.lists(each, min_size=2, max_size=12) for each in values)
    return st.one_of(*map(st.just, fixed), *drawn)


def _amounts(extreme: bool) -> st.SearchStrategy[Pool]:
    if not extreme:
        return _pools([SMALL, TENTHS], [])
    rescaled = [[y * 1e-9 for y in TENTHS], [y * 1e100 for y in TENTHS], [y + 1e9 for y in SMALL]]
    return _pools([SMALL, TENTHS, *rescaled], [st.floats(-1e30, 1e30)])


def _weights(weights: bool | str, extreme: bool) -> st.SearchStrategy[Pool]:
    pools: list[Pool] = [[1], [1], [1, 2, 3]] if weights else [[1]]
    if weights is True:
        pools.append([1, 0.5, 0.25, 2.75])
    if weights is True and extreme:
        pools += [[1, 0.1, 0.2, 0.3, 1 / 3], [1e-30, 2e-30, 3e-30], [1e30, 3e30], [1, 1e3, 1e-20, 1e20]]
    return st.sampled_from(pools)


def made_consistent(data: Dataset) -> Dataset:
    """The table in which each row has the target of the first that agrees with it on every feature."""
    first: dict[tuple[Any, ...], int] = {}
    rows = (tuple(None if code != code else code for code in row) for row in data.codes.T.tolist())
    return replace(data, y=data.y[[first.setdefault(row, at) for at, row in enumerate(rows)]])


def parts_of(data: Dataset, min_rows: int, max_rows: int = 24) -> st.SearchStrategy[Dataset]:
    """Small tables made of the rows of a given one."""
    rows, most = st.integers(0, len(data) - 1), min(max_rows, len(data))
    floors = st.integers(min(min_rows, most), most)
    return floors.flatmap(lambda n: st.lists(rows, min_size=n, max_size=most, unique=True)).map(data.take)


def enlarged(data: Dataset, rows: int, seed: int = 0) -> Dataset:
    """A larger table like this one, whose target follows the features in part.

    It has the same schema, weights and summed values, and gaps in the same columns.
    """
    draws = np.random.default_rng(seed)
    like = data.take(draws.integers(len(data), size=rows))
    codes = np.array([_random_codes(feature, rows, draws) for feature in data.schema.features])
    signal = np.sin(codes * draws.uniform(0.2, 3, (len(codes), 1)) / (codes.std(axis=1)[:, None] + 1e-9))
    amounts = signal.sum(axis=0) + draws.normal(0, draws.choice([0.01, 0.3, 3]), rows)
    codes[np.isnan(data.codes).any(axis=1, keepdims=True) & (draws.random(codes.shape) < 0.1)] = np.nan
    classes = len(data.schema.classes)
    y = amounts.argsort().argsort() * classes // rows if classes else amounts.round(2)
    return replace(like, codes=codes, y=y)


def _random_codes(feature: Feature, rows: int, draws: np.random.Generator) -> Floats:
    distinct = len(feature.levels) or draws.choice([7, rows // 8 + 2, 10 * rows])
    codes: Floats = draws.integers(distinct, size=rows) / (10 if feature.kind == "number" else 1)
    return codes
