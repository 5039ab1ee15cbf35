"""Which texts are most worth labelling: typical ones, from all over the inbox."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans
from tqdm import tqdm

from fewshot_lib.classifier.answering import in_batches
from fewshot_lib.classifier.copies import sample_distinct
from fewshot_lib.classifier.embedder import Embedder
from fewshot_lib.classifier.encoder_choice import AUTO, choose_encoder
from fewshot_lib.classifier.estimator import FewShotClassifier
from fewshot_lib.classifier.limits import check_count, checked_texts
from fewshot_lib.classifier.model import Model
from fewshot_lib.classifier.old_formats import Format1Model
from fewshot_lib.classifier.reader import MAX_TOKENS, Reader
from fewshot_lib.models.sentence import SentenceEncoder

MOST_TEXTS = 20_000  # Of a larger inbox, a sample is read.


def suggest(
    texts: Iterable[str],
    count: int,
    model: FewShotClassifier | None = None,
    *,
    random: bool = False,
    encoder: str = AUTO,
    device: str = "cpu",
    progress: bool = False,
) -> list[int]:
    """The positions of the `count` texts most worth labelling, best first. There are fewer if texts run out.

    The texts are put in `count` clusters, and the one nearest the centre of each is chosen. Given a fitted
    `model`, a text weighs as much as the model doubts it, so the clusters gather where it is unsure; the
    model's own encoder is then used. Such texts are no fair sample: tell `fit` so with `picked`.

    With `random`, they are a fair sample instead. Blank texts, copies and the model's own examples are never
    chosen.
    """
    check_count(count)
    texts = checked_texts(texts)
    fitted = model._fitted() if model else None
    known = fitted.known if fitted else frozenset()
    if random:  # The salt keeps it apart from the sample that is clustered.
        return sample_distinct(texts, count, known, salt="random")
    positions = sorted(sample_distinct(texts, MOST_TEXTS, known))
    if len(positions) <= count:
        return positions

    sample = [texts[position] for position in positions]
    if not fitted:
        name = choose_encoder(sample, fine_grained=True) if encoder == AUTO else encoder
        pretrained = SentenceEncoder(name, device, MAX_TOKENS)
        reader, embedder = Reader(pretrained.tokenizer), Embedder(pretrained, {})
    vectors, doubts = [], []
    for part in in_batches(tqdm(sample, unit=" rows", disable=None if progress else True)):
        own, doubt = (
            _with_doubts(fitted, part) if fitted else (embedder.plain(reader.read(part)), np.ones(len(part)))
        )
        vectors.append(own)
        doubts.append(doubt)
    return [positions[i] for i in typical(np.concatenate(vectors), np.concatenate(doubts), count)]


def _with_doubts(model: Model | Format1Model, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The texts' vectors, and the chance that each answer is wrong."""
    if isinstance(model, Format1Model):
        embedder = Embedder(model.encoder, {})
    else:
        assert isinstance(model.scorer.embed, Embedder)
        embedder = replace(model.scorer.embed, memory={})  # Both then come from one pass of the encoder.
        model = replace(model, scorer=replace(model.scorer, embed=embedder))
    doubts = 1 - model.kind.confidence(model.assess(texts).probabilities)
    return embedder.plain(model.reader.read(texts)), doubts + 1e-6


def typical(vectors: np.ndarray, weights: np.ndarray, count: int) -> list[int]:
    """The row nearest to the centre of each of `count` clusters, the heaviest cluster first."""
    _, distinct, copy_of = np.unique(vectors, axis=0, return_index=True, return_inverse=True)
    weights = np.bincount(copy_of, weights)  # The encoder may see no difference between two texts.
    clusters = KMeans(min(count, len(distinct)), n_init=1, random_state=0)
    cluster_of = clusters.fit_predict(vectors[distinct], sample_weight=weights)
    distances = np.linalg.norm(vectors[distinct] - clusters.cluster_centers_[cluster_of], axis=1)

    chosen = []
    for cluster in np.argsort(-np.bincount(cluster_of, weights), kind="stable"):
        if len(members := np.flatnonzero(cluster_of == cluster)):
            chosen.append(int(distinct[members[distances[members].argmin()]]))
    others = np.setdiff1d(np.arange(len(vectors)), chosen)
    return chosen + others[: count - len(chosen)].tolist()
