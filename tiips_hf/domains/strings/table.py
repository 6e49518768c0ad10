"""Every step whose result occurs in all outputs of a task, grouped by result.

A step reads only the input, so this is computed once per task and serves every position in the program.
"""

from collections.abc import Generator, Iterator, Sequence

import numpy as np

from tiips_hf.domains.strings import kernels
from tiips_hf.domains.strings import tokens as t
from tiips_hf.domains.strings.kernels import CODES, COMPOSE_SUBSTRING, WRITES
from tiips_hf.domains.strings.memory import load, pack, to_step
from tiips_hf.domains.strings.odds import StepOdds, as_steps, one_of
from tiips_hf.domains.strings.syntax import CHARACTER
from tiips_hf.dsl import Step

MAX_INNER_RESULTS = 6_000  # the likeliest ones are tried inside Compose
EFFORT = 3_000_000_000  # characters handled by each half of the build; large tasks get only the likeliest steps
SLICE = 4_000_000  # characters handled between two looks at the clock
EMPTY_ODDS = 1e-4  # the sampler has no steps that are empty on some examples, but people's tasks do
STAND_INS = [t.STEP_VOCABULARY.index(repr(char)) for char in "aA0, "]


class Runs:
    """Items grouped by key, with the odds of each group. Within a group the likeliest item comes first."""

    def __init__(self, keys: np.ndarray, odds: np.ndarray) -> None:
        self.order = np.lexsort((-odds, keys))
        ordered = keys[self.order]
        self.starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))[: len(keys) + 1]
        self.firsts = self.order[self.starts[:-1]]
        self.odds = np.add.reduceat(odds[self.order], self.starts[:-1])

    def members(self, group: int, limit: int) -> np.ndarray:
        return self.order[self.starts[group] : min(self.starts[group + 1], self.starts[group] + limit)]


