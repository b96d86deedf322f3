"""Untuned CART beside scikit-learn with ``ccp_alpha`` tuned by cross-validation, on the same outer folds."""

import numpy as np
import tables
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier
from timing import heading, row

import dtree_fp as dt


def one_hot(data):
    pairs = zip(data.schema.features, data.codes, strict=True)
    return np.column_stack([c[:, None] == np.arange(len(f.levels)) if f.has_levels else c for f, c in pairs])


def tuned(x, y):
    alphas = np.unique(
        DecisionTreeClassifier(random_state=0).cost_complexity_pruning_path(x, y).ccp_alphas.clip(0)
    )
    # Up to 20 of the path's alphas, closest together where the trees are small; ties go to the smaller tree.
    picked = alphas[::-1][np.unique(np.geomspace(1, len(alphas), 20).round().astype(int)) - 1]
    folds = KFold(10, shuffle=True, random_state=0)
    return GridSearchCV(
        DecisionTreeClassifier(random_state=0), {"ccp_alpha": picked}, cv=folds, n_jobs=-1
    ).fit(x, y)


def measure(train, test):
    tree, peer = dt.fit(train, dt.CART), tuned(one_hot(train), train.y)
    accuracies = dt.evaluate(tree, test).accuracy, peer.score(one_hot(test), test.y)
    return *(100 * each for each in accuracies), len(dt.leaves(tree)), peer.best_estimator_.get_n_leaves()


def splits(name, data):
    if name == "adult.train":
        return [(data, tables.oracles.load(tables.REFERENCE, "adult.test"))]
    # In a tiny table one row is worth several points, so its folds are drawn ten times.
    return [pair for seed in range(10 if len(data) < 100 else 1) for pair in dt.folds(data, seed=seed)]


def main():
    if not tables.REFERENCE:
        print("Needs DTREE_FP_REFERENCE.")
        return
    heading("table", "accuracy", "scikit-learn's", "leaves", "scikit-learn's")
    results = []
    for name, entry in tables.oracles.manifest(tables.REFERENCE).items():
        if entry["task"] == "classification" and name != "adult.test":
            data = tables.oracles.load(tables.REFERENCE, name)
            pairs = splits(name, data)
            results.append(
                np.average([measure(*pair) for pair in pairs], 0, [len(test) for _, test in pairs])
            )
            row(name, *results[-1])
    row("**mean**", *(f"{each:.2f}" for each in np.mean(results, axis=0)))


if __name__ == "__main__":
    main()
