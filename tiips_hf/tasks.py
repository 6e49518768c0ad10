"""Users' examples, checked and arranged for the search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tiips_hf.domains import get_domain
from tiips_hf.dsl import Column, Value
from tiips_hf.program import Program

MAX_EXAMPLES = 100


class TaskError(ValueError):
    """A task is malformed. The message names the example at fault."""


class Row(NamedTuple):
    """An example or a held-out row, as it was given."""

    arguments: tuple[Any, ...]
    output: Any


def read_rows(rows: object, label: str, needs_output: bool = True) -> list[Row]:
    """Read `(input, output)` pairs, where several inputs are a tuple, or records, where they are a list."""
    if not isinstance(rows, Sequence) or isinstance(rows, str):
        raise TaskError(f"the {label}s must be a list, not {rows!r:.40}")
    read = []
    for number, row in enumerate(rows, 1):
        if isinstance(row, Mapping):
            for key in ("input", "output") if needs_output else ("input",):
                if row.get(key) is None:
                    raise TaskError(f'{label} {number} has no "{key}"')
            given, output = row["input"], row.get("output")
            read.append(Row(tuple(given) if isinstance(given, list | tuple) else (given,), output))
        elif isinstance(row, list | tuple) and len(row) == 2:
            read.append(Row(row[0] if isinstance(row[0], tuple) else (row[0],), row[1]))
        else:
            raise TaskError(
                f'{label} {number} is neither an (input, output) pair nor a record with "input" and "output"'
            )
    return read


def _kind(value: object) -> str:
    if isinstance(value, list | tuple):
        return "a list"
    return "a number" if isinstance(value, int | float) else "text" if isinstance(value, str) else type(value).__name__


def _check_shape(values: Sequence[Any], first: Sequence[Value]) -> None:
    """Compare a row's arguments and output, which may be unknown, with those of the first example."""
    if len(values) != len(first):
        flat = all(isinstance(value, int) for value in values[:-1])
        hint = " (in a file, one list is written [[3, 1, 2]])" if flat else ""
        raise ValueError(f"it has {len(values) - 1} argument(s), and example 1 has {len(first) - 1}{hint}")
    for place, (value, expected) in enumerate(zip(values, first, strict=True), 1):
        if _kind(value) != _kind(expected) and not (value is None and place == len(values)):
            name = "the output" if place == len(values) else f"argument {place}"
            raise ValueError(f"{name} is {_kind(value)}, but in example 1 it is {_kind(expected)}")


def domain_of_program(text: object) -> str | None:
    """Values do not tell `strings` from `text`, but a program does: only the former's steps start with a capital."""
    return "strings" if isinstance(text, str) and text.lstrip()[:1].isupper() else None


@dataclass(frozen=True)
class Task:
    """Checked examples. Held-out rows are no part of it, so they cannot reach the search."""

    domain: str
    inputs: tuple[Column, ...]  # a column per argument
    targets: Column
    other_inputs: tuple[tuple[Value, ...], ...] = ()  # a table's unfilled rows, which help to choose among programs

    @classmethod
    def read(cls, task: object, domain: str | None = None) -> "Task":
        """Check a list of examples, or a record with `examples`. Without `domain`, the first output decides it."""
        if isinstance(task, Mapping):
            if "examples" not in task:
                raise TaskError('the task has no "examples"')
            task = task["examples"]
        rows = read_rows(task, "example")
        if not 0 < len(rows) <= MAX_EXAMPLES:
            raise TaskError(f"a task needs 1 to {MAX_EXAMPLES} examples, and this one has {len(rows):,}")
        language = get_domain(domain or ("text" if isinstance(rows[0].output, str) else "lists"))
        checked: list[tuple[Value, ...]] = []
        for number, row in enumerate(rows, 1):
            try:
                checked.append(values := tuple(map(language.check_value, (*row.arguments, row.output))))
                _check_shape(values, checked[0])
                language.max_steps(len(row.arguments))
                for earlier, other in enumerate(checked, 1):
                    if other[:-1] == values[:-1] and other != values:
                        raise ValueError(
                            f"it contradicts example {earlier}, which has the same input and another output"
                        )
            except ValueError as error:
                raise TaskError(f"example {number}: {error}") from None
        *inputs, targets = zip(*checked, strict=True)
        return cls(language.name, tuple(inputs), targets)

    def check_held_out(self, rows: Sequence[Row]) -> None:
        """Refuse rows of another shape than the examples, on which every program would seem wrong."""
        for number, row in enumerate(rows, 1):
            try:
                _check_shape((*row.arguments, row.output), [column[0] for column in (*self.inputs, self.targets)])
            except ValueError as error:
                raise TaskError(f"held-out row {number}: {error}") from None

    def true_program(self, text: object) -> Program:
        """Read the `program` of this task's record."""
        try:
            if not isinstance(text, str):
                raise ValueError("it must be text")
            if (program := Program.parse(text, self.domain)).arity != len(self.inputs):
                raise ValueError(f"it takes {program.arity} argument(s), and the examples have {len(self.inputs)}")
        except ValueError as error:
            raise TaskError(f'"program": {error}') from None
        return program
