"""Plots for the slides, each with one point to make. They read the published records of `full`."""

from collections.abc import Sequence
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML
from matplotlib.axes import Axes

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.statistics import Estimate, estimate, paired
from fewshot_lib.figures.attention import shade
from fewshot_lib.figures.curves import plot_curves
from fewshot_lib.figures.intervals import draw_interval, draw_luck, draw_scores, plot_trials
from fewshot_lib.figures.plane import plot_embeddings
from fewshot_lib.figures.style import BLUE, DOT, GREY, INK, MARKERS, PAPER, colour, key, show
from fewshot_lib.studies import replicates as replicated
from fewshot_lib.studies.answers import METRIC_LABELS, answer
from fewshot_lib.studies.published import full_spec, measured, published, score_and_record
from fewshot_lib.studies.searches import SEARCHES
from fewshot_lib.studies.stories import pick_story, stories
from fewshot_lib.studies.tuning import trial_means

WIDE, HALF = (7.0, 2.6), (3.4, 2.9)  # Inches, for a figure across a slide and for one beside text.
_LARGE = {"markersize": 6, "linewidth": 2}


def _names(methods: Sequence[str]) -> list[str]:
    return [METHODS[method].label for method in methods]


def draw_rows(ax: Axes, found: pd.DataFrame) -> str:
    """Each score with its mean written above it. It returns the scores in words."""
    draw_scores(ax, found, **_LARGE)
    for row, score in enumerate(found.score):
        ax.annotate(f"{score.mean:.1f}", (score.mean, row), (0, 5), textcoords="offset points", ha="center")
    ax.set(ylim=(len(found) - 0.5, -0.9), xmargin=0.18)
    ax.grid(axis="y")
    return "; ".join(f"{each.label} {each.score}" for each in found.itertuples())


def scores(
    methods: Sequence[str], corpora: Sequence[str] = ("minireuters",), shots: Sequence[int] = (1,)
) -> HTML:
    """Five-way scores, with a panel for each corpus and number of shots."""
    panels, alt = list(product(corpora, shots)), "Dot plot of five-way scores."
    figure, axes = plt.subplots(1, len(panels), figsize=WIDE, sharex=True, sharey=True, squeeze=False)
    for ax, (corpus, k) in zip(axes[0], panels, strict=True):
        rows = [
            (m, METHODS[m].label, None, *score_and_record(full_spec(m, corpus, k_shot=k))) for m in methods
        ]
        found = answer(rows, "method label paper score record")
        alt += f" On {corpus} at {k}-shot: {draw_rows(ax, found)}."
        ax.set(title=corpus, xlabel=f"{METRIC_LABELS[next(iter(found.record[0].result))]} (%), {k}-shot")
    return show(figure, alt)


def beside_paper(methods: Sequence[str]) -> HTML:
    """Our mean over the five replicates, and the figure that the ATAML paper prints."""
    figure, ax = plt.subplots(figsize=WIDE)
    ours = draw_rows(ax, replicated.beside_paper(methods, shots=[1]))
    ax.set(xlabel="micro-F1 (%) on minireuters, 5-way 1-shot", xmargin=0.05)
    figure.legend(handles=[key("ours", DOT), key("the paper", PAPER)], loc="outside right upper")
    return show(figure, f"Dot plot of our scores beside the paper's. Ours: {ours}.")


def episodes(methods: Sequence[str]) -> HTML:
    """How the score of a single episode varies."""
    figure, ax = plt.subplots(figsize=WIDE)
    for method, values in zip(methods, measured([full_spec(m) for m in methods]), strict=True):
        ax.hist(values, 40, range=(0, 100), color=colour(method), alpha=0.6, label=METHODS[method].label)
    ax.set(xlabel="micro-F1 (%) of one episode", ylabel="episodes", xlim=(10, 100))
    ax.legend()
    return show(figure, f"Histogram of the scores of single episodes, for {' and '.join(_names(methods))}.")


