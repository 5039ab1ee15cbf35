"""What the methods on a frozen sentence encoder share."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples
from fewshot_lib.methods.closed_form import with_label_names
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Method, Track
from fewshot_lib.methods.ranges import LargeCount
from fewshot_lib.methods.training import TrainingSettings
from fewshot_lib.models.encodings import CachedEncoder, shared_encoder
from fewshot_lib.models.pretrained import DEFAULT_ENCODER


class SentenceMethod(Method):
    """Its `load` also takes an empty checkpoint, and then gives a learner that knows only the encoder."""

    sentence_encoder: str = DEFAULT_ENCODER  # A name on the model hub, or a folder.
    max_tokens: LargeCount = 128
    label_names: bool = False  # Knowledge that the papers' methods lack, so it has rows of its own.
    corpus_free: bool = False  # Learn nothing from the corpus, as a user's own classifier must.

    @property
    def track(self) -> Track:  # type: ignore[override]
        return "names" if self.label_names else "examples"

    def unread_settings(self) -> set[str]:
        of_training = {
            "metric",
            "shrinkage",
            "layers",
            "neighbours",
            "meta_learn",
            *TrainingSettings.model_fields,
        }
        return of_training if self.corpus_free else set()

    def encoder(self, context: Context) -> CachedEncoder:
        return shared_encoder(self.sentence_encoder, context.device, self.max_tokens)

    def examples(self, support: Examples) -> Examples:
        """All that a task is learned from: its support set, and perhaps its labels' names."""
        return with_label_names(support) if self.label_names else support

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        return Checkpoint() if self.corpus_free else self.learn_from_corpus(train, validation, context)

    @abstractmethod
    def learn_from_corpus(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        """The training that `corpus_free` leaves out."""


class SentenceLearner(Learner):
    """Given many tasks, it has all their texts encoded first, which also keeps them on disk."""

    method: SentenceMethod
    encoder: CachedEncoder

    def prepare(self, texts: Sequence[str]) -> None:
        self.encoder.prepare(texts)

    def score_tasks(self, tasks: Sequence[tuple[Examples, Sequence[str]]]) -> Iterator[np.ndarray]:
        if len(tasks) > 1:
            texts = [(*self.method.examples(support).texts, *queries) for support, queries in tasks]
            self.prepare([text for own in texts for text in own])
        return super().score_tasks(tasks)
