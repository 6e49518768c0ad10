"""Our test tasks beside the official ones."""

from collections import Counter
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Annotated

import typer

from tiips_hf import get_domain
from tiips_hf.domains.splits import PAPER_DOMAINS, SPLITS
from tiips_hf.dsl import Step
from tiips_hf.task_files import read_test_set


def operations_apart(first: list[tuple[Step, ...]], second: list[tuple[Step, ...]]) -> float:
    """The percent of steps whose operation would have to change for two sets of programs to use each equally."""
    ours, theirs = (Counter(step[0] for steps in programs for step in steps) for programs in (first, second))
    return 50 * sum(abs(ours[op] / ours.total() - theirs[op] / theirs.total()) for op in ours | theirs)


def main(data: Annotated[Path, typer.Argument(help="A folder of DOMAIN/SPLIT.jsonl files.")]) -> None:
    print("| Split | Mean length | Official | Operations apart | Between our seeds |")
    for domain in map(get_domain, PAPER_DOMAINS):
        for split in SPLITS:
            entries = read_test_set(data / domain.name / f"{split}.jsonl")
            official = [domain.parse(entry.record["program"])[0] for entry in entries]
            ours, again = ([domain.sample(rng, split, False).steps for _ in official] for rng in map(Random, (0, 1)))
            lengths = (f"{fmean(map(len, programs)):.2f}" for programs in (ours, official))
            apart = (f"{operations_apart(ours, other):.1f}%" for other in (official, again))
            print(f"| {domain.name}-{split}", *lengths, *apart, sep=" | ", end=" |\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
