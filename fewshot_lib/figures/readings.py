"""Figures that set the three readings side by side."""

import textwrap
from functools import partial
from itertools import product

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML
from matplotlib.figure import Figure

from fewshot_lib.figures.intervals import DIRECTIONS
from fewshot_lib.figures.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    key,
    legend_below,
    show_wide_and_narrow,
)
from fewshot_lib.studies.answers import shots
from fewshot_lib.studies.published import SHOTS
from fewshot_lib.studies.robustness import NOT_RUN, UNCHANGED
from fewshot_lib.studies.searches import READINGS
from fewshot_lib.studies.verdict_rule import QUESTIONS
from fewshot_lib.studies.verdicts import FRAGILE, VERDICT_KEY

PARTIAL = "*"  # Follows a verdict for which only some of the claim's comparisons have runs.
_MARK: dict = {"marker": "o", "markersize": 7, "linestyle": "none"}
_LOOKS: dict[str, dict] = {
    "holds, or reproduced": DIRECTIONS["holds"],
    "in part": {"color": BLUE, "fillstyle": "left"},
    "undecided": DIRECTIONS["undecided"] | {"markersize": 5.5},
    "falls short": DIRECTIONS["falls short"],
    "contradicted": DIRECTIONS["contradicted"],
    "not reproduced": {"color": RED, "marker": "X"},
    "no figure": {"color": GREY, "marker": "_", "markersize": 5},
    UNCHANGED: {"color": GREY, "marker": "$=$", "markersize": 6, "markeredgewidth": 0},
    NOT_RUN: {"color": GREY, "fillstyle": "none", "markersize": 4},
}
_LOOK_OF = {verdict: look for name, look in _LOOKS.items() for verdict in name.split(", or ")}
_COLOURS = dict(zip(READINGS, (BLUE, ORANGE, GREEN), strict=True))


def plot_readings(cells: pd.DataFrame) -> HTML:
    """`cells` has each verdict under each reading, as `robustness.under_every_reading` gives them."""
    said = (
        f"{says}{', like with like' * alike}, at {shots(k)}: {', '.join(own.verdict)}"
        for (says, k, alike), own in cells[cells.question == "direction"].groupby(VERDICT_KEY, sort=False)
    )
    alt = f"The direction of each claim: {', '.join(READINGS)}. {'. '.join(said)}."
    return show_wide_and_narrow(partial(draw_readings, cells), alt, cells.attrs["afresh"])


def draw_readings(cells: pd.DataFrame, narrow: bool = False) -> Figure:
    """A row for each claim, and a panel for each question and K. A `narrow` one has names above its marks."""
    figure, axes = plt.subplots(1, 4, sharey=True)
    panels, ticks, row = dict(zip(product(QUESTIONS[::-1], SHOTS), axes, strict=True)), {}, 0.0
    for (says, alike), own in cells.groupby(["says", "like_with_like"], sort=False):
        name = "the same, like with like" if alike else says
        if narrow:
            for line in textwrap.wrap(name, 58):
                across = {"xycoords": ("figure fraction", "data"), "in_layout": False}
                axes[-1].annotate(line, (0.01, row), va="center", size=8.5, **across)
                row += 0.85
        else:
            ticks[row] = textwrap.fill(name, 40)
        for cell in own.itertuples():
            ax, place = panels[cell.question, cell.k_shot], (READINGS.index(cell.reading), row)
            ax.plot(*place, **_MARK | _LOOK_OF[cell.verdict])
            marks = FRAGILE * cell.fragile + PARTIAL * cell.partial
            ax.annotate(marks, place, (4.5, -1), textcoords="offset points", size=7)
        row += 1.1 if narrow else 1
    figure.set_size_inches((3.7, 2.2 + 0.17 * row) if narrow else (7.5, 1.6 + 0.27 * row))
    axes[0].set_yticks(list(ticks), list(ticks.values()), size=8.5)
    for (question, k_shot), ax in panels.items():
        ax.set(xlim=(-0.6, 2.7), ylim=(row - 0.4, -0.6))
        ax.set_title(f"{question},\n{shots(k_shot)}", size=9, weight="bold")
        ax.set_xticks(range(3), [reading.split()[-1] for reading in READINGS], size=8.5, rotation=90)
        ax.tick_params(left=False, bottom=False, labelbottom=False, labeltop=True)
        ax.spines[["left", "bottom"]].set_visible(False)
        ax.grid(axis="y", visible=not narrow)
    keys = (key(name, _MARK | look) for name, look in _LOOKS.items())
    notes = (
        f"{FRAGILE} changes if one replicate is dropped",
        f"{PARTIAL} only some comparisons were run",
    )
    title = ("\n" if narrow else "      ").join(notes)
    legend_below(figure, *keys, ncols=2 if narrow else 5, columnspacing=1, handletextpad=0.2, title=title)
    return figure


def plot_budgets(curves: pd.DataFrame) -> HTML:
    """The score on meta-validation against the steps of training, with a line for each replicate."""
    alt = "Each trained method's score on meta-validation against its steps, under each reading."
    return show_wide_and_narrow(partial(_draw_budgets, curves), alt, curves.attrs["afresh"])


def _draw_budgets(curves: pd.DataFrame, narrow: bool) -> Figure:
    """The steps double from one check to the next, so the checks are drawn evenly spaced."""
    labels, steps = list(curves.label.unique()), sorted(curves.step.unique())
    shape, size = ((len(labels), 2), (3.7, 1.6 * len(labels))) if narrow else ((2, len(labels)), (7.5, 4.2))
    figure, axes = plt.subplots(*shape, figsize=size, sharex=True, sharey=True)
    for (label, k_shot, reading), own in curves.groupby(["label", "k_shot", "reading"]):
        ax = (axes if narrow else axes.T)[labels.index(label), SHOTS.index(k_shot)]
        lines = own.pivot(index="step", columns="seed", values="score").rename(steps.index)
        ax.plot(lines, color=_COLOURS[reading], linewidth=0.4, alpha=0.5)
        ax.plot(lines.dropna().mean(axis=1), color=_COLOURS[reading], linewidth=2)
        ax.set_title(f"{label}\n{shots(k_shot)}", size=8.5)
        ax.set_xticks(range(len(steps)), [f"{step:.0f}" for step in steps], rotation=90)
        ax.set(ylim=(0, 95))
        ax.grid(visible=True)
    figure.supylabel("micro-F1 on meta-validation", size=9)
    keys = (key(reading, {"color": ink, "linewidth": 2}) for reading, ink in _COLOURS.items())
    legend_below(figure, *keys, title="steps of training", columnspacing=1, handlelength=1.2)
    return figure
