"""The text language as data. A step is a chain: a column or a constant, and the calls that are applied to it."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from enum import Enum
from itertools import repeat
from typing import Any, NamedTuple, cast

from tiips_hf.domains.text.operations import dates, decimals, pieces

MAX_COLUMNS, MAX_CALLS = 100, 8
RUNTIME = vars(pieces) | vars(decimals) | vars(dates)
FAILURES = (ValueError, ArithmeticError)  # a date can also overflow

KINDS = {
    "WORD": "word",
    "LETTERS": "run of letters",
    "PHRASE": "run of words",
    "LETTER": "letter",
    "INITIAL": "initial",
    "CAPITAL": "capital",
    "CAPITALS": "run of capitals",
    "SMALL": "run of small letters",
    "PROPER": "capitalised word",
    "DIGIT": "digit",
    "DIGITS": "run of digits",
    "NUMBER": "number",
    "ALPHANUM": "run of letters and digits",
    "CHUNK": "part between spaces",
    "SPACE": "run of spaces",
    "SYMBOL": "punctuation mark",
    "GAP": "run of spaces and punctuation",
}
MARKS = {"POINT": "a decimal point", "COMMA": "a decimal comma"}
DIRECTIONS = {"NEAREST": "to the nearest", "DOWN": "down to a", "UP": "up to a", "TOWARD_ZERO": "toward zero to a"}
ORDERS = {
    "DAY_FIRST": "a date or time, with the day before the month",
    "MONTH_FIRST": "a date or time, with the month before the day",
    "YEAR_FIRST": "a date or time, with the year first",
    "MONTH_YEAR": "a month, perhaps with a year",
    "EITHER_ORDER": "a date or time (never guessing whether day or month is first)",
    "BARE_TIME": "a time such as 1430",
}
UNITS = {unit: f"{unit.lower()}(s)" for unit in ("SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "YEAR")}
WORDS_OF_NAME = KINDS | MARKS | DIRECTIONS | ORDERS | UNITS


class _Symbol(Enum):
    __hash__ = object.__hash__  # chains are hashed all the time, and Enum does it in Python


Name = cast(Any, _Symbol)("Name", list(WORDS_OF_NAME), module=__name__)
MEANINGS = {name: RUNTIME[name.name] for name in Name}


class Cell(NamedTuple):
    """The value of an input column."""

    column: int


class Parameter(NamedTuple):
    """What an argument may be: one of some names, or a value of one of some types."""

    names: Sequence[str] = ()
    types: tuple[type, ...] = ()

    def admits(self, argument: object) -> bool:
        return argument.name in self.names if isinstance(argument, Name) else type(argument) in self.types


KIND, ANCHOR, TEXT = Parameter(tuple(KINDS)), Parameter(tuple(KINDS), (str, Cell)), Parameter((), (str, Cell))
INDEX, SIZE = Parameter((), (int, Cell)), Parameter((), (Cell, int))  # they differ only in how they are put in words
WHOLE, AMOUNT, LITERAL = (Parameter((), (kind,)) for kind in (int, Decimal, str))
MARK, DIRECTION, ORDER, UNIT = (Parameter(tuple(names)) for names in (MARKS, DIRECTIONS, ORDERS, UNITS))


class Operation(NamedTuple):
    parameters: tuple[Parameter, ...]
    words: str
    reads: str = "text"
    gives: str = "text"


# Each is the function of that name in `operations`.
OPERATIONS = {
    "match": Operation((KIND, INDEX), "take the {1} {0}"),
    "split": Operation((TEXT, INDEX), "split it at every {0} and take the {1} part"),
    "before": Operation((ANCHOR, INDEX), "take what comes before the {1} {0}"),
    "after": Operation((ANCHOR, INDEX), "take what comes after the {1} {0}"),
    "ending_with": Operation((ANCHOR, INDEX), "take everything up to and including the {1} {0}"),
    "starting_at": Operation((ANCHOR, INDEX), "take everything from the {1} {0} on"),
    "take": Operation((SIZE,), "take the first {0} character(s)"),
    "take_last": Operation((SIZE,), "take the last {0} character(s)"),
    "drop": Operation((SIZE,), "drop the first {0} character(s)"),
    "drop_last": Operation((SIZE,), "drop the last {0} character(s)"),
    "from_position": Operation((SIZE,), "take everything from character number {0} on"),
    "upper": Operation((), "put it in capitals"),
    "lower": Operation((), "put it in small letters"),
    "title": Operation((), "capitalise each word"),
    "capitalize": Operation((), "capitalise only its first letter"),
    "trim": Operation((), "trim spaces from both ends"),
    "trim_start": Operation((LITERAL,), "trim {0} from its start"),
    "trim_end": Operation((LITERAL,), "trim {0} from its end"),
    "squeeze": Operation((), "trim it and leave one space between words"),
    "unaccent": Operation((), "remove accents"),
    "normalize": Operation((), "store each accent with its letter"),
    "separate": Operation((LITERAL,), "put {0} before each capital inside a word"),
    "followed_by": Operation((LITERAL,), "add {0} unless it is empty"),
    "replace": Operation((ANCHOR, TEXT), "replace every {0} with {1}"),
    "remove": Operation((ANCHOR,), "remove every {0}"),
    "keep": Operation((KIND, TEXT), "keep every {0}, joined by {1}"),
    "pad_start": Operation((SIZE, LITERAL), "pad its start with {1} to {0} characters"),
    "pad_end": Operation((SIZE, LITERAL), "pad its end with {1} to {0} characters"),
    "ordinal": Operation((), "write it like 1st, 2nd or 3rd"),
    "length": Operation((), "count its characters"),
    "count": Operation((ANCHOR,), "count every {0}"),
    "number": Operation((INDEX, MARK), "read the {0} number, with {1}", gives="number"),
    "times": Operation((AMOUNT,), "multiply by {0}", "number", "number"),
    "plus": Operation((AMOUNT,), "add {0}", "number", "number"),
    "round_to": Operation((AMOUNT, DIRECTION), "round {1} multiple of {0}", "number", "number"),
    "write_number": Operation((LITERAL, LITERAL), "write it like {sample}", "number"),
    "date": Operation((ORDER,), "read it as {0}", gives="date"),
    "round_time": Operation((WHOLE, UNIT, DIRECTION), "round {2} multiple of {0} {1}", "date", "date"),
    "shift": Operation((WHOLE, UNIT), "add {0} {1}", "date", "date"),
    "write_date": Operation((LITERAL,), "write it like {sample}", "date"),
}

Call = tuple[Any, ...]  # an operation's name, then its arguments
Chain = tuple[Any, ...]  # a constant text alone, or a Cell and then calls
Row = Sequence[str]


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except FAILURES:
        return None


def columns_of(chains: Iterable[Chain]) -> set[int]:
    parts = (part for source, *calls in chains for call in ((source,), *calls) for part in call)
    return {part.column for part in parts if isinstance(part, Cell)}


def bind(call: Call) -> Callable[[Any, Row], Any]:
    """A call as a function of a value and the row that it stems from."""
    function = RUNTIME[call[0]]
    arguments = [MEANINGS[each] if type(each) is Name else each for each in call[1:]]
    if Cell in map(type, arguments):
        return lambda value, row: function(value, *[row[a.column] if type(a) is Cell else a for a in arguments])
    if len(arguments) == 2:  # the usual case, and far quicker without the star
        first, second = arguments
        return lambda value, row: function(value, first, second)
    return lambda value, row: function(value, *arguments)


def apply_to_all(call: Call, values: Sequence[Any], columns: Sequence[Sequence[str]]) -> list[Any]:
    """A call on a value from each row of these columns. None stands for a failure, before or now."""
    arguments = [
        columns[a.column] if type(a) is Cell else repeat(MEANINGS[a] if type(a) is Name else a) for a in call[1:]
    ]
    function = RUNTIME[call[0]]
    if None in values:
        pending = map(lambda value, *rest: None if value is None else function(value, *rest), values, *arguments)
    else:
        pending = map(function, values, *arguments)
    results: list[Any] = []
    while len(results) < len(values):
        try:
            results.extend(pending)
        except FAILURES:  # the results so far are kept, and `pending` goes on with the next row
            results.append(None)
    return results


def runner(chain: Chain) -> Callable[[Row], Any]:
    """A chain as a function of a row. It raises one of FAILURES where it has no answer."""
    source, functions = chain[0], list(map(bind, chain[1:]))

    def run(row: Row) -> Any:
        value = source if type(source) is str else row[source.column]
        for function in functions:
            value = function(value, row)
        return value

    return run
