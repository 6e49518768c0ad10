"""How well a step goes with those before it: what people's programs have that no single step shows."""

from functools import lru_cache
from operator import add
from typing import NamedTuple

from tiips_hf.domains.text.language import Chain
from tiips_hf.domains.text.operations.pieces import shape
from tiips_hf.domains.text.search.options import Place
from tiips_hf.dsl import Column

MEMORISED = 1_000.0  # a program that reads no input ranks last
INSIDE_A_WORD, SECOND_CONSTANT, OTHER_READING, OTHER_ROUNDING = 1.5, 3.0, 3.0, 2.0
SAME_STEP, SAME_DIRECTION, SAME_DELIMITER = 0.5, 2.0, 0.5


class Context(NamedTuple):
    """What matters about the steps so far."""

    place: Place
    habits: frozenset = frozenset()
    after_constant: bool = False
    reads_input: bool = False


@lru_cache(maxsize=1 << 12)
def _habits(chain: Chain) -> dict[object, float]:
    """The choices in a step, and what it saves if an earlier step made them too."""
    habits: dict[object, float] = {}
    for at, (name, *arguments) in enumerate(chain[1:], 1):
        if name in ("date", "number"):
            habits[chain[:at], name] = -OTHER_READING * (name == "date")
            habits[chain[: at + 1]] = 0.6 + 1.5 * (at - 1) + OTHER_READING * (name == "date")
        elif name in ("round_to", "round_time"):
            habits[chain[0], name] = -OTHER_ROUNDING
            habits[(name, *arguments[:-1])] = SAME_STEP + OTHER_ROUNDING
            habits[(name, *arguments)] = SAME_DIRECTION
        elif name in ("write_date", "write_number"):
            habits[(name, *arguments)] = 0.5
        elif name in ("split", "before", "after") and type(arguments[0]) is str:
            habits[chain[0], arguments[0]] = SAME_DELIMITER
    return habits


@lru_cache(maxsize=1 << 8)
def _share_inside_words(targets: Column, place: Place) -> float:
    pairs = (shape(text[at - 1 : at + 1]) for text, at in zip(targets, place, strict=True) if at)
    return sum(pair in ("aa", "Aa", "AA", "00") for pair in pairs) / len(place)


def follow(context: Context, chain: Chain, result: Column, targets: Column) -> tuple[float, Context]:
    """The log odds that a step gains from its context, and the context after it."""
    place, is_constant = tuple(map(add, context.place, map(len, result))), type(chain[0]) is str
    habits, reads_input = _habits(chain), context.reads_input or not is_constant
    gain = sum([saving for habit, saving in habits.items() if habit in context.habits])
    gain -= INSIDE_A_WORD * _share_inside_words(targets, place)
    gain -= SECOND_CONSTANT * (is_constant and context.after_constant)
    gain -= MEMORISED * (not reads_input and place == tuple(map(len, targets)))
    return gain, Context(place, context.habits.union(habits), is_constant, reads_input)
