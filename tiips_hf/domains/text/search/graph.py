"""The places in the outputs that steps can reach, and the results that lead from one to the next."""

import heapq
import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from functools import cache
from itertools import count
from math import exp, inf, log
from operator import add, le
from os.path import commonprefix

from tiips_hf.domains.text.language import MAX_CALLS, Chain
from tiips_hf.domains.text.operations.dates import MONTH_NUMBERS
from tiips_hf.domains.text.search.amounts import Amounts
from tiips_hf.domains.text.search.cohesion import Context, follow
from tiips_hf.domains.text.search.copies import Copies
from tiips_hf.domains.text.search.edits import text_cost
from tiips_hf.domains.text.search.moments import CONTINUATION, Moments
from tiips_hf.domains.text.search.options import COST, MARGIN, MAX_OPTIONS, Examples, Option, Place, cheapest, fold
from tiips_hf.dsl import Column

STEP_COST, COPIED_WORD_COST, COPIED_EDGE_COST, REDUNDANCY = 1.5, 3.0, 1.5, 0.6
SEPARATORS = set(" ,.:;-_/|@")
MAX_PLACES, MAX_RESULTS, CONSTANT_ENDS = 600, 48, 16
PROGRESS = 1.5  # the credit per character written, where steps or places of unequal reach compete
CHEAPEST_STEP, DEAREST_STEP, USUAL_DATE = 2.1, 12.0, 5.0  # costs
RUN = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)


def _total_log_odds(options: list[Option]) -> float:
    return log(sum(exp(options[0].cost - option.cost) for option in options)) - options[0].cost


def _edge_cost(result: Column) -> float:
    """People write a separator themselves, where a program could also copy it along with a word."""
    edges = ({text[:1] for text in result}, {text[-1:] for text in result})
    return COPIED_EDGE_COST * sum(len(edge) == 1 and not edge.isdisjoint(SEPARATORS) for edge in edges)


Trail = tuple[tuple[Place, float], ...]  # the places of a path, each with the cost of getting there


def _allowance(best: Trail, place: Place) -> float:
    """The most that a path to a place may cost, if it is to go on and rival the best one."""
    for ahead, cost in best:
        if all(map(le, place, ahead)):
            return max(cost + MARGIN - CHEAPEST_STEP * (ahead != place), best[-1][1] - DEAREST_STEP)
    return inf


