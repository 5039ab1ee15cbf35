"""The work of `fewshot fit`: from a user's tables to a saved classifier, and a summary of how good it is.

Mistakes in the arguments and the files are found before torch is imported, which takes seconds.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewshot_lib.classifier.encoder_choice import AUTO, describe_choice
from fewshot_lib.classifier.limits import MAX_CHARACTERS, MAX_EXAMPLES, cautions_as_notes
from fewshot_lib.errors import UserError
from fewshot_lib.hardware import choose_device
from fewshot_lib.storage import CLASSIFIER_FILE
from fewshot_lib.user_files.labels import Labelled, read_label_names, read_labelled, some, spelling_key
from fewshot_lib.user_files.rows import read_table
from fewshot_lib.user_files.tables import Note, ignore
from fewshot_lib.user_files.texts import TextColumns
from fewshot_lib.user_files.writing import check_destination, check_folder

if TYPE_CHECKING:
    from fewshot_lib.classifier.review import Review


@dataclass(frozen=True)
class Sources:
    """The files to learn from. There must be examples, labels or both."""

    examples: Path | None
    labels: Path | None = None
    unlabelled: Path | None = None
    text_column: TextColumns = "text"
    label_column: str = "label"
    encoding: str | None = None


def fit_file(
    sources: Sources,
    out: Path,
    report: Path | None = None,
    device: str = "auto",
    note: Note = ignore,
    **settings: Any,
) -> str:
    """Save a classifier in `out`, and return a summary. `settings` are the estimator's."""
    if not (sources.examples or sources.labels):
        raise UserError("there is nothing to learn from; give a FILE of examples, --labels FILE, or both")
    _check_out(out)
    _check_report(report, out, sources)
    notes: list[str] = []  # They wait, so that a refusal is the only line.
    labelled = _read_examples(sources, notes)
    names = (
        read_label_names(sources.labels, notes.append, encoding=sources.encoding) if sources.labels else {}
    )
    _check_labels(sources, labelled, names, notes)
    inbox = _read_inbox(sources, notes)

    from fewshot_lib.classifier.estimator import FewShotClassifier

    documents = labelled.documents
    as_lists = any(len(document.labels) != 1 for document in documents) or labelled.multi_label
    labels = [list(document.labels) if as_lists else document.labels[0] for document in documents]
    classifier = FewShotClassifier(device=choose_device(device), progress=True, **settings)
    texts, picked = [document.text for document in documents], labelled.picked
    if labelled.skipped:
        picked = [True] * len(texts)
        notes.append("rows were passed over in labelling, so the others are no evidence for --precision")
    with cautions_as_notes(notes.append):
        classifier.fit(texts, labels, labels=names, unlabelled=inbox, picked=picked)
    classifier.save(out)
    if classifier.encoder == AUTO:
        notes.append(describe_choice(classifier.encoder_))
    if report:
        classifier.report(report, labelled.lines)
    for message in notes:
        note(message)
    assert classifier._review
    return _summary(classifier._review, out)


def _check_out(out: Path) -> None:
    if out.is_dir() and any(out.iterdir()) and not (out / CLASSIFIER_FILE).is_file():
        raise UserError(f"{out} holds other files and no classifier; give --out a new or empty folder")
    check_folder(out)


def _check_report(report: Path | None, out: Path, sources: Sources) -> None:
    if report is None:
        return
    if report.resolve() == out.resolve():
        raise UserError(f"--report and --out are both {out}; give the report a name of its own")
    folder_is_to_come = not out.exists() and report.resolve().parent == out.resolve()
    if not (folder_is_to_come and report.suffix.lower() == ".html"):
        check_destination(report, [sources.examples, sources.labels, sources.unlabelled], suffixes=(".html",))


