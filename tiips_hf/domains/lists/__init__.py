"""The paper's list language (DeepCoder): programs over ints and lists of ints."""

import reprlib
from collections.abc import Sequence
from functools import cache
from numbers import Integral
from random import Random

import numpy as np

from tiips_hf.domains.lists import features, kernels, sampling, syntax
from tiips_hf.domains.lists.inputs import BOUND, LARGER, sample_columns
from tiips_hf.domains.lists.kernels import LIMIT, MAX_VARIABLES, SCRATCH
from tiips_hf.domains.lists.memory import load, unpack
from tiips_hf.domains.lists.syntax import CLOSE, EQUALS, HEADS, LARGEST_TOKEN, NEWEST, OPEN, OPERATIONS, ZERO
from tiips_hf.domains.lists.workspace import ListWorkspace
from tiips_hf.dsl import EOS, SEPARATOR, Column, Domain, Rung, State, Step, Trace, Value
from tiips_hf.limits import check_size

MAX_LENGTH = 10_000
ENLARGING_TRIES = 3
NUMBERS = range(ZERO - LARGEST_TOKEN, ZERO + LARGEST_TOKEN + 1)


def _check_number(number: object) -> int:
    if type(number) is int and abs(number) <= LIMIT:  # asking for Integral is slow
        return number
    if isinstance(number, float) and number.is_integer() and abs(number) < 2**53:
        return int(number)
    if not isinstance(number, Integral) or isinstance(number, bool):
        raise ValueError(
            f"{reprlib.repr(number)} is not a whole number; the list language has whole numbers and flat lists of them"
        )
    if abs(int(number)) > LIMIT:
        raise ValueError("a number is outside the supported range, -10^18 to 10^18")
    return int(number)


@cache
def _grammar(types: tuple[type, ...]) -> dict[Step, list[int]]:
    """The tokens that can follow each prefix of a well-typed step, given the variables' types, newest first."""
    following: dict[Step, dict[int, None]] = {(): {}}
    for head, operation in zip(HEADS, OPERATIONS, strict=True):
        steps = [head]
        for kind in operation.arguments:
            steps = [(*step, NEWEST + age) for step in steps for age, found in enumerate(types) if found is kind]
        for step in steps:
            for end, token in enumerate((*step, EOS)):
                following.setdefault(step[:end], {})[token] = None
    return {prefix: list(tokens) for prefix, tokens in following.items()}


def _needed(steps: Sequence[Step], count: int, kept: set[int]) -> tuple[list[int], tuple[Step, ...]]:
    """The `kept` variables and those that the output depends on, and the steps that compute just these."""
    statements = dict(enumerate(syntax.to_statements(steps, count), count))
    needed = {*kept, count + len(steps) - 1}
    for slot in reversed(statements):
        if slot in needed:
            needed.update(statements[slot][1:])
    moved = {old: new for new, old in enumerate(sorted(needed))}
    renamed = [(code, moved[a], moved[b]) for slot, (code, a, b) in statements.items() if slot in needed]
    return list(moved), syntax.to_steps(renamed, len(moved) - len(renamed))


