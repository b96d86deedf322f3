"""Decision trees and rules as immutable values, learned by strategies that compose."""

from dtree_fp.data.build import dataset
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError, StrategyError
from dtree_fp.data.files.read import read
from dtree_fp.data.folds import folds
from dtree_fp.data.schema import Feature, Schema
from dtree_fp.export.expression import to_expr
from dtree_fp.export.loading import from_json
from dtree_fp.export.pictures.dot import to_dot
from dtree_fp.export.pictures.page import to_html
from dtree_fp.export.pictures.svg import to_svg
from dtree_fp.export.python import to_python
from dtree_fp.export.saving import to_json
from dtree_fp.export.sql import to_sql
from dtree_fp.export.text import to_text
from dtree_fp.grow.protocols.candidates import Candidates
from dtree_fp.grow.protocols.impurity import Impurity
from dtree_fp.grow.protocols.pruner import Pruner
from dtree_fp.grow.protocols.scorer import Scorer
from dtree_fp.grow.protocols.splitter import Splitter
from dtree_fp.grow.protocols.stop import MissingPolicy, Stop
from dtree_fp.learner import (
    C45,
    CART,
    DEFAULT,
    ID3,
    TREEPREDICT,
    Learner,
    ScoredSplit,
    fit,
    prune,
    regrow,
    score_splits,
)
from dtree_fp.model.conditions import Interval, Levels
from dtree_fp.model.edit import collapse, recount
from dtree_fp.model.evaluate import Evaluation, evaluate
from dtree_fp.model.nodes import Branch, Leaf
from dtree_fp.model.predict import explain, predict, predict_one, predict_proba, rule_numbers
from dtree_fp.model.rules import Rule, RuleSet, to_rules
from dtree_fp.model.split import Split, cut, group
from dtree_fp.model.tree import Tree, depth, fold, leaves
from dtree_fp.rules.growing import foil_gain
from dtree_fp.rules.learn import learn_rules
from dtree_fp.rules.simplify import simplify
from dtree_fp.strategies.complexity import PruningStep, cost_complexity, cross_validated, pruning_path
from dtree_fp.strategies.costs import importances
from dtree_fp.strategies.impurities import entropy, gini, impurity, misclassification, variance, xlogx
from dtree_fp.strategies.missing import best_side, fractional
from dtree_fp.strategies.pessimistic import pessimistic
from dtree_fp.strategies.pruners import bottom_up, merge_redundant, pruner, reduced_error
from dtree_fp.strategies.scorers import (
    by_task,
    c45_choice,
    feature_cost,
    gain,
    gain_ratio,
    scorer,
    split_info,
)
from dtree_fp.strategies.splitters import NodeColumn, multiway, one_vs_rest, splitter
from dtree_fp.strategies.stops import (
    c45_side,
    holdout,
    max_depth,
    max_leaves,
    min_gain,
    min_leaf,
    min_split,
    stop,
)
from dtree_fp.strategies.subsets import subsets
from dtree_fp.strategies.thresholds import thresholds

__all__ = [
    "C45",
    "CART",
    "DEFAULT",
    "ID3",
    "TREEPREDICT",
    "Branch",
    "Candidates",
    "DataError",
    "Dataset",
    "Evaluation",
    "Feature",
    "Impurity",
    "Interval",
    "Leaf",
    "Learner",
    "Levels",
    "MissingPolicy",
    "NodeColumn",
    "Pruner",
    "PruningStep",
    "Rule",
    "RuleSet",
    "Schema",
    "ScoredSplit",
    "Scorer",
    "Split",
    "Splitter",
    "Stop",
    "StrategyError",
    "Tree",
    "best_side",
    "bottom_up",
    "by_task",
    "c45_choice",
    "c45_side",
    "collapse",
    "cost_complexity",
    "cross_validated",
    "cut",
    "dataset",
    "depth",
    "entropy",
    "evaluate",
    "explain",
    "feature_cost",
    "fit",
    "foil_gain",
    "fold",
    "folds",
    "fractional",
    "from_json",
    "gain",
    "gain_ratio",
    "gini",
    "group",
    "holdout",
    "importances",
    "impurity",
    "learn_rules",
    "leaves",
    "max_depth",
    "max_leaves",
    "merge_redundant",
    "min_gain",
    "min_leaf",
    "min_split",
    "misclassification",
    "multiway",
    "one_vs_rest",
    "pessimistic",
    "predict",
    "predict_one",
    "predict_proba",
    "prune",
    "pruner",
    "pruning_path",
    "read",
    "recount",
    "reduced_error",
    "regrow",
    "rule_numbers",
    "score_splits",
    "scorer",
    "simplify",
    "split_info",
    "splitter",
    "stop",
    "subsets",
    "thresholds",
    "to_dot",
    "to_expr",
    "to_html",
    "to_json",
    "to_python",
    "to_rules",
    "to_sql",
    "to_svg",
    "to_text",
    "variance",
    "xlogx",
]
