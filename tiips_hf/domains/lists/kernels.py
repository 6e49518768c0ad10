"""Compiled code of the list language: the interpreter, and the enumerator, search and sampler that call it.

`memory[slot, example]` is a value: its length (SCALAR for an int), then its numbers. Slots 0 to 9 are the variables.
A statement is `(code, a, b)`: an operation with its lambda, and two slots, which are equal if it takes one argument.
"""

import numpy as np

from tiips_hf.jit import compiled, inlined, leaf, word

HEAD, LAST, MINIMUM, MAXIMUM, SUM, COUNT = range(6)
ACCESS, TAKE, DROP, REVERSE, SORT, MAP = range(9, 15)
FILTER, SCAN, ZIP, NUM_CODES = 24, 28, 33, 38
ADD, SUBTRACT, MULTIPLY, MIN, MAX = range(5)

SCALAR = -1
MAX_VARIABLES = 10
GOAL, SCRATCH, NUM_SLOTS = 10, 11, 12
LIMIT = 10**18  # four times this still fits in 64 bits, so no lambda can wrap
TOO_LARGE = 8 * LIMIT


def _statements_up_to(newest: int) -> list[tuple[int, int, int]]:
    rows = [(code, newest, newest) for code in range(NUM_CODES) if not ACCESS <= code <= DROP]
    for older in range(newest):
        rows += [(code, older, newest) for code in (ACCESS, TAKE, DROP, *range(ZIP, NUM_CODES))]
        rows += [(code, newest, older) for code in (ACCESS, TAKE, DROP, ZIP + SUBTRACT)]
    return rows


# Ordered by the newest variable read, so a new variable only appends to the statements that are possible.
STATEMENTS = np.array([row for newest in range(MAX_VARIABLES) for row in _statements_up_to(newest)])
FIRST_READER = np.cumsum([0] + [len(_statements_up_to(newest)) for newest in range(MAX_VARIABLES)])
POOL_SIZE = len(STATEMENTS) + MAX_VARIABLES


@inlined
def product(x: int, y: int) -> int:
    return x * y if abs(float(x) * float(y)) < TOO_LARGE else TOO_LARGE


@inlined
def transform(which: int, x: int) -> int:
    if which == 0:
        return x + 1
    if which == 1:
        return x - 1
    if which == 2:
        return x * 2
    if which == 3:
        return x >> 1
    if which == 4:
        return -x
    if which == 5:
        return product(x, x)
    if which == 6:
        return x * 3
    if which == 7:
        return x // 3
    return x * 4 if which == 8 else x >> 2


@inlined
def passes(which: int, x: int) -> bool:
    if which == 0:
        return x > 0
    return x < 0 if which == 1 else (x & 1) == which - 2


@inlined
def combine(which: int, x: int, y: int) -> int:
    if which == ADD:
        return x + y
    if which == SUBTRACT:
        return x - y
    if which == MULTIPLY:
        return product(x, y)
    return min(x, y) if which == MIN else max(x, y)


@inlined
def count_bits(mask: int) -> int:
    total = 0
    while mask:
        mask &= mask - 1
        total += 1
    return total


