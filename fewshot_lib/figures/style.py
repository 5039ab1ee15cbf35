"""One look for every figure: a colour for each family of methods, and ink that follows the page's theme."""

import html
import io
import re
from collections.abc import Callable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import seaborn as sns
from IPython.display import HTML
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.figures.repeat import place_for_commands

INK = "#010203"  # Stands for the page's text colour; `show` swaps it in.
GREY = "#8a8a8a"
# From Okabe and Ito's palette for colour-blind readers; each shows on white and on near-black.
BLUE, ORANGE, GREEN, PINK, RED, SKY = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"
PALETTE = (BLUE, ORANGE, GREEN, PINK, RED, SKY)
MARKERS = "osD^vPX"  # Seven beside six colours, so that no pair of the two comes twice.
DOT: dict = {"color": GREY, "marker": "o", "markersize": 4.5, "linewidth": 1.8}  # A mean, with its interval.
PAPER: dict = {"color": INK, "marker": "x", "markersize": 5, "linestyle": "none"}  # The paper's figure.
_FAMILIES = {
    "Ataml": BLUE,
    "Maml": ORANGE,
    "FineTunedAtaml": BLUE,
    "FineTunedMaml": ORANGE,
    "Random": PINK,
    "Pretrained": GREEN,
    "Supervised": GREEN,
    "Ulmfit": SKY,
    "TfIdf": RED,
    "Doc2Vec": SKY,
    "Doc2VecC": GREEN,
    "ProtoNet": GREEN,
    "HybridProtoNet": RED,
    "TfIdfRidge": PINK,
    "Signatures": GREEN,
    "SentencePrototypes": SKY,
    "SentenceR2D2": BLUE,
    "SentenceMeta": ORANGE,
    "SentenceJoint": RED,
    "Classifier": GREEN,
    "Prompt": PINK,
}


def colour(method: str) -> str:
    return _FAMILIES.get(find_row(method).class_name, GREY)


def as_text(words: str) -> str:
    """A user's words, for a plot. matplotlib would read what lies between two dollar signs as a formula."""
    return words.replace("$", r"\$")


def key(label: str, look: Mapping[str, Any]) -> Line2D:
    """A legend's entry."""
    return Line2D([], [], label=label, **look)


def legend_below(figure: Figure, *keys: Artist, **look: Any) -> None:
    """In one row, unless `ncols` is given. Without `keys`, it names what the first panel has drawn."""
    handles = keys or figure.axes[0].get_legend_handles_labels()[0]
    labels = [str(each.get_label()) for each in handles]  # Given apart, one may start with an underscore.
    figure.legend(handles, labels, loc="outside lower center", **{"ncols": len(handles)} | look)


def use_book_style() -> None:
    inked = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
    look = {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.8,
        "figure.constrained_layout.use": True,
        "figure.figsize": (7.5, 3.2),
        "grid.color": GREY,
        "grid.alpha": 0.25,
        "legend.frameon": False,
        "svg.hashsalt": "fewshot",
    }
    sns.set_theme(style="ticks", palette=PALETTE, font_scale=0.85, rc=look | dict.fromkeys(inked, INK))


def show(figure: Figure, alt: str, afresh: str = "") -> HTML:
    """A figure as inline SVG, which reads in the light and the dark theme, with `alt` for screen readers.

    `afresh` is the command that makes its data again, where the chapter's parameter `fresh` does not.
    """
    text = io.StringIO()
    figure.savefig(
        text, format="svg", transparent=True, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    plt.close(figure)
    svg = re.sub(r"\A.*?(?=<svg)", "", text.getvalue(), flags=re.DOTALL).replace(INK, "currentColor")
    drawing = f'<div class="drawing" role="img" aria-label="{html.escape(alt)}">{svg}</div>'
    return HTML(drawing + place_for_commands("figure", afresh))


def show_wide_and_narrow(draw: Callable[[bool], Figure], alt: str, afresh: str) -> HTML:
    """A figure that is drawn twice. The site's style sheet shows the second, `draw(True)`, on a phone."""
    wide, narrow = (show(draw(each), alt, afresh).data for each in (False, True))
    return HTML(
        f'<div class="for-wide">{wide}</div><div class="for-narrow" style="display:none">{narrow}</div>'
    )
