"""The plot of `fewshot compare`: the score against the shots, and the paired gaps from the first method."""

from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from fewshot_lib.figures.curves import draw_line
from fewshot_lib.figures.style import MARKERS, PALETTE, as_text, colour, key, legend_below, use_book_style
from fewshot_lib.storage import atomic
from fewshot_lib.studies.answers import METRIC_LABELS

_LINE_OF_TRACK = {"examples": "-", "names": "--", "joint": ":"}
_SPACING = 0.018  # Between two methods at one K, as a share of the axis, so that no interval hides another.
_MARGIN = 0.1  # Before the first K and after the last.


def plot_shots(compared: pd.DataFrame) -> Figure:
    """In the first metric. With one method there are no gaps, and one panel."""
    first, shots, colours = compared.iloc[0], compared.k_shot.unique(), _colours(compared)
    count, keys = len(colours), []
    figure = Figure(figsize=(8 if count > 1 else 5.5, 3.6 + 0.22 * ((count + 1) // 2)), layout="constrained")
    axes = figure.subplots(1, min(count, 2), squeeze=False, sharex=True)[0]

    places = np.log(shots)  # Each further example adds less, so 1 to 2 gets the room of 5 to 10.
    span = np.ptp(places) or 1
    lines = compared[compared.metric == first.metric].groupby(["method", "track"], sort=False)
    for number, ((method, track), rows) in enumerate(lines):
        look = {"color": colours[method], "marker": MARKERS[number % len(MARKERS)], "markersize": 4.5}
        look["linestyle"] = _LINE_OF_TRACK[track]
        shifted = places + span * min(_SPACING, _MARGIN / count) * (number - (count - 1) / 2)
        draw_line(axes[0], shifted, rows.score, capsize=2.5, **look)
        if number > 0:
            draw_line(axes[1], shifted, rows.gap, capsize=2.5, **look)
        name = f"{method} (track {track})" if compared.track.nunique() > 1 else method
        keys.append(key(as_text(name), look))

    axes[0].set(
        title="Score" if first.split == "test" else "Meta-validation score",
        ylabel=f"{METRIC_LABELS[first.metric]} (%)",
    )
    if count > 1:
        axes[1].axhline(0, color=colours[first.method], linewidth=1)
        axes[1].set(title=as_text(f"Paired gap from {first.method}"), ylabel="points")
    for ax in axes:
        ax.set(xlabel="shots", xlim=(places[0] - span * _MARGIN, places[-1] + span * _MARGIN))
        ax.set_xticks(places, map(str, shots))
        ax.grid()
    over = f"{first.episodes} episodes" if first.split == "test" else f"{first.episodes} validation episodes"
    if first.replicates > 1:
        over = f"{first.replicates} replicates of {over}"
    about = f"{first.corpus}, {first.n_way}-way: 95% intervals over {over}"
    figure.suptitle(as_text(f"{about}, profile {first.profile}"), wrap=True)
    legend_below(figure, *keys, ncols=2, handlelength=3)
    return figure


def _colours(compared: pd.DataFrame) -> dict[str, str]:
    """A method has its colour from the book, unless it has none or an earlier method has taken it."""
    taken: dict[str, str] = {}
    methods = dict(zip(compared.method, compared.bare_method, strict=True))
    for method, without_settings in methods.items():
        if (own := colour(without_settings)) in PALETTE and own not in taken.values():
            taken[method] = own
    spare = cycle(sorted(PALETTE, key=lambda each: each in taken.values()))
    return {method: taken.get(method) or next(spare) for method in methods}


def save_shots(compared: pd.DataFrame, path: Path) -> None:
    """Write the plot, whole or not at all, in the format that the file's name ends in."""
    with rc_context(), atomic(path) as draft:
        use_book_style()
        plot_shots(compared).savefig(draft, format=path.suffix[1:].lower(), dpi=200)
