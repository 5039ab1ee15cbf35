"""ULMFiT (Howard and Ruder, 2018), with a far smaller language model than the original's.

A language model is trained once on general text. For each task it is tuned on the support texts, and then
becomes a classifier, unfrozen from the top down so that it does not forget what it knew.

The original learns its vocabulary from Wikipedia. Ours reads every word through its pretrained vector, so it
knows a topic's words although its own small corpus lacks them.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples
from fewshot_lib.data.sources.brown import read_brown
from fewshot_lib.data.vectors import WordVectors, load_vectors
from fewshot_lib.data.words import WORDS, tokenize
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Method, Predictor, Rule, Traits
from fewshot_lib.methods.ranges import DropoutRate, LargeCount, Positive, Steps, Width
from fewshot_lib.methods.training import (
    MAX_GRADIENT_NORM,
    check_finite,
    seeded,
)
from fewshot_lib.models.attentive import cross_entropy, probabilities
from fewshot_lib.models.awd_lstm import AwdLstm, concat_pool, pooling_head

_UNKNOWN = ""  # No vector is stored under it.
_PASSAGES = 16  # In a step of language modelling.
_WINDOW = 32  # Words in a passage.
_DOCUMENTS = 25  # At most, in a step of the classifier.
_HOLD_OUT_EVERY = 25  # Of Brown's texts, to measure the perplexity on.


def slanted_triangle(step: int, steps: int, rise: float = 0.1, ratio: float = 32) -> float:
    """The share of the peak rate at a step: a short climb from 1 / `ratio`, then a long descent."""
    peak = max(math.floor(steps * rise), 1)
    height = step / peak if step < peak else 1 - (step - peak) / max(steps - peak, 1)
    return (1 + height * (ratio - 1)) / ratio


def descend(
    groups: Sequence[Sequence[Tensor]], rate: float, steps: int, loss: Callable[[int], Tensor]
) -> None:
    """Adam on the slanted triangle. Each group, from the top down, learns 2.6 times more slowly."""
    rates: list[dict] = [{"params": group, "lr": rate / 2.6**depth} for depth, group in enumerate(groups)]
    optimiser = torch.optim.Adam(rates, betas=(0.7, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: slanted_triangle(step, steps))
    weights = [weight for group in groups for weight in group]
    for step in range(steps):
        optimiser.zero_grad()
        value = loss(step)
        check_finite(value, f"at step {step + 1} of ULMFiT's training")
        value.backward(inputs=weights)
        nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
        optimiser.step()
        schedule.step()


def layer_groups(model: AwdLstm) -> list[list[Tensor]]:
    """The language model's weights, from the top down."""
    lstms: list[list[Tensor]] = [list(layer.parameters()) for layer in model.layers[::-1]]
    return [*lstms, [model.embedding, model.output_bias]]


def passages(stream: Tensor) -> Tensor:
    """Random windows [passages, window + 1] of a stream of word ids, read as a loop."""
    places = torch.randint(len(stream), (_PASSAGES, 1)) + torch.arange(_WINDOW + 1)
    return stream[places % len(stream)]


def next_word_loss(model: AwdLstm, windows: Tensor) -> Tensor:
    """Cross-entropy of each next word, among the words that the model has."""
    states = model(windows[:, :-1]).flatten(0, 1)
    return F.cross_entropy(model.next_word_logits(states), windows[:, 1:].flatten())


def word_ids(words: Iterable[str]) -> dict[str, int]:
    """An id for each distinct word, in order."""
    return {word: i for i, word in enumerate(dict.fromkeys(words))}


