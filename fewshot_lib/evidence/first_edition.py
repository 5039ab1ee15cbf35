"""The first edition's settings, and the published tables that still have them.

Its networks read 64 words and its word counts read all, and each family was tuned on one corpus at 1 shot.
"""

from collections.abc import Mapping
from typing import Any

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.profiles import PROFILES
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.methods.settings import baselines, papers
from fewshot_lib.methods.settings.base import Settings

WORDS = 64
NOT_RUN_AGAIN = (
    *("ministack-single", "ministack-multi", "reuters-single"),
    *("crisis-tweets", "banking77", "clinc150"),
)
_EPISODES = {"fast": 600, "slow": 200, "slowest": 100}
_READING = {"max_tokens": WORDS, "arithmetic": None}
_SETTINGS: dict[type[Settings], dict[str, Any]] = {  # A method has those of each class that it belongs to.
    papers.NetworkSettings: _READING,
    papers.WindowedTrainingSettings: {"steps": 600, "doubling": None, "patience": 8, "train_tokens": None},
    papers.MetaSettings: {"attention_rate": 0.1, "bias_rate": 0.6},
    papers.AtamlSettings: {"rate": 5e-4},
    papers.MamlSettings: {"rate": 1e-3, "check_every": 100, "patience": 2, "validation_episodes": 40},
    papers.ProtoNetSettings: _READING | {"steps": 2000, "check_every": 50},
    baselines.TransferSettings: {"check_every": 50, "patience": 4},
    baselines.PretrainedSettings: {"rate": 2e-4, "tune_rate": 1e-3, "tune_head_rate": 0.03},
    baselines.UlmfitSettings: {"max_tokens": WORDS},
    baselines.MeanVectorsSettings: {"max_tokens": None},
}


def _own_settings(spec: Spec) -> dict[str, Any]:
    kinds = (kind for kind in _SETTINGS if isinstance(spec.row.settings, kind))
    return {name: value for kind in kinds for name, value in _SETTINGS[kind].items()}


def with_first_settings(spec: Spec) -> Spec:
    """A run of the `full` profile, with its method set as in the first edition."""
    settings = spec.settings | _own_settings(spec)
    return spec.model_copy(update={"settings": {n: v for n, v in settings.items() if v is not None}})


def has_first_settings(spec: Spec) -> bool:
    """False for a method that is the same in both editions."""
    return bool(_own_settings(spec)) and spec == with_first_settings(spec)


def book_spec(
    method: str,
    corpus: str,
    options: Options,
    study: str = "scores",
    settings: Mapping[str, Any] | None = None,
) -> Spec:
    """The run that a page of the book shows. In `full`, on some corpora, that is the first edition's."""
    spec = make_spec(method, corpus, options, study=study, settings=settings)
    if not PROFILES[options.profile].published or corpus not in NOT_RUN_AGAIN:
        return spec
    episodes = options.episodes or _EPISODES[spec.row.settings.traits.adaptation]
    return with_first_settings(spec).model_copy(update={"episodes": episodes})
