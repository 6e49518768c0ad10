"""The list language's operations, tokens and text.

A step's tokens name variables by age (`v0` is the newest), so a step reads the same wherever it stands in a program.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tiips_hf.domains.lists.kernels import MAX_VARIABLES
from tiips_hf.dsl import SPECIAL_TOKENS, Step

Statement = tuple[int, int, int]  # as in kernels.py

TRANSFORMS = {
    "(+1)": "n + 1", "(-1)": "n - 1", "(*2)": "n * 2", "(/2)": "n // 2", "(*(-1))": "-n",
    "(**2)": "n**2", "(*3)": "n * 3", "(/3)": "n // 3", "(*4)": "n * 4", "(/4)": "n // 4",
}  # fmt: skip
PREDICATES = {"(>0)": "n > 0", "(<0)": "n < 0", "(%2==0)": "n % 2 == 0", "(%2==1)": "n % 2 == 1"}
COMBINERS = {"(+)": "m + n", "(-)": "m - n", "(*)": "m * n", "(min)": "min(m, n)", "(max)": "max(m, n)"}


class Operation(NamedTuple):
    words: tuple[str, ...]  # the name, and the lambda if there is one
    arguments: tuple[type, ...]
    python: str


def _family(name: str, lambdas: dict[str, str], arguments: tuple[type, ...], python: str) -> list[Operation]:
    return [Operation((name, word), arguments, python.replace("{f}", body)) for word, body in lambdas.items()]


# A row's index is its code in kernels.py.
OPERATIONS = [
    Operation(("Head",), (tuple,), "{0}[0]"),
    Operation(("Last",), (tuple,), "{0}[-1]"),
    Operation(("Minimum",), (tuple,), "min({0})"),
    Operation(("Maximum",), (tuple,), "max({0})"),
    Operation(("Sum",), (tuple,), "sum({0})"),
    *_family("Count", PREDICATES, (tuple,), "sum({f} for n in {0})"),
    Operation(("Access",), (int, tuple), "{1}[{0} if {0} >= 0 else len({1})]  # a negative index is an error"),
    Operation(("Take",), (int, tuple), "{1}[:{0}]"),
    Operation(("Drop",), (int, tuple), "{1}[{0}:]"),
    Operation(("Reverse",), (tuple,), "{0}[::-1]"),
    Operation(("Sort",), (tuple,), "sorted({0})"),
    *_family("Map", TRANSFORMS, (tuple,), "[{f} for n in {0}]"),
    *_family("Filter", PREDICATES, (tuple,), "[n for n in {0} if {f}]"),
    *_family("Scanl1", COMBINERS, (tuple,), "list(accumulate({0}, lambda m, n: {f}))"),
    *_family("ZipWith", COMBINERS, (tuple, tuple), "[{f} for m, n in zip({0}, {1})]"),
]

LARGEST_TOKEN = 50
VOCABULARY = (
    *SPECIAL_TOKENS,
    *("|", "=", "INPUT", "[", "]"),
    *dict.fromkeys(operation.words[0] for operation in OPERATIONS),
    *TRANSFORMS, *PREDICATES, *COMBINERS,
    *(f"v{age}" for age in range(MAX_VARIABLES)),
    *(str(number) for number in range(-LARGEST_TOKEN, LARGEST_TOKEN + 1)),
)  # fmt: skip
TOKEN = {word: token for token, word in enumerate(VOCABULARY)}
NEWEST, ZERO, EQUALS, OPEN, CLOSE = (TOKEN[word] for word in ("v0", "0", "=", "[", "]"))
HEADS = [tuple(TOKEN[word] for word in operation.words) for operation in OPERATIONS]
CODE_OF_HEAD = {head: code for code, head in enumerate(HEADS)}


@cache
def to_step(code: int, a: int, b: int, count: int) -> Step:
    """The tokens of a statement that follows `count` variables."""
    slots = (a, b)[: len(OPERATIONS[code].arguments)]
    return (*HEADS[code], *(NEWEST + count - 1 - slot for slot in slots))


@lru_cache(maxsize=1 << 13)
def to_statement(step: Step, count: int) -> Statement | None:
    """The statement that tokens spell after `count` variables, or None if they are malformed."""
    code = CODE_OF_HEAD.get(step[:1], CODE_OF_HEAD.get(step[:2]))
    if code is None or count >= MAX_VARIABLES:
        return None
    slots = [count - 1 - (token - NEWEST) for token in step[len(HEADS[code]) :]]
    if len(slots) != len(OPERATIONS[code].arguments) or not all(0 <= slot < count for slot in slots):
        return None
    return code, slots[0], slots[-1]


def to_steps(statements: Sequence[Sequence[int]], count: int) -> tuple[Step, ...]:
    return tuple([to_step(code, a, b, slot) for slot, (code, a, b) in enumerate(statements, count)])


def to_statements(steps: Sequence[Step], count: int) -> list[Statement]:
    statements = []
    for slot, step in enumerate(steps, count):
        if (statement := to_statement(step, slot)) is None:
            raise ValueError(f"step {slot - count + 1} is malformed: {step!s:.80}")
        statements.append(statement)
    return statements


def parse(text: str) -> tuple[tuple[Step, ...], int]:
    """Read `x0 = INPUT | x1 = Map (*2) x0`."""
    names: list[str] = []
    steps: list[Step] = []
    for line in text.split("|"):
        try:
            step = _parse_line(line.split(), names)
            if step is None and steps:
                raise ValueError("inputs must come before the other steps")
        except ValueError as error:
            raise ValueError(f"in {line.strip()!r:.80}: {error}") from None
        steps += [step] if step else []
        names.append(line.split()[0])
    return tuple(steps), len(names) - len(steps)


def _parse_line(words: list[str], names: list[str]) -> Step | None:
    if len(words) < 3 or words[1] != "=":
        raise ValueError("expected the form 'x1 = Sort x0'")
    if words[0] not in (f"x{slot}" for slot in range(MAX_VARIABLES)) or words[0] in names:
        raise ValueError(f"{words[0]:.40} is not one of x0 to x{MAX_VARIABLES - 1}, or is assigned twice")
    if words[2:] == ["INPUT"]:
        return None
    tokens = {name: NEWEST + age for age, name in enumerate(reversed(names))}
    tokens |= {word: TOKEN[word] for operation in OPERATIONS for word in operation.words}
    if unknown := [word for word in words[2:] if word not in tokens]:
        raise ValueError(f"{unknown[0]:.40} is not an operation, a lambda or an earlier variable")
    step = tuple(tokens[word] for word in words[2:])
    if to_statement(step, len(names)) is None:
        raise ValueError(f"these are not the arguments that {words[2]} takes")
    return step


def format_steps(steps: Sequence[Step], arity: int) -> list[str]:
    lines = []
    for slot, (code, a, b) in enumerate(to_statements(steps, arity), arity):
        words, arguments, _ = OPERATIONS[code]
        lines.append(" ".join([f"x{slot} =", *words, *(f"x{a}", f"x{b}")[: len(arguments)]]))
    return lines


def to_python(steps: Sequence[Step], arity: int) -> str:
    lines = [f"def program({', '.join(f'x{slot}' for slot in range(arity))}):"]
    for slot, (code, a, b) in enumerate(to_statements(steps, arity), arity):
        lines.append(f"    x{slot} = {OPERATIONS[code].python.format(f'x{a}', f'x{b}')}")
    source = "\n".join([*lines, f"    return x{arity + len(steps) - 1}\n"])
    return f"from itertools import accumulate\n\n\n{source}" if "accumulate" in source else source
