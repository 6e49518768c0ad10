"""The compiled search for one string task: the likeliest paths through the table of steps."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, chain
from random import Random

import numpy as np

from tiips_hf.domains.strings import kernels
from tiips_hf.domains.strings.memory import load, to_rows
from tiips_hf.domains.strings.sampling import sample_input
from tiips_hf.domains.strings.table import StepTable
from tiips_hf.dsl import Candidates, Column, State, Step, Workspace, pad

CANDIDATE_RESULTS, CANDIDATE_STEPS = 24, 6  # per state, and per result
ALTERNATIVES = 128
NUM_PROBES = 48
PATHS_PER_PLACE, PATHS_PER_LAYER, SHORTLIST_PER_LAYER, EXTENSIONS_PER_LAYER = 3, 1_000, 3_000, 1_000_000
ENDINGS_PER_LAYER = 8
CLOSE = 8.0  # a path that trails the best ending by more than this many nats is dropped


@cache
def _probes() -> np.ndarray:
    rng = Random(0)
    return load([sample_input(rng) for _ in range(NUM_PROBES)])


def _highest(merit: np.ndarray, count: int) -> np.ndarray:
    """The indices of about `count` of the highest, in their order."""
    return np.flatnonzero(merit >= (np.partition(merit, -count)[-count] if len(merit) > count else -np.inf))


def _best_per_place(positions: np.ndarray, scores: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """The paths worth extending, with those at one place side by side."""
    order = np.lexsort((-scores, *positions.T))
    crowded = np.zeros(len(order), bool)
    crowded[PATHS_PER_PLACE:] = (positions[order[PATHS_PER_PLACE:]] == positions[order[:-PATHS_PER_PLACE]]).all(1)
    order = order[~crowded]
    return order[_highest(merit[order], PATHS_PER_LAYER)]


class StringWorkspace(Workspace):
    def __init__(self, inputs: Column, targets: Column, operation_odds: np.ndarray) -> None:
        # The kernels rule out most steps on the first example alone, and an empty output rules out none.
        self.order = sorted(range(len(targets)), key=lambda e: not targets[e])
        self.table = StepTable(self._ordered(inputs), self._ordered(targets), operation_odds)
        self.longest_step = np.array([max(1, len(text)) for text in self._ordered(inputs)])
        self.steps_of = cache(self.table.likeliest_steps)

    def _ordered(self, column: Column) -> list[str]:
        return [column[e] for e in self.order]

    def _positions(self, state: State) -> np.ndarray:
        return np.array([list(map(len, self._ordered(state.output)))])

    def _extensions(self, positions: np.ndarray, longest_rest: np.ndarray) -> np.ndarray:
        table = self.table
        return kernels.extend_paths(
            table.outputs, table.places, table.keys, positions, longest_rest, EXTENSIONS_PER_LAYER
        ).T

    def _build(self) -> StepTable:
        if not self.table.is_built:
            list(self.table.build())
        return self.table

    def candidates(self, state: State) -> Candidates:
        table = self._build()
        _, results = self._extensions(self._positions(state), table.outputs[:, 0].astype(np.int64))
        merit = table.log_odds[results] + table.places[results, :, 1].mean(1)
        groups = table.groups[results[np.argsort(-merit, kind="stable")[:CANDIDATE_RESULTS]]]
        steps = [self.steps_of(group, CANDIDATE_STEPS)[0] for group in groups.tolist()]
        return Candidates(pad(list(chain.from_iterable(steps))), groups.repeat(list(map(len, steps))))

    def finish(
        self, state: State, prefix: Sequence[Step], max_steps: int
    ) -> Iterator[tuple[list[tuple[Step, ...]], int]]:
        table = self.table
        if not table.is_built:
            yield from (([], work) for work in table.build())
        positions, scores, paths = self._positions(state), np.zeros(1), np.zeros((1, 0), np.int64)
        endings: list[tuple[float, list[int]]] = []
        best = -np.inf
        sizes = table.places[:, :, 1].astype(np.int64)
        lengths, full_length = sizes.sum(1), table.outputs[:, 0].sum()
        for steps_left in reversed(range(max_steps)):
            parents, results = self._extensions(positions, steps_left * self.longest_step)
            scores, written = scores[parents] + table.log_odds[results], positions.sum(1)[parents] + lengths[results]
            done = np.flatnonzero(written == full_length)
            for path in done[np.argsort(-scores[done], kind="stable")[:ENDINGS_PER_LAYER]]:
                endings.append((scores[path], table.groups[[*paths[parents[path]], results[path]]].tolist()))
                best = max(best, scores[path])
            alive = np.flatnonzero((written < full_length) & (scores > best - CLOSE))
            yield [], 1_000 + 5 * len(results)
            if not len(alive):
                break
            # Without credit for progress, a crowd of short steps would push out the paths that can still finish.
            merit = scores + written / len(self.order)
            alive = alive[_highest(merit[alive], SHORTLIST_PER_LAYER)]
            positions = positions[parents[alive]] + sizes[results[alive]]
            best_paths = _best_per_place(positions, scores[alive], merit[alive])
            positions, kept = positions[best_paths], alive[best_paths]
            scores, paths = scores[kept], np.column_stack([paths[parents[kept]], results[kept]])
        close = [groups for score, groups in sorted(endings, reverse=True) if score > best - CLOSE]
        yield [tuple(self.steps_of(group, CANDIDATE_STEPS)[0][0] for group in groups) for groups in close], 0

    def alternatives(self, state: State, result: Column) -> tuple[list[Step], np.ndarray]:
        steps, odds = self.steps_of(self._build().group_of(self._ordered(result)), ALTERNATIVES)
        return steps, np.log(odds)

    def fingerprints(self, programs: Sequence[Sequence[Step]]) -> np.ndarray:
        rows = np.array([to_rows(step) for steps in programs for step in steps], np.int16).reshape(
            -1, kernels.STEP_WIDTH
        )
        return kernels.fingerprints(
            _probes().copy(), rows, np.array(list(accumulate(2 * len(steps) for steps in programs)))
        )
