"""List values as the arrays that the kernels read, and back."""

from collections.abc import Sequence

import numpy as np

from tiips_hf.domains.lists.kernels import NUM_SLOTS, SCALAR
from tiips_hf.dsl import Column, Value


def width_of(columns: Sequence[Column]) -> int:
    """The length of the longest value. No operation makes a list longer, and an int takes one place."""
    return max([1, *(len(value) for column in columns for value in column if type(value) is tuple)])


def pack(column: Sequence[Value], width: int) -> list[int]:
    """Each value's length and its first `width` numbers, padded, laid end to end."""
    padding = (0,) * width
    flat: list[int] = []
    for value in column:
        flat += ((len(value), *value, *padding) if type(value) is tuple else (SCALAR, value, *padding))[: width + 1]
    return flat


def load(variables: Sequence[Column]) -> np.ndarray:
    """A kernel memory that holds `variables`."""
    width = width_of(variables)
    memory = np.zeros((NUM_SLOTS, len(variables[0]), width + 1), np.int64)
    flat = [number for column in variables for number in pack(column, width)]
    memory.reshape(-1)[: len(flat)] = flat
    return memory


def unpack(rows: list[list[int]]) -> Column:
    """The column in one slot of a memory."""
    return tuple([row[1] if row[0] == SCALAR else tuple(row[1 : row[0] + 1]) for row in rows])
