"""Strings and steps as the arrays that the kernels read, and back."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tiips_hf.domains.strings import kernels
from tiips_hf.domains.strings.kernels import STEP_WIDTH, TEXT
from tiips_hf.domains.strings.syntax import split_step
from tiips_hf.domains.strings.tokens import COMPOSE
from tiips_hf.dsl import Step


def pack(texts: Sequence[str], width: int) -> np.ndarray:
    """Rows of a length, the first `width` codes, and at least one 0."""
    rows = np.zeros((len(texts), width + 2), np.int16)
    rows[:, 0] = list(map(len, texts))
    rows[:, 1:-1] = np.array(texts, f"S{width}").view(np.uint8).reshape(len(texts), width)
    return rows


def load(inputs: Sequence[str]) -> np.ndarray:
    """A kernel memory that holds `inputs`. No step but Const makes a text longer."""
    width = max(1, *map(len, inputs))
    memory = kernels.new_memory(len(inputs), width)
    memory[: len(inputs), TEXT, : width + 2] = pack(inputs, width)
    return memory


def unpack(codes: np.ndarray) -> list:
    """Zero-padded rows of bytes as strings, nested like the other axes."""
    return codes.astype(np.uint32).view(f"U{codes.shape[-1]}")[..., 0].tolist()


@lru_cache(maxsize=1 << 14)
def to_rows(step: Step) -> tuple[Step, ...] | None:
    """A step's inner and outer rows, or None if it is malformed."""
    if (parts := split_step(step)) is None:
        return None
    return tuple((*part, *(0,) * STEP_WIDTH)[:STEP_WIDTH] for part in (*reversed(parts), ())[:2])


def to_step(inner: Sequence[int], outer: Sequence[int]) -> Step:
    return tuple(filter(None, (COMPOSE, *outer, *inner) if outer[0] else inner))
