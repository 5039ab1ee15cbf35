"""The work of `fewshot evaluate`: a saved classifier's scores on a labelled table."""

import json
import os
from pathlib import Path
from typing import Any

from tabulate import tabulate

from fewshot_lib.classifier.label_file import TableArguments, check_classifier
from fewshot_lib.classifier.limits import BadExamples, check_precision
from fewshot_lib.errors import UserError
from fewshot_lib.hardware import choose_device
from fewshot_lib.user_files.labels import Labelled, read_labelled, some, spelling_key
from fewshot_lib.user_files.tables import Note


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
    notes = list(labelled.notes)
    if picked := sum(labelled.picked):
        notes.append(f"left out {picked:,} rows that were picked as typical or doubtful")

    from fewshot_lib.classifier.estimator import FewShotClassifier

    classifier = FewShotClassifier.load(folder, choose_device(arguments.device), arguments.encoder)
    classes = {str(label): label for label in classifier.classes_.tolist()}
    _check_labels(path, labelled, classes, notes.append)
    labels = [[classes[name] for name in document.labels if name in classes] for document in fair]
    try:
        result = classifier.evaluate([document.text for document in fair], labels, precision, calibrate)
    except BadExamples as error:
        raise UserError(f"{path}: {error}") from error
    notes += [f"left out {count:,} rows that {reason}" for reason, count in result["left_out"].items()]
    if calibrate:
        classifier.save(folder)
        notes.append(f"{folder} now takes its scores and its cuts from these {result['rows']:,} rows")
    for message in filter(None, [*notes, classifier._answerer(precision).shortfall()]):
        arguments.note(message)
    return json.dumps(result) if as_json else _as_text(result, classifier._fitted().kind.several)


def _check_labels(path: Path, labelled: Labelled, classes: dict[str, Any], note: Note) -> None:
    found = {label for document in labelled.documents for label in document.labels}
    new, spellings = sorted(found - classes.keys()), {spelling_key(name): name for name in classes}
    for label in new:
        if twin := spellings.get(spelling_key(label)):
            raise UserError(f"{path} has the label {label!r}, and the classifier {twin!r}; spell them alike")
    if len(new) == len(found):
        raise UserError(f"{path} has none of the classifier's labels, which are {some(list(classes))}")
    if new:
        note(f'the classifier does not know {some(new)}, so those count as "none of these"')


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
        headings["routed_right"] = "labelled and right"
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
