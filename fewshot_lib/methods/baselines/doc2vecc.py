"""Doc2VecC (Chen, 2017) under a shallow classifier: Table 10 of the ATAML paper.

Word vectors are trained to predict a word from its neighbours and from a corrupted copy of the whole
document, in which most words are dropped. Corruption shrinks the vectors of common words towards zero, so
that a document's plain mean of word vectors becomes a good summary of it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import batched

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.vectors import WordVectors
from fewshot_lib.data.words import tokenize
from fewshot_lib.methods.baselines.shallow import Shallow
from fewshot_lib.methods.embedded import EmbeddingLearner
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner
from fewshot_lib.methods.ranges import Count, LargeCount, Positive, Width
from fewshot_lib.methods.training import check_finite, seeded

_BATCH = 32  # Documents.
_NEGATIVES = 5  # The weight of the wrong words, against 1 for the right one.
_NEGATIVES_DRAWN = 20  # For each document. Its words share them, which makes their scores one product.
_LONGEST = 128  # Words of a document in one epoch, after the common ones are thinned out.


def corruption(present: Tensor, keep: float) -> Tensor:
    """[B, T, T]: for each of T targets, weights that average a corrupted copy of its document [B, T].

    A word survives with probability `keep` and is scaled by 1 / `keep`, so the mean is unbiased.
    """
    survives = torch.rand(*present.shape, present.shape[1]) < keep
    return survives * (present / (keep * present.sum(1, keepdim=True)))[:, None, :]


class Doc2VecC(Shallow):
    """Its checkpoint holds the word vectors, and their mean over meta-train."""

    size: Width = 100
    epochs: LargeCount = 20
    window: Count = 10  # Neighbours on each side of a word.
    keep: float = Field(default=0.1, gt=0, le=1)  # The share of the words that survive the corruption.
    thinning: Positive = 1e-4  # word2vec's subsampling of common words.
    rate: Positive = 0.03

    traits = replace(Shallow.traits, quick_seconds=35, budgets={"smoke": {"size": 16, "epochs": 1}})

    def loss(self, words: Tensor, inputs: Tensor, outputs: Tensor, noise: Tensor) -> Tensor:
        """CBOW with negative sampling over documents [B, T] of word rows, where 0 is padding.

        `inputs` and `outputs` [V, size] are the words' two vectors. Wrong words are drawn by `noise` [V].
        """
        present = (words > 0).float()
        positions = torch.arange(words.shape[1])
        distance = (positions[:, None] - positions).abs()  # [T, T]
        neighbours = ((distance > 0) & (distance <= self.window)) * present[:, None, :]  # [B, T, T]
        # The corrupted document counts as one more word of the context.
        context = (neighbours + corruption(present, self.keep)) / (neighbours.sum(2, keepdim=True) + 1)
        hidden = context @ F.embedding(words, inputs)  # [B, T, size]

        negatives = torch.multinomial(noise, len(words) * _NEGATIVES_DRAWN, replacement=True)
        wrong_logits = hidden @ F.embedding(negatives.view(len(words), -1), outputs).mT  # [B, T, drawn]
        wrong_loss = F.softplus(wrong_logits).mean(2) * _NEGATIVES
        right_logits = (hidden * F.embedding(words, outputs)).sum(2)  # [B, T]
        right_loss = F.softplus(-right_logits)
        return ((right_loss + wrong_loss) * present).sum() / present.sum()

    def _batches(
        self, documents: list[np.ndarray], counts: np.ndarray, rng: np.random.Generator
    ) -> Iterator[Tensor]:
        """One epoch, with common words thinned out, in batches of documents of about one length."""
        rarity = self.thinning * counts.sum() / np.maximum(counts, 1)
        chance_to_stay = np.where(counts > 0, np.sqrt(rarity) + rarity, 0)
        thinned = []
        for rows in documents:
            stays = rng.random(len(rows)) < chance_to_stay[rows]
            if stays.any():
                thinned.append(torch.from_numpy(rows[stays][:_LONGEST]))
        batches = list(batched(sorted(thinned, key=len), _BATCH))
        for i in rng.permutation(len(batches)):
            yield pad_sequence(list(batches[i]), batch_first=True)

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        texts = context.background() or train.texts
        seen = Counter(word for text in texts for word in tokenize(text))
        vocabulary = [word for word in seen if seen[word] >= 2]
        counts = np.array([0, *(seen[word] for word in vocabulary)])  # Row 0 is for any other word.
        noise = torch.from_numpy(counts**0.75)

        rng = np.random.default_rng(context.seed)
        table = (rng.random((len(counts), self.size), np.float32) - 0.5) / self.size
        table[0] = 0
        vectors = WordVectors(vocabulary, table)
        documents = [vectors.rows(text) for text in texts]
        inputs = torch.from_numpy(table).requires_grad_()  # The same memory, so `vectors` is trained too.
        outputs = torch.zeros(table.shape, requires_grad=True)
        optimiser = torch.optim.Adam([inputs, outputs], fused=True)
        with seeded(context.seed):
            for epoch in range(self.epochs):
                optimiser.param_groups[0]["lr"] = self.rate * (1 - epoch / self.epochs)
                for words in self._batches(documents, counts, rng):
                    optimiser.zero_grad()
                    loss = self.loss(words, inputs, outputs, noise)
                    check_finite(loss, f"in epoch {epoch + 1} of training")
                    loss.backward()
                    optimiser.step()
                context.progress((epoch + 1) / self.epochs)
        tensors = {"table": inputs.detach(), "origin": torch.from_numpy(vectors.mean(train.texts))}
        return Checkpoint(tensors, data={"vocabulary": vocabulary}, facts={"documents": len(texts)})

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        vectors = WordVectors(checkpoint.data["vocabulary"], checkpoint.tensors["table"].numpy())
        origin = checkpoint.tensors["origin"].numpy()
        return EmbeddingLearner(lambda text: vectors.mean([text]) - origin, self.fit)