class Graph:
    """Call `build` first. Then `results[place]` lists the results that start there and can be completed."""

    def __init__(self, examples: Examples) -> None:
        self.examples, self.copies = examples, Copies(examples)
        self.amounts, self.moments = Amounts(examples, self.copies.pieces), Moments(examples, self.copies.pieces)
        self.computed: dict[Column, dict[Chain, float]] = defaultdict(dict)
        self.results: dict[Place, list[tuple[Column, Place]]] = {}
        self.start, self.end = (0,) * len(examples.targets), tuple(map(len, examples.targets))
        self.input_texts = [fold("\n".join(row)) for row in dict.fromkeys(examples.rows)]
        self.input_words = [set(RUN.findall(text)) for text in self.input_texts]
        self.input_starts = [{word[:size] for word in row for size in (1, 2, 3, len(word))} for row in self.input_words]
        self.can_memorise = len(set(examples.targets)) == 1
        # Nothing shows that a lone example's digits or month are fixed, if its input has digits to compute them from.
        self.can_compute = len(self.input_texts) == 1 and any(map(str.isdigit, self.input_texts[0]))
        self.options, self.log_odds = cache(self._options), cache(self._log_odds)
        self.word_cost = cache(self._word_cost)

    def _word_cost(self, word: str) -> float:
        """Of writing out a word. One that the inputs have, or the start of one, was more likely copied."""
        if not word.isalnum():
            return 0.0
        started = all(word in starts for starts in self.input_starts)
        # In several inputs, the same word is a label, but the same digits are more likely chance.
        whole = int(len(self.input_words) == 1 and word in self.input_words[0])
        whole += len(word) > 1 and word.isdigit() and all(word in row for row in self.input_texts)
        computed = self.can_compute and (word.isdigit() or word in MONTH_NUMBERS)
        return COPIED_WORD_COST * (started + 2 * whole + 1.5 * computed)

    def _constant(self, text: str, computed_cost: float) -> Option:
        """Where it could memorise the outputs, a constant is no likelier than a way to compute it."""
        floor = computed_cost + 0.5 if self.can_memorise and text.isalnum() else 0.0
        return Option(max(text_cost(text) + sum(map(self.word_cost, RUN.findall(fold(text)))), floor), (text,))

    def _options(self, result: Column) -> list[Option]:
        """The cheapest steps that give a result."""
        costs = dict(self.computed.get(result, {}))
        for cost, chain in self.copies.options(result, MAX_OPTIONS):
            costs[chain] = min(cost, costs.get(chain, cost))
        if len(set(result)) == 1:
            costs[result[:1]] = self._constant(result[0], min(costs.values(), default=0.0)).cost
        kept = cheapest((Option(STEP_COST + cost, chain) for chain, cost in costs.items()), MAX_OPTIONS)
        kept = [option for option in kept if option.cost < kept[0].cost + MARGIN]
        # The language spells one idea in many ways, which does not make that idea many times as likely.
        extra = REDUNDANCY * (_total_log_odds(kept) + kept[0].cost)
        return [option.then(extra + _edge_cost(result) * (len(option.chain) > 1)) for option in kept]

    def _log_odds(self, result: Column) -> float:
        return _total_log_odds(self.options(result))

    def _constants(self, place: Place) -> Iterator[Column]:
        shared = commonprefix([target[at:] for target, at in zip(self.examples.targets, place, strict=True)])  # noqa: RUF071
        ends = [run.end() for run in RUN.finditer(shared)]
        for end in sorted({1, 2, 3, *ends[:CONSTANT_ENDS], *ends[-3:]}):
            if end <= len(shared):
                yield (shared[:end],) * len(place)

    def _ceiling(self, place: Place, found: dict[Column, Option]) -> float:
        """What a number or date may cost, given the steps that already write all that it could."""
        targets = self.examples.targets
        complete = (
            option.cost
            for result, option in found.items()
            if not any(map(CONTINUATION.match, targets, map(add, place, map(len, result))))
        )
        return min(complete, default=inf) + MARGIN

    def _steps_at(self, place: Place, lenient: bool) -> list[tuple[Column, Option]]:
        """The results that start at a place, each with its cheapest step, and the constants."""
        found = self.copies.at(place, lenient)

        def compute(steps: Iterable[tuple[Column, Option]]) -> dict[Column, Option]:
            own: dict[Column, Option] = {}
            for result, option in steps:
                if len(option.chain) <= MAX_CALLS + 1:
                    self.computed[result][option.chain] = option.cost
                    for table in (own, found):
                        table[result] = min(table.get(result, option), option, key=COST)
            return own

        dates = compute(self.moments.plain_at(place, self._ceiling(place, found)))
        compute(self.amounts.at(place, self._ceiling(place, found)))
        # A date that several examples write as it was read, and in a usual pattern, was not rounded.
        if self.can_memorise or self._ceiling(place, dates) > USUAL_DATE + MARGIN:
            compute(self.moments.changed_at(place, self._ceiling(place, found)))
        self.examples.work += 500 + 300 * len(found)
        ranked = sorted(found, key=lambda result: found[result].cost - PROGRESS * sum(map(len, result)) / len(place))
        kept = [(result, found[result]) for result in ranked[:MAX_RESULTS]]
        return [
            *((result, option.then(_edge_cost(result) * (len(option.chain) > 1))) for result, option in kept),
            *(
                (each, self._constant(each[0], found[each].cost if each in found else 0.0))
                for each in self._constants(place)
            ),
        ]

    def _explore(self, lenient: bool) -> Generator[None, None, bool]:
        """Visit the most promising places first, pausing after each, and drop those far behind the best path."""
        targets, order = self.examples.targets, count()
        steps: dict[Place, list[tuple[Column, Option]]] = {}
        least: dict[tuple[Place, bool], float] = {}  # by place, and by whether the path reads an input
        arrivals: dict[tuple[Place, Column], tuple[float, Context]] = {}
        best: Trail = ()
        queue: list[tuple[float, int, Context, Trail]] = [(0.0, 0, Context(self.start), ((self.start, 0.0),))]
        while queue:
            _, _, context, trail = heapq.heappop(queue)
            place, cost = trail[-1]
            if cost > least.get((place, context.reads_input), inf) or cost > _allowance(best, place):
                continue
            if place not in steps:
                if len(steps) == MAX_PLACES:
                    break
                steps[place] = self._steps_at(place, lenient)
                yield
            for result, (step_cost, chain) in steps[place]:
                gain, after = follow(context, chain, result, targets)
                end, total = after.place, cost + STEP_COST + step_cost - gain
                if total < arrivals.get((place, result), (inf,))[0]:
                    arrivals[place, result] = total, after
                if total < least.get((end, after.reads_input), inf):
                    least[end, after.reads_input], onward = total, (*trail, (end, total))
                    if end != self.end:
                        heapq.heappush(queue, (total - PROGRESS * sum(end) / len(end), next(order), after, onward))
                    elif after.reads_input:
                        best = onward
            self.examples.work += 40 * len(steps[place])
        alive: dict[Place, list[tuple[Column, Place]]] = {self.end: []}
        for (place, result), (total, after) in sorted(arrivals.items(), key=lambda entry: -sum(entry[0][0])):
            if after.place in alive and total <= least[after.place, after.reads_input] + MARGIN:
                alive.setdefault(place, []).append((result, after.place))
        self.results = dict(reversed(alive.items()))  # every step leads to a later entry
        return bool(best)

    def build(self) -> Iterator[None]:
        yield from self.copies.build()
        if not (yield from self._explore(lenient=False)) and len(self.start) > 1:
            yield from self._explore(lenient=True)
