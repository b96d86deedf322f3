"""Rules and lists of rules, and a tree as such a list."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, overload

from dtree_fp.data.errors import DataError
from dtree_fp.data.lazy import Cached, cached_property
from dtree_fp.data.schema import Schema
from dtree_fp.model.bulk import collector_paused, unchecked
from dtree_fp.model.conditions import Condition, Interval, Levels, both, check_fits
from dtree_fp.model.counts import check_counts
from dtree_fp.model.coverage import is_partition
from dtree_fp.model.display import Displayed, rule_frame, rule_text
from dtree_fp.model.nodes import Branch, Counted, Node, Tally, checked_tally
from dtree_fp.model.tree import Tree, check_summary

if TYPE_CHECKING:
    from dtree_fp.model.decider import Decider

Conditions: TypeAlias = tuple[tuple[str, Condition], ...]


@dataclass(frozen=True, slots=True)
class Rule(Counted):
    """If every ``(feature, condition)`` pair holds, the prediction. A feature has at most one condition.

    ``weight``, ``error`` and ``tally`` describe the training rows that the rule decided, as a leaf's do.
    Where there were none, ``prior`` holds the counts that its probabilities come from.
    """

    conditions: Conditions
    prediction: Any
    weight: float = 0
    error: float = 0
    tally: Tally = ()
    prior: Tally = field(default=(), repr=False)

    def __post_init__(self) -> None:
        pairs = self.conditions.items() if isinstance(self.conditions, Mapping) else self.conditions
        merged: dict[str, Condition] = {}
        for pair in pairs:
            match pair:
                case (str(feature), Interval() | Levels() as condition):
                    merged = narrowed(merged, feature, condition)
                case _:
                    raise DataError(f"A rule got {pair!r}; pass (feature, Interval or Levels) pairs.")
        object.__setattr__(self, "conditions", tuple(merged.items()))
        object.__setattr__(self, "prior", checked_tally(self.prior))
        self._check_summary()

    @property
    def support(self) -> float:
        """The weight of the training rows that the rule decided: their number, if they had no weights."""
        return self.weight

    @property
    def confidence(self) -> float | None:
        """The share of its support that the rule got right. None in regression, or with no rows to go by."""
        counts = dict(self.tally or self.prior)
        return counts.get(self.prediction, 0) / sum(counts.values()) if counts else None

    def __str__(self) -> str:
        return rule_text(self)


@dataclass(frozen=True)
class RuleSet(Displayed, Cached, Sequence[Rule]):
    """Rules in order: the first that matches a row decides it, and some rule always matches.

    So either the last rule has no conditions, or the rules never overlap and leave no gap, as a tree's do.
    """

    rules: tuple[Rule, ...]
    schema: Schema

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", tuple(self.rules))
        if not isinstance(self.schema, Schema) or not all(isinstance(rule, Rule) for rule in self.rules):
            raise DataError("A RuleSet takes a sequence of Rule values, and then a Schema.")
        for rule in self.rules:
            check_summary(self.schema, rule, rule.prior)
            for name, condition in rule.conditions:
                check_fits(self.schema.feature(name), condition)
        check_counts("Rule", self.rules)
        if not self.rules or (self.rules[-1].conditions and not self.disjoint):
            raise DataError("These rules may leave a row unmatched; end with a rule that has no conditions.")

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Rule, ...]: ...
    def __getitem__(self, index: int | slice) -> Rule | tuple[Rule, ...]:
        return self.rules[index]

    @cached_property
    def disjoint(self) -> bool:
        """Whether every row matches exactly one rule, so that their order is of no account."""
        return is_partition(rule.conditions for rule in self.rules)

    def to_frame(self, backend: str = "pandas") -> Any:
        """A row for each rule, in a ``"pandas"``, ``"polars"`` or ``"pyarrow"`` frame."""
        return rule_frame(self, backend)

    @cached_property
    def decider(self) -> "Decider":
        """What `predict` runs."""
        from dtree_fp.model.decider import rules_decider

        return rules_decider(self.rules, self.schema)


Model: TypeAlias = Tree | RuleSet


def checked_model(model: Any) -> Model:
    """The argument of a function that takes a tree or rules."""
    if not isinstance(model, Tree | RuleSet):
        raise DataError(
            f"Got a {type(model).__name__} where a model belongs; pass a Tree or a RuleSet, "
            "as dt.fit and dt.learn_rules return."
        )
    return model


def narrowed(conditions: Mapping[str, Condition], feature: str, condition: Condition) -> dict[str, Condition]:
    """A conjunction with one more condition, merged with the one that the feature has already."""
    return {
        **conditions,
        feature: both(conditions[feature], condition) if feature in conditions else condition,
    }


def to_rules(model: Model) -> RuleSet:
    """A rule for each leaf, from left to right, with each feature's conditions merged."""
    if isinstance(model := checked_model(model), RuleSet):
        return model
    with collector_paused():
        rules = tuple(path_rules(model.root, lambda branch, depth: range(len(branch.children))))
    return unchecked(RuleSet, rules, model.schema)


def path_rules(root: Node, follow: Any) -> Iterable[Rule]:
    """The rules of the leaves that are reached by taking the children ``follow(branch, depth)``."""
    pending: list[tuple[Node, int, dict[str, Condition], Tally]] = [(root, 0, {}, ())]
    while pending:
        node, depth, conditions, prior = pending.pop()
        if isinstance(node, Branch):
            feature, tests = node.split.feature, node.split.conditions
            pending += [
                (node.children[at], depth + 1, narrowed(conditions, feature, tests[at]), node.tally or prior)
                for at in reversed(follow(node, depth))
            ]
        else:
            summary = node.prediction, node.weight, node.error, node.tally
            yield unchecked(Rule, tuple(conditions.items()), *summary, standby(node, prior))


def standby(node: Counted, inherited: Tally) -> Tally:
    """The counts that stand in for a leaf without rows: those above it, if they bear its prediction out."""
    if node.tally or not inherited:
        return ()
    counts = dict(inherited)
    return inherited if counts.get(node.prediction, 0) >= max(counts.values()) * (1 - 1e-9) else ()
