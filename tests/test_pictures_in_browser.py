"""What a real browser makes of the pictures: it measures the text, where the library can only estimate."""

import shutil

import pytest
from picture_cases import CASES, watermelon

import dtree_fp as dt

SVG_FAULTS = """() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const box = element => element.getBoundingClientRect();
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    const within = (a, b) => a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
    const name = element => element.textContent || element.getAttribute("class");
    const faults = [], frame = box(document.querySelector("svg"));

    const things = all("text, .card, .ring").map(element => [element, box(element)]);
    things.forEach(([one, a], at) => {
        if (!within(a, frame)) faults.push(`clipped: ${name(one)}`);
        for (const [other, b] of things.slice(at + 1)) {
            const onItsCard = one.matches(".card") && one.parentNode === other.parentNode && within(b, a);
            if (meet(a, b) && !onItsCard) faults.push(`overlap: ${name(one)} / ${name(other)}`);
        }
    });

    const edges = all(".edge").map(edge => [edge, box(edge)]);
    for (const text of all(".edge ~ g text")) {
        const outer = box(text), {x, y, width, height} = text.getBBox();
        const card = text.parentNode.querySelector(".card");
        if (card && within(outer, box(card))) continue;
        const near = edges.filter(([, b]) => b.left < outer.right && outer.left < b.right
            && b.top - 20 < outer.bottom && outer.top < b.bottom + 20);
        const points = [0, 0.25, 0.5, 0.75, 1].flatMap(part =>
            [y + 1, y + height / 2, y + height - 1].map(level => new DOMPoint(x + part * width, level)));
        if (near.some(([edge]) => points.some(point => edge.isPointInStroke(point))))
            faults.push(`crossed: ${name(text)}`);
    }
    return faults;
}"""

PAGE_FAULTS = """() => {
    document.querySelectorAll("details").forEach(fold => fold.open = true);
    const cells = [...document.querySelectorAll("html, .row, .row > *, td, th")];
    return cells.filter(cell => cell.scrollWidth > cell.clientWidth + 1).map(cell => cell.textContent);
}"""


@pytest.fixture(scope="module")
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if found is None:
        pytest.skip("there is no Chromium on the path")
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=found) as browser:
        yield browser.new_page(viewport={"width": 1000, "height": 700})


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("limits", [{}, {"max_leaves": None, "max_depth": None}], ids=["cut", "whole"])
def test_nothing_overlaps_or_is_clipped(page, name, limits):
    page.set_content(dt.to_svg(CASES[name](), **limits))
    assert page.evaluate(SVG_FAULTS) == []


def test_the_measuring_finds_each_kind_of_fault(page):
    page.set_content(dt.to_svg(watermelon()).replace('font-size="13"', 'font-size="70"'))
    assert {fault.split(":")[0] for fault in page.evaluate(SVG_FAULTS)} == {"clipped", "overlap", "crossed"}


@pytest.mark.parametrize("name", CASES)
def test_no_cell_of_the_page_overflows(page, name):
    page.set_content(dt.to_html(CASES[name]()))
    assert page.evaluate(PAGE_FAULTS) == []


def test_a_click_folds_and_unfolds_a_branch(page):
    page.set_content(dt.to_html(watermelon()))
    branches = page.locator("#branches")
    below = branches.get_by_text("根蒂 = 蜷缩")
    for visible in (True, False, True):
        assert below.is_visible() == visible
        branches.get_by_text("纹理 = 清晰").click()
