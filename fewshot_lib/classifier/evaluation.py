"""Scoring a fitted classifier on a labelled sample, and calibrating it on one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.stats import binomtest

from fewshot_lib.classifier.answering import Answerer, in_batches
from fewshot_lib.classifier.calibration_fitting import calibration_error, fit_calibration
from fewshot_lib.classifier.copies import originals, text_keys
from fewshot_lib.classifier.limits import BadExamples
from fewshot_lib.classifier.model import Assessment, Model
from fewshot_lib.classifier.old_formats import Format1Model
from fewshot_lib.classifier.scorer import Outputs
from fewshot_lib.methods.scoring import micro_f1
from fewshot_lib.user_files.labels import some, spelling_key


@dataclass(frozen=True, eq=False)
class Sample:
    """Labelled texts that are new to a model, with its assessment of them."""

    assessment: Assessment
    true: np.ndarray  # [texts, classes], booleans. A label that the model lacks counts as "none of these".
    copies: np.ndarray  # [texts]: how many near copies each stands for, itself included
    left_out: dict[str, int]  # How many texts were no evidence, for each reason.

    @classmethod
    def of(
        cls, model: Model | Format1Model, classes: Sequence[Any], texts: list[str], labels: list[list[Any]]
    ) -> Self:
        true = np.array([[name in own for name in classes] for own in labels], bool).reshape(-1, len(classes))
        original = originals(texts, true)
        reasons = {
            "have no text": np.array([not text.strip() for text in texts], bool),
            "are among the classifier's examples": np.array(
                [bool(text_keys(t) & model.known) for t in texts], bool
            ),
            "are near copies of others": original != np.arange(len(texts)),
        }
        kept, left_out = np.ones(len(texts), bool), {}
        for reason, applies in reasons.items():
            if count := int((kept & applies).sum()):
                left_out[reason] = count
            kept &= ~applies
        if not kept.any():
            found = "".join(f"; {count:,} {reason}" for reason, count in left_out.items())
            raise BadExamples(
                f"no row is left to test on{found}; label some that the classifier has not seen"
            )
        parts = [model.assess(batch) for batch in in_batches(texts[i] for i in np.flatnonzero(kept))]
        return cls(
            _end_to_end(parts), true[kept], np.bincount(original, minlength=len(texts))[kept], left_out
        )

    def calibrating(self, model: Model) -> tuple[Model, Self]:
        """The model with its calibration and evidence from this sample, and the sample as it then scores."""
        kind, fair, outputs = model.kind, ~self.assessment.unreadable, self.assessment.outputs
        if not fair.any():
            raise BadExamples("the encoder can read none of the texts, so they cannot calibrate it")
        targets = np.column_stack([self.true, *[~self.true.any(axis=1)] * kind.has_none]).astype(float)[fair]
        if not kind.several:  # Of a text's several labels, this classifier can give only one.
            targets /= targets.sum(axis=1, keepdims=True).clip(min=1)
        readable = Outputs(outputs.raw[fair], outputs.nearness[fair])
        calibration = fit_calibration(readable, targets, targets.sum(axis=0), model.calibration.exclusion)
        probabilities = kind.without_none(calibration.probabilities(outputs))
        evidence = kind.evidence(probabilities[fair], readable.nearness, self.true[fair])
        calibrated = replace(
            model, calibration=calibration, evidence=replace(evidence, copies=self.copies[fair])
        )
        return calibrated, replace(self, assessment=replace(self.assessment, probabilities=probabilities))

    def scores(self, answerer: Answerer) -> dict[str, Any]:
        """What `FewShotClassifier.evaluate` returns."""
        kind, true, probabilities = answerer.model.kind, self.true, self.assessment.probabilities
        answers = answerer.of_assessment(self.assessment, np.ones(len(true), bool))
        readable, accepted = np.array([(answer.readable, answer.accepted) for answer in answers]).T
        chosen = kind.choose(probabilities)
        right = (chosen == true).all(axis=1)
        everything = np.ones(len(true), bool)
        labelled = accepted & chosen.any(axis=1)
        result: dict[str, Any] = {
            "rows": len(true),
            "left_out": self.left_out,
            "accuracy": _share(right & readable, everything),
            "micro_f1": micro_f1(chosen & readable[:, None], true) / 100,
            "calibration_error": calibration_error(kind.confidence(probabilities), right),
            "labels": [],
        }
        for name, answered, has in zip(answerer.classes, chosen.T & readable, true.T, strict=True):
            scores = {"label": name, "precision": _share(has, answered), "recall": _share(answered, has)}
            if answerer.cuts:
                scores["routed_right"] = _share(has, answered & accepted)
            result["labels"].append(scores)
        if answerer.cuts:
            result |= {
                "precision": answerer.precision,
                "routed": _share(labelled, everything),
                "routed_right": _share(right, labelled),
            }
        return result


def unknown_labels(labels: list[list[Any]], classes: Sequence[Any]) -> list[Any]:
    """Those that a classifier lacks. Labels that look like a mistake are refused."""
    found, spellings = {label for own in labels for label in own}, {spelling_key(str(c)): c for c in classes}
    unknown = sorted(found - set(classes), key=str)
    for label in unknown:
        if (key := spelling_key(str(label))) in spellings:
            raise BadExamples(
                f"the label {label!r} looks like the classifier's {spellings[key]!r}; spell them alike"
            )
    if len(unknown) == len(found):
        raise BadExamples(f"none of the labels is one of the classifier's, which are {some(classes)}")
    return unknown


def _share(hits: np.ndarray, among: np.ndarray) -> dict[str, Any]:
    """With its exact 95% interval. All three are None if there is nothing to count."""
    count, total = int((hits & among).sum()), int(among.sum())
    low, high = map(float, binomtest(count, total).proportion_ci()) if total else (None, None)
    return {"share": count / total if total else None, "low": low, "high": high, "of": total}


def _end_to_end(parts: list[Assessment]) -> Assessment:
    def joined(owners: Sequence[object], name: str) -> np.ndarray:
        return np.concatenate([getattr(owner, name) for owner in owners])

    outputs = Outputs(*(joined([part.outputs for part in parts], name) for name in ("raw", "nearness")))
    return Assessment(
        joined(parts, "probabilities"), outputs, joined(parts, "unreadable"), joined(parts, "cut")
    )
