"""A score against an amount: steps of training, shots, words, seconds, or the score that was promised."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import HTML
from matplotlib.axes import Axes

from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.statistics import Estimate, estimate
from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.figures.style import BLUE, GREY, MARKERS, colour, legend_below, show
from fewshot_lib.studies.answers import METRIC_LABELS


def draw_line(
    ax: Axes, places: Sequence | np.ndarray, scores: Sequence[Estimate | None], **look: Any
) -> None:
    """With 95% intervals. A run that diverged leaves a hole."""
    means, widths = np.array([(each.mean, each.ci95) if each else (np.nan, np.nan) for each in scores]).T
    ax.errorbar(places, means, widths, **look)


def plot_curves(records: Sequence[Record]) -> HTML:
    """Training loss and meta-validation score against steps. A dot marks the weights that were kept."""
    figure, axes = plt.subplots(1, 2)
    names = [find_row(record.spec.method).label for record in records]
    for name, record in zip(names, records, strict=True):
        if record.curve:
            curve, ink = pd.DataFrame(record.curve), colour(record.spec.method)
            for ax, measure in zip(axes, ("loss", "validation"), strict=True):
                sns.lineplot(curve, x="step", y=measure, color=ink, label=name, legend=False, ax=ax)
            kept = curve[curve.step == record.facts["best_step"]]
            axes[1].plot(kept.step, kept.validation, "o", color=ink)
    axes[0].set(title="Meta-train", ylabel="query loss", xlabel="meta-step")
    axes[1].set(title="Meta-validation", ylabel="score (%)", xlabel="meta-step")
    legend_below(figure, ncols=3)
    both = " and ".join(names)
    return show(
        figure, f"Learning curves of {both}: the loss on meta-train, and the score on meta-validation."
    )


def plot_progress(accuracies: Mapping[int, Sequence[float]], levels: Mapping[str, float]) -> HTML:
    """Accuracy against training steps, from each episode's at each step. `levels` are lines to beat."""
    figure, ax = plt.subplots(figsize=(7.5, 3))
    scores = [estimate(values) for values in accuracies.values()]
    draw_line(ax, list(accuracies), scores, marker="o", color=BLUE, label="ours, with its 95% interval")
    for (name, level), style in zip(levels.items(), (":", "--", "-."), strict=False):
        ax.axhline(level, color=GREY, linestyle=style, label=name)
    ax.set(xlabel="training steps", ylabel="accuracy (%)", title="Meta-validation", ylim=(0, 100))
    legend_below(figure, ncols=3)
    return show(figure, f"Accuracy on new topics is {scores[0]} before training, and {scores[-1]} after it.")


def plot_approach(distances: Sequence[float]) -> HTML:
    """How far gradient descent is from a closed-form answer, after each step."""
    figure, ax = plt.subplots(figsize=(7.5, 2.4))
    ax.semilogy(range(1, len(distances) + 1), distances, color=BLUE)
    ax.set(xlabel="gradient steps", ylabel="distance", title="How far from the closed form?")
    ax.grid()
    return show(figure, f"The distance falls from {distances[0]:.2g} to {distances[-1]:.2g}.")


def _draw_lines(ax: Axes, scores: pd.DataFrame, amount: str) -> None:
    """A line for each label, on a logarithmic axis, and each a little aside from the one before."""
    for number, ((label, method), rows) in enumerate(scores.groupby(["label", "method"], sort=False)):
        places, style = np.log(rows[amount]), ":" if label.endswith("inner loop") else "-"
        look = {"marker": MARKERS[number], "markersize": 4, "linewidth": 1.4, "linestyle": style}
        draw_line(ax, places + 0.025 * (number - 2), rows.score, label=label, color=colour(method), **look)
    ax.set_xticks(places, map(str, rows[amount]))
    ax.grid()


def plot_by_shots(scores: pd.DataFrame) -> HTML:
    figure, axes = plt.subplots(1, 2, figsize=(7.5, 3.6))
    for ax, corpus, metric in zip(axes, scores.corpus.unique(), ("micro-F1", "accuracy"), strict=True):
        _draw_lines(ax, scores[scores.corpus == corpus], "k_shot")
        ax.set(title=f"{corpus}, 5-way", xlabel="shots", ylabel=metric)
    legend_below(figure, ncols=3)
    alt = "The score of each start against the number of shots, on two corpora."
    return show(figure, alt, scores.attrs["afresh"])


