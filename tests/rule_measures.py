"""The size of a list of rules, and what Weka's JRip reached on the reference sets."""

import csv

import dtree_fp as dt


def condition_count(rules):
    """Each bound of an interval and each listed level counts, as JRip would need a condition for it."""
    return sum(
        max(1, len(test.levels) if isinstance(test, dt.Levels) else 2 - [test.low, test.high].count(None))
        for rule in rules
        for _, test in rule.conditions
    )


def jrip_results(reference):
    """The accuracy in percent and the number of conditions, for each set."""
    with open(reference / "rules.csv", encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["learner"] == "JRip"]
    return {row["dataset"]: (float(row["accuracy"]), int(row["conditions"])) for row in rows}


def cross_validated_accuracy(data, seed=0):
    """In percent, over ten folds."""
    right = sum(
        (dt.predict(dt.learn_rules(train), test) == test.labels).sum()
        for train, test in dt.folds(data, 10, seed)
    )
    return 100 * right / len(data)
