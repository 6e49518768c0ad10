"""Random list tasks for both sides of the six splits."""

from collections.abc import Sequence
from random import Random

import numpy as np

from tiips_hf.domains.lists import kernels
from tiips_hf.domains.lists.kernels import ACCESS, COUNT, FILTER, MIN, NUM_CODES, SCAN, SUBTRACT, ZIP
from tiips_hf.domains.lists.memory import load, unpack
from tiips_hf.domains.lists.syntax import to_steps
from tiips_hf.domains.splits import Plan, Side, draw_plan, halves
from tiips_hf.dsl import Column, Trace

BOUND = 50
NUM_EXAMPLES = 3
VALUE_RANGES = (range(5), range(10), range(-10, 11), range(-BOUND, BOUND + 1))
LENGTH_RANGES = (range(1, 4), range(6))
DRAWS_PER_INPUT = 400  # some inputs admit no program of the planned kind


def _codes(start: int, end: int) -> int:
    return (1 << end) - (1 << start)


ANY = _codes(0, NUM_CODES)
HIGHER_ORDER = _codes(COUNT, ACCESS) | _codes(FILTER, NUM_CODES)
FIRST_ORDER = ANY & ~HIGHER_ORDER  # and Map
SCANS = _codes(SCAN, ZIP)
NEW_SCANS = SCANS & ~(1 << SCAN + SUBTRACT | 1 << SCAN + MIN)


def _long(rng: Random, shortest: int, longest: int) -> int:
    """A training length. Few short programs exist for one input set, so the reference's training data leans long."""
    return rng.choices(range(shortest, longest + 1), (2, 16, 27, 27, 27)[shortest - 1 : longest])[0]


SIDES: dict[str, tuple[Side, Side]] = {
    "in_distribution": (
        lambda rng: Plan([ANY] * _long(rng, 1, 5)),
        lambda rng: Plan([ANY] * rng.randint(1, 5)),
    ),
    "length": (
        lambda rng: Plan([ANY] * _long(rng, 1, 4)),
        lambda rng: Plan([ANY] * 5),
    ),
    "different_concepts": (
        lambda rng: Plan([rng.choice((FIRST_ORDER, HIGHER_ORDER))] * _long(rng, 2, 4)),
        lambda rng: Plan([ANY] * rng.randint(2, 4), (FIRST_ORDER, HIGHER_ORDER)),
    ),
    "switch_order": (
        lambda rng: halves(_long(rng, 2, 4), HIGHER_ORDER, FIRST_ORDER),
        lambda rng: halves(rng.randint(2, 4), FIRST_ORDER, HIGHER_ORDER),
    ),
    "new_operation": (
        lambda rng: Plan([SCANS] if rng.random() < 0.25 else [ANY & ~SCANS] * _long(rng, 2, 4)),
        lambda rng: Plan([ANY] * rng.randint(2, 4), (SCANS,)),
    ),
    "add_functionality": (
        lambda rng: Plan([ANY & ~NEW_SCANS] * _long(rng, 1, 4)),
        lambda rng: Plan([ANY] * rng.randint(1, 4), (NEW_SCANS,)),
    ),
}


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


def sample(rng: Random, split: str, train: bool) -> Trace:
    plan = draw_plan(SIDES, rng, split, train)
    allowed, required = np.array(plan.allowed, np.int64), np.array(plan.required, np.int64)
    # Proving a 5-step program shortest is too slow to feed training, so there only short cuts of two steps are sought.
    reach = 2 if train and len(allowed) > 4 else len(allowed) - 1
    while True:
        types = [tuple] if rng.random() < 0.5 else rng.sample([tuple, rng.choice((int, tuple))], 2)
        inputs, arity = sample_columns(rng, types, NUM_EXAMPLES), len(types)
        if len(set(zip(*inputs, strict=True))) < NUM_EXAMPLES:
            continue
        memory = load(inputs)
        seed = rng.getrandbits(32)
        program = kernels.sample_program(memory, arity, allowed, required, reach, BOUND, seed, DRAWS_PER_INPUT)
        if len(program):
            results = tuple(map(unpack, memory[arity : arity + len(program)].tolist()))
            return Trace(inputs, to_steps(program.tolist(), arity), results)
