"""The kit catches what is broken, passes what is sound, and draws what it says."""

import subprocess
import sys
import traceback
from datetime import UTC, datetime

import numpy as np
import pytest
from broken_strategies import BROKEN, chi_square_unguarded, nan_on_an_absent_class, smoothed
from hypothesis import find, given, settings
from hypothesis import strategies as st
from sound_strategies import SOUND, at_the_median, friedman, hellinger, kolmogorov_smirnov

import dtree_fp as dt
from dtree_fp.grow.protocols.splitter import CutSplitter
from dtree_fp.testing import (
    LAWS,
    as_code,
    check_answers,
    check_laws,
    datasets,
    edge_rows,
    enlarged,
    learners,
    rows,
    trees,
)
from dtree_fp.testing import laws as law_module

STEPS = dt.dataset({"x": [1, 2, 4, 8, 16, 32], "y": [0, 0, 1, 1, 0, 1]})


def failure(strategy, **options):
    with pytest.raises(AssertionError) as caught:
        check_laws(strategy, **options)
    return caught.value


def pasted(text):
    names = {}
    exec(text.split("on this table:\n\n")[-1], names)
    return names["data"]


@pytest.mark.parametrize(("strategy", "law"), BROKEN, ids=lambda each: str(each)[:40])
def test_a_broken_strategy_is_caught_by_the_right_law_on_a_small_table(strategy, law):
    message = str(failure(strategy, examples=20))
    assert f"breaks the law {law!r}" in message
    assert len(pasted(message)) <= (30 if law in ("any_depth", "repeatable") else 10)


