"""The tables and the figure of the classifier's recorded benchmark."""

from collections.abc import Iterable

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML

from fewshot_lib.figures.grid import Entry, Grid
from fewshot_lib.figures.repeat import place_for_commands
from fewshot_lib.figures.style import GREY, show
from fewshot_lib.studies import own_labels
from fewshot_lib.studies.own_labels import COMMAND, CORPORA, ELSEWHERE, SOURCE, benchmark, column

_COLUMNS = [("all labels at once", name) for name in CORPORA.values()]


def _entries(values: Iterable[float]) -> list[Entry]:
    return [Entry(f"{value:.1f}") for value in values]


def _show(grid: Grid) -> HTML:
    return HTML(grid.as_html(place_for_commands("table", COMMAND)))


def show_accuracy() -> HTML:
    ours = {"frozen": "ours, not fine-tuned", "default": "ours, default", "larger": "ours, larger encoder"}
    rows = {label: _entries(column(study, "accuracy")) for study, label in ours.items()}
    rows |= {method: _entries(scores) for method, scores in ELSEWHERE.items()}
    notes = (
        f"One run each, on the fixed training and test sets. The last {len(ELSEWHERE)} rows are from "
        f"{SOURCE}; we did not run them. Ours also read the labels' names."
    )
    return _show(Grid("Accuracy from 5 examples a label", _COLUMNS, rows, notes, references=ELSEWHERE))


def show_start() -> HTML:
    suggested, random = own_labels.after_labelling()
    rows = {
        "names alone": _entries(each["accuracy"] for each in _of_names("alone")),
        "names and the inbox": _entries(each["accuracy"] for each in _of_names("with_inbox")),
        "names and random rows": _entries(random),
        "names and suggested rows": _entries(suggested),
    }
    draws = len(benchmark()["suggested"]["banking77"]["random"])
    notes = (
        "The inbox is the corpus's whole training set, without its labels. Twice as many rows as there are "
        f"labels are taken from it. The row for random ones is the mean of {draws} draws."
    )
    return _show(Grid("Accuracy at the start of the job", _COLUMNS, rows, notes))


def _of_names(variant: str) -> list[dict]:
    return [benchmark()["names"][corpus][variant] for corpus in CORPORA]


def show_targets() -> HTML:
    rows = {
        f"{target.measure} ({target.asked})": [
            Entry(f"{value:.1f}", beside=["met" if met else "missed"])
            for value, met in zip(target.values, target.met, strict=True)
        ]
        for target in own_labels.targets()
    }
    notes = "In percent, or in points. Each target, in brackets, was set before the classifier was written."
    return _show(Grid("The classifier against its targets", _COLUMNS, rows, notes))


def show_reliability() -> HTML:
    studies = {name: benchmark()["default"][corpus] for corpus, name in CORPORA.items()}
    studies["Reuters stories"] = benchmark()["longer_texts"]["reuters"]
    figure, ax = plt.subplots(figsize=(7, 3.6))
    ax.plot([0, 100], [0, 100], color=GREY, linestyle="--", linewidth=1)
    for (name, study), marker in zip(studies.items(), "osD^", strict=True):
        counts, promised, delivered = np.array(study["reliability"]).T
        shown = counts >= 20
        ax.plot(100 * promised[shown], 100 * delivered[shown], marker=marker, markersize=4, label=name)
    ax.set(xlabel="score (%), in bins of 20 answers or more", ylabel="answers that were right (%)")
    ax.legend()
    alt = "The share of right answers against the score, on four corpora, beside the diagonal."
    return show(figure, alt, afresh=COMMAND)
