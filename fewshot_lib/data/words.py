"""Cutting a text into the words that word vectors and TF-IDF count."""

import re
import unicodedata
from functools import cache
from typing import Literal

WORDS = 256  # How much of a text the papers' methods and their baselines read.

_NUMBER = r"\d+(?:[.,]\d+)*"
_LETTER = r"[^\W\d_]"
_JOINERS = "\u200c\u200d"  # They stand inside words of Persian and of Indian scripts.
_PLAIN_TOKEN = re.compile(f"{_NUMBER}|{_LETTER}+")


def tokenize(text: str) -> list[str]:
    """Lower-case words and numbers, without punctuation.

    Many scripts write vowels as marks on a letter, and a word keeps them. In a script with no spaces, such
    as Chinese, a whole run of letters is one token.
    """
    return _token_pattern(text).findall(text.lower())


def is_token(word: str) -> bool:
    """Whether `tokenize` would keep all of a word, in one piece."""
    return _token_pattern(word).fullmatch(word) is not None


def _token_pattern(text: str) -> re.Pattern[str]:
    return _PLAIN_TOKEN if text.isascii() else _token_with_marks()


@cache
def _token_with_marks(before_marks: str = "") -> re.Pattern[str]:
    """`re` has no class for marks, so they are listed. Unicode's first two planes hold every script's."""
    characters = (chr(code) for code in range(0x20000))
    marks = "".join(character for character in characters if unicodedata.category(character).startswith("M"))
    marks_then_letters = f"{before_marks}[{marks}{_JOINERS}]++{_LETTER}*+"
    return re.compile(f"{_NUMBER}|{_LETTER}++(?:{marks_then_letters})*+")


type KeepsMarks = bool | Literal["all"]


def tokenize_as_saved(text: str, keeps_marks: KeepsMarks) -> list[str]:
    """The words as a saved classifier counted them. `"all"` is `tokenize`.

    The other two exist only so that formats 1 and 2 give the scores that they gave. In format 1, `False`,
    every mark ends a word. In format 2, `True`, a loose mark on a Latin letter does.
    """
    if keeps_marks == "all":
        return tokenize(text)
    not_after_latin = r"(?<![A-Za-z\u00aa-\u024f\u1e00-\u1eff])"
    pattern = _token_with_marks(not_after_latin) if keeps_marks and not text.isascii() else _PLAIN_TOKEN
    return pattern.findall(text.lower())
