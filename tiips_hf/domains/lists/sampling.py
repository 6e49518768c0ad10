"""Random list tasks for both sides of the six splits.

The reference enumerates all programs on some inputs, and draws from their distinct outputs. This draws programs
uniformly and rejects those that the enumeration would not keep, which is faster and gives each task its own inputs.
"""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from tiips_hf.domains.lists import kernels
from tiips_hf.domains.lists.inputs import BOUND, sample_columns
from tiips_hf.domains.lists.kernels import ACCESS, COUNT, FILTER, MIN, NUM_CODES, SCAN, SUBTRACT, ZIP
from tiips_hf.domains.lists.memory import load, unpack
from tiips_hf.domains.lists.syntax import to_statements, to_steps
from tiips_hf.domains.lists.workspace import ListWorkspace
from tiips_hf.domains.splits import Plan, Split, draw_plan, evenly, halves, made_of, mixture
from tiips_hf.dsl import Column, State, Step, Trace

NUM_EXAMPLES = 3
DRAWS_PER_INPUT = 400  # some inputs admit no program of the planned kind


def _codes(start: int, end: int) -> int:
    return (1 << end) - (1 << start)


ANY = _codes(0, NUM_CODES)
HIGHER_ORDER = _codes(COUNT, ACCESS) | _codes(FILTER, NUM_CODES)
FIRST_ORDER = ANY & ~HIGHER_ORDER  # and Map
SCANS = _codes(SCAN, ZIP)
NEW_SCANS = SCANS & ~(1 << SCAN + SUBTRACT | 1 << SCAN + MIN)


def _mostly_long(shortest: int, longest: int) -> dict[int, float]:
    """Training lengths. Few short programs exist for one input set, so the reference's training data leans long."""
    return {length: {1: 2, 2: 16}.get(length, 27) for length in range(shortest, longest + 1)}


SPLITS = {
    "in_distribution": Split(made_of(ANY, _mostly_long(1, 5)), made_of(ANY, evenly(1, 5))),
    "length": Split(made_of(ANY, _mostly_long(1, 4)), made_of(ANY, evenly(5, 5))),
    "different_concepts": Split(
        made_of(FIRST_ORDER, _mostly_long(2, 4)) | made_of(HIGHER_ORDER, _mostly_long(2, 4)),
        made_of(ANY, evenly(2, 4), FIRST_ORDER, HIGHER_ORDER),
    ),
    "switch_order": Split(
        halves(HIGHER_ORDER, FIRST_ORDER, _mostly_long(2, 4)), halves(FIRST_ORDER, HIGHER_ORDER, evenly(2, 4))
    ),
    "new_operation": Split(
        mixture([(0.25, made_of(SCANS, evenly(1, 1))), (0.75, made_of(ANY & ~SCANS, _mostly_long(2, 4)))]),
        made_of(ANY, evenly(2, 4), SCANS),
    ),
    "add_functionality": Split(made_of(ANY & ~NEW_SCANS, _mostly_long(1, 4)), made_of(ANY, evenly(1, 4), NEW_SCANS)),
}


def sample(rng: Random, split: str, train: bool) -> Trace:
    plan = draw_plan(SPLITS, rng, split, train)
    while True:
        # Proving a 5-step program shortest is too slow to feed training, which settles for short cuts of two steps.
        trace = draw(rng, plan, reach=2 if train and len(plan.allowed) > 4 else len(plan.allowed) - 1)
        if train or _keeps_test_task(rng, trace, split):
            return trace


def draw(rng: Random, plan: Plan, reach: int) -> Trace:
    """A task that follows the plan, and has no shorter solution of up to `reach` steps."""
    allowed, required = np.array(plan.allowed, np.int64), np.array(plan.required, np.int64)
    while True:
        types = [tuple] if rng.random() < 0.5 else rng.sample([tuple, rng.choice((int, tuple))], 2)
        inputs, arity = sample_columns(rng, types, NUM_EXAMPLES), len(types)
        if len(set(zip(*inputs, strict=True))) < NUM_EXAMPLES:
            continue
        memory, seed = load(inputs), rng.getrandbits(32)
        program = kernels.sample_program(memory, arity, allowed, required, reach, BOUND, seed, DRAWS_PER_INPUT)
        if len(program):
            results = tuple(map(unpack, memory[arity : arity + len(program)].tolist()))
            return Trace(inputs, to_steps(program.tolist(), arity), results)


def _keeps_test_task(rng: Random, trace: Trace, split: str) -> bool:
    """An output counts once however many programs give it, and no training program as short may give it."""
    arity, length = len(trace.inputs), len(trace.steps)
    if length > 4:
        # The reference skips so many of these that it seldom meets an output twice, and no split holds out only some.
        return True
    workspace = ListWorkspace(trace.inputs, trace.results[-1], BOUND)
    start = State(trace.inputs, trace.inputs[-1], arity)
    endings = (ending for found, _ in workspace.finish(start, (), length) for ending in found)
    solutions = {_results(trace.inputs, ending) for ending in endings}
    if rng.random() * len(solutions) >= 1:
        return False
    plans = [plan for plan in SPLITS[split].train if len(plan.allowed) == length and split != "in_distribution"]
    return not any(
        plan.admits([code for code, _, _ in to_statements(steps, arity)])
        for results in (solutions if plans else ())
        for steps in _spellings(workspace, start, results)
        for plan in plans
    )


def _results(inputs: tuple[Column, ...], steps: Sequence[Step]) -> tuple[Column, ...]:
    memory = load(inputs)
    for slot, statement in enumerate(to_statements(steps, len(inputs)), len(inputs)):
        kernels.apply_all(memory, *statement, slot, BOUND)
    return tuple(map(unpack, memory[len(inputs) : len(inputs) + len(steps)].tolist()))


def _spellings(workspace: ListWorkspace, state: State, results: tuple[Column, ...]) -> Iterator[tuple[Step, ...]]:
    """Every program that computes these results, in any order that ends with the last."""
    if not results:
        yield ()
    for k, result in enumerate(results[:-1] or results):
        steps, _ = workspace.alternatives(state, result)
        after = State((*state.variables, result), result, state.arity)
        for rest in _spellings(workspace, after, results[:k] + results[k + 1 :]) if steps else ():
            yield from ((step, *rest) for step in steps)
