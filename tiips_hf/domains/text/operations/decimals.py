"""Reading, changing and writing numbers, all as exact decimals."""

import re
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from tiips_hf.domains.text.operations.pieces import pick

EXACT = Context(MAX_PREC, ROUND_HALF_UP)
POINT, COMMA = ".", ","
NEAREST, DOWN, UP, TOWARD_ZERO = "nearest", "down", "up", "toward zero"
FULL_WIDTH_MARKS = str.maketrans("\uff0c\uff0d\uff0e", ",-.")
CURRENCIES = "$¢£¤¥₩₪₫€₱₴₹₺₽"
# A run of digits and marks is taken whole, so that 1.234,5 fails where 1,234.5 is expected and is never cut short.
WRITTEN_NUMBER = {
    mark: re.compile(
        rf"((?<![\w-])(?:[-\u2212]|(?<!\d )\u2013)(?:[A-Z]{{0,2}}[{CURRENCIES}] ?)?)?"
        rf"((?:(?<![\w.,])[{mark}])?\d+(?:[.,]\d+|[{spaces}'\u2019\u00a0\u202f]\d\d\d(?!\d))*)([eE][-+]?\d\d?(?!\w))?"
    )
    for mark, spaces in ((POINT, ""), (COMMA, " "))
}
WELL_FORMED = {
    mark: re.compile(rf"(\d*|(?!0)\d{{1,3}}(?:[^\d{mark}]\d{{2,3}})*[^\d{mark}]\d\d\d)(?:[{mark}](\d+))?")
    for mark in (POINT, COMMA)
}
# Other ways to write a cell that is one negative amount.
UNIT = rf"(?:[\s%{CURRENCIES}]|[A-Z]{{3}}(?![A-Za-z])|[A-Z]{{1,2}}(?=[{CURRENCIES}]))*"
NEGATIVE_CELL = re.compile(rf"{UNIT}(\({UNIT}[\d.,]+{UNIT}\)|[\d.,]+-){UNIT}|[\s{CURRENCIES}]*-{UNIT}[\d.,]+{UNIT}")
NUMBER_PATTERN = re.compile(r"([^#0,.]*)(#,##0|0+)(?:\.(0*)(#*|\*|\?))?")


def number(text: str, index: int | str, decimal_mark: str) -> Decimal:
    """One of the numbers in a text. A cell such as (12.50) or 12.50- is negative."""
    if not text.isascii():
        text = text.translate(FULL_WIDTH_MARKS)
    sign, digits, exponent = pick(WRITTEN_NUMBER[decimal_mark].findall(text), index)
    if not (parts := WELL_FORMED[decimal_mark].fullmatch(digits)):
        raise ValueError(f"{digits} is not a number with the decimal mark {decimal_mark!r}")
    minus = "-" if sign or NEGATIVE_CELL.fullmatch(text) else ""
    return Decimal(f"{minus}0{''.join(filter(str.isdigit, parts[1]))}.{parts[2] or ''}{exponent}")


def times(value: Decimal, factor: Decimal) -> Decimal:
    return EXACT.multiply(value, factor)


def plus(value: Decimal, amount: Decimal) -> Decimal:
    return EXACT.add(value, amount)


def rounds_up(excess, step, direction: str, negative: bool = False) -> bool:  # type: ignore[no-untyped-def]
    """Whether a value that lies `excess` above a multiple of `step` goes to the next. Halves go away from zero."""
    if direction == NEAREST:
        return excess > step / 2 if negative else excess >= step / 2
    return bool(excess) and (direction == UP or (direction == TOWARD_ZERO and negative))


def round_to(value: Decimal, step: Decimal, direction: str) -> Decimal:
    if step <= 0:
        raise ValueError("the step must be positive")
    steps, excess = EXACT.divmod(value, step)
    if excess < 0:
        steps, excess = EXACT.subtract(steps, 1), EXACT.add(excess, step)
    return EXACT.multiply(EXACT.add(steps, rounds_up(excess, step, direction, value < 0)), step)


@lru_cache(maxsize=1024)
def number_layout(pattern: str) -> tuple[str, str, int, int, str, Decimal]:
    """A pattern's prefix, grouping, least digits before and after the point, optional places, and last place."""
    if not (parts := NUMBER_PATTERN.fullmatch(pattern)):
        raise ValueError(f"{pattern!r} is not a number pattern")
    prefix, whole, required, optional = parts.groups("")
    last_place = Decimal(f"1e-{len(required + optional)}")
    return prefix, ",f" if "," in whole else "f", whole.count("0"), len(required), optional, last_place


def write_number(value: Decimal, pattern: str, marks: str) -> str:
    """`pattern` is as in a spreadsheet, such as $#,##0.00 or 000.0#, and `marks` are its comma and its point.

    After the point, * stands for as many more digits as are needed, and ? for as many as were read.
    """
    if len(marks) != 2:
        raise ValueError(f"{marks!r} is not two marks")
    prefix, grouping, width, required, optional, last_place = number_layout(pattern)
    if optional not in ("*", "?"):
        value = EXACT.quantize(value, last_place)
    whole, _, places = format(value.copy_abs(), grouping).partition(".")
    places = (places if optional == "?" else places.rstrip("0")).ljust(required, "0")
    whole = whole.replace(",", marks[0]).zfill(width)
    return ("-" if value < 0 else "") + prefix + whole + (marks[1] + places if places else "")
