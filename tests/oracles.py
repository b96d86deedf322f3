"""Reading the reference data, and the trees that other programs printed."""

import csv
import gzip
import json
import re

import dtree_fp as dt


def manifest(reference):
    return json.loads((reference / "data" / "manifest.json").read_text(encoding="utf-8"))


def load(reference, name, columns=None):
    """A reference set, with the levels and classes that its manifest declares."""
    entry = manifest(reference)[name]
    path = reference / "data" / entry["file"]
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    text = {*entry["categorical"], *([entry["target"]] if entry["task"] == "classification" else [])}
    table = {
        column: [None if cell == "" else cell if column in text else float(cell) for cell in cells]
        for column, cells in zip(header, zip(*rows, strict=True), strict=True)
    }
    table = {column: table[column] for column in [*(columns or header[:-1]), entry["target"]]}
    return dt.dataset(
        table, categorical=entry["categorical"], classes=entry.get("classes"), task=entry["task"]
    )


def branch_lines(tree):
    """(depth, feature, operator, value, child) for each branch of a tree of cuts and multiway splits."""

    def lines(node, below):
        feature = tree.schema.feature(node.split.feature)
        if feature.has_levels:
            tests = [("=", level) for level in feature.levels]
        else:
            tests = [(sign, node.split.conditions[0].high) for sign in ("<=", ">")]
        return [
            line
            for test, child, deeper in zip(tests, node.children, below, strict=True)
            for line in [(0, feature.name, *test, child), *((depth + 1, *rest) for depth, *rest in deeper)]
        ]

    return dt.fold(tree, lambda leaf: [], lines)


def printed_lines(lines):
    """(depth, feature, operator, value, label, weight) for each line of a tree as J48 prints it."""
    pattern = re.compile(r"((?:\|   )*)(.+?) (=|<=|>) (.+?)(?:: (.+?)(?: \(([\d.]+)(?:/[\d.]+)?\))?)?")
    found = [pattern.fullmatch(line).groups() for line in lines if line.strip()]
    return [(len(indent) // 4, *rest) for indent, *rest in found]


def differences(tree, lines, thresholds=True):
    """Where a tree departs from a printed one."""
    ours, theirs = branch_lines(tree), printed_lines(lines)
    if len(ours) != len(theirs):
        return [f"{len(ours)} branches against {len(theirs)}"]
    found = []
    for (*test, value, child), (*their_test, their_value, label, weight) in zip(ours, theirs, strict=True):
        same_value = (
            value == their_value
            if test[2] == "="
            else not thresholds or abs(value - float(their_value)) < 1e-6
        )
        same_label = label == (child.prediction if isinstance(child, dt.Leaf) else None)
        same_weight = weight is None or abs(child.weight - float(weight)) < 0.011
        if not (test == their_test and same_value and same_label and same_weight):
            found.append(f"{test} {value} against {their_test} {their_value} {label} {weight}")
    return found
