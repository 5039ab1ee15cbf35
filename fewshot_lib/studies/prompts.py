"""How well does a small language model learn from examples in its prompt, and what does it rely on?"""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from fewshot_lib.data.standard import split_name
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import Estimate, estimate
from fewshot_lib.models.language_model import SMALL_MODEL
from fewshot_lib.studies.ablation import GROUPS
from fewshot_lib.studies.answers import Difference, answer, average, difference
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.leaderboard import ALL, PROMPT, ROWS, Entry
from fewshot_lib.studies.published import SHOTS, first_metric, full_spec, published, published_gap
from fewshot_lib.studies.searches import IN_16_BITS, Search
from fewshot_lib.studies.tuning import trial_means, trial_scores

AFRESH = records_command("prompts")
EPISODES = PROMPT.episodes
SEARCH = Search(
    "prompt",
    ("wording", "calibrate"),
    (("plain", False), ("plain", True), ("arrow", True), ("listed", True), ("question", True)),
    corpora=("clinc150-1", "huffpost-1"),
    episodes=5,
    fixed=PROMPT.settings,
)

SMALL, LARGE = "prompt, 135M", "prompt, 360M"
_ON_THE_LEADERBOARD = {entry.method: entry for entry in ROWS}
RIVALS = {
    "ATAML": _ON_THE_LEADERBOARD["ataml-tcn-att"],
    "prototypes + names": _ON_THE_LEADERBOARD["sentence-prototypes-names"],
    "classifier": _ON_THE_LEADERBOARD["classifier"],
    SMALL: replace(PROMPT, settings={**PROMPT.settings, "language_model": SMALL_MODEL}),
    LARGE: PROMPT,
}
# The smaller model is there for the plot of costs, which is at 1 shot.
_TRIED = [case for case in product(RIVALS, SHOTS) if case != (SMALL, 5)]
_SENTIMENT_LABELS = {"cr": 2, "sst5": 5}
KINDS = {"topics": GROUPS["topics"], "intents": GROUPS["intents"], "CR": ("cr",), "SST-5": ("sst5",)}

PROBED = {"HWU64": "hwu64", "CR": "cr"}
VARIATIONS: dict[str, dict[str, Any]] = {
    "as chosen": {},
    "another order": {"order": 1},
    "grouped by label": {"order": "grouped"},
    "meaningless labels": {"labels": "meaningless"},
    "shuffled labels": {"labels": "shuffled"},
    "no examples": {"examples": False},
    "calibrated": {"calibrate": True},
}


def _run(entry: Entry, corpus: str, k_shot: int) -> Spec:
    """On a benchmark's first class split, or on all the labels of a sentiment corpus."""
    name, n_way = (split_name(corpus, 1), 5) if corpus in ALL else (corpus, _SENTIMENT_LABELS[corpus])
    sizes = {"n_way": n_way, "k_shot": k_shot, "episodes": entry.episodes}
    return full_spec(entry.method, name, entry.study, entry.settings, **sizes)


def _timing(entry: Entry, corpus: str) -> Spec:
    """The first episode only warms up. Then a slow rival is timed on one task, and a fast one on two.

    So a fast rival does not share the leaderboard's timing, which may be of another processor.
    ATAML is timed in 16 bits, as the prompts are.
    """
    if entry.method == "ataml-tcn-att":
        entry = replace(entry, settings=IN_16_BITS)
    episodes = 2 if entry.episodes == EPISODES else 3
    return _run(replace(entry, episodes=episodes, study="cost"), corpus, 1)


def _probe(variation: str, corpus: str) -> Spec:
    settings = {**PROMPT.settings, **VARIATIONS[variation]}
    return _run(replace(PROMPT, settings=settings), corpus, 5)


def _both_arithmetics() -> list[Spec]:
    return [_run(entry, "hwu64", 1) for entry in (PROMPT, replace(PROMPT, settings={}))]


def _on_newsgroups() -> list[Spec]:
    """As chosen, and calibrated. An episode takes over a minute, so the second has only the first four."""
    calibrated = replace(PROMPT, settings={**PROMPT.settings, "calibrate": True}, episodes=4)
    return [_run(entry, "20news", 1) for entry in (PROMPT, calibrated)]


def specs() -> list[Spec]:
    corpora = (*ALL, *_SENTIMENT_LABELS)
    return [
        *(spec for trial in SEARCH.trials for spec in SEARCH.specs(trial)),
        *(_run(RIVALS[rival], corpus, k_shot) for (rival, k_shot), corpus in product(_TRIED, corpora)),
        *(_timing(*case) for case in product(RIVALS.values(), corpora)),
        *(_probe(*case) for case in product(VARIATIONS, PROBED.values())),
        *_both_arithmetics(),
        *_on_newsgroups(),
    ]


def wordings() -> pd.DataFrame:
    trials = trial_scores(SEARCH)
    trials.attrs["afresh"] = AFRESH
    return trials


def trial_range() -> tuple[float, float]:
    """The worst and the best trial's mean, on meta-validation."""
    means = trial_means([SEARCH]).score
    return means.min(), means.max()


