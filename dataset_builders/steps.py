"""A traced program becomes one row per step, which serves either model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from tiips_hf.domains import get_domain
from tiips_hf.dsl import Column, Domain, State, Step, Trace
from tiips_hf.program import Program
from tiips_hf.tasks import Task, read_examples

BLOCK_SIZE = 128
DEFAULT_FINAL_TARGET_SHARE = 0.5


class StepRow(NamedTuple):
    state: State
    target: Column  # all that remains to be produced
    subgoal: Column  # what the step produces
    step: Step
    guided: bool  # whether the synthesizer is shown the subgoal rather than the target

    def to_record(self) -> dict[str, Any]:
        """The row as a `Dataset` stores it."""
        columns = zip(self.state.output, self.target, self.subgoal, *self.state.variables, strict=True)
        examples = [
            {"variables": variables, "output": output, "target": target, "subgoal": subgoal}
            for output, target, subgoal, *variables in columns
        ]
        return {"examples": examples, "arity": self.state.arity, "step": self.step, "guided": self.guided}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "StepRow":
        rows = ((row["output"], row["target"], row["subgoal"], *row["variables"]) for row in record["examples"])
        values = ([tuple(value) if isinstance(value, list) else value for value in row] for row in rows)
        output, target, subgoal, *variables = zip(*values, strict=True)
        state = State(tuple(variables), output, record["arity"])
        return cls(state, target, subgoal, tuple(record["step"]), record["guided"])


def step_rows(domain: Domain, trace: Trace, final_target_share: float, rng: Random) -> Iterator[StepRow]:
    *states, last = domain.states(trace)
    for state, step, subgoal in zip(states, trace.steps, trace.results, strict=True):
        target = domain.remaining(state, last.output)
        assert target is not None  # the program leads to its own output
        yield StepRow(state, target, subgoal, step, guided=rng.random() >= final_target_share)


def step_records(domain: Domain, task: Mapping[str, Any], final_target_share: float, rng: Random) -> list[dict]:
    """Run a task's `program` on the inputs of its `examples`, and store each step."""
    if not isinstance(task, Mapping) or not isinstance(task.get("program"), str):
        raise ValueError('it has no "program" text')
    program = Program.parse(task["program"], domain.name)
    examples = []
    for number, (arguments, given) in enumerate(read_examples(task.get("examples"), needs_output=False), 1):
        try:
            examples.append((arguments, program(*arguments)))
            if given is not None and domain.check_value(given) != domain.check_value(examples[-1][1]):
                raise ValueError(f"the program gives {examples[-1][1]!r:.60}, not {given!r:.60}")
        except ValueError as error:
            raise ValueError(f"example {number}: {error}") from None
    trace = domain.trace(program.steps, Task.read(examples, domain.name).inputs)
    return [row.to_record() for row in step_rows(domain, trace, final_target_share, rng)]


def with_fewer_examples(trace: Trace, count: int) -> Trace:
    inputs, results = (tuple(column[:count] for column in columns) for columns in (trace.inputs, trace.results))
    return Trace(inputs, trace.steps, results)


@dataclass
class SampledSteps:
    """An endless stream of rows from a split's training side.

    Row i depends only on the seed and i, so a resumed run reads on without regenerating anything.
    """

    domain: str
    split: str
    seed: int | str
    final_target_share: float = 1.0
    fewer_examples_share: float = 0.0  # of tasks that lose some examples, as people give fewer than the benchmark
    excerpt_share: float = 0.0  # of tasks that are cut down to a run of their steps, so that no step has a fixed place
    later_step_share: float = 0.0  # of unguided rows that ask for a later operation first, if the split allows it
    large_input_share: float = 0.0  # of tasks whose program is run on larger inputs than the benchmark's

    def __post_init__(self) -> None:
        self._block: tuple[int, list[StepRow]] = (-1, [])

    def __len__(self) -> int:
        return 10**9

    def __getitem__(self, index: int) -> StepRow:
        number, offset = divmod(index, BLOCK_SIZE)
        if self._block[0] != number:
            self._block = (number, self._sample_block(number))
        return self._block[1][offset]

    def _sample_block(self, number: int) -> list[StepRow]:
        domain, rng = get_domain(self.domain), Random(f"train/{self.seed}/{number}")
        rows: list[StepRow] = []
        while len(rows) < BLOCK_SIZE:
            trace = self._sample_trace(domain, rng)
            for now, row in enumerate(step_rows(domain, trace, self.final_target_share, rng)):
                rows.append(self._with_later_step(domain, trace, now, row, rng) or row)
        return rows

    def _sample_trace(self, domain: Domain, rng: Random) -> Trace:
        """One more draw would change every row, so a new setting must draw nothing while its share is 0."""
        trace = domain.sample(rng, self.split, train=True)
        if self.large_input_share and rng.random() < self.large_input_share:
            trace = domain.enlarge(trace, rng)
        if self.excerpt_share and len(trace.steps) > 2 and rng.random() < self.excerpt_share:
            size = rng.randrange(2, len(trace.steps))
            start = rng.randrange(len(trace.steps) - size + 1)
            trace = domain.excerpt(trace, start, start + size)
        if rng.random() < self.fewer_examples_share:
            trace = with_fewer_examples(trace, rng.randrange(1, domain.num_examples))
        return trace

    def _with_later_step(self, domain: Domain, trace: Trace, now: int, row: StepRow, rng: Random) -> StepRow | None:
        can_move = self.later_step_share and not row.guided and now + 1 < len(trace.steps)
        if not can_move or rng.random() >= self.later_step_share:
            return None
        if not (step := domain.pull_forward(trace, rng.randrange(now + 1, len(trace.steps)), now, self.split, rng)):
            return None
        result = domain.execute(step, row.state, None if self.large_input_share else domain.benchmark_bound)
        return row._replace(step=step, subgoal=result) if result and result not in row.state.variables else None
