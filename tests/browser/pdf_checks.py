"""The book as one PDF: all of it as it is laid out, and a few chapters as they are printed."""

import io
import shutil
from collections import Counter

import pytest
from bs4 import BeautifulSoup
from built_site import PAGES, SITE
from pypdf import PdfReader

from fewshot_lib.site.pdf import PDF, lay_out, link_from_sidebars, print_book, read_contents

SAMPLE = {
    "": {"book/index.html": "Introduction"},
    "Some": {"book/modern.html": "Modern", "book/starts.html": "Starts"},
}
CLIPPED = """() => [...document.querySelectorAll("article *:not(svg, svg *)")]
    .filter(box => box.getBoundingClientRect().right > innerWidth + 1 || (
        getComputedStyle(box).overflow !== "visible" && box.clientWidth
        && (box.scrollWidth > box.clientWidth + 2 || box.scrollHeight > box.clientHeight + 8)))
    .map(box => box.closest("article").id + " " + box.outerHTML.slice(0, 80))"""


def on_site(name):
    return BeautifulSoup((SITE / name).read_bytes(), "html.parser")


def letters(text):
    """A PDF's text has other white space, and ligatures."""
    return "".join(text.replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff").split())


@pytest.fixture(scope="module")
def whole(browser):
    page = lay_out(browser, SITE, read_contents(SITE))
    yield page
    page.close()


@pytest.fixture(scope="module")
def printed(browser):
    return PdfReader(io.BytesIO(print_book(browser, SITE, SAMPLE)))


@pytest.fixture(scope="module")
def texts(printed):
    return [letters(page.extract_text()) for page in printed.pages]


def test_every_page_of_the_book_is_in_it():
    assert sorted(name for titles in read_contents(SITE).values() for name in titles) == PAGES


def test_every_formula_is_set(whole):
    assert whole.locator("mjx-container").count() > 100
    assert whole.locator(".math:not(:has(mjx-container)), [data-mjx-error]").count() == 0


def test_nothing_is_clipped(whole):
    assert whole.evaluate(CLIPPED) == []
    assert whole.locator(".own-report h2").last.is_visible()  # On the site it is far down in a frame.


def test_each_link_leads_to_the_web_or_to_one_place_in_the_book(whole):
    links = whole.eval_on_selector_all("a[href]", "links => links.map(link => link.getAttribute('href'))")
    places = Counter(whole.eval_on_selector_all("[id]", "places => places.map(place => '#' + place.id)"))
    assert [link for link in links if not link.startswith("http") and places[link] != 1] == []


def test_the_contents_and_the_bookmarks_name_each_chapters_first_page(printed, texts):
    _, _, marks = printed.outline
    for (name, title), mark in zip(SAMPLE["Some"].items(), marks, strict=True):
        heading = letters(on_site(name).select_one("article h1").text.removesuffix("#"))
        [start] = [number for number, text in enumerate(texts) if text.startswith(heading)]
        assert f"{title}{start + 1}" in texts[1]
        assert (mark.title, printed.get_destination_page_number(mark)) == (title, start)


def test_the_answers_are_open(texts):
    answers = on_site("book/starts.html").select(".sd-dropdown li")
    assert answers
    for answer in answers:
        assert letters(answer.text)[:40] in "".join(texts)


def test_a_table_shares_its_page_with_its_title_and_its_notes(texts):
    tables = on_site("book/modern.html").select(".scores:not(.words)")  # Many come from one cell.
    assert tables
    for table in tables:
        parts = [letters(table.select(part)[-1].text) for part in (".title", "tbody th", ".notes")]
        assert any(all(part in text for part in parts) for text in texts), parts[0]


def test_the_site_links_to_the_pdf_only_where_it_exists(tmp_path):
    name = "book/reference/data.html"
    assert len(on_site(name).select(f"a[href$='{PDF}']")) == (SITE / PDF).exists()
    (tmp_path / name).parent.mkdir(parents=True)
    shutil.copy(SITE / name, tmp_path / name)
    link_from_sidebars(tmp_path)
    link_from_sidebars(tmp_path)
    page = BeautifulSoup((tmp_path / name).read_bytes(), "html.parser")
    assert [link["href"] for link in page.select(".bd-sidebar-primary .whole-book a")] == [f"../../{PDF}"]
