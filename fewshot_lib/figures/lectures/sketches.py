"""Pictures of ideas, for the slides. Their points are made up, from fixed seeds, and none is a result."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from scipy.optimize import minimize

from fewshot_lib.figures.lectures.plots import HALF, WIDE
from fewshot_lib.figures.style import BLUE, GREEN, GREY, INK, ORANGE, show

_COLOURS = (BLUE, ORANGE, GREEN)
_MARKERS = "osD"


def chain(*steps: str) -> HTML:
    """Boxes from left to right, with an arrow from each to the next."""
    figure, ax = plt.subplots(figsize=(7.0, 0.85))
    frame = {"boxstyle": "round,pad=0.5", "facecolor": (BLUE, 0.12), "edgecolor": BLUE}
    texts = [
        ax.text(x, 0, step, ha="center", va="center", size=11, bbox=frame) for x, step in enumerate(steps)
    ]
    for x in range(1, len(steps)):
        ends = {"patchA": texts[x - 1].get_bbox_patch(), "patchB": texts[x].get_bbox_patch()}
        ax.annotate("", (x, 0), (x - 1, 0), arrowprops={"arrowstyle": "-|>", "color": INK, **ends})
    ax.set(xlim=(-0.5, len(steps) - 0.5), ylim=(-1, 1))
    ax.axis("off")
    return show(figure, ", then ".join(" ".join(step.split()) for step in steps) + ".")


def splits() -> HTML:
    """A corpus as a grid with a column for each label, cut in the usual way and for few-shot learning."""
    part = np.repeat([0, 1, 2], [6, 2, 3])
    grids = {
        "the usual test: new documents": np.tile(part[:, None], len(part)),
        "the few-shot test: new labels": np.tile(part, (len(part), 1)),
    }
    figure, axes = plt.subplots(1, 2, figsize=WIDE)
    for ax, (title, grid) in zip(axes, grids.items(), strict=True):
        ax.pcolormesh(grid, cmap=ListedColormap(_COLOURS), edgecolor="white", linewidth=1)
        ax.set(title=title, xlabel="a column for each label", ylabel="its documents", xticks=[], yticks=[])
        ax.invert_yaxis()
        ax.spines[:].set_visible(False)
    names = ("train", "validation", "test")
    key = [Patch(color=colour, label=name) for colour, name in zip(_COLOURS, names, strict=True)]
    figure.legend(handles=key, loc="outside right center")
    return show(
        figure, "The usual test holds out some documents of every label. Ours holds out whole labels."
    )


def _star(ax: Axes, point: np.ndarray, colour: str) -> None:
    ax.scatter(point[0], point[1], color=colour, marker="*", s=200, edgecolor=INK, linewidth=0.6, zorder=3)


def prototypes_by_hand(support: Sequence[Sequence[Sequence[float]]], query: Sequence[float]) -> HTML:
    """Each class's `support` points, their mean, and its distance from the `query`."""
    figure, ax = plt.subplots(figsize=HALF)
    for points, colour, marker, name in zip(np.array(support), _COLOURS, _MARKERS, "ABC", strict=False):
        prototype = points.mean(axis=0)
        ax.scatter(points[:, 0], points[:, 1], color=colour, marker=marker, s=40, label=name)
        _star(ax, prototype, colour)
        ax.plot(*np.array([prototype, query]).T, "--", color=colour)
        middle, length = (prototype + query) / 2, np.linalg.norm(prototype - query)
        ax.annotate(f"{length:g}", middle, (5, 5), textcoords="offset points", size=12)
    ax.scatter(query[0], query[1], color=INK, marker="X", s=70, zorder=3, label="query")
    ax.set(aspect="equal", xmargin=0.15, ymargin=0.12)
    ax.legend(loc="lower right")
    ax.grid()
    return show(figure, "Support points, a star at each class's mean, and a query's distance to each star.")


def _nearest(points: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """[...], the nearest of the prototypes [N, 2] to each of the points [..., 2]."""
    return np.linalg.norm(points[..., None, :] - prototypes, axis=-1).argmin(axis=-1)


def _regions(ax: Axes, queries: np.ndarray, prototypes: np.ndarray, title: str) -> None:
    """Queries [N, Q, 2] and prototypes [N, 2], on the region that each prototype wins."""
    x, y = np.meshgrid(np.linspace(-4.5, 4.5, 150), np.linspace(-3, 3, 100))
    distances = np.linalg.norm(np.dstack([x, y])[..., None, :] - prototypes, axis=-1)
    for label, (points, colour, marker) in enumerate(zip(queries, _COLOURS, _MARKERS, strict=False)):
        lead = np.delete(distances, label, axis=-1).min(axis=-1) - distances[..., label]
        ax.contourf(x, y, lead, [0, np.inf], colors=[colour], alpha=0.14)
        ax.scatter(points[:, 0], points[:, 1], color=colour, marker=marker, s=10, linewidth=0)
        _star(ax, prototypes[label], colour)
    right = np.mean(_nearest(queries, prototypes) == np.arange(len(queries))[:, None])
    ax.set(title=f"{title}: {right:.0%} right", xlim=(-4.5, 4.5), ylim=(-3, 3), aspect="equal")
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)


def _clouds(centres: Sequence[Sequence[float]], spread: Sequence[float], count: int, seed: int) -> np.ndarray:
    """[N, count, 2]."""
    noise = np.random.default_rng(seed).normal(size=(len(centres), count, 2))
    return np.array(centres)[:, None] + noise * spread


