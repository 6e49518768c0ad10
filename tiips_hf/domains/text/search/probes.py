"""Rows on which rival programs are compared: real ones if there are any, else variations of the examples."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from random import Random
from string import ascii_lowercase

from tiips_hf.domains.text.language import Row
from tiips_hf.domains.text.operations.dates import FILLERS, MONTH_NUMBERS
from tiips_hf.domains.text.operations.pieces import shape

MADE_UP = 32


@lru_cache(maxsize=1 << 10)
def _collapsed(shapes: str) -> str:
    return re.sub(r"([Aaom0])(?=\1)", "", shapes)


def outline(row: Row) -> str:
    """What rows of one kind have in common: their punctuation, and where letters and digits stand."""
    return _collapsed(shape("\0".join(row)))


def varied_first(rows: Sequence[Row]) -> list[int]:
    """The rows' numbers, taking turns among outlines, and within those among lengths."""
    groups: dict[str, dict[tuple[int, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, row in enumerate(rows):
        groups[outline(row)][tuple(map(len, row))].append(number)
    return _in_turns([_in_turns(list(by_length.values())) for by_length in groups.values()])


def _in_turns(groups: list[list[int]]) -> list[int]:
    turns = [turn for group in groups for turn in range(len(group))]
    numbers = list(chain.from_iterable(groups))
    return [numbers[at] for at in sorted(range(len(turns)), key=turns.__getitem__)]


def representatives(rows: Sequence[Row], per_column: int, others: int) -> list[Row]:
    """Rows with the most varied cells of each column, however rare, and an even sample of the rest."""
    chosen = set(range(0, len(rows), 1 + len(rows) // others))
    for cells in zip(*rows, strict=True) if len(chosen) < len(rows) else ():
        by_shape = list({shape(cell): number for number, cell in enumerate(cells)}.values())
        chosen.update(by_shape[at] for at in varied_first([(cells[number],) for number in by_shape])[:per_column])
    return [rows[number] for number in sorted(chosen)]


def vary(rng: Random, text: str) -> str:
    """A text like this one, with other digits and letters, and now and then another word."""

    def change(found: re.Match) -> str:
        run = found[0]
        if rng.random() < 0.4 or run.lower() in MONTH_NUMBERS or run.lower() in FILLERS | {"am", "pm"}:
            return run
        if run.isdigit():
            if len(run) <= 2:  # mostly small enough to be part of a date or a time
                return str(rng.randint(1, rng.choice((12, 12, 28, 59)))).zfill(len(run) if rng.random() < 0.7 else 1)
            return run[: len(run) - rng.choice((2, 2, 2, 2, 1, 3))] + f"{rng.randrange(100):02}"
        word = "".join(rng.choices(ascii_lowercase, k=max(1, len(run) + rng.randint(-2, 2))))
        word = word.upper() if run.isupper() else word.capitalize() if run[0].isupper() else word
        return word + rng.choices(("", f" {word[::-1].capitalize()}", f"-{word}"), (20, 3, 1))[0]

    return re.sub(r"\d+|[^\W\d_]+", change, text)


def on_boundaries(rows: Sequence[Row]) -> list[Row]:
    """Rows with round numbers and whole hours, on which ways of rounding differ that agree everywhere else."""
    patterns = r"(?<=\d)\d|(?<=[.:])\d", r"(?<=:)\d|(?<=:\d)\d", r"\d"
    return [tuple(re.sub(pattern, "0", cell) for cell in rows[0]) for pattern in patterns]


def made_up(rows: Sequence[Row]) -> list[Row]:
    rng = Random(0)
    # Words that all examples share are labels, and stay.
    labels = [set.intersection(*(set(re.findall(r"\w+", cell)) for cell in cells)) for cells in zip(*rows, strict=True)]

    def vary_cell(cell: str, fixed: set[str]) -> str:
        return re.sub(r"\w+", lambda run: run[0] if len(rows) > 1 and run[0] in fixed else vary(rng, run[0]), cell)

    return [tuple(map(vary_cell, rows[number % len(rows)], labels)) for number in range(MADE_UP)]
