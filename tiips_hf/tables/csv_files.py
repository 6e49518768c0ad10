"""Reads a CSV file row by row, and writes it back with only the cells of one column changed."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from tiips_hf.domains.text.operations.decimals import CURRENCIES
from tiips_hf.tables.headers import has_column, unique_names

SEPARATORS = ",;\t|"
HEADER_WITHIN = 100  # lines
BYTE_ORDER_MARK = "\ufeff"
FORMULA = re.compile(r"\s*[=+\-@]\s*\S|[\t\r]")
SIGNED_NUMBER = re.compile(
    rf"\s*[+-][{CURRENCIES}]?(\d[\d.,'\u00a0\u202f]*|[.,]\d+)([eE][+-]?\d+)? ?[%{CURRENCIES}]?\s*"
)
SPACED_THOUSANDS = re.compile(r"-\d{1,3}( \d{3})+([.,]\d+)?")


def defuse(text: str) -> str:
    """With an apostrophe in front, a spreadsheet shows as text what it would otherwise run."""
    is_formula = FORMULA.match(text) and not (SIGNED_NUMBER.fullmatch(text) or SPACED_THOUSANDS.fullmatch(text))
    return f"'{text}" if is_formula else text


def undefuse(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and defuse(cell[1:]) == cell else cell


class Record(NamedTuple):
    number: int  # as a spreadsheet counts rows
    cells: list[str]
    source: str  # as it stands in the file, with its line end


def _records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    pending: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            pending.append(line)
            yield line

    number = 1
    try:
        for cells in csv.reader(remembered(), delimiter=separator, strict=True):
            yield Record(number, cells, "".join(pending))
            pending.clear()
            number += 1
    except csv.Error as error:
        raise ValueError(f"row {number} is not valid CSV, perhaps from a stray quotation mark ({error})") from None


def _decoded(file: BinaryIO, encoding: str) -> Iterator[str]:
    try:
        yield from io.TextIOWrapper(file, encoding, newline="")
    except UnicodeError:
        raise ValueError(
            f"the file is not {encoding} text; name its encoding, such as --encoding cp1252 or --encoding utf-16"
        ) from None
    except LookupError:
        raise ValueError(f"{encoding!r} is not the name of a text encoding") from None


def _width(record: Record) -> int:
    return sum(bool(cell.strip()) for cell in record.cells)


def _find_header(head: Sequence[str], wanted: Sequence[str]) -> tuple[str, Record]:
    """The separator, and the first row with the wanted names. Failing that, the row that looks most like a header."""
    candidates = []
    for separator in SEPARATORS:
        with suppress(ValueError):  # another separator, or the head ends inside a cell
            for record in _records(head, separator):
                found = sum(has_column(name, unique_names(record.cells)) for name in wanted)
                # A title may be a column's name too, but it stands alone.
                rank = (found, min(_width(record), 2), -record.number, _width(record))
                candidates.append((rank, separator, record))
    if not any(_width(record) for _, _, record in candidates):
        raise ValueError("the file is empty, or its first row is not valid CSV")
    _, separator, header = max(candidates, key=lambda candidate: candidate[0])
    if "\0" in header.source:
        raise ValueError("the file is not CSV in this encoding; save it as CSV, or try --encoding utf-16")
    return separator, header


class CsvTable:
    """A table whose header has the `wanted` names. Its rows can be read once."""

    def __init__(self, file: BinaryIO, encoding: str, wanted: Sequence[str]) -> None:
        lines = _decoded(file, encoding)
        head = list(islice(lines, HEADER_WITHIN))
        mark = BYTE_ORDER_MARK if head and head[0].startswith(BYTE_ORDER_MARK) else ""
        head[:1] = [line.removeprefix(mark) for line in head[:1]]
        self.separator, self.header = _find_header(head, wanted)
        self.names = unique_names(self.header.cells)
        self._records = _records(chain(head, lines), self.separator)
        self.preamble = mark + "".join(record.source for record in list(islice(self._records, self.header.number))[:-1])
        escaped = re.escape(self.separator)
        self._cell = re.compile(rf'"[^"]*(?:""[^"]*)*"|[^{escaped}\r\n]*')
        self._needs_quotes = re.compile(rf'["\r\n{re.escape(SEPARATORS[:3])}{escaped}]')

    def __iter__(self) -> Iterator[Record]:
        """The rows below the header, each with a cell per column."""
        width = len(self.names)
        for record in self._records:
            if len(record.cells) != width:
                if any(map(str.strip, record.cells[width:])):
                    raise ValueError(
                        f"row {record.number} has {len(record.cells)} cells and the header has {width}; "
                        f"a cell that holds {self.separator!r} must be in quotation marks"
                    )
                record = record._replace(cells=(record.cells + [""] * width)[:width])
            yield record

    def with_cell(self, record: Record, column: int, text: str) -> str:
        """A row's source with one cell replaced, or added."""
        if self._needs_quotes.search(text := defuse(text)):  # other separators too, as a spreadsheet may split at them
            text = '"' + text.replace('"', '""') + '"'
        source, start = record.source, 0
        for at in range(column + 1):
            end = self._cell.match(source, start).end()  # type: ignore[union-attr]
            if at < column and not source.startswith(self.separator, end):
                return source[:end] + self.separator * (column - at) + text + source[end:]
            start = start if at == column else end + 1
        return source[:start] + text + source[end:]
