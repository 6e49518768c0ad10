"""Chains as tokens. Texts and numbers are spelt in UTF-8, so a small vocabulary covers every constant."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from tiips_hf.domains.text.language import MAX_CALLS, MAX_COLUMNS, OPERATIONS, Cell, Chain, Name, Parameter, Row, runner
from tiips_hf.dsl import EOS, SPECIAL_TOKENS, Step

SMALL_NUMBERS = range(-12, 13)
LONGEST_DECODED = 40  # bytes of a text that `generate` may spell
NUMERAL = {int: re.compile(r"-?[0-9]{1,9}"), Decimal: re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")}

_ATOMS = [*OPERATIONS, *Name, *map(Cell, range(MAX_COLUMNS)), *SMALL_NUMBERS]
_WORDS = [*OPERATIONS, *(name.name for name in Name), *(f"x{k}" for k in range(MAX_COLUMNS)), *map(str, SMALL_NUMBERS)]
STEP_VOCABULARY = (*SPECIAL_TOKENS, "<end>", *(repr(bytes([byte]))[1:] for byte in range(256)), *_WORDS)
END = len(SPECIAL_TOKENS)  # of a spelt value
FIRST_BYTE, FIRST_ATOM = END + 1, END + 257
TOKEN = {atom: token for token, atom in enumerate(_ATOMS, FIRST_ATOM)}
SOURCE = Parameter((), (str, Cell))


def _spell(value: Any) -> list[int]:
    if type(value) not in (str, Decimal) and value in TOKEN:
        return [TOKEN[value]]
    text = format(value, "f") if type(value) is Decimal else str(value)
    return [*(FIRST_BYTE + byte for byte in text.encode()), END]


def to_step(chain: Chain) -> Step:
    tokens = _spell(chain[0])
    for name, *arguments in chain[1:]:
        tokens += [TOKEN[name], *(token for argument in arguments for token in _spell(argument))]
    return tuple(tokens)


class _Reader:
    """Follows the grammar through a step's tokens. Raises ValueError at one that cannot stand there."""

    def __init__(self, tokens: Sequence[int]) -> None:
        self.chain: list[Any] = []
        self.expected: list[Parameter] = [SOURCE]
        self.spelt = bytearray()
        self.holds = "text"
        for token in tokens:
            self._read(token)

    def _read(self, token: int) -> None:
        atom = _ATOMS[token - FIRST_ATOM] if FIRST_ATOM <= token < len(STEP_VOCABULARY) else None
        if not self.expected:
            if token not in self.operations():
                raise ValueError
            self.chain.append((atom,))
            self.expected, self.holds = list(OPERATIONS[str(atom)].parameters), OPERATIONS[str(atom)].gives
        elif FIRST_BYTE <= token < FIRST_ATOM:
            self.spelt.append(token - FIRST_BYTE)
        elif token == END and (kind := _spelt_type(self.expected[0])):
            text, self.spelt = self.spelt.decode(), bytearray()
            if kind is not str and not NUMERAL[kind].fullmatch(text):
                raise ValueError
            self._take(kind(text))
        elif not self.spelt and type(atom) is not str and self.expected[0].admits(atom):
            self._take(atom)
        else:
            raise ValueError

    def _take(self, value: Any) -> None:
        self.chain[-1:] = [(*self.chain[-1], value) if self.chain else value]
        del self.expected[0]

    def operations(self) -> Sequence[int]:
        calls_left = MAX_CALLS + 1 - len(self.chain)
        return _operations(self.holds, calls_left == 1) if calls_left and type(self.chain[0]) is Cell else ()

    @property
    def is_complete(self) -> bool:
        return not self.expected and self.holds == "text"


def _spelt_type(parameter: Parameter) -> type | None:
    return next((kind for kind in parameter.types if kind is not Cell), None)


@cache
def _operations(reads: str, is_last: bool) -> list[int]:
    return [TOKEN[name] for name, op in OPERATIONS.items() if op.reads == reads and (op.gives == "text" or not is_last)]


@cache
def _atoms(parameter: Parameter, arity: int) -> list[int]:
    fitting = (atom for atom in _ATOMS if type(atom) is not str and parameter.admits(atom))
    return [TOKEN[atom] for atom in fitting if type(atom) is not Cell or atom.column < arity]


@lru_cache(maxsize=1 << 12)
def to_chain(step: Step) -> Chain | None:
    """The chain that tokens spell, or None if they are malformed."""
    try:
        reader = _Reader(step)
    except ValueError:
        return None
    return tuple(reader.chain) if reader.is_complete else None


def chain_of(step: Step) -> Chain:
    if (chain := to_chain(step)) is None:
        raise ValueError(f"these tokens are not a step: {step}")
    return chain


@lru_cache(maxsize=1 << 10)
def runner_of(step: Step) -> Callable[[Row], str]:
    return runner(chain_of(step))


def next_tokens(prefix: Sequence[int], arity: int) -> Sequence[int]:
    try:
        reader = _Reader(prefix)
    except ValueError:  # such as bytes that are no UTF-8; running the step will reject it
        return (EOS,)
    if not reader.expected:
        return [*reader.operations(), *[EOS] * reader.is_complete]
    tokens = [] if reader.spelt else _atoms(reader.expected[0], arity)
    if (kind := _spelt_type(reader.expected[0])) is None:
        return tokens
    allowed = range(256) if kind is str else b"-.0123456789"
    return [*tokens, END, *(FIRST_BYTE + byte for byte in allowed if len(reader.spelt) < LONGEST_DECODED)]