@leaf
def apply(memory: np.ndarray, code: int, a: int, b: int, out: int, e: int, bound: int) -> bool:
    """Run a statement on example `e` into slot `out`. False if it fails."""
    n = memory[b, e, 0]
    if n == SCALAR or (memory[a, e, 0] == SCALAR) != (ACCESS <= code <= DROP):
        return False
    size = n
    if code >= ZIP:
        size = min(n, memory[a, e, 0])
        for i in range(1, size + 1):
            memory[out, e, i] = combine(code - ZIP, memory[a, e, i], memory[b, e, i])
    elif code >= SCAN:
        x = memory[b, e, 1]
        for i in range(1, n + 1):
            if i > 1:
                x = combine(code - SCAN, x, memory[b, e, i])
            if abs(x) > bound:
                return False
            memory[out, e, i] = x
    elif code >= FILTER or COUNT <= code < ACCESS:
        size = 0
        for i in range(1, n + 1):
            memory[out, e, size + 1] = memory[b, e, i]
            size += passes(code - (FILTER if code >= FILTER else COUNT), memory[b, e, i])
        if code < FILTER:
            memory[out, e, 1], size = size, SCALAR
    elif code >= MAP:
        for i in range(1, n + 1):
            memory[out, e, i] = transform(code - MAP, memory[b, e, i])
    elif code == SORT:
        for i in range(1, n + 1):
            memory[out, e, i] = memory[b, e, i]
        # Shell sort: insertion sort on short lists, and no allocation on long ones.
        gap = 1
        while gap * 9 < n:
            gap = gap * 3 + 1
        while gap:
            for i in range(gap + 1, n + 1):
                x, j = memory[out, e, i], i
                while j > gap and memory[out, e, j - gap] > x:
                    memory[out, e, j] = memory[out, e, j - gap]
                    j -= gap
                memory[out, e, j] = x
            gap //= 3
    elif code == REVERSE:
        for i in range(1, n + 1):
            memory[out, e, i] = memory[b, e, n + 1 - i]
    elif code >= TAKE:
        k = memory[a, e, 1]
        cut = min(k, n) if k >= 0 else max(n + k, 0)
        skip, size = (0, cut) if code == TAKE else (cut, n - cut)
        for i in range(1, size + 1):
            memory[out, e, i] = memory[b, e, skip + i]
    elif code == SUM:
        # Two halves, because partial sums may pass 64 bits although the total does not.
        high = low = 0
        for i in range(1, n + 1):
            high += memory[b, e, i] >> 32
            low += memory[b, e, i] & 0xFFFFFFFF
        high += low >> 32
        if abs(high) > TOO_LARGE >> 32:
            return False
        memory[out, e, 1], size = (high << 32) + (low & 0xFFFFFFFF), SCALAR
    else:
        k = memory[a, e, 1] if code == ACCESS else n - 1 if code == LAST else 0
        if not 0 <= k < n:
            return False
        x = memory[b, e, k + 1]
        if MINIMUM <= code <= MAXIMUM:
            for i in range(2, n + 1):
                x = min(x, memory[b, e, i]) if code == MINIMUM else max(x, memory[b, e, i])
        memory[out, e, 1], size = x, SCALAR
    memory[out, e, 0] = size
    largest = 0
    for i in range(1, abs(size) + 1):
        largest = max(largest, abs(memory[out, e, i]))
    return largest <= bound


@leaf
def apply_all(memory: np.ndarray, code: int, a: int, b: int, out: int, bound: int) -> bool:
    e = 0
    while e < memory.shape[1] and apply(memory, code, a, b, out, e, bound):
        e += 1
    return e == memory.shape[1]


@inlined
def same(memory: np.ndarray, a: int, e: int, b: int, f: int) -> bool:
    i, end = 0, abs(memory[a, e, 0])
    while i <= end and memory[a, e, i] == memory[b, f, i]:
        i += 1
    return i > end


@inlined
def mix(memory: np.ndarray, slot: int, e: int, digest: int) -> int:
    for i in range(abs(memory[slot, e, 0]) + 1):
        digest = (digest ^ (digest >> 29) ^ memory[slot, e, i]) * 0x2545F4914F6CDD1D + 0x632BE59BD9B4E019
    return digest


@leaf
def column_hash(memory: np.ndarray, slot: int) -> int:
    digest = 1
    for e in range(memory.shape[1]):
        digest = mix(memory, slot, e, digest)
    return digest | 1


@compiled
def enumerate_steps(memory: np.ndarray, count: int, bound: int) -> np.ndarray:
    """The hash of each statement's result on the first `count` variables, or 0 where it fails."""
    hashes = np.zeros(FIRST_READER[count], np.int64)
    for s in range(len(hashes)):
        if apply_all(memory, STATEMENTS[s, 0], STATEMENTS[s, 1], STATEMENTS[s, 2], SCRATCH, bound):
            hashes[s] = column_hash(memory, SCRATCH)
    return hashes


@compiled
def fingerprints(memory: np.ndarray, arity: int, programs: np.ndarray, bound: int) -> np.ndarray:
    """Hashes [program, example] of the outputs; 0 on failure. A code of -1 pads a program."""
    hashes = np.zeros((len(programs), memory.shape[1]), np.int64)
    for p in range(len(programs)):
        for e in range(memory.shape[1]):
            out, ok = arity - 1, True
            for k in range(programs.shape[1]):
                if ok and programs[p, k, 0] >= 0:
                    out += 1
                    ok = apply(memory, programs[p, k, 0], programs[p, k, 1], programs[p, k, 2], out, e, bound)
            if ok:
                hashes[p, e] = mix(memory, out, e, 1) | 1
    return hashes


