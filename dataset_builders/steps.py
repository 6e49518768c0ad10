"""A traced program becomes one row per step, which serves either model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import torch
from torch.utils.data import Dataset

from tiips_hf.domains import get_domain
from tiips_hf.dsl import EOS, Column, Domain, Query, Step, Trace
from tiips_hf.processing_tiips import TiipsProcessor

BLOCK_SIZE = 128


class StepRow(NamedTuple):
    query: Query
    step: Step
    subgoal: Column


def step_rows(domain: Domain, trace: Trace, final_target_share: float, rng: Random) -> Iterator[StepRow]:
    """Rows whose goal is the final target with probability `final_target_share`, and else the step's own result."""
    *states, last = domain.states(trace)
    for state, step, subgoal in zip(states, trace.steps, trace.results, strict=True):
        remaining = domain.remaining(state, last.output) if rng.random() < final_target_share else None
        yield StepRow(Query(state, remaining or subgoal, guided=remaining is None), step, subgoal)


def with_fewer_examples(trace: Trace, count: int) -> Trace:
    inputs, results = (tuple(column[:count] for column in columns) for columns in (trace.inputs, trace.results))
    return Trace(inputs, trace.steps, results)


@dataclass
class SampledSteps(Dataset):
    """An endless stream of rows from a split's training side.

    Row i depends only on the seed and i, so a resumed run reads on without regenerating anything.
    """

    domain: str
    split: str
    seed: int | str
    final_target_share: float = 1.0
    fewer_examples_share: float = 0.0  # of tasks that lose some examples, as people give fewer than the benchmark

    def __post_init__(self) -> None:
        self._block: tuple[int, list[StepRow]] = (-1, [])

    def __len__(self) -> int:
        return 10**9

    def __getitem__(self, index: int) -> StepRow:
        number, offset = divmod(index, BLOCK_SIZE)
        if self._block[0] != number:
            self._block = (number, self._sample_block(number))
        return self._block[1][offset]

    def _sample_block(self, number: int) -> list[StepRow]:
        domain, rng = get_domain(self.domain), Random(f"train/{self.seed}/{number}")
        rows: list[StepRow] = []
        while len(rows) < BLOCK_SIZE:
            trace = domain.sample(rng, self.split, train=True)
            if rng.random() < self.fewer_examples_share:
                trace = with_fewer_examples(trace, rng.randrange(1, domain.num_examples))
            rows += step_rows(domain, trace, self.final_target_share, rng)
        return rows


@dataclass
class StepCollator:
    """Batches rows for the model of one role."""

    processor: TiipsProcessor
    role: str

    def __call__(self, rows: Sequence[StepRow]) -> dict[str, torch.Tensor]:
        labels: list[Sequence[int]]
        if self.role == "synthesizer":
            labels = [(*row.step, EOS) for row in rows]
        else:
            labels = [self.processor.encode_subgoal(row.query.state, row.subgoal) for row in rows]
        return self.processor([row.query for row in rows], labels)
