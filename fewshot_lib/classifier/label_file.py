"""The work of `fewshot predict` and `fewshot suggest`, which each read a table of texts and write a table.

Mistakes in the arguments and the file are found before torch is imported, which takes seconds.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from fewshot_lib.classifier.limits import check_count, check_precision
from fewshot_lib.errors import UserError
from fewshot_lib.hardware import choose_device
from fewshot_lib.models.pretrained import DEFAULT_ENCODER
from fewshot_lib.storage import CLASSIFIER_FILE
from fewshot_lib.user_files.added_columns import column_writer
from fewshot_lib.user_files.label_cells import BETWEEN_LABELS
from fewshot_lib.user_files.rows import WholeTable, read_table
from fewshot_lib.user_files.tables import Note, column_key, ignore
from fewshot_lib.user_files.texts import TextColumns
from fewshot_lib.user_files.writing import Cell, check_destination, check_fits, write_rows_of

if TYPE_CHECKING:
    from fewshot_lib.classifier.answering import Answerer


@dataclass(frozen=True)
class TableArguments:
    """What both commands are told. With no `out`, the table goes to standard output."""

    path: Path
    out: Path | None = None
    text_column: TextColumns = "text"
    encoder: str | None = None
    device: str = "auto"
    note: Note = ignore
    encoding: str | None = None
    force: bool = False  # Whether `out` may replace a file.

    def check_out(self, keeps_workbook: bool = False) -> None:
        """An existing file may hold labels that a person has typed."""
        may_keep_macros = keeps_workbook and self.path.suffix.lower() == ".xlsm"
        check_destination(self.out, [self.path], [".csv", ".xlsx", *[".xlsm"] * may_keep_macros])
        if self.out and self.out.exists() and not self.force:
            raise UserError(f"{self.out} already exists; choose another --out, or add --force to replace it")


def predict_file(
    folder: Path, arguments: TableArguments, keep_columns: bool = False, precision: float | None = None
) -> None:
    """Write a row for each row of the table. A first pass refuses a bad file before any is written."""
    _check_classifier(folder)
    if precision is not None:
        check_precision(precision)
    arguments.check_out(keeps_workbook=keep_columns)
    table = read_table(
        arguments.path,
        arguments.text_column,
        arguments.note,
        keep_blank_rows=keep_columns,
        encoding=arguments.encoding,
    )
    if not keep_columns:
        table = table.only_text()
    notes: list[str] = []  # They wait, so that a refusal is the only line.
    write = column_writer(table, _new_columns(table.header, notes.append), arguments.out, notes.append)

    from fewshot_lib.classifier.answering import Answerer
    from fewshot_lib.classifier.estimator import FewShotClassifier

    classifier = FewShotClassifier.load(folder, choose_device(arguments.device), arguments.encoder)
    answerer = Answerer(classifier._fitted(), precision)
    if answerer.doubt:
        arguments.note(answerer.doubt)

    cells = _answer_cells(table, answerer, classifier.classes_)
    among_rows = arguments.out is None and sys.stdout.isatty()  # Else a terminal shows a bar.
    write(tqdm(cells, total=table.count, unit=" rows", disable=among_rows or None))
    for message in [*notes, *answerer.warnings(), *_tally(answerer, table.count)]:
        arguments.note(message)


def _check_classifier(folder: Path) -> None:
    if not (folder / CLASSIFIER_FILE).is_file():
        raise UserError(f"{folder} holds no classifier; make one with `fewshot fit FILE --out {folder}`")


def _new_columns(header: list[str], note: Note) -> list[str]:
    """`label` and `score`, unless the table has such a column, which is then left as it is."""
    names, taken = ["label", "score"], {column_key(name) for name in header}
    while taken & {column_key(name) for name in names}:
        names = [f"predicted_{name}" for name in names]
    if names[0] != "label":
        note(f"the table has its own label or score, so the answers are in {names[0]} and {names[1]}")
    return names


def _answer_cells(table: WholeTable, answerer: "Answerer", classes: np.ndarray) -> Iterator[list[Cell]]:
    """For each row, its cells in the new columns."""
    texts, ahead = tee(table.texts())  # The answerer reads a batch ahead of the row that is written.
    answers = answerer.answers(filter(None, ahead))
    for text in texts:
        if not text:
            yield ["", ""]
            continue
        answer = next(answers)
        labels = classes[answer.chosen] if answer.accepted else []
        yield [BETWEEN_LABELS.join(map(str, labels)), answer.score]


def _tally(answerer: "Answerer", rows: int) -> Iterator[str]:
    texts, accepted, none = (answerer.counts[name] for name in ("texts", "accepted", "none"))
    if texts < rows:
        yield f"rows with no text, and so no label: {rows - texts:,} of {rows:,}"
    if none:
        yield f'rows that are "none of these", and so have no label: {none:,} of {rows:,}'
    if answerer.precision is not None and texts:
        yield (
            f"labelled {accepted - none:,} of {texts:,} rows ({(accepted - none) / texts:.0%}), and left "
            f"{texts - accepted:,} unsure ones empty"
        )
        if not answerer.doubt:
            yield (
                f"{100 * answerer.precision:g}% is what {answerer.evidence:,} held-out examples lead us to "
                "expect; it holds only if these rows are like the examples"
            )


def suggest_file(arguments: TableArguments, count: int, folder: Path | None = None) -> None:
    """Write the rows most worth labelling, best first, with all their columns."""
    check_count(count)
    if folder:
        _check_classifier(folder)
    arguments.check_out()
    table = read_table(arguments.path, arguments.text_column, arguments.note, encoding=arguments.encoding)
    check_fits(table.rows(), arguments.out)
    texts = list(table.texts())
    if not any(texts):
        raise UserError(f"no row of {arguments.path} has a text, so there is none to suggest")

    from fewshot_lib.classifier.choosing import suggest
    from fewshot_lib.classifier.estimator import FewShotClassifier

    device = choose_device(arguments.device)
    model = FewShotClassifier.load(folder, device, arguments.encoder) if folder else None
    chosen = suggest(
        texts, count, model, encoder=arguments.encoder or DEFAULT_ENCODER, device=device, progress=True
    )
    wanted = set(chosen)
    rows = {position: cells for position, cells in enumerate(table.rows()) if position in wanted}
    write_rows_of(table, (rows[position] for position in chosen), arguments.out, arguments.note)
    if len(chosen) < count:
        arguments.note(
            f"{arguments.path} has only {len(chosen):,} distinct texts left to label, so all are given"
        )
