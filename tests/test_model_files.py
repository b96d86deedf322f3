import json
import math
import random
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from awkward_models import chain, every_kind, models, stump
from hypothesis import example, given
from hypothesis import strategies as st

import dtree_fp as dt
from dtree_fp.model.nodes import walk
from dtree_fp.testing import edge_rows

KEPT = Path(__file__).parent / "version_1"


def hidden_parts(model):
    """Everything about a model that equality overlooks, the types of its labels included."""
    if isinstance(model, dt.RuleSet):
        extras = [(rule.prior, [test.assumed for _, test in rule.conditions]) for rule in model]
    else:
        branches = [node for node in walk(model.root) if isinstance(node, dt.Branch)]
        extras = [(b.score, b.fractional, [test.assumed for test in b.split.conditions]) for b in branches]
    return repr((model, extras, model.schema.columns))


@given(models(mixed=True))
@example(every_kind())
@example(stump(dt.cut("\ud800", -0.0), classes=[10**30, "\0"]))
def test_a_model_comes_back_whole_from_strict_json(model):
    content = dt.to_json(model).encode()
    json.loads(content, parse_constant=pytest.fail)
    loaded = dt.from_json(content)
    assert loaded == model
    assert hidden_parts(loaded) == hidden_parts(model)


def test_depth_is_no_limit():
    tree = chain(5000)
    assert dt.from_json(dt.to_json(tree)) == tree


@pytest.mark.parametrize(
    ("name", "row", "prediction"),
    [
        ("tree", {"size": "S", "member": False, "code": 2}, "it's"),
        ("regression", {"x": None}, 2.0),
        ("tree_rules", {"x": "unseen"}, 1),
        ("rule_list", {"x": 5, "colour": "红"}, True),
    ],
)
def test_version_1_files_still_mean_and_read_the_same(name, row, prediction):
    model = dt.from_json(path := KEPT / f"{name}.json")
    assert dt.predict_one(model, dict.fromkeys(model.schema.names) | row) == prediction
    assert dt.to_json(model) == path.read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_is_the_same_model(encoding):
    text = json.dumps(json.loads(dt.to_json(every_kind())), indent=1, sort_keys=True).replace("\n", "\r\n")
    assert dt.from_json(text.encode(encoding)) == dt.from_json("\ufeff" + text) == every_kind()


INNER = dt.Branch(dt.group("c", ["a"]), [dt.Leaf.of({"left": 1}), dt.Leaf.of({"right": 1})])
SCHEMA = dt.Schema([dt.Feature("x"), dt.Feature("c", "category", "ab")], "y", ["left", "right"])
TREE = dt.to_json(dt.Tree(dt.Branch(dt.cut("x", 1), [INNER, dt.Leaf.of({"right": 5})]), SCHEMA))
RULES = dt.to_json(dt.to_rules(dt.from_json(TREE)))


@pytest.mark.parametrize(
    ("text", "old", "new", "words"),
    [
        (TREE, '"version": 1', '"version": 2', "version 2.*upgrade"),
        (TREE, '"format": "dtree-fp",', "", "no model"),
        (TREE, '"id": 3}', '"id": 0}', "Node 1: Its child 0 must be a later node"),
        (TREE, '"id": 3}', '"id": 1}', "Node 1: Its child 1 must be a later node"),
        (TREE, '"id": 3}', '"id": 99}', "child 99"),
        (TREE, '"id": 3}', '"id": -1}', "child -1"),
        (TREE, '"id": 2}', '"id": 4}', "Node 0: Its child 4 .* no other parent"),
        (TREE, '{"id": 4,', '{"id": 4, "prediction": "left"}, {"id": 5,', "Node 5 is no node's child"),
        (TREE, '{"id": 4,', '{"id": 3,', "Node 4: It has the id 3"),
        (TREE, '">": 1.0', '">": 0.5', "overlap or leave a gap"),
        (TREE, '">": 1.0', '">=": 1.0', "overlap or leave a gap"),
        (TREE, '">": 1.0', '">": 1.0, ">=": 2', "2 of '>', '>='"),
        (TREE, '">": 1.0', '">": 1.0, ">": 2', "'>' twice"),
        (TREE, '">": 1.0', '">": NaN', "finite number"),
        (TREE, '">": 1.0', '">": "1.0"', "threshold"),
        (TREE, '">": 1.0', '">": 1.0, "missing": true', "missing values to exactly one"),
        (TREE, '"missing": true', '"missing": "false"', "'missing' cannot be 'false'"),
        (TREE, '"missing": true', '"mising": true', "Did you mean 'missing'"),
        (TREE, '"in": ["a"]', '"in": ["z"]', "no level 'z'"),
        (TREE, '"in": ["a"]', '"in": "a"', "'in' cannot be 'a'"),
        (TREE, '"feature": "c"', '"feature": "d"', "no feature 'd'"),
        (TREE, '"kind": "number"', '"kind": "date"', "date in ISO 8601"),
        (TREE, '"classes": ["left", "right"]', '"classes": ["left"]', "'right' is not one of the classes"),
        (TREE, '[["right", 5]]', '[["right", 4]]', "Node 2: The weight 5 is not the sum"),
        (TREE, '[["right", 5]]', '[["right", -5]]', "Node 2: Got -5"),
        (TREE, '"right", "weight": 5', '"left", "weight": 5', "Node 2 has the error 0"),
        (
            TREE,
            '5, "error": 0, "counts": [["right", 5',
            '4, "counts": [["right", 4',
            "Node 0 has counts that",
        ),
        (RULES, '">": 1.0', '">": 2.0', "may leave a row unmatched"),
        (RULES, '">": 1.0', '">": 0.0', "may leave a row unmatched"),
        (RULES, '"rules": [', '"nodes": [], "rules": [', "2 of 'nodes', 'rules'"),
        (RULES, '"feature": "x", ">"', '">"', "Rule 2: .* names no 'feature'"),
    ],
    ids=lambda part: "" if len(part) > 99 else part,
)
def test_a_hand_edit_that_spoils_the_model_is_named(text, old, new, words):
    assert old in text
    with pytest.raises(dt.DataError, match=words):
        dt.from_json(text.replace(old, new, 1))


