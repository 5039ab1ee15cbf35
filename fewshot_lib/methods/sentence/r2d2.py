"""R2-D2 (Bertinetto et al., 2019) on a frozen sentence encoder.

A task's head is a ridge regression, which has a formula. So the loss on the queries has a gradient, and
episodes learn the ridge's penalty λ, and the scale α and the shift β that make logits of its outputs.
The paper also trains the encoder. Ours is frozen, as in the other sentence methods, and like the prototypes
this method chooses on meta-validation how far to centre the vectors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples, sample_episode
from fewshot_lib.methods.closed_form import grid_search, ridge_weights
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Predictor, Rule, Traits
from fewshot_lib.methods.ranges import Positive, Steps
from fewshot_lib.methods.sentence.base import SentenceLearner, SentenceMethod
from fewshot_lib.methods.training import TrainingSettings, train_with_early_stopping, validator
from fewshot_lib.models.attentive import cross_entropy, probabilities
from fewshot_lib.models.encodings import CachedEncoder

_QUERIES = 10  # For each label of a task in meta-training.


class R2D2Learner(nn.Module, SentenceLearner):
    """Vectors are measured from `origin` [H]."""

    def __init__(self, method: SentenceMethod, encoder: CachedEncoder, origin: Tensor) -> None:
        super().__init__()
        self.method, self.encoder, self.origin = method, encoder, origin
        # Learning their logarithms keeps λ and α above zero.
        self.log_penalty = nn.Parameter(torch.tensor(0.5).log())
        self.log_scale = nn.Parameter(torch.tensor(15.0).log())
        self.shift = nn.Parameter(torch.tensor(-0.3))  # β / α. A softmax ignores it, and a sigmoid does not.

    def features(self, texts: Sequence[str]) -> Tensor:
        """[texts, H + 1]: the vector at unit length, and a 1 whose weight is the ridge's bias."""
        vectors = torch.stack([encoded.vector for encoded in self.encoder(texts)])
        return F.pad(F.normalize(vectors - self.origin), (0, 1), value=1)

    def fit(self, support: Examples) -> Tensor:
        """The task's head W, of shape [H + 1, N]."""
        examples = self.method.examples(support)
        x, y = self.features(examples.texts), torch.from_numpy(examples.targets)
        return ridge_weights(x, y, self.log_penalty.exp())

    def logits(self, head: Tensor, texts: Sequence[str]) -> Tensor:
        """α X W + β, of shape [texts, N]."""
        return self.log_scale.exp() * (self.features(texts) @ head + self.shift)

    @torch.no_grad()
    def adapt(self, support: Examples) -> Predictor:
        head = self.fit(support)
        return Rule(
            lambda texts: probabilities(self.logits(head, texts), support.multi_label).detach().numpy()
        )


class SentenceR2D2(SentenceMethod, TrainingSettings):
    """Ridge regression on the encoder's vectors, with a meta-learned penalty, scale and shift."""

    steps: Steps = 200
    rate: Positive = 0.05
    check_every: Steps = 50

    traits = Traits(
        amplifies_rounding=False,
        quick_seconds=30,
        budgets={"smoke": {"max_tokens": 12, "steps": 2, "validation_episodes": 2}},
    )

    def learn_from_corpus(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        encoder = self.encoder(context)
        encoder.prepare(train.texts)
        mean = torch.stack([encoded.vector for encoded in encoder(train.texts)]).mean(0)

        def centred(centring: float) -> R2D2Learner:
            return R2D2Learner(self, encoder, centring * mean)

        validate = validator(validation, self.validation_episodes, context)
        chosen = grid_search({"centring": (0, 0.5, 1)}, centred, validate)
        learner = centred(**chosen)

        def losses_of_step(rng: np.random.Generator) -> Iterator[Tensor]:
            task = sample_episode(train, context.n_way, context.k_shot, _QUERIES, rng)
            logits = learner.logits(learner.fit(task.support), task.query.texts)
            yield cross_entropy(logits, torch.from_numpy(task.query.targets), train.multi_label).mean()

        encoder.prepare(train.texts + validation.texts)  # Together, so that neither pushes the other out.
        trained = train_with_early_stopping(self, learner, losses_of_step, validation, context)
        learned = {name: trained.tensors[f"log_{name}"].exp().item() for name in ("penalty", "scale")}
        tensors = trained.tensors | {"origin": learner.origin}
        return replace(trained, tensors=tensors, facts=trained.facts | chosen | learned)

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        tensors = dict(checkpoint.tensors)
        learner = R2D2Learner(self, self.encoder(context), tensors.pop("origin", torch.zeros(())))
        if tensors:
            learner.load_state_dict(tensors)
        return learner
