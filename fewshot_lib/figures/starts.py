"""The tables and plots of the chapter on what meta-learning buys."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML
from matplotlib.axes import Axes

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.figures.formats import grid_as_html
from fewshot_lib.figures.grid import Entry
from fewshot_lib.figures.style import colour, show
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.published import first_metric, published
from fewshot_lib.studies.starts import (
    ARMS,
    COLUMNS,
    CORPORA,
    ON_THE_CURVES,
    READERS,
    READINGS,
    SHOTS,
    STARTS,
    Arm,
    Column,
    gaps,
    reading,
)

AFRESH = records_command("starts")
_MARKERS = "osD^v"


def score_entry(spec: Spec) -> Entry:
    """A published run's first metric, as a cell that links to the run."""
    record = published(spec)
    return Entry("diverged" if record.diverged else str(estimate(first_metric(record))), record=record)


def _heading(column: Column) -> tuple[str, str]:
    return column.corpus, f"{column.n_way} × {column.k_shot}"


def show_cross() -> HTML:
    rows = {
        f"{arm.start}, {arm.way}": {_heading(each): score_entry(arm.spec(each)) for each in COLUMNS}
        for arm in ARMS
    }
    slow, fast = sorted({arm.spec(COLUMNS[0]).episodes for arm in ARMS})
    notes = "Accuracy on ministack-single, and micro-F1 on the others: the mean and its 95% interval over "
    notes += f"{slow} test episodes. ATAML's inner loop is fast, and has {fast}, which begin with those. "
    notes += "A heading gives the ways × the shots. Each column has one split and one seed."
    return HTML(grid_as_html("Each start, and each way to adapt it", rows, notes, AFRESH))


def show_contrasts(title: str, pairs: Mapping[str, tuple[Arm, Arm]]) -> HTML:
    """A row of paired gaps for each named pair."""
    rows = {
        label: {_heading(column): gap.signed() for column, gap in gaps(*pair).items()}
        for label, pair in pairs.items()
    }
    notes = "In points, with 95% intervals over the episodes that both rows met. So a gap is not always "
    notes += "the difference of two means above."
    return HTML(grid_as_html(title, rows, notes, AFRESH))


def _line(ax: Axes, amounts: Sequence[int], specs: Sequence[Spec], number: int, **look: str) -> None:
    """Scores against amounts on a logarithmic axis, moved a little aside from the lines before."""
    fewest_episodes = Arm("random", "all weights").spec(COLUMNS[0]).episodes
    scores = [estimate(first_metric(published(spec))[:fewest_episodes]) for spec in specs]
    means, intervals = [score.mean for score in scores], [score.ci95 for score in scores]
    places = np.log(amounts)
    style: dict = {"marker": _MARKERS[number], "markersize": 4, "linewidth": 1.4, **look}
    ax.errorbar(places + 0.025 * (number - 2), means, intervals, **style)
    ax.set_xticks(places, map(str, amounts))
    ax.grid(True)


def plot_shots() -> HTML:
    figure, axes = plt.subplots(1, 2, figsize=(7.5, 3.6))
    for ax, corpus, metric in zip(axes, CORPORA, ("micro-F1", "accuracy"), strict=False):
        for number, arm in enumerate(ON_THE_CURVES):
            look = {"color": colour(STARTS[arm.start]), "linestyle": "-" if arm.way == "all weights" else ":"}
            _line(ax, SHOTS, arm.curve(corpus), number, label=f"{arm.start}, {arm.way}", **look)
        ax.set(title=f"{corpus}, 5-way", xlabel="shots", ylabel=metric)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return show(figure, "The score of each start against the number of shots, on two corpora.", AFRESH)


def plot_reading() -> HTML:
    figure, ax = plt.subplots(figsize=(7.5, 3))
    for number, method in enumerate(READERS):
        _line(ax, READINGS, reading(method), number, label=METHODS[method].label, color=colour(method))
    ax.set(title="minireuters, 5-way 1-shot", xlabel="words read of each story", ylabel="micro-F1")
    figure.legend(loc="outside lower center", ncols=3)
    return show(figure, "The score of three methods against the number of words that they read.", AFRESH)