@inlined
def push(suspects: np.ndarray, size: int, code: int, a: int, b: int) -> int:
    suspects[size, 0], suspects[size, 1], suspects[size, 2] = code, a, b
    return size + 1


@inlined
def last_step_suspects(memory: np.ndarray, new: int, partner: int, suspects: np.ndarray) -> int:
    """The statements that read `new` (and `partner`, unless -1) and pass a glance at the first example's goal."""
    size = 0
    n, m = memory[GOAL, 0, 0], memory[new, 0, 0]
    g = memory[GOAL, 0, abs(n)]
    x = memory[new, 0, abs(n)]
    for old in range(max(partner, 0), (partner if partner >= 0 else new) + 1):
        k = memory[old, 0, 0]
        if k != SCALAR and m != SCALAR:
            if min(k, m) == n:
                y = memory[old, 0, n]
                for which in range(5):
                    if n == 0 or combine(which, y, x) == g:
                        size = push(suspects, size, ZIP + which, old, new)
                if old != new and (n == 0 or x - y == g):
                    size = push(suspects, size, ZIP + SUBTRACT, new, old)
        elif k != m and max(k, m) >= n:
            index, items = (old, new) if k == SCALAR else (new, old)
            for code in range(ACCESS if n == SCALAR else TAKE, TAKE if n == SCALAR else REVERSE):
                size = push(suspects, size, code, index, items)
    if partner < 0 and m != SCALAR and m >= n:
        holds_goal = n == 0
        for i in range(1, m + 1):
            holds_goal |= memory[new, 0, i] == g
        if n == SCALAR:
            for code in range(HEAD if holds_goal else SUM, ACCESS if 0 <= g <= m else COUNT):
                size = push(suspects, size, code, new, new)
        elif holds_goal:
            for code in range(FILTER, SCAN):
                size = push(suspects, size, code, new, new)
        if m == n:
            if holds_goal:
                size = push(suspects, push(suspects, size, REVERSE, new, new), SORT, new, new)
            for which in range(10):
                if n == 0 or transform(which, x) == g:
                    size = push(suspects, size, MAP + which, new, new)
            if n == 0 or memory[new, 0, 1] == memory[GOAL, 0, 1]:
                for which in range(5):
                    if n < 2 or combine(which, memory[GOAL, 0, n - 1], x) == g:
                        size = push(suspects, size, SCAN + which, new, new)
    return size


@inlined
def is_cut_from_a_variable(memory: np.ndarray, count: int) -> bool:
    """Whether the first example's goal is an item, a start or an end of a list: else no last step reads an int."""
    n, found = memory[GOAL, 0, 0], False
    for old in range(count):
        m = memory[old, 0, 0]
        if n == SCALAR:
            for i in range(1, m + 1):
                found |= memory[old, 0, i] == memory[GOAL, 0, 1]
        elif m >= n:
            starts = ends = True
            for i in range(1, n + 1):
                starts &= memory[old, 0, i] == memory[GOAL, 0, i]
                ends &= memory[old, 0, m - n + i] == memory[GOAL, 0, i]
            found |= starts or ends
    return found


@leaf
def last_two_steps(
    memory: np.ndarray,
    new: int,
    unused: int,
    pool: np.ndarray,
    start: int,
    end: int,
    fresh: int,
    bound: int,
    suspects: np.ndarray,
    path: np.ndarray,
    found: np.ndarray,
    num_found: int,
) -> int:
    """Try as the last step but one `pool[start:end]` and the statements from `fresh` on that could fill slot `new`.

    Other examples than the first are run only where the first one fits. Appends `path` to `found` for each fit.
    """
    depth, shortest = found.shape[1], max(memory[GOAL, 0, 0], 0)
    wants_int = is_cut_from_a_variable(memory, new)
    for i in range(start, end + FIRST_READER[new] - fresh):
        s = pool[i, 0] if i < end else fresh + i - end
        if s < 0:
            continue
        code, a, b = STATEMENTS[s, 0], STATEMENTS[s, 1], STATEMENTS[s, 2]
        left = unused & ~(1 << a | 1 << b)
        if left & (left - 1) or not (wants_int if code <= ACCESS else memory[b, 0, 0] >= shortest):  # lists never grow
            continue
        if not apply(memory, code, a, b, new, 0, bound):
            continue
        computed = 1
        for j in range(last_step_suspects(memory, new, count_bits(left - 1) if left else -1, suspects)):
            e = 0
            while e < memory.shape[1]:
                if e == computed:
                    if not apply(memory, code, a, b, new, e, bound):
                        break
                    computed += 1
                ran = apply(memory, suspects[j, 0], suspects[j, 1], suspects[j, 2], SCRATCH, e, bound)
                if not (ran and same(memory, SCRATCH, e, GOAL, e)):
                    break
                e += 1
            if e == memory.shape[1] and num_found < len(found):
                for part in range(3):
                    for level in range(depth - 2):
                        found[num_found, level, part] = STATEMENTS[path[level], part]
                    found[num_found, depth - 2, part] = STATEMENTS[s, part]
                    found[num_found, depth - 1, part] = suspects[j, part]
                num_found += 1
    return num_found


