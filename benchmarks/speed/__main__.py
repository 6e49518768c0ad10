"""Times every feature against its control, peer or baseline. Run it from the repository, on an idle machine.

Needs the `benchmarks` extra. Each part has a process of its own, so that its peak memory is its own.
"""

import os
import subprocess
import sys
from importlib import import_module
from typing import Annotated

import typer

from tiips_hf.markdown import table

PARTS = {
    "five_steps": "searches",
    "long_lists": "searches",
    "joined": "searches",
    "peer": "searches",
    "interfaces": "interfaces",
    "start": "interfaces",
    "run": "tables",
    "fill": "tables",
    "generate": "models",
    "samplers": "models",
    "training": "models",
}
HEADER = ("Work", "Ours", "Against", "Theirs", "Times better", "Peak MB")


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=f"By default all: {', '.join(PARTS)}.")] = None,
    seed: Annotated[int, typer.Option(help="Of the tasks, which are sampled afresh.")] = 2027,
    header: bool = True,
) -> None:
    parts = parts or list(PARTS)
    if unknown := set(parts) - set(PARTS):
        raise typer.BadParameter(f"there is no part {min(unknown)}")
    if header:
        print(table(HEADER, []), flush=True)
    if len(parts) > 1:
        for part in parts:
            subprocess.run([sys.executable, "-m", __package__, part, f"--seed={seed}", "--no-header"], check=True)
    else:
        os.environ["TQDM_DISABLE"] = "1"
        for figure in getattr(import_module(f"{__package__}.{PARTS[parts[0]]}"), parts[0])(seed):
            print(f"| {' | '.join(figure)} |", flush=True)


typer.run(main)
