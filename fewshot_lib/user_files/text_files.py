"""Tables that are text: CSV, TSV and JSON Lines."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from reprlib import repr as short

from bs4 import UnicodeDammit

from fewshot_lib.errors import UserError
from fewshot_lib.user_files import formulas
from fewshot_lib.user_files.tables import (
    HEADER_WITHIN,
    MAX_MEGABYTES,
    NoHeader,
    Note,
    Row,
    Table,
    Wanted,
    column_key,
    find_column,
    find_header,
    no_header_error,
    whole_characters,
)

MAX_JSON_KEYS = 1_000
_WHOLE_LINE = "\x1f"  # A separator that no text has, so that a lone column may hold bare commas.
_SEPARATORS = (_WHOLE_LINE, ",", ";", "\t")


@dataclass(frozen=True)
class TextFile:
    """A file whose encoding is known."""

    path: Path
    encoding: str

    def lines(self) -> Iterator[str]:
        with self.path.open(encoding=self.encoding, errors="replace") as file:
            for line in file:
                yield line.removeprefix("\ufeff")  # Each of several joined files may bring a byte-order mark.


def open_text(path: Path, note: Note) -> TextFile:
    """Tell a file's encoding. Any but Unicode's own is a guess, which the user hears of."""
    guess = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    encoding = guess.original_encoding or "utf-8"
    if not encoding.startswith("utf"):
        numbered = enumerate(TextFile(path, "utf-8").lines(), 1)
        line = next((number for number, text in numbered if "\ufffd" in text), 1)
        note(
            f"line {line} of {path} is not UTF-8, so all of the file was read as {encoding.title()}; "
            "if its letters come out wrong, save it as UTF-8"
        )
    return TextFile(path, encoding)


@dataclass(frozen=True)
class _SeparatedFile:
    """One way to cut a file into cells."""

    file: TextFile
    separator: str
    quoted: bool = True  # If not, a quote is a character like any other.

    def rows(self, strict: bool = True) -> Iterator[Row]:
        csv.field_size_limit(MAX_MEGABYTES * 10**6)
        reader = csv.reader(
            self.file.lines(),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.separator != _WHOLE_LINE,
            strict=strict,
        )
        line = 1
        try:
            for cells in reader:
                yield Row(line, [formulas.restore(cell) for cell in cells])
                line = reader.line_num + 1
        except csv.Error:
            text = next(islice(self.file.lines(), line - 1, None)).strip()
            raise UserError(
                f"{self.file.path}, line {line}: the quotes in {short(text)} do not pair up; "
                'put the whole cell in quotes, and write each " inside it twice'
            ) from None

    def rows_below(self, header: Row) -> Iterator[Row]:
        width = len(header.cells)
        for row in self.rows():
            if row.line <= header.line:
                continue
            if any(cell.strip() for cell in row.cells[width:]):
                raise UserError(
                    f"{self.file.path}, line {row.line}: {short(row.cells)} has more cells than the header; "
                    f"put quotes around a text that has {self.separator!r} in it"
                )
            yield row


def read_separated(file: TextFile, wanted: Wanted, note: Note) -> Table:
    """The separator is the one that finds the header. Counting marks would be misled by prose."""
    candidates: list[tuple[Row, _SeparatedFile]] = []
    rows_seen: list[Row] = []
    for separator in _SEPARATORS:
        reading = _SeparatedFile(file, separator)
        top_rows = list(islice(reading.rows(strict=False), HEADER_WITHIN))
        rows_seen += top_rows
        if header := find_header(top_rows, wanted):
            candidates.append((header, reading))
    if not candidates:
        raise no_header_error(file.path, rows_seen, wanted)

    # The highest header wins, and then the widest.
    header, reading = min(candidates, key=lambda candidate: (candidate[0].line, -len(candidate[0].cells)))
    if reading.separator in ("\t", _WHOLE_LINE) and _quotes_are_text(reading, header, note):
        reading = replace(reading, quoted=False)
    return Table(header, lambda: reading.rows_below(header))


def _quotes_are_text(reading: _SeparatedFile, header: Row, note: Note) -> bool:
    """A TSV or one-column file is often written with no quoting. Its quotes then fail to make sense.

    Either they do not pair up, or two pair up by chance and join lines that are each a whole row.
    """
    tabs_in_a_row = len(header.cells) - 1
    try:
        for row in reading.rows():
            lines = "\t".join(row.cells).split("\n")
            if tabs_in_a_row and len(lines) > 1 and all(line.count("\t") == tabs_in_a_row for line in lines):
                note(
                    f"a quote on line {row.line} of {reading.file.path} would join {len(lines)} rows, "
                    "so all quotes were read as part of the text"
                )
                return True
    except UserError:
        return True
    return False


def read_json_lines(file: TextFile, wanted: Wanted) -> Table:
    """The header is every key that occurs. An object may lack any but the first wanted one, its text."""
    wanted_keys = {column_key(column) for column in wanted.columns}

    def column_of(key: str) -> str:
        return column_key(key) if column_key(key) in wanted_keys else key

    names: dict[str, str] = {}  # Each column's name, as it was first spelt.
    for line, record in _json_objects(file):
        keys = Row(line, list(record))
        positions = [find_column(file.path, keys, column) for column in wanted.columns]
        if positions[0] is None:
            raise NoHeader(
                f"{file.path}, line {line}: {wanted.columns[0]!r} is not among the keys "
                f"{short(keys.cells)}; {wanted.advice}"
            )
        for key in record:
            names.setdefault(column_of(key), key)
        if len(names) > MAX_JSON_KEYS:
            raise UserError(f"{file.path} has more than {MAX_JSON_KEYS:,} different keys; remove some")
    if not names:
        raise NoHeader(f"{file.path} is empty; it needs a JSON object on each line")

    def body() -> Iterator[Row]:
        for line, record in _json_objects(file):
            cells = {column_of(key): cell for key, cell in record.items()}
            yield Row(line, [cells.get(column, "") for column in names])

    return Table(Row(1, list(names.values())), body)


def _json_objects(file: TextFile) -> Iterator[tuple[int, dict[str, str]]]:
    for line, text in enumerate(file.lines(), 1):
        if not text.strip():
            continue
        try:
            yield line, _json_cells(text)
        except RecursionError:
            raise UserError(f"{file.path}, line {line}: the JSON is nested too deep; flatten it") from None
        except ValueError:
            raise UserError(
                f"{file.path}, line {line}: {short(text.strip())} is not a JSON object; "
                "write one on each line"
            ) from None


def _json_cells(text: str) -> dict[str, str]:
    """An object's values as text. A number keeps its digits as they were typed, and NaN is an empty cell."""
    record = json.loads(text, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    if not isinstance(record, dict):
        raise ValueError("not an object")
    nested = [key for key, value in record.items() if not isinstance(value, str | None)]
    if nested:
        with_numbers = json.loads(text)
        record |= {key: json.dumps(with_numbers[key], ensure_ascii=False) for key in nested}
    return {whole_characters(key): whole_characters(value or "") for key, value in record.items()}
