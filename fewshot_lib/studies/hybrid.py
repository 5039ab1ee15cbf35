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
from fewshot_lib.studies.searches import DRAWN, PRINTED, PROTONET_SEARCH, Reading

_PLAIN, _HYBRID = "protonet", "hybrid-protonet"
_ROWS = {
    "ProtoNet": (_PLAIN, DRAWN),
    "hybrid, with our additions": (_HYBRID, DRAWN),
    "hybrid, as printed": (_HYBRID, PRINTED),
}


def _runs(method: str, reading: Reading, k_shot: int) -> list[Spec]:
    return replicate_specs(method, TEN_SEEDS, k_shot=k_shot, reading=reading)


def over_plain(reading: Reading, k_shot: int = 1) -> Difference:
    """The hybrid network minus the plain one."""
    return over_replicates(_runs(_HYBRID, reading, k_shot), _runs(_PLAIN, reading, k_shot))


def both_ways() -> pd.DataFrame:
    rows: list[tuple] = []
    for (row, (method, reading)), k in product(_ROWS.items(), SHOTS):
        seeds = np.mean(measured(_runs(method, reading, k)), axis=1)
        rows.append((row, shots(k), "accuracy", estimate(seeds.tolist())))
        rows.append((row, shots(k), "minus ProtoNet", "" if method == _PLAIN else over_plain(reading, k)))
    title = "The hybrid network with and without our additions, on crisis-tweets at 5-way"
    notes = f"In percent, with 95% intervals over {len(TEN_SEEDS)} seeds of one split. "
    notes += "Each row has the settings of its own search."
    return answer(rows, "label shots measure value", title=title, notes=notes, afresh=AFRESH)


def gains_from_one_length() -> list[Difference]:
    """Between two trials of the plain network that differ only in `length`, in each cell of its search."""
    free, fixed = map(PROTONET_SEARCH.specs, PROTONET_SEARCH.trials[:2])
    return list(map(published_gap, fixed, free))