@leaf
def grow_pool(memory: np.ndarray, newest: int, bound: int, pool: np.ndarray, size: int) -> int:
    """Append (statement, hash) for each statement that reads `newest` and has a result not yet in the pool."""
    pool[size, 0], pool[size, 1] = -1, column_hash(memory, newest)
    size += 1
    for s in range(FIRST_READER[newest], FIRST_READER[newest + 1]):
        if apply_all(memory, STATEMENTS[s, 0], STATEMENTS[s, 1], STATEMENTS[s, 2], SCRATCH, bound):
            digest, seen = column_hash(memory, SCRATCH), False
            for i in range(size):
                seen |= pool[i, 1] == digest
            if not seen:
                pool[size, 0], pool[size, 1] = s, digest
                size += 1
    return size


@compiled
def new_search() -> tuple[np.ndarray, np.ndarray]:
    """Where `finish` keeps its place: the pool, and per level the cursor, pool size, unused mask and choice."""
    return np.empty((POOL_SIZE, 2), np.int64), np.zeros((4, MAX_VARIABLES + 1), np.int64)


@compiled
def finish(
    memory: np.ndarray,
    count: int,
    unused: int,
    bound: int,
    pool: np.ndarray,
    stack: np.ndarray,
    found: np.ndarray,
    budget: int,
) -> tuple[int, int, bool]:
    """Search for endings of exactly `found.shape[1]` steps that reach the goal and read every `unused` variable.

    Steps are taken in pool order, so independent steps are tried in one order only.
    Pauses after `budget` statements; call again to go on. Returns (endings found, work, whether it is over).
    """
    depth = found.shape[1]
    num_found = work = 0
    if depth == 1:
        goal, hashes = column_hash(memory, GOAL), enumerate_steps(memory, count, bound)
        for s in range(len(hashes)):
            code, a, b = STATEMENTS[s, 0], STATEMENTS[s, 1], STATEMENTS[s, 2]
            if hashes[s] == goal and not unused & ~(1 << a | 1 << b) and num_found < len(found):
                num_found = push(found[:, 0], num_found, code, a, b)
        return num_found, FIRST_READER[count], True
    cursor, ends, pending, path = stack[0], stack[1], stack[2], stack[3]
    suspects = np.empty((128, 3), np.int64)
    level = cursor[MAX_VARIABLES]
    if ends[0] == 0:
        pending[0] = unused
        for slot in range(count):
            ends[0] = grow_pool(memory, slot, bound, pool, ends[0])
        work = FIRST_READER[count]
    if depth == 2:
        fresh = FIRST_READER[count]
        num_found = last_two_steps(
            memory, count, unused, pool, cursor[0], ends[0], fresh, bound, suspects, path, found, num_found
        )
        return num_found, work + ends[0], True
    while level >= 0 and work < budget and num_found < len(found):
        i, new = cursor[level], count + level
        if i == ends[level]:
            level -= 1
            continue
        cursor[level] += 1
        s = pool[i, 0]
        if s < 0:
            continue
        code, a, b = STATEMENTS[s, 0], STATEMENTS[s, 1], STATEMENTS[s, 2]
        left = pending[level] & ~(1 << a | 1 << b) | 1 << new
        # Each later step joins at most two unused results into one.
        if count_bits(left) > depth - level:
            continue
        apply_all(memory, code, a, b, new, bound)
        path[level] = s
        work += FIRST_READER[new + 1] - FIRST_READER[new]
        if level == depth - 3:
            fresh = FIRST_READER[new]
            num_found = last_two_steps(
                memory, new + 1, left, pool, i + 1, ends[level], fresh, bound, suspects, path, found, num_found
            )
        else:
            level += 1
            cursor[level], pending[level] = i + 1, left
            ends[level] = grow_pool(memory, new, bound, pool, ends[level - 1])
    cursor[MAX_VARIABLES] = level
    return num_found, work, level < 0


