"""Tables in JSON: an object on each line, or one array of objects."""

import json
import re
from collections.abc import Iterator
from reprlib import repr as short

from fewshot_lib.errors import UserError
from fewshot_lib.user_files.decoding import TextFile
from fewshot_lib.user_files.tables import (
    FileRow,
    NoHeader,
    Table,
    Wanted,
    column_key,
    find_column,
    whole_characters,
)

MAX_KEYS = 1_000
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


def read_json(file: TextFile, wanted: Wanted) -> Table:
    """The header is every key that occurs. An object may lack any, so long as it has some of its text."""
    wanted_keys = {column_key(column) for column in wanted.columns}

    def column_of(key: str) -> str:
        return column_key(key) if column_key(key) in wanted_keys else key

    names: dict[str, str] = {}  # Each column's name, as it was first spelt.
    for line, record in _objects(file):
        keys = FileRow(line, list(record))
        positions = [find_column(file.path, keys, column) for column in wanted.columns]
        if all(position is None for position in positions[: wanted.text_count]):
            raise NoHeader(
                f"{file.path}, line {line}: {wanted.columns[0]!r} is not among the keys "
                f"{short(keys.cells)}; {wanted.advice}"
            )
        for key in record:
            names.setdefault(column_of(key), key)
        if len(names) > MAX_KEYS:
            raise UserError(f"{file.path} has more than {MAX_KEYS:,} different keys; remove some")
    if not names:
        raise NoHeader(f"{file.path} is empty; it needs a JSON object for each text")
    for column in wanted.required[: wanted.text_count]:
        if column_key(column) not in names:
            raise NoHeader(f"no object of {file.path} has the key {column!r}; {wanted.advice}")

    def body() -> Iterator[FileRow]:
        for line, record in _objects(file):
            cells = {column_of(key): cell for key, cell in record.items()}
            yield FileRow(line, [cells.get(column, "") for column in names])

    return Table(FileRow(1, list(names.values())), body)


def _objects(file: TextFile) -> Iterator[tuple[int, dict[str, str]]]:
    """Each object, and the line where it starts."""
    is_array = next(filter(str.strip, file.lines()), "").lstrip().startswith("[")
    line, text = 1, ""
    try:
        for line, text in _array_items(file) if is_array else enumerate(file.lines(), 1):
            if text.strip():
                yield line, _cells(text)
    except RecursionError:
        raise UserError(f"{file.path}, line {line}: the JSON is nested too deep; flatten it") from None
    except ValueError:
        raise UserError(
            f"{file.path}, line {line}: {short(text.strip())} is not a JSON object; "
            "write one on each line, or one array of them"
        ) from None


def _array_items(file: TextFile) -> Iterator[tuple[int, str]]:
    """The source of each item, and the line where it starts."""
    source, decoder = "".join(file.lines()), json.JSONDecoder(parse_int=str)
    try:
        count = len(decoder.decode(source))
    except json.JSONDecodeError as error:
        raise UserError(f"{file.path}, line {error.lineno}: the JSON array is broken ({error.msg})") from None
    line, start, end = 1, 0, source.index("[") + 1
    for _ in range(count):
        gap = _BETWEEN_ITEMS.match(source, end)
        assert gap  # It may be empty, so it always matches.
        line += source.count("\n", start, gap.end())
        start, end = gap.end(), decoder.raw_decode(source, gap.end())[1]
        yield line, source[start:end]


def _cells(text: str) -> dict[str, str]:
    """An object's values as text. A number keeps its digits as they were typed, and NaN is an empty cell."""
    record = json.loads(text, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    if not isinstance(record, dict):
        raise ValueError("not an object")
    nested = [key for key, value in record.items() if not isinstance(value, str | None)]
    if nested:
        with_numbers = json.loads(text)
        record |= {key: json.dumps(with_numbers[key], ensure_ascii=False) for key in nested}
    return {whole_characters(key): whole_characters(value or "") for key, value in record.items()}
