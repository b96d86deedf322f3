"""Trees and rules as text for people."""

from collections.abc import Iterator

from dtree_fp.data.schema import Schema
from dtree_fp.export.wording import condition_text, mentions_missing, outcome_text, value_text
from dtree_fp.model.conditions import Levels
from dtree_fp.model.nodes import Branch, Node
from dtree_fp.model.rules import Model, Rule, RuleSet, checked_model
from dtree_fp.model.tree import Tree

# Past this depth a line gives its depth as a number, or the text would grow with the depth squared.
DEEPEST_INDENT = 40


def to_text(model: Model) -> str:
    """A tree with a line for each branch, or a line for each rule. ``print(model)`` shows the same.

    A prediction is followed by the weight of its training rows and by their error.
    """
    model = checked_model(model)
    return "\n".join(_tree_lines(model) if isinstance(model, Tree) else _rule_lines(model))


def rule_to_text(rule: Rule) -> str:
    """One rule, apart from its schema."""
    regression = type(rule.prediction) is float and not rule.tally and not rule.prior
    outcome = outcome_text(rule, regression)
    return f"if {premise_text(rule)} then {outcome}" if rule.conditions else f"otherwise {outcome}"


def premise_text(rule: Rule, schema: Schema | None = None, overlaps: bool = False) -> str:
    """A rule's conditions, joined by "and". If it ``overlaps``, later rules take what it does not."""
    parts = []
    for name, condition in rule.conditions:
        # There, naming only the known levels of a complement would send a reader's unseen level onwards.
        literal = overlaps and isinstance(condition, Levels) and condition.complement
        words = condition_text(name, condition, None if literal or schema is None else schema.feature(name))
        parts.append(f"({words})" if mentions_missing(condition) and len(rule.conditions) > 1 else words)
    return " and ".join(parts)


def premises(rules: RuleSet) -> list[str]:
    """The words for each rule's conditions; empty for a rule that has none."""
    return [premise_text(rule, rules.schema, overlaps=not rules[-1].conditions) for rule in rules]


def _rule_lines(rules: RuleSet) -> Iterator[str]:
    target, regression = value_text(rules.schema.target), not rules.schema.classes
    width = len(str(len(rules) - 1))
    for number, (rule, premise) in enumerate(zip(rules, premises(rules), strict=True)):
        opening = f"if {premise} then" if premise else "otherwise" if number else "always"
        yield f"{number:>{width}}. {opening} {target} = {outcome_text(rule, regression)}"


def _tree_lines(tree: Tree) -> Iterator[str]:
    regression = not tree.schema.classes
    if not isinstance(tree.root, Branch):
        yield outcome_text(tree.root, regression)
        return
    pending: list[tuple[Node, int, str]] = [(tree.root, -1, "")]
    while pending:
        node, depth, words = pending.pop()
        indent = "|   " * depth if depth <= DEEPEST_INDENT else f"{'|   ' * DEEPEST_INDENT}[depth {depth}] "
        if not isinstance(node, Branch):
            yield f"{indent}{words}: {outcome_text(node, regression)}"
            continue
        if words:
            yield indent + words
        feature = tree.schema.feature(node.split.feature)
        for condition, child in zip(node.split.conditions[::-1], node.children[::-1], strict=True):
            pending.append((child, depth + 1, condition_text(feature.name, condition, feature)))
