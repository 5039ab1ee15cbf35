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

from fewshot_lib.classifier import explaining, self_training
from fewshot_lib.classifier.answering import Answer, Answerer, cannot_read
from fewshot_lib.classifier.encoder_choice import AUTO, MANY_LABELS, choose_encoder
from fewshot_lib.classifier.evaluation import Sample, unknown_labels
from fewshot_lib.classifier.examples import GivenLabels, LabelNames, Task, make_task
from fewshot_lib.classifier.limits import Caution, checked_texts
from fewshot_lib.classifier.model import Model
from fewshot_lib.classifier.old_formats import Format1Model
from fewshot_lib.classifier.reader import MAX_TOKENS
from fewshot_lib.classifier.review import Review
from fewshot_lib.classifier.saving import load_model, save_model
from fewshot_lib.classifier.training import Trainer
from fewshot_lib.errors import UserError
from fewshot_lib.methods.scoring import micro_f1
from fewshot_lib.models.sentence import SentenceEncoder
from fewshot_lib.user_files.labels import some


class FewShotClassifier(ClassifierMixin, BaseEstimator):
    """A sentence encoder with a calibrated linear head, as a scikit-learn estimator.

    `encoder` is a sentence-transformers name or folder; "auto" chooses one for the texts' language and the
    task, and `encoder_` then names it. With `label_names`, each label's name counts as an example of it;
    "auto" does so where the names are words. With `fine_tune`, the encoder is briefly trained on the
    examples; "auto" does so where that helps and takes a few minutes at most. With `progress`, a terminal
    shows a bar during `fit`.
    """

    def __init__(
        self,
        encoder: str = AUTO,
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        tags.classifier_tags.multi_label = True
        tags.target_tags.required = False  # Names alone will do.
        return tags

    @torch.inference_mode(False)  # Fitting takes gradients, whatever the caller has turned off.
    def fit(
        self,
        X: Iterable[str] = (),
        y: Iterable[Any] = (),
        *,
        labels: LabelNames | None = None,
        unlabelled: Iterable[str] = (),
        picked: Iterable[bool] | None = None,
    ) -> Self:
        """`y` has a label for each text, a list of labels for each, or a row of zeros and ones for each.

        `[]` means that no label fits. `labels` names labels that need no example: a list, or a dictionary
        from each to its description. `unlabelled` texts are learned from where examples are so few that this
        helps. `picked` marks examples that were chosen on purpose, as by `suggest`. They are no evidence for
        `route`.
        """
        task, inbox = make_task(X, y, labels, self.label_names, picked), checked_texts(unlabelled)
        trainer = self._trainer(task, inbox)
        if inbox and (reason := self_training.why_not(task)):
            warnings.warn(f"the unlabelled texts are not used: {reason}", Caution, stacklevel=2)
        if unreadable := sum(message.unreadable for message in trainer.messages_of(task.examples)):
            warnings.warn(cannot_read(unreadable, len(task.examples.texts)), Caution, stacklevel=2)
        model, held_out = trainer.train(self.progress)
        self.classes_, self.encoder_ = task.classes, trainer.frozen.encoder.name
        self._model: Model | Format1Model = model
        self._review: Review | None = Review(task, model, held_out)
        return self

    def _trainer(self, task: Task, inbox: list[str]) -> Trainer:
        name = str(self.encoder)
        if name == AUTO:
            texts = [*task.examples.texts, *task.names.texts, *inbox]
            name = choose_encoder(texts, task.kind.several or len(task.classes) >= MANY_LABELS)
        return Trainer(SentenceEncoder(name, self.device, MAX_TOKENS), task, self.fine_tune, inbox)

    def __getstate__(self) -> dict[str, Any]:
        """Like `save`, a pickle leaves out the examples' texts."""
        return {name: None if name == "_review" else value for name, value in super().__getstate__().items()}

    def _fitted(self) -> Model | Format1Model:
        check_is_fitted(self)
        return self._model

    def _answerer(self, precision: float | None) -> Answerer:
        return Answerer(self._fitted(), self.classes_.tolist(), precision)

    def _answers(self, X: Iterable[str], precision: float | None = None) -> list[Answer]:
        answerer = self._answerer(precision)
        answers = list(answerer.answers(checked_texts(X)))
        for message in filter(None, [answerer.shortfall(), *answerer.warnings()]):
            warnings.warn(message, Caution, stacklevel=3)
        return answers

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """[texts, classes], calibrated: of the answers that score 0.7, about 70% are right."""
        rows = [answer.probabilities for answer in self._answers(X)]
        return np.array(rows, float).reshape(len(rows), len(self.classes_))

    def predict(self, X: Iterable[str]) -> Any:
        """A label for each text, or a list or a row, as `fit` had. It is empty only if some were."""
        return self.decide(self.predict_proba(X))

    def decide(self, probabilities: np.ndarray) -> Any:
        """What `predict` answers, given the output of `predict_proba`."""
        kind = self._fitted().kind
        if kind.as_matrix:
            return kind.choose(probabilities).astype(int)
        if kind.as_lists:
            return [self.classes_[chosen].tolist() for chosen in kind.choose(probabilities)]
        return self.classes_[probabilities.argmax(axis=1)]

    def route(self, X: Iterable[str], precision: float = 0.95) -> list[Any]:
        """Like `predict`, but None for each text that a person should look at.

        With 90% confidence, a share `precision` of the other answers are right, if the evidence is a fair
        sample of such texts. Where it is too little to show that, every answer is None, and a warning says
        how many more texts to label. With several labels, an answer is a list.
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
        predicted = [self.classes_[answer.chosen].tolist() for answer in self._answers(X)]
        true = GivenLabels.of(y, len(predicted), self.classes_.tolist()).lists
        both = MultiLabelBinarizer().fit_transform(predicted + true) > 0  # `y` may have new labels.
        weights = 1 if sample_weight is None else np.asarray(sample_weight)
        return micro_f1(both[: len(true)], both[len(true) :], weights) / 100

    def evaluate(
        self, X: Iterable[str], y: Iterable[Any], precision: float | None = None, calibrate: bool = False
    ) -> dict[str, Any]:
        """Scores on labelled texts, overall and for each label, with 95% intervals. See `fewshot evaluate`.

        With `calibrate`, it first takes its probabilities and its evidence for `route` from these texts,
        which must be a random sample. Its own examples are left out, and near copies count once.
        """
        model, texts, classes = self._fitted(), checked_texts(X), self.classes_.tolist()
        if calibrate and isinstance(model, Format1Model):
            raise UserError("a classifier of format 1 cannot be calibrated; fit it again")
        self._answerer(precision)  # It refuses a bad precision before the work.
        labels = GivenLabels.of(y, len(texts), classes).lists
        if unknown := unknown_labels(labels, classes):
            message = f'the classifier does not know {some(unknown)}, so those count as "none of these"'
            warnings.warn(message, Caution, stacklevel=2)
        sample = Sample.of(model, classes, texts, labels)
        if calibrate and isinstance(model, Model):
            self._model, sample = sample.calibrating(model)
        answerer = self._answerer(precision)
        scores = sample.scores(answerer)
        for message in filter(None, [answerer.shortfall(), *answerer.warnings()]):
            warnings.warn(message, Caution, stacklevel=2)
        return scores

    def explain(self, text: str, label: Any = None) -> list[tuple[str, float]]:
        """Each word, with how much more it speaks for `label` than for the average label.

        The label defaults to the likeliest one.
        """
        model, classes = self._fitted(), self.classes_.tolist()
        if label is not None and label not in classes:
            raise ValueError(f"unknown label {label!r}; choose from {classes}")
        [probabilities] = self.predict_proba([text])
        column = probabilities.argmax() if label is None else classes.index(label)
        if isinstance(model, Format1Model):
            words, terms = model.word_terms(text)
        else:
            words, terms = explaining.word_terms(model.reader, model.scorer, checked_texts([text])[0])
            terms = model.kind.without_none(terms)
        return list(zip(words, (terms[:, column] - terms.mean(axis=1)).tolist(), strict=True))

    def cross_validate(self, X: Iterable[str], y: Iterable[Any], folds: int = 5) -> list[float]:
        """Each fold's `score`. Unlike in scikit-learn's function, near copies share a fold and count once."""
        task = make_task(X, y, None, self.label_names)
        trainer, kind = self._trainer(task, []), task.kind
        splitter = (KFold if kind.as_lists else StratifiedKFold)(folds, shuffle=True, random_state=0)
        distinct = np.unique(trainer.original)
        targets = task.examples.targets[distinct]
        results = []
        for _, held_out in splitter.split(targets, targets.argmax(axis=1)):
            true = kind.without_none(targets[held_out]) > 0
            results.append(micro_f1(trainer.answer_unseen(distinct[held_out]), true) / 100)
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
        model, encoder = self._fitted(), Path(self.encoder_)
        settings = {
            "encoder": str(encoder.resolve() if encoder.is_dir() else self.encoder_),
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
        classifier.classes_, classifier.encoder_ = np.array(saved["classes"]), str(classifier.encoder)
        classifier._model, classifier._review = model, None
        return classifier
