import narwhals as nw
import pytest
from awkward_models import stump

import dtree_fp as dt

BACKENDS = ["pandas", "polars", "pyarrow"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_frame_has_a_row_for_each_rule(backend):
    root = dt.Branch(dt.cut("age", 18), [dt.Leaf.of({1: 3, 3: 1}), dt.Leaf.of({3: 2})])
    frame = dt.to_rules(dt.Tree(root, dt.Schema([dt.Feature("age")], "y", [1, 3]))).to_frame(backend)
    assert type(frame).__module__.startswith(backend)
    assert nw.from_native(frame).to_dict(as_series=False) == {
        "rule": [0, 1],
        "conditions": ["age <= 18", "age > 18"],
        "prediction": [1, 3],
        "support": [4, 2],
        "error": [1, 0],
        "confidence": [0.75, 1],
        "count 1": [3, 0],
        "count 3": [1, 2],
    }


@pytest.mark.parametrize("backend", BACKENDS)
def test_regression_has_no_class_columns(backend):
    frame = dt.to_rules(dt.Tree(dt.Leaf(1.5, 4, 0.25), dt.Schema([]))).to_frame(backend)
    assert nw.from_native(frame).rows() == [(0, "", 1.5, 4, 0.25)]


@pytest.mark.parametrize("backend", BACKENDS)
def test_classes_of_several_types_stay_apart(backend):
    frame = nw.from_native(dt.to_rules(stump(dt.cut("x", 1), classes=[1, "1"])).to_frame(backend))
    assert frame.columns[-2:] == ["count 1", "count '1'"]


def test_an_unknown_backend_is_refused():
    with pytest.raises(dt.DataError, match="choose from 'pandas'"):
        dt.to_rules(stump(dt.cut("x", 1))).to_frame("excel")
