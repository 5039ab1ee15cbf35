"""The work of `fewshot evaluate`: a saved classifier's scores on a labelled table."""

import json
import os
from pathlib import Path
from typing import Any

from tabulate import tabulate

from fewshot_lib.classifier.label_file import TableArguments, check_classifier
from fewshot_lib.classifier.limits import cautions_as_notes, check_precision
from fewshot_lib.errors import UserError
from fewshot_lib.hardware import choose_device
from fewshot_lib.user_files.labels import read_labelled, some


def evaluate_file(
    folder: Path,
    arguments: TableArguments,
    label_column: str = "label",
    precision: float | None = None,
    calibrate: bool = False,
    as_json: bool = False,
) -> str:
    """The scores, as text. With `calibrate`, the classifier in `folder` is changed."""
    check_classifier(folder)
    if precision is not None:
        check_precision(precision)
    if calibrate and not os.access(folder, os.W_OK):
        raise UserError(f"--calibrate changes {folder}, and you cannot write to it; work on a copy")
    path = arguments.path
    labelled = read_labelled(path, arguments.text_column, label_column, encoding=arguments.encoding)
    fair = [
        document for document, picked in zip(labelled.documents, labelled.picked, strict=True) if not picked
    ]
    if not fair:
        raise UserError(
            f"the rows of {path} were picked as typical or doubtful, so they are no fair test; "
            "label a sample from `fewshot suggest --random`"
        )
    if labelled.skipped:
        raise UserError(
            f"{path} has no label in lines {some(labelled.skipped)}, and a sample without hard rows is no "
            "fair test; label them, with [] where none fits"
        )
    notes = list(labelled.notes)
    if picked := sum(labelled.picked):
        notes.append(f"left out rows that were picked as typical or doubtful: {picked:,}")

    from fewshot_lib.classifier.estimator import FewShotClassifier

    classifier = FewShotClassifier.load(folder, choose_device(arguments.device), arguments.encoder)
    classes = {str(label): label for label in classifier.classes_.tolist()}
    labels = [[classes.get(name, name) for name in document.labels] for document in fair]
    with cautions_as_notes(notes.append):
        result = classifier.evaluate([document.text for document in fair], labels, precision, calibrate)
    notes += [f"left out rows that {reason}: {count:,}" for reason, count in result["left_out"].items()]
    if calibrate:
        classifier.save(folder)
        notes.append(f"{folder} now takes its scores and its cuts from this file")
    for message in notes:
        arguments.note(message)
    return json.dumps(result) if as_json else _as_text(result, classifier._fitted().kind.several)


def _as_text(result: dict[str, Any], several: bool) -> str:
    lines = [f"Accuracy on {result['rows']:,} rows, with a 95% interval: {_shown(result['accuracy'])}."]
    if several:
        lines.append(
            f"That counts a row only if all its labels are right. Micro-F1: {result['micro_f1']:.1%}."
        )
    lines.append(f"Calibration error: {100 * result['calibration_error']:.1f} points.")
    headings = {"precision": "precision", "recall": "recall"}
    if "routed" in result:
        lines.append(f"Labelled at a precision of {result['precision']:g}: {_shown(result['routed'])}.")
        lines += [f"Of those, right: {_shown(result['routed_right'])}."] * bool(result["routed_right"]["of"])
        headings["routed_right"] = f"precision at {result['precision']:g}"
    rows = [
        [str(scores["label"]), str(scores["recall"]["of"]), *(_shown(scores[name]) for name in headings)]
        for scores in result["labels"]
    ]
    return "\n".join(
        [*lines, "", tabulate(rows, ["label", "rows", *headings.values()], disable_numparse=True)]
    )


def _shown(share: dict[str, Any]) -> str:
    if not share["of"]:
        return "–"
    return f"{share['share']:.0%} ({100 * share['low']:.0f} to {100 * share['high']:.0f})"
