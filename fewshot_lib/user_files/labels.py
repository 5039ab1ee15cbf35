"""The labelled documents of a user's table, and an account of the rows that were left out."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fewshot_lib.data.corpus import Document
from fewshot_lib.data.draw import same_text
from fewshot_lib.errors import UserError
from fewshot_lib.user_files.decoding import open_text
from fewshot_lib.user_files.label_cells import BETWEEN_LABELS, label_name, labels_in
from fewshot_lib.user_files.rows import check_file, open_table, read_rows, select_cells
from fewshot_lib.user_files.tables import (
    FileRow,
    NoHeader,
    Note,
    Wanted,
    column_key,
    find_column,
    find_columns,
    ignore,
)
from fewshot_lib.user_files.texts import TextCells, TextColumns, column_names

MAX_ROWS = 200_000
MAX_LABELS = 1_000
PICKED_COLUMN = "picked_as"  # `suggest` notes there how it chose a row.
TYPICAL, DOUBTFUL, RANDOM = "typical", "doubtful", "random"
_FEW_SKIPPED = 0.01  # So small a share of rows cannot move a precision by much.
_AUTOCORRECTED = str.maketrans("‘’“”–—", "''\"\"--")


@dataclass(frozen=True)
class Labelled:
    """Distinct documents. Ids count them, so a title or an empty row changes nothing."""

    documents: list[Document]  # One whose cell says `[]` has no labels.
    lines: list[int]  # Where each document first stands in the file.
    picked: list[bool]  # Whether each was chosen on purpose, and so is no fair sample.
    skipped: list[int]  # Lines that were passed over in labelling, if they are enough to bias the others.
    multi_label: bool
    splits: dict[str, dict[str, int]]  # For each label: its values in the `split` column, and their lines.
    notes: list[str]


@dataclass(frozen=True)
class _Example:
    line: int
    text: str
    labels: list[str]


def some(values: Sequence[object]) -> str:
    """The start of a list, for a message."""
    shown = ", ".join(repr(value) for value in values[:5])
    return f"{shown} and {len(values) - 5} more" if len(values) > 5 else shown


def read_labelled(
    path: Path,
    text_column: TextColumns = "text",
    label_column: str = "label",
    *,
    keep_no_label: bool = True,
    encoding: str | None = None,
) -> Labelled:
    """A row with an empty label cell is left out. One that says `[]` is kept, unless told otherwise."""
    notes: list[str] = []
    examples: list[_Example] = []
    picked: set[str] = set()
    blank, last_fair = list[int](), 0  # Lines of rows that were not picked.
    splits: dict[str, dict[str, int]] = defaultdict(dict)
    left_out: dict[str, list[int]] = defaultdict(list)  # The lines, for each reason.
    for line, (text, split, picked_as, *cells) in _example_rows(
        path, text_column, label_column, notes.append, encoding
    ):
        labels = labels_in(cells, f"{path}, line {line}")
        if not text:
            left_out["with no text"].append(line)
            continue
        if picked_as.lower() in (TYPICAL, DOUBTFUL):
            picked.add(same_text(text))
        elif labels is None:
            blank.append(line)
        else:
            last_fair = line
        if labels is None or not (labels or keep_no_label):
            left_out["with no label"].append(line)
            continue
        examples.append(_Example(line, text, labels))
        for label in labels:
            splits[label].setdefault(split, line)
        if len(examples) > MAX_ROWS:
            raise UserError(f"{path} has more than {MAX_ROWS:,} labelled rows; take a sample")
        if len(splits) > MAX_LABELS:
            raise UserError(f"{path} has more than {MAX_LABELS:,} labels; is {label_column!r} their column?")
    if not splits:
        names = " + ".join(map(repr, column_names(text_column)))
        raise UserError(f"no row of {path} has both {names} and {label_column!r}; fill some in")

    first_lines = {label: min(lines.values()) for label, lines in splits.items()}
    _check_not_one_hot(path, examples)
    _check_spelling(path, first_lines)
    _check_not_joined(path, first_lines)
    notes += _swallowed_rows(examples, first_lines)

    multi_label = any(len(set(example.labels)) > 1 for example in examples)
    distinct = _merge_copies(examples, multi_label, left_out)
    for reason, lines in left_out.items():
        notes.append(f"left out {'line' if len(lines) == 1 else 'lines'} {some(sorted(lines))}, {reason}")
    documents = [Document(f"{i:06}", each.text, tuple(each.labels)) for i, each in enumerate(distinct)]
    skipped = [line for line in blank if line < last_fair]
    if len(skipped) <= _FEW_SKIPPED * len(examples):
        skipped = []
    were_picked = [same_text(each.text) in picked for each in distinct]
    return Labelled(
        documents, [each.line for each in distinct], were_picked, skipped, multi_label, dict(splits), notes
    )


def _example_rows(
    path: Path, text_column: TextColumns, label_column: str, note: Note, encoding: str | None
) -> Iterator[FileRow]:
    """Rows of a text, a split, how it was picked, and label cells. Jira has several columns of one name."""
    names = column_names(text_column)
    table = open_table(
        path, Wanted([*names, label_column], ["split", PICKED_COLUMN], len(names)), note, encoding
    )
    text_cells = TextCells.find(path, table.header, names)
    split, picked_as = (find_column(path, table.header, name) for name in ("split", PICKED_COLUMN))
    labels = find_columns(table.header, label_column)
    if len(labels) > 1:
        note(f"{len(labels)} columns are called {label_column!r}, so a row has the labels of them all")
    return select_cells(table, text_cells, [split, picked_as, *labels])


def _merge_copies(
    examples: list[_Example], multi_label: bool, left_out: dict[str, list[int]]
) -> list[_Example]:
    """Keep each text once, or a score would count texts that the method had already seen."""
    copies_of: dict[str, list[_Example]] = defaultdict(list)
    for example in examples:
        copies_of[same_text(example.text)].append(example)
    distinct = []
    for copies in copies_of.values():
        first, *repeats = copies
        agree = all(set(repeat.labels) == set(first.labels) for repeat in repeats)
        if agree or multi_label:
            labels = sorted({label for copy in copies for label in copy.labels})
            distinct.append(_Example(first.line, first.text, labels))
            dropped, reason = repeats, "repeating an earlier text"
        else:
            dropped, reason = copies, "giving one text different labels; write a|b for a text that has both"
        for copy in dropped:
            left_out[reason].append(copy.line)
    return distinct


def _check_not_one_hot(path: Path, examples: list[_Example]) -> None:
    """Rows such as [1, 0, 0] would be read as the labels 0 and 1, which every text has."""
    labelled = [example for example in examples if example.labels]
    binary = [each for each in labelled if len(each.labels) > 1 and set(each.labels) <= {"0", "1"}]
    with_repeats = [each for each in binary if len(set(each.labels)) < len(each.labels)]
    # By itself, [0, 1] may be two labels that are numbers.
    if suspects := binary if len(binary) == len(labelled) else with_repeats:
        raise UserError(
            f"{path}, line {suspects[0].line}: the label cell is a row of zeros and ones (one-hot); "
            "write the names of the labels that apply, as a|b"
        )


def spelling_key(label: str) -> str:
    """What is the same in a label before and after a spreadsheet or a slip of the hand has changed it."""
    key = unicodedata.normalize("NFKC", label).casefold().translate(_AUTOCORRECTED).rstrip(".")
    if whole_number := re.fullmatch(r"\+?(-?)0*(\d+)(?:[.,]00?)?", key):  # 1, 1.0, 01 and +1.
        return "".join(whole_number.groups())
    return key


def _check_spelling(path: Path, first_lines: Mapping[str, int]) -> None:
    """A second spelling would otherwise become a class of its own, unnoticed."""
    seen: dict[str, str] = {}
    for label, line in first_lines.items():
        other = seen.setdefault(spelling_key(label), label)
        if other != label:
            raise UserError(
                f"{path}, line {line}: the label {label!r} looks like {other!r} on line "
                f"{first_lines[other]}; spell them alike, or rename one"
            )


def _check_not_joined(path: Path, first_lines: Mapping[str, int]) -> None:
    """`a, b` is in doubt where `a` and `b` are labels too, or `b, a` is. So is doccano's `a#b`."""
    seen: dict[frozenset[str], list[str]] = {}
    for label, line in first_lines.items():
        parts = [part.strip() for part in re.split("[,;#]", label)]
        reordered = seen.setdefault(frozenset(parts), parts) != parts
        if len(parts) > 1 and all(parts) and (reordered or all(part in first_lines for part in parts)):
            raise UserError(
                f"{path}, line {line}: {label!r} may be one label or several; "
                f"write {BETWEEN_LABELS.join(parts)!r} for several, or rename it"
            )


