"""The two papers' architectures, drawn."""

from collections.abc import Sequence
from itertools import pairwise

import matplotlib.pyplot as plt
from IPython.display import HTML
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from fewshot_lib.figures.style import BLUE, GREEN, GREY, INK, ORANGE, RED, as_text, show

type Point = tuple[float, float]


def _box(ax: Axes, place: Point, text: str, colour: str) -> Patch | None:
    frame = {"boxstyle": "round,pad=0.4", "facecolor": (colour, 0.18), "edgecolor": colour}
    return ax.text(*place, text, ha="center", va="center", bbox=frame).get_bbox_patch()


def _arrow(ax: Axes, start: Point, end: Point, gap: float, colour: str = INK, width: float = 0.9) -> None:
    style = {"arrowstyle": "-|>", "color": colour, "linewidth": width, "shrinkA": gap, "shrinkB": gap}
    ax.annotate("", end, start, arrowprops=style)


def draw_attentive_network(words: Sequence[str]) -> HTML:
    """Figure 1 of the ATAML paper, with the words that the last state depends on picked out."""
    figure, ax = plt.subplots(figsize=(7.5, 4.4))
    last, middle = len(words) - 1, (len(words) - 1) / 2
    ax.axhspan(-0.45, 2.35, color=BLUE, alpha=0.1, linewidth=0)
    for t, word in enumerate(words):
        ax.text(t, -0.05, as_text(word), ha="center", va="center")
        ax.plot([t, t], [1, 2], "o", color=BLUE, markersize=9)
        ax.plot(t, 3, "o", color=ORANGE, markersize=9)
        for layer, dilation, used in ((1, 1, (last - t) in (0, 3, 6)), (2, 3, t == last)):
            for source in range(t, max(t - 3 * dilation, -1), -dilation):
                colour, width = (BLUE, 1.4) if used else (GREY, 0.3)
                _arrow(ax, (source, max(layer - 1, 0.02)), (t, layer), 6, colour, width)
        _arrow(ax, (t, 2), (t, 3), 6, GREY)
        ax.plot([t, middle], [3, 3.8], color=ORANGE, linewidth=0.7, zorder=0)
    _box(ax, (middle, 4), r"$\mathbf{c}$", ORANGE)
    _arrow(ax, (middle, 4), (middle, 4.9), 10)
    _box(ax, (middle, 4.9), r"$\hat{y}$", ORANGE)
    stages = {
        0: "frozen word vectors",
        1: "convolution, dilation 1",
        2: r"dilation 3: states $\mathbf{s}_t$",
        3: r"attention: $\alpha_t \mathbf{s}_t$",
        4: "mean over words",
        4.9: "softmax or sigmoids",
    }
    for height, text in stages.items():
        ax.text(-0.7, height, text, ha="right", va="center")
    ax.text(last + 0.6, 1, r"shared $\theta_E$", rotation=90, ha="center", va="center")
    ax.text(last + 0.6, 3.9, r"task-specific $\theta_T$", rotation=90, ha="center", va="center")
    ax.set(xlim=(-3.8, last + 1), ylim=(-0.5, 5.3))
    ax.axis("off")
    return show(
        figure, "Words pass through two causal convolutions, then attention, a mean and a classifier."
    )


def draw_hybrid_network() -> HTML:
    figure, ax = plt.subplots(figsize=(7.5, 2.9))
    encoder = [("Word2Vec\n(frozen)", GREY), ("convolution,\nmaximum: Ψ", GREEN)]
    rows = [
        [("hybrid:\nsoftmax", RED), ("dense layer", RED), ("dropout", RED), ("LSTM", RED)],
        [
            ("query\ntext", GREY),
            *encoder,
            ("N Euclidean\ndistances", GREEN),
            ("plain: softmax\nof −distance", GREEN),
        ],
        [("support\ntexts", GREY), *encoder, ("N means:\nprototypes", GREEN)],
    ]
    boxes = {(x, y): _box(ax, (x, y), *box) for y, row in enumerate(rows) for x, box in enumerate(row)}
    from_support = [(0, 2), (1, 2), (2, 2), (3, 2), (3, 1), (3, 0), (2, 0), (1, 0), (0, 0)]
    for start, end in [*pairwise(from_support), *pairwise((x, 1) for x in range(5))]:
        style = {"arrowstyle": "-|>", "color": INK, "patchA": boxes[start], "patchB": boxes[end]}
        ax.annotate("", end, start, arrowprops=style)
    ax.set(xlim=(-0.5, 4.5), ylim=(-0.4, 2.4))
    ax.axis("off")
    return show(
        figure, "Texts are embedded; a query's distances to the prototypes go to a softmax or an LSTM."
    )
