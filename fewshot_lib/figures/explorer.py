"""The attention explorer: its controls and its data. `book/_static/explorer.js` brings them to life."""

import html
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from IPython.display import HTML

from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.figures.attention import Reading, readings
from fewshot_lib.methods.scoring import decide

_PAGE = """<div class="explorer mathjax_ignore" data-readings="{data}">
<div class="controls">
<label>Episode <select name="episode"></select></label>
<label>Story <select name="story"></select></label>
<label>Method <select name="method"></select></label>
<label>Shade by <select name="weights"><option value="contribution">push towards the label</option>
<option value="attention">attention</option></select></label>
<label class="steps"><span>Inner step <output></output></span><input name="step" type="range" min="0"></label>
</div>
<figure class="story"><p></p>
<figcaption>The explorer needs JavaScript, and works in the built book.</figcaption></figure>
<table><thead><tr><th scope="col">label</th><th scope="col" colspan="2">score</th>
<th scope="col">predicted</th><th scope="col">true</th></tr></thead><tbody></tbody></table>
<p class="verdict" aria-live="polite"></p>
</div>"""


def explorer(records: Sequence[Record]) -> HTML:
    """Every story of some records of the study "attention", at every inner step."""
    methods = {
        METHODS[record.spec.method].label: [_story(reading) for reading in readings(record)]
        for record in records
        if not record.diverged
    }
    data = html.escape(json.dumps(methods, separators=(",", ":")))
    return HTML(_PAGE.format(data=data) if methods else "")


def _story(reading: Reading) -> dict[str, Any]:
    def percent(weights: np.ndarray) -> list[list[int]]:
        """Of the largest at any step, so that the shading can be compared between steps."""
        return np.rint(100 * weights / (np.abs(weights).max() or 1)).astype(int).tolist()

    same = ("episode", "role", "id", "label", "labels", "targets", "words")
    return {name: getattr(reading, name) for name in same} | {
        "scores": reading.scores.round(2).tolist(),
        "predicted": decide(reading.scores, multi_label=True).astype(int).tolist(),
        "attention": percent(reading.attention),
        "contribution": percent(reading.contribution),
    }
