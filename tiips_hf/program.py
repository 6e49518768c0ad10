"""A program that can be run, printed, parsed and exported."""

from dataclasses import dataclass
from typing import Any

from tiips_hf.domains import get_domain
from tiips_hf.dsl import Step, Value
from tiips_hf.limits import MAX_PROGRAM_CHARACTERS, MAX_PROGRAM_STEPS, check_size


class ProgramError(ValueError):
    """A program has no answer for an input."""


def plain(value: Value) -> Any:
    """A value as people and JSON write it."""
    return list(value) if isinstance(value, tuple) else value


@dataclass(frozen=True, repr=False)
class Program:
    """
    >>> Program.parse("x0 = INPUT | x1 = Sort x0", "lists")([3, 1, 2])
    [1, 2, 3]
    """

    domain: str
    steps: tuple[Step, ...]
    arity: int

    def __post_init__(self) -> None:
        check_size("the program", len(self.steps), "steps", MAX_PROGRAM_STEPS)
        get_domain(self.domain).max_steps(self.arity)  # refuses an arity that the language lacks

    @classmethod
    def parse(cls, text: str, domain: str) -> "Program":
        """Read what `str(program)` prints."""
        check_size("the program", len(text), "characters", MAX_PROGRAM_CHARACTERS)
        return cls(domain, *get_domain(domain).parse(text))

    def __call__(self, *arguments: object, bound: int | None = None) -> Any:
        """Run on one input, with a positional argument each. With `bound`, a step fails if it makes a larger number."""
        domain = get_domain(self.domain)
        if len(arguments) != self.arity:
            raise ProgramError(f"the program takes {self.arity} argument(s), not {len(arguments)}")
        try:
            inputs = tuple((domain.check_value(argument),) for argument in arguments)
        except ValueError as error:
            raise ProgramError(str(error)) from None
        state = domain.start(inputs)
        for at, step in enumerate(self.steps):  # unlike a trace, this holds one state at a time
            if (result := domain.execute(step, state, bound)) is None:
                text = domain.format_steps(self.steps, self.arity)[at]
                raise ProgramError(f"{text} fails on this input: a wrong type, no such item, or a number out of range")
            state = domain.advance(state, result)
        return plain(state.output[0])

    def to_python(self) -> str:
        """Source that defines the function `program`, and needs only the standard library."""
        return get_domain(self.domain).to_python(self.steps, self.arity)

    def __str__(self) -> str:
        return get_domain(self.domain).format(self.steps, self.arity)

    def __repr__(self) -> str:
        return f"Program.parse({str(self)!r}, {self.domain!r})"
