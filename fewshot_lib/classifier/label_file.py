"""The work of `fewshot predict` and `fewshot suggest`, which each read a table of texts and write a table.

Mistakes in the arguments and the file are found before torch is imported, which takes seconds.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from fewshot_lib.classifier.encoder_choice import AUTO, choose_encoder, describe_choice
from fewshot_lib.classifier.limits import check_count, check_precision
from fewshot_lib.errors import UserError
from fewshot_lib.hardware import choose_device
from fewshot_lib.storage import CLASSIFIER_FILE
from fewshot_lib.user_files.added_columns import column_writer
from fewshot_lib.user_files.labels import DOUBTFUL, MAX_LABELS, PICKED_COLUMN, RANDOM, TYPICAL
from fewshot_lib.user_files.rows import read_table
from fewshot_lib.user_files.tables import Note, column_key, ignore
from fewshot_lib.user_files.texts import TextColumns
from fewshot_lib.user_files.writing import check_destination, check_fits, write_rows_of


@dataclass(frozen=True)
class TableArguments:
    """What the commands that read a table are told. With no `out`, the table goes to standard output."""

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
    folder: Path,
    arguments: TableArguments,
    keep_columns: bool = False,
    precision: float | None = None,
    top: int = 0,
) -> None:
    """Write a row for each row of the table. A first pass refuses a bad file before any is written."""
    check_classifier(folder)
    if precision is not None:
        check_precision(precision)
    if not 0 <= top <= MAX_LABELS:
        raise UserError(f"cannot give the top {top:,} labels; choose a number from 1 to {MAX_LABELS:,}")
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
    write = column_writer(table, _new_columns(table.header, top, notes.append), arguments.out, notes.append)

    from fewshot_lib.classifier.answer_cells import answer_cells, tally
    from fewshot_lib.classifier.estimator import FewShotClassifier

    classifier = FewShotClassifier.load(folder, choose_device(arguments.device), arguments.encoder)
    answerer = classifier._answerer(precision)
    cells = answer_cells(table.texts(), answerer, top)
    among_rows = arguments.out is None and sys.stdout.isatty()  # Else a terminal shows a bar.
    write(tqdm(cells, total=table.count, unit=" rows", disable=among_rows or None))
    for message in [*notes, *tally(answerer, table.count)]:
        arguments.note(message)


def check_classifier(folder: Path) -> None:
    if not (folder / CLASSIFIER_FILE).is_file():
        raise UserError(f"{folder} holds no classifier; make one with `fewshot fit FILE --out {folder}`")


def _new_columns(header: list[str], top: int, note: Note) -> list[str]:
    """`label` and `score`, unless the table has such a column, which is then left as it is."""
    names = [
        "label",
        "score",
        *(f"{name}_{rank}" for rank in range(1, top + 1) for name in ("label", "score")),
    ]
    taken = {column_key(name) for name in header}
    while taken & {column_key(name) for name in names}:
        names = [f"predicted_{name}" for name in names]
    if names[0] != "label":
        note(f"the table has its own label or score, so the answers are in {names[0]} and {names[1]}")
    return names


def suggest_file(
    arguments: TableArguments, count: int, folder: Path | None = None, random: bool = False
) -> None:
    """Write the rows most worth labelling, best first, with all their columns and how they were picked."""
    check_count(count)
    if folder:
        check_classifier(folder)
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
    encoder = arguments.encoder or AUTO
    if encoder == AUTO and not (model or random):
        encoder = choose_encoder(texts, fine_grained=True)
        arguments.note(describe_choice(encoder))
    chosen = suggest(texts, count, model, random=random, encoder=encoder, device=device, progress=True)
    is_fair = random or len(chosen) < count  # All the rows that are left are a fair sample of them.
    picked_as = RANDOM if is_fair else DOUBTFUL if model else TYPICAL
    wanted = set(chosen)
    rows = {position: cells for position, cells in enumerate(table.rows()) if position in wanted}
    keys = [column_key(name) for name in table.header]
    added = [] if column_key(PICKED_COLUMN) in keys else [PICKED_COLUMN]
    for cells in rows.values():
        if added:
            cells.append(picked_as)
        else:  # These rows were suggested before.
            cells[keys.index(column_key(PICKED_COLUMN))] = picked_as
    write_rows_of(table, (rows[position] for position in chosen), arguments.out, arguments.note, added)
    if len(chosen) < count:
        arguments.note(
            f"{arguments.path} has only {len(chosen):,} distinct texts left to label, so all are given"
        )
