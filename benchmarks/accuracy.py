"""Accuracy and time of the bundled models on the paper's test sets, beside the model-free control.

The methods take turns on each task, so that they share whatever load the machine is under.
"""

from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from tqdm import tqdm

from tiips_hf import TiipsPipeline
from tiips_hf.answers import Answer, answer
from tiips_hf.bundled import BUNDLED
from tiips_hf.domains.splits import SPLITS
from tiips_hf.metrics import summarize
from tiips_hf.search import STRATEGIES
from tiips_hf.task_files import read_entries, spread

COLUMNS = ("fit", "right", "guidance_calls", "median_seconds", "mean_seconds")


def compare(pipe: TiipsPipeline, path: Path, tasks: int, methods: dict[str, dict]) -> dict[str, dict]:
    answers: dict[str, list[Answer]] = {name: [] for name in methods}
    for entry in tqdm(spread(list(read_entries(path.read_bytes())), tasks), path.stem, leave=False, disable=None):
        for name, settings in methods.items():
            answers[name].append(answer(entry, lambda _: pipe, **settings))
    reports = {name: summarize(found) for name, found in answers.items()}
    for name, report in reports.items():
        solvers = Counter(found.result.solved_by for found in answers[name] if found.result.solved_by)
        print(path.stem, name, report["tasks"], *(report[column] for column in COLUMNS), dict(solvers), sep="\t")
    return reports


def main(
    data: Annotated[Path, typer.Argument(help="A folder of DOMAIN/SPLIT.jsonl files.")],
    domain: str,
    tasks: Annotated[int, typer.Option(help="Per file, spread evenly.")] = 1000,
    generate: Annotated[bool, typer.Option(help="Compare the strategies in the paper's mode instead.")] = False,
) -> None:
    pipe = TiipsPipeline.from_pretrained(BUNDLED[domain], device="cpu")
    print("split", "method", "tasks", *COLUMNS, "solved_by", sep="\t")
    if generate:
        methods = {strategy: {"mode": "generate", "strategy": strategy, "bound": 50} for strategy in STRATEGIES}
        compare(pipe, data / domain / "in_distribution.jsonl", tasks, methods)
        return
    methods = {"rank": {}, "exhaustive": {"mode": "exhaustive"}}
    reports = {split: compare(pipe, data / domain / f"{split}.jsonl", tasks, methods) for split in SPLITS[1:]}
    for name in methods:
        means = (round(fmean(report[name][column] for report in reports.values()), 2) for column in COLUMNS[:3])
        print("mean", name, "", *means, sep="\t")
    ratio = reports["length"]["exhaustive"]["median_seconds"] / reports["length"]["rank"]["median_seconds"]
    print(f"On length, the median time of exhaustive is {ratio:.2f} times that of rank.")


if __name__ == "__main__":
    typer.run(main)
