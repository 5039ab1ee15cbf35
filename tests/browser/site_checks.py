"""Every page of the built book, its search, and the attention explorer."""

from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from built_site import PAGES, SCREENS, SITE
from playwright.sync_api import expect


@cache
def anchors(path):
    return {tag["id"] for tag in BeautifulSoup(path.read_bytes(), "html.parser").select("[id]")}


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_readable_and_fits_the_screen(visit, address, name, screen):
    page = visit(name, screen)
    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0, timeout=30_000)
    expect(page.locator("[data-mjx-error]")).to_have_count(0)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
    for link in page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)"):
        if link.startswith(address):
            target, anchor = SITE / unquote(urlsplit(link).path[1:]), unquote(urlsplit(link).fragment)
            assert target.exists() and (not anchor or anchor in anchors(target)), link
    options = {"resultTypes": ["violations"], "preload": False}  # Its loader misreads a relative @import.
    found = Axe().run(page, context="article.bd-article", options=options).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], len(each["nodes"]), each["nodes"][0]["html"][:150]) for each in serious] == []


def test_search_finds_maml(visit):
    results = visit("search.html?q=MAML").locator("#search-results")
    expect(results).to_contain_text("MAML and ATAML", timeout=30_000)


def test_each_of_the_explorers_controls_changes_it_from_the_keyboard(visit):
    page = visit("book/attention.html")
    for control, key in [("step", "Home"), ("step", "End")] + [
        (name, "ArrowDown") for name in ("story", "episode", "method", "weights")
    ]:
        before = page.inner_html(".explorer .story p")
        page.press(f".explorer [name={control}]", key)
        assert page.inner_html(".explorer .story p") != before, control
    page.press(".explorer [name=step]", "Home")
    assert len(set(page.locator(".explorer td:nth-child(3)").all_inner_texts())) == 1  # One shared head.


def test_the_explorer_shows_markup_in_a_story_as_text(visit):
    page, word = visit("book/attention.html"), "<script>throw 1</script><img src=x> $x^2$"
    page.evaluate(
        """word => {
            const root = document.querySelector(".explorer"), methods = JSON.parse(root.dataset.readings);
            for (const story of Object.values(methods).flat()) story.words[0] = word;
            root.dataset.readings = JSON.stringify(methods);
            document.dispatchEvent(new Event("DOMContentLoaded"));
        }""",
        word,
    )
    assert page.inner_text(".explorer .story p").startswith(word)


@pytest.mark.parametrize(
    ("predicted", "verdict"),
    [
        ([1, 1, 0], "Right: it predicts corn and wheat."),
        ([1, 0, 0], "Partly right: it finds corn, but misses wheat."),
        ([1, 1, 1], "Partly right: it finds corn and wheat, but wrongly predicts tin."),
        ([0, 0, 1], "Wrong: it misses corn and wheat, and wrongly predicts tin."),
    ],
)
def test_the_explorer_says_what_an_answer_missed(visit, predicted, verdict):
    page = visit("book/attention.html")
    page.evaluate(
        """predicted => {
            const root = document.querySelector(".explorer"), methods = JSON.parse(root.dataset.readings);
            for (const story of Object.values(methods).flat()) {
                Object.assign(story, { labels: ["corn", "wheat", "tin"], targets: [1, 1, 0] });
                story.predicted.fill(predicted);
            }
            root.dataset.readings = JSON.stringify(methods);
            document.dispatchEvent(new Event("DOMContentLoaded"));
        }""",
        predicted,
    )
    assert page.inner_text(".explorer .verdict") == verdict


def test_a_table_downloads(visit):
    page = visit("book/minireuters.html")
    with page.expect_download() as download:
        page.click(".scores a:text('CSV')")
    assert download.value.path().read_text().startswith("table,method,corpus")
