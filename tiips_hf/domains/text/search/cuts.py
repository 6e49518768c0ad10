"""Substrings: every way to cut the start and the end off a column."""

from collections.abc import Iterator
from functools import cache
from math import log

from tiips_hf.domains.text.language import RUNTIME, Call, Cell, Name
from tiips_hf.domains.text.operations import pieces
from tiips_hf.domains.text.search.options import Examples, index_cost
from tiips_hf.dsl import Column

KIND_COSTS = {
    "WORD": 1.0, "CHUNK": 1.0, "DIGITS": 1.0, "NUMBER": 1.3, "LETTERS": 2.7, "ALPHANUM": 2.7, "PHRASE": 2.4,
    "LETTER": 2.0, "INITIAL": 2.2, "CAPITAL": 3.0, "CAPITALS": 3.0, "PROPER": 3.5, "SMALL": 3.8, "DIGIT": 3.0,
    "SPACE": 2.2, "SYMBOL": 3.4, "GAP": 3.4,
}  # fmt: skip
BOUNDARY_OF_KIND = 1.5  # people take a word more often than they cut at one
MAX_INDEX, MAX_FIELD, MAX_POSITION, MAX_LITERALS = 6, 40, 40, 16

Cut = tuple[float, Call, Column]  # a cost, a call and what it leaves


def _texts(text: str, kind: object) -> list[str]:
    return [text[start:end] for start, end in pieces.spans(text, kind)]  # type: ignore[arg-type]


def symbols(values: Column) -> list[str]:
    """The spaces and punctuation marks in any of the values."""
    return [char for char in dict.fromkeys("".join(values)) if pieces.SHAPES[ord(char)] not in "Aaom0"]


def gaps(values: Column) -> list[str]:
    """The whole runs of them."""
    return list(dict.fromkeys(gap for value in values for gap in _texts(value, pieces.GAP)))


def _literals(values: Column) -> dict[str, float]:
    """Texts to cut at, with their costs: delimiters, and labels such as "id=" that every value has."""
    found = dict.fromkeys(symbols(values), 1.0)
    for gap in gaps(values):
        found |= {part: 1.2 for part in (gap[:2], gap[-2:], gap[:8]) if part not in found}
    first = values[0]
    label_cost = 2.0 if len(set(values)) > 1 else 4.5  # a lone value has every one of its words in common
    for start, end in pieces.spans(first, pieces.LETTERS):
        gap = first[end : end + len((_texts(first[end : end + 4], pieces.GAP) or [""])[0])]
        labels = first[start:end], first[start:end] + gap, first[max(start - 1, 0) : end]
        found |= {label: label_cost + 0.3 * (label != labels[1]) for label in labels if label not in found}
    shared = sorted((text for text in found if all(text in value for value in values)), key=found.__getitem__)
    delimiters, words = ([text for text in shared if (found[text] >= label_cost) == kind] for kind in (False, True))
    return {text: found[text] for text in delimiters[:MAX_LITERALS] + words[:MAX_LITERALS]}


def _indices(count: int, limit: int) -> list[int]:
    return [sign * size for size in range(1, min(count, limit) + 1) for sign in (1, -1)]


