"""What a notebook starts with: its parameters, its way to ask for results, and ways to show them."""

import inspect
import os
import re
import textwrap
import time
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd
from IPython.display import HTML, Markdown

from fewshot_lib.experiments.options import Options, checked
from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.figures.style import use_book_style
from fewshot_lib.figures.tables import as_html
from fewshot_lib.hardware import choose_device
from fewshot_lib.studies.needs import BUILD_START
from fewshot_lib.studies.paper import TABLES, Layout
from fewshot_lib.studies.scores import scores, table_specs


@dataclass(frozen=True)
class Chapter:
    options: Options
    started: float  # Unix time. With `options.fresh`, older records are not read.

    @property
    def n_way(self) -> int:
        """N for the chapter's examples; a table shows both of the papers' values unless one is asked for."""
        return self.options.n_way or 5

    @property
    def k_shot(self) -> int:
        return self.options.k_shot or 1

    def _records(self, specs: list[Spec]) -> list[Record]:
        return run_all(specs, self.options, self.started if self.options.fresh else 0)

    def run(self, *methods: str, corpus: str = "minireuters", study: str = "scores") -> list[Record]:
        """A record for each method, read if it exists and trained if not."""
        return self._records([make_spec(method, corpus, self.options, study=study) for method in methods])

    def table(self, which: int | Layout) -> pd.DataFrame:
        """The scores of a table of the ATAML paper, by its number, or of one of your own."""
        layout = TABLES[which] if isinstance(which, int) else which
        return scores(layout, self.options, self._records(table_specs(layout, self.options)), self.started)


def open_chapter(namespace: Mapping[str, Any]) -> Chapter:
    """Check the parameters in a notebook's `globals()`, and give its figures the book's look."""
    # Papermill only warns about a name that the notebook lacks, so look at the cell that it injected.
    injected = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
    names = [*Options.model_fields, *re.findall(r"^(\w+) = ", "\n".join(injected), flags=re.MULTILINE)]
    options = checked(Options, {name: namespace[name] for name in names if name in namespace}, "parameter")
    make_spec("mean-vectors", "minireuters", options)  # Refuses an N, a K or vectors that cannot work.
    if not options.scheduler:
        choose_device(options.device)
    use_book_style()
    return Chapter(options, float(os.environ.get(BUILD_START, time.time())))


def show_table(answer: pd.DataFrame, kind: str = "", summary: str = "") -> HTML:
    """`kind` is a class of the style sheet. With a `summary`, the table is folded away under it."""
    table = as_html(answer)
    if summary:
        return HTML(f'<details class="{kind}"><summary>{escape(summary)}</summary>{table}</details>')
    return HTML(f'<div class="{kind}">{table}</div>' if kind else table)


def show_targets(targets: pd.DataFrame) -> Markdown:
    lines = [f"- **{'Met' if t.met else 'Missed'}.** {t.target}: {t.evidence}." for t in targets.itertuples()]
    return Markdown("\n".join(lines))


def show_source(code: Any) -> Markdown:
    """The library's own source of a function or class."""
    return Markdown(f"```python\n{textwrap.dedent(inspect.getsource(code))}```")
