"""A notebook's parameters, checked, and its way to ask for results."""

import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fewshot_lib.experiments.options import Options, checked
from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.hardware import choose_device
from fewshot_lib.studies.needs import BUILD_START
from fewshot_lib.studies.paper import TABLES, Layout
from fewshot_lib.studies.tables import Table, table_specs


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

    def table(self, which: int | Layout) -> Table:
        """A table of the ATAML paper by its number, or one of your own."""
        number, layout = (which, TABLES[which]) if isinstance(which, int) else (None, which)
        records = self._records(table_specs(layout, self.options))
        return Table(number, layout, self.options, records, self.started)


def read_parameters(namespace: Mapping[str, Any]) -> Chapter:
    """Read the parameters from a notebook's `globals()`, and refuse unknown or ill-typed ones."""
    # Papermill only warns about a name that the notebook lacks, so look at the cell that it injected.
    injected = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
    names = [*Options.model_fields, *re.findall(r"^(\w+) = ", "\n".join(injected), flags=re.MULTILINE)]
    options = checked(Options, {name: namespace[name] for name in names if name in namespace}, "parameter")
    make_spec("mean-vectors", "minireuters", options)  # Refuses an N, a K or vectors that cannot work.
    if not options.scheduler:
        choose_device(options.device)
    return Chapter(options, float(os.environ.get(BUILD_START, time.time())))
