"""The same experiment five times over, at 5-way: each replicate has its own split and its own seed.

They always come from the published records of the `full` profile, whatever the profile of the build.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.studies.published import measured

type Replicates = tuple[tuple[str, int], ...]  # The corpus and the seed of each.

REPLICATES: Replicates = (("minireuters", 0), *((f"minireuters-{i + 1}", i) for i in range(1, 5)))
SHOTS = (1, 5)
HEADLINE = (
    "random-tcn-att",
    "pretrained-tcn-att",
    "supervised-tcn-att",
    "maml-tcn-att",
    "ataml-tcn-att",
    "ataml-tcn-att-finetuned",
    "knn",
)


def replicate_specs(
    method: str,
    replicates: Replicates = REPLICATES,
    study: str = "scores",
    settings: Mapping[str, Any] | None = None,
    k_shot: int = 1,
) -> list[Spec]:
    return [
        make_spec(
            method, corpus, Options(profile="full", k_shot=k_shot, seed=seed), study=study, settings=settings
        )
        for corpus, seed in replicates
    ]


def levels(method: str, settings: Mapping[str, Any] | None = None, k_shot: int = 1) -> list[float]:
    """A method's mean micro-F1 in each replicate."""
    specs = replicate_specs(method, settings=settings, k_shot=k_shot)
    return [float(np.mean(values)) for values in measured(specs)]
