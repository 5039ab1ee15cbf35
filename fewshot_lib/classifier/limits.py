"""What the classifier refuses or warns of. The commands check these before they import torch."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from fewshot_lib.errors import UserError
from fewshot_lib.user_files.texts import MAX_TEXT_CHARACTERS

MAX_EXAMPLES = 10_000  # The head for several labels solves a system with one equation for each.
MAX_CHARACTERS = 10_000_000  # Of all the texts that are learned from. Their states take about 1.7 GB.


class BadExamples(ValueError):
    """Examples and names that no classifier can be made from."""


class Caution(UserWarning):
    """Something that the user should know before trusting the answers."""


@contextmanager
def cautions_as_notes(note: Callable[[str], None]) -> Iterator[None]:
    """For a command: the estimator's cautions become notes, and bad examples a user's error."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", Caution)
        try:
            yield
        except BadExamples as error:
            raise UserError(str(error)) from error
    for warning in caught:
        if warning.category is Caution:
            note(str(warning.message))


def checked_texts(X: Iterable[str]) -> list[str]:
    if isinstance(X, str | Mapping) or getattr(X, "ndim", 1) != 1:
        raise ValueError(f"give a list or one column of texts, and not a whole {type(X).__name__}")
    texts = list(X)
    for i, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"text {i} is {text!r}, not a string")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise ValueError(f"text {i} has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}")
    # Half of an emoji, as a cut-off export leaves it, is no character, and the tokenizer refuses it.
    return [text.encode(errors="replace").decode() for text in texts]


def check_precision(precision: float) -> None:
    if not 0 < precision < 1:
        raise UserError(f"a precision of {precision:g} is not between 0 and 1; for 95%, give 0.95")


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_EXAMPLES:
        raise UserError(f"cannot suggest {count:,} rows; choose a count from 1 to {MAX_EXAMPLES:,}")
