"""Decision trees and rules as immutable values, learned by strategies that compose."""

from dtree_fp.data.build import dataset
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError, StrategyError
from dtree_fp.data.files.read import read
from dtree_fp.data.folds import folds
from dtree_fp.data.schema import Feature, Schema
from dtree_fp.export.loading import from_json
from dtree_fp.export.pictures.dot import to_dot
from dtree_fp.export.pictures.page import to_html
from dtree_fp.export.pictures.svg import to_svg
from dtree_fp.export.python import to_python
from dtree_fp.export.saving import to_json
from dtree_fp.export.text import to_text
from dtree_fp.model.conditions import Interval, Levels
from dtree_fp.model.evaluate import Evaluation, evaluate
from dtree_fp.model.nodes import Branch, Leaf
from dtree_fp.model.predict import explain, predict, predict_one, predict_proba, rule_numbers
from dtree_fp.model.rules import Rule, RuleSet, to_rules
from dtree_fp.model.split import Split, cut, group
from dtree_fp.model.tree import Tree, depth, fold, leaves

__all__ = [
    "Branch",
    "DataError",
    "Dataset",
    "Evaluation",
    "Feature",
    "Interval",
    "Leaf",
    "Levels",
    "Rule",
    "RuleSet",
    "Schema",
    "Split",
    "StrategyError",
    "Tree",
    "cut",
    "dataset",
    "depth",
    "evaluate",
    "explain",
    "fold",
    "folds",
    "from_json",
    "group",
    "leaves",
    "predict",
    "predict_one",
    "predict_proba",
    "read",
    "rule_numbers",
    "to_dot",
    "to_html",
    "to_json",
    "to_python",
    "to_rules",
    "to_svg",
    "to_text",
]
