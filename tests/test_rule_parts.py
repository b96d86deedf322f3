"""The parts of the rule learner and of `simplify`, against their formulas and against plain sets."""

import math
import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import dtree_fp as dt
from dtree_fp import Interval, Levels
from dtree_fp.rules import boxes, description, growing, nesting, ripper, rows, simplify
from dtree_fp.rules.concept import Concept, Remainder
from dtree_fp.rules.nesting import Clause


def bits_of_a_subset(chosen, size):
    share = min(chosen / size, 0.5)
    return -size * sum(p * math.log2(p) for p in (share, 1 - share) if p > 0)


def test_description_lengths():
    assert description.bits_a_test({"a": 1, "b": 8}, 10) == {"a": 3, "b": 5}
    assert description.bits_a_test({"a": 1, "b": 8}, 128) == {"a": 5, "b": 7}
    assert description.rule_bits(np.array([5.0, 4, 3])) == pytest.approx([3, 4.8, 0.6 * (12 - math.log2(6))])
    for chosen in (0, 1, 3, 5, 9):
        assert description.minority_bits(chosen, 10) == pytest.approx(bits_of_a_subset(chosen, 10))


@pytest.mark.parametrize(
    ("weights", "expected"),
    [([1, 2, 3], [3, 3]), ([0.5, 0.5, 0.5], [1, 2]), ([2, 0.5, 7.5], [1, 3]), ([1.5, 1.5, 1e-30], [1e-9, 3])],
)
def test_a_whole_weight_counts_as_so_many_rows_and_a_fraction_as_one(weights, expected):
    data = dt.dataset({"x": [1, 1, 2], "y": list("aab")}, weights=weights)
    assert sorted(rows.distinct_rows(data, ()).weights) == pytest.approx(expected, rel=1e-6, abs=0)


def test_rows_that_differ_in_a_summed_column_stay_apart():
    data = dt.dataset({"x": [1, 1], "cost": [1, 2], "y": list("aa")}, ignore="cost")
    assert [len(rows.distinct_rows(data, summed)) for summed in ((), ("cost",))] == [1, 2]


def test_a_feature_offers_two_tests_a_gap_or_one_a_level_and_an_id_none():
    pairs, ids = [f"p{at // 2}" for at in range(24)], [f"i{min(at, 12)}" for at in range(24)]
    data = dt.dataset(
        {"x": [1, 2, 3, None] * 6, "c": list("abc") * 8, "pairs": pairs, "ids": ids, "y": [0] * 24}
    )
    assert rows.tests_by_feature(data) == {"x": 4, "c": 3, "pairs": 12}


@pytest.mark.parametrize("weight", [1, 3, 0.5])
def test_a_sample_has_two_thirds_of_each_class(weight):
    data = dt.dataset({"x": range(30), "y": [0] * 12 + [1] * 18}, weights=[weight] * 30)
    sample = rows.two_thirds(data, np.random.default_rng(0))
    assert np.bincount(data.y, sample).tolist() == [8 * weight, 12 * weight]
    assert set(sample) == ({2} if weight == 3 else {0, weight})


@pytest.mark.parametrize(
    ("kind", "excluded", "expected"),
    [
        ("category", "a", Levels(["a"], complement=True)),
        ("category", "ab", Levels(["a", "b"], complement=True)),
        ("category", "abc", Levels(list("def"))),
        ("ordinal", "a", Levels(list("bcdef"))),
    ],
)
def test_a_rule_lists_the_levels_that_it_takes_unless_that_is_longer(kind, excluded, expected):
    complement = Levels(list(excluded), complement=True, missing=True, assumed=True)
    assert growing._as_met(dt.Feature("c", kind, tuple("abcdef")), complement) == expected


def test_foil_gain_counts_light_rows_and_unknown_ones():
    assert dt.foil_gain(dt.Candidates.of([[0.5, 0], [0.5, 1]], unknown=2)).tolist() == [0.125]
    assert dt.foil_gain(dt.Candidates.of([[0, 0], [1, 1]])).tolist() == [0]


def concept_of(seed, size=60):
    """Four yes-or-no features, of which two make up the class but for some noise."""
    draws = np.random.default_rng(seed)
    x = draws.random((size, 4)) < 0.7
    y = (x[:, 0] & x[:, 1]) ^ (draws.random(size) < 0.2)
    data = dt.dataset(1.0 * x, y, classes=growing.SIDES, weights=draws.integers(1, 4, size))
    concept = Concept(data, lambda rows: (), {f"x{at}": 1.0 + 2 * at for at in range(4)})
    return Remainder(concept, draws.random(size) < 0.2), [
        (f"x{at}", Interval(0.5)) for at in draws.permutation(4)
    ]


