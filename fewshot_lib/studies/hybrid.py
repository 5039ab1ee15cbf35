"""Does the verdict on the hybrid network rest on our choices? It is trained with and without them."""

from itertools import product

import numpy as np
import pandas as pd

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.studies.answers import Difference, answer, shots
from fewshot_lib.studies.claims import TEN_SEEDS
from fewshot_lib.studies.published import SHOTS, measured, published_gap
from fewshot_lib.studies.replicates import AFRESH, over_replicates, replicate_specs
from fewshot_lib.studies.tuning import HYBRID_AS_PRINTED, PROTONET_SEARCH

PLAIN, HELPED, PRINTED = "ProtoNet", "hybrid, with our additions", "hybrid, as printed"
_ROWS = {
    PLAIN: ("protonet", None),
    HELPED: ("hybrid-protonet", None),
    PRINTED: ("hybrid-protonet", HYBRID_AS_PRINTED),
}


def _runs(row: str, k_shot: int) -> list[Spec]:
    method, settings = _ROWS[row]
    return replicate_specs(method, TEN_SEEDS, settings=settings, k_shot=k_shot)


def specs() -> list[Spec]:
    return [spec for row, k in product(_ROWS, SHOTS) for spec in _runs(row, k)]


def over_plain(row: str, k_shot: int = 1) -> Difference:
    return over_replicates(_runs(row, k_shot), _runs(PLAIN, k_shot))


def both_ways() -> pd.DataFrame:
    rows: list[tuple] = []
    for row, k in product(_ROWS, SHOTS):
        rows.append((row, shots(k), "accuracy", estimate(np.mean(measured(_runs(row, k)), axis=1).tolist())))
        rows.append((row, shots(k), "minus ProtoNet", "" if row == PLAIN else over_plain(row, k)))
    title = "The hybrid network with and without our additions, on crisis-tweets at 5-way"
    notes = f"In percent, with 95% intervals over {len(TEN_SEEDS)} seeds of one split. "
    notes += "Each row has the settings of its own search."
    return answer(rows, "label shots measure value", title=title, notes=notes, afresh=AFRESH)


def gains_from_one_length() -> list[Difference]:
    """Between two trials of the plain network that differ only in `length`, in each cell of its search."""
    free, fixed = map(PROTONET_SEARCH.specs, PROTONET_SEARCH.trials[:2])
    return list(map(published_gap, fixed, free))
