"""Options and messages that several commands have."""

import gc
import sys
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer
from tqdm import tqdm
from typer import Argument, Option

from tiips_hf.bundled import BUNDLED
from tiips_hf.runtime import collector_paused
from tiips_hf.search import STRATEGIES
from tiips_hf.settings import MODES

if TYPE_CHECKING:
    from tiips_hf.pipeline import TiipsPipeline

Tasks = Annotated[typer.FileBinaryRead, Argument(help="JSON Lines, a task per line; - is standard input.")]
Model = Annotated[str | None, Option(help="A bundled name, a folder or a Hub id. By default chosen from the values.")]
Strategy = Annotated[str, Option(help=f"When to ask for guidance: {', '.join(STRATEGIES)}.")]
Mode = Annotated[str, Option(help=f"Where steps come from: {', '.join(MODES)}.")]
NumBeams = Annotated[int, Option(help="Beam size. In rank mode, the widths are multiples of it.")]
MaxSteps = Annotated[
    int | None,
    Option(help="Longest program. By default 10 less the inputs (lists), 30 (strings; 10 in generate) or 40 (text)."),
]
Timeout = Annotated[float, Option(help="Safety stop, in seconds per task.")]
Bound = Annotated[int | None, Option(help="Fail steps that make larger numbers. The paper's benchmark has 50.")]
Masks = Annotated[bool, Option(help="In generate mode, keep malformed, failing and repeated steps out of the beam.")]
Device = Annotated[str, Option(help="Where the models run, such as cpu or cuda.")]
Limit = Annotated[int | None, Option(min=1, help="Score only this many tasks of a file, spread evenly.")]
TaskCount = Annotated[int, Option(min=0, help="Tasks per config.")]
Processes = Annotated[int | None, Option(min=1, help="Processes that sample. The output does not depend on it.")]
Workers = Annotated[
    int | None, Option(min=1, help="Processes that share the tasks. By default as many as torch has threads.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def pipeline_loader(model: str | None, device: str) -> Callable[[str], "TiipsPipeline"]:
    """From a domain to its pipeline, which is loaded on first use."""

    @cache
    def load(name: str) -> "TiipsPipeline":
        say(f"Using {name}.")
        with collector_paused():
            from transformers.utils.logging import disable_progress_bar

            from tiips_hf.pipeline import TiipsPipeline

            disable_progress_bar()
            pipeline = TiipsPipeline.from_pretrained(name, device=device)
            gc.freeze()  # all this is kept for good, and passes over it would be a third of a start
        return pipeline

    return lambda domain: load(model or BUNDLED[domain])
