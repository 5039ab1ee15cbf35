"""The attentive network for S tasks at once, where each task has its own encoder.

Every weight gets a first axis of length S. Each task's words and tokens are padded to one number, so that a
single product serves all tasks. No sum reads the padding. The plain form is in `models/`, and a test holds
the two equal. A GPU needs this: one task alone would leave it nearly idle.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.data.episodes import Examples
from fewshot_lib.methods.fast.batching import Task, stack_padded
from fewshot_lib.methods.network import NetworkMethod
from fewshot_lib.models.attentive import AttentiveNetwork, Weights, classify, cross_entropy, probabilities
from fewshot_lib.models.dropout import PLACES, Dropout
from fewshot_lib.models.encoders import SLOPE, TCN, BiLSTM, SkipTCN
from fewshot_lib.models.row_sums import RowSums
from fewshot_lib.models.tokens import Tokens

_TEXTS_AT_ONCE = 800  # They take about 2 GB.


def should_stack(network: AttentiveNetwork) -> bool:
    """A CPU is faster with one task at a time, since that fits in its cache. An LSTM has no stacked form."""
    return not (network.word_mean.is_cpu or isinstance(network.encoder, BiLSTM))


def mask_places(network: AttentiveNetwork, passes: int) -> Tensor:
    """Where dropout's masks would start in some passes of the plain network, if it drew them now."""
    return torch.randint(PLACES, (passes * (2 if isinstance(network.encoder, TCN) else 1),))


def _spread(task: Tensor, counts: Tensor) -> tuple[Tensor, int]:
    """Rows that are sorted by `task` go to S blocks of one size. Returns each one's place, and that size."""
    size, first_of_task = int(counts.max()), counts.cumsum(0) - counts
    return task * size + torch.arange(len(task), device=task.device) - first_of_task[task], size


