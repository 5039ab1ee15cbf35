"""Texts that say the same: copies, and near copies such as one template with another order number."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.neighbors import radius_neighbors_graph

from fewshot_lib.classifier.mail import newest_message
from fewshot_lib.data.draw import same_text
from fewshot_lib.data.words import tokenize

_SHARED_WORDS = 0.85  # The cosine of two texts' sets of words, from which on they are near copies.
_ADDRESS = re.compile(r"@|://")
_CODE = re.compile(r"(?<![a-z0-9])[a-z]*+\d[a-z0-9]*")  # A number, or a code with one in it.


def text_key(text: str) -> str:
    """A short hash that is the same for copies of a text."""
    return hashlib.sha256(same_text(text).encode(errors="replace")).hexdigest()[:12]


def text_keys(text: str) -> set[str]:
    """That hash, and one that is the same for texts that differ only in numbers, addresses and quotes."""
    return {text_key(text), text_key(" ".join(_wording(text)))}


def _wording(text: str) -> list[str]:
    own = newest_message(text).lower()
    plain = " ".join(part for part in own.split() if not _ADDRESS.search(part))
    return tokenize(_CODE.sub(" ", plain)) or [same_text(own)]


def originals(texts: Sequence[str], targets: np.ndarray) -> np.ndarray:
    """For each text, the position of its first near copy with the same labels. That may be its own."""
    first = np.arange(len(texts))
    if not texts:
        return first
    words = HashingVectorizer(analyzer=_wording, binary=True, alternate_sign=False).transform(texts)
    _, label_set = np.unique(targets, axis=0, return_inverse=True)
    for number in np.flatnonzero(np.bincount(label_set) > 1):
        members = np.flatnonzero(label_set == number)
        _, group = connected_components(
            radius_neighbors_graph(words[members], 1 - _SHARED_WORDS, metric="cosine")
        )
        first[members] = members[np.unique(group, return_index=True)[1]][group]
    return first


def sample_distinct(
    texts: Sequence[str], most: int, known: frozenset[str] = frozenset(), salt: str = ""
) -> list[int]:
    """The positions of at most `most` distinct texts that are neither blank nor `known`, in a random order.

    The order is that of their hashes, so it does not depend on the order of the rows. A `salt` changes it.
    """
    first_copies: dict[str, int] = {}
    for position, text in enumerate(texts):
        if text.strip():
            first_copies.setdefault(text_key(text), position)
    keys = sorted(first_copies.keys() - known, key=lambda key: text_key(salt + key) if salt else key)
    return [first_copies[key] for key in keys[:most]]