@dataclass(frozen=True)
class WordEmbedding:
    """Any word's vector, on the main axes of the commonest words' vectors."""

    vectors: WordVectors
    mean: Tensor  # [E]
    axes: Tensor  # [E, size]

    @classmethod
    def fit(cls, vectors: WordVectors, words: Sequence[str], size: int) -> "WordEmbedding":
        """Axes beyond those that the vectors have are zeros."""
        table = torch.from_numpy(vectors.of_words(words)).double()
        axes = torch.linalg.eigh(table.T.cov()).eigenvectors.flip(1)[:, :size]
        axes = axes * axes.sum(0).sign()  # Libraries differ in which way they point an axis.
        return cls(vectors, table.mean(0).float(), F.pad(axes.float(), (0, size - axes.shape[1])))

    def __call__(self, words: Iterable[str]) -> Tensor:
        """[words, size]."""
        return (torch.from_numpy(self.vectors.of_words(words)).to(self.mean) - self.mean) @ self.axes


def pooled_states(model: AwdLstm, documents: list[Tensor]) -> Tensor:
    """[documents, 3 × size], the input of the classifier's head."""
    lengths = torch.tensor([len(document) for document in documents], device=documents[0].device)
    return concat_pool(model(pad_sequence(documents, batch_first=True)), lengths)


@dataclass(frozen=True)
class UlmfitLearner(Learner):
    """A pretrained language model. Each task takes a copy of it through stages 2 and 3."""

    method: "Ulmfit"
    model: AwdLstm
    embed: WordEmbedding
    bias_of: Mapping[str, float]  # The output bias of each word that it was pretrained to predict.
    seed: int

    @torch.enable_grad()
    def adapt(self, support: Examples) -> Predictor:
        ids = word_ids(word for text in support.texts for word in self._words(text))
        documents = self._documents(support.texts, ids)
        with seeded(self.seed, support.ids):
            rarest = min(self.bias_of.values())
            biases = torch.tensor([self.bias_of.get(word, rarest) for word in ids])
            model = self.model.reading(self.embed(ids), biases).train()
            self._tune_language_model(model, documents)
            head = self._train_classifier(model, documents, support)

        # Batch normalisation keeps the statistics of the whole support set, read without dropout.
        model.eval()
        for layer in head:
            layer.train(isinstance(layer, nn.BatchNorm1d))
        head(pooled_states(model, documents).detach())
        head.eval()

        @torch.no_grad()
        def scores(texts: Sequence[str]) -> np.ndarray:
            """A word that the support set lacks keeps its pretrained vector."""
            all_ids = word_ids([*ids, *(word for text in texts for word in self._words(text))])
            embedding = self.embed(all_ids)
            embedding[: len(ids)] = model.embedding
            reader = model.reading(embedding, torch.zeros(len(all_ids))).eval()
            logits = head(pooled_states(reader, self._documents(texts, all_ids)))
            return probabilities(logits, support.multi_label).cpu().numpy()

        return Rule(scores)

    def _words(self, text: str) -> list[str]:
        """An empty text is read as one unknown word."""
        return tokenize(text)[: self.method.max_tokens] or [_UNKNOWN]

    def _documents(self, texts: Sequence[str], ids: dict[str, int]) -> list[Tensor]:
        """Each text's word ids."""
        documents = [[ids[word] for word in self._words(text)] for text in texts]
        end_to_end = torch.tensor(list(chain(*documents)), device=self.model.embedding.device)
        return list(end_to_end.split(list(map(len, documents))))

    def _tune_language_model(self, model: AwdLstm, documents: list[Tensor]) -> None:
        """Stage 2: the model learns to predict the support texts, choosing among their words alone."""
        stream, method = torch.cat(documents), self.method

        def loss(step: int) -> Tensor:
            return next_word_loss(model, passages(stream))

        descend(layer_groups(model), method.tune_rate, method.tune_steps, loss)

    def _train_classifier(self, model: AwdLstm, documents: list[Tensor], support: Examples) -> nn.Sequential:
        """Stage 3: train a new head, then the top LSTM too, then everything. Returns the head."""
        device = model.embedding.device
        targets = torch.from_numpy(support.targets).to(device)
        head = pooling_head(self.method.size, len(support.labels), self.method.dropout).to(device)
        groups: list[list[Tensor]] = [list(head.parameters()), *layer_groups(model)]

        def loss(step: int) -> Tensor:
            batch = torch.randperm(len(documents))[:_DOCUMENTS]
            logits = head(pooled_states(model, [documents[i] for i in batch]))
            return cross_entropy(logits, targets[batch], support.multi_label).mean()

        for unfrozen in (1, 2, len(groups)):
            descend(groups[:unfrozen], self.method.classifier_rate, self.method.classifier_steps, loss)
        return head


