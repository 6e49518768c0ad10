"""Random inputs, of the benchmark's sizes or larger."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from tiips_hf.dsl import Column

BOUND = 50


class Sizes(NamedTuple):
    """The ranges that an argument may keep to."""

    items: tuple[range, ...]
    lengths: tuple[range, ...]
    numbers: range  # of an int argument


BENCHMARK = Sizes((range(5), range(10), range(-10, 11), range(-BOUND, BOUND + 1)), (range(1, 4), range(6)), range(6))
_LARGE_ITEMS = (range(10), range(-10, 11), range(-BOUND, BOUND + 1), range(100), range(-200, 201), range(1, 1000))
LARGER = (
    Sizes(_LARGE_ITEMS, (range(2, 8), range(4, 11)), range(8)),
    Sizes(_LARGE_ITEMS, (range(3, 16), range(8, 25)), range(12)),
    Sizes(_LARGE_ITEMS, (range(10, 40), range(30, 65)), range(40)),
)


def sample_columns(rng: Random, types: Sequence[type], count: int, sizes: Sizes = BENCHMARK) -> tuple[Column, ...]:
    """`count` values for each argument. A list argument keeps one value range and one length range."""
    columns: list[Column] = []
    for kind in types:
        if kind is int:
            columns.append(tuple(rng.choices(sizes.numbers, k=count)))
        else:
            values, lengths = rng.choice(sizes.items), rng.choice(sizes.lengths)
            columns.append(tuple([tuple(rng.choices(values, k=size)) for size in rng.choices(lengths, k=count)]))
    return tuple(columns)
