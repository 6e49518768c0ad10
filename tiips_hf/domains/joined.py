"""What `strings` and `text` share: every step reads the inputs, and the results are joined."""

from collections.abc import Sequence

from tiips_hf.dsl import SEPARATOR, Column, Domain, Rung, State, Trace, Value


class JoinedDomain(Domain):
    independent_steps = True
    # All steps are known before the first is taken, so the likeliest whole path costs less than one step of a model.
    solo_steps = 100
    rungs = (Rung(100, (0.2, 0.2)),)
    visible_characters: int  # the longest subgoal

    def start(self, inputs: tuple[Column, ...]) -> State:
        return State(inputs, ("",) * len(inputs[0]), len(inputs))

    def advance(self, state: State, result: Column) -> State:
        return State(state.variables, tuple(map(str.__add__, state.output, result)), state.arity)

    def remaining(self, state: State, targets: Column) -> Column | None:
        if not all(map(str.startswith, targets, state.output)):
            return None
        return tuple(map(str.removeprefix, targets, state.output))

    def excerpt(self, trace: Trace, start: int, end: int) -> Trace:
        return Trace(trace.inputs, trace.steps[start:end], trace.results[start:end])

    def decode_value(self, ids: Sequence[int], goal: Value) -> Value:
        return goal[: len(ids)]

    def next_value_tokens(self, prefix: Sequence[int], goal: Value) -> Sequence[int]:
        """A subgoal is a prefix of what remains."""
        return SEPARATOR, *self.encode_value(goal[: self.visible_characters][len(prefix) : len(prefix) + 1])