@pytest.mark.parametrize("strategy", SOUND, ids=lambda each: str(each)[:40])
def test_a_sound_strategy_raises_no_alarm(strategy):
    report = check_laws(strategy, examples=settings().max_examples // 30)
    assert {"fits", "repeatable", "row_order", "counts"} <= set(report.laws)


def test_the_printed_table_breaks_the_law_again_and_the_cause_has_the_users_traceback():
    @dt.scorer
    def fails_at_depth(c):
        return c.weights[0] * (1 // (2 - int(c.depth.max())))

    error = failure(fails_at_depth)
    assert traceback.extract_tb(error.__cause__.__traceback__)[-1].name == "fails_at_depth"
    with pytest.raises(ZeroDivisionError):
        LAWS["fits"](fails_at_depth, pasted(str(error)))


def test_a_run_is_seeded():
    first, second = (str(failure(chi_square_unguarded, seed=3)) for _ in range(2))
    assert first == second
    assert len(pasted(first)) == 2


def test_laws_are_chosen_and_left_out_by_name():
    assert check_laws(smoothed, only=["finite", "batch"], examples=5).laws == ("finite", "batch")
    assert "zero_when_pure" not in check_laws(smoothed, skip="zero_when_pure", examples=2).laws


def test_a_law_that_a_splitter_of_ones_own_need_not_keep_can_be_asked_for():
    at_the_mean = dt.splitter(lambda column: dt.cut(column.name, column.values.mean()))
    assert not LAWS["weights"].applies(at_the_median)
    assert "breaks the law 'weights'" in str(failure(at_the_median, only="weights"))
    assert "breaks the law 'monotone'" in str(failure(at_the_mean, only="monotone"))
    assert "breaks the law 'consistent'" in str(failure(dt.max_depth(1), only="consistent"))


def test_the_law_of_the_fast_search_catches_a_scorer_that_misleads_it():
    class Misleading(dt.Scorer):
        def __call__(self, c):
            return dt.gain(dt.misclassification)(c)

        def gain_form(self, schema):
            return dt.gain(dt.entropy).gain_form(schema)

    with pytest.raises(AssertionError, match="With every candidate scored"):
        LAWS["exhaustive"](Misleading(), enlarged(STEPS, 200))


def test_the_law_of_the_fast_search_reaches_tables_in_which_blocks_are_skipped():
    class Unchecked(type(dt.variance)):
        def bind(self, schema):
            return self

    bumpy = Unchecked(lambda m: dt.variance(m) + np.sin(200 * m[0]) ** 2, claims_concave=True, moments=True)
    error = failure(bumpy, only="exhaustive", examples=12, task="regression", kinds=["number"])
    assert len(error.data) > 1000
    assert str(error).endswith(f"data = error.data  # {error.data!r}")


def test_the_law_of_counts_catches_a_threshold_outside_its_gap():
    class AtTheValueAbove(CutSplitter):
        def place(self, data, features, below, above):
            return above

    with pytest.raises(AssertionError, match="the rows that reach it"):
        LAWS["counts"](AtTheValueAbove(), STEPS)


@pytest.mark.parametrize(
    ("name", "fault", "complaint"),
    [
        ("to_python", lambda tree: dt.to_python(tree).replace("<=", "<"), "to_python gives"),
        ("to_json", lambda tree: dt.to_json(dt.collapse(tree)), "from JSON gives"),
        ("predict_one", lambda tree, row: 0, "predict_one gives"),
        ("explain", lambda tree, row: dt.to_rules(tree)[0], "explain does not"),
        ("rule_numbers", lambda tree, table: np.zeros(len(table), int), "meets the rules"),
        ("to_text", lambda tree: dt.to_text(tree).replace("3", "3.1"), "lacks the threshold"),
    ],
)
def test_the_law_of_one_answer_catches_each_way_to_differ(name, fault, complaint, monkeypatch):
    tree = dt.fit(STEPS)
    monkeypatch.setattr(law_module, name, fault)
    with pytest.raises(AssertionError, match=complaint):
        check_answers(tree, edge_rows(tree))


@pytest.mark.parametrize(
    ("strategy", "said"),
    [
        (dt.gini, "Tasks: classification (up to 4 classes)\n"),
        (hellinger, "Tasks: classification (two classes)\n"),
        (kolmogorov_smirnov, "Tasks: classification (two classes)\n"),
        (friedman, "Tasks: regression\n"),
        (at_the_median, "regression\nFeatures: number"),
        (dt.multiway(), "regression\nFeatures: category"),
    ],
    ids=str,
)
def test_the_report_says_which_tables_a_strategy_was_tried_on(strategy, said):
    assert said in str(check_laws(strategy, only="fits", examples=30))


def test_the_report_leaves_out_a_law_that_no_table_could_try():
    assert "any_depth" not in check_laws(dt.merge_redundant(), kinds=["boolean"], examples=2).laws


def test_options_override_what_the_kit_takes_a_strategy_to_be_for():
    assert "too many values" in str(failure(kolmogorov_smirnov, classes=3))
    assert check_laws(chi_square_unguarded, classes=2, examples=5).classes == 2


def test_the_tables_can_be_parts_of_ones_own():
    table = {"age": [20, 30, 40, 50], "town": list("abab"), "plan": ["free", "paid", "free", "trial"]}
    priced = dt.scorer(lambda c: dt.gain(dt.gini)(c) / [{"age": 1, "town": 2}[name] for name in c.feature])
    assert "KeyError" in str(failure(priced))
    assert "row_order" in check_laws(priced, data=table, examples=5).laws
    assert pasted(str(failure(nan_on_an_absent_class, data=table))).schema.target == "plan"


@pytest.mark.parametrize(
    ("strategy", "options", "complaint"),
    [
        (lambda p: p, {}, "dt.impurity"),
        (dt.gini, {"only": "concav"}, "Did you mean 'concave'"),
        (dt.gini, {"skip": ["order"]}, "no law 'order'"),
        (dt.gini, {"only": "never_grows"}, "says nothing of gini"),
        (dt.gini, {"only": "finite", "skip": "finite"}, "no law to check"),
        (dt.gini, {"examples": 0}, "examples=0"),
        (dt.gini, {"data": STEPS, "classes": 2}, "both data= and classes="),
        (dt.gini, {"clases": 2}, "Did you mean 'classes'"),
        (dt.gini, {"kinds": ["text"]}, "kinds"),
        (dt.gini, {"task": "ranking"}, "task='ranking'"),
        (dt.gini, {"weights": "some"}, "weights='some'"),
        (dt.gini, {"classes": 1}, "2 or more classes"),
    ],
)
def test_a_bad_call_is_refused(strategy, options, complaint):
    with pytest.raises((dt.StrategyError, dt.DataError), match=complaint):
        check_laws(strategy, **options)


def test_the_missing_extra_is_named():
    script = "import sys; sys.modules['hypothesis'] = None; import dtree_fp.testing"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install ".[testing]"' in result.stderr


@given(datasets(task=None, summed=["treated"]))
def test_a_dataset_is_what_its_code_makes(data):
    assert pasted(as_code(data)) == data


def test_zoned_times_are_printed_with_their_zone():
    data = dt.dataset({"at": [datetime(2024, 3, 1, tzinfo=UTC), None], "y": ["a", "b"]})
    assert pasted(as_code(data)) == data


@settings(max_examples=25)
@given(
    datasets(
        consistent=True,
        kinds=["boolean"],
        missing=False,
        weights=False,
        classes=2,
        min_rows=5,
        max_rows=9,
        features={"age": ["number"]},
    )
)
def test_datasets_keep_to_their_options(data):
    *others, age = data.schema.features
    assert age == dt.Feature("age")
    assert all(each.levels == (False, True) for each in others)
    assert 5 <= len(data) == data.weights.sum() <= 9
    assert data.schema.classes == (0, 1)
    assert not np.isnan(data.codes).any()
    assert len(set(zip(*data.codes, strict=True))) == len(set(zip(*data.codes, data.y, strict=True)))


def smallest(source, condition):
    return find(source, condition, settings=settings(max_examples=500, derandomize=True))


def test_datasets_shrink_to_a_few_rows():
    data = smallest(datasets(), lambda data: np.ptp(data.y) and np.isnan(data.codes).any())
    assert data.codes.shape == (1, 2)


def test_trees_and_learners_shrink():
    assert len(dt.leaves(smallest(trees(), lambda tree: dt.depth(tree) > 0))) == 2
    learner = smallest(learners(), lambda learner: learner.stop)
    assert (learner.stop, learner.pruner) == (dt.max_depth(0), None)


def test_rows_land_on_and_next_to_thresholds():
    tree = dt.fit(STEPS)
    for wanted in (3, np.nextafter(3, 4), None):
        assert smallest(rows(tree), lambda row, wanted=wanted: row["x"] == wanted) == {"x": wanted}


@settings(max_examples=25)
@given(datasets(task=None), learners(), st.data())
def test_any_learner_fits_any_dataset(data, learner, more):
    tree = dt.fit(data, learner)
    check_answers(tree, [more.draw(rows(tree))])
