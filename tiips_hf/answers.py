"""Solves the tasks of a file, and runs each program on its held-out rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean, median
from typing import TYPE_CHECKING, Any, NamedTuple

from tiips_hf.metrics import Score, percentages, predict, score
from tiips_hf.parallel import parallel_map
from tiips_hf.program import Program
from tiips_hf.result import Result
from tiips_hf.task_files import Entry
from tiips_hf.tasks import Row, Task, TaskError, domain_of_program

if TYPE_CHECKING:
    from tiips_hf.pipeline import TiipsPipeline


class Answer(NamedTuple):
    result: Result
    malformed: bool
    predictions: Sequence[Any] = ()  # per held-out row; None where there is no program or it fails
    other_answers: Sequence[Any] = ()  # per held-out row, what a close rival gives instead; None if they all agree
    score: Score | None = None  # on request, in place of those two


def _other_answer(rivals: Sequence[Program], row: Row, prediction: Any) -> Any:
    return next((other for rival in rivals if (other := predict(rival, row)) not in (None, prediction)), None)


def _checked(entry: Entry, domain: str | None, scored: bool) -> Task | Result:
    try:
        if entry.error is not None:
            raise TaskError(entry.error)
        task = Task.read(entry.record, domain or (domain_of_program(entry.record.get("program")) if scored else None))
        task.check_held_out(entry.held_out)
        if scored and entry.record.get("program"):  # only scores read it
            task.true_program(entry.record["program"])
    except TaskError as error:
        return Result(reason=f"{entry.place}: {error}")
    return task


def answers(
    entries: Sequence[Entry],
    pipeline_for: Callable[[str], "TiipsPipeline"],
    domain: str | None = None,
    scored: bool = False,
    workers: int | None = None,
    **settings: Any,
) -> Iterator[Answer]:
    """Solve each task with the pipeline for its domain. A malformed task gets a reason that names its place."""
    tasks = [_checked(entry, domain, scored) for entry in entries]
    domains = dict.fromkeys(task.domain for task in tasks if isinstance(task, Task))
    pipelines = {name: pipeline_for(name) for name in domains}

    def solve(number: int) -> Answer:
        task, entry = tasks[number], entries[number]
        if isinstance(task, Result):
            blanks = [None] * len(entry.held_out)
            return Answer(task, True, blanks, blanks)
        result = pipelines[task.domain](task, **settings)
        if scored:
            return Answer(result, False, score=score(result.program, entry.record))
        predictions = [predict(result.program, row) for row in entry.held_out]
        others = map(partial(_other_answer, result.rivals), entry.held_out, predictions)
        return Answer(result, False, predictions, list(others))

    workers = min((pipeline.workers(workers) for pipeline in pipelines.values()), default=1)
    return parallel_map(solve, range(len(tasks)), workers)


def summarize(answered: Sequence[Answer]) -> dict[str, Any]:
    """The percentages, guidance calls and time. A malformed task counts as one that was not solved."""
    results = [answer.result for answer in answered]
    solved = [result for result in results if result.program is not None]
    scores = [answer.score for answer in answered if answer.score is not None]
    failure = Score(False, False if any(each.right is not None for each in scores) else None)
    return {
        "tasks": len(answered),
        **percentages(scores + [failure] * (len(answered) - len(scores))),
        "guidance_calls": round(fmean(result.guidance_calls for result in results), 3),
        "guidance_calls_when_solved": round(fmean(result.guidance_calls for result in solved), 3) if solved else None,
        "median_seconds": round(median(result.seconds for result in results), 5),
        "mean_seconds": round(fmean(result.seconds for result in results), 5),
        "timed_out": sum(result.timed_out for result in results),
        "malformed": sum(answer.malformed for answer in answered),
    }
