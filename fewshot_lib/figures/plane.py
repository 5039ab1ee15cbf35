"""Pictures of tasks in a plane: made-up ones, and texts as a network embeds them."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import torch
from IPython.display import HTML
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from torch import Tensor

from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.figures.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALETTE,
    as_text,
    key,
    legend_below,
    show,
)

type Labelled = tuple[Tensor, Tensor]  # Points [n, D], and each one's class [n].

_MARKERS = "os^Dv"  # So that colour is never the only sign of a class.
_START = {"marker": "*", "markersize": 14, "color": INK, "linestyle": "none"}
_STEPS = {"marker": ".", "color": ORANGE, "linewidth": 1.2}
_ADAPTED: dict = {"color": ORANGE, "linestyle": "--"}
_TOPIC: dict[str, dict] = {
    "a topic": {"marker": "o", "markersize": 13, "color": (BLUE, 0.25), "linestyle": "none"},
    "support: yes": {"marker": "o", "markersize": 5, "color": BLUE, "linestyle": "none"},
    "support: no": {"marker": "x", "markersize": 5, "color": GREY, "linestyle": "none"},
}


def _scatter_classes(ax: Axes, points: Tensor, classes: Tensor, names: Sequence[str], size: float) -> None:
    for number, name in enumerate(names):
        x, y = points[classes == number].detach().numpy().T
        ax.scatter(x, y, s=size, color=PALETTE[number], marker=_MARKERS[number], linewidth=0, label=name)


def draw_nearest_prototype(support: Labelled, prototypes: Tensor, query: Tensor) -> HTML:
    """Support points, their prototypes [N, 2], and a query [2] with its distance to each."""
    figure, ax = plt.subplots(figsize=(7.5, 3.4))
    _scatter_classes(ax, *support, [f"support, class {n}" for n in range(len(prototypes))], size=50)
    for prototype, colour in zip(prototypes, PALETTE, strict=False):
        ax.plot(*torch.stack([query, prototype]).numpy().T, color=GREY, linestyle="--")
        ax.plot(*prototype.tolist(), marker="*", markersize=16, color=colour)
        middle = ((query + prototype) / 2).tolist()
        ax.annotate(f"{(query - prototype).norm():.3g}", middle, (5, 5), textcoords="offset points")
    ax.plot(*query.tolist(), marker="X", markersize=10, color=INK, linestyle="none", label="query")
    ax.plot([], [], marker="*", markersize=12, color=GREY, linestyle="none", label="prototype")
    ax.set_aspect("equal")
    ax.margins(0.12)
    ax.grid()
    ax.legend(loc="center left", bbox_to_anchor=(1.02, 0.5))
    return show(figure, "Each class's points with a star at their mean, and a query joined to each star.")


def principal_plane(points: Tensor) -> Tensor:
    """Points [n, D] seen along the two directions in which they spread most, as [n, 2]."""
    centred = points.detach() - points.detach().mean(dim=0)
    return centred @ torch.linalg.svd(centred, full_matrices=False).Vh[:2].T


def draw_spaces(spaces: Mapping[str, Tensor], classes: Tensor, names: Sequence[str]) -> HTML:
    """The same texts under several embeddings, each [n, D] under its title. At most five classes."""
    figure, axes = plt.subplots(1, len(spaces), figsize=(7.5, 3.4), squeeze=False)
    for ax, (title, points) in zip(axes[0], spaces.items(), strict=True):
        _scatter_classes(ax, principal_plane(points), classes, names, size=22)
        ax.set(title=title, xticks=[], yticks=[])
    legend_below(figure)
    return show(figure, f"Stories as points, marked by topic, in these panels: {'; '.join(spaces)}.")


def plot_embeddings(records: Sequence[Record]) -> HTML:
    """One episode in the space of each prototypical network, from the study "embedding"."""
    figure, axes = plt.subplots(1, len(records), figsize=(7.5, 3.4), squeeze=False)
    for ax, record in zip(axes[0], records, strict=True):
        name, result = find_row(record.spec.method).label, record.result
        ax.set(title=f"{name}: diverged" if record.diverged else name, xticks=[], yticks=[])
        if record.diverged:
            continue
        points = pd.DataFrame(result["points"], columns=["x", "y"]).assign(label=result["label"])
        is_query = np.array(result["role"]) == "query"
        # A projection is linear, so the mean of the projected support is the projected prototype.
        centres = points[~is_query].groupby("label", sort=False, as_index=False).mean()
        palette = dict(zip(centres.label, sns.color_palette("colorblind", len(centres)), strict=True))
        shared = {"x": "x", "y": "y", "hue": "label", "palette": palette, "legend": False, "ax": ax}
        sns.scatterplot(points[is_query], s=18, linewidth=0, **shared)
        sns.scatterplot(centres, marker="*", s=220, edgecolor=INK, **shared)
        ax.set(xlabel=f"{result['variance']:.0%} of the variance", ylabel="")
        ax.xaxis.label.set_visible(True)  # seaborn hides the label of an axis without ticks.
        if not figure.legends:
            dot = {"marker": "o", "linestyle": "none"}
            legend_below(figure, *(key(as_text(n), dot | {"color": c}) for n, c in palette.items()), ncols=5)
    alt = "Scatter plots of one episode's queries (dots) and prototypes (stars), coloured by class."
    return show(figure, alt)


def _patch(ax: Axes, centre: Tensor) -> None:
    ax.add_patch(
        Circle(tuple(centre.tolist()), 1, facecolor=(BLUE, 0.13), edgecolor=(BLUE, 0.5), linewidth=0.8)
    )


def _support(ax: Axes, support: Labelled) -> None:
    points, inside = support
    ax.plot(*points[inside == 1].numpy().T, **_TOPIC["support: yes"])
    ax.plot(*points[inside == 0].numpy().T, **_TOPIC["support: no"])


def draw_tasks(centres: Sequence[Tensor], supports: Sequence[Labelled]) -> HTML:
    """A panel for each support set, with its disc of radius 1. Further `centres` only show as dots."""
    figure, axes = plt.subplots(1, len(supports), figsize=(7.5, 3), sharex=True, sharey=True)
    dots = {"marker": ".", "markersize": 3, "color": GREEN, "linestyle": "none"}
    for number, (ax, centre, support) in enumerate(zip(axes, centres, supports, strict=False), start=1):
        ax.plot(*torch.stack(list(centres)).numpy().T, **dots)
        _patch(ax, centre)
        _support(ax, support)
        ax.set(title=f"task {number}", aspect="equal")
        ax.grid()
    legend_below(figure, *map(key, _TOPIC, _TOPIC.values()), key("centres of other topics", dots))
    return show(figure, "Each task is a disc in another place, with a few points inside it and outside.")


def draw_inner_steps(centre: Tensor, support: Labelled, paths: Mapping[str, Tensor]) -> HTML:
    """One task, in a panel for each start. A path [steps + 1, 2] has the weights after each inner step."""
    figure, axes = plt.subplots(1, len(paths), figsize=(7.5, 3.4), sharex=True, sharey=True, squeeze=False)
    for ax, (title, path) in zip(axes[0], paths.items(), strict=True):
        _patch(ax, centre)
        _support(ax, support)
        ax.plot(*path.numpy().T, **_STEPS)
        ax.plot(*path[0].tolist(), **_START)
        ax.add_patch(Circle(tuple(path[-1].tolist()), 1, fill=False, **_ADAPTED))
        ax.set(title=title, aspect="equal")
        ax.grid()
    looks = _TOPIC | {"start": _START, "inner steps": _STEPS, "adapted model": _ADAPTED}
    legend_below(figure, *map(key, looks, looks.values()), columnspacing=1)
    return show(figure, "From each start, a few gradient steps carry the model's disc towards the topic's.")


def draw_moving_start(
    starts: Tensor, centres: Sequence[Tensor], paths: Mapping[int, Sequence[Tensor]]
) -> HTML:
    """The start after each meta-step [steps + 1, 2], in a panel for each meta-step in `paths`.

    `paths[step]` has the inner steps from that start, for each of the tasks at `centres`.
    """
    figure, axes = plt.subplots(1, len(paths), figsize=(7.5, 3.1), sharex=True, sharey=True, squeeze=False)
    trail = {"color": INK, "linewidth": 1, "linestyle": ":"}
    for ax, (step, inner_paths) in zip(axes[0], paths.items(), strict=True):
        for centre, path in zip(centres, inner_paths, strict=True):
            _patch(ax, centre)
            ax.plot(*path.numpy().T, markersize=4, **_STEPS)
        ax.plot(*starts[: step + 1].numpy().T, **trail)
        ax.plot(*starts[step].tolist(), **_START)
        ax.set(title=f"after {step} meta-steps", aspect="equal")
    looks = {
        "a topic": _TOPIC["a topic"],
        "start": _START,
        "its earlier places": trail,
        "inner steps": _STEPS,
    }
    legend_below(figure, *map(key, looks, looks.values()))
    return show(
        figure, "Over meta-training the start moves among the topics, and the inner steps reach them."
    )


def draw_transduction(support: Labelled, queries: Tensor, stages: Mapping[str, Tensor]) -> HTML:
    """Unlabelled queries [Q, 2], and two prototypes [2, 2] at each stage, with the boundary between them."""
    figure, axes = plt.subplots(1, len(stages), figsize=(7.5, 3), sharex=True, sharey=True, squeeze=False)
    for ax, (title, prototypes) in zip(axes[0], stages.items(), strict=True):
        ax.plot(*queries.numpy().T, ".", color=GREY, label="query")
        for prototype, colour in zip(prototypes.tolist(), PALETTE, strict=False):
            ax.plot(*prototype, marker="*", markersize=17, color=colour, alpha=0.6)
        _scatter_classes(ax, *support, ["support, class 0", "support, class 1"], size=30)
        first, second = prototypes.numpy()
        middle, along = (first + second) / 2, np.array([[0, -1], [1, 0]]) @ (second - first)
        ax.plot([], [], marker="*", markersize=12, color=GREY, linestyle="none", label="prototype")
        ax.axline(middle, middle + along / 100, color=INK, linewidth=1, linestyle="--", label="boundary")
        ax.set(title=title, aspect="equal", xticks=[], yticks=[])
    legend_below(figure)
    return show(figure, "Two clouds of queries. The prototypes move from the support points into the clouds.")
