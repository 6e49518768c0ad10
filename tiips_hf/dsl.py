"""What the models, the search and the trainer need to know about a language."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from random import Random
from typing import Any, NamedTuple

import numpy as np

Value = Any  # hashable: a str, an int or a tuple of ints in the built-in domains
Column = tuple[Value, ...]  # one value per example
Step = tuple[int, ...]  # token ids: what the decoder emits is what the interpreter reads

SPECIAL_TOKENS = ("<pad>", "<bos>", "<eos>")
PAD, BOS, EOS = range(3)
SEPARATOR = 3  # "|" follows the special tokens in every value vocabulary


def pad(rows: Sequence[Sequence[int]], filler: int = PAD, multiple: int = 1) -> np.ndarray:
    """Rows of unequal length as one array."""
    sizes = np.array(list(map(len, rows)), np.int64)
    width = -(-sizes.max(initial=1) // multiple) * multiple
    padded = np.full((len(rows), width), filler, np.int64)
    padded[np.arange(width) < sizes[:, None]] = np.fromiter(chain.from_iterable(rows), np.int64)
    return padded


class State(NamedTuple):
    """Everything that a partial program has computed."""

    variables: tuple[Column, ...]  # the inputs come first
    output: Column  # what the program returns if it stops here
    arity: int


class Trace(NamedTuple):
    """A program together with what each of its steps produced."""

    inputs: tuple[Column, ...]
    steps: tuple[Step, ...]
    results: tuple[Column, ...]


class Query(NamedTuple):
    """One question to a model. `goal` is the next step's result if `guided`, else all that remains to be produced."""

    state: State
    goal: Column
    guided: bool = False

    def select(self, examples: Sequence[int]) -> "Query":
        """The same question about these examples only."""
        columns = (self.goal, self.state.output, *self.state.variables)
        goal, output, *variables = (tuple([column[e] for e in examples]) for column in columns)
        return Query(State(tuple(variables), output, self.state.arity), goal, self.guided)


class Candidates(NamedTuple):
    """Valid next steps. Steps with the same `groups` entry have the same result."""

    steps: np.ndarray  # [step, token], padded with PAD
    groups: np.ndarray


class Rung(NamedTuple):
    """One round of widening in `rank` mode. Without widths, the finisher tries all programs alone."""

    max_steps: int
    widths: tuple[float, float] | None = None  # of the beam and of the last beam, as multiples of num_beams


class Choice(NamedTuple):
    """How the best program and its rivals are chosen among those that fit."""

    model_share: float = 0.3  # of the synthesizer against the prior, where steps are independent
    model_doubt: float = 0.0  # the chance that the synthesizer knows nothing of such a task, which bounds its say
    judged: int = 32  # it is asked about this many of a result's likeliest steps
    consensus: float = 1.0  # the weight of other programs' support, against a program's own odds
    close_rival: float = 0.2  # of the best support
    max_rivals: int = 4


class FeatureShape(NamedTuple):
    """Categorical features of an encoder token: `groups` rows, each with one slot per entry of `sizes`."""

    groups: int
    sizes: tuple[int, ...]

    def zeros(self, ids: np.ndarray) -> np.ndarray:
        """Blank features for these tokens."""
        return np.zeros((*ids.shape, self.groups, len(self.sizes)), np.uint8)


class Workspace(ABC):
    """The compiled search for one task."""

    new_inputs = 10  # two programs agree if they give the same answers on this many probes

    def observe(self, rows: Sequence[tuple[Value, ...]]) -> None:  # noqa: B027
        """Take note of inputs whose outputs are unknown, before the search. They may stand in for made-up ones."""

    def cohesion(self, steps: tuple[Step, ...]) -> float:
        """The log odds that the first steps of a program have together, beyond those of each alone."""
        return 0.0

    @abstractmethod
    def candidates(self, state: State) -> Candidates:
        """Enumerate the steps worth taking from `state`."""

    @abstractmethod
    def finish(
        self, state: State, prefix: Sequence[Step], max_steps: int
    ) -> Iterator[tuple[list[tuple[Step, ...]], int]]:
        """Search for endings of up to `max_steps` steps that complete `prefix`, which led to `state`.

        Yields the endings found and the work spent, in slices short enough for a timeout or Ctrl-C to act.
        A unit of work is in the order of 100 nanoseconds.
        """

    @abstractmethod
    def alternatives(self, state: State, result: Column) -> tuple[list[Step], np.ndarray]:
        """The steps that produce `result` from `state`, and their log prior odds, likeliest first."""

    @abstractmethod
    def fingerprints(self, programs: Sequence[Sequence[Step]]) -> np.ndarray:
        """Hashes [program, probe] of the outputs on fixed made-up inputs; 0 where a program has no answer."""