def passed(left, tests):
    return np.all([left.concept.data.column(name) > 0.5 for name, _ in tests], axis=0)


def naive_saving(left, tests):
    data, bits = left.concept.data, sum(left.concept.costs[name] for name, _ in tests)
    before, after = (
        data.weights[said != (data.y == 0)].sum() for said in (left.taken, left.taken | passed(left, tests))
    )
    length = 0.6 * (bits - math.log2(math.factorial(len(tests))))
    return bits_of_a_subset(before, data.weights.sum()) - bits_of_a_subset(after, data.weights.sum()) - length


def test_pruning_drops_tests_while_that_saves_bits():
    for seed in range(40):
        left, kept = concept_of(seed)
        pruned = ripper._pruned(left, kept)
        while len(kept) > 1:
            options = [kept[:at] + kept[at + 1 :] for at in range(len(kept))]
            options += [kept[: at + 1] for at in range(len(kept))]
            if (best := max(options, key=lambda tests: round(naive_saving(left, tests), 9))) == kept:
                break
            kept = best
        assert list(pruned.tests) == kept
        assert left.saved_by(pruned) == pytest.approx(naive_saving(left, kept))


def test_a_new_rule_keeps_the_beginning_with_the_best_m_estimate():
    for seed in range(40):
        left, tests = concept_of(seed)
        wanted = left.weights * (left.concept.data.y == 0)
        covers = [passed(left, tests[: at + 1]) for at in range(4)]
        prior = 20 * wanted.sum() / left.weights.sum()
        estimates = [(wanted[each].sum() + prior) / (left.weights[each].sum() + 20) for each in covers]
        assert list(ripper._most_precise(left, tests).tests) == tests[: np.argmax(estimates) + 1]


@pytest.mark.parametrize(
    ("right", "wrong", "bits", "kept"), [(4, 0, 24, 6), (4, 1, 24, 4), (2, 2, 1, 0), (4, 0, 1, 9)]
)
def test_covering_goes_on_until_it_has_wasted_64_bits(right, wrong, bits, kept):
    """Half of the rows are of the class, so a rule saves only the bits that its own rows would take."""
    y = ([True] * right + [False] * wrong) * 9 + [True] * (500 - 9 * right) + [False] * (500 - 9 * wrong)
    data = dt.dataset({"x": range(1000)}, y, classes=growing.SIDES)
    size = right + wrong
    offers = iter([(("x", Interval(size * at - 1, size * at + size - 1)),) for at in range(9)])
    assert len(ripper._completed(Concept(data, lambda rows: next(offers, ()), {"x": bits}), [])) == kept


def test_rules_that_save_nothing_go_and_so_does_one_of_two_equal_rules():
    left, _ = concept_of(0, 200)
    concept = replace(left.concept, costs=dict.fromkeys(left.concept.costs, 1.0))
    good, idle = (
        concept.draft([(name, Interval(0.5)) for name in names]) for names in (["x0", "x1"], ["x2"])
    )
    assert [each.tests for each in ripper._reduced(concept, [good, good, idle])] == [good.tests]


def members(extent):
    start, end, bits = extent
    return {*range(start, end), *(f"bit {at}" for at in range(3) if bits >> at & 1)}


EXTENTS = [
    boxes.extent(start, end, bits) for start in range(3) for end in range(start, 4) for bits in (0, 1, 6)
]


def test_extents_behave_as_sets():
    for a, b in product(EXTENTS, repeat=2):
        parts, joint, union = (
            list(map(members, boxes.outside(a, b))),
            boxes.together(a, b),
            members(a) | members(b),
        )
        assert sorted(map(str, members(a) - members(b))) == sorted(
            str(each) for part in parts for each in part
        )
        assert members(boxes.common(a, b)) == members(a) & members(b)
        assert boxes.clashes({"x": a}, {"x": b}) == members(a).isdisjoint(members(b))
        assert boxes.contains({"x": a}, {"x": b}) == (members(a) >= members(b))
        gap = {0, 2} <= union and 1 not in union
        assert (joint and members(joint)) == (None if gap else union)