def effect(variation: str, title: str) -> Difference:
    """What one of the `VARIATIONS` adds, on one of the `PROBED` corpora."""
    return published_gap(*(_probe(each, PROBED[title]) for each in (variation, "as chosen")))


def variations() -> pd.DataFrame:
    """One thing changed at a time."""
    rows: list[tuple] = []
    for variation, (title, corpus) in product(VARIATIONS, PROBED.items()):
        record = published(_probe(variation, corpus))
        rows.append((variation, title, "accuracy", estimate(first_metric(record)), record))
        rows.append(
            (variation, title, "gap", effect(variation, title) if VARIATIONS[variation] else "", None)
        )
    notes = f"At 5 shots, with 95% intervals over {EPISODES} test episodes. A gap is from the first "
    notes += "row, on the same episodes. Guessing scores 20 on HWU64, and 50 on CR."
    title = "What the larger model's prompt relies on"
    return answer(rows, "variation corpus measure value record", title=title, notes=notes, afresh=AFRESH)


def _accuracies(rival: str, corpus: str, k_shot: int) -> list[float]:
    """On the episodes that every rival met."""
    return first_metric(published(_run(RIVALS[rival], corpus, k_shot)))[:EPISODES]


def score(rival: str, kind: str, k_shot: int) -> Estimate:
    """Of one of the `RIVALS`, on one of the `KINDS`."""
    return _mean_accuracy(rival, KINDS[kind], k_shot)


def _mean_accuracy(rival: str, corpora: Sequence[str], k_shot: int) -> Estimate:
    return Estimate(**vars(average(estimate(_accuracies(rival, corpus, k_shot)) for corpus in corpora)))


def side_by_side() -> pd.DataFrame:
    rows = []
    for (kind, corpora), (rival, k_shot) in product(KINDS.items(), _TRIED):
        records = [published(_run(RIVALS[rival], corpus, k_shot)) for corpus in corpora]
        rows.append((rival, kind, f"{k_shot}-shot", score(rival, kind, k_shot).mean, records))
    notes = (
        f"Accuracy on the first {EPISODES} test episodes of each corpus. The topics are the mean of three "
        "benchmarks and the intents of four, each on its first class split. CR is 2-way, and the others "
        "5-way. ATAML does not see the labels' names, and for CR and SST-5 it is meta-trained on HuffPost."
    )
    title = "Five methods on the same episodes"
    return answer(rows, "label kind shots score records", title=title, notes=notes, afresh=AFRESH)


def gap(first: str, second: str, kind: str, k_shot: int) -> Difference:
    """Between two `RIVALS`, on one of the `KINDS`."""
    return average(
        difference(_accuracies(first, corpus, k_shot), _accuracies(second, corpus, k_shot))
        for corpus in KINDS[kind]
    )


def gaps() -> pd.DataFrame:
    rows = [
        (f"{kind}, {k_shot}-shot", f"{LARGE}, minus", rival, gap(LARGE, rival, kind, k_shot))
        for kind, (rival, k_shot) in product(KINDS, _TRIED)
        if rival != LARGE
    ]
    notes = "In points, with 95% intervals over the episodes. They do not cover the choice of corpora."
    return answer(rows, "task group rival gap", title="Paired gaps", notes=notes, afresh=AFRESH)


def costs() -> pd.DataFrame:
    """Each rival's 1-shot accuracy, and its processor time for one new task, as means over some corpora."""
    rows = []
    groups = {"the seven benchmarks": ALL, "CR and SST-5": tuple(_SENTIMENT_LABELS)}
    for (rival, entry), (group, corpora) in product(RIVALS.items(), groups.items()):
        seconds = np.mean([published(_timing(entry, corpus)).result["seconds"] for corpus in corpora])
        rows.append((rival, entry.method, group, _mean_accuracy(rival, corpora, 1), seconds))
    return answer(rows, "label method group score seconds", afresh=AFRESH)


def newsgroups() -> pd.DataFrame:
    """The one corpus on which the chosen prompt fails."""
    chosen, calibrated = _on_newsgroups()
    runs = {"prompt, as chosen": chosen, "prompt, calibrated": calibrated}
    for method, name in ("mean-vectors", "mean word vectors"), ("classifier", "classifier"):
        runs[name] = _run(_ON_THE_LEADERBOARD[method], "20news", 1)
    rows = [
        (name, "1-shot", "accuracy", estimate(first_metric(record)[: calibrated.episodes]), record)
        for name, record in zip(runs, map(published, runs.values()), strict=True)
    ]
    notes = f"With 95% intervals over the first {calibrated.episodes} test episodes. Guessing scores 20."
    return answer(rows, "label shots measure score record", title="20 Newsgroups", notes=notes, afresh=AFRESH)


def rounding_gap() -> Difference:
    """16 bits minus 32, on HWU64 at 1 shot."""
    return published_gap(*_both_arithmetics())


def cache_timings() -> dict[str, Any]:
    """What `make bench-prompt` measured."""
    return json.loads((published_dir() / "prompt_cache.json").read_bytes())
