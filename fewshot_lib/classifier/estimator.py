"""A classifier for your own labels, from a few examples of each or from their names alone."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils.validation import check_is_fitted

from fewshot_lib.classifier import self_training
from fewshot_lib.classifier.answering import Answer, Answerer, cannot_read
from fewshot_lib.classifier.examples import LabelNames, as_list, checked_texts, make_task
from fewshot_lib.classifier.limits import Caution
from fewshot_lib.classifier.model import Model
from fewshot_lib.classifier.old_formats import Format1Model
from fewshot_lib.classifier.reader import Reader
from fewshot_lib.classifier.review import Review
from fewshot_lib.classifier.saving import load_model, save_model
from fewshot_lib.classifier.training import Trainer
from fewshot_lib.methods.scoring import micro_f1
from fewshot_lib.models.pretrained import DEFAULT_ENCODER


class FewShotClassifier(ClassifierMixin, BaseEstimator):
    """A sentence encoder with a calibrated linear head, as a scikit-learn estimator.

    `encoder` is a sentence-transformers name or folder. With `label_names`, each label's name counts as an
    example of it; "auto" does so where the names are words. With `fine_tune`, the encoder is briefly trained
    on the examples; "auto" does so where that helps and takes a few minutes at most. With `progress`, a
    terminal shows a bar during `fit`.
    """

    def __init__(
        self,
        encoder: str = DEFAULT_ENCODER,
        label_names: bool | Literal["auto"] = "auto",
        device: str = "cpu",
        fine_tune: bool | Literal["auto"] = "auto",
        progress: bool = False,
    ) -> None:
        self.encoder = encoder
        self.label_names = label_names
        self.device = device
        self.fine_tune = fine_tune
        self.progress = progress

    @torch.inference_mode(False)  # Fitting takes gradients, whatever the caller has turned off.
    def fit(
        self,
        X: Iterable[str] = (),
        y: Iterable[Any] = (),
        *,
        labels: LabelNames | None = None,
        unlabelled: Iterable[str] = (),
    ) -> Self:
        """`y` has a label for each text, or a list of labels for each; `[]` means that no label fits.

        `labels` names labels that need no example: a list, or a dictionary from each to its description.
        `unlabelled` texts are learned from where examples are so few that this helps.
        """
        task, inbox = make_task(X, y, labels, self.label_names), checked_texts(unlabelled)
        trainer = Trainer(Reader.of(str(self.encoder), self.device), task, self.fine_tune, inbox)
        if inbox and (reason := self_training.why_not(task)):
            warnings.warn(f"the unlabelled texts are not used: {reason}", Caution, stacklevel=2)
        if unreadable := int(trainer.encoded.unreadable[: len(task.examples.texts)].sum()):
            warnings.warn(cannot_read(unreadable, len(task.examples.texts)), Caution, stacklevel=2)
        if trainer.shortened:
            message = f"only the start of {trainer.shortened:,} long examples is learned from, to save memory"
            warnings.warn(message, Caution, stacklevel=2)
        model, held_out = trainer.train(self.progress)
        self.classes_ = task.classes
        self._model: Model | Format1Model = model
        self._review: Review | None = Review(task, model, held_out)
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Like `save`, a pickle leaves out the examples' texts."""
        return {name: None if name == "_review" else value for name, value in super().__getstate__().items()}

    def _fitted(self) -> Model | Format1Model:
        check_is_fitted(self)
        return self._model

    def _answers(self, X: Iterable[str], precision: float | None = None) -> list[Answer]:
        answerer = Answerer(self._fitted(), precision)
        answers = list(answerer.answers(checked_texts(X)))
        for message in filter(None, [answerer.doubt, *answerer.warnings()]):
            warnings.warn(message, Caution, stacklevel=3)
        return answers

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """[texts, classes], calibrated: of the answers that score 0.7, about 70% are right."""
        rows = [answer.probabilities for answer in self._answers(X)]
        return np.array(rows, float).reshape(len(rows), len(self.classes_))

    def predict(self, X: Iterable[str]) -> Any:
        """A label for each text or, if `fit` had lists, a list for each. It is empty only if some were."""
        return self.decide(self.predict_proba(X))

    def decide(self, probabilities: np.ndarray) -> Any:
        """What `predict` answers, given the output of `predict_proba`."""
        kind = self._fitted().kind
        if kind.as_lists:
            return [self.classes_[chosen].tolist() for chosen in kind.choose(probabilities)]
        return self.classes_[probabilities.argmax(axis=1)]

    def route(self, X: Iterable[str], precision: float = 0.95) -> list[Any]:
        """Like `predict`, but None for each text that a person should look at.

        About a share `precision` of the other answers are right, if the texts are like the examples. It
        warns where the examples are too few to show that.
        """
        routed: list[Any] = []
        for answer in self._answers(X, precision):
            labels = self.classes_[answer.chosen].tolist()
            if not answer.accepted:
                routed.append(None)
            else:
                routed.append(labels if self._model.kind.as_lists else labels[0])
        return routed

    def score(self, X: Iterable[str], y: Iterable[Any], sample_weight: Any = None) -> float:
        """Accuracy or, if `fit` had lists, micro-F1."""
        if not self._fitted().kind.as_lists:
            return super().score(X, y, sample_weight)
        predicted, true = self.predict(X), [as_list(labels) for labels in y]
        if len(predicted) != len(true):
            raise ValueError(f"there are {len(predicted)} texts and {len(true)} labels")
        both = MultiLabelBinarizer().fit_transform(predicted + true) > 0  # `y` may have new labels.
        weights = 1 if sample_weight is None else np.asarray(sample_weight)
        return micro_f1(both[: len(true)], both[len(true) :], weights) / 100

    def explain(self, text: str, label: Any = None) -> list[tuple[str, float]]:
        """Each word, with how much more it speaks for `label` than for the average label.

        The label defaults to the likeliest one.
        """
        model, classes = self._fitted(), self.classes_.tolist()
        if label is not None and label not in classes:
            raise ValueError(f"unknown label {label!r}; choose from {classes}")
        [probabilities] = self.predict_proba([text])
        column = probabilities.argmax() if label is None else classes.index(label)
        words, terms = model.word_terms(text)
        return list(zip(words, (terms[:, column] - terms.mean(axis=1)).tolist(), strict=True))

    def cross_validate(self, X: Iterable[str], y: Iterable[Any], folds: int = 5) -> list[float]:
        """Each fold's `score`. It is quicker than scikit-learn's function, which calibrates in every fold."""
        task = make_task(X, y, None, self.label_names)
        trainer = Trainer(Reader.of(str(self.encoder), self.device), task, self.fine_tune)
        splitter = (KFold if task.as_lists else StratifiedKFold)(folds, shuffle=True, random_state=0)
        targets, kind = task.examples.targets, trainer.kind
        results = []
        for _, held_out in splitter.split(targets, targets.argmax(axis=1)):
            chosen = kind.choose(trainer.answer_unseen(held_out))
            true = kind.without_none(targets[held_out])
            results.append(micro_f1(chosen, true > 0) / 100)
        return results

    def report(self, path: str | Path, lines: Iterable[int] | None = None) -> None:
        """Write one HTML page on how the examples fared when `fit` held them out. It quotes some of them.

        It points at an example by its number in `lines`, or else by its position, counted from 0.
        """
        from fewshot_lib.classifier.page import write_page

        self._fitted()
        if self._review is None:
            raise ValueError("a saved classifier keeps no examples to report on; call `report` after `fit`")
        write_page(self._review, Path(path), None if lines is None else list(lines))

    def save(self, folder: str | Path) -> None:
        """Write `folder/classifier.safetensors`. It names the encoder, and holds word stems but no texts."""
        model, encoder = self._fitted(), Path(self.encoder)
        settings = {
            "encoder": str(encoder.resolve() if encoder.is_dir() else self.encoder),
            "label_names": self.label_names,
            "fine_tune": self.fine_tune,
            "classes": self.classes_.tolist(),
        }
        save_model(model, settings, Path(folder))

    @classmethod
    def load(cls, folder: str | Path, device: str = "cpu", encoder: str | None = None) -> Self:
        """The classifier that `save` or `fewshot fit` left in a folder. Give `encoder` if that has moved."""
        model, saved = load_model(Path(folder), encoder and str(encoder), device)
        classifier = cls(
            encoder or saved["encoder"], saved["label_names"], device, saved.get("fine_tune", "auto")
        )
        classifier.classes_ = np.array(saved["classes"])
        classifier._model, classifier._review = model, None
        return classifier
