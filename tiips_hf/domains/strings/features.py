"""What the string models see: a state token per input character, and a goal token per character that a step can reach.

Features say where a character stands among the input's matches, how the goal lines up with the input, and where the
examples agree. Each is a small category.
"""

from collections.abc import Sequence

import numpy as np

from tiips_hf.domains.strings import kernels
from tiips_hf.domains.strings import tokens as t
from tiips_hf.domains.strings.kernels import CLASSES, TEXT
from tiips_hf.domains.strings.memory import load, pack
from tiips_hf.dsl import EOS, SEPARATOR, Column, FeatureShape, Query
from tiips_hf.jit import compiled, leaf, word

VISIBLE_CHARACTERS = 60
LOOKAHEAD = 8  # how far a match is followed beyond the goal's tokens

# Characters outside the alphabet look like a delimiter that no step needs to name.
VALUE_TOKENS = np.full(128, t.VALUE_VOCABULARY.index("#"))
VALUE_TOKENS[list(t.ALPHABET.encode())] = np.arange(len(t.ALPHABET)) + SEPARATOR + 1
FOLDED = np.array([ord(chr(code).lower()) for code in range(128)])
FIRST_TYPE_PLANE = t.NUMBER - t.FIRST_DELIMITER + 1

POSITION, INDEX, RUN = 23, 7, 10
# Where a character stands in the input. A goal token repeats this for the character that it seems to copy.
PLACE = (9, POSITION, POSITION, INDEX, INDEX, 2, *(INDEX, INDEX, 4) * 7)
NUM_PLACE_SLOTS = len(PLACE)
STATE_FEATURES = FeatureShape(1, (*PLACE, POSITION, RUN, RUN, RUN, 16, 8))
GOAL_FEATURES = FeatureShape(1, (*PLACE, 9, POSITION, POSITION, POSITION, RUN, RUN, RUN, 12, 16, 16, 8, 8))


