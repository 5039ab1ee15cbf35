"""Dot plots: a row for each score or gap, with its 95% interval."""

import textwrap
from collections.abc import Iterable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from IPython.display import HTML
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.figures.style import (
    BLUE,
    DOT,
    GREY,
    INK,
    ORANGE,
    PAPER,
    RED,
    colour,
    key,
    legend_below,
    show,
    show_wide_and_narrow,
)
from fewshot_lib.studies.answers import METRIC_LABELS, shots
from fewshot_lib.studies.claims import Comparison

_RIGHT_EDGE = 70  # Of a forest plot, in points.
DIRECTIONS = {
    "holds": {"color": BLUE},
    "undecided": {"color": GREY, "marker": "D"},
    "falls short": {"color": ORANGE, "marker": "^"},
    "contradicted": {"color": RED, "marker": "s"},
}


def draw_interval(ax: Axes, row: float, value: Estimate, **look: Any) -> None:
    ax.errorbar(value.mean, row, xerr=value.ci95, **DOT | look)


def name_rows(ax: Axes, names: Iterable[str]) -> None:
    """From the top down."""
    names = list(names)
    ax.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5))


def draw_scores(ax: Axes, scores: pd.DataFrame, **look: Any) -> None:
    """Each `score` in its method's colour, and a cross for the `paper` if it has one."""
    for row, each in enumerate(scores.itertuples()):
        if each.score:
            draw_interval(ax, row, each.score, color=colour(each.method), **look)
        else:
            ax.text(50, row, "diverged", ha="center", va="center")
        if pd.notna(each.paper):
            ax.plot(each.paper, row, clip_on=False, **PAPER)
    name_rows(ax, scores.label)


def draw_luck(ax: Axes, gaps: pd.DataFrame, **look: Any) -> None:
    """Each replicate's gap, and last the one over all."""
    *replicates, whole = gaps.gap
    for row, gap in enumerate(replicates):
        draw_interval(ax, row, gap, **look)
    draw_interval(ax, len(replicates), whole, color=BLUE, marker="D", **look)
    ax.axvline(0, color=INK, linewidth=0.8)
    name_rows(ax, gaps.replicate)


def plot_scores(table: pd.DataFrame) -> HTML:
    """A panel for each setting: our mean and interval in the first metric, and the paper's figure."""
    scores, metric = table[table.metric == table.metric[0]], METRIC_LABELS[table.metric[0]]
    panels, size = scores.groupby(["n_way", "k_shot"]), (7.5, 1.2 + 0.28 * scores.method.nunique())
    figure, axes = plt.subplots(1, len(panels), figsize=size, sharex=True, sharey=True, squeeze=False)
    for ax, ((n_way, k_shot), rows) in zip(axes[0], panels, strict=True):
        draw_scores(ax, rows, clip_on=False, markersize=5, zorder=1)  # Under the paper's cross.
        ax.set(title=f"{n_way}-way {k_shot}-shot", xlabel=metric, xlim=(0, 100))
        ax.set_xticks([0, 25, 50, 75, 100], ["0", "25", "50", "75", ""])
        ax.grid()
    paper = [key("the paper", PAPER)] if scores.paper.notna().any() else []
    legend_below(figure, key("ours, with its 95% interval", DOT), *paper)
    alt = f"Dot plot of {metric} by method, with the figures of the table: {table.attrs['title']}."
    return show(figure, alt)


def plot_levels(scores: pd.DataFrame) -> HTML:
    """Each method's score over the replicates, beside the paper's, at each number of shots."""
    panels = scores.groupby("k_shot")
    figure, axes = plt.subplots(
        1, len(panels), figsize=(7.5, 1.4 + 0.22 * scores.method.nunique()), sharey=True
    )
    for ax, (k_shot, rows) in zip(axes, panels, strict=True):
        draw_scores(ax, rows)
        ax.set(title=f"5-way {k_shot}-shot", xlabel="micro-F1 on miniReuters")
        ax.grid()
    legend_below(figure, key("ours, with a 95% interval over splits", DOT), key("the paper", PAPER))
    alt = "Each method's micro-F1 over several splits, beside the figure that the paper prints."
    return show(figure, alt, scores.attrs["afresh"])


def plot_forest(judged: pd.DataFrame) -> HTML:
    """A heading for each claim, and a row for each comparison. Shading is where the claim is true."""
    alt = "Forest plot of our differences beside the paper's. The next table has its figures."
    return show_wide_and_narrow(partial(draw_forest, judged), alt, judged.attrs["afresh"])


