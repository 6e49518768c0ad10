"""Reads a CSV file row by row, and writes it back with only the cells of one column changed."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from tiips_hf.domains.text.operations.decimals import CURRENCIES
from tiips_hf.tables.headers import has_column, unique_names

SEPARATORS = ",;\t|"
HEADER_WITHIN, TITLE_ROWS = 100, 3
LONGEST_CELL = 10_000_000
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


def _records(lines: Iterable[str], separator: str, strict: bool = True, number: int = 1) -> Iterator[Record]:
    pending: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            pending.append(line)
            yield line

    try:
        for cells in csv.reader(remembered(), delimiter=separator, strict=strict):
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


def _find_header(head: Sequence[str], wanted: Sequence[str]) -> tuple[str, list[Record]]:
    """The separator, and the rows down to the one that has most of the wanted names and could be a header."""
    candidates = []
    for separator in SEPARATORS:
        records = list(_records(head, separator, strict=False))
        widths = [0, *map(_width, records)]
        for at, record in enumerate(records, 1):
            # A cell of data may equal a name too. Above a header, rows are narrower, or set apart, or few.
            names, stands_out = unique_names(record.cells), widths[at] > max(widths[:at]) or not widths[at - 1]
            found = sum(
                has_column(name, names) if stands_out else at <= 1 + TITLE_ROWS and name in names for name in wanted
            )
            candidates.append(((found, widths[at] * (stands_out or found > 0), -at), separator, records[:at]))
    if not any(rank[1] for rank, _, _ in candidates):
        raise ValueError("the file is empty")
    _, separator, rows = max(candidates, key=lambda candidate: candidate[0])
    if "\0" in rows[-1].source:
        raise ValueError("the file is not CSV in this encoding; save it as CSV, or try --encoding utf-16")
    return separator, rows


class CsvTable:
    """A table whose header has the `wanted` names. Its rows can be read once."""

    def __init__(self, file: BinaryIO, encoding: str, wanted: Sequence[str]) -> None:
        csv.field_size_limit(LONGEST_CELL)
        lines = _decoded(file, encoding)
        head = list(islice(lines, HEADER_WITHIN))
        mark = BYTE_ORDER_MARK if head and head[0].startswith(BYTE_ORDER_MARK) else ""
        head[:1] = [line.removeprefix(mark) for line in head[:1]]
        self.separator, (*titles, self.header) = _find_header(head, wanted)
        self.names = unique_names(self.header.cells)
        self.preamble = mark + "".join(record.source for record in titles)
        rest = "".join(head)[len(self.preamble) - len(mark) :]
        self._records = _records(chain(io.StringIO(rest, newline=""), lines), self.separator, number=self.header.number)
        next(self._records)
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
