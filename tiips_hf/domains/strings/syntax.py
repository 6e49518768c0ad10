"""The string language's grammar and text."""

import ast
from collections.abc import Sequence

from tiips_hf.domains.strings import tokens as t
from tiips_hf.dsl import EOS, Step

CHARACTER = range(t.FIRST_CHARACTER, t.NUMBER)
DELIMITER = range(t.FIRST_DELIMITER, t.NUMBER)
TYPE = range(t.NUMBER, t.CHAR + 1)
REGEX = range(t.FIRST_DELIMITER, t.CHAR + 1)
CASE = range(t.TO_PROPER, t.TO_LOWER + 1)
BOUNDARY = range(t.START, t.END + 1)
POSITION = range(t.ZERO - t.MAX_POSITION, t.ZERO + t.MAX_POSITION + 1)
INDEX = tuple(t.ZERO + index for index in range(-t.MAX_INDEX, t.MAX_INDEX + 1) if index)

ARGUMENTS: dict[int, tuple[Sequence[int], ...]] = {
    t.CONST: (CHARACTER,),
    t.SUBSTR: (POSITION, POSITION),
    t.GET_SPAN: (REGEX, INDEX, BOUNDARY, REGEX, INDEX, BOUNDARY),
    t.GET_TOKEN: (TYPE, INDEX),
    t.TO_CASE: (CASE,),
    t.REPLACE: (DELIMITER, DELIMITER),
    t.TRIM: (),
    t.GET_UPTO: (REGEX,),
    t.GET_FROM: (REGEX,),
    t.GET_FIRST: (TYPE, INDEX),
    t.GET_ALL: (TYPE,),
    t.SUBSTITUTE: (TYPE, INDEX, CHARACTER),
    t.SUBSTITUTE_ALL: (TYPE, CHARACTER),
    t.REMOVE: (TYPE, INDEX),
    t.REMOVE_ALL: (TYPE,),
}
OPERATION = (t.COMPOSE, *ARGUMENTS)
INNER_OPERATION = (*t.MODIFICATIONS, *t.SUBSTRINGS)
WORDS = [word.removeprefix("case:") for word in t.STEP_VOCABULARY]


def next_tokens(prefix: Sequence[int]) -> Sequence[int]:
    """What the grammar allows after `prefix`: nothing if it is malformed, and EOS if it is a whole step."""
    expected: list[Sequence[int]] = [OPERATION]
    for token in prefix:
        if not expected or token not in expected[0]:
            return ()
        expected[:1] = (t.MODIFICATIONS, INNER_OPERATION) if token == t.COMPOSE else ARGUMENTS.get(token, ())
    return expected[0] if expected else (EOS,)


def split_step(step: Step) -> tuple[Step, ...] | None:
    """A step's simple parts, outer first, or None if it is malformed."""
    if next_tokens(step) != (EOS,):
        return None
    if step[0] != t.COMPOSE:
        return (step,)
    inner = 2 + len(ARGUMENTS[step[1]])
    return step[1:inner], step[inner:]


def parts_of(step: Step) -> tuple[Step, ...]:
    if (parts := split_step(step)) is None:
        raise ValueError(f"these tokens are not a step: {step!s:.80}")
    return parts


def format_step(step: Step) -> str:
    calls = [f"{WORDS[op]}({', '.join(WORDS[token] for token in arguments)})" for op, *arguments in parts_of(step)]
    return calls[0] if len(calls) == 1 else f"Compose({', '.join(calls)})"


def parse(text: str) -> tuple[tuple[Step, ...], int]:
    """Read `GetToken(WORD, 1) | Const('.')`. The text is only ever parsed, never evaluated."""
    steps = []
    for piece in text.split("|") if text.strip() else ():
        step: list[int] = []
        try:
            _read(ast.parse(piece.strip(), mode="eval").body, step)
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError(f'in {piece.strip()!r:.80}: expected the form "GetToken(WORD, 1)"') from None
        except ValueError as error:
            raise ValueError(f"in {piece.strip()!r:.80}: {error}") from None
        steps.append(tuple(step))
    return tuple(steps), 1


def _read(node: ast.expr, step: list[int]) -> None:
    word = ast.unparse(node.func if isinstance(node, ast.Call) else node)
    token = next((token for token in next_tokens(step) if WORDS[token] == word), EOS)
    if token == EOS or isinstance(node, ast.Call) != (token in OPERATION):
        raise ValueError(f"{word:.40} cannot stand here")
    step.append(token)
    if isinstance(node, ast.Call):
        wanted = 2 if token == t.COMPOSE else len(ARGUMENTS[token])
        if len(node.args) != wanted or node.keywords:
            raise ValueError(f"{word} takes {wanted} argument(s)")
        for argument in node.args:
            _read(argument, step)
