"""Random inputs of the benchmark's sizes."""

from collections.abc import Sequence
from random import Random

from tiips_hf.dsl import Column

BOUND = 50
VALUE_RANGES = (range(5), range(10), range(-10, 11), range(-BOUND, BOUND + 1))
LENGTH_RANGES = (range(1, 4), range(6))


def sample_columns(rng: Random, types: Sequence[type], count: int) -> tuple[Column, ...]:
    """`count` values for each argument. A list argument keeps one value range and one length range."""
    columns: list[Column] = []
    for kind in types:
        if kind is int:
            columns.append(tuple(rng.choices(range(6), k=count)))
        else:
            values, lengths = rng.choice(VALUE_RANGES), rng.choice(LENGTH_RANGES)
            columns.append(tuple([tuple(rng.choices(values, k=size)) for size in rng.choices(lengths, k=count)]))
    return tuple(columns)
