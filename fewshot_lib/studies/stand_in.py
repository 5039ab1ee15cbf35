"""Is it the same on another corpus? The main comparisons, over five splits of `ministack-single`."""

from itertools import product

import pandas as pd

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.answers import answer, shots
from fewshot_lib.studies.claims import ATAML, ATAML_START, MAML, RANDOM, TAML, Comparison
from fewshot_lib.studies.published import SHOTS
from fewshot_lib.studies.replicates import (
    AFRESH,
    REPLICATES,
    STAND_IN_REPLICATES,
    replicate_specs,
    replicated_gap,
)
from fewshot_lib.studies.searches import DRAWN, SKIP, Reading

PAIRS = (
    *((ATAML, rival) for rival in (MAML, RANDOM, "supervised-tcn-att", TAML, "knn", "mean-vectors")),
    *((ATAML_START, rival) for rival in (RANDOM, "supervised-tcn-att")),
)
CORPORA = {"miniReuters": REPLICATES, "Stack Exchange": STAND_IN_REPLICATES}


def specs() -> list[Spec]:
    methods = dict.fromkeys(method for pair in PAIRS for method in pair)
    return [
        spec
        for reading, method, k in product((DRAWN, SKIP), methods, SHOTS)
        for spec in replicate_specs(method, STAND_IN_REPLICATES, k_shot=k, reading=reading)
    ]


def on_both_corpora(reading: Reading) -> pd.DataFrame:
    rows = [
        (
            Comparison(*pair).label,
            corpus,
            shots(k),
            replicated_gap(*pair, replicates=own, k_shot=k, reading=reading),
        )
        for pair, (corpus, own), k in product(PAIRS, CORPORA.items(), SHOTS)
    ]
    notes = f"In points of micro-F1 over {len(REPLICATES)} splits of miniReuters, and of accuracy over "
    notes += f"{len(STAND_IN_REPLICATES)} of ministack-single, with 95% intervals. They are not corrected."
    title = f"The main comparisons on two corpora, {reading}"
    return answer(rows, "pair corpus shots gap", title=title, notes=notes, afresh=AFRESH)
