"""From a file's bytes to its lines of text."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bs4 import UnicodeDammit

from fewshot_lib.errors import UserError
from fewshot_lib.user_files.tables import Note

# Few tables are in these, and chardet takes English with a curly quote or a pound sign for one of them.
_NEVER_GUESSED = [
    *["cp437", "cp737", "cp775", "cp850", "cp852", "cp858", "cp862", "maclatin2"],
    # Its versions spell these in two ways.
    *(f"{iso}8859-{part}" for iso in ("iso", "iso-") for part in (3, 4, 10, 13, 14, 16)),
]
# Its warning about bad bytes names no file or line, and ours does.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class TextFile:
    """A file whose encoding is known."""

    path: Path
    encoding: str

    def lines(self) -> Iterator[str]:
        with self.path.open(encoding=self.encoding, errors="replace") as file:
            for line in file:
                yield line.removeprefix("\ufeff")  # Each of several joined files may bring a byte-order mark.


def open_text(path: Path, note: Note, encoding: str | None = None) -> TextFile:
    """A file in the given encoding, or else in the one that it seems to have."""
    data = path.read_bytes()
    if encoding is None:
        # It obeys a byte-order mark, then tries UTF-8, and only then asks chardet. Asked first, chardet would
        # believe the `charset` of an e-mail in some cell.
        found = UnicodeDammit(data, user_encodings=["utf-8"], exclude_encodings=_NEVER_GUESSED)
        encoding = found.original_encoding or "utf-8"
        if encoding not in ("utf-8", found.detector.sniffed_encoding):
            note(
                f"line {_first_bad_line(data, 'utf-8')} of {path} is not UTF-8, so the file was read as "
                f"{encoding}, which is a guess; if letters come out wrong, give --encoding "
                "(utf-8, if that line has a stray byte)"
            )
            return TextFile(path, encoding)
    file = TextFile(path, encoding)
    try:
        next(file.lines(), None)
    except (LookupError, UnicodeError):
        raise UserError(f"cannot read {path} as {encoding!r}; give an --encoding such as cp1252") from None
    if line := _first_bad_line(data, encoding):
        note(f"line {line} of {path} is not {encoding}, so \ufffd stands for each bad byte; check --encoding")
    return file


def _first_bad_line(data: bytes, encoding: str) -> int | None:
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        return data.count(b"\n", 0, error.start) + 1
    return None
