"""Tables with commas, semicolons or tabs between their cells."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from reprlib import repr as short

from fewshot_lib.errors import UserError
from fewshot_lib.user_files import formulas
from fewshot_lib.user_files.decoding import TextFile
from fewshot_lib.user_files.tables import (
    HEADER_WITHIN,
    MAX_MEGABYTES,
    FileRow,
    Note,
    Table,
    Wanted,
    find_header,
    no_header_error,
)

_WHOLE_LINE = "\ud800"  # Half a character, which no text has: so a lone column may hold bare commas.
_SEPARATORS = (_WHOLE_LINE, ",", ";", "\t")


@dataclass(frozen=True)
class _SeparatedFile:
    """One way to cut a file into cells."""

    file: TextFile
    separator: str
    quoted: bool = True  # If not, a quote is a character like any other.

    def rows(self, strict: bool = True) -> Iterator[FileRow]:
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
                yield FileRow(line, [formulas.restore(cell) for cell in cells])
                line = reader.line_num + 1
        except csv.Error:
            text = next(islice(self.file.lines(), line - 1, None)).strip()
            raise UserError(
                f"{self.file.path}, line {line}: the quotes in {short(text)} do not pair up; "
                'put the whole cell in quotes, and write each " inside it twice'
            ) from None

    def rows_below(self, header: FileRow) -> Iterator[FileRow]:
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


def read_csv(file: TextFile, wanted: Wanted, note: Note) -> Table:
    """The separator is the one that finds the header. Counting marks would be misled by prose."""
    candidates: list[tuple[FileRow, _SeparatedFile]] = []
    rows_seen: list[FileRow] = []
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


def _quotes_are_text(reading: _SeparatedFile, header: FileRow, note: Note) -> bool:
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
