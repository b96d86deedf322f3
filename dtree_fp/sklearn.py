"""Estimators for scikit-learn: thin shells round an immutable model, which they hold as ``model_``."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints
from dtree_fp.data.build import dataset
from dtree_fp.data.dataset import Dataset, label_array
from dtree_fp.data.errors import DataError
from dtree_fp.data.schema import Task
from dtree_fp.data.table import Table, as_table
from dtree_fp.learner import fit
from dtree_fp.model.predict import predict, predict_proba, rule_numbers
from dtree_fp.model.rules import Model
from dtree_fp.model.tree import checked_tree
from dtree_fp.rules.learn import learn_rules
from dtree_fp.strategies.costs import importances

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d
except ImportError as error:
    raise ImportError(
        'The estimators need the extra "sklearn"; from a checkout, run: pip install ".[sklearn]"'
    ) from error

__all__ = ["RuleClassifier", "TreeClassifier", "TreeRegressor"]


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Takes tables and gives arrays by scikit-learn's conventions."""

    _task: Task
    categorical: Any

    def _learn(self, data: Dataset) -> Model:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn ``model_`` from an array or a frame. A weight of 2 is a repeated row, and 0 an absent one."""
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        table = _table(X)
        weights = None if sample_weight is None else np.asarray(sample_weight)
        data = dataset(table, _target(y), weights=weights, categorical=self.categorical, task=self._task)
        _check_discrete(data)
        self.model_ = self._learn(_with_target_name(data, getattr(y, "name", None)))
        self.n_features_in_ = table.width
        if table.names is not None:
            self.feature_names_in_ = np.array(table.names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict(self, X: Any) -> Array:
        """The prediction for each row."""
        return _writable(predict(self._model, self._matched(X)))

    def apply(self, X: Any) -> Ints:
        """For each row, the number of the leaf or rule that decides it."""
        return _writable(rule_numbers(self._model, self._matched(X)))

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            check_is_fitted(self, "model_")
        return self.model_

    def _matched(self, X: Any) -> Table:
        """Columns go by name if they have names now and had them in training, and else by position."""
        table = _table(X)
        if table.names is not None and hasattr(self, "feature_names_in_"):
            return table
        if table.width != self.n_features_in_:
            raise DataError(
                f"X has {table.width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table if table.names is None else replace(table, names=None)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class _Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    _task: Task = "classification"

    @property
    def classes_(self) -> Array:
        """The classes, sorted."""
        return label_array(self._model.schema)

    def predict_proba(self, X: Any) -> Floats:
        """The probabilities as ``[row, class]``, in the order of ``classes_``."""
        return _writable(predict_proba(self._model, self._matched(X)))


class _TreeEstimator(_Estimator):
    def __init__(
        self,
        *,
        scorer: Any = None,
        splitter: Any = None,
        stop: Any = None,
        missing: Any = None,
        pruner: Any = None,
        categorical: Any = None,
    ) -> None:
        self.scorer = scorer
        self.splitter = splitter
        self.stop = stop
        self.missing = missing
        self.pruner = pruner
        self.categorical = categorical

    def _learn(self, data: Dataset) -> Model:
        given = {name: getattr(self, name) for name in ("scorer", "splitter", "stop", "missing", "pruner")}
        return fit(data, **{name: strategy for name, strategy in given.items() if strategy is not None})

    @property
    def feature_importances_(self) -> Floats:
        """`dtree_fp.importances`, in the order of the columns."""
        shares = importances(checked_tree(self._model))
        return np.array([shares[name] for name in self._model.schema.names])


class TreeClassifier(_Classifier, _TreeEstimator):
    """A classification tree. A strategy that is left at None is `DEFAULT`'s.

    ``categorical`` lists columns of numbers to treat as categories; text columns are so already.

    >>> import dtree_fp as dt
    >>> print(TreeClassifier(stop=dt.max_depth(3)).fit([[1], [2], [4]], ["a", "a", "b"]).model_)
    x0 <= 3: a (2)
    x0 > 3: b (1)
    """


class TreeRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """A regression tree, with the parameters of `TreeClassifier`."""

    _task: Task = "regression"


class RuleClassifier(_Classifier):
    """A list of rules from `dtree_fp.learn_rules`, whose ``scorer`` this takes."""

    def __init__(self, *, scorer: Any = None, categorical: Any = None) -> None:
        self.scorer = scorer
        self.categorical = categorical

    def _learn(self, data: Dataset) -> Model:
        return learn_rules(data) if self.scorer is None else learn_rules(data, scorer=self.scorer)


def _is_plain(values: Any, dimensions: int) -> bool:
    """Whether scikit-learn's checks, which take longer than a small prediction, would find nothing."""
    is_array = type(values) is np.ndarray and values.ndim == dimensions
    return is_array and values.size > 0 and values.dtype.kind in "biuf"


def _table(X: Any) -> Table:
    if _is_plain(X, dimensions=2) or isinstance(X, np.ma.MaskedArray):
        return as_table(X)
    if _has_names(X):
        table = as_table(X)
        # pandas numbers the columns that it was given no names for.
        return replace(table, names=None) if table.names == tuple(map(str, range(table.width))) else table
    cells = check_array(X, dtype=_cell_type(X), ensure_all_finite=False)
    if cells.dtype == object and not all(issubclass(kind, Hashable) for kind in set(map(type, cells.flat))):
        raise TypeError("Each cell of the X argument must be a string, a number or a date, not a container.")
    return as_table(cells)


def _has_names(X: Any) -> bool:
    """Whether this is a frame, a dict of columns or a list of dicts."""
    first = X[0] if isinstance(X, list) and X else X
    return hasattr(type(X), "columns") or type(first) is dict  # One kind of sparse matrix subclasses dict.


def _target(y: Any) -> Any:
    values = np.asarray(y, _cell_type(y))
    return values if _is_plain(values, dimensions=1) else column_or_1d(values, warn=True)


def _cell_type(values: Any) -> type | None:
    """Left to itself, NumPy would turn the numbers and NaNs in a list with text into text."""
    return object if isinstance(values, list | tuple) else None


def _check_discrete(data: Dataset) -> None:
    for label in data.schema.classes:
        if isinstance(label, float) and not label.is_integer():
            raise DataError(
                f"Unknown label type: continuous, since y holds {label}. Use TreeRegressor for amounts, "
                "or give classes as whole numbers or text."
            )


def _with_target_name(data: Dataset, name: Any) -> Dataset:
    """So that rules and pictures speak of the series by its name."""
    if not isinstance(name, str) or not name or name in data.schema.names:
        return data
    return replace(data, schema=replace(data.schema, target=name))


def _writable(result: Array) -> Array:
    """Ensembles add to their members' results in place. Each result is a new array, so that is safe."""
    if not result.flags.owndata:
        return result.copy()
    result.flags.writeable = True
    return result
