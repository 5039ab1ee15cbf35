"""Figures 2 and 3 of the ATAML paper: one story, with its words shaded by a model's weights."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from IPython.display import HTML
from matplotlib.colors import to_hex

from fewshot_lib.data.words import tokenize
from fewshot_lib.experiments.records import Record
from fewshot_lib.figures.repeat import place_for_commands
from fewshot_lib.figures.style import ORANGE, SKY
from fewshot_lib.methods.scoring import decide


@dataclass(frozen=True, eq=False)
class Reading:
    """How one model read a story, before the first inner step and after each one."""

    episode: int
    role: str  # "support" or "query"
    id: str
    label: str  # The one that the story was picked for.
    labels: list[str]  # The episode's.
    targets: list[int]
    words: list[str]
    scores: np.ndarray  # [steps + 1, N]
    attention: np.ndarray  # [steps + 1, words], with the largest size scaled to 1
    contribution: np.ndarray  # [steps + 1, words], to the logit of `label`

    @property
    def score(self) -> np.ndarray:
        """[steps + 1], of `label`."""
        return self.scores[:, self.labels.index(self.label)]

    @property
    def correct(self) -> bool:
        """Whether the adapted model gives the story exactly its labels."""
        return bool((decide(self.scores[-1:], multi_label=True) == self.targets).all())


def readings(record: Record) -> list[Reading]:
    """The stories of a record of the study "attention", with their words put back from the corpus."""
    texts = {d.id: d.text for d in record.spec.load_corpus().test.documents}
    found = []
    for story in record.result.get("stories", []):
        arrays = {name: np.array(story[name]) for name in ("scores", "attention", "contribution")}
        words_read = arrays["attention"].shape[1]
        found.append(Reading(**story | arrays, words=tokenize(texts[story["id"]])[:words_read]))
    return found


def pick_story(records: Sequence[Record]) -> tuple[Reading, ...]:
    """Each model's reading of the first support story that all of them classify correctly.

    Failing that, it is the first that most of them do. The rule never looks at the weights.
    """
    stories = [story for story in zip(*map(readings, records), strict=False) if story[0].role == "support"]
    return max(stories, key=lambda story: sum(reading.correct for reading in story), default=())


def shade(words: Sequence[str], weights: np.ndarray, caption: str) -> HTML:
    """Words on orange where their weight is positive and blue where it is negative, deeper when larger."""
    largest = np.abs(weights).max() or 1
    spans = []
    for word, weight in zip(words, weights.tolist(), strict=True):
        tint = to_hex((ORANGE if weight > 0 else SKY, 0.45 * abs(weight) / float(largest)), keep_alpha=True)
        spans.append(f'<span style="background:{tint}" title="{weight:+.3f}">{html.escape(word)}</span>')
    story = f"<p>{' '.join(spans)}</p><figcaption>{html.escape(caption)}</figcaption>"
    return HTML(f'<figure class="story mathjax_ignore">{story}</figure>{place_for_commands("figure")}')
