"""The paper's six splits, as recipes for the sequence of operations in a program.

A set of operations is a bit mask, whose bits each domain defines.
"""

from collections.abc import Callable, Mapping
from random import Random
from typing import NamedTuple

SPLITS = ("in_distribution", "length", "different_concepts", "switch_order", "new_operation", "add_functionality")


class Plan(NamedTuple):
    """What one program may be made of."""

    allowed: list[int]  # the operations that each step may use
    required: tuple[int, ...] = ()  # each of these sets must be used by some step


Side = Callable[[Random], Plan]


def halves(length: int, first: int, second: int) -> Plan:
    """The plan of `switch_order`: one concept, then the other."""
    return Plan([first] * (length // 2) + [second] * (length - length // 2))


def draw_plan(table: Mapping[str, tuple[Side, Side]], rng: Random, split: str, train: bool) -> Plan:
    """Draw a plan from the training or the test side of a split."""
    if split not in table:
        raise ValueError(f"unknown split {split!r}; choose from {', '.join(table)}")
    training_side, test_side = table[split]
    return training_side(rng) if train else test_side(rng)