def _swallowed_rows(examples: list[_Example], labels: Mapping[str, int]) -> list[str]:
    """Two stray quotes make one cell of all that lies between them, and the file is still good CSV."""
    suspects = []
    for example in examples:
        line_ends = re.findall(r"[,;\t]([^,;\t\n]+)\n", example.text)
        if any(end in labels for end in line_ends):
            suspects.append(example.line)
    if not suspects:
        return []
    return [f"the text on line {some(suspects)} seems to hold other rows; look there for a stray quote"]


def read_label_names(path: Path, note: Note = ignore, *, encoding: str | None = None) -> dict[str, str]:
    """Each label's description, or "" if it has none.

    The file is a table with a column `label` or `name`, and perhaps `description`, or else a .txt file with
    a name on each line.
    """
    descriptions: dict[str, str] = {}
    first_lines: dict[str, int] = {}
    for line, (cell, description) in _name_rows(path, note, encoding):
        name = label_name(cell)
        if not name:
            raise UserError(f"{path}, line {line}: there is no label's name; add it, or remove the row")
        if BETWEEN_LABELS in name:
            raise UserError(f"{path}, line {line}: {name!r} has a {BETWEEN_LABELS} in it; name one label")
        first_lines.setdefault(name, line)
        if descriptions.setdefault(name, description) != description:
            raise UserError(
                f"{path}, line {line}: {name!r} has another description on line {first_lines[name]}; keep one"
            )
        if len(descriptions) > MAX_LABELS:
            raise UserError(f"{path} names more than {MAX_LABELS:,} labels; is it the list of labels?")
    if not descriptions:
        raise UserError(f"{path} names no label; write one on each line")
    _check_spelling(path, first_lines)
    return descriptions


def _name_rows(path: Path, note: Note, encoding: str | None) -> Iterable[FileRow]:
    """Rows of a name and a description."""
    note = cache(note)  # The file may be opened again, and a note is said once.
    if path.suffix.lower() in (".txt", ""):
        check_file(path)
        lines = [
            (i, text) for i, text in enumerate(open_text(path, note, encoding).lines(), 1) if text.strip()
        ]
        if not lines or not _is_names_header(lines[0][1]):
            return [FileRow(line, _name_and_description(text)) for line, text in lines]

    for column in ("label", "name"):
        with suppress(NoHeader):
            return read_rows(path, [column], ["description"], note, encoding=encoding)
    raise UserError(
        f"{path} has no column of names; add a header with `label`, and `description` if you have some, "
        "or list the names in a .txt file"
    )


def _is_names_header(line: str) -> bool:
    """`name` by itself may well be a label, so it takes `description` beside it to make a header."""
    columns = {column_key(cell) for cell in re.split("[,;\t]", line)}
    return "label" in columns or {"name", "description"} <= columns


def _name_and_description(line: str) -> list[str]:
    name, _, description = line.strip().partition("\t")
    return [name, description.strip()]