class StepTable:
    """Call `build` first. Then result `r` is at `places[r]` in the outputs, and has the log odds `log_odds[r]`."""

    def __init__(self, inputs: Sequence[str], targets: Sequence[str], operation_odds: np.ndarray) -> None:
        self.inputs, self.targets, self.operation_odds = inputs, targets, operation_odds
        # From a step's odds on its own to its odds inside a Compose, which picks evenly within a kind.
        self.inner_factors = np.zeros(len(operation_odds))
        for kind, ops in ((t.COMPOSE, list(t.MODIFICATIONS)), (COMPOSE_SUBSTRING, list(t.SUBSTRINGS))):
            self.inner_factors[ops] = operation_odds[kind] / len(ops) / operation_odds[ops]
        self.memory, self.outputs = load(inputs), pack(targets, max(1, *map(len, targets)))
        self.chains = kernels.index_outputs(self.outputs)
        self.step_cost = len(inputs) * self.memory.shape[2] // 2
        self.is_built = False

    def build(self) -> Iterator[int]:
        """Fill the table, yielding the work of each slice."""
        odds = StepOdds(self.memory, self.inputs)
        places = yield from self._find_simple_steps(odds)
        self.outers, self.outer_odds = as_steps(odds.modifications())
        self.outer_odds /= len(t.MODIFICATIONS)

        # An entry is (a group of simple steps, an outer step or -1, the outer step's character).
        alone = np.flatnonzero(places[:, 0, 0] >= 0)
        entries, all_places = [np.stack([alone, np.full_like(alone, -1), alone * 0], 1)], [places[alone]]
        inners = self._inner_groups()
        size = max(1, SLICE // (self.step_cost * len(self.outers)))
        rows = np.empty((size * len(self.outers), 3), np.int64)
        found = np.empty((len(rows), len(self.targets), 2), np.int16)
        characters = np.array([token for token in CHARACTER if (self.chains[:, CODES[token]] >= 0).any()], np.int16)
        for start in range(0, len(inners), size):
            groups = inners[start : start + size]
            steps, leads = self.steps[self.simple.firsts[groups]], self.leads[groups]
            count = kernels.compose(
                self.memory, steps, leads, self.outers, characters, self.outputs, self.chains, rows, found
            )
            entries.append(np.column_stack([groups[rows[:count, 0]], rows[:count, 1:]]))
            all_places.append(found[:count].copy())
            yield len(groups) * len(self.outers) * self.step_cost // 100

        self.entries, places = np.vstack(entries), np.vstack(all_places)
        inner, outer = self.entries[:, 0], self.entries[:, 1]
        self.entry_factors = np.where(outer < 0, 1.0, self.outer_odds[outer])
        entry_odds = np.where(outer < 0, self.simple.odds[inner], self.inner_odds[inner]) * self.entry_factors
        hashes, keys = kernels.place_keys(self.outputs, places)
        self.results = Runs(hashes, entry_odds)
        self.hashes = hashes[self.results.firsts]
        self.groups = np.argsort(keys[self.results.firsts], kind="stable")  # the kernels look results up by key
        self.keys, self.places = keys[self.results.firsts[self.groups]], places[self.results.firsts[self.groups]]
        self.log_odds = np.log(self.results.odds[self.groups])
        self.is_built = True

    def _find_simple_steps(self, odds: StepOdds) -> Generator[int, None, np.ndarray]:
        constants = {t.CONST: one_of(CHARACTER, 1 / len(CHARACTER))}
        steps, step_odds = as_steps(constants | odds.substrings() | odds.modifications(CHARACTER))
        if len(steps) > (affordable := EFFORT // self.step_cost):
            likeliest = np.sort(np.argsort(-step_odds, kind="stable")[:affordable])
            steps, step_odds = steps[likeliest], step_odds[likeliest]
        size = max(1, SLICE // self.step_cost)
        surveyed = []
        for start in range(0, len(steps), size):
            surveyed.append(kernels.survey(self.memory, steps[start : start + size], self.outputs, self.chains))
            yield len(surveyed[-1][0]) * self.step_cost // 100
        facts, places = map(np.vstack, zip(*surveyed, strict=True))

        # The sampler redraws arguments until a step is non-empty, so only those share an operation's odds.
        ops, filled = steps[:, 0], facts[:, 2] == 0
        kept, total = (np.bincount(ops, step_odds * mask, len(self.operation_odds))[ops] for mask in (filled, 1))
        step_odds *= self.operation_odds[ops] * np.where(filled, total / np.maximum(kept, 1e-9), EMPTY_ODDS)
        useful = filled | (places[:, 0, 0] >= 0) & (places[:, :, 1].max(1) > 0)
        self.steps, self.step_odds = steps[useful], step_odds[useful]
        self.simple = Runs(facts[useful, 0], self.step_odds)
        self.wrapped_odds = self.step_odds * self.inner_factors[ops[useful]]
        self.inner_odds = np.add.reduceat(self.wrapped_odds[self.simple.order], self.simple.starts[:-1])
        firsts = np.flatnonzero(useful)[self.simple.firsts]
        # An outer step may drop a stray character, so a few of each class stay on.
        hopeful = (facts[:, 3] == 0) | np.isin(steps[np.arange(len(steps)), WRITES[ops]], STAND_INS)
        self.leads, self.can_be_inner = facts[firsts, 1], (filled & hopeful & (ops != t.CONST))[firsts]
        return places[firsts]

    def _inner_groups(self) -> np.ndarray:
        """The groups of simple steps to try inside Compose, those that agree on the first example side by side."""
        groups = np.flatnonzero(self.can_be_inner)
        affordable = min(MAX_INNER_RESULTS, EFFORT // (self.step_cost * len(self.outers)))
        groups = groups[np.argsort(-self.inner_odds[groups], kind="stable")[:affordable]]
        return groups[np.argsort(self.leads[groups], kind="stable")]

    def group_of(self, result: Sequence[str]) -> int:
        places = np.array(
            [[(target.find(text), len(text)) for target, text in zip(self.targets, result, strict=True)]], np.int16
        )
        return int(np.searchsorted(self.hashes, kernels.place_keys(self.outputs, places)[0, 0]))

    def likeliest_steps(self, group: int, limit: int) -> tuple[list[Step], np.ndarray]:
        """Up to `limit` steps with this group's result, and their odds."""
        entries = self.results.members(group, limit)
        members = [self.simple.members(inner, limit) for inner in self.entries[entries, 0].tolist()]
        entries, inners = entries.repeat(list(map(len, members))), np.concatenate(members)
        odds = np.where(self.entries[entries, 1] < 0, self.step_odds[inners], self.wrapped_odds[inners])
        odds *= self.entry_factors[entries]
        best = np.argsort(-odds, kind="stable")[: min(limit, np.count_nonzero(odds))]
        _, outer, character = self.entries[entries[best]].T
        outers = np.where(outer[:, None] < 0, 0, self.outers[outer])
        outers[np.arange(len(best)), WRITES[outers[:, 0]]] += character
        return list(map(to_step, self.steps[inners[best]].tolist(), outers.tolist())), odds[best]