def test_a_box_is_covered_if_each_of_its_cells_is():
    draws, filled = random.Random(0), [each for each in EXTENTS if members(each)]
    for _ in range(400):
        box, *covers = ({name: draws.choice(filled) for name in "xz"} for _ in range(9))
        cells, *others = (set(product(*map(members, each.values()))) for each in (box, *covers))
        assert boxes.is_covered(box, covers) == (cells <= set().union(*others))


def test_a_cover_of_too_many_pieces_is_not_trusted():
    strips = [{"x": (at, at + 1, 0)} for at in range(200)]
    assert [boxes.is_covered({"x": (0, size, 0)}, strips) for size in (100, 101)] == [True, False]


def test_boxes_may_be_allowed_to_clash_on_some_features():
    low, high = dict.fromkeys("xyz", (0, 1, 0)), dict.fromkeys("xyz", (1, 2, 0))
    assert [boxes.clashes(low, high, most) for most in range(4)] == [True, True, True, False]


@pytest.mark.parametrize(
    ("extent", "wider"),
    [
        ((2, 5, 0), [(0, 5, 0), (2, boxes.TOP, 0)]),
        ((0, 5, 0), []),
        ((0, 0, 6), []),
        ((0, boxes.TOP, ~2), []),
        ((0, boxes.TOP, ~6), [(0, boxes.TOP, ~2), (0, boxes.TOP, ~4)]),
    ],
)
def test_a_condition_is_widened_by_one_bound_or_one_level(extent, wider):
    assert list(simplify._wider(extent)) == [boxes.ANYTHING, *wider]


SCHEMA = dt.Schema(
    [dt.Feature("x"), dt.Feature("z"), dt.Feature("c", "category", tuple("uvw"))], "y", ("a", "b")
)


@pytest.mark.parametrize(("missing", "assumed"), [(False, False), (True, False), (True, True)])
def test_a_joined_condition_assumes_missing_values_only_if_its_parts_did(missing, assumed):
    parts = Interval(high=1, missing=missing, assumed=assumed), Interval(1, 2)
    rules = dt.RuleSet([*(dt.Rule({"x": part}, "a") for part in parts), dt.Rule((), "b")], SCHEMA)
    ((_, joined),) = dt.simplify(rules)[0].conditions
    assert (joined, joined.assumed) == (Interval(high=2, missing=missing), assumed)


@pytest.mark.parametrize(
    "condition",
    [Levels(), Levels(missing=True), Levels(["v"]), Levels(["v"], complement=True), Interval(1, 2)],
)
def test_a_condition_comes_back_from_its_extent(condition):
    name = "c" if isinstance(condition, Levels) else "x"
    atlas = boxes.Atlas(dt.RuleSet([dt.Rule({name: condition}, "a"), dt.Rule((), "b")], SCHEMA))
    extent = atlas.box(((name, condition),))[name]
    assert atlas._condition(name, extent) == condition
    assert (extent[:2] == (0, 0)) == (isinstance(condition, Levels) and not condition.complement)


@pytest.mark.parametrize(("weights", "swaps"), [((0, 0), True), ((0, 1), False), ((1, 1), False)])
def test_rules_of_one_label_swap_only_if_no_training_row_would_change_its_rule(weights, swaps):
    earlier = Clause({}, "a", [dt.Rule((), "a", weight) for weight in weights])
    assert simplify._may_precede(Clause({}, "a", []), earlier) == swaps


@pytest.mark.parametrize(("reach", "left"), [(1, 3), (2, 2)])
def test_a_rule_is_joined_with_one_within_reach(reach, left):
    clauses = [Clause({"x": (at, at + 1, 0)}, label, []) for at, label in ((0, "a"), (5, "b"), (1, "a"))]
    assert len(simplify._joined(clauses, reach)) == left


@pytest.mark.parametrize(
    ("whole", "part", "added"),
    [
        ((2, 9, 0), (2, 5, 0), (0, 5, 0)),
        ((2, 9, 0), (5, 9, 0), (5, boxes.TOP, 0)),
        ((0, boxes.TOP, ~2), (0, boxes.TOP, ~6), (0, boxes.TOP, ~4)),
        ((0, 0, 6), (0, 0, 2), (0, 0, 2)),
    ],
)
def test_a_part_adds_only_the_bounds_that_tell_it_from_its_whole(whole, part, added):
    assert nesting._narrowed({}, {"x": whole}, {"x": part}) == {"x": added}
