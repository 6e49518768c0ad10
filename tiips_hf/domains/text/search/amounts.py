"""Steps that compute the number which stands at a place in the outputs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from decimal import Context, Decimal, localcontext
from functools import cache, cached_property, lru_cache
from itertools import product
from operator import sub

from tiips_hf.domains.text.language import Call, Name, bind
from tiips_hf.domains.text.operations.decimals import CURRENCIES, EXACT
from tiips_hf.domains.text.search.options import (
    COST,
    MARGIN,
    MAX_OPTIONS,
    REFUTED,
    Examples,
    Found,
    Option,
    Place,
    best_per_column,
    cheapest,
    index_cost,
)
from tiips_hf.dsl import Column

READING_COST, SOURCES, SPELLINGS, CHECKED_ROWS, MAX_DIGITS = 1.2, 12, 4, 2_000, 28
MARKS = {",.": 0.0, ".,": 1.0, " ,": 1.8, " .": 2.5, "'.": 2.5}
# What people round to, as multiples of a power of ten.
STEPS = {"1": 0.3, "5": 0.8, "2.5": 1.6, "2": 1.8, "1.5": 3.0, "3": 3.0, "4": 3.5, "6": 3.5, "1.2": 4.0}
DIRECTIONS = {"NEAREST": 0.3, "DOWN": 0.6, "UP": 1.0, "TOWARD_ZERO": 1.6}
ROUNDING_COST, SCALING_COST = 2.0, 2.0
IN_A_DATE_COST = 3.0  # days and hours do not carry as digits do
DIGIT = re.compile(r"\d")
DATE_OR_TIME = re.compile(r"\d:\d\d|\d[-/]\d\d?[-/]\d|\d\.\d\d?\.\d")
UNSHOWN_COST = 2.5  # of reading and writing a number where every example merely copies its digits

Change = tuple[float, tuple[Call, ...]]


@cache
def _written(marks: str, with_places: bool) -> re.Pattern:
    group, point = map(re.escape, marks)
    places = rf"(?:{point}([0-9]+))?" if with_places else "()"
    return re.compile(rf"(-?)([{CURRENCIES}]?)([0-9]{{1,3}}(?:{group}[0-9]{{3}}(?![0-9]))+|[0-9]+){places}")


def _plain(value: Decimal) -> Decimal:
    return Decimal(format(value.normalize(), "f"))


def _size(value: Decimal) -> int:
    return len(value.normalize().as_tuple().digits)


def _patterns(parts: list[tuple[str, ...]]) -> Iterator[tuple[float, str]]:
    """Patterns that may have written numbers with these signs, currencies, whole parts and places."""
    _, currencies, wholes, places = zip(*parts, strict=True)
    width = min(map(len, wholes))
    if not all(map(str.isdigit, wholes)):
        starts = {"#,##0": 0.3}
    elif any(len(whole) > 1 and whole[0] == "0" for whole in wholes):
        starts = {"0" * width: 0.5}
    else:
        starts = {"0": 0.0, "#,##0": 2.5} | ({"0" * width: 3.0} if width > 1 else {})
    least, most = min(map(len, places)), max(map(len, places))
    zeros = "0" * least
    ends = {".?": 0.8, ".*": 1.2, f".{'#' * most}".rstrip("."): 1.8, f".{zeros}{'#' * (most - least)}": 2.2}
    ends |= {f".{zeros}*": 2.0} if least else {}
    ends |= {f".{zeros}".rstrip("."): 0.5 if least else 1.0} if least == most else {}
    ends.pop(".", None)
    for (start, first), (end, second) in product(starts.items(), ends.items()):
        yield first + second + 0.5 * bool(currencies[0]), currencies[0] + start + end


def _scalings(values: Column, wanted: Column, unit: Decimal) -> Iterator[Change]:
    value, goal = max(zip(values, wanted, strict=True), key=lambda pair: abs(pair[0]))
    if value and goal:
        for factor in dict.fromkeys(_plain(Context(digits).divide(goal, value)) for digits in (1, 2, 3, 4)):
            is_power = factor.normalize().as_tuple().digits == (1,)
            if factor != 1 and abs(factor.adjusted()) <= 12 and abs(value * factor - goal) <= unit:
                yield SCALING_COST + (0.5 if is_power else 2.5 + 2.3 * _size(factor)), (("times", factor),)
    if (amount := goal - value) and _size(amount) <= 4:
        yield 3.0 + 2.3 * _size(amount) * (abs(amount) != 1), (("plus", _plain(amount)),)


@lru_cache(maxsize=64)
def _steps(power: int, wanted: Column, unit: Decimal) -> list[tuple[Decimal, float]]:
    """The steps of one size on whose multiples the wanted numbers lie, from some origin."""
    steps = [(_plain(Decimal(digits).scaleb(power)), cost) for digits, cost in STEPS.items()]
    return [
        (step, cost)
        for step, cost in steps
        if not step % unit and not any((goal - wanted[0]) % step for goal in wanted)
    ]


def _roundings(values: Column, wanted: Column, unit: Decimal, allowance: float) -> Iterator[Change]:
    """Rounding to a step, perhaps from an origin, and then moving to the other end of the range."""
    gaps = list(map(sub, wanted, values))
    least, most = min(gaps), max(gaps)
    distance = max(most, -least)
    powers = range(max(unit, distance).adjusted() - 1, max(unit, distance).adjusted() + 3) if distance else ()
    for step, step_cost in (each for power in powers for each in _steps(power, wanted, unit)):
        if step < distance or ROUNDING_COST + step_cost >= allowance:
            continue
        if step == unit and not any(value % step for value in values):
            continue
        moves = {"DOWN": (step, step - unit), "UP": (-step, unit - step), "NEAREST": (-unit,), "TOWARD_ZERO": ()}
        reach = {"DOWN": (-step, 0), "UP": (0, step), "NEAREST": (-step / 2, step / 2), "TOWARD_ZERO": (-step, step)}
        for direction, direction_cost in DIRECTIONS.items():
            for move in dict.fromkeys((0, *moves[direction], *[-unit] * (direction == "UP"))):
                cost = ROUNDING_COST + step_cost + direction_cost + 1.0 * bool(move)
                if cost >= allowance or least - move < reach[direction][0] or most - move > reach[direction][1]:
                    continue
                calls: list[Call] = [("round_to", step, Name[direction])]
                if origin := ((wanted[0] - move) % step + step) % step:
                    cost += 2.5 if origin in (unit, step / 2) else 2.0 + 2.3 * _size(origin)
                    calls.insert(0, ("plus", _plain(-origin)))
                if cost < allowance:
                    yield cost, (*calls, *[("plus", _plain(origin + move))] * bool(origin + move))


class Amounts:
    def __init__(self, examples: Examples, pieces: Callable[[], Found]) -> None:
        self.examples, self.pieces = examples, pieces
        self.options = cache(self._options)

    @cached_property
    def sources(self) -> list[tuple[Column, list[Option]]]:
        found: Found = defaultdict(list)
        for texts, options in self.pieces().items():
            if not all(map(DIGIT.search, texts)):
                continue
            is_cell = len(options[0].chain) == 1
            in_a_date = all(map(DATE_OR_TIME.search, self.examples.inputs[options[0].chain[0].column]))
            for index in (1, -1, 2, -2, 3) if is_cell else (1,):
                calls = {("number", index, Name.POINT): 0.0, ("number", index, Name.COMMA): 1.5}
                readings = {call: values for call in calls if (values := self.examples.apply(call, texts))}
                rows = CHECKED_ROWS if len(readings) > 1 and is_cell else 0
                failing = {call: self.examples.unreadable((*options[0].chain, call), rows) for call in readings}
                for call, values in readings.items():
                    refuted = any(failing[call] - others for others in failing.values())
                    cost = (
                        READING_COST + index_cost(index) + calls[call] + REFUTED * refuted + IN_A_DATE_COST * in_a_date
                    )
                    if all(len(value.as_tuple().digits) <= MAX_DIGITS > abs(value.adjusted()) for value in values):
                        found[values] += [option.then(cost, call) for option in options]
        return [(values, cheapest(found[values], SPELLINGS)) for values in best_per_column(found, SOURCES, 3)]

    def _changes(self, values: Column, wanted: Column, unit: Decimal, allowance: float) -> list[tuple[Change, Column]]:
        """Changes that bring the values within a last digit of those wanted, and cost less than the allowance."""
        found, changes = [], list[Change]([(0.0, ())])
        if allowance > min(SCALING_COST, ROUNDING_COST) + 0.5 and values != wanted:
            changes += (*_scalings(values, wanted, unit), *_roundings(values, wanted, unit, allowance))
        for cost, calls in sorted(changes, key=COST):
            if cost < allowance and (changed := self._changed(values, calls, wanted, unit)):
                found.append(((cost, calls), changed))
                allowance = min(allowance, cost + MARGIN)
        return found

    def _changed(self, values: Column, calls: tuple[Call, ...], wanted: Column, unit: Decimal) -> Column | None:
        functions, changed = list(map(bind, calls)), []
        for value, goal in zip(values, wanted, strict=True):
            self.examples.work += 30 * len(calls)
            for function in functions:
                value = function(value, ())
            if abs(EXACT.subtract(value, goal)) * 2 > unit:
                return None
            changed.append(value)
        return tuple(changed)

    def at(self, place: Place, ceiling: float) -> Iterator[tuple[Column, Option]]:
        """Steps that write the number at a place, among them all that cost less than the `ceiling`."""
        targets = self.examples.targets
        if any(at and target[at - 1].isdigit() for target, at in zip(targets, place, strict=True)):
            return
        seen = set()
        for (marks, marks_cost), with_places in product(MARKS.items(), (True, False)):
            matches = list(map(_written(marks, with_places).match, targets, place))
            if not all(matches) or max(len(match[0]) for match in matches if match) > MAX_DIGITS:
                return
            texts, parts = zip(*((match[0], match.groups("")) for match in matches if match), strict=True)
            wanted = tuple(Decimal(f"{sign}{whole.replace(marks[0], '')}.{places}") for sign, _, whole, places in parts)
            unit = Decimal(1).scaleb(-max(len(places) for *_, places in parts))
            if (texts, wanted) in seen:
                continue
            seen.add((texts, wanted))
            writings = [(cost + marks_cost, ("write_number", form, marks)) for cost, form in _patterns(list(parts))]
            yield from ((texts, option) for option in self.options(texts, wanted, unit, tuple(writings), ceiling))

    def _options(
        self, texts: Column, wanted: Column, unit: Decimal, writings: tuple[tuple[float, Call], ...], ceiling: float
    ) -> list[Option]:
        ways: Found = defaultdict(list)
        allowance = ceiling - min(cost for cost, _ in writings)
        for values, options in self.sources if allowance > READING_COST + index_cost(1) else ():
            with localcontext(prec=8 * MAX_DIGITS):
                changes = self._changes(values, wanted, unit, allowance - options[0].cost)
            for (cost, calls), changed in changes:
                allowance = min(allowance, options[0].cost + cost + MARGIN + UNSHOWN_COST)
                # Equal numbers may differ in the zeros that they were read with.
                ways[tuple(map(str, changed))] += [option.then(cost, *calls) for option in options]
        found = []
        if_unchanged = UNSHOWN_COST * (texts in self.pieces())
        for digits in sorted(ways, key=lambda digits: cheapest(ways[digits], 1)[0].cost)[:SOURCES]:
            options, numbers = cheapest(ways[digits], 3 * SPELLINGS), tuple(map(Decimal, digits))
            for cost, writing in writings:
                if options[0].cost + cost < ceiling and self.examples.apply(writing, numbers) == texts:
                    # A number that was changed no longer has the digits that it was read with.
                    if_changed = 1.5 * writing[1].endswith("?")
                    extras = (if_unchanged if each.chain[-1][0] == "number" else if_changed for each in options)
                    found += [each.then(cost + extra, writing) for each, extra in zip(options, extras, strict=True)]
                    ceiling = min(ceiling, min(map(COST, found)) + MARGIN)
        return cheapest(found, MAX_OPTIONS)
