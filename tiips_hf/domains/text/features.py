"""What the text models see: the string features of an ASCII likeness of the row, and each character's column."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from tiips_hf.domains.text.operations.pieces import SHAPES
from tiips_hf.dsl import EOS, SEPARATOR, SPECIAL_TOKENS, FeatureShape, Query, State, pad

VISIBLE_CHARACTERS, LEAST_PER_COLUMN, VISIBLE_COLUMNS = 40, 8, 5
FIRST_CHARACTER = SEPARATOR + 1
VALUE_VOCABULARY = (*SPECIAL_TOKENS, "|", *(repr(chr(code)) for code in range(32, 127)))


@cache
def _lookalike(char: str) -> str:
    base = unicodedata.normalize("NFKD", char)[0]
    return next(each for each in (base, SHAPES[ord(char)], "?") if " " <= each <= "~")


def _likeness(text: str) -> str:
    return text if text.isascii() and text.isprintable() else "".join(map(_lookalike, text))


def encode(text: str) -> list[int]:
    return [FIRST_CHARACTER + code - 32 for code in _likeness(text[:VISIBLE_CHARACTERS]).encode()]


def _visible(cells: Sequence[str]) -> list[str]:
    fits = sum(map(len, cells)) + len(cells) <= VISIBLE_CHARACTERS
    size = VISIBLE_CHARACTERS if fits else max(LEAST_PER_COLUMN, VISIBLE_CHARACTERS // len(cells))
    return [_likeness(cell[:size]) for cell in cells[:VISIBLE_COLUMNS]]


def encode_row(cells: Sequence[str]) -> list[int]:
    return [token for cell in _visible(cells) for token in (SEPARATOR, *encode(cell))][1:] or [SEPARATOR]


def shapes() -> tuple[FeatureShape, FeatureShape]:
    from tiips_hf.domains.strings import features  # running a program does not wait for numba

    return FeatureShape(1, (*features.STATE_FEATURES.sizes, VISIBLE_COLUMNS)), features.GOAL_FEATURES


def featurize(queries: Sequence[Query]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    from tiips_hf.domains.strings import features

    rows = [list(zip(*query.state.variables, strict=True)) for query in queries]
    lines = [tuple("|".join(_visible(row)) or "|" for row in examples) for examples in rows]
    goals = [tuple(_likeness(goal[: 2 * VISIBLE_CHARACTERS]) for goal in query.goal) for query in queries]
    _, state_features, goal_ids, goal_features = features.featurize(
        [
            Query(State((line,), (), 1), goal, each.guided)
            for line, goal, each in zip(lines, goals, queries, strict=True)
        ]
    )
    state_ids = pad([encode_row(row) for examples in rows for row in examples]).reshape(state_features.shape[:3])
    columns = np.minimum((state_ids == SEPARATOR).cumsum(-1), VISIBLE_COLUMNS - 1).astype(np.uint8)
    # The string vocabulary lacks characters such as the hyphen.
    own = pad([encode(goal)[: goal_ids.shape[2]] for examples in goals for goal in examples])
    own = np.pad(own, ((0, 0), (0, goal_ids.shape[2] - own.shape[1]))).reshape(goal_ids.shape)
    goal_ids = np.where(goal_ids > EOS, own, goal_ids)
    return state_ids, np.concatenate([state_features, columns[..., None, None]], -1), goal_ids, goal_features
