"""The default search against the model-free control and the peer. The methods take turns on each task."""

from collections.abc import Iterator
from contextlib import suppress
from statistics import median
from typing import Any, NamedTuple

import exform
import numpy as np

from benchmarks.speed.measuring import Figure, figure, seconds
from benchmarks.speed.workloads import SIZES, Record, long_list_tasks, tasks
from tiips_hf import TiipsPipeline
from tiips_hf.metrics import Score, percentages, score


class Outcome(NamedTuple):
    seconds: tuple[float, ...]
    scores: tuple[Score, ...]

    @property
    def right(self) -> str:
        return f"{percentages(self.scores)['right']:.0f}% right"


def _both_modes(name: str, records: list[Record], **settings: Any) -> list[Outcome]:
    pipe = TiipsPipeline.from_pretrained(f"tiips-{name}", device="cpu")
    turns = [[pipe(record, mode=mode, **settings) for mode in ("rank", "exhaustive")] for record in records]
    return [
        Outcome(
            tuple(result.seconds for result in results),
            tuple(score(result.program, record) for result, record in zip(results, records, strict=True)),
        )
        for results in zip(*turns, strict=True)
    ]


def _percentile(work: str, rank: Outcome, control: Outcome, percent: int) -> Figure:
    ours, theirs = (np.percentile(outcome.seconds, percent) for outcome in (rank, control))
    if percent != 50:
        return figure(f"{work}, {percent}th percentile", ours, "`exhaustive`", theirs)
    return figure(f"{work}, median ({rank.right})", ours, f"`exhaustive` ({control.right})", theirs)


def five_steps(seed: int) -> Iterator[Figure]:
    for (size, scale), count in zip(SIZES.items(), (200, 20), strict=True):
        outcomes = _both_modes("lists", tasks("lists", count, seed, scale, "length"))
        yield _percentile(f"{count} five-step list tasks, {size}", *outcomes, 50)


def long_lists(seed: int) -> Iterator[Figure]:
    outcomes = _both_modes("lists", long_list_tasks(count := 30, seed), timeout=5)
    ours, theirs = (sum(not each.fit for each in outcome.scores) for outcome in outcomes)
    yield figure(f"{count} list tasks of 6 to 8 steps, 5 s each", ours, "`exhaustive`", theirs, "unsolved")


def joined(seed: int) -> Iterator[Figure]:
    for name, counts in (("strings", (100, 10)), ("text", (300, 60))):
        for (size, scale), count in zip(SIZES.items(), counts, strict=True):
            outcomes = _both_modes(name, tasks(name, count, seed, scale))
            for percent in (50, 95) if scale == 1 else (50,):
                yield _percentile(f"{count} {name} tasks, {size}", *outcomes, percent)


def peer(seed: int) -> Iterator[Figure]:
    pipe = TiipsPipeline.from_pretrained("tiips-text", device="cpu")
    for size, scale in SIZES.items():
        times = []
        for record in tasks("text", 120, seed, scale):
            examples, held_out = (
                [("\t".join(row["input"]), row["output"]) for row in rows] for rows in record.values()
            )
            found = []
            with suppress(exform.SynthesisError):
                theirs = seconds(lambda: found.append(exform.synthesize(examples)))  # noqa: B023
                result = pipe(record)
                if score(result.program, record).right and all(found[0].apply(a) == b for a, b in held_out):
                    times.append((result.seconds, theirs))
        ours, theirs = map(median, zip(*times, strict=True))
        yield figure(f"{len(times)} text tasks that both get right, {size}, median", ours, "`exform`", theirs)
