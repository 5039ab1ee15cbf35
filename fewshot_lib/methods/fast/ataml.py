"""ATAML for S tasks at once. The plain form is in `methods/ataml.py`, and a test holds the two equal.

Two things make it fast. No task moves the encoder, so each distinct text is encoded once, for all tasks and
inner steps. And each fast weight gets a first axis of length S, so that one operation serves every task.
"""

from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np
import torch
from torch import Tensor

from fewshot_lib.data.episodes import Episode, Examples
from fewshot_lib.methods.fast.batching import EncodedTexts, stack_padded
from fewshot_lib.methods.meta import MetaLearner
from fewshot_lib.models.attentive import Weights, classify, cross_entropy, probabilities, task_specific

type Task = tuple[Examples, Sequence[str]]  # A support set, and the texts of the queries.
_TEXTS_AT_ONCE = 30_000  # In the tasks that are scored together; it bounds the memory.


class BatchedAtamlLearner(MetaLearner):
    """Lines 4 to 6 of Algorithm 1. Tasks that come together must have one N, and one size of support set."""

    def fast_weights(self, support: Examples) -> list[Weights]:
        history = self._stacked_fast_weights([support], self._encode([(support, [])]))
        return [{name: stack[0] for name, stack in step.items()} for step in history]

    def meta_losses(self, tasks: Sequence[Episode]) -> Iterator[Tensor]:
        unlabelled = [(task.support, task.query.texts) for task in tasks]
        encoded = self._encode(unlabelled)
        fast_weights = self._stacked_fast_weights([task.support for task in tasks], encoded)[-1]
        logits = self._query_logits(unlabelled, encoded, fast_weights)
        targets = self._stacked_targets([task.query for task in tasks])
        losses = cross_entropy(logits, targets, tasks[0].query.multi_label)  # [S, queries], with padding
        task_losses = [losses[i, : len(task.query.texts)].mean() for i, task in enumerate(tasks)]
        yield torch.stack(task_losses).mean()

    @torch.no_grad()
    def score_tasks(self, tasks: Sequence[Task]) -> Iterator[np.ndarray]:
        self.eval()
        encoded = self._encode(tasks)
        largest = max(len(support.texts) + len(queries) for support, queries in tasks)
        for batch in batched(tasks, max(1, _TEXTS_AT_ONCE // largest)):
            supports = [support for support, _ in batch]
            logits = self._query_logits(batch, encoded, self._stacked_fast_weights(supports, encoded)[-1])
            scores = probabilities(logits, supports[0].multi_label)
            for padded_scores, (_, queries) in zip(scores.cpu().numpy(), batch, strict=True):
                yield padded_scores[: len(queries)]

    def _stacked_fast_weights(self, supports: Sequence[Examples], encoded: EncodedTexts) -> list[Weights]:
        """Line 5: attention [S, H], weight [S, N, H] and bias [S, N], before and after each step."""
        texts = [support.texts for support in supports]
        document_vectors = encoded.pooling(texts, self.method.attentive, at_every_step=True)
        targets = self._stacked_targets(supports)

        def support_loss(weights: Weights) -> Tensor:
            c = document_vectors(weights.get("attention"))
            losses = cross_entropy(classify(c, weights, self.method.scale), targets, supports[0].multi_label)
            return losses.mean(dim=1).sum()  # A sum over tasks, so that each gets its own gradient.

        return self.inner_loop(self._stacked_start(supports), support_loss)

    def _stacked_start(self, supports: Sequence[Examples]) -> Weights:
        theta_t = task_specific(self.network.initial_weights(n_way=len(supports[0].labels)))
        return {name: weight.expand(len(supports), *weight.shape) for name, weight in theta_t.items()}

    def _query_logits(self, tasks: Sequence[Task], encoded: EncodedTexts, fast_weights: Weights) -> Tensor:
        """[S, queries, N], from each task's fast weights θ'_T and the shared θ_E."""
        document_vectors = encoded.pooling([queries for _, queries in tasks], self.method.attentive)
        c = document_vectors(fast_weights.get("attention"))
        return classify(c, fast_weights, self.method.scale)

    def _encode(self, tasks: Sequence[Task]) -> EncodedTexts:
        texts = [text for support, queries in tasks for text in (*support.texts, *queries)]
        return EncodedTexts.of(texts, self.method, self.network)

    def _stacked_targets(self, sets: Sequence[Examples]) -> Tensor:
        """[S, texts, N], in the network's precision and on its device."""
        targets = stack_padded([examples.targets for examples in sets])
        return torch.from_numpy(targets).to(self.network.word_mean)
