"""The report on a classifier: one HTML page that needs no network. Its template escapes every value."""

import io
import re
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fewshot_lib.classifier.calibration_fitting import calibration_error, reliability
from fewshot_lib.classifier.review import Review
from fewshot_lib.classifier.routing import PrecisionEvidence
from fewshot_lib.storage import atomic

PRECISIONS = (0.8, 0.9, 0.95, 0.99)
_MOST_ROWS = 25  # Of confused pairs, and of examples that look mislabelled.
_INK, _BLUE, _GREY = "#010203", "#2b8cc4", "#8a8a8a"  # The ink becomes the page's own colour of text.


def write_page(review: Review, path: Path, lines: list[int] | None) -> None:
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["percent"] = lambda share: "–" if share is None else f"{share:.0%}"
    evidence = review.model.evidence
    values = {"review": review, "evidence": len(evidence), "lines": lines, "most": _MOST_ROWS}
    if len(review.right):
        values |= {
            "error": calibration_error(review.confidence, review.right),
            "reliability": _reliability_plot(review),
            "coverage": _coverage_plot(review),
            "routes": [_route(evidence, precision) for precision in PRECISIONS],
        }
    with atomic(path) as draft:
        draft.write_text(templates.get_template("page.html").render(values), "utf-8", errors="replace")


def _route(evidence: PrecisionEvidence, precision: float) -> dict:
    cuts = evidence.cuts(precision)
    accepted = evidence.accepts(cuts, evidence.confidence, evidence.answered, evidence.nearness)
    labelled = accepted & (evidence.answered != len(evidence.sizes) - 1)
    return {
        "precision": precision,
        "share": labelled.mean() if labelled.any() else 0,
        "right": evidence.right[labelled].mean() if labelled.any() else None,
        "more_rows": cuts.more_rows,
    }


def _reliability_plot(review: Review) -> str:
    counts, promised, delivered = reliability(review.confidence, review.right).T
    figure, ax = _axes("score", "share right")
    ax.plot([0, 1], [0, 1], color=_GREY, linestyle="--", linewidth=1)
    ax.scatter(promised, delivered, s=15 + 300 * counts / counts.sum(), color=_BLUE, clip_on=False)
    ax.set_ylim(0, 1)
    return _as_svg(figure)


def _coverage_plot(review: Review) -> str:
    right, so_far = review.right[np.argsort(-review.confidence)], np.arange(1, len(review.right) + 1)
    shares, delivered = so_far / len(right), right.cumsum() / so_far
    figure, ax = _axes("share of rows labelled, surest first", "share right")
    ax.plot(shares, delivered, color=_BLUE, clip_on=False)
    ax.set_ylim(min(0.5, delivered.min()), 1)
    return _as_svg(figure)


def _axes(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4, 3), layout="constrained")
    ax = figure.subplots()
    ax.set_xlim(0, 1)
    ax.set_xlabel(x_label, color=_INK)
    ax.set_ylabel(y_label, color=_INK)
    ax.tick_params(colors=_INK)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(_INK)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure, ax


def _as_svg(figure: Figure) -> str:
    """No text of the user's is drawn, so this can go into the page as it is."""
    text = io.StringIO()
    no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    figure.savefig(text, format="svg", transparent=True, metadata=no_metadata)
    return re.sub(r"\A.*?(?=<svg)", "", text.getvalue(), flags=re.DOTALL).replace(_INK, "currentColor")
