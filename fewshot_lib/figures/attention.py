"""Stories shaded by a model's weights: Figures 2 and 3 of the ATAML paper, and the explorer."""

import html
import json
from collections.abc import Sequence

import numpy as np
import pandas as pd
from IPython.display import HTML
from matplotlib.colors import to_hex

from fewshot_lib.figures.repeat import place_for_commands
from fewshot_lib.figures.style import ORANGE, SKY

_EXPLORER = """<div class="explorer mathjax_ignore" data-readings="{data}">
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


def shade(words: Sequence[str], weights: np.ndarray, caption: str) -> HTML:
    """Words on orange where their weight is positive and blue where it is negative, deeper when larger."""
    largest = np.abs(weights).max() or 1
    spans = []
    for word, weight in zip(words, weights.tolist(), strict=True):
        tint = to_hex((ORANGE if weight > 0 else SKY, 0.45 * abs(weight) / float(largest)), keep_alpha=True)
        spans.append(f'<span style="background:{tint}" title="{weight:+.3f}">{html.escape(word)}</span>')
    story = f"<p>{' '.join(spans)}</p><figcaption>{html.escape(caption)}</figcaption>"
    return HTML(f'<figure class="story mathjax_ignore">{story}</figure>{place_for_commands("figure")}')


def explorer(stories: pd.DataFrame) -> HTML:
    """The controls and the data for every story and step. `book/_static/explorer.js` brings them to life."""

    def percent(weights: np.ndarray) -> list[list[int]]:
        """Of the largest at any step, so that the shading can be compared between steps."""
        return np.rint(100 * weights / (np.abs(weights).max() or 1)).astype(int).tolist()

    models: dict[str, list[dict]] = {}
    for story in stories.to_dict("records"):
        shown = {
            name: story[name] for name in ("episode", "role", "id", "label", "labels", "targets", "words")
        }
        shown |= {"scores": story["scores"].round(2).tolist(), "predicted": story["predicted"].tolist()}
        shown |= {name: percent(story[name]) for name in ("attention", "contribution")}
        models.setdefault(story["model"], []).append(shown)
    data = html.escape(json.dumps(models, separators=(",", ":")))
    return HTML(_EXPLORER.format(data=data) if models else "")
