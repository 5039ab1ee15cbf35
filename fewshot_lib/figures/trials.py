"""The published trials of the search for settings, as a plot and as tables."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
from IPython.display import HTML
from matplotlib.lines import Line2D

from fewshot_lib.figures.formats import grid_as_html
from fewshot_lib.figures.grid import Column, Entry
from fewshot_lib.figures.starts import score_entry
from fewshot_lib.figures.style import GREY, INK, colour, show
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.tuning import Search, step_study

_AFRESH = records_command("tuning")


def plot_trials(searches: Sequence[Search]) -> HTML:
    figure, ax = plt.subplots(figsize=(7.5, 1.1 + 0.25 * len(searches)))
    ring: dict = {
        "marker": "o",
        "markersize": 9,
        "markerfacecolor": "none",
        "color": INK,
        "linestyle": "none",
    }
    for row, search in enumerate(searches):
        scores = search.scores()
        means = scores.mean(axis=1)
        for mean in means[scores.all(axis=1)]:
            ax.plot(mean, row, "o", color=colour(search.method), markersize=4, alpha=0.8)
        ax.plot(means[search.winner()], row, **ring)
    ax.set_yticks(range(len(searches)), [search.label for search in searches])
    ax.set(xlabel="mean score on meta-validation", ylim=(len(searches) - 0.5, -0.5))
    ax.grid()
    dot = Line2D([], [], color=GREY, marker="o", markersize=4, linestyle="none", label="a trial")
    figure.legend(
        handles=[dot, Line2D([], [], label="the winner", **ring)], loc="outside lower center", ncols=2
    )
    return show(
        figure, "The score of every trial, for each family of methods. The tables below list them.", _AFRESH
    )


def _setting(value: float | str | None) -> str:
    """Only `inner_rule` has words, or None."""
    return f"{value:g}" if isinstance(value, int | float) else value or "plain"


def show_trials(search: Search) -> HTML:
    scores, winner, rows = search.scores(), search.winner(), {}
    for place, trial in enumerate(search.trials):
        row: dict[Column, Entry] = {
            (spec.corpus, f"{spec.k_shot}-shot"): score_entry(spec) for spec in search.specs(trial)
        }
        mean = f"{scores[place].mean():.1f}" if scores[place].all() else "lost"
        label = ", ".join(f"{name} {_setting(value)}" for name, value in trial.items())
        rows[label] = row | {("all", "mean"): Entry(mean, bold=place == winner)}
    episodes = search.specs({})[0].episodes
    notes = (
        f"On meta-validation at 5-way, with 95% intervals over {episodes} episodes. Bold marks the winner."
    )
    table = grid_as_html(f"Trials of {search.label}", rows, notes, _AFRESH)
    return HTML(f'<details class="trials"><summary>{search.label}</summary>{table}</details>')


def show_step_study() -> HTML:
    rows = {
        label: {
            ("meta-validation", corpus): score_entry(specs[place]) for corpus, specs in step_study().items()
        }
        for place, label in enumerate(("the same rate as at 5-way", "twice that"))
    }
    notes = "Micro-F1 on minireuters, and accuracy on ministack-single, with 95% intervals over episodes."
    return HTML(grid_as_html("ATAML at 10-way 5-shot, by the head's inner rate", rows, notes, _AFRESH))
