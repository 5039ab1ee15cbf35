"""`sentence-meta-joint`: `sentence-meta`, and then a few rounds of soft k-means over the task's queries.

Each round adds the queries to the labels that they probably have, and scores them again. The method is never
told how many queries each label has. It weighs one guess, that all have equally many, by how well the queries
bear it out. Meta-training shows it even and uneven tasks of many sizes, so that it learns when to doubt that.

B counts tasks, n examples, q queries and N labels.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.data.corpus import Split
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Track
from fewshot_lib.methods.sentence.meta import SentenceMeta
from fewshot_lib.methods.sentence.view_head import Tasks, ViewHead

_BALANCING_STEPS = 6
_FEWEST_EVEN = 3  # Queries a label. Fewer are never even on purpose in training: they could not show it.
_CONCENTRATION = 2.0  # Of the Dirichlet distribution of the labels' shares, in an uneven task.


class JointHead(ViewHead):
    """With several labels for each text, queries form no clusters, and it scores each one alone."""

    together = True
    start: ClassVar[dict[str, float]] = ViewHead.start | {
        "level": 5.0,
        "nearness": 5.0,
        "mass": 1.0,  # How many queries an example counts as, in its label's centre.
        "name_mass": 0.7,
        "topic_mass": 0.7,
        "keep": 0.4,  # The share of the ridge's logits that each round keeps.
        "pull": 12.0,  # The weight of the cosine to a centre.
        "firmness": 1.3,  # These four are for `_weigh_evenness`.
        "prior": 1.0,
        "trust": 3.0,
        "doubt": 0.6,
    }

    def __init__(self, views: Sequence[str], names: bool, rounds: int, evenness: bool) -> None:
        super().__init__(views, names)
        self.rounds, self.evenness = rounds, evenness

    def forward(self, tasks: Tasks, multi_label: bool) -> Tensor:
        numbers = self.numbers()
        kernel = self.kernel(tasks, numbers)
        alone = self.ridge_logits(kernel, tasks.targets, numbers)
        if multi_label:
            return alone
        present = tasks.present[..., None]
        examples = self.for_each_example(tasks.targets, numbers, "mass")[:, None] * tasks.targets
        belief = self._weigh_evenness(alone, present, numbers)
        for _ in range(self.rounds):
            cosines = cosines_to_centres(kernel, examples, present * belief.exp())
            belief = self._weigh_evenness(
                numbers["keep"] * alone + numbers["pull"] * cosines, present, numbers
            )
        return belief

    def _weigh_evenness(self, logits: Tensor, present: Tensor, numbers: dict[str, Tensor]) -> Tensor:
        """Log-probabilities [B, q, N]: a mixture of the logits as they are, and of them made even.

        Evenness is likelier the less the logits must change to reach it, and the more queries there are.
        """
        free = logits.log_softmax(-1)
        if not self.evenness:
            return free
        even, cost = make_even((numbers["firmness"] * logits).log_softmax(-1), present)
        size = (present.sum(1, keepdim=True) / 10).log()
        log_odds = 3 * numbers["prior"].log() + numbers["trust"] * size - numbers["doubt"] * cost
        return torch.logaddexp(F.logsigmoid(log_odds) + even, F.logsigmoid(-log_odds) + free)

    def queries_to_train_on(self, answers: Tensor, multi_label: bool, rng: np.random.Generator) -> Tensor:
        """Each task gets a random size. About half are even, and the others have random shares."""
        if multi_label:
            return super().queries_to_train_on(answers, multi_label, rng)
        n_way, most = answers.shape[2], int(answers.sum(1).max())
        counts = []
        for usual in rng.integers(1, most + 1, len(answers)):
            if usual >= _FEWEST_EVEN and rng.random() < 0.5:
                counts.append(np.full(n_way, usual))
            else:
                counts.append(rng.multinomial(n_way * usual, rng.dirichlet(np.full(n_way, _CONCENTRATION))))
        is_early_enough = answers.cumsum(1) <= torch.from_numpy(np.stack(counts))[:, None]
        return (answers * is_early_enough).sum(2)


def cosines_to_centres(kernel: Tensor, examples: Tensor, queries: Tensor) -> Tensor:
    """[B, q, N]: each query's cosine to each label's centre, worked out from the `kernel` [B, n + q, n + q].

    A centre is the sum of all the texts, with the weights `examples` [B, n, N] and `queries` [B, q, N].
    A query would find itself in it, so its own weight is taken out first.
    """
    n = examples.shape[1]
    weights = torch.cat([examples, queries], dim=1)
    products = kernel @ weights  # Of each text with each centre.
    squared_lengths = (weights * products).sum(1, keepdim=True)
    own, with_itself = queries, kernel.diagonal(dim1=1, dim2=2)[:, n:, None]
    # For a centre c and a query x: |c - wx|² = |c|² - 2w c·x + w² x·x.
    squared_lengths = squared_lengths - 2 * own * products[:, n:] + own.square() * with_itself
    return (products[:, n:] - own * with_itself) / squared_lengths.clamp(min=1e-4).sqrt()


def make_even(
    log_probabilities: Tensor, present: Tensor, steps: int = _BALANCING_STEPS
) -> tuple[Tensor, Tensor]:
    """Shift each label's logits until all labels expect as many queries. This is Sinkhorn's algorithm.

    It returns the new log-probabilities [B, q, N], and the cost [B, 1, 1]: how far they moved, as a sum of
    KL divergences. `present` [B, q, 1] is 0 for padding.
    """
    fair_share = present.sum(1, keepdim=True) / log_probabilities.shape[2]
    shifts = torch.zeros_like(log_probabilities[:, :1])
    for _ in range(steps):
        expected = (present * (log_probabilities + shifts).softmax(-1)).sum(1, keepdim=True)
        shifts = shifts + (fair_share / (expected + 1e-3)).log()
    shifted = log_probabilities + shifts
    log_totals = shifted.logsumexp(-1, keepdim=True)
    cost = fair_share * shifts.sum(2, keepdim=True) - (present * log_totals).sum(1, keepdim=True)
    return shifted - log_totals, cost


class SentenceJoint(SentenceMeta):
    """`sentence-meta` with a head that sees a task's queries together."""

    label_names: bool = True
    rounds: int = Field(default=4, ge=1, le=100)  # Of soft k-means.
    evenness: bool = True  # Weigh the guess that every label has as many queries.

    revision = 1

    @property
    def track(self) -> Track:  # type: ignore[override]
        return "joint"

    def unread_settings(self) -> set[str]:
        return super().unread_settings() - {"layers", "neighbours"}  # It has its views even with no corpus.

    def new_head(self) -> JointHead:
        return JointHead(self.views(), self.label_names, self.rounds, self.evenness)

    def training_queries(self, train: Split) -> int:
        """More than usual where that is few, so that an uneven task can be as large as an even one."""
        return min(2 * train.n_query, 16)

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        """With `corpus_free` it keeps this head, with the numbers that it starts from."""
        return self.view_learner(checkpoint, context)
