"""Random string tasks for both sides of the six splits."""

from collections.abc import Iterable
from functools import cache
from random import Random

import numpy as np

from tiips_hf.domains.splits import Plan, Side, draw_plan, halves
from tiips_hf.domains.strings import kernels
from tiips_hf.domains.strings import tokens as t
from tiips_hf.domains.strings.kernels import COMPOSE_SUBSTRING
from tiips_hf.domains.strings.memory import to_step, unpack
from tiips_hf.dsl import Trace

NUM_EXAMPLES = 4


def _bits(operations: Iterable[int]) -> int:
    return sum(1 << op for op in operations)


SUBSTRING = _bits(t.SUBSTRINGS)
EDIT = _bits((*t.MODIFICATIONS, t.CONST))
COMPOSE = _bits((t.COMPOSE, COMPOSE_SUBSTRING))
ANY = SUBSTRING | EDIT | COMPOSE

# The full mix: a quarter each for substring steps, modifications, Compose and Const.
FULL_MIX = np.zeros(COMPOSE_SUBSTRING)
FULL_MIX[[t.COMPOSE, t.CONST]] = 1 / 4
FULL_MIX[list(t.SUBSTRINGS)] = 1 / 4 / len(t.SUBSTRINGS)
FULL_MIX[list(t.MODIFICATIONS)] = 1 / 4 / len(t.MODIFICATIONS)


@cache
def _odds(allowed: int) -> np.ndarray:
    """The chance of keeping each operation. Within one concept, Const is no likelier than the rest."""
    return np.ones_like(FULL_MIX) if allowed in (SUBSTRING, EDIT) else FULL_MIX / FULL_MIX.max()


def _both_concepts(rng: Random) -> Plan:
    length = rng.randint(2, 6)
    while len(set(concepts := rng.choices((SUBSTRING, EDIT), k=length))) < 2:
        pass
    return Plan(concepts)


SIDES: dict[str, tuple[Side, Side]] = {
    "in_distribution": (
        lambda rng: Plan([ANY] * rng.randint(1, 10)),
        lambda rng: Plan([ANY] * rng.randint(1, 10)),
    ),
    "length": (
        lambda rng: Plan([ANY] * rng.randint(1, 6)),
        lambda rng: Plan([ANY] * rng.randint(7, 10)),
    ),
    "different_concepts": (
        lambda rng: Plan([rng.choice((SUBSTRING, EDIT))] * rng.randint(2, 6)),
        _both_concepts,
    ),
    "switch_order": (
        lambda rng: halves(rng.randint(2, 6), SUBSTRING, EDIT),
        lambda rng: halves(rng.randint(2, 6), EDIT, SUBSTRING),
    ),
    "new_operation": (
        lambda rng: Plan([COMPOSE] if rng.random() < 0.25 else [ANY & ~COMPOSE] * rng.randint(2, 6)),
        lambda rng: Plan([ANY] * rng.randint(2, 6), (COMPOSE,)),
    ),
    "add_functionality": (
        lambda rng: Plan([ANY & ~(1 << COMPOSE_SUBSTRING)] * rng.randint(1, 6)),
        lambda rng: Plan([ANY] * rng.randint(1, 6), (1 << COMPOSE_SUBSTRING,)),
    ),
}


def _draw(rng: Random, plan: Plan) -> Trace:
    odds = np.array([_odds(allowed) for allowed in plan.allowed]).reshape(-1, len(FULL_MIX))
    allowed, required = np.array(plan.allowed, np.int64), np.array(plan.required, np.int64)
    steps, texts = kernels.sample_task(NUM_EXAMPLES, allowed, required, odds, rng.getrandbits(32))
    inputs, *results = map(tuple, unpack(texts))
    return Trace((inputs,), tuple([to_step(*rows) for rows in steps.tolist()]), tuple(results))


def sample(rng: Random, split: str, train: bool) -> Trace:
    return _draw(rng, draw_plan(SIDES, rng, split, train))


def sample_input(rng: Random) -> str:
    return _draw(rng, Plan([])).inputs[0][0]
