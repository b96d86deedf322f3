"""`dt.learn_rules` against JRip and wittgenstein, and the time that the rules of a large tree take.

The first two tables need the folder that DTREE_FP_REFERENCE names. JRip needs Java and WEKA_JAR.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import weka
from tables import REFERENCE, oracles, rule_measures
from timing import heading, row, timed

import dtree_fp as dt


def quality(train, test):
    heading("set", "accuracy", "JRip", "conditions", "JRip")
    rows = []
    for name, (their_accuracy, their_size) in rule_measures.jrip_results(REFERENCE).items():
        rules = dt.learn_rules(data := train if name == "adult" else oracles.load(REFERENCE, name))
        if name == "adult":
            accuracy = 100 * dt.evaluate(rules, test).accuracy
        else:
            accuracy = np.mean([rule_measures.cross_validated_accuracy(data, seed) for seed in range(3)])
        rows.append((accuracy, their_accuracy, rule_measures.condition_count(rules), their_size))
        row(name, f"{accuracy:.2f}", *rows[-1][1:])
    row("mean", *(f"{mean:.2f}" for mean in np.mean(rows, axis=0)))


def wittgenstein_seconds(data):
    import wittgenstein

    frame = pd.DataFrame({name: data.column(name) for name in data.schema.names})
    texts = [feature.name for feature in data.schema.features if feature.has_levels]
    frame[texts] = frame[texts].fillna("?").astype(object)
    rare = int(np.bincount(data.y).argmin())
    with warnings.catch_warnings(action="ignore"):
        return timed(lambda: wittgenstein.RIPPER(random_state=0).fit(frame, list(data.y), pos_class=rare))[0]


def speed(train):
    heading("peer on adult", "its seconds", "`learn_rules`", "times as fast")
    ours = timed(partial(dt.learn_rules, train), 3)[0]
    peers = {"wittgenstein": wittgenstein_seconds}
    if weka.INSTALLED:
        peers["JRip"] = partial(weka.build_seconds, "rules.JRip")
    for name, seconds_of in peers.items():
        theirs = seconds_of(train)
        row(name, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}")


def proportion():
    heading("leaves", "conditions", "left by `simplify`", "`to_rules`, µs each", "`simplify`, µs each")
    draws = np.random.default_rng(0)
    for rows in (6_000, 25_000, 100_000):
        tree = dt.fit(dt.dataset(draws.normal(size=(rows, 10)), draws.integers(2, size=rows)))
        extracting, rules = timed(partial(dt.to_rules, tree))
        simplifying, simple = timed(partial(dt.simplify, rules))
        size = rule_measures.condition_count(rules)
        each = (f"{1e6 * seconds / size:.1f}" for seconds in (extracting, simplifying))
        row(len(rules), size, rule_measures.condition_count(simple), *each)


def main():
    if REFERENCE:
        train, test = (oracles.load(REFERENCE, f"adult.{part}") for part in ("train", "test"))
        quality(train, test)
        speed(train)
    proportion()


if __name__ == "__main__":
    main()
