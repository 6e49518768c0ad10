"""The places in the outputs that steps can reach, and the results that lead from one to the next."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator
from math import exp, log
from operator import add
from os.path import commonprefix

from tiips_hf.domains.text.language import MAX_CALLS, Chain
from tiips_hf.domains.text.operations.dates import MONTH_NUMBERS
from tiips_hf.domains.text.search.amounts import Amounts
from tiips_hf.domains.text.search.copies import Copies
from tiips_hf.domains.text.search.edits import text_cost
from tiips_hf.domains.text.search.moments import Moments
from tiips_hf.domains.text.search.options import MAX_OPTIONS, Examples, Option, Place, cheapest, fold
from tiips_hf.dsl import Column

STEP_COST, COPIED_WORD_COST, COPIED_EDGE_COST, REDUNDANCY = 1.5, 3.0, 1.5, 0.6
SEPARATORS = set(" ,.:;-_/|@")
MAX_PLACES, MAX_RESULTS, CONSTANT_ENDS = 600, 48, 16
PROGRESS = 1.5  # the credit per character written, where steps or places of unequal reach compete
RUN = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)


def _total_log_odds(options: list[Option]) -> float:
    return log(sum(exp(options[0].cost - option.cost) for option in options)) - options[0].cost


def _edge_cost(result: Column) -> float:
    """People write a separator themselves, where a program could also copy it along with a word."""
    edges = ({text[:1] for text in result}, {text[-1:] for text in result})
    return COPIED_EDGE_COST * sum(len(edge) == 1 and not edge.isdisjoint(SEPARATORS) for edge in edges)


class Graph:
    """Call `build` first. Then `results[place]` lists the results that start there and can be completed."""

    def __init__(self, examples: Examples) -> None:
        self.examples, self.copies = examples, Copies(examples)
        self.computers = Amounts(examples, self.copies.pieces), Moments(examples, self.copies.pieces)
        self.computed: dict[Column, dict[Chain, float]] = defaultdict(dict)
        self.results: dict[Place, list[tuple[Column, Place]]] = {}
        self.start, self.end = (0,) * len(examples.targets), tuple(map(len, examples.targets))
        self.input_texts = [fold("\n".join(row)) for row in dict.fromkeys(examples.rows)]
        self.input_words = [set(RUN.findall(text)) for text in self.input_texts]
        self.input_starts = [{word[:size] for word in row for size in (1, 2, 3, len(word))} for row in self.input_words]
        self.can_memorise = len(set(examples.targets)) == 1
        self.known: dict[Column, list[Option]] = {}

    def _constant_cost(self, text: str) -> float:
        """A word that the inputs have, or the start of one, was more likely copied than written."""
        words = [word for word in RUN.findall(fold(text)) if word.isalnum()]
        started = sum(all(word in starts for starts in self.input_starts) for word in words)
        # In several inputs, the same word is a label, but the same digits are more likely chance.
        whole = sum(word in self.input_words[0] for word in words) if len(self.input_words) == 1 else 0
        whole += sum(all(word in row for row in self.input_texts) for word in words if len(word) > 1 and word.isdigit())
        # Nothing shows that a lone example's digits or month are fixed, if its input has digits to compute them from.
        can_compute = len(self.input_texts) == 1 and any(map(str.isdigit, self.input_texts[0]))
        computed = can_compute * sum(word.isdigit() or word in MONTH_NUMBERS for word in words)
        return text_cost(text) + COPIED_WORD_COST * (started + 2 * whole + 1.5 * computed)

    def options(self, result: Column) -> list[Option]:
        """The cheapest steps that give a result."""
        if result not in self.known:
            self.known[result] = self._options(result)
        return self.known[result]

    def _options(self, result: Column) -> list[Option]:
        costs = dict(self.computed.get(result, {}))
        for cost, chain in self.copies.found.get(result, ()):
            costs[chain] = min(cost, costs.get(chain, cost))
        if len(set(result)) == 1:
            # Where it could memorise the outputs, a constant is no likelier than a way to compute it.
            floor = min(costs.values(), default=0.0) + 0.5 if self.can_memorise and result[0].isalnum() else 0.0
            costs[result[:1]] = max(self._constant_cost(result[0]), floor)
        options = (Option(STEP_COST + cost, chain) for chain, cost in costs.items() if len(chain) <= MAX_CALLS + 1)
        if not (kept := cheapest(options, MAX_OPTIONS)):
            return []
        # The language spells one idea in many ways, which does not make that idea many times as likely.
        extra = REDUNDANCY * (_total_log_odds(kept) + kept[0].cost)
        return [option.then(extra + _edge_cost(result) * (len(option.chain) > 1)) for option in kept]

    def log_odds(self, result: Column) -> float:
        return _total_log_odds(self.options(result))

    def _constants(self, place: Place) -> Iterator[Column]:
        shared = commonprefix([target[at:] for target, at in zip(self.examples.targets, place, strict=True)])  # noqa: RUF071
        ends = [run.end() for run in RUN.finditer(shared)]
        for end in sorted({1, 2, 3, *ends[:CONSTANT_ENDS], *ends[-3:]}):
            if end <= len(shared):
                yield (shared[:end],) * len(place)

    def _results_at(self, place: Place) -> list[Column]:
        results = dict.fromkeys(self.copies.at(place))
        for computer in self.computers:
            for result, (cost, chain) in computer.at(place):
                if chain not in self.computed[result]:
                    self.known.pop(result, None)
                self.computed[result][chain], results[result] = cost, None
        self.examples.work += 500 + 300 * len(results)
        usable = filter(self.options, results)
        ranked = sorted(
            usable, key=lambda result: -self.log_odds(result) - PROGRESS * sum(map(len, result)) / len(place)
        )
        return list(dict.fromkeys([*ranked[:MAX_RESULTS], *self._constants(place)]))

    def build(self) -> Iterator[None]:
        """Visit the most promising places first, pausing after each."""
        yield from self.copies.build()
        queue = [(0.0, 0.0, self.start)]
        reached: dict[Place, list[tuple[Column, Place]]] = {}
        while queue and len(reached) < MAX_PLACES:
            _, cost, place = heapq.heappop(queue)
            if place not in reached:
                results = self._results_at(place)
                reached[place] = [(result, tuple(map(add, place, map(len, result)))) for result in results]
                for result, end in reached[place]:
                    total = cost - self.log_odds(result)
                    heapq.heappush(queue, (total - PROGRESS * sum(end) / len(end), total, end))
                yield
        alive: dict[Place, list[tuple[Column, Place]]] = {self.end: []}
        for place in sorted(reached, key=sum, reverse=True):
            if onward := [(result, end) for result, end in reached[place] if end in alive]:
                alive[place] = onward
        self.results = dict(reversed(alive.items()))  # every step leads to a later entry
