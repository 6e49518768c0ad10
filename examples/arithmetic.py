"""A language of one's own: chains of arithmetic on a whole number, such as `double | decrement | square`."""

from collections.abc import Iterable, Sequence
from random import Random

from tiips_hf import PlainDomain, register_domain
from tiips_hf.dsl import SEPARATOR, SPECIAL_TOKENS, Column, State, Step, Trace

OPERATIONS = {
    "increment": (lambda n: n + 1, "n + 1"),
    "decrement": (lambda n: n - 1, "n - 1"),
    "double": (lambda n: n * 2, "n * 2"),
    "halve": (lambda n: n // 2, "n // 2"),
    "square": (lambda n: n * n, "n * n"),
    "negate": (lambda n: -n, "-n"),
}
LIMIT = 10**6
LENGTHS = {"in_distribution": (range(1, 6), range(1, 6)), "length": (range(1, 5), range(5, 7))}  # train, test


class Arithmetic(PlainDomain):
    name = "arithmetic"
    value_vocabulary = (*SPECIAL_TOKENS, "|", "-", *"0123456789")
    step_vocabulary = (*SPECIAL_TOKENS, *OPERATIONS)
    num_examples = 3
    example = (((1, 2, 3),), (2, 4, 6))

    def check_value(self, value: object) -> int:
        if type(value) is not int or abs(value) > LIMIT:
            raise ValueError(f"{value!r} is not a whole number within {LIMIT:,}")
        return value

    def max_steps(self, arity: int) -> int:
        if arity != 1:
            raise ValueError(f"a program takes one number, not {arity}")
        return 6

    def start(self, inputs: tuple[Column, ...]) -> State:
        return State(inputs, inputs[0], arity=1)

    def steps(self, state: State) -> Iterable[Step]:
        return [(self.step_vocabulary.index(name),) for name in OPERATIONS]

    def execute(self, step: Step, state: State, bound: int | None = None) -> Column | None:
        function, _ = OPERATIONS[self.step_vocabulary[step[0]]]
        result = tuple(map(function, state.output))
        return result if max(map(abs, result)) <= (bound or LIMIT) else None

    def advance(self, state: State, result: Column) -> State:
        return State((state.variables[0], result), result, arity=1)

    def remaining(self, state: State, targets: Column) -> Column:
        return targets

    def parse(self, text: str) -> tuple[tuple[Step, ...], int]:
        names = text.replace("|", " ").split()
        if unknown := set(names) - set(OPERATIONS):
            raise ValueError(f"unknown operation {min(unknown)}")
        return tuple((self.step_vocabulary.index(name),) for name in names), 1

    def format_steps(self, steps: Sequence[Step], arity: int) -> list[str]:
        return [self.step_vocabulary[token] for (token,) in steps]

    def to_python(self, steps: Sequence[Step], arity: int) -> str:
        lines = [f"    n = {OPERATIONS[name][1]}\n" for name in self.format_steps(steps, arity)]
        return f"def program(n):\n{''.join(lines)}    return n\n"

    def sample(self, rng: Random, split: str, train: bool) -> Trace:
        length = rng.choice(LENGTHS[split][not train])
        while True:
            inputs = (tuple(rng.sample(range(-20, 21), self.num_examples)),)
            trace = self.trace(rng.choices(list(self.steps(self.start(inputs))), k=length), inputs)
            if len(trace.steps) == length:
                return trace

    def sample_inputs(self, rng: Random, like: Sequence[int]) -> tuple[int]:
        return (rng.randint(-20, 20),)

    def encode_value(self, value: int) -> list[int]:
        return [self.value_vocabulary.index(char) for char in str(value)]

    def decode_value(self, ids: Sequence[int], goal: int) -> int:
        return int("".join(self.value_vocabulary[token] for token in ids))

    def next_value_tokens(self, prefix: Sequence[int], goal: int) -> Sequence[int]:
        minus, *digits = range(SEPARATOR + 1, len(self.value_vocabulary))
        if not prefix or prefix[-1] == minus:
            return digits if prefix else [minus, *digits]
        return [SEPARATOR, *digits] if len(prefix) < 8 else [SEPARATOR]


register_domain(Arithmetic())
