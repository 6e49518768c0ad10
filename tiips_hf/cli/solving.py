"""`tiips solve` and `tiips evaluate`."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer
from tqdm import tqdm
from typer import Option

from tiips_hf.answers import Answer, answers, summarize
from tiips_hf.cli.shared import (
    AsJson,
    Bound,
    Device,
    Limit,
    Masks,
    MaxSteps,
    Mode,
    Model,
    NumBeams,
    Strategy,
    Tasks,
    Timeout,
    Workers,
    pipeline_loader,
    say,
)
from tiips_hf.domains.splits import SPLITS, check_training_split
from tiips_hf.metrics import Score
from tiips_hf.settings import Settings
from tiips_hf.task_files import Entry, read_task_file, spread

if TYPE_CHECKING:
    from tiips_hf.pipeline import TiipsPipeline


def _answers(
    entries: list[Entry],
    pipelines: Callable[[str], "TiipsPipeline"],
    model: str | None,
    settings: Settings,
    workers: int | None,
    scored: bool = False,
) -> Iterator[Answer]:
    domain = pipelines(model).processor.domain if model else None
    for found in answers(entries, pipelines, domain, scored, workers, **asdict(settings)):
        if found.malformed:
            say(f"error: {found.result.reason}")
        yield found


def _as_json(found: Answer) -> str:
    result = found.result
    row = {
        "program": None if result.program is None else str(result.program),
        "seconds": round(result.seconds, 6),
        "guidance_calls": result.guidance_calls,
        "predictions": found.predictions,
        "other_answers": found.other_answers,
        "solved_by": result.solved_by,
        "reason": result.reason,
        "timed_out": result.timed_out,
    }
    return json.dumps(row)


def _as_text(entry: Entry, found: Answer, python: bool) -> str:
    place, program = entry.place, found.result.program
    if program is None:
        reason = "the task is malformed" if found.malformed else found.result.reason
        return f"{'# ' * python}{place}: no program: {reason}"
    if python:
        return f"# {place}: {program}\n{program.to_python()}"
    lines = [f"{place}: {program}"]
    show = partial(json.dumps, ensure_ascii=False)
    for row, prediction, other in zip(entry.held_out, found.predictions, found.other_answers, strict=True):
        doubt = "" if other is None else f"  (the examples do not decide this; it could be {show(other)})"
        lines.append(
            f"  {', '.join(map(show, row.arguments))} -> {'fails' if prediction is None else show(prediction)}{doubt}"
        )
    return "\n".join(lines)


def solve(
    tasks: Tasks,
    model: Model = None,
    strategy: Strategy = Settings.strategy,
    mode: Mode = Settings.mode,
    num_beams: NumBeams = Settings.num_beams,
    max_steps: MaxSteps = None,
    timeout: Timeout = Settings.timeout,
    bound: Bound = None,
    masks: Masks = True,
    device: Device = "cpu",
    workers: Workers = None,
    as_json: AsJson = False,
    python: Annotated[bool, Option("--python", help="Print each program as plain Python.")] = False,
) -> None:
    """Find a program for each task. Exits with 1 if a task was malformed."""
    if as_json and python:
        raise ValueError("choose either --json or --python")
    settings, malformed = Settings(strategy, mode, num_beams, max_steps, timeout, bound, masks), False
    entries = read_task_file(tasks)
    answered = _answers(entries, pipeline_loader(model, device), model, settings, workers)
    for entry, found in zip(entries, answered, strict=True):
        print(_as_json(found) if as_json else _as_text(entry, found, python), flush=True)
        malformed |= found.malformed
    raise typer.Exit(int(malformed))


def evaluate(
    tasks: Tasks,
    model: Model = None,
    strategy: Strategy = Settings.strategy,
    mode: Mode = Settings.mode,
    num_beams: NumBeams = Settings.num_beams,
    max_steps: MaxSteps = None,
    timeout: Timeout = Settings.timeout,
    bound: Bound = None,
    masks: Masks = True,
    device: Device = "cpu",
    workers: Workers = None,
    limit: Limit = None,
    split: Annotated[
        str | None, Option(help="The split that the file tests. Refused unless the models were trained for it.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a task file, in our form or as ExeDec released it. Exits with 1 if a task was malformed."""
    settings, pipelines = (
        Settings(strategy, mode, num_beams, max_steps, timeout, bound, masks),
        pipeline_loader(model, device),
    )
    entries = spread(read_task_file(tasks), limit)
    if split is not None:
        if model is None:
            raise ValueError("--split needs --model: the bundled models have seen every composition")
        check_training_split(pipelines(model).model.config.training_splits, split)
    answered = list(
        tqdm(_answers(entries, pipelines, model, settings, workers, scored=True), total=len(entries), unit="task")
    )
    domains = sorted({found.result.program.domain for found in answered if found.result.program is not None})
    splits = {str(name) for domain in domains for name in pipelines(domain).model.config.training_splits}
    report: dict[str, Any] = summarize(answered) | asdict(settings)
    report |= {"training_split": ", ".join(sorted(splits)) or None, "generalisation": split in SPLITS[1:]}
    if as_json:
        print(json.dumps(report))
    else:
        for name, value in report.items():
            shown = "-" if value is None else f"{value}%" if name in Score._fields else value
            print(f"{name.replace('_', ' '):28}{shown}")
    raise typer.Exit(int(report["malformed"] > 0))