@leaf
def draw_statements(scalars: int, arity: int, allowed: np.ndarray, required: np.ndarray, program: np.ndarray) -> bool:
    """Draw once from all statement sequences, uniformly. False unless it is well typed and follows the plan."""
    unused = codes = 0
    for k in range(len(allowed)):
        new, is_last = arity + k, k == len(allowed) - 1
        first = FIRST_READER[new - 1] if is_last and k else 0
        s = -1
        # How many statements are allowed does not depend on the earlier ones, so drawing again keeps the odds even.
        while s < 0 or not allowed[k] >> STATEMENTS[s, 0] & 1:
            s = first + int(np.random.random() * (FIRST_READER[new] - first))
        code, a, b = STATEMENTS[s, 0], STATEMENTS[s, 1], STATEMENTS[s, 2]
        if scalars >> b & 1 or (scalars >> a & 1) != (ACCESS <= code <= DROP):
            return False
        # Independent steps can be drawn in either order, which would count their program twice.
        if k and max(a, b) < new - 1 and np.random.random() < 0.5:
            return False
        unused = unused & ~(1 << a | 1 << b) | 1 << new
        if count_bits(unused) > (1 if is_last else 2):
            return False
        scalars |= (code <= ACCESS) << new
        codes |= 1 << code
        push(program, k, code, a, b)
    missing = False
    for i in range(len(required)):
        missing |= not codes & required[i]
    return not missing


@compiled
def is_informative(memory: np.ndarray, arity: int, program: np.ndarray, bound: int) -> bool:
    """Run a program. False if it fails, repeats a variable, or gives two examples the same output."""
    hashes = np.empty(arity + len(program), np.int64)
    for slot in range(len(hashes)):
        k = slot - arity
        if k >= 0 and not apply_all(memory, program[k, 0], program[k, 1], program[k, 2], slot, bound):
            return False
        hashes[slot] = column_hash(memory, slot)
        for older in range(slot if k >= 0 else 0):
            if hashes[older] == hashes[slot]:
                return False
    for e in range(memory.shape[1]):
        for f in range(e):
            if same(memory, len(hashes) - 1, e, len(hashes) - 1, f):
                return False
    return True


@compiled
def has_shortcut(memory: np.ndarray, arity: int, length: int, reach: int, bound: int) -> bool:
    """Whether the last variable can be had in fewer steps: up to two after a prefix, or `reach` in all."""
    scratch = memory.copy()
    for e in range(memory.shape[1]):
        for i in range(memory.shape[2]):
            scratch[GOAL, e, i] = memory[arity + length - 1, e, i]
    unused, budget = word(0), word(LIMIT)
    # A search after the longest prefix that leaves it room covers the shorter prefixes, and spares their variables.
    for depth in range(1, min(length - 1, max(reach, 2)) + 1):
        kept = length - 1 - depth if depth <= 2 else 0
        pool, stack = new_search()
        if finish(scratch, arity + kept, unused, bound, pool, stack, np.empty((1, depth, 3), np.int64), budget)[0]:
            return True
    return False


@compiled
def sample_program(
    memory: np.ndarray,
    arity: int,
    allowed: np.ndarray,
    required: np.ndarray,
    reach: int,
    bound: int,
    seed: int,
    tries: int,
) -> np.ndarray:
    """Draw a program for the inputs in `memory`, leaving its results there. Empty if `tries` draws give none."""
    np.random.seed(seed)
    scalars = 0
    for slot in range(arity):
        scalars |= (memory[slot, 0, 0] == SCALAR) << slot
    program = np.empty((len(allowed), 3), np.int64)
    for _ in range(tries):
        while not draw_statements(scalars, arity, allowed, required, program):
            pass
        if is_informative(memory, arity, program, bound) and not has_shortcut(
            memory, arity, len(program), reach, bound
        ):
            return program
    return program[:0]
