"""Substrings: every way to cut the start and the end off a column."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import islice, product, repeat
from math import inf, log
from operator import getitem, itemgetter

from tiips_hf.domains.text.language import MEANINGS, Call, Cell, Name
from tiips_hf.domains.text.operations import pieces
from tiips_hf.domains.text.search.options import Examples, Place, index_cost
from tiips_hf.dsl import Column

KIND_COSTS = {
    "WORD": 1.0, "CHUNK": 1.0, "DIGITS": 1.0, "NUMBER": 1.3, "LETTERS": 2.9, "ALPHANUM": 2.9, "PHRASE": 2.4,
    "LETTER": 2.0, "INITIAL": 2.2, "CAPITAL": 3.0, "CAPITALS": 3.0, "PROPER": 3.5, "SMALL": 3.8, "DIGIT": 3.0,
    "SPACE": 2.2, "SYMBOL": 3.4, "GAP": 3.4,
}  # fmt: skip
BOUNDARY_OF_KIND = 1.5  # people take a word more often than they cut at one
MAX_INDEX, MAX_FIELD, MAX_POSITION, MAX_LITERALS = 6, 40, 40, 16

KINDS = [(Name[kind], cost) for kind, cost in KIND_COSTS.items()]
POSITION_COSTS = {"take": 1.8, "take_last": 2.2, "drop": 2.8, "drop_last": 2.8}
SLICES: dict[str, Callable[[int], slice]] = {
    "take": slice,
    "take_last": lambda size: slice(-size, None),
    "drop": lambda size: slice(size, None),
    "drop_last": lambda size: slice(-size),
}
SIZE_COSTS = {size: 0.6 * log(size) for size in range(1, MAX_POSITION + 1)}

Move = tuple[float, Call]
Cuts = dict[Column, list[Move]]  # what is left, and the calls that leave it
Anchor = tuple[float, object, int, Place, Place]  # a cost, what is matched, its index, and where it starts and ends


def _texts(text: str, kind: object) -> list[str]:
    return [text[start:end] for start, end in pieces.spans(text, kind)]  # type: ignore[arg-type]


def symbols(values: Column) -> list[str]:
    """The spaces and punctuation marks in any of the values."""
    return [char for char in dict.fromkeys("".join(values)) if pieces.SHAPES[ord(char)] not in "Aaom0"]


def gaps(values: Column) -> list[str]:
    """The whole runs of them."""
    return list(dict.fromkeys(_texts("a".join(values), pieces.GAP)))


def _literals(values: Column) -> dict[str, float]:
    """Texts to cut at, with their costs: delimiters, and labels such as "id=" that every value has."""
    found = dict.fromkeys(symbols(values), 1.0)
    for gap in gaps(values):
        found |= {part: 1.2 for part in (gap[:2], gap[-2:], gap[:8]) if part not in found}
    first = values[0]
    is_lone = len(set(values)) == 1
    label_cost = 4.5 if is_lone else 2.0  # a lone value has every one of its words in common
    for start, end in pieces.spans(first, pieces.LETTERS)[: 4 * MAX_LITERALS if is_lone else None]:
        if not all(map(str.__contains__, values, repeat(first[start:end]))):
            continue
        gap = first[end : end + len((_texts(first[end : end + 4], pieces.GAP) or [""])[0])]
        labels = first[start:end], first[start:end] + gap, first[max(start - 1, 0) : end]
        found |= {label: label_cost + 0.3 * (label != labels[1]) for label in labels if label not in found}
    shared = sorted((text for text in found if all(map(str.__contains__, values, repeat(text)))), key=found.__getitem__)
    delimiters, words = ([text for text in shared if (found[text] >= label_cost) == kind] for kind in (False, True))
    return {text: found[text] for text in delimiters[:MAX_LITERALS] + words[:MAX_LITERALS]}


@cache
def _indices(count: int, limit: int) -> list[int]:
    return [sign * size for size in range(1, min(count, limit) + 1) for sign in (1, -1)]


class Cutter:
    """Cuts that cost less than a `limit`."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        columns = list(enumerate(examples.inputs))
        self.counters = [Cell(k) for k, cells in columns if all(c.isdecimal() and len(c) < 4 for c in cells)][:4]
        self.anchors, self.literals = cache(self._anchors), cache(_literals)

    def cells_within(self, values: Column) -> list[Cell]:
        """The columns whose text is part of some values."""
        return [
            Cell(k)
            for k, cells in enumerate(self.examples.inputs)
            if cells != values and all(cells) and any(map(str.__contains__, values, cells))
        ][:4]

    def _anchors(self, values: Column, limit: float) -> list[Anchor]:
        """Matches that every value has."""
        shapes, rows = list(map(pieces.shape, values)), self.examples.rows
        sought: list[tuple[object, float, list]] = [
            (kind, cost, [[found.span() for found in matches] for matches in map(MEANINGS[kind].finditer, shapes)])
            for kind, cost in KINDS
            if cost + index_cost(1) < limit
        ]
        for text, cost in self.literals(values).items():
            if cost + index_cost(1) < limit:
                sought.append((text, cost, list(map(pieces.spans, values, repeat(text)))))
        for cell in self.cells_within(values):
            sought.append((cell, 2.0, list(map(pieces.spans, values, [row[cell.column] for row in rows]))))
        found: list[Anchor] = []
        for what, cost, places in sought:
            for index in _indices(min(map(len, places)), MAX_INDEX):
                if (total := cost + index_cost(index)) < limit:
                    starts, ends = zip(*map(itemgetter(index - (index > 0)), places), strict=True)
                    found.append((total, what, index, starts, ends))
        self.examples.work += len(sought) * (60 * len(values) + sum(map(len, values)))
        return found

    def _by_position(self, values: Column, cuts: Cuts, limit: float, take: str, drop: str) -> None:
        lengths = list(map(len, values))
        irregular = 0.8 * (len(set(lengths)) > 1)  # counting characters is natural in codes of one length
        for name, most in ((take, max(lengths) - 1 if all(lengths) else 0), (drop, min(*lengths, max(lengths) - 1))):
            for size, size_cost in islice(SIZE_COSTS.items(), max(most, 0)):
                if (cost := POSITION_COSTS[name] + irregular + size_cost) >= limit:
                    break
                left = tuple(map(itemgetter(SLICES[name](size)), values))
                spans_words = name == take and all(map(str.__contains__, left, repeat(" ")))
                if (cost := cost + 2.0 * spans_words) < limit:
                    cuts[left].append((cost, (name, size)))
        for call in product((take, drop, "from_position") if drop == "drop" else (take, drop), self.counters):
            if (part := self.examples.apply(call, values)) is not None:
                cuts[part].append((1.5 + 2.0 * (call[0] == take and all(" " in each for each in part)), call))

    def _one_end(
        self, values: Column, limit: float, outer: str, inner: str, extra: tuple[float, float]
    ) -> dict[Place, list[Move]]:
        """Where `outer` cuts, which leaves the anchor out, and `inner`, which keeps it at an `extra` cost."""
        moves: dict[Place, list[Move]] = defaultdict(list)
        for cost, what, index, near, far in self.anchors(values, limit):
            is_kind = type(what) is Name
            if outer == "after":
                near, far = far, near
            if (total := cost + BOUNDARY_OF_KIND * is_kind) < limit:
                moves[near].append((total, (outer, what, index)))
            if (total := cost + extra[is_kind]) < limit:
                moves[far].append((total, (inner, what, index)))
        return moves

    def starts(self, values: Column, limit: float = inf) -> Cuts:
        cuts: Cuts = defaultdict(list)
        for place, moves in self._one_end(values, limit, "after", "starting_at", (1.2, 1.7)).items():
            cuts[tuple(map(getitem, values, map(slice, place, repeat(None))))] = moves
        self._by_position(values, cuts, limit, "take_last", "drop")
        cuts.pop(values, None)
        return cuts

    def ends(self, values: Column, limit: float = inf) -> Cuts:
        cuts: Cuts = defaultdict(list)
        for place, moves in self._one_end(values, limit, "before", "ending_with", (1.5, 2.3)).items():
            cuts[tuple(map(getitem, values, map(slice, place)))] = moves
        self._by_position(values, cuts, limit, "take", "drop_last")
        cuts.pop(values, None)
        return cuts

    def parts(self, values: Column, limit: float = inf) -> Cuts:
        """Cuts at both ends in one call."""
        cuts: Cuts = defaultdict(list)
        for cost, what, index, starts, ends in self.anchors(values, limit):
            if type(what) is Name:
                cuts[tuple(map(getitem, values, map(slice, starts, ends)))].append((cost, ("match", what, index)))
        shared, marks = self.literals(values), symbols(values)
        for delimiter in dict.fromkeys([*marks, *gaps(values)][:MAX_LITERALS]):
            fields = [value.split(delimiter) for value in values]
            for index in _indices(min(map(len, fields)), MAX_FIELD):
                cost = shared.get(delimiter, 2.0) + index_cost(index) - 0.3
                # `before` and `after` give these too, and fail on a row that lacks the delimiter.
                if cost < limit and (abs(index) > 1 or delimiter not in shared):
                    cuts[tuple(map(itemgetter(index - (index > 0)), fields))].append(
                        (cost, ("split", delimiter, index))
                    )
        by_cells: list[Move] = [
            *(
                (3.0 + index_cost(index), ("split", cell, index))
                for cell in self.cells_within(values)
                for index in (1, -1)
            ),
            *((3.0, ("split", mark, counter)) for counter in self.counters for mark in marks[:4]),
            *((3.0, ("match", Name.WORD, counter)) for counter in self.counters),
        ]
        for cost, call in by_cells:
            if cost < limit and (part := self.examples.apply(call, values)) is not None:
                cuts[part].append((cost, call))
        cuts.pop(values, None)
        return cuts
