"""The time of the estimators over that of dt.fit and dt.predict, on the same arrays."""

import numpy as np
from timing import heading, in_turns, row

import dtree_fp as dt
from dtree_fp.sklearn import TreeClassifier, TreeRegressor


def ratio(ours, plain):
    mine, other = in_turns(ours, plain, rounds=5, seconds=0.1)
    return mine / other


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
    heading("estimator", "rows", "time of `fit` over `dt.fit`", "time of `predict` over `dt.predict`")
    for kind in (TreeClassifier, TreeRegressor):
        for rows in (100_000, 10_000, 150):
            row(f"`{kind.__name__}`", f"{rows:,}", *(f"{each:.2f}" for each in ratios(kind, rows)))


if __name__ == "__main__":
    main()