@dataclass(frozen=True, eq=False)
class StackedTokens:
    """`Tokens` for S tasks, with room for V words, M tokens and D documents in each."""

    vectors: Tensor  # [S, V, E]
    lengths: Tensor  # [S, D]. A document that is only padding has length 0.
    lookup: RowSums  # [S·V, ·] → [S·M, ·]
    word_taps: RowSums  # [S·V·3, ·] → [S·M, ·]
    dilated_taps: RowSums  # [S·M·3, ·] → [S·M, ·]
    totals: RowSums  # [S·M, ·] → [S·D, ·]

    @classmethod
    def of(cls, tokens: Tokens, documents: Tensor) -> "StackedTokens":
        """From the tasks' tokens end to end, and each task's number of `documents` [S]."""
        tasks, words = len(documents), len(tokens.vectors)
        task_of_document = torch.repeat_interleave(documents, output_size=len(tokens.lengths))
        task = task_of_document[tokens.document]
        pairs, pair_of_token = (task * words + tokens.words).unique(return_inverse=True)  # Task and word.

        word_place, v = _spread(pairs // words, (pairs // words).bincount())
        token_place, m = _spread(task, task.bincount())
        document_place, d = _spread(task_of_document, documents)
        word_of_token = word_place[pair_of_token]

        def taps(sums: RowSums, row_of_token: Tensor, rows: int) -> RowSums:
            sources = 3 * row_of_token[sums.sources // 3] + sums.sources % 3
            return RowSums(sources, token_place[sums.targets], 3 * tasks * rows, tasks * m)

        lengths = tokens.lengths.new_zeros(tasks * d).index_copy(0, document_place, tokens.lengths)
        return cls(
            vectors=RowSums(pairs % words, word_place, words, tasks * v)(tokens.vectors).view(tasks, v, -1),
            lengths=lengths.view(tasks, d),
            lookup=RowSums(word_of_token, token_place, tasks * v, tasks * m),
            word_taps=taps(tokens.taps(tokens.index, len(tokens.words), dilation=1), word_of_token, v),
            dilated_taps=taps(tokens.dilated_taps, token_place, m),
            totals=RowSums(token_place, document_place[tokens.document], tasks * m, tasks * d),
        )


class StackedNetwork:
    """The `network` with other weights for each task. Training needs each task's `mask_places`."""

    def __init__(
        self, method: NetworkMethod, network: AttentiveNetwork, places: Sequence[Tensor] = ()
    ) -> None:
        self.method, self.network = method, network
        self._places = iter(torch.stack(list(places), dim=1).to(network.word_mean.device) if places else ())

    def read(self, texts_of_tasks: Sequence[Sequence[str]]) -> StackedTokens:
        tokens = self.method.tokens(self.network, [text for texts in texts_of_tasks for text in texts])
        documents = torch.tensor([len(texts) for texts in texts_of_tasks], device=tokens.words.device)
        return StackedTokens.of(tokens, documents)

    def logits(self, weights: Weights, tokens: StackedTokens) -> Tensor:
        """[S, D, N], by equations 1 to 3."""
        states = self._states(weights, tokens)
        if self.method.attentive:
            states = (states @ weights["attention"][..., None].to(states)) * states
        c = _apply(tokens.totals, states) / tokens.lengths.clamp(min=1)[..., None]
        return classify(c.to(self.network.word_mean), weights, self.method.scale)

    def loss_on(self, sets: Sequence[Examples]) -> Callable[[Weights], Tensor]:
        """The sum over tasks of the mean loss on each one's examples, so that each gets its own gradient."""
        tokens = self.read([examples.texts for examples in sets])
        targets = torch.from_numpy(stack_padded([each.targets for each in sets])).to(self.network.word_mean)
        is_real = (tokens.lengths > 0).to(targets)
        shares = is_real / is_real.sum(1, keepdim=True)

        def loss(weights: Weights) -> Tensor:
            return (shares * cross_entropy(self.logits(weights, tokens), targets, sets[0].multi_label)).sum()

        return loss

    def _states(self, weights: Weights, tokens: StackedTokens) -> Tensor:
        """[S, M, H]."""
        if not isinstance(self.network.encoder, TCN):
            return self._dropped(_apply(tokens.lookup, tokens.vectors))
        states = tokens.vectors
        for layer, taps in (("first", tokens.word_taps), ("second", tokens.dilated_taps)):
            weight, bias = (weights[f"encoder.{layer}.{name}"].to(states) for name in ("weight", "bias"))
            products = (states @ weight.flatten(2)).view(len(states), -1, bias.shape[1])
            states = F.leaky_relu_(self._dropped(_apply(taps, products) + bias[:, None]), SLOPE)
        if isinstance(self.network.encoder, SkipTCN):
            return states + _apply(tokens.lookup, tokens.vectors)
        return states

    def _dropped(self, values: Tensor) -> Tensor:
        if not (self.network.training and self.method.dropout):
            return values
        masks = Dropout(self.method.dropout).masks(values[0].numel(), like=values)
        return values * masks[next(self._places)].view(values.shape)

    def score_tasks(
        self, tasks: Sequence[Task], adapt: Callable[[Sequence[Examples]], Weights]
    ) -> Iterator[np.ndarray]:
        """As `Learner.score_tasks`, given how some support sets become stacked weights."""
        for batch in batched(tasks, _tasks_at_once([support.texts for support, _ in tasks])):
            weights = adapt([support for support, _ in batch])
            self.network.eval()
            queries = [texts for _, texts in batch]
            count = _tasks_at_once(queries)
            for first in range(0, len(batch), count):
                part = slice(first, first + count)
                own_weights = {name: stack[part].detach() for name, stack in weights.items()}
                logits = self.logits(own_weights, self.read(queries[part]))
                scores = probabilities(logits, batch[0][0].multi_label).cpu().numpy()
                yield from (padded[: len(texts)] for padded, texts in zip(scores, queries[part], strict=True))


def _apply(sums: RowSums, stack: Tensor) -> Tensor:
    """[S, rows, H] → [S, other rows, H]."""
    return sums(stack.flatten(0, 1)).unflatten(0, (len(stack), -1))


def _tasks_at_once(texts_of_tasks: Sequence[Sequence[str]]) -> int:
    return max(1, _TEXTS_AT_ONCE // max(map(len, texts_of_tasks)))
