"""Does a verdict rest on one choice of ours? The claims, the scores and the gaps under every reading."""

from collections.abc import Sequence
from itertools import product

import pandas as pd

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.answers import Difference, answer, listed, shots
from fewshot_lib.studies.claims import ATAML, MAML, RANDOM, SUPERVISED, TAML, Comparison
from fewshot_lib.studies.paper import five_way_figure
from fewshot_lib.studies.published import SHOTS, published, published_gap
from fewshot_lib.studies.replicates import (
    AFRESH,
    REPLICATES,
    over_replicates,
    replicate_specs,
    replicated_gap,
    replicated_score,
)
from fewshot_lib.studies.searches import DRAWN, READINGS, Reading
from fewshot_lib.studies.verdict_rule import FOR, QUESTIONS
from fewshot_lib.studies.verdicts import PHRASES, VERDICT_KEY, comparisons, verdicts

UNCHANGED, NOT_RUN = "same rows as drawn", "not run"
ROWS = (RANDOM, SUPERVISED, MAML, TAML, ATAML)  # Those that have runs under every reading.
FLOOR = "mean-vectors"  # It trains nothing, so no reading changes it.
STOPPED_IN_A_DIP = REPLICATES[2], REPLICATES[4]  # There MAML, at 5 shots, never beat its check at step 0.


def maml_to_the_end() -> list[Spec]:
    """Those runs again, with more patience than their budget has checks."""
    return replicate_specs(MAML, STOPPED_IN_A_DIP, settings={"patience": 7}, k_shot=5)


def gains_without_early_stop() -> list[Difference]:
    """One for each of those runs, with an interval over its episodes."""
    return list(map(published_gap, maml_to_the_end(), replicate_specs(MAML, STOPPED_IN_A_DIP, k_shot=5)))


def specs() -> list[Spec]:
    cases = [*product(ROWS, SHOTS, READINGS), *product([FLOOR], SHOTS, [DRAWN])]
    runs = [spec for row, k, reading in cases for spec in replicate_specs(row, k_shot=k, reading=reading)]
    return runs + maml_to_the_end()


def under_every_reading() -> pd.DataFrame:
    """A row for each claim, number of shots, reading and question.

    Its `verdict` is `fragile` if it changes when one replicate is dropped, and `partial` if only some of the
    claim's comparisons have runs. Those can bear the claim out only in part.
    """
    rows = []
    for reading in READINGS:
        judged = dict(iter(verdicts(reading=reading).groupby(VERDICT_KEY)))
        claims = comparisons(reading=reading).groupby(VERDICT_KEY, sort=False)
        for (key, planned), question in product(claims, QUESTIONS):
            if key in judged:
                verdict, fragile = judged[key].iloc[0][[f"{question}_verdict", f"{question}_fragile"]]
                partial = len(judged[key]) < len(planned)
                verdict = "in part" if partial and verdict in FOR else verdict
                rows.append((*key, reading, question, verdict, fragile, partial))
            else:
                verdict = UNCHANGED if all(each.is_as_drawn for each in planned.comparison) else NOT_RUN
                rows.append((*key, reading, question, verdict, False, False))
    return answer(rows, "says k_shot like_with_like reading question verdict fragile partial", afresh=AFRESH)


def count_changed(cells: pd.DataFrame, question: str) -> tuple[int, int]:
    """How many verdicts are not the same under all readings, of those that have two readings or more."""
    answered = cells[(cells.question == question) & ~cells.verdict.isin([UNCHANGED, NOT_RUN, "no figure"])]
    given = [own for _, own in answered.groupby(VERDICT_KEY).verdict if len(own) > 1]
    return sum(own.nunique() > 1 for own in given), len(given)


def other_readings(cells: pd.DataFrame, says: str) -> list[str]:
    """A sentence on a claim's direction, as the paper compares it, for each further reading that tests it."""
    own = cells[(cells.says == says) & (cells.question == "direction") & ~cells.like_with_like]
    tested = own[(own.reading != DRAWN) & ~own.verdict.isin([UNCHANGED, NOT_RUN])]
    sentences = []
    for _, rows in tested.groupby("reading"):
        answers = listed(f"{PHRASES[row.verdict][0]} at {shots(row.k_shot)}" for row in rows.itertuples())
        partly = ", by the comparisons that were run," if rows.partial.any() else ""
        sentences.append(f"{rows.reading.iloc[0].capitalize()}{partly} it {answers}.")
    return sentences


def gain(method: str, reading: Reading, k_shot: int = 1) -> Difference:
    """What a row scores under a reading and with its settings, minus what it scores as drawn."""
    return over_replicates(*(replicate_specs(method, k_shot=k_shot, reading=own) for own in (reading, DRAWN)))


def scores_by_reading() -> pd.DataFrame:
    rows: list[tuple] = []
    for k, method in product(SHOTS, ROWS):
        place = f"{METHODS[method].label}, {shots(k)}", "micro-F1"
        rows += [(*place, reading, replicated_score(method, k, reading)) for reading in READINGS]
        rows.append((*place, "the paper", five_way_figure(method, k) or ""))
    for k, reading in product(SHOTS, READINGS):
        rows.append((f"{METHODS[FLOOR].label}, {shots(k)}", "micro-F1", reading, replicated_score(FLOOR, k)))
    title = "Scores on minireuters at 5-way, under each reading"
    notes = f"In percent, with 95% intervals over {len(REPLICATES)} replicates. "
    notes += "A row has settings of its own under each reading, but for TAML and ATAML with a skip."
    return answer(rows, "label measure reading score", title=title, notes=notes, afresh=AFRESH)


def gaps_by_reading(*pairs: tuple[str, str]) -> pd.DataFrame:
    """Each pair must have runs under every reading, and figures in the paper."""
    rows: list[tuple] = []
    for k, pair in product(SHOTS, pairs):
        comparison = Comparison(*pair, table=3, k_shot=k)
        place = f"{comparison.label}, {shots(k)}", "gap"
        rows += [(*place, reading, replicated_gap(*pair, k, reading)) for reading in READINGS]
        rows.append((*place, "the paper", comparison.paper))
    notes = f"In points of micro-F1, with 95% intervals over {len(REPLICATES)} replicates."
    title = "Gaps on minireuters at 5-way, under each reading"
    return answer(rows, "pair measure reading gap", title=title, notes=notes, afresh=AFRESH)


def curves(methods: Sequence[str]) -> pd.DataFrame:
    """A row for each check on meta-validation, in each replicate of some methods under each reading."""
    rows = [
        (METHODS[method].label, k, reading, spec.seed, check["step"], check["validation"])
        for method, k, reading in product(methods, SHOTS, READINGS)
        for spec in replicate_specs(method, k_shot=k, reading=reading)
        for check in published(spec).curve
    ]
    return answer(rows, "label k_shot reading seed step score", afresh=AFRESH)
