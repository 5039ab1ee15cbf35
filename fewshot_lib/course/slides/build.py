"""Writing the decks into a folder that needs no network and no server."""

import logging
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

import jinja2
import matplotlib as mpl

from fewshot_lib.course.slides.deck import read_deck
from fewshot_lib.course.slides.values import VALUES
from fewshot_lib.data.npm import Package, unpack
from fewshot_lib.errors import UserError
from fewshot_lib.figures.style import use_book_style

log = logging.getLogger(__name__)

REVEAL = Package("reveal.js", "6.0.2", "2f0c20bfb02447a198a1ebe8a8c097a5437d035caa38f2820bf4ba887a3eac91")
MATHJAX = Package("mathjax", "3.2.2", "1b9c0a1c44df864e915690558e72adb9cc5203360daefd385084ced3b6c64c09")
_FILES = {
    REVEAL: ("LICENSE", "dist/reveal.css", "dist/reveal.js", "dist/plugin/notes.js"),
    MATHJAX: ("LICENSE", "es5/tex-svg-full.js"),
}
_TEMPLATE = resources.files("fewshot_lib.course.slides") / "deck.html"
_STYLE = resources.files("fewshot_lib.course.slides") / "deck.css"


def build_slides(sources: Iterable[Path], out: Path, book: str = "") -> list[Path]:
    """Write `out/NAME.html` for each `NAME.md`. A mistake in any source stops it before it writes.

    `book` is the address of a page that each deck leads back to.
    """
    decks = {}
    with mpl.rc_context():
        use_book_style()
        for source in sorted(sources):
            page = out / f"{source.stem}.html"
            if page in decks:
                raise UserError(f"two decks are named {source.stem}; rename one")
            decks[page] = read_deck(source, VALUES)
    if not decks:
        return []
    out.mkdir(parents=True, exist_ok=True)
    missing = _copy_scripts(out / "scripts")
    template = jinja2.Template(_TEMPLATE.read_text("utf-8"), autoescape=True, trim_blocks=True)
    shared = {"style": _STYLE.read_text("utf-8"), "missing": missing, "book": book}
    for page, deck in decks.items():
        page.write_text(template.render(shared, deck=deck), "utf-8")
    return list(decks)


def _copy_scripts(folder: Path) -> list[str]:
    """Returns the names of the packages that could not be had. The decks still read without them."""
    missing = []
    for package, files in _FILES.items():
        try:
            unpack(package, {file: folder / package.name / Path(file).name for file in files})
        except UserError as error:
            log.warning("The slides lack %s: %s. Build them again to retry.", package.name, error)
            missing.append(package.name)
    return missing