def test_a_file_cut_short_anywhere_is_refused():
    for end in range(len(TREE.rstrip())):
        with pytest.raises(dt.DataError, match="not valid JSON"):
            dt.from_json(TREE[:end])


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("model.json", r"pass Path\('model.json'\)"),
        ("[" * 100_000, "not valid JSON"),
        ("9" * 100_000, "not valid JSON"),
        (b"\x80\x04\x95", "not valid JSON"),
        ("[]", "no model"),
        ({"format": "dtree-fp"}, "got a dict"),
    ],
    ids=range(6),
)
def test_what_is_no_model_file_is_refused(source, words):
    with pytest.raises(dt.DataError, match=words):
        dt.from_json(source)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(2**40)
    with pytest.raises(dt.DataError, match="the limit is 1,073,741,824"):
        dt.from_json(tmp_path / "huge.json")


def test_what_could_not_be_read_back_is_not_written(monkeypatch):
    tree = stump(dt.cut("x", 1))
    with pytest.raises(dt.DataError, match="Node 0 has the error 0"):
        dt.to_json(replace(tree, root=replace(tree.root, error=0)))
    monkeypatch.setattr("dtree_fp.export.saving.MAX_MODEL_BYTES", 100)
    with pytest.raises(dt.DataError, match="the limit is 100"):
        dt.to_json(tree)


def test_a_prediction_need_not_be_the_heaviest_class():
    tree = dt.Tree(dt.Leaf("a", 4, 3, {"a": 1, "b": 3}), dt.Schema([], "y", "ab"))
    assert dt.from_json(dt.to_json(tree)) == tree


JUNK = [None, True, 0, -1, 3, 0.5, 1e308, 10**400, math.nan, "", "a", "date", [], [[]], {}, {"float": "nan"}]
JUNK += ["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59.999999", "9999-12-31", {"float": "-inf"}]


def slots(document):
    """Each container in a document, with each of its keys."""
    pending = [document]
    while pending:
        holder = pending.pop()
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                pending.append(holder[key])


def damaged(text, draws):
    document = json.loads(text)
    for _ in range(draws.choice([1, 1, 2])):
        (holder, key), (donor, other) = draws.sample(list(slots(document)), 2)
        value = json.loads(json.dumps(draws.choice([draws.choice(JUNK), donor[other]])))
        match draws.randrange(4):
            case 0:
                del holder[key]
            case 1 if isinstance(holder, list):
                holder.insert(key, value)
            case 1:
                holder[str(other)] = value
            case _:
                holder[key] = value
    return json.dumps(document)


@given(models(mixed=True), st.integers())
def test_random_damage_gives_a_data_error_or_a_sound_model(model, seed):
    text, draws = dt.to_json(model), random.Random(seed)
    for _ in range(20):
        loaded = None
        with suppress(dt.DataError):
            loaded = dt.from_json(damaged(text, draws))
        if loaded is None:
            continue
        assert dt.from_json(dt.to_json(loaded)) == loaded
        rows, source = edge_rows(loaded, 5), {}
        exec(dt.to_python(loaded), source)
        assert dt.predict(loaded, rows).tolist() == list(map(source["predict"], rows))


def test_an_amount_too_large_for_a_float_is_refused():
    text = dt.to_json(dt.Tree(dt.Leaf(1.5), dt.Schema([])))
    with pytest.raises(dt.DataError, match="finite number"):
        dt.from_json(text.replace("1.5", str(10**400)))
