"""What a classifier learns from: a user's texts, labels and label names, checked and put in arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from fewshot_lib.classifier.limits import MAX_EXAMPLES, BadExamples
from fewshot_lib.data.words import tokenize
from fewshot_lib.methods.closed_form import name_as_text

_WEIGHT_OF_A_NAME = 2.0  # A name is nearer to its label's centre than most examples are.

type LabelNames = Mapping[Any, str] | Iterable[Any]  # Labels, or a description for each label.


@dataclass(frozen=True, eq=False)
class WeightedExamples:
    """Texts to learn from. `targets` [texts, columns] is 0 or 1, and a text counts `weights` [texts] times.

    There is a column for each label and, if some text has no label, a last one for "none of these".
    """

    texts: list[str]
    targets: np.ndarray
    weights: np.ndarray

    def take(self, positions: np.ndarray) -> Self:
        texts = [self.texts[i] for i in positions]
        return replace(self, texts=texts, targets=self.targets[positions], weights=self.weights[positions])

    def __add__(self, other: "WeightedExamples") -> "WeightedExamples":
        targets = np.concatenate([self.targets, other.targets])
        return WeightedExamples(
            self.texts + other.texts, targets, np.concatenate([self.weights, other.weights])
        )


@dataclass(frozen=True, eq=False)
class Task:
    classes: np.ndarray
    examples: WeightedExamples  # The user's labelled texts. Only these are ever held out.
    names: WeightedExamples  # The labels' names and descriptions, as texts.
    as_lists: bool  # Whether the labels came as a list for each text, and so go back as lists.
    several: bool  # Whether a text may have several labels.
    has_none: bool  # Whether some text has no label.


def checked_texts(X: Iterable[str]) -> list[str]:
    if isinstance(X, str | Mapping) or getattr(X, "ndim", 1) != 1:
        raise ValueError(f"give a list or one column of texts, and not a whole {type(X).__name__}")
    texts = list(X)
    for i, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"text {i} is {text!r}, not a string")
    # Half of an emoji, as a cut-off export leaves it, is no character, and the tokenizer refuses it.
    return [text.encode(errors="replace").decode() for text in texts]


def make_task(
    X: Iterable[str], y: Iterable[Any], labels: LabelNames | None, label_names: bool | Literal["auto"]
) -> Task:
    texts, given = checked_texts(X), list(y)
    if len(texts) != len(given):
        raise BadExamples(f"there are {len(texts)} texts and {len(given)} labels")
    if len(texts) > MAX_EXAMPLES:
        raise BadExamples(f"there are {len(texts):,} examples; give at most {MAX_EXAMPLES:,}")
    as_lists = any(_is_list(each) for each in given)
    labels_of_texts = _label_lists(given, as_lists)
    descriptions = _descriptions(labels)

    classes = np.unique([*(label for own in labels_of_texts for label in own), *descriptions])
    has_none = not all(labels_of_texts)
    if len(classes) + has_none < 2:
        raise BadExamples("give examples or names of at least two labels")
    targets = np.zeros((len(texts), len(classes) + has_none), np.float32)
    for row, own in zip(targets, labels_of_texts, strict=True):
        columns = _columns(classes, own) if own else -1
        row[columns] = 1

    examples = WeightedExamples(texts, targets, np.ones(len(texts), np.float32))
    described = dict(zip(_columns(classes, list(descriptions)), descriptions.values(), strict=True))
    names = _names(classes, described, label_names, width=targets.shape[1])
    untaught = (examples + names).targets.sum(axis=0) == 0
    if untaught.any():
        raise BadExamples(
            f"the label {classes.tolist()[untaught.argmax()]!r} has no example, and its name is not used; "
            "give it an example or a description"
        )
    # Lists allow several labels, unless they are there only so that some can be empty.
    several = any(len(set(own)) > 1 for own in labels_of_texts) or (as_lists and not has_none)
    return Task(classes, examples, names, as_lists, several, has_none)


def _is_list(labels: Any) -> bool:
    return isinstance(labels, list | tuple | set | np.ndarray)


def as_list(labels: Any) -> list[Any]:
    """A text's labels, whether they came as a list or as one label."""
    return list(labels) if _is_list(labels) else [labels]


def _label_lists(given: list[Any], as_lists: bool) -> list[list[Any]]:
    lists = [as_list(each) for each in given]
    for i, own in enumerate(lists):
        if any(pd.isna(label) or not str(label).strip() for label in own):
            raise BadExamples(f"text {i} has no label; leave it out, or give it [] if no label fits it")
    only_zeros_and_ones = {label for own in lists for label in own} <= {0, 1}
    if as_lists and only_zeros_and_ones and any(len(own) > 1 for own in lists):
        raise BadExamples("give each text a list of its labels, not a row of zeros and ones")
    return lists


def _descriptions(labels: LabelNames | None) -> dict[Any, str]:
    if isinstance(labels, str):
        raise BadExamples("give `labels` as a list of names, or a dictionary from name to description")
    if labels is None:
        return {}
    return dict(labels) if isinstance(labels, Mapping) else dict.fromkeys(labels, "")


def _columns(classes: np.ndarray, labels: list[Any]) -> list[int]:
    return np.searchsorted(classes, np.array(labels).astype(classes.dtype)).tolist()


def _names(
    classes: np.ndarray, described: Mapping[int, str], label_names: bool | Literal["auto"], width: int
) -> WeightedExamples:
    """A description always counts as an example of its label, and a name does if `label_names` says so."""
    if label_names not in (True, False, "auto"):
        raise ValueError(f"label_names is {label_names!r}; choose from True, False and 'auto'")
    names = [name_as_text(str(label)) for label in classes]
    use_names = _are_words(names) if label_names == "auto" else label_names
    pairs = list(enumerate(names)) if use_names else []
    pairs += [(column, description) for column, description in described.items() if description]
    targets = np.eye(width, dtype=np.float32)[[column for column, _ in pairs]]
    return WeightedExamples(
        [text for _, text in pairs], targets, np.full(len(pairs), _WEIGHT_OF_A_NAME, np.float32)
    )


def _are_words(names: Sequence[str]) -> bool:
    """Whether most names have a word of their own, unlike `007`, `B`, or `class 1` beside `class 2`."""
    wordings = {tuple(word for word in tokenize(name) if _is_word(word)) for name in names}
    return len(wordings - {()}) > len(names) / 2


def _is_word(token: str) -> bool:
    shortest = 3 if token.isascii() else 2  # Two characters make a word in Chinese.
    return len(token) >= shortest and not token[0].isdigit()