@torch.no_grad()
def perplexity(model: AwdLstm, stream: Tensor) -> float:
    """Of the model, without dropout, on a whole stream of word ids."""
    batches = stream.unfold(0, _WINDOW + 1, _WINDOW).split(_PASSAGES)
    losses = [next_word_loss(model.eval(), batch).item() for batch in batches]
    return math.exp(np.average(losses, weights=[len(batch) for batch in batches]))


class Ulmfit(Method):
    """Its training is stage 1: a language model of the Brown corpus. It never reads meta-train."""

    vectors: str = "spacy"
    size: Width = 128
    words: int = Field(default=6000, ge=1, le=1_000_000)  # That pretraining chooses among.
    dropout: DropoutRate = 0.1
    pretrain_steps: Steps = 8000
    pretrain_rate: Positive = 0.01
    max_tokens: LargeCount = WORDS
    tune_steps: LargeCount = 15
    tune_rate: Positive = 0.02
    classifier_steps: LargeCount = 8  # For each of the three stages of unfreezing.
    classifier_rate: Positive = 0.01

    revision = 2
    traits = Traits(
        adaptation="slowest",
        quick_seconds=220,
        trains_on=(),
        test_settings=("max_tokens", "tune_steps", "tune_rate", "classifier_steps", "classifier_rate"),
        budgets={
            "quick": {"pretrain_steps": 600},
            "smoke": {"size": 16, "words": 300, "pretrain_steps": 20, "tune_steps": 2, "classifier_steps": 2},
        },
    )

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        training_words: list[str] = []
        held_out_words: list[str] = []
        for i, text in enumerate(read_brown()):
            if i % _HOLD_OUT_EVERY == 0:
                held_out_words += tokenize(text)
            else:
                training_words += tokenize(text)
        commonest = [word for word, _ in Counter(training_words).most_common(self.words)]
        embed = WordEmbedding.fit(load_vectors(self.vectors), commonest, self.size)
        ids = word_ids([_UNKNOWN, *commonest])
        stream = torch.tensor([ids.get(word, 0) for word in training_words], device=context.device)
        held_out = torch.tensor([ids.get(word, 0) for word in held_out_words], device=context.device)
        log_frequency = (stream.bincount() / len(stream)).log()

        def loss(step: int) -> Tensor:
            context.progress(step / self.pretrain_steps)
            return next_word_loss(model, passages(stream))

        with seeded(context.seed):
            # It starts out knowing how common each word is.
            model = AwdLstm(embed(ids), log_frequency.clone(), self.dropout).to(context.device)
            model.embedding.requires_grad_(False)  # Else these words would move away from all the others.
            moving = [[*model.layers.parameters(), model.output_bias]]
            descend(moving, self.pretrain_rate, self.pretrain_steps, loss)
        facts = {
            "perplexity": perplexity(model, held_out),
            "unigram_perplexity": math.exp(-log_frequency[held_out].mean().item()),
            "parameters": sum(weight.numel() for weight in model.parameters()),
            "words_read": self.pretrain_steps * _PASSAGES * _WINDOW,
        }
        tensors = model.cpu().state_dict() | {"mean": embed.mean, "axes": embed.axes}
        return Checkpoint(tensors, data={"vocabulary": list(ids)}, facts=facts)

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        tensors = {name: tensor.to(context.device) for name, tensor in checkpoint.tensors.items()}
        embed = WordEmbedding(load_vectors(self.vectors), tensors.pop("mean"), tensors.pop("axes"))
        model = AwdLstm(tensors["embedding"], tensors["output_bias"], self.dropout).to(context.device)
        model.load_state_dict(tensors)
        bias_of = dict(zip(checkpoint.data["vocabulary"], model.output_bias.tolist(), strict=True))
        return UlmfitLearner(self, model, embed, bias_of, context.seed)
