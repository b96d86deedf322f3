import math
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from picture_cases import AWKWARD, CASES, CONTROLS, chain, fan, rule_list, watermelon

import dtree_fp as dt
from dtree_fp.export.pictures.palette import CLASS_COLOURS, GREY
from dtree_fp.export.pictures.sketch import share_text

DOCS = Path(__file__).parents[1] / "docs"
SVG = "{http://www.w3.org/2000/svg}"
EXPORTS = [dt.to_svg, dt.to_dot, dt.to_html]
EVERYTHING = {"max_leaves": None, "max_depth": None}
needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg.encode()).iter(f"{SVG}text")]


def cards(svg):
    return ElementTree.fromstring(svg).findall(".//*[@class='card']")


def graphviz(source):
    done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, encoding="utf-8", check=True)
    assert not done.stderr
    return done.stdout


class Page(HTMLParser):
    """The tags of a page, and the cells of its table."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.open, self.rows, self.deepest = set(), [], [], 0
        self.feed(source)
        assert not self.open

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.open += [tag] * (tag != "meta")
        self.deepest = max(self.deepest, len(self.open))
        if tag == "tr" and "tbody" in self.open:
            self.rows.append([])
        if tag == "td":
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "td" in self.open:
            self.rows[-1][-1] += data


def test_edges_show_their_condition_and_share_and_leaves_their_counts():
    shown = texts(dt.to_svg(watermelon()))
    at = shown.index("纹理 = 模糊")
    assert shown[at : at + 4] == ["纹理 = 模糊", "18% (3)", "否", "3 right"]
    assert shown[:4] == ["好瓜", "A tree of 9 leaves.", "是", "否"]
    assert "no training rows" in shown


def test_a_ring_is_divided_as_the_classes_are():
    tree = fan(["a", "b"], ["no", "yes"], counts=[3, 1])
    arcs = [
        c for c in ElementTree.fromstring(dt.to_svg(tree)).iter(f"{SVG}circle") if c.get("stroke-dasharray")
    ]
    shares = {
        c.get("stroke"): float(c.get("stroke-dasharray").split()[0]) / math.tau / float(c.get("r"))
        for c in arcs
    }
    assert shares == pytest.approx({CLASS_COLOURS[0]: 0.75, CLASS_COLOURS[1]: 0.25}, abs=1e-3)


def test_regression_shows_means_and_errors():
    root = dt.Branch(dt.cut("x", 1), [dt.Leaf(1.0, 4, 16), dt.Leaf(3.0, 4)])
    shown = texts(dt.to_svg(dt.Tree(root, dt.Schema([dt.Feature("x")]))))
    assert {"100% (8), mean 2", "RMSE 2", "RMSE 0", "1", "3"} <= set(shown)


def test_rules_are_drawn_in_order_with_their_numbers():
    assert [line for line in texts(dt.to_svg(rule_list())) if line.startswith("Rule")] == [
        "Rule 0: 18 < age <= 30 and (town = Ayr or missing)",
        "Rule 1: age > 65",
        "Rule 2: otherwise",
    ]
    assert Page(dt.to_html(rule_list())).rows[2] == [
        "2",
        "otherwise",
        "70% (30)",
        "",
        "no",
        "28 right, 2 wrong",
    ]


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0%"),
        (1e-9, "<0.1%"),
        (0.059, "5.9%"),
        (0.0999, "10%"),
        (0.5, "50%"),
        (0.9999, ">99%"),
        (1, "100%"),
    ],
)
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert share_text(share) == text


@pytest.mark.parametrize("name", ["hundred leaves", "many classes", "deep", "many rules", "watermelon"])
@pytest.mark.parametrize("limit", [1, 2, 3, 8, 32])
def test_a_cut_picture_accounts_for_every_leaf(name, limit):
    model = CASES[name]()
    svg, size = dt.to_svg(model, max_leaves=limit), len(dt.to_rules(model))
    whole = [card for card in cards(svg) if not card.get("stroke-dasharray")]
    hidden = sum(
        int(found[1]) for line in texts(svg) if (found := re.fullmatch(r"(\d+) (leaves|rules)", line))
    )
    assert len(cards(svg)) <= limit
    assert len(whole) + hidden == size
    assert (f"Cut to fit: {hidden} " in " ".join(texts(svg))) == (len(whole) < size)


def test_a_cut_keeps_the_heaviest_branches():
    shown = texts(dt.to_svg(fan(list("abcd"), list("ABCD"), counts=[1, 9, 2, 8]), max_leaves=3))
    assert [line for line in shown if "x" in line] == ["x = b", "x = d", "2 other branches of x"]
    assert "根蒂 = 蜷缩" in texts(dt.to_svg(watermelon(), max_leaves=5))
    assert "触感 = 硬滑" not in texts(dt.to_svg(watermelon(), max_leaves=5))


def test_a_node_that_stands_in_two_places_is_opened_in_each_on_its_own():
    shared = dt.Branch(dt.cut("z", 0), [dt.Leaf.of({"a": 1}), dt.Leaf.of({"b": 1})])
    schema = dt.Schema([dt.Feature("x"), dt.Feature("z")], "y", ["a", "b"])
    tree = dt.Tree(dt.Branch(dt.cut("x", 0), [shared, shared]), schema)
    assert [len(cards(dt.to_svg(tree, max_leaves=limit))) for limit in (2, 3, 4)] == [2, 3, 4]


def test_siblings_with_a_long_name_still_read_differently():
    name = "a very long question " * 30 + "?"
    shown = " ".join(texts(dt.to_svg(fan(["first", "second"], [0, 1], name))))
    assert "= first" in shown
    assert "= second" in shown


def test_classes_past_the_palette_are_grey_but_named():
    svg = dt.to_svg(CASES["many classes"](), **EVERYTHING)
    assert {"52 other classes", *(f"class {at}" for at in range(60))} <= set(texts(svg))
    assert {card.get("stroke") for card in cards(svg)} == {*CLASS_COLOURS, GREY}


def test_depth_is_no_limit():
    tree = chain(5000)
    assert "Cut to fit: 4,995 leaves not shown." in " ".join(texts(dt.to_svg(tree)))
    assert dt.to_svg(tree, **EVERYTHING).count('class="card"') == 5001
    assert dt.to_dot(tree, **EVERYTHING).count(" -> ") == 10_000
    page = Page(dt.to_html(tree))
    assert page.deepest < 512
    assert len(page.rows) == 2000
    assert page.rows[-1][1] == "rules 1999 to 5000"
    assert dt.to_html(tree, max_rules=None).count("<tr>") == 5002


@pytest.mark.parametrize(
    "render", [dt.to_svg, pytest.param(lambda tree: graphviz(dt.to_dot(tree)), marks=needs_graphviz)]
)
def test_awkward_text_is_drawn_intact(render):
    shown = {line.replace("\xa0", " ") for line in texts(render(CASES["awkward"]()))}
    for word in [*AWKWARD, *map(repr, CONTROLS)]:
        assert {word, f"R&D = {word}"} <= shown


def test_awkward_text_stays_text_in_the_page():
    page = Page(dt.to_html(CASES["awkward"]()))
    assert [(row[1], row[4]) for row in page.rows] == [
        (f"R&D = {word}", word) for word in [*AWKWARD, *map(repr, CONTROLS)]
    ]


@given(st.lists(st.text(st.characters(), max_size=40), min_size=4, max_size=4, unique=True))
def test_any_text_gives_sound_markup(words):
    plain, tree = fan(["a", "b"], ["a", "b"]), fan(words[:2], words[:2], words[2], words[3])
    assert len(cards(dt.to_svg(tree).encode())) == 2
    assert Page(dt.to_html(tree).encode().decode()).tags == Page(dt.to_html(plain)).tags


@needs_graphviz
@pytest.mark.parametrize("name", CASES)
def test_graphviz_draws_the_same_ends_without_a_warning(name):
    model = CASES[name]()
    source = dt.to_dot(model)
    drawn = ElementTree.fromstring(graphviz(source).encode()).findall(".//*[@class='node']")
    assert len(drawn) - len(set(re.findall(r"^  (\d+) ->", source, re.M))) == len(cards(dt.to_svg(model)))


def test_the_page_needs_nothing_else():
    page = dt.to_html(watermelon())
    assert re.findall(r"\w+://[^\"]*", page) == ["http://www.w3.org/2000/svg"]
    assert not Page(page).tags & {"script", "link", "img"}


@pytest.mark.parametrize("model", [watermelon(), rule_list()], ids=["tree", "rules"])
def test_a_notebook_gets_the_picture(model):
    assert model._repr_svg_() == dt.to_svg(model)


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("option", ["max_leaves", "max_depth"])
@pytest.mark.parametrize("value", [0, -1, 2.5, "3", True])
def test_a_bad_limit_is_named(export, option, value):
    with pytest.raises(dt.DataError, match=f"{option}={value!r}"):
        export(watermelon(), **{option: value})


@pytest.mark.parametrize("export", EXPORTS)
def test_only_models_are_drawn(export):
    with pytest.raises(dt.DataError, match="pass a Tree or a RuleSet"):
        export(watermelon().root)


@pytest.mark.parametrize(("page", "picture"), [("pictures.md", "penguins.svg"), ("analyst.md", "loans.svg")])
def test_a_picture_in_the_docs_is_what_its_page_draws(page, picture, tmp_path, monkeypatch):
    shutil.copytree(DOCS / "examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)), {})
    drawn = tmp_path / picture
    assert drawn.read_text("utf-8") == (DOCS / picture).read_text("utf-8"), f"copy {drawn} to docs/"
