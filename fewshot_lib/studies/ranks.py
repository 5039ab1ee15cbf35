"""Why do the readings differ? How many directions each network's document vectors keep."""

from itertools import product

import pandas as pd

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.answers import answer
from fewshot_lib.studies.published import full_spec, published
from fewshot_lib.studies.readings import settings_under
from fewshot_lib.studies.replicates import AFRESH
from fewshot_lib.studies.searches import CORPORA, PRINTED, Trial

WORD_VECTORS = "mean word vectors"
_NETWORKS: dict[str, tuple[str, Trial]] = {
    WORD_VECTORS: ("random-emb-att", {"attentive": False}),
    "untrained TCN": ("random-tcn-att", {}),
    "ATAML, as drawn": ("ataml-tcn-att", {}),
    "ATAML, as printed": ("ataml-tcn-att", settings_under(PRINTED, "ataml-tcn-att")),
    "ATAML, with a skip": ("ataml-tcn-skip-att", {}),
}


def _run(network: str, corpus: str) -> Spec:
    """At 5 shots, where the readings differ most."""
    method, settings = _NETWORKS[network]
    return full_spec(method, corpus, "rank", settings, k_shot=5)


def specs() -> list[Spec]:
    return [_run(*each) for each in product(_NETWORKS, CORPORA)]


def rank(network: str, corpus: str, split: str = "test") -> float:
    """`network` is a row of `rank_table`."""
    [value] = published(_run(network, corpus)).result[split]
    return value


def rank_table() -> pd.DataFrame:
    rows = [
        (network, corpus, f"meta-{split}", rank(network, corpus, split))
        for network, corpus, split in product(_NETWORKS, CORPORA, ("train", "test"))
    ]
    notes = "Each network has one run on each corpus. ATAML is meta-trained at 5-way 5-shot, and is measured "
    notes += "before it adapts to any task."
    title = "The effective rank of the document vectors"
    return answer(rows, "network corpus split rank", title=title, notes=notes, afresh=AFRESH)
