"""The form of a study's answer: a DataFrame with one row for each figure, and a caption in its `attrs`.

A score is an `Estimate`, and a gap between two is a `Difference`. A run that diverged has None.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewshot_lib.experiments.statistics import Estimate, differences, estimate

METRIC_LABELS = {"accuracy": "accuracy", "micro_f1": "micro-F1", "macro_f1": "macro-F1"}
PAIRED = "difference, with its 95% interval"  # The heading over columns of gaps.


def answer(rows: Iterable[Sequence], columns: str, **caption: str) -> pd.DataFrame:
    """`columns` names the fields of each row, with spaces between. A row may leave out its last ones.

    To be shown as a table, the first four are a cell's row, its group of columns, its column and its value.
    `figures/tables.py` lists the further columns that it shows. The `caption` may have:

    - `title` and `notes`, which stand above and below a table.
    - `afresh`, the command that makes the data again, where a chapter's parameter `fresh` does not.
    - `command`, which prints this very answer, and `csv`, the header that it has as CSV.
    """
    frame = pd.DataFrame(list(rows), columns=columns.split())
    frame.attrs = caption
    return frame


@dataclass(frozen=True)
class Difference(Estimate):
    """It is written with its sign. One between the paper's figures has no interval."""

    ci95: float = np.nan

    def __str__(self) -> str:
        return f"{self.mean:+.1f}" if np.isnan(self.ci95) else self.signed()


def as_difference(gaps: Sequence[float]) -> Difference:
    """The mean of independent gaps, with its interval."""
    return Difference(**vars(estimate(gaps)))


def difference(first: Sequence[float], second: Sequence[float]) -> Difference:
    """First minus second, on the episodes that both met."""
    return as_difference(differences(first, second))


def average(gaps: Iterable[Estimate]) -> Difference:
    """The mean of gaps from independent lists of episodes."""
    means, widths = np.array([(gap.mean, gap.ci95) for gap in gaps]).T
    return Difference(float(means.mean()), float(np.linalg.norm(widths)) / len(widths))


def listed(items: Iterable[str]) -> str:
    """One or more items as a sentence lists them: "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def shots(k_shot: int) -> str:
    return "1 shot" if k_shot == 1 else f"{k_shot} shots"
