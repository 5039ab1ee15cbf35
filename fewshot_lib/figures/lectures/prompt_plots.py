"""The plots of the lecture on prompts."""

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML

from fewshot_lib.figures.curves import plot_prompt_costs
from fewshot_lib.figures.lectures.plots import WIDE, draw_rows
from fewshot_lib.figures.style import show
from fewshot_lib.studies import prompts


def _panels(found: pd.DataFrame, k_shot: int) -> HTML:
    """Each `label`'s `score`, in a panel for each `group`."""
    groups, alt = found.assign(paper=None).groupby("group", sort=False), "Dot plot of accuracies."
    figure, axes = plt.subplots(1, len(groups), figsize=WIDE, sharey=True)
    for ax, (group, rows) in zip(axes, groups, strict=True):
        alt += f" On {group}: {draw_rows(ax, rows)}."
        ax.set(title=group, xlabel=f"accuracy (%), {k_shot}-shot")
    return show(figure, alt)


def variations(*names: str) -> HTML:
    rows = prompts.variations().query("measure == 'accuracy' and variation in @names")
    rows = rows.rename(columns={"variation": "label", "corpus": "group", "value": "score"})
    return _panels(rows.assign(method="prompt"), k_shot=5)


def rivals(*kinds: str, k_shot: int = 1) -> HTML:
    rows = [
        (rival, entry.method, kind, prompts.score(rival, kind, k_shot))
        for kind in kinds
        for rival, entry in prompts.RIVALS.items()
        if rival != prompts.SMALL
    ]
    return _panels(pd.DataFrame(rows, columns=["label", "method", "group", "score"]), k_shot)


def costs() -> HTML:
    return plot_prompt_costs(prompts.costs(), size=(7.0, 2.9))
