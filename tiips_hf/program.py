"""A program that can be run, printed, parsed and exported."""

from dataclasses import dataclass
from typing import Any

from tiips_hf.domains import get_domain
from tiips_hf.dsl import Step, Value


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

    @classmethod
    def parse(cls, text: str, domain: str) -> "Program":
        """Read what `str(program)` prints."""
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
        trace = domain.trace(self.steps, inputs, bound)
        if len(trace.steps) < len(self.steps):
            step = domain.format_steps(self.steps, self.arity)[len(trace.steps)]
            raise ProgramError(f"{step} fails on this input: a wrong type, no such item, or a number out of range")
        return plain(domain.states(trace)[-1].output[0])

    def to_python(self) -> str:
        """Source that defines the function `program`, and needs only the standard library."""
        return get_domain(self.domain).to_python(self.steps, self.arity)

    def __str__(self) -> str:
        return get_domain(self.domain).format(self.steps, self.arity)

    def __repr__(self) -> str:
        return f"Program.parse({str(self)!r}, {self.domain!r})"
