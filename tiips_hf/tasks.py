"""Users' examples, checked and arranged for the search."""

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from tiips_hf.domains import get_domain
from tiips_hf.dsl import Column, Value
from tiips_hf.limits import MAX_EXAMPLES, MAX_HELD_OUT_ROWS, MAX_TASK_SIZE, check_size
from tiips_hf.program import Program


class TaskError(ValueError):
    """A task is malformed. The message names the example at fault."""


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Turn a ValueError into a TaskError that says where it arose."""
    try:
        yield
    except ValueError as error:
        raise TaskError(f"{place}: {error}") from None


class Row(NamedTuple):
    """An example or a held-out row, as it was given."""

    arguments: tuple[Any, ...]
    output: Any


def _read_rows(rows: object, label: str, limit: int, needs_output: bool) -> list[Row]:
    """Read `(input, output)` pairs, where several inputs are a tuple, or records, where they are a list."""
    if not isinstance(rows, Sequence) or isinstance(rows, str):
        raise TaskError(f"the {label}s must be a list, not {reprlib.repr(rows)}")
    if len(rows) > limit:
        raise TaskError(f"the task has {len(rows):,} {label}s, and the limit is {limit:,}")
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


def read_examples(rows: object, needs_output: bool = True) -> list[Row]:
    return _read_rows(rows, "example", MAX_EXAMPLES, needs_output)


def read_held_out(record: Mapping[str, Any]) -> list[Row]:
    return _read_rows(record.get("held_out") or [], "held-out row", MAX_HELD_OUT_ROWS, needs_output=False)


def _kind(value: object) -> str:
    if isinstance(value, list | tuple):
        return "a list"
    return "a number" if isinstance(value, int | float) else "text" if isinstance(value, str) else type(value).__name__


def _check_arity(arguments: Sequence[Any], arity: int) -> None:
    if len(arguments) != arity:
        flat = all(isinstance(value, int) for value in arguments)
        hint = " (in a file, one list is written [[3, 1, 2]])" if flat else ""
        raise ValueError(f"it has {len(arguments)} argument(s), and example 1 has {arity}{hint}")


def _check_kinds(values: Sequence[Any], first: Sequence[Value]) -> None:
    """Compare a row's arguments and output, which may be unknown, with those of the first example."""
    for place, (value, expected) in enumerate(zip(values, first, strict=True), 1):
        if _kind(value) != _kind(expected) and not (value is None and place == len(values)):
            name = "the output" if place == len(values) else f"argument {place}"
            raise ValueError(f"{name} is {_kind(value)}, but in example 1 it is {_kind(expected)}")


def as_value(domain: str, given: Any) -> Any:
    """What a language makes of a value, such as text of a number. One that it refuses stays as it is."""
    try:
        return get_domain(domain).check_value(given)
    except ValueError:
        return given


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

    def __post_init__(self) -> None:
        """The kernels trust a task's values and shape, so one that is built by hand is checked too."""
        language, count = get_domain(self.domain), len(self.targets)
        if not 0 < count <= MAX_EXAMPLES:
            raise TaskError(f"a task needs 1 to {MAX_EXAMPLES} examples, and this one has {count:,}")
        if any(len(column) != count for column in self.inputs):
            raise TaskError("a task needs a value of every argument for each output")
        values = (value for column in (*self.inputs, self.targets) for value in column)
        with naming("the task"):
            size = sum(len(value) for value in values if isinstance(value, str | list | tuple))
            check_size("it", size, "characters or items in all", MAX_TASK_SIZE)
        checked: list[tuple[Value, ...]] = []
        for number, row in enumerate(zip(*self.inputs, self.targets, strict=True), 1):
            with naming(f"example {number}"):
                checked.append(tuple(map(language.check_value, row)))
                _check_kinds(checked[-1], checked[0])
                language.max_steps(len(self.inputs))
        *inputs, targets = zip(*checked, strict=True)
        vars(self).update(inputs=tuple(inputs), targets=targets)  # the class is frozen

    @classmethod
    def read(cls, task: object, domain: str | None = None) -> "Task":
        """Check a list of examples, or a record with `examples`. Without `domain`, the first output decides it."""
        if isinstance(task, Mapping):
            if "examples" not in task:
                raise TaskError('the task has no "examples"')
            task = task["examples"]
        rows = read_examples(task)
        for number, row in enumerate(rows, 1):
            with naming(f"example {number}"):
                _check_arity(row.arguments, len(rows[0].arguments))
        outputs = tuple(row.output for row in rows)
        domain = domain or ("text" if outputs and isinstance(outputs[0], str) else "lists")
        checked = cls(domain, tuple(zip(*(row.arguments for row in rows), strict=True)), outputs)
        checked._check_contradictions()
        return checked

    def _check_contradictions(self) -> None:
        first_with: dict[tuple[Value, ...], int] = {}
        for at, arguments in enumerate(zip(*self.inputs, strict=True)):
            if self.targets[earlier := first_with.setdefault(arguments, at)] != self.targets[at]:
                fault = f"it contradicts example {earlier + 1}, which has the same input and another output"
                raise TaskError(f"example {at + 1}: {fault}")

    def check_held_out(self, rows: Sequence[Row]) -> None:
        """Refuse rows of another shape than the examples, on which every program would seem wrong."""
        first = [column[0] for column in (*self.inputs, self.targets)]
        for number, row in enumerate(rows, 1):
            with naming(f"held-out row {number}"):
                _check_arity(row.arguments, len(self.inputs))
                _check_kinds([as_value(self.domain, value) for value in (*row.arguments, row.output)], first)

    def true_program(self, text: object) -> Program:
        """Read the `program` of this task's record."""
        with naming('"program"'):
            if not isinstance(text, str):
                raise ValueError("it must be text")
            if (program := Program.parse(text, self.domain)).arity != len(self.inputs):
                raise ValueError(f"it takes {program.arity} argument(s), and the examples have {len(self.inputs)}")
        return program
