"""The published trials of the search for settings, as a plot and as tables."""

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML
from matplotlib.lines import Line2D

from fewshot_lib.experiments.published import measured, published
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.experiments.tuning import SEARCHES, STALLED, trials
from fewshot_lib.report.formats import grid_as_html
from fewshot_lib.report.style import GREY, INK, colour, show


def best_trial(method: str) -> int:
    """Its place among the trials. Of those that tie to one decimal, the quickest wins."""
    records = [published(spec) for spec in trials(method)]
    means = np.mean(measured(trials(method)), axis=1).round(1)
    eligible = [i for i in range(len(records)) if i != STALLED.get(method)]
    return min(eligible, key=lambda i: (-means[i], sum(records[i].seconds.values())))


def plot_trials() -> HTML:
    figure, ax = plt.subplots(figsize=(7.5, 1.1 + 0.25 * len(SEARCHES)))
    ring: dict = {
        "marker": "o",
        "markersize": 9,
        "markerfacecolor": "none",
        "color": INK,
        "linestyle": "none",
    }
    for row, method in enumerate(SEARCHES):
        means = np.mean(measured(trials(method)), axis=1)
        ax.plot(means, [row] * len(means), "o", color=colour(method), markersize=4, alpha=0.8)
        ax.plot(means[0], row, **ring)
    ax.set_yticks(range(len(SEARCHES)), [METHODS[method].label for method in SEARCHES])
    ax.set(xlabel="micro-F1 or accuracy on meta-validation", ylim=(len(SEARCHES) - 0.5, -0.5))
    ax.grid()
    dot = Line2D([], [], color=GREY, marker="o", markersize=4, linestyle="none", label="a trial")
    key = [dot, Line2D([], [], label="the first, with our informal choices", **ring)]
    figure.legend(handles=key, loc="outside lower center", ncols=2)
    return show(figure, "The score of every trial, for each family of methods. The tables below list them.")


def show_trials(method: str) -> HTML:
    specs, best = trials(method), best_trial(method)
    rows = {
        f"{number + 1}{', chosen' * (number == best)}{', stalled' * (number == STALLED.get(method))}": {
            **{("setting", name): f"{spec.settings[name]:g}" for name in SEARCHES[method].space},
            ("meta-validation", "score"): str(estimate(values)),
        }
        for number, (spec, values) in enumerate(zip(specs, measured(specs), strict=True))
    }
    notes = f"Percent, with the 95% interval over {specs[0].episodes} episodes of {specs[0].corpus}."
    table = grid_as_html(f"Trials of {METHODS[method].label}", rows, notes)
    return HTML(f'<details class="trials"><summary>{METHODS[method].label}</summary>{table}</details>')
