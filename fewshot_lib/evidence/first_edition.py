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
    baselines.PretrainedSettings: {"tune_rate": 1e-3},
    baselines.UlmfitSettings: {"max_tokens": WORDS},
    baselines.ShallowSettings: {"max_tokens": None, "svm_cost": 0.03, "smoothing": 0.01},
    baselines.MeanVectorsSettings: {"max_tokens": None},
}


def first_settings(settings: Settings) -> dict[str, Any]:
    """The values that the first edition gave a method, for the settings that have changed."""
    kinds = (kind for kind in _SETTINGS if isinstance(settings, kind))
    return {name: value for kind in kinds for name, value in _SETTINGS[kind].items()}


def with_first_settings(spec: Spec) -> Spec:
    """A run of the `full` profile, with its method set as in the first edition."""
    settings = spec.settings | first_settings(spec.row.settings)
    return spec.model_copy(update={"settings": {n: v for n, v in settings.items() if v is not None}})


def has_first_settings(spec: Spec) -> bool:
    """False for a method that is the same in both editions."""
    return bool(first_settings(spec.row.settings)) and spec == with_first_settings(spec)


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
