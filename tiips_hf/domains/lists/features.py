"""What the list models see: a state token per variable, and a goal token per list position.

Each feature is a small category. Most relate a variable to the goal, so they mean the same for numbers of any size.
"""

from collections.abc import Sequence

import numpy as np

from tiips_hf.domains.lists.kernels import SCALAR
from tiips_hf.domains.lists.memory import pack, width_of
from tiips_hf.domains.lists.syntax import CLOSE, EQUALS, LARGEST_TOKEN, NEWEST, OPEN, ZERO
from tiips_hf.dsl import Column, FeatureShape, Query
from tiips_hf.jit import compiled, leaf

VISIBLE_VARIABLES = 6  # the newest ones
VISIBLE_POSITIONS = 12  # have a token each
DESCRIBED_POSITIONS = 256  # count in the features, such as sums, last items and lengths
NUMBER = 2 * LARGEST_TOKEN + 2
STATE_FEATURES = FeatureShape(1, (8, 8, 8, 4, 16, 32, 16, 4, 32, 8, NUMBER, NUMBER, NUMBER))
# Row 0 describes the goal itself, and row 1 + age a variable.
GOAL_FEATURES = FeatureShape(
    1 + VISIBLE_VARIABLES, (10, 8, 8, 32, 8, NUMBER, 7, 6, 18, 10, 16, 16, 10, 16, 4, 32, 32, 10, 16)
)


@compiled
def clip(x: int, reach: int) -> int:
    """A category from 1 to 2 * reach + 1, which leaves 0 for "does not apply"."""
    return min(max(x, -reach), reach) + reach + 1


