"""Changes to a piece of text, narrowed to those that the outputs suggest."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import permutations, product

from tiips_hf.domains.text.language import RUNTIME, Call, Cell, Name
from tiips_hf.domains.text.operations.pieces import spans
from tiips_hf.domains.text.search.cuts import Cutter, gaps, symbols
from tiips_hf.dsl import Column

Edit = tuple[float, tuple[Call, ...]]

MAX_SYMBOLS, MAX_JOINERS, MAX_PADDING, MAX_WORDS = 8, 6, 24, 60
ONLY_ONCE = 3.0  # the cost of doing everywhere what no example does in more than one place
KEPT = {"DIGITS": 2.5, "INITIAL": 2.2, "CAPITAL": 3.0, "LETTERS": 3.5, "WORD": 3.5, "ALPHANUM": 3.5, "NUMBER": 3.8}
REMOVED = {"SPACE": 2.8, "SYMBOL": 3.0, "DIGITS": 3.0, "GAP": 3.5, "LETTERS": 4.0}
REPLACED = {"SPACE": 3.5, "GAP": 3.5, "SYMBOL": 4.5, "DIGIT": 4.5, "LETTER": 5.5}


def text_cost(text: str) -> float:
    """Of spelling out a constant."""
    return sum(2.0 if char.isalnum() else 0.6 for char in text[:8]) + 0.5 * len(text[8:])


def _always(values: Column, kind: str, count: int) -> bool:
    return all(len(spans(value, RUNTIME[kind])) == count for value in values)


class Editor:
    def __init__(self, cutter: Cutter) -> None:
        self.cutter, self.targets = cutter, cutter.examples.targets
        self.joiners = list(dict.fromkeys([*gaps(self.targets), *symbols(self.targets)]))[:MAX_JOINERS]
        repeated = re.findall(r"([^a-wyzA-WYZ1-9])\1", "a".join(self.targets))
        self.fillers = list(dict.fromkeys(["0", *repeated, *symbols(self.targets)]))[:3]

    def single(self, values: Column) -> Iterator[Edit]:
        for cost, call in self._calls(values):
            yield cost, (call,)

    def _calls(self, values: Column) -> Iterator[tuple[float, Call]]:
        yield from (
            (2.0, ("squeeze",)),
            (2.0, ("unaccent",)),
            (5.0, ("length",)),
            (2.0, ("ordinal",)),
            (2.8, ("trim_start", "0")),
        )
        yield from ((5.5, ("count", Name.CHUNK)), (6.0, ("count", Name.WORD)), (6.5, ("count", Name.DIGIT)))
        for joiner in self.joiners:
            yield 2.5 + text_cost(joiner), ("separate", joiner)
            if not all(values):
                yield text_cost(joiner) - 1.0, ("followed_by", joiner)
        affixes = Counter(affix for value in values for affix in re.findall(r"^\w+\W|\W\w+\.?$", value))
        yield from ((3.0 + text_cost(affix) / 2, ("remove", affix)) for affix, count in affixes.items() if count > 1)
        for symbol in symbols(values)[:MAX_SYMBOLS]:
            yield from ((2.3, ("remove", symbol)), (6.5, ("count", symbol)))
            yield from ((3.3, (name, symbol)) for name in ("trim_start", "trim_end"))
            yield from ((2.3 + text_cost(joiner), ("replace", symbol, joiner)) for joiner in self.joiners)
        for gap in (gap for gap in gaps(values)[:MAX_SYMBOLS] if len(gap) > 1):
            yield 3.3, ("remove", gap)
            yield from ((3.0 + text_cost(joiner), ("replace", gap, joiner)) for joiner in self.joiners)
        for kind, cost in KEPT.items():
            cost += ONLY_ONCE * _always(values, kind, 2) * (kind != "INITIAL")
            yield from ((cost + text_cost(joiner), ("keep", Name[kind], joiner)) for joiner in ("", *self.joiners))
        yield from ((cost, ("remove", Name[kind])) for kind, cost in REMOVED.items())
        for kind, cost in REPLACED.items():
            cost += ONLY_ONCE * _always(values, kind, 1)
            texts = dict.fromkeys(self.joiners + self.fillers)
            yield from ((cost + text_cost(text), ("replace", Name[kind], text)) for text in texts)
        for cell in self.cutter.cells_within(values):
            yield from ((2.5, ("remove", cell)), (5.0, ("count", cell)))
            yield from ((3.5 + text_cost(joiner), ("replace", cell, joiner)) for joiner in self.joiners)
            yield from ((3.0, ("replace", cell, Cell(k))) for k in range(len(self.cutter.examples.inputs))[:8])
        shortest = min(map(len, values))
        for width, filler in product(range(shortest + 1, shortest + MAX_PADDING), self.fillers):
            if width <= min(map(len, self.targets)):
                # Values of one length show padding no better than they show a constant.
                cost = 2.0 if filler == "0" else 3.5 + 1.5 * (len(set(map(len, values))) == 1)
                yield from ((cost, ("pad_start", width, filler)), (cost + 1.5, ("pad_end", width, filler)))

    def several(self, values: Column) -> Iterator[Edit]:
        """Longer edits, which are tried on whole cells only."""
        vanishing = [symbol for symbol in symbols(values) if not any(symbol in target for target in self.targets)]
        for count in range(2, min(len(vanishing), 4) + 1):
            for texts in product(("", *self.joiners[: 2 if count < 4 else 1]), repeat=count):
                calls = tuple(map(_substitution, vanishing, texts))
                yield 1.8 * count + sum(map(text_cost, texts)), calls
        for first, second in permutations(symbols(values)[:4], 2):  # swapping marks takes two steps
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
