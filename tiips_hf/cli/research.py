"""The commands that train, study and publish."""

from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tiips_hf.cli.shared import Device, Limit, Processes, TaskCount, say
from tiips_hf.limits import check_choice
from tiips_hf.runtime import keep_freed_memory

RESULTS = Path("results")


def train(
    recipe: Annotated[str, Argument(help="A YAML file, or the name of a bundled recipe such as paper or text.")],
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

    if role is not None:
        check_choice("role", role, ROLES)
    output = output or Path("runs", Path(recipe).stem)
    settings = load_recipe(recipe, domain=domain, split=split, seed=seed)
    keep_freed_memory()
    for name, steps in training.train(settings, output, [role] if role else ROLES, minutes, init).items():
        say(f"{output / name}: {f'{steps:,} steps to go; run the command again to go on' if steps else 'finished'}")


def study(
    data: Annotated[Path, Argument(help="ExeDec's data/test_data, or a folder of DOMAIN/SPLIT.jsonl files.")],
    results: Annotated[Path, Option(help="Where the result rows go. Runs that are there are not repeated.")] = RESULTS,
    checkpoints: Path = Path("runs/study"),
    only: Annotated[str, Option(help="A pattern for the runs to do, such as 'lists-*-0'.")] = "*",
    list_seeds: Annotated[int, Option(min=0)] = 3,
    string_seeds: Annotated[int, Option(min=0)] = 1,
    list_recipe: str = "study-lists",
    string_recipe: str = "study-strings",
    limit: Limit = None,
    device: Device = "cpu",
) -> None:
    """Run or resume the paper's experiment. Start it once per core: the processes share out the runs."""
    from tiips_hf.training.study import plan, run_study

    runs = plan({"lists": list_seeds, "strings": string_seeds}, {"lists": list_recipe, "strings": string_recipe})
    if not (runs := [run for run in runs if fnmatch(run.name, only)]):
        raise ValueError(f"no run matches {only!r}; their names are DOMAIN-SPLIT-SEED")
    keep_freed_memory()
    taken = run_study(runs, data, results, checkpoints, limit, device)
    say(f"Left to other processes: {', '.join(run.name for run in taken)}" if taken else f"All rows are in {results}.")


def report(
    results: Annotated[Path, Argument(help="The rows that `tiips study` wrote.")] = RESULTS,
    page: Annotated[
        Path, Option(help="The Markdown page to write, with the figures beside it. Its own text is kept.")
    ] = Path("docs/study.md"),
) -> None:
    """Draw the study's tables and figures."""
    from tiips_hf.training.report import write_report

    for path in write_report(results, page):
        print(path)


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