def pairing(first: str, second: str) -> HTML:
    """Two methods on the same episodes, and the interval of their gap with and without pairing."""
    sides = measured([full_spec(first), full_spec(second)])
    ours, theirs = (values[: min(map(len, sides))] for values in sides)
    figure, (left, right) = plt.subplots(1, 2, figsize=WIDE, width_ratios=(1, 1.1))
    left.scatter(theirs, ours, s=6, color=BLUE, alpha=0.5, linewidth=0)
    left.axline((50, 50), slope=1, color=INK, linewidth=0.8)
    left.set(xlabel=METHODS[second].label, ylabel=METHODS[first].label, title="a dot for each episode")
    gap = paired(ours, theirs)
    unpaired = Estimate(gap.mean, float(np.hypot(estimate(ours).ci95, estimate(theirs).ci95)))
    for row, (each, ink) in enumerate([(unpaired, GREY), (gap, BLUE)]):
        draw_interval(right, row, each, color=ink, **_LARGE)
        right.text(each.mean, row - 0.15, each.signed(), ha="center")
    right.axvline(0, color=INK, linewidth=0.8)
    right.set_yticks([0, 1], ["unpaired", "paired"])
    right.set(ylim=(1.5, -0.6), xlabel="points", title="the gap, with its 95% interval")
    return show(figure, f"The gap is {unpaired.signed()} without pairing, and {gap.signed()} with it.")


def replicates(methods: Sequence[str]) -> HTML:
    """Each method's mean score in each replicate."""
    figure, ax = plt.subplots(figsize=WIDE)
    places = range(1, len(replicated.REPLICATES) + 1)
    for method, marker in zip(methods, MARKERS, strict=False):
        look: dict = {"marker": marker, "color": colour(method), "label": METHODS[method].label}
        ax.plot(places, replicated.levels(method), **look)
    ax.set(xlabel="replicate: another split of the topics, and another seed", ylabel="micro-F1 (%)")
    ax.set_xticks(places)
    figure.legend(loc="outside right upper")
    return show(figure, f"The scores of {', '.join(_names(methods))} in each replicate.")


def luck(first: str, second: str) -> HTML:
    """The gap in each replicate, with its interval over episodes, and the interval over the replicates."""
    gaps = replicated.luck((first, second)).replace({"replicate": {"all five": "all of them"}})
    figure, ax = plt.subplots(figsize=WIDE)
    draw_luck(ax, gaps, **_LARGE)
    ax.set(xlabel=f"{' minus '.join(_names([first, second]))}, in points")
    *each, whole = map(str, gaps.gap)
    return show(figure, f"The replicates' gaps are {', '.join(each)}. Over all of them it is {whole}.")


def adaptation(method: str) -> HTML:
    """The mean score of true and of false labels after each inner step, from the study "attention"."""
    found = stories([published(full_spec(method, study="attention"))])
    figure, axes = plt.subplots(1, 2, figsize=WIDE, sharey=True)
    for ax, (role, rows) in zip(axes, found.groupby("role", sort=False), strict=True):
        steps, true = np.hstack(list(rows.scores)), np.hstack(list(rows.targets)) == 1
        ax.plot(steps[:, true].mean(axis=1), color=colour(method), linewidth=2, label="true labels")
        ax.plot(steps[:, ~true].mean(axis=1), "--", color=GREY, linewidth=2, label="other labels")
        ax.set(title=f"{len(rows)} {role} stories", xlabel="inner step", ylim=(0, 1))
    axes[0].set(ylabel="mean score")
    axes[0].legend()
    return show(figure, "The scores of true and other labels start equal, and the inner steps part them.")


def story(method: str, weights: str, words: int = 64) -> HTML:
    """The start of the attention chapter's story, shaded by its "attention" or its "contribution"."""
    records = [published(full_spec(each, study="attention")) for each in ("maml-tcn-att", "ataml-tcn-att")]
    row = pick_story(records).set_index("method").loc[method]
    caption = f"{row.model}: {weights}, at the start of a support story on “{row.label}”."
    return shade(row.words[:words], row[weights][-1, :words], caption)


def curves(methods: Sequence[str], n_way: int = 5, k_shot: int = 1) -> HTML:
    return plot_curves([published(full_spec(method, n_way=n_way, k_shot=k_shot)) for method in methods])


def embeddings(methods: Sequence[str]) -> HTML:
    return plot_embeddings([published(full_spec(m, "reuters-single", "embedding")) for m in methods])


def trials(methods: Sequence[str]) -> HTML:
    return plot_trials(trial_means(search for search in SEARCHES if search.method in methods))
