"""People's own tasks: accuracy beside the peer `exform`, what the models add, and how often `fill` is right.

Needs the `benchmarks` extra. Times are processor time.
"""

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Annotated, Any, NamedTuple

import exform
import typer
from tqdm import tqdm

from tiips_hf import TaskError, TiipsPipeline
from tiips_hf.markdown import table
from tiips_hf.metrics import predict
from tiips_hf.model_cards.generate import RESULTS
from tiips_hf.program import plain
from tiips_hf.tables.filling import fill_cells
from tiips_hf.task_files import read_test_set
from tiips_hf.tasks import Row, read_examples

TEXT_SETS, LIST_SETS = ("prose", "sygus"), ("dreamcoder", "lambdabeam")
MODES = ("rank", "exhaustive")


class Case(NamedTuple):
    examples: list[Row]
    held_out: list[Row]


Method = Callable[[list[Row]], Callable[[Row], Any] | None]


def read_cases(path: Path) -> list[Case]:
    return [Case(read_examples(each.record["examples"]), each.held_out) for each in read_test_set(path)]


def ours(pipe: TiipsPipeline, mode: str, examples: list[Row]) -> Callable[[Row], Any] | None:
    try:
        program = pipe(examples, mode=mode).program
    except TaskError:  # values that the language lacks
        return None
    return program and partial(predict, program)


def peer(examples: list[Row]) -> Callable[[Row], Any] | None:
    try:
        program = exform.synthesize([("\t".join(row.arguments), row.output) for row in examples])
    except exform.SynthesisError:
        return None
    return lambda row: program.apply("\t".join(row.arguments))


def measure(method: Method, cases: Sequence[Case], count: int | None) -> dict[str, Any]:
    fit = right = 0
    seconds = []
    for examples, held_out in tqdm(cases, leave=False, disable=None):
        started = time.process_time()
        program = method(examples[:count])
        seconds.append(time.process_time() - started)
        fit += program is not None
        right += program is not None and all(program(row) == plain(row.output) for row in held_out)
    percent = {name: round(100 * total / len(cases), 1) for name, total in (("fit", fit), ("right", right))}
    return {"tasks": len(cases), **percent, "median_seconds": round(median(seconds), 3)}


def measure_fill(pipe: TiipsPipeline, cases: Sequence[Case]) -> list[object]:
    cells = Counter[str]()
    for examples, held_out in tqdm(cases, leave=False, disable=None):
        rows = dict(enumerate([*((row.arguments, "") for row in held_out), *examples]))
        names = [f"input {k}" for k in range(len(examples[0].arguments))]
        answers = fill_cells(pipe, names, "output", rows).answers if any(row.output for row in examples) else {}
        right = sum(answer == held_out[number].output for number, answer in answers.items())
        cells.update(asked=len(held_out), written=len(answers), right=right)
    shares = cells["right"] / cells["written"], 1 - cells["written"] / cells["asked"]
    return [cells["asked"], *(round(100 * share, 1) for share in shares)]


def main(
    data: Annotated[Path, typer.Argument(help="A folder with prose.jsonl, sygus.jsonl and the list sets.")],
    parts: Annotated[str, typer.Option(help="Which of the measurements to make.")] = "solve,peer,fewer,fill,lists",
    record: Annotated[bool, typer.Option(help="Keep the rows for the model card.")] = False,
) -> None:
    text = TiipsPipeline.from_pretrained("tiips-text", device="cpu")
    plan: list[tuple[str, str, int | None, Method]] = []
    for name in TEXT_SETS:
        counts = [3] * ("solve" in parts) + [2, 1] * ("fewer" in parts)
        plan += [(name, mode, count, partial(ours, text, mode)) for count in counts for mode in MODES]
        plan += [(name, "exform", 3, peer)] * ("peer" in parts)
    if "lists" in parts:
        lists = TiipsPipeline.from_pretrained("tiips-lists", device="cpu")
        plan += [(name, "rank", None, partial(ours, lists, "rank")) for name in LIST_SETS]
    rows = [
        {"split": name, "mode": mode, "examples": count or "all"}
        | measure(method, read_cases(data / f"{name}.jsonl"), count)
        for name, mode, count, method in plan
    ]
    if rows:
        print(table(list(rows[0]), [list(row.values()) for row in rows]), end="\n\n", flush=True)
    if "fill" in parts:
        filled = ([name, *measure_fill(text, read_cases(data / f"{name}.jsonl"))] for name in TEXT_SETS)
        print(table(["fill", "empty cells", "% right of those written", "% left empty"], filled))
    if record:
        kept = (row for row in rows if row["mode"] in MODES and row["examples"] == 3)
        scores = [row | {"strategy": "tiips" if row["mode"] == "rank" else "-"} for row in kept]
        RESULTS.write_text(json.dumps(json.loads(RESULTS.read_text()) | {"text": {"rank": scores}}, indent=1) + "\n")


if __name__ == "__main__":
    typer.run(main)
