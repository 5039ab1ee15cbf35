"""Plots of records: a table's scores, learning curves, and an embedding space."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from IPython.display import HTML
from matplotlib.lines import Line2D

from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.figures.style import INK, as_text, colour, interval_key, mark_paper, paper_key, show
from fewshot_lib.studies.tables import METRIC_LABELS, Table


def _interval(values: pd.Series) -> tuple[float, float]:
    score = estimate(values.tolist())
    return score.low, score.high


def plot_scores(table: Table) -> HTML:
    """A panel for each setting: our mean and interval in the first metric, and the paper's figure."""
    metric = table.metrics[0]
    cells = [cell for cell in table.cells if cell.metric == metric]
    methods = list(dict.fromkeys(cell.method for cell in cells))
    columns = list(dict.fromkeys(cell.column for cell in cells))
    figure, axes = plt.subplots(
        1, len(columns), figsize=(7.5, 1.2 + 0.28 * len(methods)), sharex=True, sharey=True, squeeze=False
    )
    for ax, column in zip(axes[0], columns, strict=True):
        shown = [cell for cell in cells if cell.column == column]
        frame = pd.DataFrame(
            [(c.method, value) for c in shown for value in c.values], columns=["method", "score"]
        )
        look = {"linestyle": "none", "markersize": 4, "err_kws": {"linewidth": 1.8}, "legend": False}
        rows = {"y": "method", "hue": "method", "order": methods, "palette": {m: colour(m) for m in methods}}
        sns.pointplot(frame, x="score", errorbar=_interval, clip_on=False, ax=ax, **rows, **look)
        for row, cell in enumerate(shown):
            mark_paper(ax, row, cell.paper)
            if not cell.values:
                ax.text(50, row, "diverged", ha="center", va="center")
        _, n_way, k_shot = column
        ax.set(title=f"{n_way}-way {k_shot}-shot", xlabel=METRIC_LABELS[metric], ylabel="", xlim=(0, 100))
        ax.set_xticks([0, 25, 50, 75, 100], ["0", "25", "50", "75", ""])
        ax.set_yticks(range(len(methods)), [find_row(method).label for method in methods])
        ax.grid()
    key = [interval_key("ours, with its 95% interval")]
    if any(cell.paper is not None for cell in cells):
        key.append(paper_key())
    figure.legend(handles=key, loc="outside lower center", ncols=2)
    return show(
        figure,
        f"Dot plot of {METRIC_LABELS[metric]} by method, with the figures of the table: {table.title}.",
    )


def plot_curves(records: Sequence[Record]) -> HTML:
    """Training loss and meta-validation score against steps. A dot marks the weights that were kept."""
    figure, axes = plt.subplots(1, 2)
    for record in records:
        if not record.curve:
            continue
        curve, method = pd.DataFrame(record.curve), record.spec.method
        for ax, name in zip(axes, ("loss", "validation"), strict=True):
            sns.lineplot(
                curve,
                x="step",
                y=name,
                color=colour(method),
                label=find_row(method).label,
                legend=False,
                ax=ax,
            )
        kept = curve[curve.step == record.facts["best_step"]]
        axes[1].plot(kept.step, kept.validation, "o", color=colour(method))
    axes[0].set(title="Meta-train", ylabel="query loss", xlabel="meta-step")
    axes[1].set(title="Meta-validation", ylabel="score (%)", xlabel="meta-step")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    names = " and ".join(find_row(record.spec.method).label for record in records)
    return show(
        figure, f"Learning curves of {names}: the loss on meta-train, and the score on meta-validation."
    )


def plot_embeddings(records: Sequence[Record]) -> HTML:
    """One episode in the space of each prototypical network, from the study "embedding"."""
    figure, axes = plt.subplots(1, len(records), figsize=(7.5, 3.4), squeeze=False)
    for ax, record in zip(axes[0], records, strict=True):
        ax.set(title=f"{find_row(record.spec.method).label}: diverged", xticks=[], yticks=[])
        if record.diverged:
            continue
        result = record.result
        frame = pd.DataFrame(result["points"], columns=["x", "y"]).assign(
            label=result["label"], role=result["role"]
        )
        # A projection is linear, so the mean of the projected support is the projected prototype.
        centres = frame[frame.role == "support"].groupby("label", sort=False)[["x", "y"]].mean().reset_index()
        palette = dict(zip(centres.label, sns.color_palette("colorblind", len(centres)), strict=True))
        shared = {"x": "x", "y": "y", "hue": "label", "palette": palette, "legend": False, "ax": ax}
        sns.scatterplot(frame[frame.role == "query"], s=18, linewidth=0, **shared)
        sns.scatterplot(centres, marker="*", s=220, edgecolor=INK, **shared)
        ax.set(
            title=find_row(record.spec.method).label,
            xlabel=f"{result['variance']:.0%} of the variance",
            ylabel="",
        )
        ax.xaxis.label.set_visible(True)  # seaborn hides the label of an axis without ticks.
        if not figure.legends:
            dots = [Line2D([], [], color=color, marker="o", linestyle="none") for color in palette.values()]
            figure.legend(dots, [as_text(label) for label in palette], loc="outside lower center", ncols=5)
    return show(
        figure, "Scatter plots of one episode's queries (dots) and prototypes (stars), coloured by class."
    )


def plot_costs(scores: Sequence[Record], timings: Sequence[Record]) -> HTML:
    """Each method's score in the first metric against its time for one episode, from the study "seconds"."""
    figure, ax = plt.subplots()
    for record, timing in zip(scores, timings, strict=True):
        if record.diverged or timing.diverged:
            continue
        metric, values = next(iter(record.result.items()))
        score, method = estimate(values), record.spec.method
        seconds = pd.Series(timing.result["seconds"]).median()
        ax.errorbar(
            seconds, score.mean, score.ci95, marker="o", color=colour(method), label=find_row(method).label
        )
        ax.set(xscale="log", xlabel="seconds to adapt and to score one episode", ylabel=METRIC_LABELS[metric])
    ax.grid()
    figure.legend(loc="outside right upper")
    return show(figure, "Each method's score against the seconds that it needs for one episode.")
