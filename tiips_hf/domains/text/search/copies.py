"""Steps that copy text from the inputs, cut, edited or in another case.

A first cut is always made. A second is tried only once a place in the outputs shows that it could be of use.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from tiips_hf.domains.text.language import Cell, Name
from tiips_hf.domains.text.search.cuts import Cuts, Cutter, Move
from tiips_hf.domains.text.search.edits import Edit, Editor
from tiips_hf.domains.text.search.options import COST, Examples, Found, Option, Place, cheapest, fold
from tiips_hf.dsl import Column

CASES = {"upper": 1.2, "lower": 1.2, "title": 1.5, "capitalize": 2.2}
CLEANINGS = ((2.5, ("squeeze",)), (3.0, ("keep", Name.DIGITS, "")), (2.5, ("unaccent",)), (1.5, ("normalize",)))
BRACKETS = ("()", "[]", "<>", '""')
TRIM_COST, PARTLY_EMPTY_COST = 1.0, 3.0
BETWEEN = 0.8  # two cuts are usually meant together, as in "between the brackets"
PARTS, EDITED, SPELLINGS = 24, 14, 4  # how many are followed up, per column
FOLLOWED = 8  # second cuts of each sort, per place
MAX_CHARACTERS = 500_000  # in all that is cut again, which only very long cells reach
IN_A_PART, END_OF_A_REST, PART_OF_A_REST = 4.0, 6.0, 3.0  # what a second cut may cost


class Way(NamedTuple):
    """Any of some moves, made after any of some options. Both lists have the cheapest first."""

    options: Sequence[Option]
    moves: Sequence[Move] = ()

    def spelt(self, count: int) -> list[Option]:
        if not self.moves:
            return list(self.options[:count])
        pairs = ((option, move) for move in self.moves[:count] for option in self.options[:count])
        return [Option(cost + extra, (*calls, call)) for (cost, calls), (extra, call) in pairs]

    def cheapest(self, count: int, extra: float = 0.0) -> list[Option]:
        return [option.then(extra) for option in cheapest(self.spelt(count), count)]

    @property
    def cost(self) -> float:
        return self.options[0].cost + (self.moves[0][0] if self.moves else 0.0)


Ways = dict[Column, Way]


def _ways(options: Sequence[Option], *cuts: Cuts) -> Ways:
    """The results of cuts, cheapest first."""
    merged: Cuts = {}
    for values, moves in chain.from_iterable(map(dict.items, cuts)):
        merged[values] = sorted(merged.get(values, []) + moves, key=COST)
    return {values: Way(options, merged[values]) for values in sorted(merged, key=lambda values: merged[values][0][0])}


def _ends_with_start_of(text: str, ahead: str) -> bool:
    at = text.find(ahead[:1])
    while at >= 0 and not ahead.startswith(text[at:]):
        at = text.find(ahead[:1], at + 1)
    return at >= 0


class Piece(NamedTuple):
    """The result of a first cut, which may be cut again."""

    values: Column
    folded: Column
    way: Way


class Copies:
    def __init__(self, examples: Examples) -> None:
        self.examples, self.cutter = examples, Cutter(examples)
        self.editor = Editor(self.cutter)
        self.plain: list[Ways] = []  # per column, the whole and then its first cuts
        self.parts: list[Piece] = []
        self.rests: list[Piece] = []
        self.followed: set[tuple[int, object]] = set()
        self.characters = 0
        self.ways: dict[Column, list[Way]] = {}  # to values that may be in the outputs, once trimmed and recased
        self.by_initial: dict[str, list[tuple[str, Column]]] = defaultdict(list)
        self.forms: dict[Column, dict[Column, list[Edit]]] = defaultdict(dict)  # by result, and then by values
        self.recased, self.pieces = cache(self._recased), cache(self._pieces)

    def build(self) -> Iterator[None]:
        """Make the first cuts and the edits, pausing after each column."""
        apply = self.examples.apply
        for number, cells in enumerate(self.examples.inputs):
            whole = Option(0.0, (Cell(number),))
            plain = {values: way for values, way in self._cut(cells, whole, PARTS).items() if all(values)}
            self.plain.append({cells: Way([whole])} | plain)
            self._edit(cells, Way([whole]), self.editor.several(cells))
            for cost, call in (*CLEANINGS, (CASES["title"] + 1, ("title",))):
                if (cleaned := apply(call, cells)) and cleaned != cells:
                    if call != ("title",):
                        self._cut(cleaned, whole.then(cost, call), PARTS // 3)
                    edits = chain(self.editor.single(cleaned), self.editor.several(cleaned))
                    self._edit(cleaned, Way([whole.then(cost, call)]), edits)
            for values, way in islice(self.plain[-1].items(), 1 + EDITED):
                self._edit(values, way, self.editor.single(values))
            yield
        for pieces in (self.parts, self.rests):
            pieces.sort(key=lambda piece: piece.way.cost)

    def _pieces(self) -> Found:
        """Plain pieces, from which numbers and dates may be read."""
        found: Found = defaultdict(list)
        for plain in self.plain:
            cells, whole = next(iter(plain.items()))
            for opening, closing in map(tuple, BRACKETS):
                calls = ("after", opening, 1), ("before", closing, 1)
                rest = opening in cells[0] and self.examples.apply(calls[0], cells)
                if rest and (inside := self.examples.apply(calls[1], rest)):
                    found[inside].append(whole.options[0].then(2.0, *calls))
            for values, way in islice(plain.items(), 1 + 3 * EDITED):
                found[values] = cheapest(found[values] + way.spelt(SPELLINGS), SPELLINGS)
        return found

    def _cut(self, values: Column, source: Option, width: int) -> Ways:
        parts, starts = self.cutter.parts(values), self.cutter.starts(values)
        ways = _ways([source], parts, starts, self.cutter.ends(values))
        self._offer({values: Way([source])} | ways)
        for cell in self.cutter.counters:  # both ends may be positions in the whole cell
            if (head := self.examples.apply(("take", cell), values)) is not None:
                cuts = self.cutter.starts(head, 4.0).items()
                tails = {tail: own for tail, moves in cuts if (own := [m for m in moves if type(m[1][1]) is Cell])}
                self._offer(_ways([source.then(1.0, ("take", cell))], tails))
        best = [(part, way) for part, way in islice(_ways([source], parts).items(), width) if all(part)]
        for pieces, chosen in ((self.parts, best), (self.rests, _ways([source], starts).items())):
            pieces += [Piece(each, tuple(map(fold, map(str.strip, each))), way) for each, way in chosen]
        return ways

    def _edit(self, values: Column, way: Way, edits: Iterable[Edit]) -> None:
        for cost, calls in edits:
            edited: Column | None = values
            for number, call in enumerate(calls, 1):
                edited = edited and self.examples.apply(call, edited, copied=number == len(calls))
            if edited and edited != values:
                self._offer({edited: Way([option.then(cost, *calls) for option in way.cheapest(SPELLINGS)])})

    def _offer(self, ways: Ways) -> None:
        self.examples.work += 20 * len(ways)
        for values, way in ways.items():
            if values in self.ways:
                self.ways[values].append(way)
            elif (key := fold(values[0].strip())) in self.examples.folded[0] and any(values):
                self.ways[values] = [way]
                self.by_initial[key[:1]].append((key, values))

    def _cut_again(self, ahead: Column, lenient: bool) -> None:
        """Make the second cuts that could give the start of what lies `ahead`."""
        cutter, initials = self.cutter, [text[:1] for text in ahead]
        agree = any if lenient else all

        def starting(pieces: list[Piece]) -> list[Piece]:
            hopeful = pieces if lenient else [piece for piece in pieces if piece.folded[0].startswith(initials[0])]
            hopeful = [piece for piece in hopeful if agree(map(str.startswith, piece.folded, initials))]
            return [piece for piece in hopeful if not all(map(str.startswith, ahead, piece.folded))]

        def follow(pieces: list[Piece], cut: Callable[[Column, float], Cuts], limit: float, extra: float) -> None:
            for values, _, way in pieces[:FOLLOWED]:
                if (id(way), cut) not in self.followed and self.characters < MAX_CHARACTERS:
                    self.characters += sum(map(len, values))
                    self.followed.add((id(way), cut))
                    self._offer(_ways(way.cheapest(SPELLINGS, extra), cut(values, limit)))

        rests = sorted(starting(self.rests), key=lambda rest: rest.way.cost - _promise(rest.folded, ahead))
        follow(rests, cutter.ends, END_OF_A_REST, -BETWEEN)
        follow(rests, cutter.parts, PART_OF_A_REST, 0.0)
        follow(starting(self.parts), cutter.ends, IN_A_PART, 0.0)
        ending = [part for part in self.parts if agree(map(_ends_with_start_of, part.folded, ahead))]
        follow(
            [part for part in ending if not all(map(str.startswith, ahead, part.folded))], cutter.starts, IN_A_PART, 0.0
        )
        self.examples.work += 5 * (len(self.parts) + len(self.rests))

    def at(self, place: Place, lenient: bool) -> dict[Column, Option]:
        """The results that stand at a place, each with its cheapest step. A `lenient` search expects empty results."""
        remaining = [target[at:] for target, at in zip(self.examples.targets, place, strict=True)]
        ahead = tuple(map(fold, map(str.lstrip, remaining)))
        self._cut_again(ahead, lenient)
        found: dict[Column, Option] = {}
        hopeful = [entry for initial in dict.fromkeys((ahead[0][:1], "")) for entry in self.by_initial[initial]]
        self.examples.work += 5 * len(hopeful)
        for key, values in hopeful:
            if not ahead[0].startswith(key) or not all(map(str.startswith, ahead, map(fold, map(str.strip, values)))):
                continue
            for result, edits in self._forms(values, remaining).items():
                self.forms[result][values] = edits
                extra, calls = edits[0]
                way = min(self.ways[values], key=lambda way: way.cost)
                if result not in found or way.cost + extra < found[result].cost:
                    found[result] = way.spelt(1)[0].then(extra, *calls)
        return found

    def options(self, result: Column, count: int) -> Iterator[Option]:
        """The steps that give a result which `at` has found, among them the `count` cheapest."""
        for values, edits in self.forms.get(result, {}).items():
            for way in self.ways[values]:
                for cost, chain_ in way.spelt(count):
                    yield from (Option(cost + extra, chain_ + calls) for extra, calls in edits)

    def _forms(self, values: Column, remaining: list[str]) -> dict[Column, list[Edit]]:
        """The values, trimmed or not and in each case, as far as the remaining outputs start with them."""
        bases: list[tuple[Column, Edit]] = [(values, (0.0, ()))]
        if (trimmed := tuple(map(str.strip, values))) != values and any(trimmed):
            bases.append((trimmed, (TRIM_COST, (("trim",),))))
        found: dict[Column, list[Edit]] = defaultdict(list)
        for base, (cost, calls) in bases:
            cost += PARTLY_EMPTY_COST * (not all(base))
            if all(map(str.startswith, remaining, base)):
                found[base].append((cost, calls))
            elif fold(remaining[0]).startswith(fold(base[0])):
                for name, form in self.recased(base).items():
                    if all(map(str.startswith, remaining, form)):
                        found[form].append((cost + CASES[name], (*calls, (name,))))
        return found

    def _recased(self, values: Column) -> dict[str, Column]:
        return {name: form for name in CASES if (form := self.examples.apply((name,), values, copied=True))}


def _promise(values: Column, ahead: Column) -> float:
    """Credit for how much of the start of the values lies ahead."""
    return 0.8 * sum(
        all(text.startswith(value[:size]) for value, text in zip(values, ahead, strict=True)) for size in (2, 4)
    )
