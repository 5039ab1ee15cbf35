"""What the threshold of 0.5 costs the classic baselines, from the published records of the `full` profile."""

import numpy as np
from IPython.display import HTML

from fewshot_lib.figures.formats import grid_as_html
from fewshot_lib.figures.grid import Column, Entry
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.paper import five_way_figure
from fewshot_lib.studies.published import published
from fewshot_lib.studies.thresholds import threshold_specs

_COLUMNS = {
    "micro_f1": ("micro-F1", "over 0.5"),
    "with_best": ("micro-F1", "and the best label"),
    "empty": ("queries with", "no label"),
}


def show_thresholds() -> HTML:
    rows = {}
    for label, spec in threshold_specs().items():
        record = published(spec)
        row: dict[Column, str | Entry] = {("micro-F1", "the paper"): f"{five_way_figure(spec.method):.1f}"}
        for measure, column in _COLUMNS.items():
            row[column] = Entry(f"{np.mean(record.result[measure]):.1f}", record=record)
        rows[label] = row
    title = "Two rules for the same scores, on minireuters at 5-way 1-shot"
    notes = "In percent, on the first replicate. “Untuned” has scikit-learn's default settings. "
    notes += "The other SVM and naive Bayes rows also weigh positive and negative examples equally."
    return HTML(grid_as_html(title, rows, notes, records_command("verdicts")))
