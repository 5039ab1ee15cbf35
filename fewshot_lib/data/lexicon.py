"""TF-IDF over the first five letters of each word, so that "export" and "exporters" match."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from fewshot_lib.data.words import KeepsMarks, tokenize_as_saved


def stems(text: str, keeps_marks: KeepsMarks = "all") -> list[str]:
    words = tokenize_as_saved(text, keeps_marks)
    return [word[:5] for word in words if not word[0].isdigit()]


class Lexicon:
    """In how many of some `documents` each stem occurs.

    The state in a saved classifier of format 1 lacks `keeps_marks`, and so it reads words as it did then.
    """

    def __init__(self, documents: int, frequency: Mapping[str, int], keeps_marks: KeepsMarks = False) -> None:
        self.documents, self.frequency, self.keeps_marks = documents, frequency, keeps_marks
        self.weights = lru_cache(maxsize=2048)(self._weights)

    def __reduce__(self) -> tuple:
        """For pickle, which cannot store the cache of `weights`."""
        return Lexicon, (self.documents, self.frequency, self.keeps_marks)

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Lexicon":
        frequency = Counter(stem for text in texts for stem in sorted(set(stems(text))))
        return cls(len(texts), frequency, keeps_marks="all")

    def stems(self, text: str) -> list[str]:
        return stems(text, self.keeps_marks)

    def state(self) -> dict:
        """The arguments that make it again, as JSON data."""
        return {"documents": self.documents, "frequency": self.frequency, "keeps_marks": self.keeps_marks}

    def _weights(self, text: str) -> dict[str, float]:
        """A text's vector, of unit length."""
        weights = {
            stem: (1 + math.log(count)) * math.log((self.documents + 2) / (self.frequency.get(stem, 0) + 1))
            for stem, count in Counter(self.stems(text)).items()
        }
        length = math.hypot(*weights.values())
        return {stem: weight / length for stem, weight in weights.items()}

    def columns(self, texts: Sequence[str]) -> dict[str, int]:
        """A number for each stem of some texts."""
        return {stem: i for i, stem in enumerate(sorted({s for text in texts for s in self.weights(text)}))}

    def matrix(self, texts: Sequence[str], columns: Mapping[str, int]) -> Any:
        """Sparse [texts, columns], the part of each text's vector that lies in those columns."""
        from scipy.sparse import csr_array  # An exported classifier has no SciPy.

        rows = [{columns[s]: w for s, w in self.weights(text).items() if s in columns} for text in texts]
        places = [i for i, row in enumerate(rows) for _ in row], [column for row in rows for column in row]
        values = [weight for row in rows for weight in row.values()]
        return csr_array((values, places), shape=(len(texts), len(columns)), dtype="float32")
