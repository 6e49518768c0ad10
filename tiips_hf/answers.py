"""Solves the tasks of a file one by one, and runs each program on its held-out rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from tiips_hf.program import Program, ProgramError
from tiips_hf.result import Result
from tiips_hf.task_files import Entry
from tiips_hf.tasks import Row, Task, TaskError, domain_of_program

if TYPE_CHECKING:
    from tiips_hf.pipeline import TiipsPipeline


class Answer(NamedTuple):
    entry: Entry
    result: Result
    predictions: list[Any]  # per held-out row; None where there is no program or it fails
    malformed: bool = False

    def other_answers(self) -> list[Any]:
        """Per held-out row, what a close rival gives instead of the prediction; None if they all agree."""
        answers = ([predict(rival, row) for rival in self.result.rivals] for row in self.entry.held_out)
        return [
            next((other for other in others if other not in (None, prediction)), None)
            for others, prediction in zip(answers, self.predictions, strict=True)
        ]


def predict(program: Program | None, row: Row) -> Any:
    try:
        return None if program is None else program(*row.arguments)
    except ProgramError:
        return None


def answer(
    entry: Entry,
    pipeline_for: Callable[[str], "TiipsPipeline"],
    domain: str | None = None,
    scored: bool = False,
    **settings: Any,
) -> Answer:
    """Solve a task with the pipeline for its domain. A malformed task gets a reason that names its place."""
    try:
        if entry.error is not None:
            raise TaskError(entry.error)
        task = Task.read(entry.record, domain or (domain_of_program(entry.record.get("program")) if scored else None))
        task.check_held_out(entry.held_out)
        if scored and entry.record.get("program"):  # only scores read it
            task.true_program(entry.record["program"])
        result = pipeline_for(task.domain)(task, **settings)
    except TaskError as error:
        return Answer(entry, Result(reason=f"{entry.place}: {error}"), [None] * len(entry.held_out), malformed=True)
    return Answer(entry, result, [predict(result.program, row) for row in entry.held_out])
