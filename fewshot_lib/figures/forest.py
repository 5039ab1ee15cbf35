"""Plots of the replicates: each is a column of intervals, with the paper's figures beside them."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
from IPython.display import HTML
from matplotlib.axes import Axes

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.statistics import Estimate, estimate
from fewshot_lib.figures.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    RED,
    colour,
    interval_key,
    mark_paper,
    paper_key,
    show,
)
from fewshot_lib.studies.claims import Comparison
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.paper import five_way_figure
from fewshot_lib.studies.replicates import SHOTS, levels
from fewshot_lib.studies.verdicts import Verdict, episode_differences

_AFRESH = records_command("verdicts")
_LOOKS = {
    "holds": (BLUE, "o"),
    "no material difference": (GREEN, "^"),
    "undecided": (GREY, "D"),
    "contradicted": (RED, "s"),
}


def _interval(ax: Axes, row: float, value: Estimate, color: str, marker: str = "o") -> None:
    ax.errorbar(value.mean, row, xerr=value.ci95, color=color, marker=marker, markersize=4.5, linewidth=1.8)


def plot_levels(methods: Sequence[str]) -> HTML:
    """Each method's score over the five replicates, beside the paper's, at each number of shots."""
    figure, axes = plt.subplots(1, len(SHOTS), figsize=(7.5, 1.4 + 0.22 * len(methods)), sharey=True)
    for ax, k_shot in zip(axes, SHOTS, strict=True):
        for row, method in enumerate(methods):
            _interval(ax, row, estimate(levels(method, k_shot=k_shot)), colour(method))
            mark_paper(ax, row, five_way_figure(method, k_shot))
        ax.set_yticks(range(len(methods)), [METHODS[method].label for method in methods])
        ax.set(
            title=f"5-way {k_shot}-shot", xlabel="micro-F1 on miniReuters", ylim=(len(methods) - 0.5, -0.5)
        )
        ax.grid()
    key = [interval_key("ours: five splits, with a 95% interval"), paper_key()]
    figure.legend(handles=key, loc="outside lower center", ncols=2)
    return show(
        figure, "Each method's micro-F1 over five splits, beside the figure that the paper prints.", _AFRESH
    )


def plot_forest(verdicts: Sequence[Verdict]) -> HTML:
    """A heading for each claim, and a row for each comparison. Shading is where the claim is true."""
    count = sum(1 + len(verdict.all_evidence) for verdict in verdicts)
    figure, ax = plt.subplots(figsize=(7.5, 0.9 + 0.215 * count))
    ticks: dict[int, str] = {}
    row = 0
    for verdict in verdicts:
        heading = verdict.claim.says
        place = ("figure fraction", "data")
        ax.annotate(
            heading, (0.005, row), xycoords=place, va="center", weight="bold", size=9, in_layout=False
        )
        for each in verdict.all_evidence:
            row += 1
            comparison = each.comparison
            ticks[row] = comparison.label
            start, end = comparison.claimed_range
            ax.barh(row, end - start, 1, start, color=GREY, alpha=0.18, linewidth=0)
            _interval(ax, row, each.gap, *_LOOKS[each.outcome])
            mark_paper(ax, row, comparison.paper)
        row += 1
    lowest = min(each.gap.low for verdict in verdicts for each in verdict.evidence)
    ax.set_yticks(list(ticks), list(ticks.values()), size=8.5)
    ax.set(xlabel="difference, in points", xlim=(min(lowest, -5) - 2, 70), ylim=(count - 0.4, -0.6))
    ax.tick_params(left=False, top=True, labeltop=True)
    ax.spines[["left", "top"]].set_visible(False)
    ax.grid(axis="x")
    key = [*(interval_key(outcome, *look) for outcome, look in _LOOKS.items()), paper_key()]
    figure.legend(handles=key, loc="outside lower center", ncols=5)
    return show(
        figure, "Forest plot of our differences beside the paper's. The next table has its figures.", _AFRESH
    )


def plot_luck(comparisons: Sequence[Comparison]) -> HTML:
    """Each replicate's gap with its interval over episodes, and the interval over the replicates."""
    figure, axes = plt.subplots(1, len(comparisons), figsize=(7.5, 2.6), sharey=True, squeeze=False)
    for ax, comparison in zip(axes[0], comparisons, strict=True):
        gaps = [estimate(each) for each in episode_differences(comparison)]
        for row, gap in enumerate(gaps):
            _interval(ax, row, gap, GREY)
        _interval(ax, len(gaps), estimate([gap.mean for gap in gaps]), BLUE, "D")
        ax.axvline(0, color=INK, linewidth=0.8)
        ax.set_yticks(range(len(gaps) + 1), [*(f"replicate {i + 1}" for i in range(len(gaps))), "all five"])
        ax.set(title=comparison.label.replace(" − ", "\n− "), xlabel="points", ylim=(len(gaps) + 0.5, -0.5))
    return show(figure, "Gaps in each of five replicates, and their mean, each with a 95% interval.", _AFRESH)
