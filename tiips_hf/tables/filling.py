"""Decides what to write into a column's empty cells, and which to leave. It knows no file format."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from tiips_hf.domains.text import MAX_LENGTH
from tiips_hf.domains.text.language import MAX_COLUMNS
from tiips_hf.domains.text.words import quoted
from tiips_hf.result import Result
from tiips_hf.tables.column_program import ColumnProgram
from tiips_hf.tables.doubts import Judge, Verdict
from tiips_hf.tables.headers import find_column
from tiips_hf.tables.learning import Learner, as_function
from tiips_hf.tasks import Task

BATCH = 2_000  # rows

Solve = Callable[[Task], Result]


@dataclass
class Filling:
    """Rows go by the numbers or labels that their table gives them."""

    program: ColumnProgram | None = None
    answers: dict[Any, str] = field(default_factory=dict)  # what was written
    remaining: dict[Any, str] = field(default_factory=dict)  # why each of these cells stays empty
    conflicts: dict[Any, str] = field(default_factory=dict)  # filled rows on which the program does something else
    next_row: Any = None  # filling it in is likely to settle the most others
    table: Any = None  # the filled copy, where the table is a DataFrame or a Dataset


def input_columns(names: Sequence[str], target: int, inputs: Sequence[str] | None) -> list[int]:
    if inputs:
        places = list(dict.fromkeys(find_column(name, names) for name in inputs))
    else:
        places = [at for at in range(len(names)) if at != target]
    if target in places or not places:
        raise ValueError(f"{names[target]!r} needs other columns to be computed from")
    if len(places) > MAX_COLUMNS:
        raise ValueError(f"there are {len(places)} input columns and the limit is {MAX_COLUMNS}; name the inputs")
    return places


def _check_lengths(filled: dict[Any, tuple[tuple[str, ...], str]], names: Sequence[str]) -> None:
    for label, (row, output) in filled.items():
        for name, cell in zip(names, (*row, output), strict=True):
            if len(cell) > MAX_LENGTH:
                raise ValueError(
                    f"row {label}, column {name!r}: {len(cell):,} characters, and the limit is {MAX_LENGTH:,}; "
                    "name the inputs if this column is not one"
                )


def _next_row(verdicts: dict[Any, Verdict]) -> Any:
    groups: dict[Hashable, list[Any]] = defaultdict(list)
    for label, verdict in verdicts.items():
        groups[verdict.question].append(label)
    # Rows that the program can answer come first: one that it cannot may be beyond the language.
    return max(groups.values(), key=lambda labels: (verdicts[labels[0]].answer is not None, len(labels)))[0]


def fill_cells(
    solve: Solve,
    names: Sequence[str],
    column: str,
    rows: dict[Any, tuple[tuple[str, ...], str]],
    guess: bool = False,
    numeric: bool = False,
) -> Filling:
    """`rows` holds each row's input cells, which have these `names`, and its cell in `column`."""
    filled = {label: row for label, row in rows.items() if row[1].strip()}
    empty = {label: cells for label, (cells, output) in rows.items() if not output.strip()}
    if not filled:
        raise ValueError(f"column {column!r} has no filled cell to learn from; fill in two or three")
    _check_lengths(filled, [*names, column])
    readable = [cells for cells in empty.values() if max(map(len, cells)) <= MAX_LENGTH]
    learner = Learner(solve, list(filled.values()), readable)
    if (lesson := learner.learn()) is None:
        reason = "the search timed out" if learner.timed_out else "no program fits the filled rows"
        outputs = Counter(cells for cells, _ in set(filled.values()))
        twins = [label for label, (cells, _) in filled.items() if outputs[cells] > 1]
        conflicts = dict.fromkeys(twins, "another row has the same input and another value")
        return Filling(remaining=dict.fromkeys(empty, reason), conflicts=conflicts)

    program, run = ColumnProgram.on_used_columns(lesson.program, names, column), as_function(lesson.program)
    filling = Filling(program)
    for label, (cells, output) in filled.items():
        if (cells, output) in lesson.conflicts:
            expected = "has no answer" if (answer := run([cells])[0]) is None else f"gives {quoted(answer):.80}"
            filling.conflicts[label] = f"it has {quoted(output):.80}, and the program {expected}"
    judge = Judge(lesson, program.on_table(names), learner.examples, learner.others, numeric)
    distinct = list(dict.fromkeys(empty.values()))
    batches = (judge(distinct[start : start + BATCH]) for start in range(0, len(distinct), BATCH))
    verdicts, undecided = dict(zip(distinct, chain.from_iterable(batches), strict=True)), {}
    for label, cells in empty.items():
        answer, doubt, _ = verdict = verdicts[cells]
        if answer is not None and (guess or not (doubt or filling.conflicts)):
            filling.answers[label] = answer
        else:
            filling.remaining[label] = doubt or "some filled rows conflict with the program"
            if verdict.question is not None:
                undecided[label] = verdict
    if undecided and not filling.conflicts:
        filling.next_row = _next_row(undecided)
    return filling
