"""The compiled search for one list task."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from random import Random

import numpy as np

from tiips_hf.domains.lists import kernels
from tiips_hf.domains.lists.inputs import BOUND, sample_columns
from tiips_hf.domains.lists.kernels import FIRST_READER, GOAL, LIMIT, MAX_VARIABLES, NUM_SLOTS, STATEMENTS
from tiips_hf.domains.lists.memory import load, pack, width_of
from tiips_hf.domains.lists.syntax import to_statements, to_step, to_steps
from tiips_hf.dsl import Candidates, Column, State, Step, Workspace, pad

SLICE = 20_000  # units of work between two looks at the clock
ENDINGS_PER_SLICE = 64
NUM_PROBES = 48
STEP_LOG_PRIOR = -4.5  # one statement in about a hundred
OUTSIZED_LOG_PRIOR = -6.0  # for a result with larger numbers than anything in the task


def _magnitude(columns: Sequence[Column]) -> int:
    numbers = (value if type(value) is tuple else (value,) for column in columns for value in column)
    return max((abs(number) for items in numbers for number in items), default=0)


@cache
def _probes(types: tuple[type, ...]) -> np.ndarray:
    rng = Random(0)
    rows = [sample_columns(rng, types, 1) for _ in range(NUM_PROBES)]
    return load([tuple(row[slot][0] for row in rows) for slot in range(len(types))])


@cache
def _all_steps(count: int) -> np.ndarray:
    return pad([to_step(code, a, b, count) for code, a, b in STATEMENTS[: FIRST_READER[count]].tolist()])


def _pack(order: list[int], width: int, column: Column) -> np.ndarray:
    return np.array(pack([column[e] for e in order], width), np.int64).reshape(len(order), -1)


class ListWorkspace(Workspace):
    def __init__(self, inputs: tuple[Column, ...], targets: Column, bound: int) -> None:
        self.types: tuple[type, ...] = tuple(type(column[0]) for column in inputs)
        self.targets, self.bound = targets, bound
        self.width = width_of([*inputs, targets])
        self.usual_size = max(BOUND, _magnitude([*inputs, targets]))
        self.ruled_out: dict[tuple[Step, ...], int] = {}  # no program that starts so fits in up to this many steps
        self.cost = 1 + self.width // 6  # of one statement, in units of work
        # The kernels rule out most programs on the first example alone, so the most telling one goes first.
        self.order = sorted(
            range(len(targets)), key=lambda e: self._vagueness(targets[e], [column[e] for column in inputs])
        )
        self._rows = lru_cache(maxsize=32)(partial(_pack, self.order, self.width))  # states share most variables

    @staticmethod
    def _vagueness(target: int | tuple[int, ...], arguments: list[int | tuple[int, ...]]) -> tuple[int, int]:
        variety = len(set(target)) if isinstance(target, tuple) else abs(target)
        return -variety, -sum(len(value) for value in arguments if isinstance(value, tuple))

    def _load(self, state: State, goal: Column) -> np.ndarray:
        memory = np.zeros((NUM_SLOTS, len(goal), self.width + 1), np.int64)
        memory[: len(state.variables)] = list(map(self._rows, state.variables))
        memory[GOAL] = self._rows(goal)
        return memory

    def candidates(self, state: State) -> Candidates:
        count, memory = len(state.variables), self._load(state, self.targets)
        hashes = kernels.enumerate_steps(memory, count, self.bound)
        is_new = hashes != 0
        for slot in range(count):
            is_new &= hashes != kernels.column_hash(memory, slot)
        return Candidates(_all_steps(count)[is_new], hashes[is_new])

    def finish(
        self, state: State, prefix: Sequence[Step], max_steps: int
    ) -> Iterator[tuple[list[tuple[Step, ...]], int]]:
        count, unused = len(state.variables), 0
        known = max(self.ruled_out.get(tuple(prefix[:size]), 0) for size in range(len(prefix) + 1))
        depths = range(max(1, known + 1 - len(prefix)), min(max_steps, MAX_VARIABLES - count) + 1)
        if not depths:
            return
        memory = self._load(state, self.targets)
        for slot, (_, a, b) in enumerate(to_statements(prefix, state.arity), state.arity):
            unused = unused & ~(1 << a | 1 << b) | 1 << slot
        budget = 1 + SLICE // self.cost
        for depth in depths:
            pool, stack = kernels.new_search()
            found = np.empty((ENDINGS_PER_SLICE, depth, 3), np.int64)
            solved = over = False
            while not over:
                size, work, over = kernels.finish(memory, count, unused, self.bound, pool, stack, found, budget)
                solved |= size > 0
                yield [to_steps(ending, count) for ending in found[:size].tolist()], work * self.cost
            if solved:
                return
            self.ruled_out[tuple(prefix)] = len(prefix) + depth

    def alternatives(self, state: State, result: Column) -> tuple[list[Step], np.ndarray]:
        count, memory = len(state.variables), self._load(state, result)
        hits = np.flatnonzero(kernels.enumerate_steps(memory, count, self.bound) == kernels.column_hash(memory, GOAL))
        steps = [to_step(code, a, b, count) for code, a, b in STATEMENTS[hits].tolist()]
        log_prior = STEP_LOG_PRIOR + OUTSIZED_LOG_PRIOR * (_magnitude([result]) > self.usual_size)
        return steps, np.full(len(steps), log_prior)

    def fingerprints(self, programs: Sequence[Sequence[Step]]) -> np.ndarray:
        arity = len(self.types)
        table = np.full((len(programs), max(1, *map(len, programs)), 3), -1, np.int64)
        for row, steps in zip(table, programs, strict=True):
            row[: len(steps)] = np.reshape(to_statements(steps, arity), (-1, 3))
        return kernels.fingerprints(_probes(self.types).copy(), arity, table, LIMIT)
