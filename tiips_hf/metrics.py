"""Scores of programs against their tasks. They look only at the final program, so every strategy is judged alike."""

from collections.abc import Mapping, Sequence
from operator import eq
from statistics import fmean
from typing import Any, NamedTuple

from tiips_hf.domains import get_domain
from tiips_hf.program import Program, ProgramError, plain
from tiips_hf.tasks import Row, Task, as_value, read_examples, read_held_out


class Score(NamedTuple):
    """Each is from 0 to 1, or None where it does not apply."""

    fit: float  # gives every example's output
    right: float | None  # fits, and gives every known held-out output
    intent_match: float | None = None  # share of its steps whose values are those of the true program's step there
    syntactic_overlap: float | None = None  # share of its steps whose text is


def predict(program: Program | None, row: Row) -> Any:
    try:
        return None if program is None else program(*row.arguments)
    except ProgramError:
        return None


def _gives(program: Program, rows: Sequence[Row]) -> bool:
    return all(predict(program, row) == plain(as_value(program.domain, row.output)) for row in rows)


def score(program: Program | None, record: Mapping[str, Any]) -> Score:
    """Score a program against a record with `examples`, and perhaps `held_out` and the true `program`."""
    held_out = read_held_out(record)
    known = [row for row in held_out if row.output is not None]
    if program is None or not _gives(program, read_examples(record["examples"])):
        return Score(False, False if known else None)
    right = _gives(program, known) if known else None
    if not record.get("program") or not program.steps:
        return Score(True, right)
    domain, task = get_domain(program.domain), Task.read(record, program.domain)
    both = (program, task.true_program(record["program"]))
    same_values = map(eq, *(domain.trace(each.steps, task.inputs).results for each in both))
    same_text = map(eq, *(domain.format_steps(each.steps, each.arity) for each in both))
    return Score(True, right, sum(same_values) / len(program.steps), sum(same_text) / len(program.steps))


def percentages(scores: Sequence[Score]) -> dict[str, float | None]:
    """The mean of each score over the tasks to which it applies."""
    means: dict[str, float | None] = {}
    for name in Score._fields:
        values = [value for each in scores if (value := getattr(each, name)) is not None]
        means[name] = round(100 * fmean(values), 2) if values else None
    return means
