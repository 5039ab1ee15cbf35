"""What a notebook starts with, and how it shows tables and source code."""

import inspect
import textwrap
from collections.abc import Mapping
from typing import Any

from IPython.display import HTML, Markdown

from fewshot_lib.figures.formats import as_html, gaps_as_html
from fewshot_lib.figures.style import use_book_style
from fewshot_lib.studies.chapter import Chapter, read_parameters
from fewshot_lib.studies.tables import SplitTable, Table


def open_chapter(namespace: Mapping[str, Any]) -> Chapter:
    """Read the parameters from a notebook's `globals()`, and give its figures the book's look."""
    chapter = read_parameters(namespace)
    use_book_style()
    return chapter


def show_table(table: Table | SplitTable) -> HTML:
    return HTML(as_html(table))


def show_gaps(table: Table, *pairs: tuple[str, str]) -> HTML:
    """Paired differences between rows of a table. They are sharper than two intervals side by side."""
    return HTML(gaps_as_html(table, pairs))


def show_source(code: Any) -> Markdown:
    """The library's own source of a function or class."""
    return Markdown(f"```python\n{textwrap.dedent(inspect.getsource(code))}```")
