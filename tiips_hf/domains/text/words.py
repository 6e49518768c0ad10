"""A program in words that need no manual."""

import json
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from tiips_hf.domains.text.language import INDEX, OPERATIONS, WORDS_OF_NAME, Call, Cell, Chain, Name, Parameter, bind
from tiips_hf.domains.text.operations.dates import DAY_FIRST, date, ordinal
from tiips_hf.domains.text.syntax import format_argument

SAMPLE_DATE, SAMPLE_NUMBER = "5 March 2024 16:07:09", "1234.5678"
SAMPLES = {"date": (SAMPLE_DATE, date(SAMPLE_DATE, DAY_FIRST)), "number": (SAMPLE_NUMBER, Decimal(SAMPLE_NUMBER))}


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _argument(argument: Any, parameter: Parameter, columns: Sequence[str]) -> str:
    if isinstance(argument, Name):
        return WORDS_OF_NAME[argument.name]
    if isinstance(argument, Cell):
        return f"[value of {quoted(columns[argument.column])}]" + "th" * (parameter is INDEX)
    if parameter is INDEX:
        return {1: "first", -1: "last"}.get(argument) or ordinal(abs(argument)) + "-last" * (argument < 0)
    return (
        {"": "nothing", " ": "space"}.get(argument, quoted(argument))
        if type(argument) is str
        else format_argument(argument)
    )


def _call(call: Call, columns: Sequence[str]) -> str:
    operation, sample = OPERATIONS[call[0]], "nothing, as its pattern is wrong"
    if "{sample}" in operation.words:
        given, value = SAMPLES[operation.reads]
        with suppress(ValueError):
            sample = f"{quoted(bind(call)(value, ()))} (for {given})"
    arguments = (_argument(*pair, columns) for pair in zip(call[1:], operation.parameters, strict=True))
    return operation.words.format(*arguments, sample=sample)


def _chain(chain: Chain, columns: Sequence[str]) -> str:
    if type(chain[0]) is str:
        return f"the text {quoted(chain[0])}"
    calls = ", then ".join(_call(call, columns) for call in chain[1:])
    return (
        f"from {quoted(columns[chain[0].column])}, {calls}" if calls else f"{quoted(columns[chain[0].column])} as it is"
    )


def describe(chains: Sequence[Chain], columns: Sequence[str]) -> str:
    lines = [_chain(chain, columns) for chain in chains or [("",)]]
    if len(lines) == 1:
        return f"{lines[0][0].upper()}{lines[0][1:]}."
    return "\n".join(["Join, in this order:", *(f"  {number}. {line}" for number, line in enumerate(lines, 1))])
