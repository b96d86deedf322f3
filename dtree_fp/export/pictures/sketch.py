"""The part of a model that a picture shows, in words. Says nothing of positions or colours."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import inf
from numbers import Integral
from typing import Any, TypeAlias

from dtree_fp.data.errors import DataError
from dtree_fp.data.schema import Schema
from dtree_fp.export.text import premises
from dtree_fp.export.wording import condition_text, prediction_text, value_text, weight_text
from dtree_fp.model.nodes import Branch, Counted, Node, pool
from dtree_fp.model.rules import Model, RuleSet, checked_model
from dtree_fp.model.tree import Tree, leaves

# What still reads well in a notebook or on a slide.
READABLE_LEAVES = 32
READABLE_DEPTH = 6

# By the key of each opened branch: the positions of the children to show, each with its own key.
Opened: TypeAlias = dict[int, dict[int, int]]


@dataclass(frozen=True, slots=True)
class Stage:
    """A node with the ``words`` on the edge from its ``parent``, which is a position in the sketch.

    An ``end`` has nothing drawn below it, though it may stand for ``hidden`` leaves or rules. A rule has
    a ``number``. ``names`` are the features that the words mention.
    """

    node: Counted
    words: str = "all rows"
    parent: int = 0
    depth: int = 0
    end: bool = True
    hidden: int = 0
    number: int | None = None
    names: tuple[str, ...] = ()

    @property
    def is_leaf(self) -> bool:
        return self.end and not self.hidden


@dataclass(frozen=True, slots=True)
class Sketch:
    """Stages, each before its children. ``size`` counts the leaves or rules of the whole model."""

    stages: tuple[Stage, ...]
    schema: Schema
    size: int
    of_rules: bool = False

    @property
    def title(self) -> str:
        return value_text(self.schema.target)

    @property
    def caption(self) -> str:
        """What the model is, and how much of it is left out."""
        whole = f"{'A list' if self.of_rules else 'A tree'} of {self.amount(self.size)}."
        if self.of_rules and self.size > 1:
            whole += " The first that matches decides."
        hidden = sum(stage.hidden for stage in self.stages)
        return f"{whole} Cut to fit: {self.amount(hidden)} not shown." if hidden else whole

    def amount(self, number: int) -> str:
        one, several = ("rule", "rules") if self.of_rules else ("leaf", "leaves")
        return f"{number:,} {one if number == 1 else several}"

    def share(self, node: Counted) -> float:
        """The part of all training rows that reached a node."""
        total = self.stages[0].node.weight
        return min(node.weight / total, 1) if total else 0

    def traffic(self, node: Counted) -> str:
        """``42% (146)``; nothing for a model that has no counts."""
        if not self.stages[0].node.weight:
            return ""
        return f"{share_text(self.share(node))} ({weight_text(node.weight)})"

    def prediction(self, node: Counted) -> str:
        return prediction_text(node, not self.schema.classes)

    def verdict(self, stage: Stage) -> str:
        """What a node predicts, or what it stands for."""
        return self.amount(stage.hidden) if stage.hidden else self.prediction(stage.node)

    def remark(self, stage: Stage) -> str:
        """What stands below a verdict: how well it does."""
        node = stage.node
        if stage.hidden:
            return "not shown"
        if not node.weight:
            return "no training rows" if self.stages[0].node.weight else ""
        if not self.schema.classes:
            return f"RMSE {float(f'{(node.error / node.weight) ** 0.5:.3g}'):g}"
        right = f"{weight_text(max(node.weight - node.error, 0))} right"
        return f"{right}, {weight_text(node.error)} wrong" if node.error else right

    def tooltip(self, stage: Stage) -> str:
        """The condition and the verdict, then the count of every class."""
        return f"{stage.words}\n→ {self.verdict(stage)}\n{counts_text(stage.node)}".rstrip()


def counts_text(node: Counted) -> str:
    """A line for each class that is present."""
    return "\n".join(f"{value_text(label)}: {weight_text(weight)}" for label, weight in node.tally)


def share_text(share: float) -> str:
    """A percentage that is 0 or 100 only if that is exact."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.99 < share < 1 - 1e-9:
        return ">99%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def checked_limit(value: Any, name: str) -> float:
    """A limit on what is shown, where None is no limit."""
    if value is None:
        return inf
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise DataError(f"Got {name}={value!r}; pass a whole number, 1 or more, or None to show everything.")
    return int(value)


