"""The paper's six splits, as tables of what a program's operations may be.

A set of operations is a bit mask, whose bits each domain defines.
"""

from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import NamedTuple

from tiips_hf.limits import check_choice

PAPER_DOMAINS = ("lists", "strings")
SPLITS = ("in_distribution", "length", "different_concepts", "switch_order", "new_operation", "add_functionality")


class Plan(NamedTuple):
    """What one program may be made of."""

    allowed: tuple[int, ...]  # the operations that each step may use
    required: tuple[int, ...] = ()  # each of these sets must be used by some step

    def admits(self, operations: Sequence[int]) -> bool:
        return (
            len(operations) == len(self.allowed)
            and all(mask >> op & 1 for mask, op in zip(self.allowed, operations, strict=True))
            and all(any(mask >> op & 1 for op in operations) for mask in self.required)
        )


Side = dict[Plan, float]  # with the odds of each


class Split(NamedTuple):
    train: Side
    test: Side

    def can_replace(self, operation: int, other: int) -> bool:
        """Whether the training side allows `operation` wherever it allows `other`."""
        return all(mask >> operation & 1 for plan in self.train for mask in plan.allowed if mask >> other & 1)


def evenly(shortest: int, longest: int) -> dict[int, float]:
    """Lengths, with equal odds."""
    return dict.fromkeys(range(shortest, longest + 1), 1.0)


def made_of(allowed: int, lengths: Mapping[int, float], *required: int) -> Side:
    return {Plan((allowed,) * length, required): odds for length, odds in lengths.items()}


def halves(first: int, second: int, lengths: Mapping[int, float]) -> Side:
    """One concept, then the other."""
    return {Plan((first,) * (n // 2) + (second,) * (n - n // 2)): odds for n, odds in lengths.items()}


def mixture(shares: Iterable[tuple[float, Side]]) -> Side:
    return {plan: share * odds / sum(side.values()) for share, side in shares for plan, odds in side.items()}


def check_training_split(trained_on: Iterable[str | None], split: str) -> None:
    """Refuse to score models on a split whose held-out compositions they may have seen."""
    check_choice("split", split, SPLITS)
    if others := sorted({name or "an unknown split" for name in trained_on} - {split}):
        raise ValueError(f"the models were trained on {' and '.join(others)}, so this is not a score on {split}")


def draw_plan(table: Mapping[str, Split], rng: Random, split: str, train: bool) -> Plan:
    check_choice("split", split, table)
    side = table[split].train if train else table[split].test
    return rng.choices(list(side), list(side.values()))[0]