def _read_examples(sources: Sources, notes: list[str]) -> Labelled:
    if sources.examples is None:
        return Labelled(documents=[], lines=[], picked=[], skipped=[], multi_label=False, splits={}, notes=[])
    labelled = read_labelled(
        sources.examples, sources.text_column, sources.label_column, encoding=sources.encoding
    )
    if (count := len(labelled.documents)) > MAX_EXAMPLES:
        raise UserError(
            f"{sources.examples} has {count:,} examples; take a sample of {MAX_EXAMPLES:,} or fewer"
        )
    if (size := sum(len(document.text) for document in labelled.documents)) > MAX_CHARACTERS:
        raise UserError(
            f"the examples of {sources.examples} have {size:,} characters; "
            f"keep fewer, with {MAX_CHARACTERS:,} at most"
        )
    notes += labelled.notes
    return labelled


def _check_labels(sources: Sources, labelled: Labelled, names: dict[str, str], notes: list[str]) -> None:
    lines: dict[str, int] = {}  # Where each label of the examples first stands.
    for document, line in zip(labelled.documents, labelled.lines, strict=True):
        for label in document.labels:
            lines.setdefault(label, line)
    unlisted = [label for label in lines if label not in names] if names else []
    if unlisted and len(unlisted) == len(lines) and all(label.isdigit() for label in unlisted):
        raise UserError(
            f"the labels of {sources.examples} are numbers, and {sources.labels} lists none of them; write "
            "the names in the label column, or start each line of the list with its number and a tab"
        )
    for label in unlisted:
        if twin := {spelling_key(name): name for name in names}.get(spelling_key(label)):
            raise UserError(
                f"{sources.examples}, line {lines[label]}: the label {label!r} looks like {twin!r} in "
                f"{sources.labels}; spell them alike, or rename one"
            )
    found = list(lines | names)
    has_none = any(not document.labels for document in labelled.documents)
    if len(found) + has_none < 2:
        reasons = "".join(f" ({each})" for each in labelled.notes)
        where = sources.examples or sources.labels
        raise UserError(f"a classifier needs 2 labels, and {where} has {found}{reasons}; add examples")
    if unlisted:
        notes.append(f"kept labels that {sources.labels} does not list: {some(unlisted)}")


def _read_inbox(sources: Sources, notes: list[str]) -> list[str]:
    if sources.unlabelled is None:
        return []
    table = read_table(sources.unlabelled, sources.text_column, notes.append, encoding=sources.encoding)
    texts = list(table.texts())
    if not any(texts):
        raise UserError(f"{sources.unlabelled} has no text to learn from; leave out --unlabelled")
    return texts


def _summary(review: "Review", out: Path) -> str:
    """What was saved, and its score on held-out examples beside what it takes to beat a constant answer."""
    task = review.task
    kind = "several a text" if task.kind.several else "one a text"
    lines = [f"Saved {out}: {len(task.examples.texts):,} examples of {len(task.classes)} labels, {kind}."]
    names = [*map(str, task.classes), *["[]"] * task.kind.has_none]
    counts = zip(names, task.examples.targets.sum(axis=0), strict=True)
    lines.append(f"Examples: {', '.join(f'{name!r} {count:,.0f}' for name, count in counts)}.")
    if not len(review.right):
        labels = some(review.untested())
        lines.append(f"No estimate: cross-validation needs 2 examples of a label; add some of {labels}.")
        return "\n".join(lines)
    folds = review.fold_scores()
    lines.append(
        f"Cross-validated {review.metric}: {review.score():.1%} "
        f"({len(folds)} folds, from {min(folds):.1%} to {max(folds):.1%}). "
        f"Always answering the commonest label scores {review.constant_score():.1%}."
    )
    if (evidence := len(review.model.evidence)) < len(task.examples.texts):
        lines.append(f"Evidence for --precision: {evidence:,} rows, without near copies and picked ones.")
    if untested := review.untested():
        lines.append(f"No estimate for {some(untested)}: cross-validation needs 2 examples of a label.")
    return "\n".join(lines)
