"""The prototypical network (Snell, Swersky and Zemel, 2017), on the hybrid paper's Word2Vec encoder.

A class's prototype is the mean of its embedded support texts, and a query belongs to the nearest one.
Training on episodes shapes the embedding so that this simple rule works. Adapting takes no gradient step.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Episode, Examples, sample_episode
from fewshot_lib.data.vectors import WordVectors, load_vectors
from fewshot_lib.data.windows import in_windows
from fewshot_lib.data.words import WORDS
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Method, Predictor, Rule, Traits
from fewshot_lib.methods.ranges import Count, LargeCount, NonNegative, Positive, Width
from fewshot_lib.methods.training import PlateauSettings, seeded, train_with_early_stopping
from fewshot_lib.models.attentive import cross_entropy
from fewshot_lib.models.prototypical import ConvolutionalEmbedding, distances, prototypes
from fewshot_lib.models.tokens import Arithmetic, Tokens


def class_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Equation 3. A query with several labels shares its weight among them."""
    return cross_entropy(logits, targets / targets.sum(1, keepdim=True), multi_label=False).mean()


class PrototypeLearner(nn.Module, Learner):
    """An embedding Ψ, and the rule of the nearest prototype."""

    def __init__(self, method: "ProtoNet", vectors: WordVectors, word_mean: Tensor) -> None:
        super().__init__()
        self.method = method
        self.vectors = vectors
        self.embedding = ConvolutionalEmbedding(word_mean, method.hidden, method.length)

    def embed(self, texts: Sequence[str]) -> Tensor:
        """Ψ of each text, [texts, H]."""
        tokens = Tokens.of(texts, self.vectors, self.method.max_tokens, self.embedding.word_mean)
        return self.embedding(tokens.in_bfloat16() if self.method.arithmetic == "bfloat16" else tokens)

    def logits(self, distance: Tensor) -> Tensor:
        """Equation 2, for distances [Q, N]: the nearer, the likelier."""
        return -distance

    def loss(self, distance: Tensor, targets: Tensor) -> Tensor:
        return class_loss(self.logits(distance), targets)

    def parameter_groups(self) -> list[dict]:
        return [{"params": list(self.embedding.parameters())}]

    def episode_loss(self, episode: Episode) -> Tensor:
        """The loss on an episode's queries, given the prototypes of its support set."""
        embedded = self.embed(episode.support.texts + episode.query.texts)
        support, queries = embedded.split([len(episode.support.texts), len(episode.query.texts)])
        distance = distances(queries, _prototypes(support, episode.support))
        return self.loss(distance, torch.from_numpy(episode.query.targets).to(distance))

    @torch.no_grad()
    def _scores(self, queries: Tensor, centres: Tensor, multi_label: bool) -> np.ndarray:
        """With several labels, the likeliest passes the threshold, and any that is over half as likely."""
        scores = self.eval().logits(distances(queries, centres)).softmax(1)
        if multi_label:
            scores = scores / scores.amax(1, keepdim=True)
        return scores.cpu().numpy()

    @torch.no_grad()
    def adapt(self, support: Examples) -> Predictor:
        centres = _prototypes(self.embed(support.texts), support)
        return Rule(lambda texts: self._scores(self.embed(texts), centres, support.multi_label))

    @torch.no_grad()
    def score_tasks(self, tasks: Sequence[tuple[Examples, Sequence[str]]]) -> Iterator[np.ndarray]:
        """No task changes the embedding, so each distinct text is embedded once."""
        texts = list(dict.fromkeys(text for support, queries in tasks for text in (*support.texts, *queries)))
        row = {text: i for i, text in enumerate(texts)}
        embedded = self.embed(texts)
        for support, queries in tasks:
            centres = _prototypes(embedded[[row[text] for text in support.texts]], support)
            yield self._scores(embedded[[row[text] for text in queries]], centres, support.multi_label)


def _prototypes(embedded: Tensor, support: Examples) -> Tensor:
    return prototypes(embedded, torch.from_numpy(support.targets).to(embedded))


class ProtoNet(Method, PlateauSettings):
    """Trains the embedding on one episode a step."""

    vectors: str = "word2vec-sample"
    hidden: Width = 512
    length: NonNegative = 8.0  # Of each embedding, once it is centred; 0 leaves it as it is.
    max_tokens: LargeCount = WORDS
    arithmetic: Arithmetic = "float32"  # Of the convolution.
    queries: Count = 5  # For each label of an episode.
    rate: Positive = 3e-4

    revision = 2
    traits = Traits(
        # It could serve any N. But it is the baseline of the hybrid, and so is trained as that is.
        fixed_n_way=True,
        quick_seconds=25,
        budgets={
            "quick": {"steps": 640},
            "smoke": {"hidden": 16, "steps": 10, "check_every": 5, "validation_episodes": 5},
        },
    )

    def learner(self, vectors: WordVectors, word_mean: Tensor, n_way: int) -> PrototypeLearner:
        return PrototypeLearner(self, vectors, word_mean)

    def untrained(self, word_mean: Tensor, context: Context) -> PrototypeLearner:
        """A learner at its random start."""
        with seeded(context.seed):
            return self.learner(load_vectors(self.vectors), word_mean, context.n_way).to(context.device)

    def fit(self, learner: PrototypeLearner, train: Split, validation: Split, context: Context) -> Checkpoint:
        """Train the `learner` on episodes."""

        def losses_of_step(rng: np.random.Generator) -> Iterator[Tensor]:
            episode = sample_episode(train, context.n_way, context.k_shot, self.queries, rng)
            support, query = (
                in_windows(examples, self.train_tokens, self.max_tokens, rng)
                for examples in (episode.support, episode.query)
            )
            yield learner.episode_loss(Episode(support, query))

        groups = learner.parameter_groups()
        return train_with_early_stopping(self, learner, losses_of_step, validation, context, groups=groups)

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        word_mean = torch.from_numpy(load_vectors(self.vectors).mean(train.texts, self.max_tokens))
        return self.fit(self.untrained(word_mean, context), train, validation, context)

    def load(self, checkpoint: Checkpoint, context: Context) -> PrototypeLearner:
        learner = self.untrained(checkpoint.tensors["embedding.word_mean"], context)
        learner.load_state_dict(checkpoint.tensors)
        return learner.eval()


class UntrainedProtoNet(ProtoNet):
    """The same network at its random start, to show what the episodes add."""

    traits = Traits(trains_on=("corpus",), budgets=ProtoNet.traits.budgets)

    def unread_settings(self) -> set[str]:
        return {"queries", *PlateauSettings.model_fields}

    def fit(self, learner: PrototypeLearner, train: Split, validation: Split, context: Context) -> Checkpoint:
        return Checkpoint(learner.cpu().state_dict())
