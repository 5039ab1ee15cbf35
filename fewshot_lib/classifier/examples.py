"""What a classifier learns from: a user's texts, labels and label names, checked and put in arrays."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.exceptions import DataConversionWarning

from fewshot_lib.classifier.limits import MAX_CHARACTERS, MAX_EXAMPLES, BadExamples, checked_texts
from fewshot_lib.classifier.model import AnswerKind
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
    picked: np.ndarray  # [examples]: whether it was chosen on purpose, and so is no evidence of precision
    kind: AnswerKind


@dataclass(frozen=True)
class GivenLabels:
    """`y`, in whichever form it came."""

    lists: list[list[Any]]  # Each text's labels.
    as_lists: bool  # Whether some came as a list or as a row, and so all go back that way.
    columns: list[Any] | None = None  # The labels of an indicator matrix.

    @classmethod
    def of(cls, y: Any, texts: int, columns: Sequence[Any] | None = None) -> Self:
        """`columns` names those of an indicator matrix that has no names of its own."""
        names = list(y.columns) if isinstance(y, pd.DataFrame) else columns
        y = y.toarray() if issparse(y) else y.to_numpy() if isinstance(y, pd.DataFrame) else y
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            warnings.warn("y is a column, and is read as a list", DataConversionWarning, stacklevel=4)
            y = y[:, 0]
        given = list(y)
        if len(given) != texts:
            raise BadExamples(f"there are {texts} texts and {len(given)} labels")
        lists = [list(each) if _is_list(each) else [each] for each in given]
        for i, own in enumerate(lists):
            if any(pd.isna(label) or not str(label).strip() for label in own):
                raise BadExamples(f"text {i} has no label; leave it out, or give it [] if no label fits it")
        widths = set(map(len, lists))
        if len(widths) == 1 and min(widths) > 1 and {label for own in lists for label in own} <= {0, 1}:
            names = list(range(min(widths)) if names is None else names)
            return cls(
                [[name for name, has in zip(names, row, strict=True) if has] for row in lists], True, names
            )
        return cls(lists, any(map(_is_list, given)))


def make_task(
    X: Iterable[str],
    y: Any,
    labels: LabelNames | None,
    label_names: bool | Literal["auto"],
    picked: Iterable[bool] | None = None,
) -> Task:
    texts = checked_texts(X)
    _check_size(texts)
    given, descriptions = GivenLabels.of(y, len(texts)), _descriptions(labels)
    labels_of_texts, as_matrix = given.lists, given.columns is not None
    were_picked = np.zeros(len(texts), bool) if picked is None else np.array(list(picked), bool)
    if were_picked.shape != (len(texts),):
        raise BadExamples(f"give `picked` as True or False for each of the {len(texts)} texts")

    found = [*(label for own in labels_of_texts for label in own), *descriptions]
    classes = np.array(given.columns) if as_matrix else np.unique(found)
    if as_matrix and (strays := descriptions.keys() - set(classes.tolist())):
        raise BadExamples(f"`labels` has {strays.pop()!r}, which is no column of the matrix `y`")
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
    if untaught.any() and not as_matrix:  # A fold of a matrix may well have an empty column.
        raise BadExamples(
            f"the label {classes.tolist()[untaught.argmax()]!r} has no example, and its name is not used; "
            "give it an example or a description"
        )
    # Lists allow several labels, unless they are there only so that some can be empty.
    several = any(len(set(own)) > 1 for own in labels_of_texts) or (given.as_lists and not has_none)
    kind = AnswerKind(given.as_lists, several or as_matrix, has_none, as_matrix)
    return Task(classes, examples, names, were_picked, kind)


def _check_size(texts: list[str]) -> None:
    if len(texts) > MAX_EXAMPLES:
        raise BadExamples(f"there are {len(texts):,} examples; give at most {MAX_EXAMPLES:,}")
    if (size := sum(map(len, texts))) > MAX_CHARACTERS:
        raise BadExamples(
            f"the examples have {size:,} characters; give fewer, with {MAX_CHARACTERS:,} at most"
        )


def _is_list(labels: Any) -> bool:
    return isinstance(labels, list | tuple | set | np.ndarray)


def _descriptions(labels: LabelNames | None) -> dict[Any, str]:
    if isinstance(labels, str):
        raise BadExamples("give `labels` as a list of names, or a dictionary from name to description")
    if labels is None:
        return {}
    return dict(labels) if isinstance(labels, Mapping) else dict.fromkeys(labels, "")


def _columns(classes: np.ndarray, labels: list[Any]) -> list[int]:
    return [int(np.argmax(classes == label)) for label in np.array(labels).astype(classes.dtype)]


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