def plot_by_words(scores: pd.DataFrame) -> HTML:
    figure, ax = plt.subplots(figsize=(7.5, 3))
    _draw_lines(ax, scores, "words")
    ax.set(title="minireuters, 5-way 1-shot", xlabel="words read of each story", ylabel="micro-F1")
    legend_below(figure)
    alt = "The score of three methods against the number of words that they read."
    return show(figure, alt, scores.attrs["afresh"])


def plot_costs(scores: Sequence[Record], timings: Sequence[Record]) -> HTML:
    """Each method's score in the first metric against its time for one episode, from the study "seconds"."""
    figure, ax = plt.subplots()
    for record, timing in zip(scores, timings, strict=True):
        if not (record.diverged or timing.diverged):
            (metric, values), method = next(iter(record.result.items())), record.spec.method
            look = {"marker": "o", "color": colour(method), "label": find_row(method).label}
            draw_line(ax, [np.median(timing.result["seconds"])], [estimate(values)], **look)
            ax.set(ylabel=METRIC_LABELS[metric])
    ax.set(xscale="log", xlabel="seconds to adapt and to score one episode")
    ax.grid()
    figure.legend(loc="outside right upper")
    return show(figure, "Each method's score against the seconds that it needs for one episode.")


def plot_leaderboard_costs(costs: pd.DataFrame) -> HTML:
    """Each row's 1-shot mean against a task's time. A row from elsewhere has none, and is a line."""
    figure, ax = plt.subplots(figsize=(7.5, 4.2))
    for row in costs.itertuples():
        if row.reference:
            ax.axhline(row.score, color=GREY, linestyle="--", linewidth=1, label=row.label)
        else:
            marker = {"examples": "o", "names": "s", "joint": "^"}[row.track]
            look: dict = {"color": colour(row.method), "markerfacecolor": "none" if row.slow else "auto"}
            ax.plot(row.task_seconds, row.score, marker, markersize=7, label=row.label, **look)
    ax.set(
        xscale="log", xlabel="seconds for one new task", ylabel="1-shot accuracy (%), mean of seven corpora"
    )
    ax.xaxis.set_major_formatter("{x:g}")
    ax.grid()
    figure.legend(loc="outside right upper")
    alt = (
        "Each method's mean 1-shot accuracy against its seconds for one task. The next table has the figures."
    )
    return show(figure, alt, costs.attrs["afresh"])


def plot_prompt_costs(costs: pd.DataFrame, size: tuple[float, float] = (7.5, 3.4)) -> HTML:
    """Accuracy against a task's time, in a panel for each `group` of corpora."""
    groups = costs.groupby("group", sort=False)
    figure, axes = plt.subplots(1, len(groups), figsize=size, sharex=True)
    for ax, (group, rows) in zip(axes, groups, strict=True):
        for row, marker in zip(rows.itertuples(), MARKERS, strict=False):
            draw_line(
                ax, [row.seconds], [row.score], marker=marker, color=colour(row.method), label=row.label
            )
        ax.set(title=group, xscale="log", xlabel="seconds for one new task")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.grid()
    axes[0].set(ylabel="1-shot accuracy (%)")
    legend_below(figure)
    said = (f"{row.label} on {row.group}: {row.score} in {row.seconds:.2g} s" for row in costs.itertuples())
    return show(figure, f"Accuracy against cost. {'; '.join(said)}.", costs.attrs["afresh"])


def plot_reliability(bins: pd.DataFrame) -> HTML:
    figure, ax = plt.subplots(figsize=(7, 3.6))
    ax.plot([0, 100], [0, 100], color=GREY, linestyle="--", linewidth=1)
    for (corpus, rows), marker in zip(bins.groupby("corpus", sort=False), MARKERS, strict=False):
        ax.plot(rows.promised, rows.delivered, marker=marker, markersize=4, label=corpus)
    ax.set(xlabel="score (%), in bins of 20 answers or more", ylabel="answers that were right (%)")
    ax.legend()
    alt = "The share of right answers against the score, on four corpora, beside the diagonal."
    return show(figure, alt, bins.attrs["afresh"])
