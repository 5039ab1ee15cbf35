"""Setting the article: Jinja works out what stands between `{{` and `}}`, and Typst makes the PDF."""

import json
import re
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl
import pandas as pd
import typst
from IPython.display import HTML

from fewshot_lib.errors import BuildFailed
from fewshot_lib.figures.style import use_book_style
from fewshot_lib.figures.tables import Grid, written
from fewshot_lib.site.article.values import article_values

ARTICLE = "fewshot-article.pdf"  # At the top of the site.
SOURCE = Path("article", "article.typ")  # In the book's folder.


def write_article(book: Path, site: Path) -> None:
    """`book` is the folder that has the source and `references.bib`."""
    pdf = typeset(fill_in(book / SOURCE, article_values()), book)
    site.mkdir(parents=True, exist_ok=True)
    (site / ARTICLE).write_bytes(pdf)


def fill_in(source: Path, values: Mapping[str, Any]) -> str:
    """As plain Typst. A `check` that fails, or any other mistake, stops it with the number of its line."""
    language = jinja2.Environment(
        loader=jinja2.FileSystemLoader(source.parent),
        undefined=jinja2.StrictUndefined,
        finalize=_as_typst,
        trim_blocks=True,
    )
    try:
        with mpl.rc_context():
            use_book_style()
            return language.get_template(source.name).render(values)
    except Exception as error:  # An expression is the author's code, and may raise anything.
        lines = [at.lineno for at in traceback.extract_tb(error.__traceback__) if Path(at.filename) == source]
        raise BuildFailed(f"{source}, line {lines[0] if lines else 1}: {error}") from error


def typeset(text: str, book: Path) -> bytes:
    """With Typst's own fonts only, so that every machine sets the same pages."""
    root: Any = book  # The binding's annotations wrongly ask for the type that the source has.
    try:
        return typst.compile(text.encode(), root=root, ignore_system_fonts=True)
    except typst.TypstError as error:
        raise BuildFailed(f"Typst could not set the article: {error.diagnostic}") from error


def _as_typst(value: Any) -> str:
    """A study's answer becomes a table, a figure an image, and anything else text that is never markup."""
    if isinstance(value, pd.DataFrame):
        return f"#scores(json(bytes({_quoted(json.dumps(_laid_out(value)))})))"
    if isinstance(value, HTML):
        [svg] = re.findall(r"<svg.*?</svg>", str(value.data), flags=re.DOTALL)
        return f'#image(bytes({_quoted(svg)}), format: "svg", width: 100%)'
    text = written(value)
    return (
        f"#{_quoted(text)};" if text else "/**/"
    )  # A check must leave no empty line, which ends a paragraph.


def _laid_out(answer: pd.DataFrame) -> dict[str, list]:
    """What `scores` in book/article/style.typ draws."""
    cells = Grid.of(answer).cells
    rows = [[label, *(cell.text for cell in own)] for label, *own in cells.itertuples(name=None)]
    return {"columns": list(cells.columns), "rows": rows}


def _quoted(text: str) -> str:
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", text) + '"'
