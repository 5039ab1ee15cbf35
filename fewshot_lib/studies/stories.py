"""Where does a model look? Single stories, with each word's weight after each inner step."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fewshot_lib.data.words import tokenize
from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.methods.scoring import decide


def stories(records: Sequence[Record]) -> pd.DataFrame:
    """A row for each story of some records of the study "attention". Its arrays start before the first step.

    `label` is the one of the episode's `labels` that it was picked for, and `score` [steps + 1] is that one's
    column of `scores` [steps + 1, N]. `attention` and `contribution`, to its logit, are [steps + 1, words].
    """
    rows = []
    for record in records:
        texts = {document.id: document.text for document in record.spec.load_corpus().test.documents}
        for place, story in enumerate(record.result.get("stories", [])):
            row = story | {name: np.array(story[name]) for name in ("scores", "attention", "contribution")}
            row |= {"method": record.spec.method, "model": METHODS[record.spec.method].label, "place": place}
            row["words"] = tokenize(texts[story["id"]])[: row["attention"].shape[1]]
            row["score"] = row["scores"][:, story["labels"].index(story["label"])]
            row["predicted"] = decide(row["scores"], multi_label=True).astype(int)
            rows.append(row | {"correct": row["predicted"][-1].tolist() == story["targets"]})
    return pd.DataFrame(rows)


def pick_story(records: Sequence[Record]) -> pd.DataFrame:
    """Each model's row for the first support story that all of them classify correctly.

    Failing that, it is the first that most of them do. The rule never looks at the weights.
    There are no rows if a model diverged.
    """
    if any(record.diverged for record in records):
        return pd.DataFrame()
    support = stories(records).query("role == 'support'")
    return support[support.place == support.groupby("place").correct.sum().idxmax()]
