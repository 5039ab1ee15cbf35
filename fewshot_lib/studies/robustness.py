"""Does a verdict rest on one choice of ours? Each claim under every reading, and on the new splits alone."""

from collections.abc import Sequence
from itertools import product

import pandas as pd

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.studies.answers import answer, shots
from fewshot_lib.studies.claims import Comparison
from fewshot_lib.studies.paper import five_way_figure
from fewshot_lib.studies.published import SHOTS
from fewshot_lib.studies.replicates import AFRESH, REPLICATES, replicated_gap, replicated_score
from fewshot_lib.studies.searches import DRAWN, READINGS, Reading
from fewshot_lib.studies.verdict_rule import QUESTIONS
from fewshot_lib.studies.verdicts import VERDICT_KEY, comparisons, judge, replicate_gaps, verdicts

SEEN = 5  # The first replicates. We had seen scores on them when we made our choices and set the rule.


def under_every_reading() -> pd.DataFrame:
    """As `verdicts`, for one reading after another."""
    return pd.concat([verdicts(reading=reading) for reading in READINGS], ignore_index=True)


def agreement(judged: pd.DataFrame, question: str) -> tuple[int, int]:
    """How many verdicts are the same under all readings, and how many could be answered under all."""
    given = judged.groupby(VERDICT_KEY)[f"{question}_verdict"].agg(set)
    answered = [own for own in given if own.isdisjoint({"not tested", "no figure"})]
    return sum(len(own) == 1 for own in answered), len(answered)


def scores_by_reading(methods: Sequence[str]) -> pd.DataFrame:
    rows: list[tuple] = []
    for method, k in product(methods, SHOTS):
        place = METHODS[method].label, shots(k)
        rows += [(*place, each, replicated_score(method, k, reading=each)) for each in READINGS]
        rows.append((*place, "the paper", five_way_figure(method, k) or ""))
    title = "Micro-F1 on minireuters at 5-way, under each reading"
    notes = f"In percent, with 95% intervals over {len(REPLICATES)} replicates. "
    notes += "Each reading has the settings of its own search."
    return answer(rows, "label shots reading score", title=title, notes=notes, afresh=AFRESH)


def gaps_by_reading(*pairs: tuple[str, str]) -> pd.DataFrame:
    rows = [
        (Comparison(*pair).label, shots(k), reading, replicated_gap(*pair, k_shot=k, reading=reading))
        for pair, k, reading in product(pairs, SHOTS, READINGS)
    ]
    notes = f"In points of micro-F1, with 95% intervals over {len(REPLICATES)} replicates."
    title = "Gaps on minireuters at 5-way, under each reading"
    return answer(rows, "pair shots reading gap", title=title, notes=notes, afresh=AFRESH)


def on_new_splits(reading: Reading = DRAWN) -> pd.DataFrame:
    """As `verdicts`, without the replicates that were `SEEN`. A comparison that has no more keeps all."""

    def unseen_gaps(comparison: Comparison) -> list[float]:
        gaps = replicate_gaps(comparison)
        return gaps[SEEN:] or gaps

    return judge(comparisons(reading=reading), unseen_gaps)


def changes_on_new_splits(reading: Reading = DRAWN) -> pd.DataFrame:
    """The verdicts that the new splits alone do not give."""
    whole, new = (
        each.drop_duplicates(VERDICT_KEY) for each in (verdicts(reading=reading), on_new_splits(reading))
    )
    rows: list[tuple] = []
    for (_, before), (_, after) in zip(whole.iterrows(), new.iterrows(), strict=True):
        for question in QUESTIONS:
            answers = before[f"{question}_verdict"], after[f"{question}_verdict"]
            if answers[0] != answers[1]:
                claim = before.says + ", like with like" * before.like_with_like
                name = f"{claim}: {question} at {shots(before.k_shot)}"
                rows += [
                    (name, "verdict", *each)
                    for each in zip(("all ten", "the new five"), answers, strict=True)
                ]
    title = f"Where the new splits alone give another verdict, {reading}"
    return answer(rows, "claim group splits verdict", title=title, notes="", afresh=AFRESH)
