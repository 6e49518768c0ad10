"""Changes to a piece of text, narrowed to those that the outputs suggest."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import chain, permutations, product, repeat

from tiips_hf.domains.text.language import RUNTIME, Call, Cell, Name
from tiips_hf.domains.text.operations.pieces import GAP, remove, shape, spans, unaccent
from tiips_hf.domains.text.search.cuts import Cutter, gaps, symbols
from tiips_hf.domains.text.search.options import fold
from tiips_hf.dsl import Column

Edit = tuple[float, tuple[Call, ...]]

MAX_SYMBOLS, MAX_JOINERS, MAX_PADDING, MAX_WORDS = 8, 6, 24, 60
ONLY_ONCE = 3.0  # the cost of doing everywhere what no example does in more than one place
KEPT = {"DIGITS": 2.5, "INITIAL": 2.2, "CAPITAL": 3.0, "LETTERS": 3.5, "WORD": 3.5, "ALPHANUM": 3.5, "NUMBER": 3.8}
REMOVED = {"SPACE": 2.8, "SYMBOL": 3.0, "DIGITS": 3.0, "GAP": 3.5, "LETTERS": 4.0}
REPLACED = {"SPACE": 3.5, "GAP": 3.5, "SYMBOL": 4.5, "DIGIT": 4.5, "LETTER": 5.5}
AFFIX = re.compile(r"^\w+\W|\W\w+\.?$")
ASCII_GAP = bytes(code for code in range(128) if not chr(code).isalnum())


@lru_cache(maxsize=1 << 10)
def text_cost(text: str) -> float:
    """Of spelling out a constant."""
    return sum(2.0 if char.isalnum() else 0.6 for char in text[:8]) + 0.5 * len(text[8:])


def _always(values: Column, kind: str, count: int) -> bool:
    return all(len(spans(value, RUNTIME[kind])) == count for value in values)


def _skeleton(text: str) -> str:
    """The letters and digits of a text, which most edits leave alone."""
    if text.isascii():
        return text.encode().translate(None, ASCII_GAP).decode().lower()
    return fold(remove(unaccent(text), GAP))


class Editor:
    def __init__(self, cutter: Cutter) -> None:
        self.cutter, self.targets = cutter, cutter.examples.targets
        self.joiners = list(dict.fromkeys([*gaps(self.targets), *symbols(self.targets)]))[:MAX_JOINERS]
        repeated = re.findall(r"([^a-wyzA-WYZ1-9])\1", "a".join(self.targets))
        self.fillers = list(dict.fromkeys(["0", *repeated, *symbols(self.targets)]))[:3]
        self.examples, self.skeletons = cutter.examples, list(map(_skeleton, self.targets))
        self.has_digits = all(re.search("[0-9]", target) for target in self.targets)

    def _times_kept(self, values: Column) -> int:
        """How often each output, at least, has the letters and digits of its value."""
        return min(map(str.count, self.skeletons, map(_skeleton, values)))

    def single(self, values: Column) -> Iterator[Edit]:
        for cost, call in self._calls(values):
            yield cost, (call,)

    def _calls(self, values: Column) -> Iterator[tuple[float, Call]]:
        marks, cells = symbols(values)[:MAX_SYMBOLS], self.cutter.cells_within(values)
        joiners, times = self.joiners, self._times_kept(values)
        if times == 1 and self.examples.occur(values):  # then they stand there as they are, with nothing replaced
            joiners = []
        if times:
            yield from self._of_symbols(values, marks, joiners)
        yield from self._of_kinds(values)
        yield from self._paddings(values)
        if any(value.startswith("0") for value in values):
            yield 2.8, ("trim_start", "0")
        if self.has_digits:
            yield from ((2.0, ("ordinal",)), (5.0, ("length",)))
            yield from ((5.5, ("count", Name.CHUNK)), (6.0, ("count", Name.WORD)), (6.5, ("count", Name.DIGIT)))
            yield from ((6.5, ("count", symbol)) for symbol in marks)
            yield from ((5.0, ("count", cell)) for cell in cells)
        affixes = Counter(chain.from_iterable(map(AFFIX.findall, values)))
        yield from ((3.0 + text_cost(affix) / 2, ("remove", affix)) for affix, count in affixes.items() if count > 1)
        for cell in cells:
            yield 2.5, ("remove", cell)
            yield from ((3.5 + text_cost(joiner), ("replace", cell, joiner)) for joiner in joiners)
            yield from ((3.0, ("replace", cell, Cell(k))) for k in range(len(self.examples.inputs))[:8])

    def _of_symbols(self, values: Column, marks: list[str], joiners: list[str]) -> Iterator[tuple[float, Call]]:
        """Edits that keep every letter and digit."""
        yield from ((2.0, ("squeeze",)), (2.0, ("unaccent",)))
        yield from ((2.5 + text_cost(joiner), ("separate", joiner)) for joiner in joiners)
        if not all(values):
            yield from ((text_cost(joiner) - 1.0, ("followed_by", joiner)) for joiner in self.joiners)
        for symbol in marks:
            yield 2.3, ("remove", symbol)
            for name, has in (("trim_start", str.startswith), ("trim_end", str.endswith)):
                if any(map(has, values, repeat(symbol))):
                    yield 3.3, (name, symbol)
            yield from ((2.3 + text_cost(new), ("replace", symbol, new)) for new in joiners if new != symbol)
        for gap in (gap for gap in gaps(values)[:MAX_SYMBOLS] if len(gap) > 1):
            yield 3.3, ("remove", gap)
            yield from ((3.0 + text_cost(new), ("replace", gap, new)) for new in joiners if new != gap)
        for kind in ("SPACE", "SYMBOL", "GAP") if marks else ():
            yield REMOVED[kind], ("remove", Name[kind])
            if joiners:
                cost = REPLACED[kind] + ONLY_ONCE * _always(values, kind, 1)
                yield from ((cost + text_cost(text), ("replace", Name[kind], text)) for text in joiners)

    def _of_kinds(self, values: Column) -> Iterator[tuple[float, Call]]:
        """Edits that drop or hide some letters or digits."""
        whole = [[value] for value in values]
        for kind, cost in KEPT.items():
            if (kept := self._kept(values, RUNTIME[kind])) and kept != whole:
                longest, target = max(zip(kept, self.examples.folded, strict=True), key=lambda pair: len(pair[0]))
                cost += ONLY_ONCE * (kind != "INITIAL" and all(len(parts) == 2 for parts in kept))
                for joiner in ("", *self.joiners) if len(longest) > 1 else ("",):
                    if fold(joiner.join(longest)) in target:
                        yield cost + text_cost(joiner), ("keep", Name[kind], joiner)
        together = " ".join(values)
        for kind, run in (("DIGIT", "DIGITS"), ("LETTER", "LETTERS")):
            if not RUNTIME[kind].search(shape(together)):
                continue
            yield REMOVED[run], ("remove", Name[run])
            first = spans(values[0], RUNTIME[run])[:1]
            length = len(spans(values[0][slice(*first[0])], RUNTIME[kind])) if first else 0
            for text in dict.fromkeys(self.joiners + self.fillers):
                if text * length in self.targets[0]:
                    cost = REPLACED[kind] + ONLY_ONCE * _always(values, kind, 1)
                    yield cost + text_cost(text), ("replace", Name[kind], text)

    def _kept(self, values: Column, kind: re.Pattern) -> list[list[str]]:
        """Each value's matches, unless some output lacks them."""
        kept = []
        for value, skeleton in zip(values, self.skeletons, strict=True):
            kept.append(parts := [value[start:end] for start, end in spans(value, kind)])
            if not parts or _skeleton("".join(parts)) not in skeleton:
                return []
        return kept

    def _paddings(self, values: Column) -> Iterator[tuple[float, Call]]:
        """As wide as the output of the shortest value allows."""
        shortest, target = min(zip(values, self.examples.folded, strict=True), key=lambda pair: len(pair[0]))
        bare = fold(shortest.removeprefix("-"))
        for filler in self.fillers if shortest and bare in target else ():
            # Values of one length show padding no better than they show a constant.
            cost = 2.0 if filler == "0" else 3.5 + 1.5 * (len(set(map(len, values))) == 1)
            for size in range(1, MAX_PADDING):
                padding = fold(filler) * size
                if padding not in target or len(shortest) + size > min(map(len, self.targets)):
                    break
                if padding + bare in target or padding + fold(shortest) in target:
                    yield cost, ("pad_start", len(shortest) + size, filler)
                if bare + padding in target:
                    yield cost + 1.5, ("pad_end", len(shortest) + size, filler)

    def several(self, values: Column) -> Iterator[Edit]:
        """Longer edits, which are tried on whole cells only."""
        marks = symbols(values) if self._times_kept(values) else []
        vanishing = [symbol for symbol in marks if not any(symbol in target for target in self.targets)]
        for count in range(2, min(len(vanishing), 4) + 1):
            for texts in product(("", *self.joiners[: 2 if count < 4 else 1]), repeat=count):
                calls = tuple(map(_substitution, vanishing, texts))
                yield 1.8 * count + sum(map(text_cost, texts)), calls
        for first, second in permutations(marks[:4], 2):  # swapping marks takes two steps
            for joiner in self.joiners[:3]:
                yield 6.0 + text_cost(joiner), (("remove", first), ("replace", second, joiner))
        for old, new in (changes := self._changed_words(values)):
            yield 3.0 + (text_cost(old) + text_cost(new)) / 2, (_substitution(old, new),)
        if 1 < len(changes) <= 3:
            cost = sum(3.0 + (text_cost(old) + text_cost(new)) / 2 for old, new in changes)
            yield cost, tuple(_substitution(*change) for change in changes)

    def _changed_words(self, values: Column) -> list[tuple[str, str]]:
        """Words that are gone or replaced, where the rest of a value was kept."""
        changes: dict[tuple[str, str], None] = {}
        for pair in list(zip(values, self.targets, strict=True))[:5]:
            old, new = (re.findall(r"[^\W\d_]+|\d+|.", text, re.DOTALL)[:MAX_WORDS] for text in pair)
            opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
            kept = "".join("".join(old[a:b]) for tag, a, b, _, _ in opcodes if tag == "equal")
            if any(map(str.isalnum, kept)):
                edits = (("".join(old[a:b]), "".join(new[c:d])) for tag, a, b, c, d in opcodes if tag != "equal")
                changes |= dict.fromkeys(edit for edit in edits if edit[0])
        # A change that one example alone shows may as well be that example, memorised.
        if len(values) == 1:
            return [edit for edit in changes if not any(map(str.isdigit, edit[0]))][:6]
        return [edit for edit in changes if sum(edit[0] in value for value in values) > 1][:6]


def _substitution(old: str, new: str) -> Call:
    return ("replace", old, new) if new else ("remove", old)
