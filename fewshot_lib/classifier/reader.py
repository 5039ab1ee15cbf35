"""How the classifier reads a text whole: it cuts it into pieces that the encoder can hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median
from typing import Self

from fewshot_lib.classifier.language import foreign_language
from fewshot_lib.classifier.mail import newest_message
from fewshot_lib.classifier.pieces import SHORT_TEXT, even_cuts, sentence_cuts
from fewshot_lib.models.tokenizer import Piece, PieceTokenizer, Tokenized

MAX_TOKENS = 128  # Of a piece.


@dataclass(frozen=True, eq=False)
class Message:
    """What is read of a text."""

    text: str
    pieces: list[Piece]  # A short text is one.
    unreadable: bool  # Whether it has no tokens, mostly unknown ones, or another language.


@dataclass(frozen=True)
class Reader:
    tokenizer: PieceTokenizer
    by_sentence: bool = False  # Whether a long text is cut into sentences, or into pieces as long as can be.
    newest_only: bool = True  # Whether an e-mail is read without its quotes and signature.
    languages: Sequence[str] | None = None  # Those that the encoder reads, if they are known.

    def suited_to(self, examples: Sequence[str]) -> Self:
        """A reader whose pieces are like the examples: sentences if those are short, or there are none."""
        starts = (self.tokenizer.starts([self.own_words(text)])[0] for text in examples)
        return replace(self, by_sentence=not examples or median(map(len, starts)) <= SHORT_TEXT)

    def own_words(self, text: str) -> str:
        return newest_message(text) if self.newest_only else text

    def read(self, texts: Sequence[str]) -> list[Message]:
        texts = [self.own_words(text) for text in texts]
        messages = []
        for text, tokens in zip(texts, self.tokenizer.tokenize(texts), strict=True):
            cuts = pairwise(self._cuts(text, tokens))
            pieces = [self.tokenizer.piece(tokens.ids[start:end]) for start, end in cuts]
            messages.append(Message(text, pieces, self._is_unreadable(text, tokens)))
        return messages

    def words(self, message: Message) -> list[tuple[str, list[int]]]:
        """Each word, with its tokens' positions among those of all the pieces, end to end."""
        [tokens] = self.tokenizer.tokenize([message.text])
        return self.tokenizer.words(message.text, self._cuts(message.text, tokens))

    def _cuts(self, text: str, tokens: Tokenized) -> list[int]:
        room = self.tokenizer.room
        return sentence_cuts(text, tokens.spans, room) if self.by_sentence else even_cuts(tokens.spans, room)

    def _is_unreadable(self, text: str, tokens: Tokenized) -> bool:
        if not tokens.ids or 2 * sum(token == self.tokenizer.unknown_id for token in tokens.ids) > len(
            tokens.ids
        ):
            return True
        return bool(self.languages and foreign_language(text, self.languages))
