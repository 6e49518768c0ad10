"""A base for new languages, which supplies in plain Python what the built-in ones compile."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from random import Random

import numpy as np

from tiips_hf.dsl import EOS, SEPARATOR, Candidates, Column, Domain, State, Step, Value, Workspace, pad

NUM_PROBES = 32
EXECUTE_WORK = 100
STEP_LOG_PRIOR = -4.5


class PlainDomain(Domain):
    """A language with few enough steps to list them. The models read its plain tokens, without features."""

    @abstractmethod
    def steps(self, state: State) -> Iterable[Step]:
        """Every step that the grammar allows in this state."""

    def workspace(self, inputs: tuple[Column, ...], targets: Column, bound: int | None = None) -> "PlainWorkspace":
        return PlainWorkspace(self, inputs, targets, bound)

    def next_step_tokens(self, prefix: Sequence[int], state: State) -> Sequence[int]:
        size = len(prefix)
        return sorted({(*step, EOS)[size] for step in self.steps(state) if step[:size] == tuple(prefix)})

    def encode_variables(self, variables: Sequence[Value]) -> list[int]:
        return [token for value in variables for token in (SEPARATOR, *self.encode_value(value))]


class PlainWorkspace(Workspace):
    def __init__(self, domain: PlainDomain, inputs: tuple[Column, ...], targets: Column, bound: int | None) -> None:
        self.domain, self.inputs, self.targets, self.bound = domain, inputs, targets, bound

    def _moves(self, state: State) -> list[tuple[Step, Column]]:
        """The steps that run and lead to no dead end, with their results."""
        domain = self.domain
        runs = ((step, domain.execute(step, state, self.bound)) for step in domain.steps(state))
        return [
            (step, result)
            for step, result in runs
            if result is not None and domain.remaining(domain.advance(state, result), self.targets) is not None
        ]

    def candidates(self, state: State) -> Candidates:
        moves = self._moves(state)
        groups = {result: group for group, (_, result) in enumerate(moves)}
        return Candidates(pad([step for step, _ in moves]), np.array([groups[result] for _, result in moves]))

    def finish(
        self, state: State, prefix: Sequence[Step], max_steps: int
    ) -> Iterator[tuple[list[tuple[Step, ...]], int]]:
        """Breadth first, over distinct states."""
        layer: list[tuple[State, tuple[Step, ...]]] = [(state, ())]
        seen, solved = {self.domain.key(state)}, False
        for _ in range(max_steps):
            parents, layer = layer, []
            for parent, steps in parents:
                moves, endings = self._moves(parent), []
                for step, result in moves:
                    child = self.domain.advance(parent, result)
                    if child.output == self.targets:
                        endings.append((*steps, step))
                    elif (key := self.domain.key(child)) not in seen:
                        seen.add(key)
                        layer.append((child, (*steps, step)))
                solved |= bool(endings)
                yield endings, EXECUTE_WORK * len(moves)
            if solved:
                return

    def alternatives(self, state: State, result: Column) -> tuple[list[Step], np.ndarray]:
        steps = [step for step in self.domain.steps(state) if self.domain.execute(step, state, self.bound) == result]
        return steps, np.full(len(steps), STEP_LOG_PRIOR)

    def fingerprints(self, programs: Sequence[Sequence[Step]]) -> np.ndarray:
        domain, rng = self.domain, Random(0)
        probes = [domain.sample_inputs(rng, [column[0] for column in self.inputs]) for _ in range(NUM_PROBES)]
        numbers: dict[Column, int] = {}

        def number(steps: Sequence[Step], arguments: tuple[Value, ...]) -> int:
            trace = domain.trace(steps, tuple(zip(arguments)))
            failed = len(trace.steps) < len(steps)
            return 0 if failed else numbers.setdefault(domain.states(trace)[-1].output, len(numbers) + 1)

        return np.array([[number(steps, arguments) for arguments in probes] for steps in programs])
