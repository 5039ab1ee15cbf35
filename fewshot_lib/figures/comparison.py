"""A comparison of methods as Markdown, CSV or LaTeX."""

import csv
import io

from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.figures.markup import escape_markdown, latex_table, markdown_rows
from fewshot_lib.studies.comparison import Comparison, Point
from fewshot_lib.studies.tables import METRIC_LABELS
from fewshot_lib.user_files.formulas import disarm

_CSV_COLUMNS = "method,k_shot,metric,mean,ci95,gap,gap_ci95,track,corpus,n_way,episodes"


def _rows(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    """The header, and a row for each metric and method. Each K has its score and its gap side by side."""
    has_gaps, has_metrics = len(comparison.tracks) > 1, len(comparison.metrics) > 1
    header = ["method", "track", "metric"] if has_metrics else ["method", "track"]
    for k_shot in comparison.shots:
        header += [f"{k_shot}-shot", "gap"] if has_gaps else [f"{k_shot}-shot"]

    rows: dict[tuple[str, str], list[str]] = {}
    for point in comparison.points:
        names = [point.method, comparison.tracks[point.method]]
        if has_metrics:
            names.append(METRIC_LABELS[point.metric])
        row = rows.setdefault((point.metric, point.method), names)
        row.append(str(point.score or "diverged"))
        if has_gaps:
            row.append(point.gap.signed() if point.gap and point.method != comparison.first else "")
    return header, list(rows.values())


def as_markdown(comparison: Comparison) -> str:
    title, notes = escape_markdown(comparison.title), escape_markdown(comparison.notes)
    return f"**{title}**\n\n{markdown_rows(*_rows(comparison))}\n\n{notes}\n"


def as_latex(comparison: Comparison) -> str:
    return latex_table(*_rows(comparison), caption=f"{comparison.title}. {comparison.notes}")


def as_csv(comparison: Comparison) -> str:
    """One point a row. A run that diverged has the word in place of its mean, as in `fewshot table`."""

    def numbers(value: Estimate | None, missing: str) -> list[str]:
        return [f"{value.mean:z.2f}", f"{value.ci95:.2f}"] if value else [missing, ""]

    def row(point: Point) -> list[object]:
        figures = [*numbers(point.score, "diverged"), *numbers(point.gap, "")]
        run = [disarm(comparison.corpus), comparison.specs[0].n_way, comparison.episodes]
        return [point.method, point.k_shot, point.metric, *figures, comparison.tracks[point.method], *run]

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_CSV_COLUMNS.split(","), *map(row, comparison.points)])
    return text.getvalue()


FORMATS = {"md": as_markdown, "csv": as_csv, "latex": as_latex}
