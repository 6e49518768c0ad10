"""Runs a text program on many rows at once.

Cells that differ only in which letters and digits they have are cut at the same places, and a column has few such
layouts. So a step's leading cuts are made once per layout, and each cell is merely sliced.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import takewhile
from operator import getitem
from typing import Any

from tiips_hf.domains.text.language import OPERATIONS, Call, Cell, Chain, apply_to_all, attempt, columns_of, runner
from tiips_hf.domains.text.operations.pieces import SHAPES, shape

CUTS = {
    "match", "split", "before", "after", "ending_with", "starting_at",
    "take", "take_last", "drop", "drop_last", "from_position", "trim", "trim_start", "trim_end",
}  # fmt: skip
CLASSES = "Aaom0"
LONGEST_REMEMBERED, REMEMBERED = 200, 1 << 16  # characters of a cell, and cells or layouts per step

Columns = Sequence[Sequence[str]]
Answers = Sequence[str | None]  # None where there is no answer


class _Memory(dict):
    """The results of a function, up to a number. Looking one up is twice as fast as in an `lru_cache`."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __missing__(self, key: str | None) -> Any:
        if len(self) == REMEMBERED:
            self.clear()
        self[key] = result = None if key is None else self.function(key)
        return result


class _Layouts(dict):
    """Unlike a shape, a layout tells all spaces and punctuation marks apart."""

    def __missing__(self, code: int) -> str:
        self[code] = SHAPES[code] if SHAPES[code] in CLASSES else chr(code)
        return self[code]


LAYOUTS = _Layouts()
ASCII_LAYOUTS = bytes(range(128)).decode().translate(LAYOUTS).encode().ljust(256)


def _layouts(cells: Sequence[str]) -> list[str]:
    text = "\0".join(cells)
    text = text.encode().translate(ASCII_LAYOUTS).decode() if text.isascii() else text.translate(LAYOUTS)
    layouts = text.split("\0")
    return layouts if len(layouts) == len(cells) else [cell.translate(LAYOUTS) for cell in cells]


@cache
def _alphabets() -> dict[str, str]:
    """For each class, a character per position in a cell."""
    alphabets: dict[str, list[str]] = {name: [] for name in CLASSES}
    for code in range(0x2000):
        alphabets.get(SHAPES[code], []).append(chr(code))
    return {name: "".join(characters) for name, characters in alphabets.items()}


def _depends_on_layout_only(call: Call) -> bool:
    texts = "".join(each for each in call[1:] if type(each) is str)
    return call[0] in CUTS and Cell not in map(type, call) and set(shape(texts)).isdisjoint(CLASSES)


def _cutter(cuts: Sequence[Call]) -> Callable[[Sequence[str], Sequence[str]], Answers]:
    """From cells and their layouts to what the cuts leave."""
    run = runner((Cell(0), *cuts))

    def place(layout: str) -> slice | None:
        # No letter or digit repeats in this cell, so what is left of it shows where it was cut.
        alphabets = _alphabets()
        cell = "".join([alphabets[char][at] if char in alphabets else char for at, char in enumerate(layout)])
        left = attempt(run, (cell,))
        return None if left is None else slice(start := cell.index(left), start + len(left))

    known = _Memory(place)

    def cut(cells: Sequence[str], layouts: Sequence[str]) -> Answers:
        places = list(map(known.__getitem__, layouts))
        if all(places):
            return list(map(getitem, cells, places))  # type: ignore[arg-type]
        return [None if each is None else cell[each] for cell, each in zip(cells, places, strict=True)]

    return cut


class _Step:
    def __init__(self, chain: Chain) -> None:
        self.source, self.calls = chain[0], chain[1:]
        cuts = list(takewhile(_depends_on_layout_only, self.calls))
        self.cut, self.rest = _cutter(cuts) if cuts else None, self.calls[len(cuts) :]
        # Numbers and dates are slow to read, and often repeat.
        is_slow = any(OPERATIONS[call[0]].gives != "text" for call in self.rest)
        run = runner((Cell(0), *self.rest))
        self.remembered: Callable[[str | None], str | None] | None = None
        if is_slow and not columns_of([("", *self.rest)]):
            self.remembered = _Memory(lambda text: attempt(run, (text,))).__getitem__

    def __call__(self, columns: Columns, layouts: Callable[[int], list[str]], are_short: bool) -> Answers:
        if type(self.source) is str:
            return [self.source] * len(columns[0])
        cells = columns[self.source.column]
        values = self.cut(cells, layouts(self.source.column)) if self.cut and are_short else cells
        if self.remembered and are_short:
            return list(map(self.remembered, values))
        for call in self.rest if are_short else self.calls:
            values = apply_to_all(call, values, columns)
        return values


def longest_cell(columns: Columns) -> int:
    return max([max(map(len, cells), default=0) for cells in columns], default=0)


def batch_runner(chains: Sequence[Chain]) -> Callable[[Columns, int], list[Answers]]:
    """From some columns, and the longest cell that a program reads in them, to the results of each of its steps."""
    steps = list(map(_Step, chains or [("",)]))

    def run(columns: Columns, longest: int) -> list[Answers]:
        layouts = cache(lambda at: _layouts(columns[at]))
        return [step(columns, layouts, longest <= LONGEST_REMEMBERED) for step in steps]

    return run


def joined(results: Sequence[Answers]) -> list[str | None]:
    """Each row's answer, from the results of the steps."""
    if len(results) == 1:
        return list(results[0])
    try:
        return list(map("".join, zip(*results, strict=True)))  # type: ignore[arg-type]
    except TypeError:
        return [None if None in parts else "".join(parts) for parts in zip(*results, strict=True)]
