"""The simple steps worth trying on given inputs, with the odds that the sampler gives their arguments.

The sampler steers arguments by how many pieces of each type it put into the inputs. That number is hidden here, so
the odds use its typical distribution.
"""

import re
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from tiips_hf.domains.strings import kernels
from tiips_hf.domains.strings import tokens as t
from tiips_hf.domains.strings.kernels import STEP_WIDTH, WILDCARD
from tiips_hf.domains.strings.syntax import BOUNDARY, CASE, DELIMITER, INDEX, TYPE

INDEX_ODDS = (0.30, 0.13, 0.05, 0.012, 0.008)  # of 1 to 5, and equally of -1 to -5
BY_CHANCE = 0.08  # odds of a type whose matches are all explained by other types
# A whole piece that no narrower type would have produced.
TELLING_PIECES = {
    t.NUMBER: r"\b\d+\b",
    t.DIGIT: r"\b\d+\b",
    t.ALL_CAPS: r"\b[A-Z]+\b",
    t.LOWER: r"\b[a-z]+\b",
    t.PROPER_CASE: r"\b[A-Z][a-z]+\b",
    t.WORD: r"[a-z][A-Z]|[A-Z]{2}[a-z]",
    t.ALPHANUM: r"[A-Za-z]\d|\d[A-Za-z]",
}
PARTLY_PRESENT = 0.3  # odds of a type that some inputs lack, against one that all have
UNSAMPLED = 0.01  # odds of positions that people use and the sampler does not, such as SubStr(2, -2)
SPAN_DELIMITERS = 8  # GetSpan pairs grow with the square of this


class Choices(NamedTuple):
    """Rows of tokens, and the odds of each row."""

    tokens: np.ndarray
    odds: np.ndarray

    def __mul__(self, other: "Choices") -> "Choices":  # type: ignore[override]
        """Every row of this followed by every row of the other."""
        left, right = self.tokens.repeat(len(other.tokens), 0), np.tile(other.tokens, (len(self.tokens), 1))
        return Choices(np.hstack([left, right]), np.outer(self.odds, other.odds).ravel())


def one_of(tokens: Sequence[int], odds: Sequence[float] | float) -> Choices:
    return Choices(np.array(tokens, np.int16).reshape(-1, 1), np.full(len(tokens), odds, float))


def either(parts: Sequence[Choices]) -> Choices:
    return Choices(np.vstack([part.tokens for part in parts]), np.concatenate([part.odds for part in parts]))


def as_steps(arguments: dict[int, Choices]) -> Choices:
    """Rows for the kernels, from each operation's arguments."""
    steps = np.zeros((sum(len(part.odds) for part in arguments.values()), STEP_WIDTH), np.int16)
    start = 0
    for op, part in arguments.items():
        rows = steps[start : (start := start + len(part.odds))]
        rows[:, 0], rows[:, 1 : 1 + part.tokens.shape[1]] = op, part.tokens
    return Choices(steps, np.concatenate([part.odds for part in arguments.values()]))


class StepOdds:
    """Arguments for each operation. Their odds sum to at most 1 per operation."""

    def __init__(self, memory: np.ndarray, inputs: Sequence[str]) -> None:
        kernels.scan_regexes(memory, t.FIRST_DELIMITER)
        found = memory[: len(memory) // 3, :, 0]
        self.lengths = found[:, kernels.TEXT].tolist()
        self.counts = dict(enumerate(found[:, 1:].T.tolist(), t.FIRST_DELIMITER))
        presence = {kind: self._presence(kind, inputs) for kind in TYPE if any(self.counts[kind])} | {t.CHAR: 1.0}
        self.types = {kind: odds / sum(presence.values()) for kind, odds in presence.items()}
        present = [delimiter for delimiter in DELIMITER if any(self.counts[delimiter])]
        self.delimiters = {delimiter: 1 / len(present) for delimiter in present}

    def _presence(self, kind: int, inputs: Sequence[str]) -> float:
        """The odds that the sampler put this type into the inputs on purpose. CHAR is always on offer."""
        telling = fmean(bool(re.search(TELLING_PIECES.get(kind, "."), text)) for text in inputs)
        # A narrow type shows in every input, while a broad one often looks narrow and needs to show only once.
        evidence = float(telling > 0) if kind in (t.WORD, t.ALPHANUM) else telling**2
        return max(BY_CHANCE, evidence) * (1 if all(self.counts[kind]) else PARTLY_PRESENT)

    def _indexed(self, regexes: dict[int, float]) -> Choices:
        rows, odds = [], []
        for regex, share in regexes.items():
            tally = min(sum(self.counts[regex]), t.MAX_INDEX) if regex in DELIMITER else t.MAX_INDEX
            for index in INDEX:
                if (size := abs(index - t.ZERO)) <= tally:
                    rows.append((regex, index))
                    odds.append(share * (INDEX_ODDS[size - 1] if t.NUMBER <= regex < t.CHAR else 0.5 / tally))
        return Choices(np.array(rows, np.int16).reshape(-1, 2), np.array(odds))

    def substrings(self) -> dict[int, Choices]:
        shortest, longest = min(self.lengths), min(max(self.lengths), t.MAX_POSITION)
        first, last = np.mgrid[-longest : longest + 1, -longest : longest + 1].reshape(2, -1)
        top = np.where(first > 0, shortest, 0)
        sampled = (-shortest < first) & (first <= last) & (last <= top)
        odds = np.where(sampled, 1 / np.maximum(top - first + 1, 1), UNSAMPLED / max(longest, 1))

        regexes = {regex: odds / 2 for regex, odds in (self.types | self.delimiters).items()}
        # A span is empty on an input that lacks its regex.
        shared = [regex for regex in regexes if all(self.counts[regex])]
        shared = [regex for regex in shared if regex in TYPE] + [regex for regex in shared if regex in DELIMITER][
            :SPAN_DELIMITERS
        ]
        offsets = self._indexed({regex: regexes[regex] for regex in shared}) * one_of(BOUNDARY, 0.5)
        any_regex = one_of(list(regexes), list(regexes.values()))
        return {
            t.SUBSTR: Choices((np.stack([first, last], 1) + t.ZERO).astype(np.int16), odds / odds.sum()),
            t.GET_SPAN: offsets * offsets,
            t.GET_TOKEN: self._indexed(self.types),
            t.GET_UPTO: any_regex,
            t.GET_FROM: any_regex,
        }

    def modifications(self, characters: Sequence[int] = (WILDCARD,)) -> dict[int, Choices]:
        """Modifications that write one of `characters`, if they write any."""
        types, indexed = one_of(list(self.types), list(self.types.values())), self._indexed(self.types)
        written = one_of(characters, 1 / len(t.ALPHABET))
        delimiters = one_of([c for c in characters if c in DELIMITER or c == WILDCARD], 1 / len(t.DELIMITERS))
        return {
            t.TO_CASE: one_of(CASE, 1 / len(CASE)),
            t.REPLACE: one_of(list(self.delimiters), list(self.delimiters.values())) * delimiters,
            t.TRIM: Choices(np.zeros((1, 0), np.int16), np.ones(1)),
            t.GET_FIRST: indexed,
            t.GET_ALL: types,
            t.SUBSTITUTE: indexed * written,
            t.SUBSTITUTE_ALL: types * written,
            t.REMOVE: indexed,
            t.REMOVE_ALL: types,
        }
