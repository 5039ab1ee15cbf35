"""The runs that measure what the threshold of 0.5 costs each method."""

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.replicates import REPLICATES, replicate_specs

_METHODS = ("svm", "naive-bayes", "knn", "random-tcn-att", "maml-tcn-att", "ataml-tcn-att")
_ALSO_UNTUNED = ("svm", "naive-bayes")
_UNTUNED = {"priors": True, "svm_cost": 1, "smoothing": 1}  # scikit-learn's defaults


def threshold_specs() -> dict[str, Spec]:
    """Each row's label and run, on the first replicate."""
    specs = {}
    for method in _METHODS:
        label = METHODS[method].label
        if method in _ALSO_UNTUNED:
            [specs[f"{label}, untuned"]] = replicate_specs(method, REPLICATES[:1], "threshold", _UNTUNED)
        [specs[label]] = replicate_specs(method, REPLICATES[:1], "threshold")
    return specs
