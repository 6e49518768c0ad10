"""The paper's string language (RobustFill): a program joins the results of steps that each read the input."""

import reprlib
from collections.abc import Sequence
from random import Random

import numpy as np

from tiips_hf.domains.joined import JoinedDomain
from tiips_hf.domains.strings import export, features, kernels, sampling, syntax, tokens
from tiips_hf.domains.strings.memory import load, to_rows, unpack
from tiips_hf.domains.strings.workspace import StringWorkspace
from tiips_hf.dsl import Choice, Column, State, Step, Value
from tiips_hf.limits import check_size

MAX_LENGTH = 2_000
MAX_STEPS = 10
VALUE_TOKENS = bytes(features.VALUE_TOKENS.tolist()).ljust(256)


class StringDomain(JoinedDomain):
    name = "strings"
    value_vocabulary, step_vocabulary = tokens.VALUE_VOCABULARY, tokens.STEP_VOCABULARY
    num_examples = sampling.NUM_EXAMPLES
    visible_characters = features.VISIBLE_CHARACTERS
    extra_steps = 20  # constant text takes a step per character
    choice = Choice(judged=16)
    example = ((("a b", "c d"),), ("B.", "D."))
    feature_shapes = features.STATE_FEATURES, features.GOAL_FEATURES

    parse = staticmethod(syntax.parse)
    to_python = staticmethod(export.to_python)
    sample = staticmethod(sampling.sample)
    featurize = staticmethod(features.featurize)

    def __init__(self, split: str = "in_distribution") -> None:
        self.split = split

    def for_split(self, split: str | None) -> "StringDomain":
        return StringDomain(split) if split is not None and split in sampling.SPLITS else self

    def check_value(self, value: object) -> Value:
        if not isinstance(value, str):
            raise ValueError(f"{reprlib.repr(value)} is not text")
        check_size("a text", len(value), "characters", MAX_LENGTH)
        # The language knows no other letters, so it would split or recase words such as "José" wrongly.
        if not (value.isascii() and value.isprintable()):
            odd = next(char for char in value if not " " <= char <= "~")
            raise ValueError(f"{value!r:.40} contains {odd!r}, and the string language reads only printable ASCII")
        return str(value)

    def max_steps(self, arity: int) -> int:
        if arity != 1:
            raise ValueError(f"a string program takes one input, not {arity}")
        return MAX_STEPS

    def execute(self, step: Step, state: State, bound: int | None = None) -> Column | None:
        if (rows := to_rows(step)) is None:
            return None
        memory = load(state.variables[0])
        results = np.zeros((len(state.output), memory.shape[2] // 2), np.uint8)
        kernels.execute(memory, np.array(rows, np.int16), results)
        return tuple(unpack(results))

    def obstacle(self, inputs: tuple[Column, ...], targets: Column) -> str | None:
        for number, (text, target) in enumerate(zip(inputs[0], targets, strict=True), 1):
            if missing := set(target) - set(text) - set(tokens.ALPHABET):
                return f"example {number} needs {min(missing)!r}, which the string language can copy but not write"
        return None

    def format_steps(self, steps: Sequence[Step], arity: int) -> list[str]:
        return list(map(syntax.format_step, steps))

    def sample_inputs(self, rng: Random, like: Sequence[Value]) -> tuple[Value, ...]:
        return (sampling.sample_input(rng),)

    def workspace(self, inputs: tuple[Column, ...], targets: Column, bound: int | None = None) -> StringWorkspace:
        return StringWorkspace(inputs[0], targets, sampling.training_odds(self.split))

    def encode_value(self, value: Value) -> list[int]:
        return list(value.encode().translate(VALUE_TOKENS))

    def encode_variables(self, variables: Sequence[Value]) -> list[int]:
        return self.encode_value(variables[0])

    def next_step_tokens(self, prefix: Sequence[int], state: State) -> Sequence[int]:
        return syntax.next_tokens(prefix)
