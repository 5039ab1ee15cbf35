"""The folder of decks, and the book's own seven. tests/browser/slide_checks.py looks at their layout."""

import re
from pathlib import Path

import matplotlib as mpl
import pytest
from bs4 import BeautifulSoup

from fewshot_lib.course.slides import build
from fewshot_lib.errors import UserError

BOOK = Path(__file__).parents[3] / "book"


def unpack_stand_ins(package, files):
    for target in files.values():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(package.name)


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "unpack", unpack_stand_ins)
    (tmp_path / "mine.md").write_text("# Sums & <i>more</i>\n\n## One\n\n$1 + 1$ is {{ 1 + 1 }}")
    return tmp_path / "mine.md"


def parsed(page):
    return BeautifulSoup(page.read_bytes(), "html.parser")


def loaded(page):
    """The files that a page asks for."""
    found = [tag.get("src") or tag["href"] for tag in parsed(page).select("[src], link[href]")]
    return [address for address in found if not address.startswith("data:")]


def test_a_deck_loads_only_what_is_beside_it_and_leaves_the_plot_style_alone(source, tmp_path):
    with mpl.rc_context({"text.color": "red"}):
        [page] = build.build_slides([source], tmp_path / "out")
        assert mpl.rcParams["text.color"] == "red"
    assert page == tmp_path / "out/mine.html" and len(parsed(page).select("section")) == 2
    assert len(loaded(page)) == 4 and all((page.parent / file).is_file() for file in loaded(page))
    assert not parsed(page).select(".missing")


@pytest.mark.parametrize("name", ["reveal.js", "mathjax"])
def test_without_a_download_the_deck_is_built_and_says_what_it_lacks(source, monkeypatch, caplog, name):
    def unpack(package, files):
        if package.name == name:
            raise UserError("no route")
        unpack_stand_ins(package, files)

    monkeypatch.setattr(build, "unpack", unpack)
    [page] = build.build_slides([source], source.parent / "out")
    assert f"built without {name}," in parsed(page).select_one(".missing").text
    assert f"lack {name}: no route" in caplog.text
    assert loaded(page) and all((page.parent / file).is_file() for file in loaded(page))
    assert "is 2" in parsed(page).text


def test_a_mistake_in_one_deck_leaves_all_the_old_ones(source, tmp_path):
    [page] = build.build_slides([source], tmp_path / "out")
    before = page.read_bytes()
    source.write_text("# Changed")
    (tmp_path / "other.md").write_text("# T\n\n{{ score('knnn') }}")
    with pytest.raises(UserError, match=r"other\.md, line 3: .*unknown method 'knnn'"):
        build.build_slides([source, tmp_path / "other.md"], tmp_path / "out")
    assert page.read_bytes() == before


def test_two_decks_of_one_name_are_refused(source, tmp_path):
    twin = source.with_suffix(".txt")
    twin.write_text("# Twin")
    with pytest.raises(UserError, match="two decks are named mine"):
        build.build_slides([source, twin], tmp_path / "out")


def test_the_books_seven_lectures_agree_with_the_records_and_have_all_their_parts(source, tmp_path):
    pages = build.build_slides(BOOK.glob("slides/*.md"), tmp_path / "out")
    guide = (BOOK / "course/guide.md").read_text("utf-8")
    assert set(re.findall(r'href="\.\./\.\./slides/(.+?)"', guide)) == {page.name for page in pages}
    assert len(pages) == 7
    for page in pages:
        deck = parsed(page)
        titles = [heading.text for heading in deck.select("h2")]
        assert any(title.startswith("Worked example") for title in titles), page.name
        assert titles[-1].startswith("Summary") and deck.select(".answer"), page.name
        assert len(deck.select(".drawing[aria-label]")) >= 3, page.name
        for slide in deck.select("section"):
            assert len(slide.select_one("aside.notes").text.split()) >= 30, slide.text[:80]
        for verbatim in deck.select(".math, pre"):
            verbatim.decompose()
        assert not re.search(r"\{\{|:::|\$|\*\*", deck.main.text), page.name
