"""Which texts are most worth labelling: typical ones, from all over the inbox."""

from collections.abc import Iterable

import numpy as np
from sklearn.cluster import KMeans
from tqdm import tqdm

from fewshot_lib.classifier.answering import in_batches
from fewshot_lib.classifier.estimator import FewShotClassifier
from fewshot_lib.classifier.examples import checked_texts
from fewshot_lib.classifier.limits import check_count
from fewshot_lib.classifier.reader import Reader
from fewshot_lib.classifier.scorer import plain_vectors
from fewshot_lib.classifier.self_training import sample_distinct
from fewshot_lib.models.pretrained import DEFAULT_ENCODER

MOST_TEXTS = 20_000  # Of a larger inbox, a sample is read.


def suggest(
    texts: Iterable[str],
    count: int,
    model: FewShotClassifier | None = None,
    *,
    encoder: str = DEFAULT_ENCODER,
    device: str = "cpu",
    progress: bool = False,
) -> list[int]:
    """The positions of the `count` texts most worth labelling, best first. There are fewer if texts run out.

    The texts are put in `count` clusters, and the one nearest the centre of each is chosen. Given a fitted
    `model`, a text weighs as much as the model doubts it, so the clusters gather where it is unsure; the
    model's own encoder is then used. Blank texts, copies and the model's own examples are never chosen.
    """
    check_count(count)
    texts = checked_texts(texts)
    fitted = model._fitted() if model else None
    positions = sample_distinct(texts, MOST_TEXTS, fitted.known if fitted else frozenset())
    if len(positions) <= count:
        return positions

    reader = fitted.reader if fitted else Reader.of(encoder, device)
    vectors, doubts = [], []
    bar = tqdm(positions, unit=" rows", disable=None if progress else True)
    for part in in_batches(texts[position] for position in bar):
        encoded = reader.read(part)
        vectors.append(plain_vectors(encoded).numpy())
        if fitted:
            doubts.append(1 - fitted.kind.confidence(fitted.assess(part, encoded).probabilities))
    weights = np.concatenate(doubts) + 1e-6 if fitted else np.ones(len(positions))
    return [positions[i] for i in typical(np.concatenate(vectors), weights, count)]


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
