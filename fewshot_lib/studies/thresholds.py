"""What does the threshold of 0.5 cost each method? Measured on the first replicate."""

import numpy as np
import pandas as pd

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.answers import answer
from fewshot_lib.studies.paper import five_way_figure
from fewshot_lib.studies.published import full_spec, published
from fewshot_lib.studies.replicates import AFRESH

_METHODS = ("svm", "naive-bayes", "knn", "random-tcn-att", "maml-tcn-att", "ataml-tcn-att")
_UNTUNED = {  # scikit-learn's defaults
    "svm": {"priors": True, "svm_cost": 1},
    "naive-bayes": {"priors": True, "smoothing": 1},
}
_HEADINGS = {
    "micro_f1": ("micro-F1", "over 0.5"),
    "with_best": ("micro-F1", "and the best label"),
    "empty": ("queries with", "no label"),
}


def runs() -> dict[str, Spec]:
    """By the label of each one's row."""
    found = {}
    for method in _METHODS:
        label = METHODS[method].label
        if method in _UNTUNED:
            found[f"{label}, untuned"] = full_spec(method, study="threshold", settings=_UNTUNED[method])
        found[label] = full_spec(method, study="threshold")
    return found


def scores_by_rule() -> pd.DataFrame:
    rows: list[tuple] = []
    for label, spec in runs().items():
        record = published(spec)
        rows.append((label, "micro-F1", "the paper", five_way_figure(spec.method)))
        rows += [(label, *place, np.mean(record.result[name]), record) for name, place in _HEADINGS.items()]
    title = "Two rules for the same scores, on minireuters at 5-way 1-shot"
    notes = "In percent, on the first replicate. “Untuned” has scikit-learn's default settings. "
    notes += "The other SVM and naive Bayes rows also weigh positive and negative examples equally."
    return answer(rows, "label group measure value record", title=title, notes=notes, afresh=AFRESH)