class ListDomain(Domain):
    name = "lists"
    value_vocabulary = step_vocabulary = syntax.VOCABULARY
    num_examples = sampling.NUM_EXAMPLES
    solo_steps = 4  # costs about as much as the models, and no 5-step program can then hide a shorter one
    even_share = 0.2
    benchmark_bound = BOUND
    example = ((((3, 1, 2), (5,), (0, 4)),), ((6, 4, 2), (10,), (8, 0)))
    # Long programs fit by chance more often, so every 5-step program is ruled out before any longer one is tried.
    rungs = (Rung(5, (0.3, 5)), Rung(5), Rung(9, (3, 30)), Rung(9, (30, 300)))
    feature_shapes = features.STATE_FEATURES, features.GOAL_FEATURES

    parse = staticmethod(syntax.parse)
    format_steps = staticmethod(syntax.format_steps)
    to_python = staticmethod(syntax.to_python)
    sample = staticmethod(sampling.sample)
    featurize = staticmethod(features.featurize)

    def check_value(self, value: object) -> Value:
        if isinstance(value, np.ndarray):
            value = value.tolist()
        if not isinstance(value, list | tuple):
            return _check_number(value)
        check_size("a list", len(value), "items", MAX_LENGTH)
        return tuple(map(_check_number, value))

    def max_steps(self, arity: int) -> int:
        if not 0 < arity < MAX_VARIABLES:
            raise ValueError(f"a list program takes 1 to {MAX_VARIABLES - 1} arguments, not {arity}")
        return MAX_VARIABLES - arity

    def start(self, inputs: tuple[Column, ...]) -> State:
        return State(inputs, inputs[-1], len(inputs))

    def execute(self, step: Step, state: State, bound: int | None = None) -> Column | None:
        if (statement := syntax.to_statement(step, len(state.variables))) is None:
            return None
        code, a, b = statement
        memory = load([state.variables[slot] for slot in dict.fromkeys((a, b))])
        ran = kernels.apply_all(memory, code, 0, int(a != b), SCRATCH, self._limit(bound))
        return unpack(memory[SCRATCH].tolist()) if ran else None

    @staticmethod
    def _limit(bound: int | None) -> int:
        return LIMIT if bound is None else min(bound, LIMIT)

    def advance(self, state: State, result: Column) -> State:
        return State((*state.variables, result), result, state.arity)

    def remaining(self, state: State, targets: Column) -> Column:
        return targets

    def key(self, state: State) -> frozenset[Column]:
        return frozenset(state.variables)

    def obstacle(self, inputs: tuple[Column, ...], targets: Column) -> str | None:
        if all(type(column[0]) is int for column in inputs):
            return "every operation needs a list, and no argument is one (in a file, one list is written [[3, 1, 2]])"
        for number, (target, *arguments) in enumerate(zip(targets, *inputs, strict=True), 1):
            if type(target) is tuple and len(target) > max(len(value) for value in arguments if type(value) is tuple):
                return f"the output of example {number} is longer than its inputs, and no operation makes a list longer"
        return None

    def tidy(self, steps: Sequence[Step], arity: int) -> tuple[Step, ...]:
        return _needed(steps, arity, set(range(arity)))[1]

    def excerpt(self, trace: Trace, start: int, end: int) -> Trace:
        variables = trace.inputs + trace.results
        slots, steps = _needed(trace.steps[start:end], len(trace.inputs) + start, set())
        columns, arity = tuple([variables[slot] for slot in slots]), len(slots) - len(steps)
        return Trace(columns[:arity], steps, columns[arity:])

    def enlarge(self, trace: Trace, rng: Random) -> Trace:
        types = [type(column[0]) for column in trace.inputs]
        for _ in range(ENLARGING_TRIES):
            larger = self.trace(trace.steps, sample_columns(rng, types, self.num_examples, rng.choice(LARGER)))
            if len({*larger.inputs, *larger.results}) == len(types) + len(trace.steps):  # each step runs, and matters
                return larger
        return trace

    def pull_forward(self, trace: Trace, later: int, now: int, split: str, rng: Random) -> Step | None:
        arity, variables = len(trace.inputs), trace.inputs + trace.results
        statements = syntax.to_statements(trace.steps, arity)

        def origin(slot: int) -> int:
            if slot < arity + now:
                return slot
            return origin(
                rng.choice([read for read in statements[slot - arity][1:] if type(variables[read][0]) is tuple])
            )

        code, a, b = statements[later]
        if not sampling.SPLITS[split].can_replace(code, statements[now][0]):
            return None
        first = origin(a)
        return syntax.to_step(code, first, first if a == b else origin(b), arity + now)

    def format(self, steps: Sequence[Step], arity: int) -> str:
        return " | ".join([*(f"x{slot} = INPUT" for slot in range(arity)), *self.format_steps(steps, arity)])

    def sample_inputs(self, rng: Random, like: Sequence[Value]) -> tuple[Value, ...]:
        return tuple(column[0] for column in sample_columns(rng, list(map(type, like)), 1))

    def workspace(self, inputs: tuple[Column, ...], targets: Column, bound: int | None = None) -> ListWorkspace:
        return ListWorkspace(inputs, targets, self._limit(bound))

    def encode_value(self, value: Value) -> list[int]:
        items = value[: features.VISIBLE_POSITIONS] if type(value) is tuple else (value,)
        ids = [ZERO + n if -LARGEST_TOKEN <= n <= LARGEST_TOKEN else NUMBERS[-(n > 0)] for n in items]
        return [OPEN, *ids, CLOSE] if type(value) is tuple else ids

    def decode_value(self, ids: Sequence[int], goal: Value) -> Value:
        return tuple(token - ZERO for token in ids[1:-1]) if ids[0] == OPEN else ids[0] - ZERO

    def encode_variables(self, variables: Sequence[Value]) -> list[int]:
        ids: list[int] = []
        for slot, value in enumerate(variables):
            ids += [SEPARATOR, NEWEST + len(variables) - 1 - slot, EQUALS, *self.encode_value(value)]
        return ids[1:]

    def next_step_tokens(self, prefix: Sequence[int], state: State) -> Sequence[int]:
        types: list[type] = [type(column[0]) for column in reversed(state.variables)]
        return _grammar(tuple(types))[tuple(prefix)]

    def next_value_tokens(self, prefix: Sequence[int], goal: Value) -> Sequence[int]:
        if not prefix:
            return (OPEN, *NUMBERS)
        if prefix[0] != OPEN or prefix[-1] == CLOSE:
            return (SEPARATOR,)
        return (CLOSE,) if len(prefix) > features.VISIBLE_POSITIONS else (CLOSE, *NUMBERS)
