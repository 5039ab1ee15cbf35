"""Two tiny plots, written straight as SVG. A site has hundreds, and matplotlib would take minutes on them."""

from collections.abc import Sequence
from html import escape

import numpy as np

type Range = tuple[float, float]

_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 304, 10, 130  # The edges of the plotting area, in a picture of 320 by 170.


def _across(values: Sequence[float] | np.ndarray, limits: Range) -> np.ndarray:
    return np.interp(np.asarray(values, dtype=float), limits, (_LEFT, _RIGHT)).round(1)


def _up(values: Sequence[float] | np.ndarray, limits: Range) -> np.ndarray:
    return np.interp(np.asarray(values, dtype=float), limits, (_BOTTOM, _TOP)).round(1)


def _framed(marks: str, x_limits: Range, y_limits: Range, x_name: str, y_name: str) -> str:
    """The marks, between two axes that are numbered at their ends."""
    (x_low, x_high), (y_low, y_high) = x_limits, y_limits
    x_name, y_name = escape(x_name), escape(y_name)
    return (
        f'<svg viewBox="0 0 320 170" role="img" aria-label="{y_name} against {x_name}">{marks}'
        f'<path class="axes" d="M{_LEFT} {_TOP}V{_BOTTOM}H{_RIGHT}"/>'
        f'<text x="{_LEFT}" y="{_BOTTOM + 16}">{x_low:g}</text>'
        f'<text x="{_RIGHT}" y="{_BOTTOM + 16}">{x_high:g}</text>'
        f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_BOTTOM + 30}">{x_name}</text>'
        f'<text class="end" x="{_LEFT - 4}" y="{_BOTTOM}">{y_low:.3g}</text>'
        f'<text class="end" x="{_LEFT - 4}" y="{_TOP + 6}">{y_high:.3g}</text>'
        f'<text transform="translate(14 {(_TOP + _BOTTOM) / 2}) rotate(-90)">{y_name}</text></svg>'
    )


def histogram(percentages: Sequence[float], name: str) -> str:
    """How many episodes scored 0 to 5, 5 to 10, and so on."""
    counts, edges = np.histogram(percentages, bins=20, range=(0, 100))
    y_limits = (0, int(counts.max()))
    bars = ""
    for left, top in zip(_across(edges[:-1], (0, 100)), _up(counts, y_limits), strict=True):
        bars += f'<rect x="{left}" y="{top}" width="12" height="{_BOTTOM - top:.1f}"/>'
    return _framed(bars, (0, 100), y_limits, name, "episodes")


def curve(steps: Sequence[float], values: Sequence[float], name: str, kept: float | None) -> str:
    """A value at each check of a training, with a larger dot at the step whose weights were `kept`."""
    x_limits, y_limits = (0, max(steps)), (min(values), max(values))
    if y_limits[0] == y_limits[1]:
        y_limits = (values[0] - 1, values[0] + 1)
    points = list(zip(_across(steps, x_limits), _up(values, y_limits), strict=True))
    marks = f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}"/>'
    for step, (x, y) in zip(steps, points, strict=True):
        marks += f'<circle cx="{x}" cy="{y}" r="{5 if step == kept else 2}"/>'
    return _framed(marks, x_limits, y_limits, "training step", name)
