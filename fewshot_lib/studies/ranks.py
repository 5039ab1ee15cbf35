"""Why do the readings differ? How many directions each network's document vectors keep."""

from itertools import product

import numpy as np
import pandas as pd

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import Estimate, estimate
from fewshot_lib.studies.answers import answer, shots
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.published import SHOTS, published
from fewshot_lib.studies.replicates import REPLICATES, replicate_specs, replicated_score
from fewshot_lib.studies.searches import DRAWN, READINGS, SKIP, Reading

NETWORKS: tuple[tuple[str, Reading], ...] = (
    ("random-emb-att", DRAWN),
    *product(["random-tcn-att"], (DRAWN, SKIP)),
    *product(["ataml-tcn-att"], READINGS),
    ("ataml-lstm-att", DRAWN),
    *product(("maml-tcn-att", "supervised-tcn-att"), (DRAWN, SKIP)),
)


def _runs(method: str, reading: Reading) -> list[Spec]:
    """They share the training of the replicates at 5 shots, where the readings differ most."""
    return replicate_specs(method, study="rank", k_shot=5, reading=reading)


def specs() -> list[Spec]:
    return [spec for network in NETWORKS for spec in _runs(*network)]


def rank(method: str, reading: Reading = DRAWN) -> Estimate:
    """The effective rank of the test stories' vectors, over the replicates."""
    records = map(published, _runs(method, reading))
    return estimate([np.mean(record.result["test"]) for record in records if not record.diverged])


def ranks_and_scores() -> pd.DataFrame:
    rows = []
    for method, reading in NETWORKS:
        label = METHODS[method].label + ("" if reading == DRAWN else f", {reading}")
        rows.append((label, "vectors", "effective rank", rank(method, reading)))
        rows += [(label, "micro-F1", shots(k), replicated_score(method, k, reading=reading)) for k in SHOTS]
    notes = f"With 95% intervals over {len(REPLICATES)} replicates. The rank is of the test stories' "
    notes += "vectors, before any task is learned. For it, the trained starts are those of 5 shots."
    title = "How many directions the document vectors use, on minireuters"
    return answer(
        rows, "label group measure value", title=title, notes=notes, afresh=records_command("starts")
    )
