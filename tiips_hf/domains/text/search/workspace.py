"""The search for one text task: the likeliest paths through its graph."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

import numpy as np

from tiips_hf.domains.text.language import Chain, Row, columns_of
from tiips_hf.domains.text.search.cohesion import Context, follow
from tiips_hf.domains.text.search.graph import PROGRESS, Graph
from tiips_hf.domains.text.search.options import Examples, Place
from tiips_hf.domains.text.search.probes import made_up, on_boundaries
from tiips_hf.domains.text.search.trial import Trial
from tiips_hf.domains.text.tokens import chain_of, runner_of, to_step
from tiips_hf.dsl import Candidates, Column, State, Step, Workspace, pad

CANDIDATE_RESULTS, CANDIDATE_STEPS = 8, 3
PATHS_PER_PLACE, ENDINGS, REAL_PROBES = 6, 16, 200
CLOSE, CLOSE_AT_THE_END = 6.0, 4.0  # a path that trails the best to its place by more than this is dropped

Path = tuple[float, Context, tuple[Chain, ...]]


class TextWorkspace(Workspace):
    def __init__(self, inputs: tuple[Column, ...], targets: Column) -> None:
        self.examples = Examples(inputs, targets)
        self.graph = Graph(self.examples)
        self.probes = cache(self._probes)
        self.building = self.graph.build()
        self.context, self.answers = cache(self._context), cache(self._answers)
        self.meaning: dict[
            Step, tuple[Chain, Column]
        ] = {}  # of the steps handed out, so that none is parsed or run again

    def observe(self, rows: Sequence[Row]) -> None:
        self.examples.other_rows = rows
        if rows:
            self.new_inputs = 10 * REAL_PROBES  # these are the rows that matter, so rivals must agree on all

    def _built(self) -> Graph:
        for _ in self.building:
            pass
        return self.graph

    def _spent(self) -> int:
        work, self.examples.work = self.examples.work, 0
        return work

    def candidates(self, state: State) -> Candidates:
        graph = self._built()
        results = [result for result, _ in graph.results.get(tuple(map(len, state.output)), ())]
        results.sort(key=lambda result: -graph.log_odds(result) - PROGRESS * sum(map(len, result)) / len(result))
        groups = [graph.options(result)[:CANDIDATE_STEPS] for result in results[:CANDIDATE_RESULTS]]
        steps = [to_step(option.chain) for options in groups for option in options]
        return Candidates(pad(steps), np.arange(len(groups)).repeat(list(map(len, groups))))

    def finish(
        self, state: State, prefix: Sequence[Step], max_steps: int
    ) -> Iterator[tuple[list[tuple[Step, ...]], int]]:
        for _ in self.building:
            yield [], self._spent()
        paths, work = self.endings(state, prefix, max_steps)
        yield [tuple(map(to_step, chains)) for _, _, chains in paths], work

    def endings(self, state: State, prefix: Sequence[Step], max_steps: int) -> tuple[list[Path], int]:
        """The likeliest paths from a state to the end, and the work that finding them took."""
        work, graph, targets = 0, self._built(), self.examples.targets
        context = self.context(tuple(prefix))[1]._replace(place=tuple(map(len, state.output)))
        paths: dict[Place, list[Path]] = defaultdict(list, {context.place: [(0.0, context, ())]})
        for place, onward in graph.results.items():
            if place == graph.end or place not in paths:
                continue
            kept = _likeliest([path for path in paths.pop(place) if len(path[2]) < max_steps], PATHS_PER_PLACE, CLOSE)
            for result, end in onward:
                chain, log_odds = graph.options(result)[0].chain, graph.log_odds(result)
                for score, context, chains in kept:
                    gain, after = follow(context, chain, result, targets)
                    paths[end].append((score + log_odds + gain, after, (*chains, chain)))
            work += 40 * len(onward) * len(kept)
        return _likeliest(paths[graph.end], ENDINGS, CLOSE_AT_THE_END), work

    def alternatives(self, state: State, result: Column) -> tuple[list[Step], np.ndarray]:
        options = self._built().options(result)
        return [self._step(option.chain, result) for option in options], -np.array([option.cost for option in options])

    def _step(self, chain: Chain, result: Column) -> Step:
        self.meaning[step := to_step(chain)] = chain, result
        return step

    def _meaning(self, step: Step) -> tuple[Chain, Column]:
        return self.meaning.get(step) or (chain_of(step), tuple(map(runner_of(step), self.examples.rows)))

    def _context(self, steps: tuple[Step, ...]) -> tuple[float, Context]:
        if not steps:
            return 0.0, Context(self.graph.start)
        total, context = self.context(steps[:-1])
        gain, after = follow(context, *self._meaning(steps[-1]), self.examples.targets)
        return total + gain, after

    def cohesion(self, steps: tuple[Step, ...]) -> float:
        return self.context(steps)[0]

    def _probes(self, columns: frozenset[int]) -> Trial:
        chosen = {at for column in columns for at in self.examples.varied(column)[:REAL_PROBES]}
        real = [self.examples.other_rows[at] for at in sorted(chosen)]
        return Trial((real or made_up(self.examples.rows)) + on_boundaries(self.examples.rows))

    def _answers(self, step: Step, columns: frozenset[int]) -> Column:
        return self.probes(columns).answers(self._meaning(step)[0])

    def fingerprints(self, programs: Sequence[Sequence[Step]]) -> np.ndarray:
        chains = (self._meaning(step)[0] for steps in programs for step in steps)
        columns = frozenset(columns_of(chains) if self.examples.other_rows else ())
        numbers: dict[str, int] = defaultdict(count(1).__next__)

        @cache
        def numbered(answers: tuple[Column, ...]) -> list[int]:
            return [0 if None in parts else numbers["".join(parts)] for parts in zip(*answers, strict=True)]

        return np.array([numbered(tuple([self.answers(step, columns) for step in steps])) for steps in programs])


def _likeliest(paths: list[Path], limit: int, margin: float) -> list[Path]:
    best = heapq.nlargest(limit, paths, key=lambda path: path[0])
    best = [path for path in best if path[0] > best[0][0] - margin]
    if any(context.reads_input for _, context, _ in best):
        return best
    # Constants may lead so far, and still rank last in the end.
    return best + heapq.nlargest(1, (path for path in paths if path[1].reads_input), key=lambda path: path[0])
