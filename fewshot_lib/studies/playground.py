"""The published run whose network the playground loads."""

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.published import full_spec

# The page reads few words, and a narrower network keeps its download small.
_SETTINGS = {"skip": True, "hidden": 96, "max_tokens": 64, "train_tokens": None}
# On such short texts, dropout lowered the validation score.
_TRAINING = {"dropout": 0, "patience": 8}


def training_spec() -> Spec:
    """CLINC150's requests are as short as what a reader types, and their terms are open."""
    return full_spec("ataml-tcn-att", "clinc150", settings=_SETTINGS | _TRAINING)
