"""From a text to the pieces that a sentence encoder reads. It needs no torch, so an export can carry it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from tokenizers import Tokenizer

type Piece = tuple[int, ...]  # Tokens that the encoder reads at once, with its marks and its prompt.


@dataclass(frozen=True, eq=False)
class Tokenized:
    """A text's own tokens: their ids, their places in the text, and the number of each one's word."""

    ids: list[int]
    spans: list[tuple[int, int]]
    words: list[int]


@dataclass(frozen=True, eq=False)
class PieceTokenizer:
    """`prompt` goes before every text. A piece has `max_tokens` at most, with the prompt and the marks."""

    backend: Tokenizer  # It must neither cut nor pad.
    prompt: str
    max_tokens: int
    unknown_id: int | None

    @cached_property
    def _prompt_ids(self) -> list[int]:
        return self.backend.encode(self.prompt.rstrip(" "), add_special_tokens=False).ids

    @cached_property
    def frame(self) -> tuple[list[int], list[int]]:
        """The tokens before a text's own, which are a mark and the prompt, and the mark after them."""
        probe = self.backend.encode("a")
        own = [position for position, is_mark in enumerate(probe.special_tokens_mask) if not is_mark]
        return probe.ids[: own[0]] + self._prompt_ids, probe.ids[own[-1] + 1 :]

    @cached_property
    def room(self) -> int:
        """How many of a text's own tokens fit in a piece."""
        return max(1, self.max_tokens - sum(map(len, self.frame)))

    def tokenize(self, texts: Sequence[str]) -> list[Tokenized]:
        """Whole texts, however long. A word's tokens can depend on what precedes it, so on the prompt too."""
        first, shift = len(self._prompt_ids), len(self.prompt)
        tokenized = []
        for tokens in self.backend.encode_batch(
            [self.prompt + text for text in texts], add_special_tokens=False
        ):
            spans = [(max(0, start - shift), end - shift) for start, end in tokens.offsets[first:]]
            tokenized.append(Tokenized(tokens.ids[first:], spans, tokens.word_ids[first:]))
        return tokenized

    def piece(self, ids: Sequence[int]) -> Piece:
        before, after = self.frame
        return (*before, *ids[: self.room], *after)

    def starts(self, texts: Sequence[str]) -> list[Piece]:
        """As much of each text as one piece can hold."""
        return [self.piece(tokens.ids) for tokens in self.tokenize(texts)]

    def words(self, text: str, cuts: Sequence[int] | None = None) -> list[tuple[str, list[int]]]:
        """Each word that is read, with its tokens' positions among those of the pieces, laid end to end.

        `cuts` has the token that each piece starts with, and then the end. By default only the start is read.
        """
        [tokens] = self.tokenize([text])
        cuts = cuts or [0, min(self.room, len(tokens.ids))]
        before, after = map(len, self.frame)
        own: dict[int, list[int]] = defaultdict(list)
        positions = []
        for number, (start, end) in enumerate(pairwise(cuts)):
            for token in range(start, end):
                own[tokens.words[token]].append(token)
                positions.append(token + before + number * (before + after))
        return [
            (text[tokens.spans[word[0]][0] : tokens.spans[word[-1]][1]], [positions[token] for token in word])
            for word in own.values()
        ]
