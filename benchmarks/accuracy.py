"""Accuracy and time of the bundled models on the paper's test sets, beside the model-free control.

The methods take turns on each task, so that they share whatever load the machine is under.
"""

import json
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer
from tqdm import tqdm

from tiips_hf import TiipsPipeline
from tiips_hf.answers import answers, summarize
from tiips_hf.bundled import BUNDLED
from tiips_hf.domains.splits import SPLITS
from tiips_hf.model_cards.generate import RESULTS
from tiips_hf.search import STRATEGIES
from tiips_hf.task_files import read_entries, spread

COLUMNS = ("split", "mode", "strategy", "tasks", "fit", "right", "guidance_calls", "median_seconds", "mean_seconds")


def compare(pipe: TiipsPipeline, path: Path, tasks: int, methods: list[dict[str, Any]]) -> list[dict[str, Any]]:
    entries = spread(list(read_entries(path.read_bytes())), tasks)
    streams = (answers(entries, lambda _: pipe, pipe.processor.domain, True, 1, **settings) for settings in methods)
    by_task = tqdm(zip(*streams, strict=True), path.stem, len(entries), leave=False, disable=None)
    rows = []
    for found, settings in zip(zip(*by_task, strict=True), methods, strict=True):
        solvers = Counter(each.result.solved_by for each in found if each.result.solved_by)
        rows.append({"split": path.stem, "strategy": "-"} | settings | summarize(found))
        print(*(rows[-1][column] for column in COLUMNS), dict(solvers), sep="\t", flush=True)
    return rows


def beside_the_control(pipe: TiipsPipeline, folder: Path, tasks: int) -> list[dict[str, Any]]:
    methods = [{"mode": "rank", "strategy": "tiips"}, {"mode": "exhaustive"}]
    by_split = {split: compare(pipe, folder / f"{split}.jsonl", tasks, methods) for split in SPLITS[1:]}
    for rows in zip(*by_split.values(), strict=True):
        means = (round(fmean(row[column] for row in rows), 2) for column in ("fit", "right", "guidance_calls"))
        print("mean", rows[0]["mode"], rows[0]["strategy"], "", *means, sep="\t")
    rank, exhaustive = (row["median_seconds"] for row in by_split["length"])
    print(f"On length, the median time of exhaustive is {exhaustive / rank:.2f} times that of rank.")
    return [row for rows in by_split.values() for row in rows]


def main(
    data: Annotated[Path, typer.Argument(help="A folder of DOMAIN/SPLIT.jsonl files.")],
    domain: str,
    tasks: Annotated[int, typer.Option(help="Per file, spread evenly.")] = 1000,
    generate: Annotated[bool, typer.Option(help="Compare the strategies in the paper's mode instead.")] = False,
    record: Annotated[bool, typer.Option(help="Keep the rows for the model cards.")] = False,
) -> None:
    pipe = TiipsPipeline.from_pretrained(BUNDLED[domain], device="cpu")
    print(*COLUMNS, "solved_by", sep="\t")
    if generate:
        methods = [{"mode": "generate", "strategy": strategy, "bound": 50} for strategy in STRATEGIES]
        rows = compare(pipe, data / domain / "in_distribution.jsonl", tasks, methods)
    else:
        rows = beside_the_control(pipe, data / domain, tasks)
    if record:
        results = json.loads(RESULTS.read_text())
        results[domain]["generate" if generate else "rank"] = rows
        RESULTS.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    typer.run(main)
