"""Compiled code of the string language: the interpreter, and the enumerator, search and sampler that call it.

`memory[row, TEXT]` is a text: its length, then its ASCII codes. The row's other planes cache each regex's matches:
their number (STALE until needed), then the start and end of each. For `n` examples there are three banks of `n` rows:
the inputs, the inner results of Compose, and the results.
A simple step is a row of STEP_WIDTH tokens, padded with 0. Any step is two such rows: inner, and outer or blank.
"""

import numpy as np

from tiips_hf.domains.strings import tokens as t
from tiips_hf.jit import compiled, inlined, leaf, word

TEXT, STALE = 0, -1
NUM_PLANES = 1 + t.CHAR + 1 - t.FIRST_DELIMITER  # delimiters and types have adjacent tokens
STEP_WIDTH = 7
WILDCARD = 0  # as a token and as a character: stands for a character that is not chosen yet
NO_WILDCARD = -1  # as a set of characters, all of them

SMALL, CAPITAL, NUMERAL, DELIMITER = 1, 2, 4, 8
CODES = np.zeros(t.NUMBER, np.int64)
CODES[t.FIRST_CHARACTER :] = list(t.ALPHABET.encode())
CLASSES = np.zeros(128, np.int64)
CLASSES[CODES[t.FIRST_CHARACTER :]] = [SMALL] * 26 + [CAPITAL] * 26 + [NUMERAL] * 10 + [DELIMITER] * 21
TYPE_CLASSES = np.array([NUMERAL, SMALL | CAPITAL, 7, CAPITAL, CAPITAL, SMALL, NUMERAL, 15])
WRITES = np.zeros(t.REMOVE_ALL + 1, np.int64)  # the column of the character that a modification writes, or 0
WRITES[[t.REPLACE, t.SUBSTITUTE_ALL, t.SUBSTITUTE]] = 2, 2, 3
SUBSTRINGS, MODIFICATIONS = np.array(t.SUBSTRINGS), np.array(t.MODIFICATIONS)


@compiled
def new_memory(examples: int, width: int) -> np.ndarray:
    memory = np.zeros((3 * examples, NUM_PLANES, 2 * width + 2), np.int16)
    for row in range(len(memory)):
        forget_matches(memory, row)
    return memory


@inlined
def forget_matches(memory: np.ndarray, row: int) -> None:
    for plane in range(1, NUM_PLANES):
        memory[row, plane, 0] = STALE


@leaf
def scan(memory: np.ndarray, row: int, regex: int) -> None:
    plane, n, count, i = regex - t.FIRST_DELIMITER + 1, memory[row, TEXT, 0], 0, 0
    is_type = regex >= t.NUMBER
    first = TYPE_CLASSES[regex - t.NUMBER] if is_type else 0
    rest = SMALL if regex == t.PROPER_CASE else first if regex < t.DIGIT else 0
    while i < n:
        start, char = i, memory[row, TEXT, i + 1]
        i += 1
        if (CLASSES[char] & first) != 0 if is_type else char == CODES[regex]:
            while i < n and CLASSES[memory[row, TEXT, i + 1]] & rest:
                i += 1
            if regex != t.PROPER_CASE or i > start + 1:
                memory[row, plane, 2 * count + 1], memory[row, plane, 2 * count + 2] = start, i
                count += 1
    memory[row, plane, 0] = count


@inlined
def matches(memory: np.ndarray, row: int, regex: int) -> tuple[int, int]:
    """The plane that holds a regex's matches in a row, and their number."""
    plane = regex - t.FIRST_DELIMITER + 1
    if memory[row, plane, 0] == STALE:
        scan(memory, row, regex)
    return plane, word(memory[row, plane, 0])


@inlined
def match_number(index: int, count: int) -> int:
    return index - t.ZERO - 1 if index > t.ZERO else count + index - t.ZERO


@inlined
def span_offset(memory: np.ndarray, row: int, regex: int, index: int, boundary: int) -> int:
    plane, count = matches(memory, row, regex)
    k = match_number(index, count)
    offset = word(memory[row, plane, 2 * k + 1 + (boundary == t.END)]) if 0 <= k < count else 0
    # The reference takes the last match's number for an offset when the index is past it.
    return count - 1 if k >= count or count == 0 else offset


@inlined
def append(memory: np.ndarray, row: int, start: int, end: int, out: int, size: int) -> int:
    for i in range(start, end):
        memory[out, TEXT, size + 1 + i - start] = memory[row, TEXT, i + 1]
    return size + max(end - start, 0)


