"""`dt.learn_rules` against JRip and wittgenstein, and the time that the rules of a large tree take.

The first two tables need the folder that DTREE_FP_REFERENCE names. JRip needs Java and WEKA_JAR.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import dtree_fp as dt

sys.path.insert(0, str(Path(__file__).parents[1]))
from oracles import load
from rule_measures import condition_count, cross_validated_accuracy, jrip_results

WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")


def show(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    show(*cells)
    print("|---" * len(cells) + "|")


def timed(job, *arguments):
    start = time.perf_counter()
    result = job(*arguments)
    return time.perf_counter() - start, result


def quality(reference, train, test):
    heading("set", "accuracy", "JRip", "conditions", "JRip")
    rows = []
    for name, (their_accuracy, their_size) in jrip_results(reference).items():
        rules = dt.learn_rules(data := train if name == "adult" else load(reference, name))
        if name == "adult":
            accuracy = 100 * dt.evaluate(rules, test).accuracy
        else:
            accuracy = np.mean([cross_validated_accuracy(data, seed) for seed in range(3)])
        rows.append((accuracy, their_accuracy, condition_count(rules), their_size))
        show(name, f"{accuracy:.2f}", *rows[-1][1:])
    show("mean", *(f"{mean:.2f}" for mean in np.mean(rows, axis=0)))


def as_arff(data):
    """Levels and classes go by their numbers, so that nothing needs quoting."""

    def kind(levels):
        return "{" + ",".join(map(str, range(len(levels)))) + "}" if levels else "numeric"

    kinds = [*(kind(feature.levels) for feature in data.schema.features), kind(data.schema.classes)]
    header = "".join(f"@attribute x{at} {each}\n" for at, each in enumerate(kinds))
    table = pd.DataFrame(np.vstack([data.codes, data.y]).T)
    rows = table.to_csv(header=False, index=False, na_rep="?", float_format="%.17g")
    return f"@relation table\n{header}@data\n{rows}"


def jrip_seconds(data):
    """By Weka's own clock, which leaves out starting Java and reading the file."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "table.arff").write_text(as_arff(data), encoding="utf-8")
        command = ["java", "-cp", WEKA_JAR, "weka.classifiers.rules.JRip", "-t", path, "-no-cv"]
        report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return float(re.search(r"Time taken to build model: ([\d.]+)", report)[1])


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
    ours = min(timed(dt.learn_rules, train)[0] for _ in range(3))
    peers = {"wittgenstein": wittgenstein_seconds}
    if shutil.which("java") and Path(WEKA_JAR).exists():
        peers["JRip"] = jrip_seconds
    for name, seconds_of in peers.items():
        theirs = seconds_of(train)
        show(name, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}")


def proportion():
    heading("leaves", "conditions", "left by `simplify`", "`to_rules`, µs each", "`simplify`, µs each")
    draws = np.random.default_rng(0)
    for rows in (6_000, 25_000, 100_000):
        tree = dt.fit(dt.dataset(draws.normal(size=(rows, 10)), draws.integers(2, size=rows)))
        extracting, rules = timed(dt.to_rules, tree)
        simplifying, simple = timed(dt.simplify, rules)
        size = condition_count(rules)
        each = (f"{1e6 * seconds / size:.1f}" for seconds in (extracting, simplifying))
        show(len(rules), size, condition_count(simple), *each)


def main():
    if folder := os.environ.get("DTREE_FP_REFERENCE"):
        train, test = (load(Path(folder), f"adult.{part}") for part in ("train", "test"))
        quality(Path(folder), train, test)
        speed(train)
    proportion()


if __name__ == "__main__":
    main()