def shots() -> HTML:
    """The same queries, with prototypes from one example and from five."""
    points = _clouds([(-1.8, -0.7), (0, 1.1), (1.8, -0.7)], (0.9, 0.75), 45, seed=3)
    figure, axes = plt.subplots(1, 2, figsize=WIDE)
    for ax, k_shot in zip(axes, (1, 5), strict=True):
        _regions(ax, points[:, 5:], points[:, :k_shot].mean(axis=1), f"{k_shot}-shot")
    return show(figure, "One example puts a prototype off its class's centre. Five bring it nearer.")


def metric() -> HTML:
    """One episode, before and after a direction that says nothing about the class is shrunk."""
    points = _clouds([(0, -1.5), (0, 0), (0, 1.5)], (1.9, 0.33), 31, seed=2)
    figure, axes = plt.subplots(1, 2, figsize=WIDE)
    for ax, (title, scale) in zip(axes, {"as given": (1, 1), "width shrunk": (0.2, 1)}.items(), strict=True):
        _regions(ax, points[:, 1:] * scale, points[:, 0] * scale, title)
    return show(
        figure, "Classes that lie in long flat bands are confused, until the long direction is shrunk."
    )


def transduction() -> HTML:
    """One-shot prototypes, and the same after rounds of k-means over the unlabelled queries."""
    points = _clouds([(-2.1, -0.8), (0, 1.3), (2.1, -0.8)], (0.7, 0.6), 31, seed=3)
    support, queries = points[:, 0], points[:, 1:]
    moved, pool = support, queries.reshape(-1, 2)
    for _ in range(5):
        guesses = _nearest(pool, moved)
        moved = np.array([np.vstack([own, pool[guesses == n]]).mean(axis=0) for n, own in enumerate(support)])
    figure, axes = plt.subplots(1, 2, figsize=WIDE)
    _regions(axes[0], queries, support, "support alone")
    _regions(axes[1], queries, moved, "with the queries")
    return show(figure, "Each prototype moves from its one example to the centre of the queries near it.")


def inner_step() -> HTML:
    """The example of one weight: the two losses, and the query loss as a function of the start."""
    theta = np.linspace(-0.5, 6, 100)
    figure, (left, right) = plt.subplots(1, 2, figsize=WIDE, sharey=True)
    left.plot(theta, (theta - 2) ** 2, color=GREY, label="support loss")
    left.plot(theta, (theta - 3) ** 2, color=ORANGE, label="query loss")
    left.plot([0, 1], [4, 1], "o", color=INK)
    left.annotate("", (1, 1), (0, 4), arrowprops={"arrowstyle": "-|>", "color": INK, "shrinkB": 4})
    left.plot([1, 1], [1, 4], ":", color=INK)
    left.plot(1, 4, "o", color=ORANGE)
    left.set(title="one inner step, from 0 to 1", xlabel="weight", ylabel="loss", ylim=(-0.3, 9.5))
    left.legend(loc="upper center")
    right.plot(theta, (theta / 2 + 1 - 3) ** 2, color=BLUE)
    right.plot([-0.5, 1.2], [5, 1.6], "--", color=INK, linewidth=1)
    right.plot([0, 4], [4, 0], "o", color=INK)
    right.text(0.25, 4.2, "slope −2")
    right.text(4, 0.7, "best start", ha="center")
    right.set(title="the query loss after that step", xlabel="start")
    return show(figure, "A step from 0 reaches 1. The query loss after the step is lowest for a start of 4.")


def _inner_steps(start: np.ndarray, optimum: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """[4, 2]: the start and three steps down the loss (w − optimum)ᵀ curvature (w − optimum) / 2."""
    path = [start]
    for _ in range(3):
        path.append(path[-1] - 0.6 * curvature @ (path[-1] - optimum))
    return np.array(path)


def _loss(weights: np.ndarray, optimum: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    return np.einsum("...i,ij,...j", weights - optimum, curvature, weights - optimum) / 2


def starts() -> HTML:
    """Three tasks of two weights, and three inner steps on each, from a poor start and from MAML's."""
    tasks = []
    for optimum, angle in (((-2.2, 1.2), -0.3), ((2.4, 1.5), 0.8), ((0.4, -1.9), 1.4)):
        steep = np.array([np.cos(angle), np.sin(angle)])
        tasks.append((np.array(optimum), 0.15 * np.eye(2) + 0.85 * np.outer(steep, steep)))

    def meta_loss(start: np.ndarray) -> float:
        return sum(float(_loss(_inner_steps(start, *task)[-1], *task)) for task in tasks)

    poor = np.array([-4, -2.7])
    panels = {"a poor start": poor, "MAML's start": minimize(meta_loss, poor).x}
    x, y = np.meshgrid(np.linspace(-5, 5, 80), np.linspace(-3.4, 3.4, 60))
    figure, axes = plt.subplots(1, 2, figsize=WIDE)
    for ax, (title, start) in zip(axes, panels.items(), strict=True):
        for task, colour in zip(tasks, _COLOURS, strict=True):
            ax.contourf(x, y, _loss(np.dstack([x, y]), *task), [0, 0.15], colors=[colour], alpha=0.25)
            ax.plot(*_inner_steps(start, *task).T, "o-", color=colour, markersize=3.5)
        ax.plot(*start, "o", color=INK, markersize=7)
        ax.set(title=title, xlabel="weight 1", ylabel="weight 2", xticks=[], yticks=[], aspect="equal")
    return show(figure, "From MAML's start, three steps reach each task's valley. From a poor one they miss.")