@compiled
def describe_places(memory: np.ndarray, examples: int) -> np.ndarray:
    """The PLACE slots of every input character. Rows of `memory` come in tasks of `examples` each."""
    rows = len(memory) // 3
    places = np.zeros((rows, memory.shape[2] // 2, NUM_PLACE_SLOTS), np.uint8)
    counts = np.zeros((rows, 128), np.int16)
    for row in range(rows):
        for i in range(memory[row, TEXT, 0]):
            counts[row, memory[row, TEXT, i + 1]] += 1
            places[row, i, 3] = min(counts[row, memory[row, TEXT, i + 1]], 255)
    for row in range(rows):
        n, first = memory[row, TEXT, 0], row - row % examples
        for i in range(n):
            char, nth = memory[row, TEXT, i + 1], places[row, i, 3]
            places[row, i, 0], places[row, i, 5] = CLASSES[char], 1
            places[row, i, 1], places[row, i, 2] = min(i + 1, POSITION - 1), min(n - i, POSITION - 1)
            places[row, i, 3], places[row, i, 4] = min(nth, INDEX - 1), min(counts[row, char] - nth + 1, INDEX - 1)
            for other in range(first, first + examples):
                places[row, i, 5] &= counts[other, char] > 0
        for kind in range(7):  # CHAR's matches are the positions
            plane, slot = FIRST_TYPE_PLANE + kind, 6 + 3 * kind
            for k in range(memory[row, plane, 0]):
                start, end = memory[row, plane, 2 * k + 1], memory[row, plane, 2 * k + 2]
                for i in range(start, end):
                    places[row, i, slot] = min(k + 1, INDEX - 1)
                    places[row, i, slot + 1] = min(memory[row, plane, 0] - k, INDEX - 1)
                    places[row, i, slot + 2] = (i == start) | (i == end - 1) << 1
    return places


@leaf
def describe_example(
    text: np.ndarray,
    places: np.ndarray,
    goals: np.ndarray,
    e: int,
    guided: int,
    runs: np.ndarray,
    state_ids: np.ndarray,
    state_features: np.ndarray,
    goal_ids: np.ndarray,
    goal_features: np.ndarray,
) -> None:
    goal, base = goals[e], NUM_PLACE_SLOTS
    n, rest = word(text[0]), word(goal[0])
    seen, shown = min(rest, n + 2 + LOOKAHEAD), min(rest + 1, n + 2)
    # runs[0 or 1, j, i]: how far the goal from j matches the input from i, exactly or ignoring case.
    for j in range(seen, -1, -1):
        for i in range(n + 1):
            inside = j < seen and i < n
            runs[0, j, i] = runs[0, j + 1, i + 1] + 1 if inside and goal[j + 1] == text[i + 1] else 0
            runs[1, j, i] = runs[1, j + 1, i + 1] + 1 if inside and FOLDED[goal[j + 1]] == FOLDED[text[i + 1]] else 0
    best_exact = best_folded = suffix = 0
    for i in range(n):
        best_exact, best_folded = max(best_exact, runs[0, 0, i]), max(best_folded, runs[1, 0, i])
    while rest <= seen and suffix < min(n, rest) and goal[rest - suffix] == text[n - suffix]:
        suffix += 1

    for i in range(n):
        state_ids[i] = VALUE_TOKENS[text[i + 1]]
        for slot in range(base):
            state_features[i, 0, slot] = places[i, slot]
        ending, in_goal, prefix = 0, False, runs[0, 0, 0]
        while rest <= seen and ending <= min(i, rest - 1) and goal[rest - ending] == text[i + 1 - ending]:
            ending += 1
        for j in range(min(rest, shown)):
            in_goal |= runs[0, j, i] > 0
        state_features[i, 0, base + 1] = min(runs[0, 0, i], RUN - 2) if runs[0, 0, i] != rest else RUN - 1
        state_features[i, 0, base + 2] = min(runs[1, 0, i], RUN - 2) if runs[1, 0, i] != rest else RUN - 1
        state_features[i, 0, base + 3] = min(ending, RUN - 2) if ending != rest else RUN - 1
        state_features[i, 0, base + 4] = (
            (i < prefix) | (i == prefix) << 1 | (i >= n - suffix) << 2 | (i == n - suffix - 1) << 3
        )
        state_features[i, 0, base + 5] = in_goal | (i < seen and runs[0, i, i] > 0) << 1 | guided << 2

    source, streak, exact_at, folded_at, last_source = -1, 0, 0, 0, -1
    for j in range(shown):
        out = goal_features[j, 0]
        out[base + 1], out[base + 2] = min(j + 1, POSITION - 1), min(rest - j, POSITION - 1)
        out[base + 3], out[base + 11] = min(max(n - j + 2, 0), POSITION - 1), guided
        if j == rest:
            goal_ids[j] = EOS
            out[base + 11] |= (last_source == n - 1) << 2
            continue
        char = goal[j + 1]
        goal_ids[j], out[base] = VALUE_TOKENS[char], CLASSES[char]
        # The source is the next input character if that matches, else the start of the longest match, best a later one.
        if source >= 0 and runs[0, j, source + 1]:
            source, streak = source + 1, streak + 1
        else:
            source, streak, best = -1, 1, 0
            for i in range(n):
                merit = 2 * (runs[0, j, i] + runs[1, j, i]) + (i > last_source) + 2 * (j > 0 and i == last_source + 1)
                if runs[1, j, i] and merit > best:
                    source, best = i, merit
        if source >= 0:
            for slot in range(base):
                out[slot] = places[source, slot]
            out[base + 4], out[base + 5] = min(runs[1, j, source], RUN - 1), min(streak, RUN - 1)
            out[base + 7] = 1 + min(max(source - last_source + 2, 0), 10)
            out[base + 11] |= (text[source + 1] == char) << 1 | (last_source == n - 1) << 2
            if not state_features[source, 0, base]:
                state_features[source, 0, base] = min(j + 1, POSITION - 1)
            last_source = source
        out[base + 6] = min(runs[1, j, 0], RUN - 1)
        # Whether the goal so far is a substring or a subsequence of the input, exactly or ignoring case.
        while exact_at < n and not runs[0, j, exact_at]:
            exact_at += 1
        while folded_at < n and not runs[1, j, folded_at]:
            folded_at += 1
        exact_at, folded_at = exact_at + 1, folded_at + 1
        out[base + 8] = (j < best_exact) | (j < best_folded) << 1 | (exact_at <= n) << 2 | (folded_at <= n) << 3
        agree = anywhere = pair = near_end = True
        for other in range(len(goals)):
            size, holds, holds_pair = min(goals[other, 0], goals.shape[1] - 2), False, False
            for k in range(size):
                holds |= goals[other, k + 1] == char
                holds_pair |= goals[other, k + 1] == char and goals[other, k + 2] == goal[j + 2]
            agree &= j < size and goals[other, j + 1] == char
            back = goals[other, 0] - rest + j  # the same distance from the end
            near_end &= 0 <= back < size and goals[other, back + 1] == char
            anywhere, pair = anywhere & holds, pair & holds_pair
        out[base + 9] = agree | anywhere << 1 | pair << 2 | near_end << 3
        out[base + 10] = (j < runs[0, 0, 0]) | (j < n and runs[0, j, j] > 0) << 1 | (j > 0 and goal[j] == char) << 2


@compiled
def describe_all(
    texts: np.ndarray,
    places: np.ndarray,
    tasks: np.ndarray,
    goals: np.ndarray,
    guided: np.ndarray,
    state_ids: np.ndarray,
    state_features: np.ndarray,
    goal_ids: np.ndarray,
    goal_features: np.ndarray,
) -> None:
    examples = goals.shape[1]
    runs = np.zeros((2, goals.shape[2] + 1, texts.shape[1] + 1), np.int16)
    for q in range(len(goals)):
        for e in range(examples):
            row = tasks[q] * examples + e
            describe_example(
                texts[row], places[row], goals[q], e, guided[q], runs,
                state_ids[q, e], state_features[q, e], goal_ids[q, e], goal_features[q, e],
            )  # fmt: skip


def featurize(queries: Sequence[Query]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    numbering: dict[Column, int] = {}  # every step of a task reads the same inputs
    tasks = np.array([numbering.setdefault(query.state.variables[0], len(numbering)) for query in queries])
    inputs = [text[:VISIBLE_CHARACTERS] for column in numbering for text in column]
    examples, width = len(queries[0].goal), max(1, *map(len, inputs))
    memory = load(inputs)
    kernels.scan_regexes(memory, t.NUMBER)
    goals = pack([text for query in queries for text in query.goal], max(width, kernels.SAMPLED_LENGTH) + 2 + LOOKAHEAD)

    state_ids = np.zeros((len(queries), examples, width), np.int64)
    goal_ids = np.zeros((len(queries), examples, min(width + 2, goals[:, 0].max() + 1)), np.int64)
    arrays = state_ids, STATE_FEATURES.zeros(state_ids), goal_ids, GOAL_FEATURES.zeros(goal_ids)
    guided = np.array([query.guided for query in queries], np.int64)
    places = describe_places(memory, examples)
    describe_all(pack(inputs, width), places, tasks, goals.reshape(len(queries), examples, -1), guided, *arrays)
    return arrays
