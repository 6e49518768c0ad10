"""What the parts of the search share: the task, and steps with their costs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from math import log
from operator import itemgetter
from typing import NamedTuple

from tiips_hf.domains.text.language import FAILURES, Call, Chain, Row, attempt, bind, runner
from tiips_hf.domains.text.search.probes import varied_first
from tiips_hf.dsl import Column

MAX_OPTIONS = 32  # per result
MARGIN = 4.5  # a step or a path that costs this much more than another is no rival to it
REFUTED = 4.0  # the cost of a way of reading that fails on a row which another way can read
COST = itemgetter(0)
Place = tuple[int, ...]  # an offset into each output


class Option(NamedTuple):
    cost: float
    chain: Chain

    def then(self, cost: float, *calls: Call) -> "Option":
        return tuple.__new__(Option, (self[0] + cost, self[1] + calls))  # twice as fast as Option(...)


Found = dict[Column, list[Option]]  # the ways to compute each column of values


def cheapest(options: Iterable[Option], count: int) -> list[Option]:
    return sorted(options, key=COST)[:count]


def best_per_column(found: Found, total: int, least: int) -> list[Column]:
    """About `total` of the cheapest values, but `least` from every input, so that a wide table hides none."""
    by_column = defaultdict(list)
    for values, (_, chain) in sorted(
        ((values, cheapest(options, 1)[0]) for values, options in found.items()), key=lambda entry: entry[1].cost
    ):
        by_column[chain[0]].append(values)
    return [values for own in by_column.values() for values in own[: max(least, total // len(by_column))]]


@cache
def index_cost(index: int) -> float:
    return {1: 0.6, -1: 0.8}.get(index) or 1.2 + log(abs(index)) + 0.5 * (index < 0)


class Examples:
    def __init__(self, inputs: tuple[Column, ...], targets: Column) -> None:
        self.inputs, self.targets = inputs, targets
        self.rows: list[Row] = list(zip(*inputs, strict=True))
        self.folded = [fold(target) for target in targets]
        self.other_rows: Sequence[Row] = ()  # whose outputs are unknown
        self.work = 0
        self.varied = cache(self._varied)

    def _varied(self, column: int) -> list[int]:
        """The numbers of the other rows, those that differ most in one column first."""
        return varied_first([row[column : column + 1] for row in self.other_rows])

    def apply(self, call: Call, values: Column, copied: bool = False) -> Column | None:
        """A call's results. None if it fails, or if they must be `copied` into the outputs and are not there."""
        function, results = bind(call), []
        try:
            for value, row, target in zip(values, self.rows, self.folded, strict=True):
                results.append(result := function(value, row))
                self.work += 30 + (len(value) // 2 if type(value) is str else 0)
                if copied and fold(result.strip()) not in target:
                    return None
        except FAILURES:
            return None
        return tuple(results)

    def occur(self, values: Column) -> bool:
        """Whether each value is in its output, in any case."""
        return all(map(str.__contains__, self.folded, map(fold, values)))

    def stand_at(self, values: Column, place: Place) -> bool:
        return all(map(str.startswith, self.targets, values, place))

    def unreadable(self, chain: Chain, limit: int) -> set[int]:
        """Which of up to `limit` other rows a chain fails on."""
        run = runner(chain)
        return {at for at in self.varied(chain[0].column)[:limit] if attempt(run, self.other_rows[at]) is None}


def fold(text: str) -> str:
    return text.upper().casefold()  # casefold alone tells the dotless i from its capital
