"""A language for people's own data: any text, several columns, numbers and dates."""

import reprlib
from collections.abc import Sequence
from numbers import Integral
from random import Random

from tiips_hf.domains.joined import JoinedDomain
from tiips_hf.domains.text import export, features, sampling, syntax, tokens
from tiips_hf.domains.text.language import FAILURES, MAX_COLUMNS
from tiips_hf.domains.text.search.probes import vary
from tiips_hf.domains.text.search.workspace import TextWorkspace
from tiips_hf.dsl import Choice, Column, FeatureShape, State, Step, Value
from tiips_hf.limits import check_size

MAX_LENGTH = 5_000
MAX_STEPS = 40


class TextDomain(JoinedDomain):
    name = "text"
    value_vocabulary, step_vocabulary = features.VALUE_VOCABULARY, tokens.STEP_VOCABULARY
    num_examples = 3
    visible_characters = features.VISIBLE_CHARACTERS
    example = ((("Ada Lovelace", "Émile Borel"),), ("Lovelace, A.", "Borel, É."))
    choice = Choice(model_share=0.3, model_doubt=0.1, consensus=0.4, close_rival=0.1, max_rivals=12)

    parse = staticmethod(syntax.parse)
    format = staticmethod(syntax.format_program)
    to_python = staticmethod(export.to_python)
    sample = staticmethod(sampling.sample)
    featurize = staticmethod(features.featurize)
    encode_value = staticmethod(features.encode)  # type: ignore[assignment]
    encode_variables = staticmethod(features.encode_row)  # type: ignore[assignment]

    @property
    def feature_shapes(self) -> tuple[FeatureShape, FeatureShape]:  # type: ignore[override]
        return features.shapes()

    def check_value(self, value: object) -> Value:
        if isinstance(value, Integral) and not isinstance(value, bool):
            value = str(value)
        if not isinstance(value, str):
            raise ValueError(f"{reprlib.repr(value)} is not text")
        check_size("a text", len(value), "characters", MAX_LENGTH)
        value.encode()  # half of a surrogate pair is refused here
        return str(value)

    def max_steps(self, arity: int) -> int:
        if not 0 < arity <= MAX_COLUMNS:
            raise ValueError(f"a text program takes 1 to {MAX_COLUMNS} columns, not {arity}")
        return MAX_STEPS

    def execute(self, step: Step, state: State, bound: int | None = None) -> Column | None:
        try:
            return tuple(map(tokens.runner_of(step), zip(*state.variables, strict=True)))
        except (*FAILURES, IndexError):
            return None

    def tidy(self, steps: Sequence[Step], arity: int) -> tuple[Step, ...]:
        return sampling.tidy(tuple(steps))

    def format_steps(self, steps: Sequence[Step], arity: int) -> list[str]:
        return [syntax.format_chain(tokens.chain_of(step)) for step in steps]

    def sample_inputs(self, rng: Random, like: Sequence[Value]) -> tuple[Value, ...]:
        return tuple(vary(rng, cell) for cell in like)

    def workspace(self, inputs: tuple[Column, ...], targets: Column, bound: int | None = None) -> TextWorkspace:
        return TextWorkspace(inputs, targets)

    def next_step_tokens(self, prefix: Sequence[int], state: State) -> Sequence[int]:
        return tokens.next_tokens(prefix, state.arity)
