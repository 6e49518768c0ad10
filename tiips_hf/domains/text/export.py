"""A program as Python source. It carries the very definitions that the interpreter runs."""

import ast
import inspect
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from tiips_hf.domains.text.language import Chain
from tiips_hf.domains.text.operations import dates, decimals, pieces
from tiips_hf.domains.text.syntax import format_argument
from tiips_hf.domains.text.tokens import chain_of
from tiips_hf.dsl import Step


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


@cache
def _definitions() -> list[tuple[set[str], set[str], str]]:
    """Each top-level statement of the operations, in order: the names it defines, those it uses, and its source."""
    imports, others = {}, []
    for module in (pieces, decimals, dates):
        for node in ast.parse(inspect.getsource(module)).body:
            source = ast.unparse(node)
            if isinstance(node, ast.Import | ast.ImportFrom) and "tiips_hf" not in source:
                imports[source] = {alias.name for alias in node.names}, set[str](), source
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                own = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
                others.append(({node.name}, _names(node) - own, f"\n\n{source}\n"))
            elif isinstance(node, ast.Assign):
                others.append((_names(node.targets[0]), _names(node.value), source))
    return [*imports.values(), *others]


def _argument(value: Any) -> str:
    return f"Decimal('{value:f}')" if isinstance(value, Decimal) else format_argument(value)


def _expression(chain: Chain) -> str:
    source = _argument(chain[0])
    for name, *arguments in chain[1:]:
        source = f"{name}({', '.join([source, *map(_argument, arguments)])})"
    return source


def to_python(steps: Sequence[Step], arity: int) -> str:
    parts = "".join(f"        {_expression(chain_of(step))},\n" for step in steps)
    program = f"def program({', '.join(f'x{k}' for k in range(arity))}):\n    return ''.join([\n{parts}    ])\n"
    needed, size = _names(ast.parse(program)), -1
    while size < len(needed):
        size = len(needed)
        needed = needed.union(*(uses for defines, uses, _ in _definitions() if defines & needed))
    support = "\n".join(source for defines, _, source in _definitions() if defines & needed)
    return f"{support.strip()}\n\n\n{program}".lstrip()
