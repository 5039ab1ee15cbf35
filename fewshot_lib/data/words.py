"""Cutting a text into the words that word vectors and TF-IDF count."""

import re
import unicodedata
from functools import cache

WORDS = 256  # How much of a text the papers' methods and their baselines read.

_NUMBER = r"\d+(?:[.,]\d+)*"
_LETTER = r"[^\W\d_]"
_LATIN_LETTER = r"[A-Za-z\u00aa-\u024f\u1e00-\u1eff]"
_JOINERS = "\u200c\u200d"  # They stand inside words of Persian and of Indian scripts.
_PLAIN_TOKEN = re.compile(f"{_NUMBER}|{_LETTER}+")


def tokenize(text: str) -> list[str]:
    """Lower-case words and numbers, without punctuation.

    Many scripts write vowels as marks on a letter, and a word keeps them. In a script with no spaces, such
    as Chinese, a whole run of letters is one token.
    """
    return _token_pattern(text).findall(text.lower())


def tokenize_format_1(text: str) -> list[str]:
    """The tokens of a saved classifier of format 1, in which every mark ends a word."""
    return _PLAIN_TOKEN.findall(text.lower())


def is_token(word: str) -> bool:
    """Whether `tokenize` would keep all of a word, in one piece."""
    return _token_pattern(word).fullmatch(word) is not None


def _token_pattern(text: str) -> re.Pattern[str]:
    return _PLAIN_TOKEN if text.isascii() else _token_with_marks()


@cache
def _token_with_marks() -> re.Pattern[str]:
    """`re` has no class for marks, so they are listed. Unicode's first two planes hold those of every script.

    A loose mark on a Latin letter ends a word: records, and saved classifiers of format 2, count words so.
    """
    characters = (chr(code) for code in range(0x20000))
    marks = "".join(character for character in characters if unicodedata.category(character).startswith("M"))
    marks_then_letters = f"(?<!{_LATIN_LETTER})[{marks}{_JOINERS}]++{_LETTER}*+"
    return re.compile(f"{_NUMBER}|{_LETTER}++(?:{marks_then_letters})*+")
