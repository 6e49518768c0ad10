"""The text of programs, such as `x0.match(WORD, -1).upper() | ', ' | x1`. It is only ever parsed, never evaluated."""

import ast
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from tiips_hf.domains.text.language import MAX_CALLS, OPERATIONS, Cell, Chain, Name, Parameter, columns_of
from tiips_hf.domains.text.tokens import NUMERAL, SOURCE, chain_of, to_chain, to_step
from tiips_hf.dsl import Step
from tiips_hf.limits import MAX_PROGRAM_STEPS

HEADER = re.compile(r"\s*(x\d+(?:\s*,\s*x\d+)*)\s*->")  # lists the inputs, where the steps leave the last one out


def format_argument(argument: Any) -> str:
    if isinstance(argument, Name):
        return argument.name
    if isinstance(argument, Cell):
        return f"x{argument.column}"
    return format(argument, "f") if isinstance(argument, Decimal) else repr(argument)


def format_chain(chain: Chain) -> str:
    calls = (f".{name}({', '.join(map(format_argument, arguments))})" for name, *arguments in chain[1:])
    return format_argument(chain[0]) + "".join(calls)


def _least_arity(chains: Sequence[Chain]) -> int:
    return 1 + max(columns_of(chains), default=0)


def format_program(steps: Sequence[Step], arity: int) -> str:
    chains = list(map(chain_of, steps))
    header = f"{', '.join(f'x{k}' for k in range(arity))} -> " if arity > _least_arity(chains) else ""
    return header + (" | ".join(map(format_chain, chains)) or "''")


def parse(text: str) -> tuple[tuple[Step, ...], int]:
    header = HEADER.match(text)
    source = text[header.end() if header else 0 :].strip()
    try:
        node = ast.parse(source, mode="eval").body
    except (RecursionError, MemoryError):  # the latter is how the parser says that its stack is full
        raise ValueError(f"the program is nested too deeply, or has more than {MAX_PROGRAM_STEPS} steps") from None
    except (SyntaxError, ValueError):
        raise ValueError(f"in {source!r:.80}: expected the form \"x0.match(WORD, 1) | '.'\"") from None
    nodes = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        nodes.append(node.right)
        node = node.left
    chains, lines = [], source.encode().splitlines()
    for number, each in enumerate([node, *reversed(nodes)], 1):
        try:
            chains.append(_read_chain(each, lines))
        except ValueError as error:
            raise ValueError(f"in step {number}: {error}") from None
    arity = header[1].count("x") if header else _least_arity(chains)
    if arity < _least_arity(chains):
        raise ValueError(f"the program reads x{_least_arity(chains) - 1}, and lists {arity} input(s)")
    return tuple(to_step(chain) for chain in chains if chain != ("",)), arity


def _read_chain(node: ast.expr, lines: list[bytes]) -> Chain:
    calls: list[Any] = []
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if (operation := OPERATIONS.get(name := node.func.attr)) is None:
            raise ValueError(f"{name:.40} is not an operation")
        if len(node.args) != len(operation.parameters) or node.keywords:
            raise ValueError(f"{name} takes {len(operation.parameters)} argument(s)")
        pairs = zip(node.args, operation.parameters, strict=True)
        calls.insert(0, (name, *(_read_argument(argument, parameter, lines) for argument, parameter in pairs)))
        node = node.func.value
    chain = (_read_argument(node, SOURCE, lines), *calls)
    if to_chain(to_step(chain)) is None:
        raise ValueError(
            f"a step applies up to {MAX_CALLS} operations to a column, and writes the number or date that it reads"
        )
    return chain


def _read_argument(node: ast.expr, parameter: Parameter, lines: list[bytes]) -> Any:
    # `ast.get_source_segment` would split the whole program again for each argument.
    end = node.end_col_offset if node.end_lineno == node.lineno else None
    source = lines[node.lineno - 1][node.col_offset : end].decode()
    value: Any = None
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        value = node.value
    elif isinstance(node, ast.Name) and re.fullmatch(r"x[0-9][0-9]?", node.id):
        value = Cell(int(node.id[1:]))
    elif isinstance(node, ast.Name):
        value = Name.__members__.get(node.id)
    elif end and NUMERAL[kind := Decimal if Decimal in parameter.types else int].fullmatch(source):
        value = kind(source)
    if not parameter.admits(value):
        raise ValueError(f"{source:.40} cannot stand here")
    return value