@compiled
def ratio(g: int, v: int) -> int:
    if v == 0:
        return 14 if g == 0 else 15
    return clip(g // v, 6) if g % v == 0 else 0


@leaf
def describe_column(column: np.ndarray) -> tuple[int, int]:
    """Two categories that hold for a whole column: divisibility and sign, and order."""
    shared, order = 31, 7
    for e in range(len(column)):
        for i in range(1, abs(column[e, 0]) + 1):
            x, root = column[e, i], int(np.sqrt(abs(column[e, i])))
            shared &= (x % 2 == 0) | (x % 3 == 0) << 1 | (x % 4 == 0) << 2 | (root * root == x) << 3 | (x >= 0) << 4
            if i > 1:
                order &= (column[e, i - 1] <= x) | (column[e, i - 1] >= x) << 1 | (abs(column[e, i - 1]) <= abs(x)) << 2
    return shared, order


@leaf
def describe_variable(values: np.ndarray, row: int, e: int, count: int, out: np.ndarray) -> None:
    """Slots 1, 2, 4 to 7 and 10 to 12 of a state token."""
    n, m = values[0, e, 0], values[row, e, 0]
    g = values[0, e, 1] if n == SCALAR else n
    if m == SCALAR:
        k = values[row, e, 1]
        for other in range(1, count + 1):
            out[7] |= (k == g) | (values[other, e, 0] - k == g) << 1
        out[10] = clip(k, LARGEST_TOKEN)
        return
    prefix = suffix = 0 <= n <= m
    matched = total = positive = negative = even = 0
    low = high = values[row, e, 1]
    for i in range(1, m + 1):
        x = values[row, e, i]
        total, low, high = total + x, min(low, x), max(high, x)
        positive, negative, even = positive + (x > 0), negative + (x < 0), even + (x % 2 == 0)
        matched += matched < n and values[0, e, matched + 1] == x
        if i <= n <= m:
            prefix &= values[0, e, i] == x
            suffix &= values[0, e, i] == values[row, e, m - n + i]
    out[1] = 1 + min(m, 6)
    out[6] = (positive == g) | (negative == g) << 1 | (even == g) << 2 | (m - even == g) << 3
    out[10] = clip(total, LARGEST_TOKEN)
    if n != SCALAR:
        out[2] = clip(m - n, 3)
        out[4] = prefix | suffix << 1 | (matched == n) << 2 | (m == n) << 3
    if m:
        out[11], out[12] = clip(low, LARGEST_TOKEN), clip(high, LARGEST_TOKEN)
        if n == SCALAR:
            first, last = values[row, e, 1], values[row, e, m]
            out[5] = (first == g) | (last == g) << 1 | (low == g) << 2 | (high == g) << 3 | (total == g) << 4


@leaf
def describe_item(values: np.ndarray, row: int, e: int, count: int, j: int, out: np.ndarray) -> None:
    """Slots 5 to 18 of a goal token's row: the number that one variable has at position `j`, against the goal's."""
    n, m = values[0, e, 0], values[row, e, 0]
    v = values[row, e, 1 if m == SCALAR else j]
    g = values[0, e, 1 if n == SCALAR else j]
    has_goal = row > 0 and (n == SCALAR or j <= n)
    smaller = below_goal = 0
    in_goal = holds_goal = False
    for i in range(1, abs(m) + 1):
        smaller += values[row, e, i] < v
        below_goal += values[row, e, i] < g
        holds_goal |= values[row, e, i] == g
    for i in range(1, abs(n) + 1):
        in_goal |= values[0, e, i] == v
    out[5], out[6], out[7] = clip(v, LARGEST_TOKEN), clip(v, 1) * 2 - (v & 1), 1 + min(smaller, 4)
    out[13] = in_goal
    if not has_goal:
        return
    out[8], out[9], out[10] = clip(g - v, 8), clip(g + v, 4), ratio(g, v)
    out[11] = (v >> 1 == g) | (v // 3 == g) << 1 | (v >> 2 == g) << 2 | (v * v == g) << 3
    out[12] = clip(int(np.rint(1.5 * np.log2((abs(g) + 1) / (abs(v) + 1)))), 4)
    out[13] |= holds_goal << 1 | (m > 0 and values[row, e, m + 1 - j] == g) << 2 | (below_goal == j - 1) << 3
    out[14] = (v != 0 and (g + 1) % v == 0) | (v != 0 and (g - 1) % v == 0) << 1
    for other in range(1, count + 1):
        if other != row and j <= values[other, e, 0]:
            w = values[other, e, j]
            picks = g in (min(v, w), max(v, w))
            out[15] |= (g == v + w) | (g == v - w) << 1 | (g == w - v) << 2 | (g == v * w) << 3 | picks << 4
    if j > 1 and n != SCALAR and m != SCALAR:
        p = values[0, e, j - 1]
        out[16] = (g == p + v) | (g == p - v) << 1 | (g == p * v) << 2 | (g == min(p, v)) << 3 | (g == max(p, v)) << 4
        out[17] = clip(g - p, 1) * 3 - clip(v - values[row, e, j - 1], 1) + 1
        out[18] = ratio(g - p, v)


@leaf
def describe(
    values: np.ndarray,
    facts: np.ndarray,
    state_ids: np.ndarray,
    state_features: np.ndarray,
    goal_ids: np.ndarray,
    goal_features: np.ndarray,
) -> None:
    """Fill the four arrays of one query. `values` is the goal, then the variables newest first."""
    count, steps_taken, guided = facts[0], facts[1], facts[2]
    for row in range(count + 1):
        shared, order = describe_column(values[row])
        covers = 3
        for e in range(values.shape[1]):
            covers &= (values[row, e, 0] >= values[0, e, 0]) | (values[row, e, 0] <= values[0, e, 0]) << 1
        for e in range(values.shape[1]):
            n, m = values[0, e, 0], values[row, e, 0]
            if row:
                state_ids[e, row - 1] = NEWEST + row - 1
                out = state_features[e, row - 1, 0]
                out[0], out[3], out[8], out[9] = (
                    (m == SCALAR) | (row > steps_taken) << 1 | guided << 2,
                    covers,
                    shared,
                    order,
                )
                describe_variable(values, row, e, count, out)
            for j in range(goal_ids.shape[1]):
                if j <= abs(m) and not goal_ids[e, j]:
                    number = ZERO + clip(values[0, e, j], LARGEST_TOKEN) - LARGEST_TOKEN - 1
                    goal_ids[e, j] = (EQUALS if n == SCALAR else OPEN) if j == 0 else number if j <= abs(n) else CLOSE
                out = goal_features[e, j, row]
                out[0] = (1 if m == SCALAR else 2 if j > m else 3 if j == m else 4) + 5 * (
                    row > steps_taken if row else guided
                )
                out[1] = 1 + min(m if row else j, 6) if m != SCALAR or not row else 0
                out[2] = clip(m - n, 3) if min(m, n) != SCALAR else 0
                out[3], out[4] = shared, order
                if m == SCALAR or 0 < j <= m:
                    describe_item(values, row, e, count, j if j else 1, out)


@compiled
def describe_all(
    columns: np.ndarray,
    rows: np.ndarray,
    facts: np.ndarray,
    state_ids: np.ndarray,
    state_features: np.ndarray,
    goal_ids: np.ndarray,
    goal_features: np.ndarray,
) -> None:
    values = np.zeros((rows.shape[1], columns.shape[1], columns.shape[2]), np.int64)
    for q in range(len(rows)):
        for row in range(facts[q, 0] + 1):
            for e in range(columns.shape[1]):
                for i in range(columns.shape[2]):
                    values[row, e, i] = columns[rows[q, row], e, i]
                # A decoded subgoal ends at this length, and would look like a `Take` from a whole state.
                if columns[rows[q, 0], e, 0] == VISIBLE_POSITIONS:
                    values[row, e, 0] = min(values[row, e, 0], VISIBLE_POSITIONS)
        describe(values, facts[q], state_ids[q], state_features[q], goal_ids[q], goal_features[q])


def featurize(queries: Sequence[Query]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    numbering: dict[Column, int] = {}  # queries share most of their columns
    rows, facts = [], []
    for state, goal, guided in queries:
        visible = state.variables[: -VISIBLE_VARIABLES - 1 : -1]
        row = [numbering.setdefault(column, len(numbering)) for column in (goal, *visible)]
        rows.append(row + [0] * (VISIBLE_VARIABLES - len(visible)))
        facts.append((len(visible), len(state.variables) - state.arity, guided))
    examples, width = len(queries[0].goal), min(width_of(list(numbering)), DESCRIBED_POSITIONS)
    columns = np.array([pack(column, width) for column in numbering], np.int64).reshape(-1, examples, width + 1)
    np.minimum(columns[..., 0], width, out=columns[..., 0])

    state_ids = np.zeros((len(queries), examples, max(count for count, _, _ in facts)), np.int64)
    goal_ids = np.zeros((len(queries), examples, min(width, VISIBLE_POSITIONS) + 1), np.int64)
    arrays = state_ids, STATE_FEATURES.zeros(state_ids), goal_ids, GOAL_FEATURES.zeros(goal_ids)
    describe_all(columns, np.array(rows), np.array(facts, np.int64), *arrays)
    return arrays
