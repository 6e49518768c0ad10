"""The `tiips` command. Heavy libraries are imported inside the commands, so that help and errors come at once."""

import runpy
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from tiips_hf.cli.faults import run_guarded
from tiips_hf.cli.research import dataset, publish, report, study, train
from tiips_hf.cli.solving import evaluate, solve
from tiips_hf.cli.tables import fill, run

app = typer.Typer(
    help="Programming by example with TIIPS.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for command in (solve, fill, run, evaluate, train, study, report, dataset, publish):
    app.command()(command)


@app.callback()
def _import_domains(
    scripts: Annotated[
        list[Path] | None, Option("--import", exists=True, help="A Python file that registers a domain of your own.")
    ] = None,
) -> None:
    for script in scripts or ():
        runpy.run_path(str(script))


def main() -> None:
    run_guarded(app)
