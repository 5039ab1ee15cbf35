"""The settings of the baselines, and of the two reference rows."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from fewshot_lib.data.words import WORDS
from fewshot_lib.methods.settings.base import (
    Count,
    DropoutRate,
    LargeCount,
    Positive,
    Settings,
    Steps,
    Traits,
    Width,
)
from fewshot_lib.methods.settings.papers import (
    SMOKE_NETWORK,
    AtamlSettings,
    MamlSettings,
    NetworkSettings,
    WindowedTrainingSettings,
)


class ConstantSettings(Settings):
    implementation = "fewshot_lib.methods.reference:Constant"
    traits = Traits(amplifies_rounding=False, trains_on=())


class MeanVectorsSettings(Settings):
    vectors: str = "spacy"
    max_tokens: LargeCount | None = WORDS  # None is all of a text's words.

    implementation = "fewshot_lib.methods.reference:MeanVectors"
    traits = Traits(amplifies_rounding=False, trains_on=("corpus",))


class FineTuningSettings(NetworkSettings):
    """The training that each episode gets."""

    tune_steps: LargeCount = 30
    tune_rate: Positive = 3e-3  # For the encoder and the attention.
    tune_head_rate: Positive = 0.03
    frozen_encoder: bool | None = None  # If true, a task moves only the attention and the head.


class RandomSettings(FineTuningSettings):
    implementation = "fewshot_lib.methods.baselines.finetune:Random"
    traits = Traits(
        adaptation="slow",
        quick_seconds=40,
        trains_on=("corpus",),
        budgets={"smoke": SMOKE_NETWORK | {"tune_steps": 5}},
    )


class TransferSettings(FineTuningSettings, WindowedTrainingSettings):
    """Ordinary training on meta-train, before the fine-tuning."""

    patience: Steps = 7  # It never stops early: its score can dip far below that of step 0, and recover late.
    validation_episodes: LargeCount = 20

    traits = Traits(
        adaptation="slow",
        quick_seconds=80,
        test_settings=("frozen_encoder",),
        budgets={
            "quick": {"steps": 160, "validation_episodes": 5},
            "smoke": {"steps": 4, "check_every": 2, "validation_episodes": 2, "tune_steps": 5}
            | SMOKE_NETWORK,
        },
    )


class PretrainedSettings(TransferSettings):
    rate: Positive = 2e-4

    implementation = "fewshot_lib.methods.baselines.finetune:Pretrained"
    traits = replace(TransferSettings.traits, fixed_n_way=True)


class SupervisedSettings(TransferSettings):
    rate: Positive = 2e-3
    batch_size: Count = 32

    implementation = "fewshot_lib.methods.baselines.finetune:Supervised"


_OF_FINE_TUNING = tuple(FineTuningSettings.model_fields.keys() - NetworkSettings.model_fields.keys())


def _fine_tuned(meta_learner: type[Settings], class_name: str) -> Traits:
    """The traits of a meta-learner whose start is fine-tuned, in place of its inner loop."""
    traits = meta_learner.traits
    budgets = traits.budgets | {"smoke": traits.budgets["smoke"] | {"tune_steps": 5}}
    return replace(
        traits, adaptation="slow", budgets=budgets, test_settings=_OF_FINE_TUNING, trained_as=class_name
    )


class FineTunedAtamlSettings(AtamlSettings, FineTuningSettings):
    implementation = "fewshot_lib.methods.meta_start:FineTunedAtaml"
    traits = _fine_tuned(AtamlSettings, "Ataml")


class FineTunedMamlSettings(MamlSettings, FineTuningSettings):
    implementation = "fewshot_lib.methods.meta_start:FineTunedMaml"
    traits = _fine_tuned(MamlSettings, "Maml")


class UlmfitSettings(Settings):
    size: Width = 128
    words: int = Field(default=6000, ge=1, le=1_000_000)  # In the vocabulary.
    dropout: DropoutRate = 0.1
    pretrain_steps: Steps = 8000
    pretrain_rate: Positive = 0.01
    max_tokens: LargeCount = WORDS
    tune_steps: LargeCount = 15
    tune_rate: Positive = 0.02
    classifier_steps: LargeCount = 8  # For each of the three stages of unfreezing.
    classifier_rate: Positive = 0.01

    implementation = "fewshot_lib.methods.baselines.ulmfit:Ulmfit"
    traits = Traits(
        adaptation="slowest",
        quick_seconds=220,
        trains_on=(),
        test_settings=("max_tokens", "tune_steps", "tune_rate", "classifier_steps", "classifier_rate"),
        budgets={
            "quick": {"pretrain_steps": 1000},
            "smoke": {"size": 16, "words": 300, "pretrain_steps": 20, "tune_steps": 2, "classifier_steps": 2},
        },
    )


class ShallowSettings(Settings):
    """One of scikit-learn's classifiers, on features that no task changes."""

    classifier: Literal["svm", "naive-bayes", "knn"]
    svm_cost: Positive = 0.03
    smoothing: Positive = 0.01  # Of naive Bayes.
    neighbours: Count = 1
    # If true, a label's rarity counts against it, as scikit-learn has it by default.
    priors: bool | None = None
    max_tokens: LargeCount | None = WORDS  # Of an episode's texts. None is all their words.

    traits = Traits(
        trains_on=("corpus",),
        test_settings=("classifier", "svm_cost", "smoothing", "neighbours", "priors", "max_tokens"),
    )

    def unread_settings(self) -> set[str]:
        if self.classifier == "knn":
            return {"svm_cost", "smoothing", "priors"}
        if self.priors:  # The published runs with priors set both classifiers' numbers, and must repeat.
            return {"neighbours"}
        return {"neighbours", "smoothing" if self.classifier == "svm" else "svm_cost"}


class TfIdfSettings(ShallowSettings):
    implementation = "fewshot_lib.methods.baselines.tfidf:TfIdf"
    traits = replace(ShallowSettings.traits, amplifies_rounding=False)


class Doc2VecSettings(ShallowSettings):
    size: Width = 100
    epochs: LargeCount = 40

    implementation = "fewshot_lib.methods.baselines.doc2vec:Doc2Vec"
    traits = replace(
        ShallowSettings.traits,
        quick_seconds=25,
        budgets={"quick": {"epochs": 20}, "smoke": {"size": 16, "epochs": 2}},
    )


class Doc2VecCSettings(ShallowSettings):
    size: Width = 100
    epochs: LargeCount = 20
    window: Count = 10  # Neighbours on each side of a word.
    keep: float = Field(default=0.1, gt=0, le=1)  # The share of the words that survive the corruption.
    thinning: Positive = 1e-4  # word2vec's subsampling of common words.
    rate: Positive = 0.03

    implementation = "fewshot_lib.methods.baselines.doc2vecc:Doc2VecC"
    traits = replace(ShallowSettings.traits, quick_seconds=35, budgets={"smoke": {"size": 16, "epochs": 1}})


class TfIdfRidgeSettings(Settings):
    validation_episodes: LargeCount = 40

    implementation = "fewshot_lib.methods.baselines.tfidf_ridge:TfIdfRidge"
    traits = Traits(amplifies_rounding=False, quick_seconds=10, budgets={"smoke": {"validation_episodes": 1}})
