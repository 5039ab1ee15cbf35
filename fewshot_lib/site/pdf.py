"""The whole book as one PDF. `python -m fewshot_lib.site.pdf SITE` prints a built site's pages in Chromium.

It needs the packages of `tests/browser/requirements.txt`, which `make pdf` installs. The look is that of
`book.css`, under `@media print`.
"""

import io
import os
import posixpath
import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup, Tag
from jinja2 import Template
from playwright.sync_api import Browser, Page, sync_playwright
from pypdf import PdfReader, PdfWriter

from fewshot_lib.errors import UserError
from fewshot_lib.storage import atomic, draft_prefix

type Parts = dict[str, dict[str, str]]  # For each part of the book, its pages and their titles.

PDF = "fewshot-book.pdf"
_HOME = "book/index.html"
_SCALE = 0.8  # A line of A4 then holds what the site's column does.
_MARGIN_MM = 18
_MARGIN = f"{_MARGIN_MM}mm"
_WIDTH = int((210 - 2 * _MARGIN_MM) / 25.4 * 96 / _SCALE)  # Of a line, in CSS pixels.
_FOOTER = '<p class="pageNumber" style="font: 8pt sans-serif; text-align: center; width: 100%"></p>'
_FIT_TO_THE_LINE = """boxes => boxes.forEach(box => {
    const share = box.clientWidth / box.scrollWidth;
    if (share < 1) for (const child of box.children) child.style.zoom = 0.99 * share;
})"""
# A frame cannot break between pages. A shadow tree can, and also keeps the frame's styles to itself.
_UNFRAME = """frames => frames.forEach(frame => {
    frame.parentElement.attachShadow({ mode: "open" }).innerHTML = frame.srcdoc;
})"""
_NUMBER_THE_CONTENTS = """(links, starts) => links.forEach(link => {
    link.lastChild.textContent = starts[link.hash.slice(1)] + 1;
})"""


def main(site: Path) -> None:
    if not (site / "_static" / "mathjax.js").exists():
        raise UserError(f"{site} is no built book with MathJax, which sets the formulas; run make book")
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            raise UserError("there is no Chromium; put one on the path, or run `playwright install chromium`")
        browser = playwright.chromium.launch(executable_path=program)
        content = print_book(browser, site, read_contents(site))
    with atomic(site / PDF) as draft:
        draft.write_bytes(content)
    link_from_sidebars(site)
    print(site / PDF)


def print_book(browser: Browser, site: Path, parts: Parts) -> bytes:
    """It is printed twice, since only the first printing tells on which page a chapter starts."""
    page = lay_out(browser, site, parts)
    hidden = page.add_style_tag(
        content="article * { visibility: hidden !important; }"
    )  # That is far quicker.
    starts = _pages_of_anchors(_printed(page))
    hidden.evaluate("style => style.remove()")
    page.eval_on_selector_all(".book-contents a", _NUMBER_THE_CONTENTS, starts)
    book = PdfWriter(clone_from=_printed(page))
    page.close()

    for part, titles in parts.items():
        first = starts[_anchor(next(iter(titles)))]
        parent = book.add_outline_item(title=part, page_number=first) if part else None
        for name, title in titles.items():
            book.add_outline_item(title=title, page_number=starts[_anchor(name)], parent=parent)
    content = io.BytesIO()
    book.write(content)
    return content.getvalue()


def read_contents(site: Path) -> Parts:
    """As the sidebar lists them, after the home page."""
    home, parts = _read(site, _HOME), {"": {_HOME: "Introduction"}}
    for caption, entries in zip(home.select(".bd-links .caption"), home.select(".bd-sidenav"), strict=True):
        parts[caption.text] = {f"book/{link['href']}": link.text for link in entries.select("a")}
    return parts


def lay_out(browser: Browser, site: Path, parts: Parts) -> Page:
    """A title page, the contents and all the chapters, as one document of the width of a printed line."""
    home, names = _read(site, _HOME), [name for titles in parts.values() for name in titles]
    template = Template(Path(__file__).with_name("pdf.html").read_text("utf-8"), autoescape=True)
    document = template.render(
        title=home.select(".logo__title")[0].text,
        author=home.select(".component-author")[0].text,
        styles=[link["href"] for link in home.select("head link[rel=stylesheet]")],
        parts=parts,
        chapters={name: _chapter(site, name, names).decode_contents() for name in names},
        anchor=_anchor,
    )
    page = browser.new_page(viewport={"width": _WIDTH, "height": 1000})
    page.emulate_media(media="print")
    # It lies beside the home page, whose addresses of the style sheets it has.
    with tempfile.NamedTemporaryFile(prefix=draft_prefix(), suffix=".html", dir=site / "book") as file:
        Path(file.name).write_text(document, "utf-8")
        page.goto(Path(file.name).absolute().as_uri(), timeout=0)
        page.evaluate("MathJax.startup.promise")
    page.eval_on_selector_all(".scroll, .pst-scrollable-table-container, div.math", _FIT_TO_THE_LINE)
    page.eval_on_selector_all("iframe[srcdoc]", _UNFRAME)
    return page


def _printed(page: Page) -> PdfReader:
    content = page.pdf(
        format="A4",
        scale=_SCALE,
        margin={"top": _MARGIN, "bottom": _MARGIN, "left": _MARGIN, "right": _MARGIN},
        print_background=True,
        display_header_footer=True,
        header_template="<span></span>",
        footer_template=_FOOTER,
    )
    return PdfReader(io.BytesIO(content))


def _pages_of_anchors(book: PdfReader) -> dict[str, int]:
    """Counted from 0, for each id that a link leads to."""
    places = book.named_destinations.items()
    return {name.removeprefix("/"): book.get_destination_page_number(place) or 0 for name, place in places}


def _read(site: Path, name: str) -> BeautifulSoup:
    return BeautifulSoup((site / name).read_bytes(), "html.parser")


def _anchor(name: str, fragment: str = "") -> str:
    """The id, in the one document, of a page or of a place in it."""
    return f"{name.removesuffix('.html').replace('/', '.')}.{fragment}"


def _chapter(site: Path, name: str, names: list[str]) -> Tag:
    """A page's text, unfolded. A link to what is not in the PDF, such as a run, becomes plain words."""
    [article] = _read(site, name).find_all("article")
    for unwanted in article.select("script, link, .headerlink, details.hide"):  # The last is folded code.
        unwanted.decompose()
    for folded in article.find_all("details"):
        folded["open"] = ""
    for place in article.find_all(id=True):
        if not place.find_parent("svg"):  # A figure refers to its own ids.
            place["id"] = _anchor(name, str(place["id"]))
    for link in article.find_all("a", href=True):
        address = urlsplit(str(link["href"]))
        target = posixpath.normpath(f"{posixpath.dirname(name)}/{address.path}") if address.path else name
        if address.scheme in ("http", "https"):
            continue
        if target in names:
            link["href"] = f"#{_anchor(target, unquote(address.fragment))}"
        else:
            link.unwrap()
    return article


def link_from_sidebars(site: Path) -> None:
    """A build replaces the whole site, so these links go when the PDF does."""
    contents = '<nav class="bd-links'
    for path in site.glob("book/**/*.html"):
        address = Path(os.path.relpath(site / PDF, path.parent)).as_posix()
        link = f'<p class="whole-book"><a href="{address}">The whole book as a PDF</a></p>'
        if link not in (text := path.read_text("utf-8")):
            with atomic(path) as draft:
                draft.write_text(text.replace(contents, link + contents, 1), "utf-8")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