def plot_forest_by_splits(judged: pd.DataFrame) -> HTML:
    """A heading for each comparison, and a row for each set of splits."""
    alt = "Forest plot of the main gaps, with an interval for each set of splits."
    return show_wide_and_narrow(
        partial(draw_forest, judged, names=judged.splits), alt, judged.attrs["afresh"]
    )


def draw_forest(judged: pd.DataFrame, narrow: bool = False, names: pd.Series | None = None) -> Figure:
    """The tested comparisons, with a panel for each number of shots.

    A row has its comparison's name, unless `names` has another. In a `narrow` figure that stands above its
    interval, and not beside it.
    """
    tested = judged[judged.direction_outcome != "not tested"].drop_duplicates(["says", "comparison"])
    tested = tested.assign(label=[each.label for each in tested.comparison] if names is None else names)
    figure, [axes] = plt.subplots(1, tested.k_shot.nunique(), sharex=True, sharey=True, squeeze=False)
    panels, ticks, row = dict(zip(tested.k_shot.unique(), axes, strict=True)), {}, 0.0

    def write(line: str, **look: Any) -> None:
        place = ("figure fraction", "data")
        axes[-1].annotate(line, (0.005, row), xycoords=place, va="center", in_layout=False, **look)

    for says, claim in tested.groupby("says", sort=False):
        for line in textwrap.wrap(says, 46) if narrow else [says]:
            write(line, weight="bold", size=9)
            row += 1
        for label, rows in claim.groupby("label", sort=False):
            if narrow:
                for line in textwrap.wrap(label, 56):
                    write(line, size=8.5)
                    row += 0.9
            else:
                ticks[row] = label
            for each in rows.itertuples():
                _draw_comparison(panels[each.k_shot], row, each.comparison, each.gap, each.direction_outcome)
            row += 1.2 if narrow else 1
    figure.set_size_inches((3.7, 1.1 + 0.17 * row) if narrow else (7.5, 0.9 + 0.215 * row))
    left_edge = min(-5, *(gap.low for gap in tested.gap)) - 2
    axes[0].set_yticks(list(ticks), list(ticks.values()), size=8.5)
    for k_shot, ax in panels.items():
        ax.set(xlabel=f"points, at {shots(k_shot)}", xlim=(left_edge, _RIGHT_EDGE), ylim=(row - 0.4, -0.6))
        ax.tick_params(left=False, top=True, labeltop=True)
        ax.spines[["left", "top"]].set_visible(False)
        ax.grid(axis="x")
    keys = [*(key(name, DOT | look) for name, look in DIRECTIONS.items()), key("the paper", PAPER)]
    legend_below(figure, *keys, ncols=2 if narrow else len(keys))
    return figure


def _draw_comparison(ax: Axes, row: float, comparison: Comparison, gap: Estimate, direction: str) -> None:
    start, end = comparison.claimed_range
    ax.barh(row, min(end, _RIGHT_EDGE) - start, 1, start, color=GREY, alpha=0.18, linewidth=0)
    draw_interval(ax, row, gap, **DIRECTIONS[direction])
    if paper := comparison.paper:
        ax.plot(paper.mean, row, clip_on=False, **PAPER)


def plot_luck(gaps: pd.DataFrame) -> HTML:
    figure, axes = plt.subplots(1, gaps.pair.nunique(), figsize=(7.5, 2.6), sharey=True, squeeze=False)
    for ax, (pair, rows) in zip(axes[0], gaps.groupby("pair", sort=False), strict=True):
        draw_luck(ax, rows)
        ax.set(title=pair.replace(" − ", "\n− "), xlabel="points")
    alt = "Gaps in each replicate, and their mean, each with a 95% interval."
    return show(figure, alt, gaps.attrs["afresh"])


def plot_trials(trials: pd.DataFrame) -> HTML:
    figure, ax = plt.subplots(figsize=(7.5, 1.1 + 0.25 * trials.search.nunique()))
    ring: dict = {"marker": "o", "markersize": 9, "fillstyle": "none", "color": INK, "linestyle": "none"}
    look = {"palette": {method: colour(method) for method in trials.method}, "alpha": 0.8, "legend": False}
    sns.stripplot(trials, x="score", y="search", hue="method", jitter=False, ax=ax, **look)
    ax.plot("score", "search", data=trials[trials.best], **ring)
    name_rows(ax, trials.search.unique())
    ax.set(xlabel="mean score on meta-validation", ylabel="")
    ax.grid()
    legend_below(
        figure, key("a trial", DOT | {"markersize": 4, "linestyle": "none"}), key("the winner", ring)
    )
    alt = "The score of every trial, for each family of methods. The tables below list them."
    return show(figure, alt, trials.attrs["afresh"])
