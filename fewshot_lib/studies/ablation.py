"""What do our methods' parts, and the other queries, add on the standard benchmarks?"""

from itertools import product

import numpy as np
import pandas as pd

from fewshot_lib.experiments.query_sets import KINDS
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.answers import answer
from fewshot_lib.studies.leaderboard import AFRESH, ALL, FIRST_SPLIT, Entry, accuracies, gap
from fewshot_lib.studies.published import SHOTS

GROUPS = {
    "all seven": ALL,
    "topics": ("huffpost", "20news", "reuters"),
    "intents": ("banking77", "hwu64", "clinc150", "liu"),
}
_EPISODES = 100
_SIZE = f"{_EPISODES} test episodes of the first class split"
_CHANGED = {  # Each is a row of the leaderboard with one part turned off.
    f"without {what}": Entry(method, {part: False}, FIRST_SPLIT, _EPISODES)
    for method, part, what in (
        ("sentence-meta", "layers", "the start mark and the middle layer"),
        ("sentence-meta", "neighbours", "the neighbours"),
        ("sentence-meta", "attention", "the attention"),
        ("sentence-meta", "words", "the words"),
        ("sentence-meta", "metric", "the metric"),
        ("sentence-meta", "meta_learn", "the training on episodes"),
        ("sentence-meta-joint", "evenness", "the guess of evenness"),
    )
}
# A `joint` method, and the `names` method that is its control, with few, many and uneven queries.
_TOGETHER = Entry("sentence-meta-joint", {}, FIRST_SPLIT, _EPISODES, "queries")
_ALONE = Entry("sentence-meta-names", {}, FIRST_SPLIT, _EPISODES, "queries")


def specs() -> list[Spec]:
    return [spec for entry in (*_CHANGED.values(), _TOGETHER, _ALONE) for spec in entry.specs()]


def without_parts() -> pd.DataFrame:
    rows = []
    for change, entry in _CHANGED.items():
        changed, whole = accuracies(entry), accuracies(Entry(entry.method, class_splits=FIRST_SPLIT))
        label = f"{METHODS[entry.method].label}, {change}"
        for group, k in product(GROUPS, SHOTS):
            rows.append((label, group, f"{k}-shot", gap(changed, whole, GROUPS[group], k), change, k))
    title = "The changed method, minus the whole one"
    notes = f"Points of accuracy, with 95% intervals. Paired, on {_SIZE}."
    return answer(rows, "label group shots gap change k_shot", title=title, notes=notes, afresh=AFRESH)


def with_other_queries() -> pd.DataFrame:
    rows: list[tuple] = []
    for kind in KINDS:
        alone, together = (accuracies(entry, measure=kind) for entry in (_ALONE, _TOGETHER))
        for k in SHOTS:
            for name, own in ("alone", alone), ("together", together):
                rows.append((kind, f"{k}-shot", name, np.mean(list(own.accuracies[own.k_shot == k])), k))
            rows.append((kind, f"{k}-shot", "gain", gap(together, alone, ALL, k), k))
    title = "What the other queries add"
    notes = (
        f'"Alone" is {_ALONE.method}, and "together" is {_TOGETHER.method}. Accuracy in percent, as the mean '
        f"of the seven corpora, on {_SIZE}. The gains are paired, with 95% intervals. "
        "A Reuters topic has at most 20 stories, and so may give fewer queries than asked."
    )
    return answer(rows, "kind shots measure value k_shot", title=title, notes=notes, afresh=AFRESH)
