"""The `tiips` command. Heavy libraries are imported inside the commands, so that help and errors come at once."""

import json
import runpy
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from tqdm import tqdm
from typer import Argument, Option

from tiips_hf.answers import Answer, answer
from tiips_hf.bundled import BUNDLED
from tiips_hf.metrics import Score, summarize
from tiips_hf.search import STRATEGIES
from tiips_hf.settings import MODES, Settings
from tiips_hf.task_files import Entry, read_entries, spread

if TYPE_CHECKING:
    from tiips_hf.pipeline import TiipsPipeline

app = typer.Typer(
    help="Programming by example with TIIPS.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Tasks = Annotated[typer.FileBinaryRead, Argument(help="JSON Lines, a task per line; - is standard input.")]
Model = Annotated[str | None, Option(help="A bundled name, a folder or a Hub id. By default chosen from the values.")]
Strategy = Annotated[str, Option(help=f"When to ask for guidance: {', '.join(STRATEGIES)}.")]
Mode = Annotated[str, Option(help=f"Where steps come from: {', '.join(MODES)}.")]
NumBeams = Annotated[int, Option(help="Beam size. In rank mode, the widths are multiples of it.")]
MaxSteps = Annotated[
    int | None,
    Option(help="Longest program. By default 10 less the inputs for lists, and 30 for strings (10 in generate)."),
]
Timeout = Annotated[float, Option(help="Safety stop, in seconds per task.")]
Bound = Annotated[int | None, Option(help="Fail steps that make larger numbers. The paper's benchmark has 50.")]
Device = Annotated[str, Option(help="Where the models run, such as cpu or cuda.")]
TaskCount = Annotated[int, Option(min=0, help="Tasks per config.")]
Processes = Annotated[int | None, Option(min=1, help="Processes that sample. The output does not depend on it.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def _pipelines(model: str | None, device: str) -> Callable[[str], "TiipsPipeline"]:
    """From a domain to its pipeline, which is loaded on first use."""

    @cache
    def load(name: str) -> "TiipsPipeline":
        say(f"Using {name}. (The first run compiles the search, which takes up to half a minute.)")
        from transformers.utils.logging import disable_progress_bar

        from tiips_hf.pipeline import TiipsPipeline

        disable_progress_bar()
        return TiipsPipeline.from_pretrained(name, device=device)

    return lambda domain: load(model or BUNDLED[domain])


def _read(tasks: typer.FileBinaryRead) -> list[Entry]:
    if not (entries := list(read_entries(tasks.read()))):
        raise ValueError(f"{tasks.name} holds no tasks")
    return entries


def _answers(
    entries: list[Entry],
    pipelines: Callable[[str], "TiipsPipeline"],
    model: str | None,
    settings: Settings,
    scored: bool = False,
) -> Iterator[Answer]:
    domain = pipelines(model).processor.domain if model else None
    for entry in entries:
        found = answer(entry, pipelines, domain, scored, **asdict(settings))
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
        "solved_by": result.solved_by,
        "reason": result.reason,
        "timed_out": result.timed_out,
    }
    return json.dumps(row)


def _as_text(found: Answer, python: bool) -> str:
    place, program = found.entry.place, found.result.program
    if program is None:
        reason = "the task is malformed" if found.malformed else found.result.reason
        return f"{'# ' * python}{place}: no program: {reason}"
    if python:
        return f"# {place}: {program}\n{program.to_python()}"
    lines = [f"{place}: {program}"]
    for row, prediction in zip(found.entry.held_out, found.predictions, strict=True):
        arguments = ", ".join(map(json.dumps, row.arguments))
        lines.append(f"  {arguments} -> {'fails' if prediction is None else json.dumps(prediction)}")
    return "\n".join(lines)


@app.callback()
def _import_domains(
    scripts: Annotated[
        list[Path] | None, Option("--import", exists=True, help="A Python file that registers a domain of your own.")
    ] = None,
) -> None:
    for script in scripts or ():
        runpy.run_path(str(script))


@app.command()
def solve(
    tasks: Tasks,
    model: Model = None,
    strategy: Strategy = Settings.strategy,
    mode: Mode = Settings.mode,
    num_beams: NumBeams = Settings.num_beams,
    max_steps: MaxSteps = None,
    timeout: Timeout = Settings.timeout,
    bound: Bound = None,
    device: Device = "cpu",
    as_json: AsJson = False,
    python: Annotated[bool, Option("--python", help="Print each program as plain Python.")] = False,
) -> None:
    """Find a program for each task. Exits with 1 if a task was malformed."""
    if as_json and python:
        raise ValueError("choose either --json or --python")
    settings, malformed = Settings(strategy, mode, num_beams, max_steps, timeout, bound), False
    for found in _answers(_read(tasks), _pipelines(model, device), model, settings):
        print(_as_json(found) if as_json else _as_text(found, python), flush=True)
        malformed |= found.malformed
    raise typer.Exit(int(malformed))


@app.command()
def evaluate(
    tasks: Tasks,
    model: Model = None,
    strategy: Strategy = Settings.strategy,
    mode: Mode = Settings.mode,
    num_beams: NumBeams = Settings.num_beams,
    max_steps: MaxSteps = None,
    timeout: Timeout = Settings.timeout,
    bound: Bound = None,
    device: Device = "cpu",
    limit: Annotated[int | None, Option(min=1, help="Score only this many tasks, spread evenly over the file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score a task file, in our form or as ExeDec released it. Exits with 1 if a task was malformed."""
    settings, pipelines = Settings(strategy, mode, num_beams, max_steps, timeout, bound), _pipelines(model, device)
    entries = spread(_read(tasks), limit)
    answers = list(tqdm(_answers(entries, pipelines, model, settings, scored=True), total=len(entries), unit="task"))
    domains = sorted({found.result.program.domain for found in answers if found.result.program is not None})
    pairs = [pipelines(domain).model.config for domain in domains]
    splits = {str(part.training_split) for pair in pairs for part in (pair.synthesizer, pair.subgoal_model)}
    report: dict[str, Any] = (
        summarize(answers) | asdict(settings) | {"training_split": ", ".join(sorted(splits)) or None}
    )
    if as_json:
        print(json.dumps(report))
    else:
        for name, value in report.items():
            shown = "-" if value is None else f"{value}%" if name in Score._fields else value
            print(f"{name.replace('_', ' '):28}{shown}")
    raise typer.Exit(int(report["malformed"] > 0))


@app.command()
def train(
    recipe: Annotated[
        str, Argument(help="A YAML file, or the name of a bundled recipe such as paper or lists-warmup.")
    ],
    output: Annotated[
        Path | None, Option(help="The run's folder, by default runs/RECIPE. A run in it is resumed.")
    ] = None,
    minutes: Annotated[float | None, Option(min=0, help="Save and stop after this long, per model.")] = None,
    role: Annotated[str | None, Option(help="Train only the synthesizer or only the subgoal_model.")] = None,
    init: Annotated[str | None, Option(help="Start from this pair's weights.")] = None,
    domain: Annotated[str | None, Option(help="Replaces the recipe's.")] = None,
    split: Annotated[str | None, Option(help="Replaces the recipe's.")] = None,
    seed: Annotated[int | None, Option(help="Replaces the recipe's.")] = None,
) -> None:
    """Train a synthesizer and a subgoal model from a recipe."""
    from tiips_hf.configuration_tiips import ROLES
    from tiips_hf.training import train as training
    from tiips_hf.training.recipe import load_recipe

    if role not in (None, *ROLES):
        raise ValueError(f"unknown role {role!r}; choose from {', '.join(ROLES)}")
    output = output or Path("runs", Path(recipe).stem)
    settings = load_recipe(recipe, domain=domain, split=split, seed=seed)
    for name, steps in training.train(settings, output, [role] if role else ROLES, minutes, init).items():
        say(f"{output / name}: {f'{steps:,} steps to go; run the command again to go on' if steps else 'finished'}")


@app.command()
def dataset(
    output: Annotated[Path, Argument(help="The folder to write or add to.")],
    names: Annotated[
        list[str] | None, Argument(help="Configs such as lists-length or lists-length-steps. By default all, as tasks.")
    ] = None,
    exedec: Annotated[Path | None, Option(help="Import the test files in ExeDec's data/test_data instead.")] = None,
    seed: int = 0,
    train_size: TaskCount = 10_000,
    validation_size: TaskCount = 1_000,
    test_size: TaskCount = 1_000,
    num_proc: Processes = None,
) -> None:
    """Write Parquet files and a dataset card, for `load_dataset(OUTPUT, NAME)`."""
    from tiips_hf.dataset_builders.builder import NAMES
    from tiips_hf.dataset_builders.export import import_exedec, write_sampled

    if exedec:
        import_exedec(output, exedec)
    if names or not exedec:
        sizes = {"train_size": train_size, "validation_size": validation_size, "test_size": test_size}
        write_sampled(output, names or NAMES, num_proc, seed=seed, **sizes)


@app.command()
def publish(
    account: Annotated[str, Argument(help="Your user or organisation on the Hub. Log in with `hf auth login`.")],
    private: Annotated[bool, Option("--private/--public", help="Applies to repositories that are new.")] = True,
    train_size: TaskCount = 10_000,
    validation_size: TaskCount = 1_000,
    test_size: TaskCount = 1_000,
    num_proc: Processes = None,
) -> None:
    """Upload the bundled models with their cards, and all sampled datasets."""
    from tiips_hf.training.publish import publish

    sizes = {"train_size": train_size, "validation_size": validation_size, "test_size": test_size}
    for address in publish(account, private, num_proc, **sizes):
        print(address, flush=True)


def main() -> None:
    try:
        app()
    except (ValueError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2)


if __name__ == "__main__":  # for `accelerate launch -m tiips_hf.cli`
    main()
