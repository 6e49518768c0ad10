"""Reads a CSV file a block of rows at a time, and writes it back with only the cells of one column changed."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, repeat
from typing import BinaryIO, NamedTuple, cast

from tiips_hf.domains.text.operations.decimals import CURRENCIES
from tiips_hf.tables.headers import has_column, unique_names

SEPARATORS = ",;\t|"
HEADER_WITHIN, TITLE_ROWS = 100, 3
LONGEST_ROW, BLOCK = 10_000_000, 1 << 15  # characters
BYTE_ORDER_MARK = "\ufeff"
FORMULA = re.compile(r"\s*[=+\-@]\s*\S|[\t\r]")
FORMULA_SIGN = re.compile(r"\0\s*[=+\-@]|\0[\t\r]")  # at the start of any of some joined cells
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


class Block(NamedTuple):
    """Rows that follow each other."""

    number: int  # of the first
    columns: list[Sequence[str]]  # with a cell for every row
    sources: list[str]
    is_regular: bool  # whether every source has just one cell per column


def _records(lines: Iterable[str], separator: str, strict: bool = True, number: int = 1) -> Iterator[Record]:
    pending: list[str] = []

    def remembered() -> Iterator[str]:
        size = 0
        for line in lines:
            if (size := len(line) + (size if pending else 0)) > LONGEST_ROW:
                raise ValueError(
                    f"row {number} has more than {LONGEST_ROW:,} characters; "
                    "perhaps it has a stray quotation mark, or the file is not CSV"
                )
            pending.append(line)
            yield line

    try:
        for cells in csv.reader(remembered(), delimiter=separator, strict=strict):
            yield Record(number, cells, "".join(pending))
            pending.clear()
            number += 1
    except csv.Error as error:
        raise ValueError(f"row {number} is not valid CSV, perhaps from a stray quotation mark ({error})") from None


def _with_byte_order(encoding: str, start: bytes) -> str:
    """Python reads UTF-16 and UTF-32 in either byte order, but writes them in that of the machine."""
    name = codecs.lookup(encoding).name
    orders = (f"{name}-be", f"{name}-le") if name in ("utf-16", "utf-32") else ()
    return next((order for order in orders if start.startswith(BYTE_ORDER_MARK.encode(order))), encoding)


def _stretches(text: io.TextIOWrapper, encoding: str) -> Iterator[list[str]]:
    """Whole lines, some at a time. One that is too long is cut short, and `_records` refuses it."""
    try:
        while start := text.read(BLOCK):
            yield io.StringIO(start + text.readline(LONGEST_ROW + 1), newline="").readlines()
    except UnicodeError:
        raise ValueError(
            f"the file is not {encoding} text; name its encoding, such as --encoding cp1252 or --encoding utf-16"
        ) from None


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
        csv.field_size_limit(LONGEST_ROW)
        buffered = io.BufferedReader(file)  # type: ignore[type-var]
        try:
            self.encoding = _with_byte_order(encoding, buffered.peek(4))
            self._stretches = _stretches(io.TextIOWrapper(buffered, self.encoding, newline=""), encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not the name of a text encoding") from None
        head: list[str] = []
        while (
            len(head) < HEADER_WITHIN and sum(map(len, head)) <= LONGEST_ROW and (lines := next(self._stretches, None))
        ):
            head += lines
        mark = BYTE_ORDER_MARK if head and head[0].startswith(BYTE_ORDER_MARK) else ""
        head[:1] = [line.removeprefix(mark) for line in head[:1]]
        self.separator, (*titles, self.header) = _find_header(head[:HEADER_WITHIN], wanted)
        self.names = unique_names(self.header.cells)
        self.preamble = mark + "".join(record.source for record in titles)
        rest = io.StringIO("".join(head)[len(self.preamble) - len(mark) :], newline="")
        next(_records(rest, self.separator, number=self.header.number))  # the header must be valid too
        self._unread = rest.readlines()
        escaped = re.escape(self.separator)
        self._cell = re.compile(rf'"[^"]*(?:""[^"]*)*"|[^{escaped}\r\n]*')
        self._needs_quotes = re.compile(rf'["\r\n{re.escape(SEPARATORS[:3])}{escaped}]')

    def __iter__(self) -> Iterator[Block]:
        """The rows below the header."""
        number = self.header.number + 1
        while lines := self._unread or next(self._stretches, []):
            self._unread = []
            yield (block := self._plain_block(number, lines) or self._block(number, lines))
            number += len(block.sources)

    def _plain_block(self, number: int, lines: list[str]) -> Block | None:
        """Without quotation marks or uneven rows, all cells can be split off at once."""
        text, width = "".join(lines), len(self.names)
        if '"' in text or len(text) > LONGEST_ROW or set(map(str.count, lines, repeat(self.separator))) != {width - 1}:
            return None
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        cells = text.removesuffix("\n").replace("\n", self.separator).split(self.separator)
        return Block(number, [cells[at::width] for at in range(width)], lines, True)

    def _rows(self, number: int, lines: list[str]) -> tuple[list[list[str]], list[str]]:
        """The cells and the source of each row. The last may go on in later lines."""
        with suppress(csv.Error):
            if len(lines[-1]) <= LONGEST_ROW:
                rows = list(csv.reader(lines, delimiter=self.separator, strict=True))
                if len(rows) == len(lines):
                    return rows, lines
        unread, records = deque(lines), []

        def each_line() -> Iterator[str]:
            while unread:
                yield unread.popleft()
                if not unread:
                    unread.extend(next(self._stretches, ()))

        for record in _records(each_line(), self.separator, number=number):
            self._padded(record.number, record.cells)  # the first fault is the one to name
            records.append(record)
            if not unread or len(records) == len(lines):  # or else a long run of such rows would be one block
                break
        self._unread = list(unread)
        return [record.cells for record in records], [record.source for record in records]

    def _padded(self, number: int, cells: list[str]) -> list[str]:
        width = len(self.names)
        if any(map(str.strip, cells[width:])):
            raise ValueError(
                f"row {number} has {len(cells)} cells and the header has {width}; "
                f"a cell that holds {self.separator!r} must be in quotation marks"
            )
        return (cells + [""] * width)[:width]

    def _block(self, number: int, lines: list[str]) -> Block:
        rows, sources = self._rows(number, lines)
        if not (is_regular := set(map(len, rows)) == {len(self.names)}):
            rows = list(map(self._padded, count(number), rows))
        return Block(number, list(zip(*rows, strict=True)), sources, is_regular)

    def _spelt(self, texts: list[str]) -> list[str]:
        """Texts as cells. They are quoted at other separators too, as a spreadsheet may split at those."""
        together = "\0".join(["", *texts])
        if FORMULA_SIGN.search(together):
            texts = list(map(defuse, texts))
        marks = [mark for mark in f'"\r\n{SEPARATORS[:3]}{self.separator}' if mark in together]
        if len(set(marks)) == 1 and (mark := marks[0]) != '"':
            return [f'"{text}"' if mark in text else text for text in texts]
        needs_quotes = self._needs_quotes.search
        return (
            ['"' + text.replace('"', '""') + '"' if needs_quotes(text) else text for text in texts] if marks else texts
        )

    def _with_cell(self, source: str, column: int, cell: str) -> str:
        start = 0
        for at in range(column + 1):
            end = self._cell.match(source, start).end()  # type: ignore[union-attr]
            if at < column and not source.startswith(self.separator, end):
                return source[:end] + self.separator * (column - at) + cell + source[end:]
            start = start if at == column else end + 1
        return source[:start] + cell + source[end:]

    def top(self, new_column: str | None = None) -> str:
        """The source down to the header, with a column added to that."""
        if new_column is None:
            return self.preamble + self.header.source
        return self.preamble + self._with_cell(self.header.source, len(self.names), *self._spelt([new_column]))

    def with_cells(self, block: Block, column: int, texts: Sequence[str | None]) -> str:
        """A block's source with the cells of a column replaced, or added. None leaves a row as it is."""
        is_complete, sources = all(texts), block.sources
        cells = self._spelt(cast(list[str], texts) if is_complete else [text or "" for text in texts])
        untouched = [] if is_complete else [at for at, text in enumerate(texts) if text is None]
        if not block.is_regular or (column < len(self.names) and '"' in "".join(sources)):
            rows = zip(sources, cells, texts, strict=True)
            return "".join([old if text is None else self._with_cell(old, column, new) for old, new, text in rows])
        starts = list(map(str.rstrip, sources, repeat("\r\n")))
        columns = (
            [starts, cells]
            if column == len(self.names)
            else [*block.columns[:column], cells, *block.columns[column + 1 :]]
        )
        width = 2 * len(columns)
        parts = [self.separator] * (width * len(sources))  # each cell, and what follows it
        for at, each in enumerate(columns):
            parts[2 * at :: width] = each
        parts[width - 1 :: width] = map(str.removeprefix, sources, starts)
        for at in untouched:
            parts[at * width : (at + 1) * width] = [sources[at], *[""] * (width - 1)]
        return "".join(parts)
