"""The published run whose network the playground loads."""

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.published import full_spec

# The page reads few words and computes in float32. The rest was tuned for that reading, at 5-way 1-shot.
_READING = {"max_tokens": 64, "train_tokens": None, "arithmetic": "float32"}
_TRAINING = {"steps": 600, "doubling": False, "patience": 8, "rate": 5e-4}
_INNER_RATES = {"attention_rate": 0.1, "bias_rate": 0.6}


def training_spec() -> Spec:
    """CLINC150's requests are as short as what a reader types, and their terms are open."""
    return full_spec("ataml-tcn-att", "clinc150", settings=_READING | _TRAINING | _INNER_RATES)
