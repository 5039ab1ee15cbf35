"""Episodes: small N-way K-shot tasks drawn from a split."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewshot_lib.data.corpus import Document, Split
from fewshot_lib.errors import UserError

_ATTEMPTS = 200


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled texts. `targets[i, j]` is 1 where text i has `labels[j]`, else 0."""

    ids: tuple[str, ...]
    texts: tuple[str, ...]
    targets: np.ndarray
    labels: tuple[str, ...]
    multi_label: bool

    @classmethod
    def of(cls, documents: Sequence[Document], labels: Sequence[str], multi_label: bool) -> "Examples":
        targets = np.array([[label in d.labels for label in labels] for d in documents], dtype=np.float32)
        ids = tuple(document.id for document in documents)
        texts = tuple(document.text for document in documents)
        return cls(ids, texts, targets, tuple(labels), multi_label)


@dataclass(frozen=True)
class Episode:
    """A task: learn from the support, and be judged on the queries."""

    support: Examples
    query: Examples


def sample_episode(split: Split, n_way: int, k_shot: int, n_query: int, rng: np.random.Generator) -> Episode:
    """Draw N labels, with K support documents and from 1 to `n_query` queries for each, none twice."""
    for _ in range(_ATTEMPTS):
        labels = [split.labels[i] for i in rng.permutation(len(split.labels))[:n_way]]
        shuffled = {label: rng.permutation(split.members[label]).tolist() for label in labels}

        # Labels can share documents. So each first gets its support and one query, the rarest first.
        rarest_first = sorted(labels, key=lambda label: len(shuffled[label]))
        used: set[int] = set()
        chosen = {label: _take_unused(shuffled[label], k_shot + 1, used) for label in rarest_first}
        if len(used) < n_way * (k_shot + 1):
            continue
        for label in rarest_first:
            chosen[label] += _take_unused(shuffled[label], n_query - 1, used)

        support = [split.documents[i] for label in labels for i in chosen[label][:k_shot]]
        query = [split.documents[i] for label in labels for i in chosen[label][k_shot:]]
        return Episode(
            support=Examples.of(support, labels, split.multi_label),
            query=Examples.of(query, labels, split.multi_label),
        )
    raise UserError(
        f"no {n_way} labels have {k_shot} support documents and a query each, without sharing one; "
        "choose fewer ways or shots"
    )


def _take_unused(positions: list[int], count: int, used: set[int]) -> list[int]:
    """The first `count` positions that are not in `used`, which they then join."""
    taken = [position for position in positions if position not in used][:count]
    used.update(taken)
    return taken


def sample_episodes(
    split: Split, n_way: int, k_shot: int, count: int, seed: int = 0, n_query: int | None = None
) -> list[Episode]:
    """A seeded list of episodes. A shorter list is the start of a longer one.

    `n_query` is by default the split's own: 15, or for a standard benchmark the published number.
    """
    n_query = split.n_query if n_query is None else n_query
    rng = np.random.default_rng([seed, n_way, k_shot])
    return [sample_episode(split, n_way, k_shot, n_query, rng) for _ in range(count)]


def fewer_with_shots(count: int, k_shot: int) -> int:
    """The episodes to spend in place of `count` at 1 shot. With more shots, each is slower and steadier."""
    return math.ceil(count / math.sqrt(k_shot))


def sample_pool(split: Split, n_labels: int, per_label: int, rng: np.random.Generator) -> Split:
    """A small part of a split. Tasks drawn from one pool share documents, which are then encoded once."""
    labels = [split.labels[i] for i in rng.permutation(len(split.labels))[:n_labels]]
    chosen = {int(i) for label in labels for i in rng.permutation(split.members[label])[:per_label]}
    return Split(tuple(labels), tuple(split.documents[i] for i in sorted(chosen)), split.multi_label)
