"""Finds the program for any number of filled rows, by searching on a few and adding those that it gets wrong."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import NamedTuple

from tiips_hf.domains.text.language import Row, columns_of
from tiips_hf.domains.text.search.probes import representatives, varied_first
from tiips_hf.domains.text.search.workspace import REAL_PROBES
from tiips_hf.domains.text.tokens import chain_of
from tiips_hf.program import Program
from tiips_hf.result import Result
from tiips_hf.tables.batches import Answers, batch_runner, joined, longest_cell
from tiips_hf.tasks import Task

FIRST_EXAMPLES, ENOUGH_EXAMPLES, MAX_SEARCHES, MAX_MISFITS, RESTARTS = 5, 8, 12, 3, 4
OTHER_ROWS = 20_000

Example = tuple[tuple[str, ...], str]


class Lesson(NamedTuple):
    program: Program
    rivals: list[Program]  # agree with every filled row that `program` does
    conflicts: set[Example]


def as_function(program: Program) -> Callable[[Sequence[Row]], Answers]:
    """From rows to the program's answers."""
    chains = list(map(chain_of, program.steps))
    run, used = batch_runner(chains), columns_of(chains) | {0}

    def answers(rows: Sequence[Row]) -> Answers:
        columns = [list(map(itemgetter(at), rows)) if at in used else () for at in range(program.arity)]
        return joined(run(columns, longest_cell(columns)))

    return answers


class Learner:
    def __init__(self, solve: Callable[[Task], Result], filled: Sequence[Example], unfilled: Sequence[Row]) -> None:
        self.solve, self.counts = solve, Counter(filled)
        distinct = list(self.counts)
        self.examples = [distinct[at] for at in varied_first([row for row, _ in distinct])]
        others = list(dict.fromkeys(map(tuple, (*unfilled, *(row for row, _ in self.examples[FIRST_EXAMPLES:])))))
        self.others = tuple(map(tuple, representatives(others, REAL_PROBES, OTHER_ROWS)))
        self.timed_out = False

    def learn(self) -> Lesson | None:
        """The program with the fewest conflicts, if it fits most of the filled rows."""
        lessons = [self._grow(self.examples[:FIRST_EXAMPLES])]
        # A mistyped cell among the first rows spoils the search, so it starts again from other ones.
        for start in range(min(RESTARTS, len(self.examples))):
            if min(map(self._errors, lessons)) <= self.counts.total() // 10:
                break
            stride = max(1, len(self.examples) // RESTARTS)
            lessons.append(self._grow((self.examples * 2)[start * stride :][: min(2, max(1, len(self.examples) - 1))]))
        best = min(lessons, key=self._errors)
        return best if best is not None and 2 * len(best.conflicts) < len(self.examples) else None

    def _errors(self, lesson: Lesson | None) -> int:
        return self.counts.total() if lesson is None else sum(map(self.counts.__getitem__, lesson.conflicts))

    def _misses(self, program: Program) -> list[Example]:
        answers = as_function(program)([row for row, _ in self.examples])
        return [example for example, answer in zip(self.examples, answers, strict=True) if answer != example[1]]

    def _grow(self, chosen: list[Example]) -> Lesson | None:
        best: Lesson | None = None
        misfits: list[Example] = []
        for _ in range(MAX_SEARCHES):
            rows, targets = zip(*chosen, strict=True)
            result = self.solve(Task("text", tuple(zip(*rows, strict=True)), targets, self.others))
            self.timed_out |= result.timed_out
            if result.program is not None:
                misses = {program: self._misses(program) for program in (result.program, *result.rivals)}
                wrong = misses[result.program]
                lesson = Lesson(result.program, [each for each in result.rivals if misses[each] == wrong], set(wrong))
                best = min(lesson, best, key=self._errors)
                # A row that only rules out a rival makes room for rivals that the filled rows allow.
                pending = [row for each in misses.values() for row in each] if len(chosen) < ENOUGH_EXAMPLES else wrong
            elif best is None or len(misfits) == MAX_MISFITS:
                break
            else:
                misfits.append(chosen.pop())
            if (further := next((row for row in pending if row not in misfits), None)) is None:
                break
            chosen.append(further)
        return best