@inlined
def edit_earliest(memory: np.ndarray, row: int, start: int, end: int, out: int, size: int, char: int) -> int:
    """In `out`, replace by `char` (delete, if -1) the earliest occurrence of a slice of `row`. Returns the new size."""
    length, at, i = end - start, 0, 0
    while i < length and at + length <= size:
        if memory[out, TEXT, at + i + 1] == memory[row, TEXT, start + i + 1]:
            i += 1
        else:
            at, i = at + 1, 0
    if i == length:
        if char >= 0:
            memory[out, TEXT, at + 1] = char
        kept = at + (char >= 0)
        size = size if kept == at + length else append(memory, out, at + length, size, out, kept)
    return size


@leaf
def apply(memory: np.ndarray, steps: np.ndarray, s: int, row: int, out: int) -> int:
    """Run the simple step `steps[s]` on the text in `row`, into row `out`. Returns the result's length."""
    op, a, b = steps[s, 0], steps[s, 1], steps[s, 2]
    n = word(memory[row, TEXT, 0])
    start = end = size = 0
    if op == t.CONST:
        memory[out, TEXT, 1], size = CODES[a], 1
    elif op == t.GET_SPAN:
        start = span_offset(memory, row, a, b, steps[s, 3])
        end = span_offset(memory, row, steps[s, 4], steps[s, 5], steps[s, 6]) if start >= 0 else start
    elif op == t.SUBSTR:
        first, last = match_number(a, n), match_number(b, n)
        if first < last:
            start = max(first + n, 0) if first < 0 else first
            end = max(last + 1 + n, 0) if last + 1 < 0 else min(last + 1, n)
    elif op == t.TRIM:
        end = n
        while start < end and memory[row, TEXT, start + 1] == 32:
            start += 1
        while start < end and memory[row, TEXT, end] == 32:
            end -= 1
    elif op == t.TO_CASE or op == t.REPLACE:
        size = n
        for i in range(1, n + 1):
            char = word(memory[row, TEXT, i])
            if op == t.REPLACE:
                char = CODES[b] if char == CODES[a] else char
            elif CLASSES[char] & (SMALL | CAPITAL):
                char = char & ~32 if a == t.TO_UPPER or (a == t.TO_PROPER and i == 1) else char | 32
            memory[out, TEXT, i] = char
    else:
        plane, count = matches(memory, row, a)
        first, last = 0, count  # the matches that the step works on
        if op == t.GET_FIRST:
            last = min(b - t.ZERO, count) if b > t.ZERO else count + b - t.ZERO
        elif op == t.GET_UPTO or op == t.GET_FROM:
            last = min(count, 1)
        elif op == t.GET_TOKEN or op == t.SUBSTITUTE or op == t.REMOVE:
            first = match_number(b, count)
            last = first + (0 <= first < count)
        if op >= t.SUBSTITUTE:
            size = append(memory, row, 0, n, out, 0)
        char = CODES[steps[s, WRITES[op]]] if WRITES[op] else -1
        for k in range(first, last):
            left, right = word(memory[row, plane, 2 * k + 1]), word(memory[row, plane, 2 * k + 2])
            if op >= t.SUBSTITUTE:
                size = edit_earliest(memory, row, left, right, out, size, char)
            elif op == t.GET_FROM:
                start, end = right, n
            else:
                size = append(memory, row, 0 if op == t.GET_UPTO else left, right, out, size)
    size = append(memory, row, start, end, out, size)
    memory[out, TEXT, 0] = size
    return size


@leaf
def run(memory: np.ndarray, steps: np.ndarray, s: int, e: int) -> int:
    """Run the step in `steps[s]` and `steps[s + 1]` on example `e`, into the last bank. Returns the length."""
    examples = len(memory) // 3
    if not steps[s + 1, 0]:
        return apply(memory, steps, s, e, 2 * examples + e)
    apply(memory, steps, s, e, examples + e)
    forget_matches(memory, examples + e)
    return apply(memory, steps, s + 1, examples + e, 2 * examples + e)


@leaf
def execute(memory: np.ndarray, step: np.ndarray, results: np.ndarray) -> bool:
    """Write the step's result on each example into the zeroed byte rows `results`. False if one is empty."""
    examples, filled = len(results), True
    for e in range(examples):
        size = run(memory, step, word(0), e)
        filled &= size > 0
        for i in range(size):
            results[e, i] = memory[2 * examples + e, TEXT, i + 1]
    return filled