def sketch_of(model: Model, max_leaves: int | None, max_depth: int | None) -> Sketch:
    """A tree's heaviest branches, or a list's first rules, with at most ``max_leaves`` ends."""
    ends, depth = checked_limit(max_leaves, "max_leaves"), checked_limit(max_depth, "max_depth")
    if isinstance(model := checked_model(model), RuleSet):
        return Sketch(tuple(_rule_stages(model, ends)), model.schema, len(model), of_rules=True)
    stages = tuple(_tree_stages(model, _open_heaviest(model.root, ends, depth)))
    return Sketch(stages, model.schema, sum(stage.hidden or stage.end for stage in stages))


def _rule_stages(rules: RuleSet, ends: float) -> Iterator[Stage]:
    shown = len(rules) if len(rules) <= ends else int(ends) - 1
    yield Stage(pool(rules.rules), end=False)
    for number, premise in enumerate(premises(rules)[:shown]):
        rule, words = rules[number], premise or ("otherwise" if number else "always")
        yield Stage(rule, words, depth=1, number=number, names=tuple(name for name, _ in rule.conditions))
    if rest := rules[shown:]:
        yield Stage(pool(rest), f"rules {shown} to {len(rules) - 1}", depth=1, hidden=len(rest))


def _open_heaviest(root: Node, ends: float, max_depth: float) -> Opened:
    """Open branches while there is room. Nodes go by keys, since one node may stand in many places."""
    opened: Opened = {}
    keys, room = count(1), ends - 1
    waiting: list[tuple[float, int, int, Node]] = [(0, 0, 0, root)]
    while waiting and room:
        _, key, depth, node = heapq.heappop(waiting)
        if isinstance(node, Branch) and depth < max_depth:
            opened[key] = {at: next(keys) for at in _heaviest(node.children, room + 1)}
            room -= min(len(node.children) - 1, room)
            for at, child_key in opened[key].items():
                heapq.heappush(waiting, (-node.children[at].weight, child_key, depth + 1, node.children[at]))
    return opened


def _heaviest(children: Sequence[Node], places: float) -> Sequence[int]:
    """The children to show, in order. If not all fit, one place is kept for the rest together."""
    everyone = range(len(children))
    if len(children) <= places:
        return everyone
    return sorted(heapq.nlargest(int(places) - 1, everyone, key=lambda at: children[at].weight))


def _tree_stages(tree: Tree, opened: Opened) -> Iterator[Stage]:
    pending: list[tuple[int, Stage]] = [(0, _stage(tree.root, 0 in opened))]
    for position in count():
        if not pending:
            return
        key, stage = pending.pop()
        yield stage
        if isinstance(stage.node, Branch) and not stage.end:
            below = {"parent": position, "depth": stage.depth + 1}
            pending += reversed(list(_children(stage.node, tree.schema, opened[key], opened, below)))


def _children(
    branch: Branch, schema: Schema, shown: dict[int, int], opened: Opened, place: dict[str, Any]
) -> Iterator[tuple[int, Stage]]:
    feature = schema.feature(branch.split.feature)
    place = {**place, "names": (feature.name,)}
    for at, key in shown.items():
        words = condition_text(feature.name, branch.split.conditions[at], feature)
        yield key, _stage(branch.children[at], key in opened, words=words, **place)
    if rest := tuple(child for at, child in enumerate(branch.children) if at not in shown):
        words = f"{len(rest):,} other branches of {value_text(feature.name)}"
        yield -1, Stage(pool(rest), words, hidden=sum(len(leaves(child)) for child in rest), **place)


def _stage(node: Node, is_open: bool, **details: Any) -> Stage:
    hidden = len(leaves(node)) if isinstance(node, Branch) and not is_open else 0
    return Stage(node, end=not is_open, hidden=hidden, **details)