class Cutter:
    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        columns = list(enumerate(examples.inputs))
        self.counters = [Cell(k) for k, cells in columns if all(c.isdecimal() and len(c) < 4 for c in cells)][:4]
        self.anchors = cache(self._anchors)

    def cells_within(self, values: Column) -> list[Cell]:
        """The columns whose text is part of some values."""
        return [
            Cell(k)
            for k, cells in enumerate(self.examples.inputs)
            if cells != values and all(cells) and any(map(str.__contains__, values, cells))
        ][:4]

    def _anchors(self, values: Column) -> list[tuple[float, object, int, list[tuple[int, int]]]]:
        """Matches that every value has: the cost, what is matched, the index and each value's span."""
        rows = self.examples.rows
        sought: list[tuple[object, float, list]] = [
            *((Name[kind], cost, [RUNTIME[kind]] * len(rows)) for kind, cost in KIND_COSTS.items()),
            *((text, cost, [text] * len(rows)) for text, cost in _literals(values).items()),
            *((cell, 2.0, [row[cell.column] for row in rows]) for cell in self.cells_within(values)),
        ]
        found = []
        for what, cost, patterns in sought:
            places = list(map(pieces.spans, values, patterns))
            for index in _indices(min(map(len, places)), MAX_INDEX):
                found.append((cost + index_cost(index), what, index, [each[index - (index > 0)] for each in places]))
        self.examples.work += len(sought) * (60 * len(values) + sum(map(len, values)))
        return found

    def _by_position(self, values: Column, costs: dict[str, float]) -> Iterator[Cut]:
        # Counting characters is natural in codes of one length.
        irregular = 0.8 * (len(set(map(len, values))) > 1)
        for name, cost in costs.items():
            sizes = range(1, min(max(map(len, values)), MAX_POSITION + 1)) if name != "from_position" else ()
            priced = [(cost + irregular + 0.6 * log(size), (name, size)) for size in sizes]
            for total, call in (*priced, *((1.5, (name, cell)) for cell in self.counters)):
                if (left := self.examples.apply(call, values)) is not None:
                    spans_words = call[0].startswith("take") and all(" " in part for part in left)
                    yield total + 2.0 * spans_words, call, left

    def starts(self, values: Column) -> Iterator[Cut]:
        for cost, what, index, places in self.anchors(values):
            is_kind = isinstance(what, Name)
            for name, side, extra in (
                ("after", 1, BOUNDARY_OF_KIND * is_kind),
                ("starting_at", 0, 1.2 + 0.5 * is_kind),
            ):
                left = tuple([value[place[side] :] for value, place in zip(values, places, strict=True)])
                yield cost + extra, (name, what, index), left
        yield from self._by_position(values, {"drop": 2.8, "take_last": 2.2, "from_position": 0})

    def ends(self, values: Column) -> Iterator[Cut]:
        for cost, what, index, places in self.anchors(values):
            is_kind = isinstance(what, Name)
            for name, side, extra in (
                ("before", 0, BOUNDARY_OF_KIND * is_kind),
                ("ending_with", 1, 1.5 + 0.8 * is_kind),
            ):
                left = tuple([value[: place[side]] for value, place in zip(values, places, strict=True)])
                yield cost + extra, (name, what, index), left
        yield from self._by_position(values, {"take": 1.8, "drop_last": 2.8})

    def parts(self, values: Column) -> Iterator[Cut]:
        """Cuts at both ends in one call."""
        for cost, what, index, places in self.anchors(values):
            if isinstance(what, Name):
                yield cost, ("match", what, index), tuple([v[a:b] for v, (a, b) in zip(values, places, strict=True)])
        shared = _literals(values)
        for cell in self.cells_within(values):
            for index in (1, -1):
                if (part := self.examples.apply(("split", cell, index), values)) is not None:
                    yield 3.0 + index_cost(index), ("split", cell, index), part
        for delimiter in dict.fromkeys([*symbols(values), *gaps(values)][:MAX_LITERALS]):
            fields = [value.split(delimiter) for value in values]
            for index in _indices(min(map(len, fields)), MAX_FIELD):
                # `before` and `after` give these too, and fail on a row that lacks the delimiter.
                if abs(index) > 1 or delimiter not in shared:
                    left = tuple([each[index - (index > 0)] for each in fields])
                    yield shared.get(delimiter, 2.0) + index_cost(index) - 0.3, ("split", delimiter, index), left
        for counter in self.counters:
            calls = [("split", delimiter, counter) for delimiter in symbols(values)[:4]]
            for call in (*calls, ("match", Name.WORD, counter)):
                if (part := self.examples.apply(call, values)) is not None:
                    yield 3.0, call, part