@inlined
def mix(digest: int, number: int) -> int:
    return (digest ^ (digest >> 29) ^ number) * 0x2545F4914F6CDD1D + 0x632BE59BD9B4E019


@inlined
def mix_text(memory: np.ndarray, row: int, digest: int) -> int:
    for i in range(1, memory[row, TEXT, 0] + 1):
        digest = mix(digest, memory[row, TEXT, i])
    return digest


@compiled
def fingerprints(memory: np.ndarray, steps: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Hashes [program, example] of the outputs; 0 where a step is empty. Program p ends at row `ends[p]`."""
    examples = len(memory) // 3
    hashes = np.zeros((len(ends), examples), np.int64)
    for p in range(len(ends)):
        for e in range(examples):
            digest, filled = 1, True
            for s in range(ends[p - 1] if p else 0, ends[p], 2):
                filled &= run(memory, steps, s, e) > 0
                digest = mix_text(memory, 2 * examples + e, digest)
            hashes[p, e] = (digest | 1) * filled
    return hashes


@leaf
def scan_regexes(memory: np.ndarray, first: int) -> None:
    """Cache the inputs' matches of every regex from token `first` on."""
    for row in range(len(memory) // 3):
        for regex in range(first, t.CHAR + 1):
            matches(memory, row, regex)


# The table of steps whose results occur in the outputs. `outputs[e]` is a text like those in memory, and a result is
# known by its place there: the start of its earliest occurrence, and its length.


@compiled
def index_outputs(outputs: np.ndarray) -> np.ndarray:
    """Chains of equal characters: [e, code] is the first position of one, and [e, 128 + position] the next."""
    chains = np.full((len(outputs), 128 + outputs.shape[1]), -1, np.int64)
    for e in range(len(outputs)):
        for position in range(outputs[e, 0] - 1, -1, -1):
            chains[e, 128 + position] = chains[e, outputs[e, position + 1]]
            chains[e, outputs[e, position + 1]] = position
    return chains


@leaf
def locate(memory: np.ndarray, row: int, outputs: np.ndarray, chains: np.ndarray, e: int) -> tuple[int, int]:
    """Where a text first occurs in an output (or -1), and which characters its wildcard can be, as bits modulo 64."""
    n, anchor = memory[row, TEXT, 0], 0
    if n == 0:
        return 0, NO_WILDCARD
    while anchor < n - 1 and memory[row, TEXT, anchor + 1] == WILDCARD:
        anchor += 1
    earliest, fillers = -1, 0
    anywhere = memory[row, TEXT, anchor + 1] == WILDCARD
    position = anchor if anywhere else chains[e, memory[row, TEXT, anchor + 1]]
    while position >= 0 and position - anchor + n <= outputs[e, 0]:
        start, filler, i = position - anchor, -1, 0
        while i < n and start >= 0:
            char, found = memory[row, TEXT, i + 1], outputs[e, start + i + 1]
            if char == WILDCARD and (filler < 0 or filler == found):
                filler = found
            elif char != found:
                break
            i += 1
        if i == n:
            if filler < 0:
                return start, NO_WILDCARD
            earliest, fillers = start if earliest < 0 else earliest, fillers | 1 << (filler & 63)
        position = position + 1 if anywhere else chains[e, 128 + position]
    return earliest, fillers


@compiled
def survey(
    memory: np.ndarray, steps: np.ndarray, outputs: np.ndarray, chains: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Run simple steps: rows (hash of the results, hash of the first one, examples left empty, strays), and places.

    A stray is a character that the step writes and that its example's output lacks, in either case.
    A step's first place is -1 unless it occurs in every output. GetSpan, by far the most numerous, is dropped as soon
    as it leaves empty an example with some output.
    """
    examples = len(outputs)
    facts, places = np.zeros((len(steps), 4), np.int64), np.full((len(steps), examples, 2), -1, np.int16)
    for s in range(len(steps)):
        digest, occurs, char = 1, True, CODES[steps[s, WRITES[steps[s, 0]]]] * (WRITES[steps[s, 0]] > 0)
        for e in range(examples):
            size = apply(memory, steps, s, e, 2 * examples)
            if size == 0 and outputs[e, 0]:
                facts[s, 2] += 1
                if steps[s, 0] == t.GET_SPAN:
                    occurs = False
                    break
            digest = mix(mix_text(memory, 2 * examples, digest), size)
            if char and chains[e, char] < 0 and not (CLASSES[char] & (SMALL | CAPITAL) and chains[e, char ^ 32] >= 0):
                for i in range(1, size + 1):
                    facts[s, 3] += memory[2 * examples, TEXT, i] == char
            if e == 0:
                facts[s, 1] = digest
            if occurs:
                places[s, e, 0], places[s, e, 1] = locate(memory, 2 * examples, outputs, chains, e)[0], size
                occurs = places[s, e, 0] >= 0
        facts[s, 0] = digest
        if not occurs:
            places[s, 0, 0] = -1
    return facts, places


@leaf
def possible_fillers(
    memory: np.ndarray, outers: np.ndarray, o: int, outputs: np.ndarray, chains: np.ndarray, e: int
) -> int:
    examples = len(outputs)
    if apply(memory, outers, o, examples + e, 2 * examples) == 0 and outputs[e, 0]:
        return 0
    return locate(memory, 2 * examples, outputs, chains, e)[1]


@compiled
def compose(
    memory: np.ndarray,
    inners: np.ndarray,
    leads: np.ndarray,
    outers: np.ndarray,
    characters: np.ndarray,
    outputs: np.ndarray,
    chains: np.ndarray,
    rows: np.ndarray,
    places: np.ndarray,
) -> int:
    """Find the Compose steps that occur in every output and differ from their inner step.

    An outer step's wildcard is filled from the tokens in `characters`.
    Inner steps with equal `leads` agree on the first example, and share the work on it when adjacent.
    Fills `rows` (inner, outer, character) and `places`, and returns their number.
    """
    examples, size = len(outputs), 0
    lead_fillers = np.zeros(len(outers), np.int64)
    outer = np.zeros((1, STEP_WIDTH), np.int16)
    first = word(0)
    for i in range(len(inners)):
        for e in range(examples):
            apply(memory, inners, i, e, examples + e)
            forget_matches(memory, examples + e)
        for o in range(len(outers)):
            if i == 0 or leads[i] != leads[i - 1]:
                lead_fillers[o] = possible_fillers(memory, outers, o, outputs, chains, first)
            fillers, wild, e = lead_fillers[o], WRITES[outers[o, 0]], 1
            while wild and fillers and e < examples:
                fillers &= possible_fillers(memory, outers, o, outputs, chains, e)
                e += 1
            if not fillers or (wild and fillers == NO_WILDCARD):
                continue
            for c in range(len(characters) if wild else 1):
                for column in range(4):
                    outer[0, column] = outers[o, column]
                if wild:
                    outer[0, wild] = characters[c]
                    illegal = outer[0, 0] == t.REPLACE and characters[c] < t.FIRST_DELIMITER
                    if illegal or not fillers >> (CODES[characters[c]] & 63) & 1:
                        continue
                changed, e = False, examples - 1  # the first example is known to pass
                while e >= 0 and size < len(rows):
                    length = apply(memory, outer, first, examples + e, 2 * examples)
                    start = locate(memory, 2 * examples, outputs, chains, e)[0]
                    if start < 0 or (length == 0 and outputs[e, 0]):
                        break
                    places[size, e, 0], places[size, e, 1] = start, length
                    for k in range(0 if changed else length + 1):
                        changed |= memory[2 * examples, TEXT, k] != memory[examples + e, TEXT, k]
                    e -= 1
                if e < 0 and changed:
                    rows[size, 0], rows[size, 1], rows[size, 2] = i, o, characters[c] if wild else 0
                    size += 1
    return size


@leaf
def opening_key(outputs: np.ndarray, positions: np.ndarray) -> int:
    """A hash of the characters at these positions. Never 0, the key of results that are empty on some example."""
    key = 1
    for e in range(len(outputs)):
        key = mix(key, outputs[e, positions[e] + 1])
    return key | 1


@compiled
def place_keys(outputs: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each row of places, a hash of it and its opening key."""
    keys, positions = np.ones((2, len(places)), np.int64), np.zeros(len(outputs), np.int64)
    for g in range(len(places)):
        loose = False
        for e in range(len(outputs)):
            positions[e] = places[g, e, 0]
            loose |= places[g, e, 1] == 0 and outputs[e, 0] > 0
            keys[0, g] = mix(mix(keys[0, g], places[g, e, 0]), places[g, e, 1])
        keys[1, g] = 0 if loose else opening_key(outputs, positions)
    return keys


@leaf
def results_at(
    outputs: np.ndarray, places: np.ndarray, keys: np.ndarray, positions: np.ndarray, found: np.ndarray
) -> int:
    """Write to `found` the results that continue the outputs at `positions`. Results are sorted by `keys`."""
    size = 0
    for key in (opening_key(outputs, positions), 0):
        g = np.searchsorted(keys, key)
        while g < len(keys) and keys[g] == key:
            fits, e = True, 0
            while fits and e < len(outputs):
                fits, i = positions[e] + places[g, e, 1] <= outputs[e, 0], 1
                while fits and i <= places[g, e, 1]:
                    fits = outputs[e, places[g, e, 0] + i] == outputs[e, positions[e] + i]
                    i += 1
                e += 1
            found[size] = g
            size += fits
            g += 1
    return size


@compiled
def extend_paths(
    outputs: np.ndarray,
    places: np.ndarray,
    keys: np.ndarray,
    positions: np.ndarray,
    longest_rest: np.ndarray,
    limit: int,
) -> np.ndarray:
    """Rows (path, result) for every way to go on from `positions[path]` that leaves at most `longest_rest`."""
    rows, found, size = np.empty((limit, 2), np.int64), np.empty(len(keys) + 1, np.int64), 0
    count = 0
    for path in range(len(positions)):
        has_moved = path == 0
        for e in range(len(outputs)):
            has_moved |= positions[path, e] != positions[path - 1, e]
        if has_moved:
            count = results_at(outputs, places, keys, positions[path], found)
        for k in range(count):
            in_reach = size < limit
            for e in range(len(outputs)):
                in_reach &= outputs[e, 0] - positions[path, e] - places[found[k], e, 1] <= longest_rest[e]
            if in_reach:
                rows[size, 0], rows[size, 1] = path, found[k]
                size += 1
    return rows[:size]


# The sampler. A set of operations has a bit per operation token. COMPOSE stands for Compose around a modification,
# and COMPOSE_SUBSTRING for Compose around a substring step.

COMPOSE_SUBSTRING = t.REMOVE_ALL + 1
SAMPLED_LENGTH = 20
MAX_PIECES = 15


@inlined
def below(n: int) -> int:
    return int(np.random.random() * n)


@leaf
def draw_character(classes: int) -> int:
    token = t.FIRST_CHARACTER + below(len(t.ALPHABET))
    while not CLASSES[CODES[token]] & classes:
        token = t.FIRST_CHARACTER + below(len(t.ALPHABET))
    return token


@compiled
def draw_inputs(memory: np.ndarray) -> np.ndarray:
    """Fill the first bank with inputs made of the same kinds of pieces. Returns each regex token's tally."""
    examples = len(memory) // 3
    tallies = np.zeros(t.CHAR + 1, np.int64)
    pieces = np.zeros((examples, MAX_PIECES, 6), np.int64)  # each ends in 0
    count = longest = 0
    lengths = np.zeros(examples, np.int64)
    for _ in range(3 + below(3)):
        if longest >= SAMPLED_LENGTH:
            break
        regex = t.FIRST_DELIMITER + below(len(t.DELIMITERS)) if below(3) == 0 else t.NUMBER + below(8)
        for _ in range(1 + below(3)):
            tallies[regex] += 1
            for e in range(examples):
                opening, size = regex, 1
                if regex >= t.NUMBER:
                    opening = t.FIRST_DELIMITER + below(len(t.DELIMITERS))
                    tallies[opening] += 1
                    size = 3 + below(3) if regex == t.PROPER_CASE else 2 + below(4)
                    for i in range(1, size):
                        classes = SMALL if regex == t.PROPER_CASE and i > 1 else TYPE_CLASSES[regex - t.NUMBER]
                        pieces[e, count, i] = CODES[draw_character(classes & ~DELIMITER)]
                pieces[e, count, 0] = CODES[opening]
                lengths[e] += size
                longest = max(longest, lengths[e])
            count += 1
    for e in range(examples):
        size, order = 0, np.arange(count)
        for k in range(count):
            pick = k + below(count - k)
            piece, order[pick], i = order[pick], order[k], 0
            while pieces[e, piece, i] and size < SAMPLED_LENGTH:
                memory[e, TEXT, size + 1] = pieces[e, piece, i]
                size, i = size + 1, i + 1
        memory[e, TEXT, 0] = size
    tallies[t.CHAR] = min(longest, SAMPLED_LENGTH)
    return tallies


@leaf
def draw_regex(tallies: np.ndarray, is_delimiter: bool) -> int:
    low, high = (t.FIRST_DELIMITER, t.NUMBER) if is_delimiter else (t.NUMBER, t.CHAR + 1)
    regex = low + below(high - low)
    while not tallies[regex]:
        regex = low + below(high - low)
    return regex


@inlined
def draw_index(tally: int) -> int:
    return t.ZERO + (1 + below(min(tally, t.MAX_INDEX))) * (2 * below(2) - 1)


@compiled
def draw_simple_step(memory: np.ndarray, tallies: np.ndarray, op: int, step: np.ndarray, results: np.ndarray) -> bool:
    """Redraw an operation's arguments until it is non-empty on every example. False if it never is."""
    shortest = SAMPLED_LENGTH
    for e in range(len(results)):
        shortest = min(shortest, memory[e, TEXT, 0])
    for _ in range(200):
        step.fill(0)
        results.fill(0)
        step[0, 0] = op
        if op == t.SUBSTR:
            first = 1 - shortest + below(2 * shortest)
            step[0, 1], step[0, 2] = t.ZERO + first, t.ZERO + first + below((shortest if first > 0 else 0) - first + 1)
        elif op == t.GET_SPAN:
            for column in (1, 4):
                regex = draw_regex(tallies, below(2) == 0)
                step[0, column], step[0, column + 1] = regex, draw_index(tallies[regex])
                step[0, column + 2] = t.START + below(2)
        elif op == t.TO_CASE:
            step[0, 1] = t.TO_PROPER + below(3)
        elif op != t.TRIM and op != t.CONST:
            step[0, 1] = draw_regex(tallies, op == t.REPLACE or (t.GET_UPTO <= op <= t.GET_FROM and below(2) == 0))
        if op == t.GET_TOKEN or op == t.GET_FIRST or op == t.SUBSTITUTE or op == t.REMOVE:
            step[0, 2] = draw_index(tallies[step[0, 1]])
        elif op == t.REPLACE:
            step[0, 2] = t.FIRST_DELIMITER + below(len(t.DELIMITERS))
        if op == t.CONST or op == t.SUBSTITUTE or op == t.SUBSTITUTE_ALL:
            step[0, max(WRITES[op], 1)] = t.FIRST_CHARACTER + below(len(t.ALPHABET))
        if execute(memory, step, results):
            return True
    return False


@compiled
def draw_step(
    memory: np.ndarray, tallies: np.ndarray, allowed: int, odds: np.ndarray, step: np.ndarray, results: np.ndarray
) -> int:
    """Draw one of the allowed operations by its odds, with arguments. Returns its bit."""
    outer = np.zeros_like(step)
    while True:
        op = t.COMPOSE + below(len(odds) - t.COMPOSE)
        if not allowed >> op & 1 or np.random.random() >= odds[op]:
            continue
        if op != t.COMPOSE:
            if draw_simple_step(memory, tallies, op, step, results):
                return 1 << op
            continue
        for _ in range(200):
            wraps_substring = allowed >> COMPOSE_SUBSTRING & 1 and below(2) == 0
            inner = SUBSTRINGS[below(len(SUBSTRINGS))] if wraps_substring else MODIFICATIONS[below(len(MODIFICATIONS))]
            drawn = draw_simple_step(memory, tallies, MODIFICATIONS[below(len(MODIFICATIONS))], outer, results)
            if drawn and draw_simple_step(memory, tallies, inner, step, results):
                for column in range(STEP_WIDTH):
                    step[1, column] = outer[0, column]
                results.fill(0)
                if execute(memory, step, results):
                    return 1 << (COMPOSE_SUBSTRING if wraps_substring else t.COMPOSE)


@compiled
def sample_task(
    examples: int, allowed: np.ndarray, required: np.ndarray, odds: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Steps [step, 2, STEP_WIDTH] and byte texts [1 + step, example, character]: the inputs, then each result."""
    np.random.seed(seed)
    memory = new_memory(examples, word(SAMPLED_LENGTH))
    tallies = draw_inputs(memory)
    steps = np.zeros((len(allowed), 2, STEP_WIDTH), np.int16)
    texts = np.zeros((1 + len(allowed), examples, SAMPLED_LENGTH), np.uint8)
    for e in range(examples):
        for i in range(memory[e, TEXT, 0]):
            texts[0, e, i] = memory[e, TEXT, i + 1]
    missing = True
    while missing:
        used, missing = 0, False
        for k in range(len(allowed)):
            used |= draw_step(memory, tallies, allowed[k], odds[k], steps[k], texts[k + 1])
        for i in range(len(required)):
            missing |= not used & required[i]
    return steps, texts
