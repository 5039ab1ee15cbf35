"""A comparison's plot: the score against the shots, and beside it the paired gaps from the first method."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.figures.style import PALETTE, as_text, colour, use_book_style
from fewshot_lib.storage import atomic
from fewshot_lib.studies.comparison import Comparison
from fewshot_lib.studies.tables import METRIC_LABELS

_MARKERS = "osD^vPX"  # Seven beside six colours, so that no pair of the two comes twice.
_LINE_OF_TRACK = {"examples": "-", "names": "--", "joint": ":"}
_SPACING = 0.018  # Between two methods at one K, as a share of the axis, so that no interval hides another.
_MARGIN = 0.1  # Before the first K and after the last.


def plot_shots(comparison: Comparison) -> Figure:
    """In the first metric. With one method there are no gaps, and one panel."""
    metric, methods, shots = comparison.metrics[0], list(comparison.tracks), comparison.shots
    looks = _looks(comparison)
    legend_rows = (len(methods) + 1) // 2
    figure = Figure(figsize=(8 if len(methods) > 1 else 5.5, 3.6 + 0.22 * legend_rows), layout="constrained")
    axes = figure.subplots(1, min(len(methods), 2), squeeze=False, sharex=True)[0]

    places = np.log(shots)  # Each further example adds less, so 1 to 2 gets the room of 5 to 10.
    span = np.ptp(places) or 1
    spacing = span * min(_SPACING, _MARGIN / len(methods))
    for number, method in enumerate(methods):
        points = [point for point in comparison.points if (point.method, point.metric) == (method, metric)]
        shifted = places + spacing * (number - (len(methods) - 1) / 2)
        _draw(axes[0], shifted, [point.score for point in points], looks[method])
        if number > 0:
            _draw(axes[1], shifted, [point.gap for point in points], looks[method])

    axes[0].set(title="Score", ylabel=f"{METRIC_LABELS[metric]} (%)")
    if len(methods) > 1:
        axes[1].axhline(0, color=looks[comparison.first]["color"], linewidth=1)
        axes[1].set(title=f"Paired gap from {comparison.first}", ylabel="points")
    for ax in axes:
        ax.set(xlabel="shots", xlim=(places[0] - span * _MARGIN, places[-1] + span * _MARGIN))
        ax.set_xticks(places, map(str, shots))
        ax.grid()

    spec = comparison.specs[0]
    about = f"{comparison.corpus}, {spec.n_way}-way: 95% intervals over {comparison.episodes} episodes"
    figure.suptitle(as_text(f"{about}, profile {spec.profile}"), wrap=True)
    mixed = len(set(comparison.tracks.values())) > 1
    labels = [f"{method} (track {track})" if mixed else method for method, track in comparison.tracks.items()]
    keys = [Line2D([], [], **look) for look in looks.values()]
    figure.legend(keys, labels, loc="outside lower center", ncols=2, handlelength=3)
    return figure


def _draw(ax: Axes, places: np.ndarray, values: Sequence[Estimate | None], look: Mapping[str, Any]) -> None:
    """A run that diverged leaves a hole in its line."""
    means = [value.mean if value else np.nan for value in values]
    intervals = [value.ci95 if value else np.nan for value in values]
    ax.errorbar(places, means, intervals, capsize=2.5, **look)


def _looks(comparison: Comparison) -> dict[str, dict[str, Any]]:
    """A method has its colour from the book, unless it has none or an earlier method has taken it."""
    colours: dict[str, str] = {}
    for method in comparison.tracks:
        if (own := colour(method)) in PALETTE and own not in colours.values():
            colours[method] = own
    spare = cycle(sorted(PALETTE, key=lambda each: each in colours.values()))
    return {
        method: {
            "color": colours.get(method) or next(spare),
            "marker": marker,
            "markersize": 4.5,
            "linestyle": _LINE_OF_TRACK[track],
        }
        for (method, track), marker in zip(comparison.tracks.items(), cycle(_MARKERS))
    }


def save_shots(comparison: Comparison, path: Path) -> None:
    """Write the plot, whole or not at all, in the format that the file's name ends in."""
    with rc_context(), atomic(path.resolve()) as draft:
        use_book_style()
        plot_shots(comparison).savefig(draft, format=path.suffix[1:].lower(), dpi=200)
