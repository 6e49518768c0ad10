"""Steps that copy text from the inputs, cut, edited or in another case. They hold at any place in the outputs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

from tiips_hf.domains.text.language import Cell, Name
from tiips_hf.domains.text.search.cuts import Cut, Cutter
from tiips_hf.domains.text.search.edits import Edit, Editor
from tiips_hf.domains.text.search.options import Examples, Found, Option, Place, cheapest, fold
from tiips_hf.dsl import Column

CASES = {"upper": 1.2, "lower": 1.2, "title": 1.5, "capitalize": 2.2}
CLEANINGS = ((2.5, ("squeeze",)), (3.0, ("keep", Name.DIGITS, "")), (2.5, ("unaccent",)), (1.5, ("normalize",)))
BRACKETS = ("()", "[]", "<>", '""')
TRIM_COST, PARTLY_EMPTY_COST = 1.0, 3.0
BETWEEN = 0.8  # two cuts are usually meant together, as in "between the brackets"
STARTS, EDITED, SPELLINGS = 24, 14, 4  # how many are followed up, per column


def _grouped(options: Iterable[Option], cuts: Iterable[Cut]) -> Found:
    found: Found = defaultdict(list)
    for cost, call, values in cuts:
        found[values] += [option.then(cost, call) for option in options]
    return found


def _best(found: Found, count: int) -> Found:
    ranked = sorted(((values, cheapest(options, SPELLINGS)) for values, options in found.items()), key=_least_cost)
    return dict(ranked[:count])


def _least_cost(entry: tuple[Column, list[Option]]) -> float:
    return entry[1][0].cost


class Copies:
    def __init__(self, examples: Examples) -> None:
        self.examples, self.cutter = examples, Cutter(examples)
        self.editor = Editor(self.cutter)
        self.pieces: Found = defaultdict(list)  # plain ones, from which numbers and dates may be read
        self.found: Found = defaultdict(list)
        self.by_initial: dict[str, list[Column]] = defaultdict(list)
        self.forms = cache(self._forms)

    def build(self) -> Iterator[None]:
        """Fill the table, pausing after each short stretch of work."""
        for number, cells in enumerate(self.examples.inputs):
            whole = Option(0.0, (Cell(number),))
            yield from self._cut(cells, whole, STARTS)
            for cost, call in CLEANINGS:
                if (cleaned := self.examples.apply(call, cells)) not in (None, cells):
                    yield from self._cut(cleaned or (), whole.then(cost, call), STARTS // 3)
            self._edit(cells, [whole], self.editor.several(cells))
            for cost, call in (*CLEANINGS, (CASES["title"] + 1, ("title",))):
                if (cleaned := self.examples.apply(call, cells)) and cleaned != cells:
                    edits = chain(self.editor.single(cleaned), self.editor.several(cleaned))
                    self._edit(cleaned, [whole.then(cost, call)], edits)
            for opening, closing in map(tuple, BRACKETS):
                calls = ("after", opening, 1), ("before", closing, 1)
                if (rest := self.examples.apply(calls[0], cells)) and (inside := self.examples.apply(calls[1], rest)):
                    self.pieces[inside].append(whole.then(2.0, *calls))
            cuts = [*self.cutter.parts(cells), *self.cutter.starts(cells), *self.cutter.ends(cells)]
            plain = _grouped([whole], (cut for cut in cuts if all(cut[2]) and cut[2] != cells))
            for values, options in ({cells: [whole]} | _best(plain, 3 * EDITED)).items():
                self.pieces[values] = cheapest(self.pieces[values] + options, SPELLINGS)
            for values, options in ({cells: [whole]} | _best(plain, EDITED)).items():
                self._edit(values, options, self.editor.single(values))
                yield
        for values in self.found:
            self.by_initial[values[0][:1]].append(values)

    def at(self, place: Place) -> Iterator[Column]:
        initial = self.examples.targets[0][place[0] : place[0] + 1]
        hopeful = [values for key in dict.fromkeys((initial, "")) for values in self.by_initial.get(key, ())]
        self.examples.work += 5 * len(hopeful)
        return (values for values in hopeful if self.examples.stand_at(values, place))

    def _cut(self, values: Column, source: Option, width: int) -> Iterator[None]:
        self._offer(values, [source])
        parts = _grouped([source], self.cutter.parts(values))
        starts = _grouped([source], self.cutter.starts(values))
        for found in (parts, starts, _grouped([source], self.cutter.ends(values))):
            for piece, options in found.items():
                if piece != values:
                    self._offer(piece, options)
        for cell in self.cutter.counters:  # both ends may be positions in the whole cell
            if (head := self.examples.apply(("take", cell), values)) is not None:
                tails = (cut for cut in self.cutter.starts(head) if type(cut[1][1]) is Cell)
                self._offer_all([source.then(1.0, ("take", cell))], tails, head)
        for part, options in _best(parts, width).items():
            if part != values and all(part):
                self._offer_all(options, (cut for cut in self.cutter.starts(part) if cut[0] < 4), part)
                self._offer_all(options, (cut for cut in self.cutter.ends(part) if cut[0] < 4), part)
                yield
        promise = {rest: self._match_length(rest) for rest in starts if rest != values}
        ranked = sorted(
            filter(promise.get, promise), key=lambda rest: cheapest(starts[rest], 1)[0].cost - promise[rest]
        )
        for rest in ranked[:width]:
            options = [option.then(-BETWEEN) for option in cheapest(starts[rest], SPELLINGS)]
            self._offer_all(options, self.cutter.ends(rest), rest)
            self._offer_all(options, (cut for cut in self.cutter.parts(rest) if cut[0] < 3), rest, BETWEEN)
            yield

    def _match_length(self, values: Column) -> float:
        """Credit for how much of the start of the values is in the outputs."""
        heads = [value.lstrip()[:4] for value in values]
        return 0.8 * sum(self.examples.occur(tuple(head[:size] for head in heads)) for size in (1, 2, 4))

    def _edit(self, values: Column, options: list[Option], edits: Iterable[Edit]) -> None:
        for cost, calls in edits:
            edited: Column | None = values
            for number, call in enumerate(calls, 1):
                edited = edited and self.examples.apply(call, edited, copied=number == len(calls))
            if edited and edited != values:
                self._offer(edited, [option.then(cost, *calls) for option in options])

    def _offer_all(self, options: list[Option], cuts: Iterable[Cut], uncut: Column, extra: float = 0.0) -> None:
        for cost, call, values in cuts:
            if values != uncut and self.forms(values):
                self._offer(values, [option.then(cost + extra, call) for option in options])

    def _offer(self, values: Column, options: list[Option]) -> None:
        for form, (cost, calls) in self.forms(values):
            self.found[form] += [option.then(cost, *calls) for option in options]

    def _forms(self, values: Column) -> list[tuple[Column, Edit]]:
        """The values, trimmed or not and in each case, as far as they occur in the outputs."""
        self.examples.work += 20
        if fold(values[0].strip()) not in self.examples.folded[0]:
            return []
        forms: list[tuple[Column, Edit]] = [(values, (0.0, ()))]
        if (trimmed := tuple(map(str.strip, values))) != values:
            forms.append((trimmed, (TRIM_COST, (("trim",),))))
        forms = [(form, edit) for form, edit in forms if any(form) and self.examples.occur(form)]
        for form, (cost, calls) in list(forms):
            for name, extra in CASES.items():
                if (recased := self.examples.apply((name,), form)) != form:
                    forms.append((recased or (), (cost + extra, (*calls, (name,)))))
        return [
            (form, (cost + PARTLY_EMPTY_COST * (not all(form)), calls))
            for form, (cost, calls) in forms
            if all(map(str.__contains__, self.examples.targets, form))
        ]
