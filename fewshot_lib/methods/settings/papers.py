"""The settings of the two papers' methods."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from fewshot_lib.data.words import WORDS
from fewshot_lib.methods.settings.base import (
    Count,
    DropoutRate,
    LargeCount,
    NonNegative,
    Positive,
    Settings,
    Steps,
    Traits,
    Width,
)

SMOKE_NETWORK = {"hidden": 16, "max_tokens": 24}  # The attentive network in the `smoke` profile.
Arithmetic = Literal["float32", "bfloat16"]  # A processor that lacks bfloat16 uses float32 in its place.


class TrainingSettings(Settings):
    """The outer loop: Adam, with early stopping on meta-validation."""

    steps: Steps = 600  # At most.
    rate: Positive = 1e-3  # β_M of Algorithm 1.
    check_every: Steps = 20
    # If true, the checks are at step 0, `check_every`, twice that, and so on, with √K times fewer episodes.
    doubling: bool | None = None
    patience: Steps = 8  # Checks without a new best score, before training stops.
    validation_episodes: LargeCount = 100
    train_tokens: LargeCount | None = None  # If given, training reads random windows of so many words.


class WindowedTrainingSettings(TrainingSettings):
    """The schedule that the papers' networks share. Short windows make a step cheap, and vary its texts."""

    steps: Steps = 640
    doubling: bool | None = True
    patience: Steps = 4
    train_tokens: LargeCount | None = 48


class NetworkSettings(Settings):
    """The attentive network, which is the same in every row unless the row's name says otherwise."""

    encoder: Literal["tcn", "lstm", "embeddings"] = "tcn"
    attentive: bool = True
    vectors: str = "spacy"
    hidden: int = Field(default=128, ge=2, le=2048)  # The LSTM needs a unit for each direction.
    max_tokens: LargeCount = WORDS
    dropout: DropoutRate = 0.5
    scale: NonNegative = 3.0  # The length of c; 0 is equation 2 as printed.
    arithmetic: Arithmetic | None = "bfloat16"  # Of a TCN. None is float32, with autograd's gradients.

    def unread_settings(self) -> set[str]:
        unread = set()
        if self.encoder == "embeddings":  # It has no weights, and its states are as wide as the word vectors.
            unread |= {"hidden", "encoder_rate"}
        if not self.attentive:
            unread |= {"attention_rate", "meta_learn_attention"}
        return unread


class MetaSettings(NetworkSettings, WindowedTrainingSettings):
    """The inner loop, and the tasks of a meta-step."""

    inner_steps: Count = 5
    test_steps: Count = 40  # Outside meta-training no graph is kept, and more steps are cheap.
    inner_rule: Literal["normalised", "adam"] | None = None
    attention_rate: Positive = 0.03  # The inner rates β_T, at the start of training.
    head_rate: Positive = 2.0
    bias_rate: Positive = 0.2
    per_label_step: bool | None = None  # If true, `head_rate` is for 5 labels, and grows in step with N.
    rates_rate: Positive = 0.02  # How fast Adam moves their logarithms.
    tasks: Count = 16  # S of Algorithm 1.
    queries: Count = 3  # For each label of a task.
    pool: Count = 5  # A step draws its tasks from N + pool labels, with `pool` spare documents each.


class AtamlSettings(MetaSettings):
    meta_learn_attention: bool = True  # Section 4.5.3 turns this off.

    implementation = "fewshot_lib.methods.ataml:Ataml"
    traits = Traits(
        quick_seconds=60,
        budgets={
            "quick": {"steps": 320},
            "smoke": SMOKE_NETWORK | {"steps": 10, "check_every": 5, "tasks": 4, "validation_episodes": 5},
        },
    )


class MamlSettings(MetaSettings):
    encoder_rate: Positive = 0.03
    tasks: Count = 4
    rate: Positive = 2e-3
    steps: Steps = 320  # A step takes three times as long as one of ATAML.
    validation_episodes: LargeCount = 20

    implementation = "fewshot_lib.methods.maml:Maml"
    traits = Traits(
        adaptation="slow",
        quick_seconds=200,
        budgets={
            "quick": {"steps": 160, "validation_episodes": 10},
            "smoke": SMOKE_NETWORK | {"steps": 4, "check_every": 2, "tasks": 2, "validation_episodes": 2},
        },
    )


class ProtoNetSettings(WindowedTrainingSettings):
    vectors: str = "word2vec-sample"
    word2vec_epochs: LargeCount | None = None  # If given, the vectors are trained on the corpus instead.
    hidden: Width = 256
    max_tokens: LargeCount = WORDS
    arithmetic: Arithmetic | None = "bfloat16"  # Of the convolution. None is float32.
    queries: Count = 5  # For each label of an episode.
    steps: Steps = 1280
    train_tokens: LargeCount | None = 96

    implementation = "fewshot_lib.methods.protonet:ProtoNet"
    traits = Traits(
        # It could serve any N. But it is the baseline of the hybrid, and so is trained as that is.
        fixed_n_way=True,
        quick_seconds=25,
        budgets={
            "quick": {"steps": 640},
            "smoke": {"hidden": 16, "steps": 10, "check_every": 5, "validation_episodes": 5},
        },
    )

    def unread_settings(self) -> set[str]:
        return {"vectors"} if self.word2vec_epochs else set()


class UntrainedProtoNetSettings(ProtoNetSettings):
    implementation = "fewshot_lib.methods.protonet:UntrainedProtoNet"
    traits = Traits(trains_on=("corpus",), budgets=ProtoNetSettings.traits.budgets)

    def unread_settings(self) -> set[str]:
        return super().unread_settings() | {"queries", *TrainingSettings.model_fields}


class HybridProtoNetSettings(ProtoNetSettings):
    lstm_size: Width = 64
    dropout: DropoutRate = 0.2
    # Our three additions to the paper.
    standardise: bool = True  # Each query's distances get mean 0 and variance 1.
    head_rate: Positive = 3e-3  # Of the LSTM classifier.
    plain_loss: NonNegative = 1.0  # The weight of the plain network's loss.

    implementation = "fewshot_lib.methods.hybrid:HybridProtoNet"
    traits = replace(ProtoNetSettings.traits, quick_seconds=60)
