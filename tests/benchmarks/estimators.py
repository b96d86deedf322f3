"""The time of the estimators over that of dt.fit and dt.predict, on the same arrays."""

from timeit import Timer

import numpy as np

import dtree_fp as dt
from dtree_fp.sklearn import TreeClassifier, TreeRegressor

ROUNDS = 7


def ratio(ours, plain):
    """The best of several rounds, taken in turn so that a busy spell slows both."""
    timers = Timer(ours), Timer(plain)
    calls = max(1, int(0.05 / min(timers[1].repeat(2, 1))))
    best = np.min([[timer.timeit(calls) for timer in timers] for _ in range(ROUNDS)], axis=0)
    return best[0] / best[1]


def ratios(kind, rows):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 10))
    y = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=rows)
    y = y if kind is TreeRegressor else (y > 0).astype(int)
    estimator = kind(stop=dt.max_depth(8)).fit(X, y)
    return (
        ratio(lambda: estimator.fit(X, y), lambda: dt.fit(dt.dataset(X, y), stop=estimator.stop)),
        ratio(lambda: estimator.predict(X), lambda: dt.predict(estimator.model_, X)),
    )


def main():
    print("| estimator | rows | time of `fit` over `dt.fit` | time of `predict` over `dt.predict` |")
    print("|---|---|---|---|")
    for kind in (TreeClassifier, TreeRegressor):
        for rows in (100_000, 10_000, 150):
            fitting, predicting = ratios(kind, rows)
            print(f"| `{kind.__name__}` | {rows:,} | {fitting:.2f} | {predicting:.2f} |")


if __name__ == "__main__":
    main()
