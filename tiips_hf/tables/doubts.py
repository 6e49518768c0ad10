"""Whether the filled rows decide the answer for another row."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from decimal import Decimal
from difflib import SequenceMatcher
from operator import itemgetter
from typing import NamedTuple

from tiips_hf.domains import get_domain
from tiips_hf.domains.text import MAX_STEPS
from tiips_hf.domains.text.language import Chain, Name, Row, attempt, columns_of, runner
from tiips_hf.domains.text.operations.dates import FILLERS, MONTH_NUMBERS, Moment
from tiips_hf.domains.text.search.probes import outline
from tiips_hf.domains.text.search.workspace import TextWorkspace
from tiips_hf.domains.text.tokens import chain_of, to_step
from tiips_hf.domains.text.words import quoted
from tiips_hf.program import Program
from tiips_hf.tables.batches import Answers, Columns
from tiips_hf.tables.column_program import EMPTY_INPUT, Batch
from tiips_hf.tables.learning import FIRST_EXAMPLES, Example, Lesson, as_function

CONTRIVED = 4.5  # a row is suspect if it alone makes the program this much costlier
FAR_YEARS = 25
WORDS_OF_DATES = FILLERS | set(MONTH_NUMBERS) | {"am", "pm", "a", "p", "m", "z", "utc", "gmt"}
OTHER_ORDER = {
    ("date", Name.DAY_FIRST): ("date", Name.MONTH_FIRST),
    ("date", Name.MONTH_FIRST): ("date", Name.DAY_FIRST),
}

Rival = Callable[[Sequence[Row]], Answers]


class Verdict(NamedTuple):
    answer: str | None
    doubt: str | None = None
    question: Hashable = None  # the same for rows that one more example would settle together


def _is_blank(text: str) -> bool:
    return not text.strip()


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


class Reading:
    """A step reads a number or a date and passes over the rest, such as the k of 5k or a year's century."""

    def __init__(self, chain: Chain, filled: Sequence[Row]) -> None:
        self.text, self.value = runner(chain[:-1]), runner(chain)
        self.ignored = WORDS_OF_DATES if chain[-1][0] == "date" else set()
        seen = {self._words(row) for row in filled}
        is_free_text = len(seen) > max(1, len(filled) // 2)
        self.words = None if is_free_text else frozenset[str]().union(*seen)
        self.years = {year for row in filled if (year := self._year(row)) is not None}
        self.cells = itemgetter(*columns_of([chain]))
        self.known: dict[Hashable, bool] = {}

    def _words(self, row: Row) -> frozenset[str]:
        return frozenset(re.findall(r"[^\W\d_]+|%", self.text(row).lower())) - self.ignored

    def _year(self, row: Row) -> int | None:
        value = self.value(row)
        return value.at.year if isinstance(value, Moment) and "Y" in value.known else None

    def is_new(self, row: Row) -> bool:
        if (cells := self.cells(row)) not in self.known:
            self.known[cells] = self._is_new(row)
        return self.known[cells]

    def _is_new(self, row: Row) -> bool:
        if self.words is not None and not self._words(row) <= self.words:
            return True
        if not self.years or (year := self._year(row)) is None or str(year) in self.text(row):
            return False
        return all(abs(year - seen) > FAR_YEARS and year // 100 != seen // 100 for seen in self.years)


def _likeliest(examples: Sequence[Example]) -> tuple[float, tuple[Chain, ...]]:
    rows, targets = zip(*examples, strict=True)
    inputs = tuple(zip(*rows, strict=True))
    paths, _ = TextWorkspace(inputs, targets).endings(get_domain("text").start(inputs), (), MAX_STEPS)
    return (paths[0][0], paths[0][2]) if paths else (-float("inf"), ())


def _without_a_typo(examples: Sequence[Example], used: set[int]) -> Iterator[Rival]:
    """Among few rows, a contrived program can fit a slip of the finger. These fit the others and just miss that one."""
    if not 1 < len(examples) <= FIRST_EXAMPLES:
        return
    examples = [(tuple(cell if at in used else "" for at, cell in enumerate(row)), output) for row, output in examples]
    log_odds, _ = _likeliest(examples)
    for at, (row, typed) in enumerate(examples if log_odds < -CONTRIVED else ()):
        simpler, chains = _likeliest([*examples[:at], *examples[at + 1 :]])
        rival = as_function(Program("text", tuple(map(to_step, chains)), len(row)))
        if simpler > log_odds + CONTRIVED and (answer := rival([row])[0]) not in (None, typed):
            same = sum(block.size for block in SequenceMatcher(None, answer or "", typed).get_matching_blocks())
            if max(len(answer or ""), len(typed)) == same + 1:
                yield rival


def _in_the_other_order(program: Program, others: Sequence[Row]) -> Iterator[Rival]:
    """If some rows can be read only with day and month the other way round, so may the ambiguous ones be meant."""
    steps = tuple(to_step(tuple(OTHER_ORDER.get(part, part) for part in chain_of(step))) for step in program.steps)
    own, swapped = as_function(program), as_function(Program("text", steps, program.arity))
    if steps != program.steps and any(
        a is None and b is not None for a, b in zip(own(others), swapped(others), strict=True)
    ):
        yield lambda rows: [b or a for a, b in zip(own(rows), swapped(rows), strict=True)]


class Judge:
    def __init__(
        self,
        lesson: Lesson,
        run: Callable[[Columns], Batch],
        examples: Sequence[Example],
        others: Sequence[Row],
        numeric: bool,
    ) -> None:
        """In a `numeric` column, two spellings of a number are one answer."""
        self.numeric = numeric
        chains = list(map(chain_of, lesson.program.steps))
        examples = [example for example in examples if example not in lesson.conflicts]
        self.run, self.used = run, columns_of(chains)
        self.rivals = [
            *map(as_function, lesson.rivals),
            *_without_a_typo(examples, self.used),
            *_in_the_other_order(lesson.program, others),
        ]
        self.readings = [
            Reading(chain[:end], [row for row, _ in examples])
            for chain in chains
            for end, call in enumerate(chain[1:], 2)
            if call[0] in ("number", "date")
        ]
        _, results, failures = run(list(zip(*(row for row, _ in examples), strict=True)))
        self.unseen = [  # what no filled row has shown of each step's result
            (step, trait)
            for step, parts in enumerate(results)
            for trait in (_is_blank, _has_letters)
            if not any(trait(part or "") for row, part in enumerate(parts) if row not in failures)
        ]

    def __call__(self, rows: Sequence[Row]) -> list[Verdict]:
        answers, results, failures = self.run(list(zip(*rows, strict=True)))
        answered = [row for at, row in enumerate(rows) if at not in failures]
        others = zip(*(rival(answered) for rival in self.rivals), strict=True)
        unlike: set[int] = set()
        for step, trait in self.unseen:
            if parts := {part for part in set(results[step]) if part is not None and trait(part)}:
                unlike.update(at for at, part in enumerate(results[step]) if part in parts)
        return [
            self._failure(row, failures[at])
            if answer is None
            else self._verdict(row, answer, next(others, ()), at in unlike)
            for at, (row, answer) in enumerate(zip(rows, answers, strict=True))
        ]

    def _failure(self, row: Row, reason: str) -> Verdict:
        return Verdict(None, reason, None if reason == EMPTY_INPUT else outline([row[at] for at in sorted(self.used)]))

    def _verdict(self, row: Row, answer: str, others: Answers, is_unlike: bool) -> Verdict:
        is_unlike = is_unlike or (bool(self.readings) and any(reading.is_new(row) for reading in self.readings))
        if self.used and not is_unlike and others.count(answer) == len(others):
            return Verdict(answer)
        if self.numeric and (value := attempt(Decimal, answer)) is not None:
            others = [answer if other and attempt(Decimal, other) == value else other for other in others]
        disagreement = tuple([other != answer for other in others])
        if not self.used:
            return Verdict(answer, "the program only repeats the filled cells", disagreement)
        if differing := [other for other in others if other not in (answer, None)]:
            return Verdict(answer, f"it could be {quoted(answer):.80} or {quoted(differing[0]):.80}", disagreement)
        if None in others or is_unlike:
            return Verdict(
                answer, f"it is unlike the filled rows; the best guess is {quoted(answer):.80}", disagreement
            )
        return Verdict(answer)
