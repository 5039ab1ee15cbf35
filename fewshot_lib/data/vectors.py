"""Pretrained word vectors. Any source is converted once into a table that processes share from disk."""

import json
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from fewshot_lib.data.sources import word_vectors as sources
from fewshot_lib.data.words import is_token, tokenize
from fewshot_lib.errors import UserError
from fewshot_lib.storage import atomic, cache_dir, file_digest, making

_CACHE_FORMAT = 3  # Raise it when a converted table would have other words.


class WordVectors:
    """`table` [words + 1, size] has a row for each word, after a row of zeros for unknown words."""

    def __init__(self, words: Sequence[str], table: np.ndarray) -> None:
        self.table = table
        self.size: int = table.shape[1]
        self._row = {word: row for row, word in enumerate(words, start=1)}
        self.rows = lru_cache(maxsize=2**16)(self._rows)

    def _rows(self, text: str) -> np.ndarray:
        """The row of each word of a text. A text without words reads as one unknown word."""
        return np.array([self._row.get(word, 0) for word in tokenize(text)] or [0])

    def of_words(self, words: Iterable[str]) -> np.ndarray:
        """[words, size]."""
        return self.table[[self._row.get(word, 0) for word in words]]

    def mean(self, texts: Sequence[str], max_tokens: int | None = None) -> np.ndarray:
        """The mean vector [size] of all the words of some texts."""
        return self.table[np.concatenate([self.rows(text)[:max_tokens] for text in texts])].mean(axis=0)


@cache
def vectors_fingerprint(source: str) -> str:
    """What identifies a source of vectors: its name and version, or a hash of the file."""
    if source in sources.FINGERPRINTS:
        return sources.FINGERPRINTS[source]
    if not Path(source).is_file():
        names = ", ".join(sources.FINGERPRINTS)
        raise UserError(
            f"unknown vectors {source!r}; give a GloVe, word2vec or fastText file, or one of {names}"
        )
    return file_digest(Path(source))


def vectors_downloads(source: str) -> list[str]:
    """The pinned files that `load_vectors` would fetch on this machine."""
    is_converted = all(file.is_file() for file in _cache_files(source))
    return [] if is_converted else sources.downloads(source)


@cache
def load_vectors(source: str = "spacy") -> WordVectors:
    """`spacy`, `word2vec-sample`, a gensim-data name, or a GloVe, word2vec or fastText file."""
    table_file, words_file = _cache_files(source)
    with making(table_file):
        try:
            return _open_converted(table_file, words_file)
        except (FileNotFoundError, EOFError, ValueError):  # Not made yet, or cut off since.
            pass
        _convert(*sources.read(source), table_file, words_file)
        return _open_converted(table_file, words_file)


def _cache_files(source: str) -> tuple[Path, Path]:
    """Where the converted table and its words are kept."""
    name = f"{vectors_fingerprint(source)}-format-{_CACHE_FORMAT}"
    return cache_dir("vectors") / f"{name}.npy", cache_dir("vectors") / f"{name}.json"


def _open_converted(table_file: Path, words_file: Path) -> WordVectors:
    words = json.loads(words_file.read_bytes())
    table = np.load(table_file, mmap_mode="r")
    return WordVectors(words, np.asarray(table))


def _convert(rows: dict[str, int], table: np.ndarray, table_file: Path, words_file: Path) -> None:
    """Store a row for each token. One with no lower-case entry (`Japan`) takes its commonest spelling."""
    lower_case_first = sorted(rows, key=lambda word: (word != word.lower(), rows[word]))
    row_of_token: dict[str, int] = {}
    for word in lower_case_first:
        if is_token(word):
            row_of_token.setdefault(word.lower(), rows[word])
    converted = table[[0, *row_of_token.values()]].astype(np.float32, copy=False)
    converted[0] = 0  # The row for unknown words.
    with atomic(words_file) as draft:
        draft.write_text(json.dumps(list(row_of_token)), encoding="utf-8")
    with atomic(table_file) as draft:
        np.save(draft, converted)