class Domain(ABC):
    """A language: its meaning, syntax, sampler and the view that the models get of it."""

    name: str
    value_vocabulary: Sequence[str]
    step_vocabulary: Sequence[str]
    num_examples: int  # in a sampled task, and so in what the models see
    independent_steps = False  # whether no step reads another's result
    extra_steps = 0  # that `rank` and `exhaustive` allow beyond the paper's limit
    solo_steps = 3  # programs this short are all tried before any model is asked
    benchmark_bound: int | None = None  # on the numbers in sampled tasks
    example: tuple[tuple[Column, ...], Column]  # inputs and targets of an easy task, to compile the kernels with
    rungs: Sequence[Rung] = (Rung(100, (1, 4)), Rung(100, (8, 32)))
    choice = Choice()
    # In `generate`, the probability that is spread evenly over the allowed tokens. It reaches those that training never
    # showed in that place, but favours short sequences, which ruins subgoals that are spelt a character at a time.
    even_share = 0.0
    feature_shapes: tuple[FeatureShape, FeatureShape] | None = None  # of state and goal tokens, if it can `featurize`

    # Meaning

    @abstractmethod
    def check_value(self, value: object) -> Value:
        """Return a user's value in this domain's form, or raise ValueError with the cause."""

    @abstractmethod
    def max_steps(self, arity: int) -> int:
        """The paper's step limit. Raises ValueError if the language has no programs of that arity."""

    @abstractmethod
    def start(self, inputs: tuple[Column, ...]) -> State:
        """The state of the empty program."""

    @abstractmethod
    def execute(self, step: Step, state: State, bound: int | None = None) -> Column | None:
        """A step's result, or None if it is malformed or fails on an example. `bound` limits the size of numbers."""

    @abstractmethod
    def advance(self, state: State, result: Column) -> State:
        """The state after a step with this result."""

    @abstractmethod
    def remaining(self, state: State, targets: Column) -> Column | None:
        """What is left to produce, or None at a dead end."""

    def key(self, state: State) -> Hashable:
        """Equal for states from which the same programs can be finished."""
        return state

    def obstacle(self, inputs: tuple[Column, ...], targets: Column) -> str | None:
        """Why no program can fit, where that is plain without a search."""
        return None

    def tidy(self, steps: Sequence[Step], arity: int) -> tuple[Step, ...]:
        """The same program without the steps that its output does not depend on."""
        return tuple(steps)

    def trace(self, steps: Sequence[Step], inputs: tuple[Column, ...], bound: int | None = None) -> Trace:
        """Replay a program. The trace ends before the first step that fails."""
        state, results = self.start(inputs), []
        for step in steps:
            if (result := self.execute(step, state, bound)) is None:
                break
            results.append(result)
            state = self.advance(state, result)
        return Trace(inputs, tuple(steps[: len(results)]), tuple(results))

    def states(self, trace: Trace) -> list[State]:
        """The state before each step of a trace, and the final one."""
        states = [self.start(trace.inputs)]
        for result in trace.results:
            states.append(self.advance(states[-1], result))
        return states

    # Syntax

    @abstractmethod
    def parse(self, text: str) -> tuple[tuple[Step, ...], int]:
        """A program's steps and arity. Raises ValueError, naming the step at fault."""

    @abstractmethod
    def format_steps(self, steps: Sequence[Step], arity: int) -> list[str]:
        """The text of each step."""

    def format(self, steps: Sequence[Step], arity: int) -> str:
        """The text that `parse` reads."""
        return " | ".join(self.format_steps(steps, arity))

    @abstractmethod
    def to_python(self, steps: Sequence[Step], arity: int) -> str:
        """Source of a module that defines `program` and needs only the standard library."""

    # Sampling and search

    @abstractmethod
    def sample(self, rng: Random, split: str, train: bool) -> Trace:
        """Draw a task from one side of a split."""

    def excerpt(self, trace: Trace, start: int, end: int) -> Trace:
        """Steps `start` to `end` of a program, as a task of their own."""
        raise ValueError(f"the {self.name} domain has no excerpts")

    def enlarge(self, trace: Trace, rng: Random) -> Trace:
        """The same program on larger inputs, or as it was if it fails on those."""
        raise ValueError(f"the {self.name} domain has no larger inputs")

    def pull_forward(self, trace: Trace, later: int, now: int, split: str, rng: Random) -> Step | None:
        """The operation of step `later`, on what its arguments stem from before step `now`. It may well fail.

        None if the split holds out that order.
        """
        raise ValueError(f"the {self.name} domain cannot move steps")

    def for_split(self, split: str | None) -> "Domain":
        """This language with the prior odds of a split's training side, if its odds depend on the split."""
        return self

    @abstractmethod
    def sample_inputs(self, rng: Random, like: Sequence[Value]) -> tuple[Value, ...]:
        """Draw fresh arguments of the same types as `like`."""

    @abstractmethod
    def workspace(self, inputs: tuple[Column, ...], targets: Column, bound: int | None = None) -> Workspace:
        """Prepare the compiled search for a task."""

    # The models' view

    @abstractmethod
    def encode_value(self, value: Value) -> list[int]:
        """Tokens for a value. What the vocabulary lacks becomes its nearest token."""

    @abstractmethod
    def decode_value(self, ids: Sequence[int], goal: Value) -> Value:
        """The subgoal that tokens allowed by `next_value_tokens` stand for."""

    @abstractmethod
    def encode_variables(self, variables: Sequence[Value]) -> list[int]:
        """The paper's plain tokens for one example's state."""

    def featurize(self, queries: Sequence[Query]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """State ids, state features, goal ids and goal features: [query, example, token] and [..., group, slot]."""
        raise NotImplementedError(f"the {self.name} domain has no features")

    @abstractmethod
    def next_step_tokens(self, prefix: Sequence[int], state: State) -> Sequence[int]:
        """The tokens that the grammar allows after `prefix`; only EOS once the step is complete."""

    @abstractmethod
    def next_value_tokens(self, prefix: Sequence[int], goal: Value) -> Sequence[int]:
        """The tokens that may continue one example's subgoal; SEPARATOR is among them where it may end."""
