"""Steps that write the date or time which stands at a place in the outputs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import cache, cached_property
from math import log
from operator import add, itemgetter
from typing import NamedTuple

from tiips_hf.domains.text.language import Call, Name
from tiips_hf.domains.text.operations.dates import FIELDS, MONTHS, WEEKDAYS, Moment
from tiips_hf.domains.text.search.options import REFUTED, Examples, Found, Option, Place, best_per_column, cheapest
from tiips_hf.dsl import Column

READING_COST, ROUNDING_COST, SHIFT_COST, FIELD_COST = 0.8, 2.0, 3.0, 0.6
SOURCES, ROUNDED_SOURCES, SPELLINGS, CHECKED_ROWS, MAX_FIELDS, PATTERNS = 8, 4, 3, 20_000, 10, 12
ORDERS = {
    "EITHER_ORDER": 0.0,
    "DAY_FIRST": 0.0,
    "MONTH_FIRST": 0.0,
    "YEAR_FIRST": 1.5,
    "MONTH_YEAR": 2.0,
    "BARE_TIME": 1.0,
}
RARE_FIELDS = {
    "yy": 0.5,
    "YYYY": 3.5,
    "Q": 2.5,
    "D": 4.0,
    "w": 3.5,
    "ww": 3.5,
    "m": 2.5,
    "s": 2.5,
    "SSS": 1.0,
    "H": 0.2,
    "hh": 0.7,
}
# Each unit's usual steps with their costs, and the units by which a range may stop short of the next.
PERIODS = {
    "SECOND": ({1: 2.0, 5: 2.5, 10: 2.0, 15: 2.0, 30: 1.8}, ("SECOND",)),
    "MINUTE": ({1: 1.2, 5: 1.2, 10: 1.0, 15: 0.6, 20: 1.8, 30: 0.5}, ("MINUTE", "SECOND")),
    "HOUR": ({1: 0.4, 2: 1.2, 3: 1.6, 4: 1.8, 6: 1.8, 8: 2.5, 12: 2.2}, ("MINUTE", "SECOND")),
    "DAY": ({1: 1.5}, ()),
    "WEEK": ({1: 1.5}, ("DAY",)),
    "MONTH": ({1: 1.0, 3: 1.8, 6: 2.8}, ("DAY",)),
    "YEAR": ({1: 2.0, 5: 3.0, 10: 2.5}, ("DAY",)),
}
SEPARATOR = re.compile(r"[^\w{}]{0,3}[TWQ年月]?")
FIELD = re.compile("|".join([r"\d|[ap]m", *(name[:3] for name in MONTHS + WEEKDAYS)]), re.IGNORECASE)
CONTINUATION = re.compile(rf"(?<=\d)(?:st|nd|rd|th)|(?<=[^\W\d])[^\W\d]|{SEPARATOR.pattern}(?i:{FIELD.pattern})")
CLEARLY_A_DATE = re.compile(r"[^\W\d]{3}|\d:\d|\d ?[ap]\.?m|\d\D\d+\D\d|\b(19|20)\d{6}\b", re.IGNORECASE)
HALF_OF_DAY = re.compile(r"(?<![a-z])[ap]\.?m(?![a-z])", re.IGNORECASE)


def _changes() -> Iterator[tuple[float, tuple[Call, ...]]]:
    for name, (steps, finer) in PERIODS.items():
        for step, step_cost in steps.items():
            cost, unit = ROUNDING_COST + step_cost, Name[name]
            down, nearest, up = (("round_time", step, unit, Name[each]) for each in ("DOWN", "NEAREST", "UP"))
            later, earlier = ("shift", step, unit), ("shift", -step, unit)
            yield from ((cost + 0.3, (down,)), (cost + 0.5, (nearest,)), (cost + 1.5, (up,)))
            yield from ((cost + 0.8, (down, later)), (cost + 2.5, (up, earlier)))
            yield from ((cost + 3.0, (nearest, move)) for move in (later, earlier))
            for rank, small in enumerate(finer):
                yield cost + 1.2 + 0.5 * rank, (down, later, ("shift", -1, Name[small]))
            yield from ((cost + 2.5, (move,)) for move in (later, earlier))
    monday = ("round_time", 1, Name.WEEK, Name.DOWN)
    for days, cost in ((-1, 2.5), (5, 3.5)):  # weeks that start on Sunday
        yield ROUNDING_COST + cost, (("shift", 1, Name.DAY), monday, ("shift", days, Name.DAY))


CHANGES = list(_changes())
CHEAPEST_CHANGE = min(cost for cost, _ in CHANGES)


@cache
def _writers(known: frozenset) -> list[tuple[str, Callable[[datetime], str]]]:
    return [(name, write) for name, (needs, write) in FIELDS.items() if known.issuperset(needs)]


class Source(NamedTuple):
    options: list[Option]
    moments: Column
    fields: dict[str, Column]  # those that occur in the outputs, in small letters
    telling: set[str]  # a pattern must have one of these, or it would not show the rounding


class Moments:
    def __init__(self, examples: Examples, pieces: Callable[[], Found]) -> None:
        self.examples, self.pieces = examples, pieces
        # Of equal length, so that places in them are places in the outputs.
        self.targets = [re.sub("[A-Z]+", lambda run: run[0].lower(), target) for target in examples.targets]
        self.twelve_hours = all(map(HALF_OF_DAY.search, examples.targets))
        self.changed, self.written = cache(self._changed), cache(self._written)

    def _stand_year_first(self, moments: Column) -> bool:
        patterns = (rf"{moment.at.year}\D?0?{moment.at.month}\D?0?{moment.at.day}" for moment in moments)
        return all(map(re.search, patterns, self.targets))

    def _refuted_order(self, option: Option) -> str | None:
        """The order that fails on more of the column's rows, if the other one fails on no row of its own."""
        rows = CHECKED_ROWS if len(option.chain) == 1 else CHECKED_ROWS // 100
        day, month = (
            self.examples.unreadable((*option.chain, ("date", Name[order])), rows)
            for order in ("DAY_FIRST", "MONTH_FIRST")
        )
        return "DAY_FIRST" if day > month else "MONTH_FIRST" if month > day else None

    def _readings(self, texts: Column, options: list[Option]) -> Iterator[tuple[float, Call, Column]]:
        """The orders in which these texts are dates. One that the examples or the column do not show is not guessed."""
        read = {order: found for order in ORDERS if (found := self.examples.apply(("date", Name[order]), texts))}
        costs = dict(ORDERS)
        if "DAY_FIRST" in read and "MONTH_FIRST" in read:
            # Outputs that put the year first show the order better than one stray date in the column does.
            is_shown = self._stand_year_first(read["DAY_FIRST"]) != self._stand_year_first(read["MONTH_FIRST"])
            if not is_shown and (refuted := self._refuted_order(options[0])):
                costs |= {"EITHER_ORDER": 9, refuted: REFUTED}
            elif read["DAY_FIRST"] == read["MONTH_FIRST"]:
                costs |= {"DAY_FIRST": 9, "MONTH_FIRST": 9}
        elif "DAY_FIRST" in read or "MONTH_FIRST" in read:
            del read["EITHER_ORDER"]
        elif "YEAR_FIRST" in read:
            costs["YEAR_FIRST"] = 0.0
        common = [read.get(order) for order in ("DAY_FIRST", "MONTH_FIRST")]
        doubt = 0.0 if all(map(CLEARLY_A_DATE.search, texts)) else 2.0
        for order, moments in read.items():
            if costs[order] < 9 and (not ORDERS[order] or moments not in common):
                yield READING_COST + costs[order] + doubt, ("date", Name[order]), moments

    def _written(self, moment: Moment, target: str) -> dict[str, str]:
        self.examples.work += 300
        texts = {name: write(moment.at).lower() for name, write in _writers(moment.known)}
        return {name: text for name, text in texts.items() if text in target}

    def _fields(self, moments: Column) -> dict[str, Column]:
        rows = list(map(self.written, moments, self.targets))
        shared = set(rows[0]).intersection(*rows[1:])
        return {name: tuple(map(itemgetter(name), rows)) for name in rows[0] if name in shared}

    @cached_property
    def found(self) -> Found:
        found: Found = defaultdict(list)
        for texts, options in self.pieces().items():
            for cost, call, moments in self._readings(texts, options) if all(map(FIELD.search, texts)) else ():
                found[moments] += [option.then(cost, call) for option in options]
        return found

    @cached_property
    def plain(self) -> list[Source]:
        sources = []
        for moments in best_per_column(self.found, SOURCES, 2):
            # A part of a cell reads the same as the whole, but would guess the order where the whole does not.
            options, fields = cheapest(self.found[moments], SPELLINGS), self._fields(moments)
            options = [option for option in options if option.cost < options[0].cost + 1]
            sources.append(Source(options, moments, fields, set(fields)))
        return sources

    def _changed(self, number: int) -> list[Source]:
        """One of the `plain` sources, rounded or shifted."""
        options, moments, plain, _ = self.plain[number]
        results: dict[tuple[Call, ...], Column | None] = {(): moments}
        ways: dict[Column, list[tuple[float, tuple[Call, ...]]]] = defaultdict(list)
        for cost, calls in (*CHANGES, *self._shifts(moments)):
            for size, call in enumerate(calls, 1):
                if calls[:size] not in results:
                    earlier = results[calls[: size - 1]]
                    results[calls[:size]] = earlier and self.examples.apply(call, earlier)
            if (changed := results[calls]) and changed != moments:
                ways[changed].append((cost, calls))
        sources = []
        for changed, changes in ways.items():
            fields = self._fields(changed)
            if telling := {name for name, texts in fields.items() if texts != plain.get(name)}:
                steps = (option.then(cost, *calls) for cost, calls in changes for option in options)
                sources.append(Source(cheapest(steps, 2 * SPELLINGS), changed, fields, telling))
        return sources

    def _shifts(self, moments: Column) -> Iterator[tuple[float, tuple[Call, ...]]]:
        """The move to the outputs, where those are dates too and all equally far away."""
        for order in ("DAY_FIRST", "MONTH_FIRST"):
            goals = self.examples.apply(("date", Name[order]), self.examples.targets) or ()
            pairs = [(start.at, goal.at) for start, goal in zip(moments, goals, strict=False)]
            spans = {goal - start for start, goal in pairs}
            amounts: dict[str, set] = {
                "MONTH": {12 * (goal.year - start.year) + goal.month - start.month for start, goal in pairs}
            }
            if goals and "d" in goals[0].known:
                amounts |= {"DAY": {(goal.date() - start.date()).days for start, goal in pairs}}
            else:  # a time of day wraps around
                spans = {(span + timedelta(hours=12)) % timedelta(days=1) - timedelta(hours=12) for span in spans}
            amounts["HOUR"], amounts["MINUTE"] = (
                {span / timedelta(minutes=size) for span in spans} for size in (60, 1)
            )
            for unit, sizes in amounts.items():
                if len(sizes) == 1 and 0 < abs(size := sizes.pop()) < 1000 and size % 1 == 0:
                    yield SHIFT_COST + log(abs(size)) / 2, (("shift", int(size), Name[unit]),)

    def _field_cost(self, name: str, earlier: tuple[str, ...], between: str) -> float:
        cost = FIELD_COST + RARE_FIELDS.get(name, 0.0) + 4.0 * any(other[0] == name[0] for other in earlier)
        if name[0] == "w":  # an ISO week goes with the ISO year
            cost += 2.0 * ("yyyy" in earlier) - 3.5 * ("YYYY" in earlier)
        elif name[0] in "hH":
            cost += 2.5 * ((name[0] == "h") != self.twelve_hours)
        elif name in ("mm", "ss") and earlier:
            cost += 3.0 * (earlier[-1][0] not in ("hH" if name == "mm" else "m"))
        if earlier and between in ("", "-") and not {"d", "M", "H"}.isdisjoint((name, earlier[-1])):
            cost += 0.8  # such spellings are of a fixed width
        for pair, oddness in (({"M", "dd"}, 2.5), ({"MM", "d"}, 2.5), ({"MMMM", "dd"}, 1.0), ({"MMM", "dd"}, 0.4)):
            cost += oddness * (name in pair and not pair.isdisjoint(set(earlier) - {name}))
        return cost + 2.0 * (name[0] == "M" and [other[0] for other in earlier] == ["y", "d"])

    def _patterns(self, source: Source, start: Place, allowance: float) -> Iterator[tuple[float, str, Place]]:
        """Patterns that match from `start`, in any case, with where they end."""
        first = self.examples.targets[0]
        layer: list[tuple[float, str, tuple[str, ...], Place]] = [(0.0, "", (), start)]
        for _ in range(MAX_FIELDS):
            grown = []
            for cost, pattern, names, place in layer:
                for size in range(4 if names else 1):
                    between = first[place[0] : place[0] + size]
                    if not (SEPARATOR.fullmatch(between) and self.examples.stand_at((between,) * len(place), place)):
                        break
                    at = [offset + size for offset in place]
                    self.examples.work += 3 * len(source.fields)
                    for name, texts in source.fields.items():
                        if self.targets[0].startswith(texts[0], at[0]) and all(
                            map(str.startswith, self.targets, texts, at)
                        ):
                            total = cost + 0.2 * size + self._field_cost(name, names, between)
                            end = tuple(map(add, at, map(len, texts)))
                            if total < allowance:
                                grown.append((total, f"{pattern}{between}{{{name}}}", (*names, name), end))
            if not grown:
                return
            layer = sorted(grown, key=lambda entry: entry[0] - sum(entry[3]) / len(start))[:PATTERNS]
            yield from ((cost, text, end) for cost, text, names, end in layer if not source.telling.isdisjoint(names))

    def _may_start(self, place: Place, ceiling: float) -> bool:
        targets = self.examples.targets
        in_a_number = all(at and target[at - 1 : at + 1].isdigit() for target, at in zip(targets, place, strict=True))
        return ceiling > READING_COST + FIELD_COST and not in_a_number and all(map(FIELD.match, targets, place))

    def plain_at(self, place: Place, ceiling: float) -> Iterator[tuple[Column, Option]]:
        """Steps that write a date as it was read, among them all that cost less than the `ceiling`."""
        if self._may_start(place, ceiling):
            yield from self._writings(self.plain, place, ceiling)

    def changed_at(self, place: Place, ceiling: float) -> Iterator[tuple[Column, Option]]:
        """The same for those that round or shift it first."""
        if self._may_start(place, ceiling - CHEAPEST_CHANGE):
            worth_rounding = best_per_column(self.found, ROUNDED_SOURCES, 2)
            for number, source in enumerate(self.plain):
                if source.moments in worth_rounding and source.options[0].cost + CHEAPEST_CHANGE + FIELD_COST < ceiling:
                    yield from self._writings(self.changed(number), place, ceiling)

    def _writings(self, sources: Iterable[Source], place: Place, ceiling: float) -> Iterator[tuple[Column, Option]]:
        targets = self.examples.targets
        for source in sources:
            for cost, pattern, end in self._patterns(source, place, ceiling - source.options[0].cost):
                texts = tuple([target[a:b] for target, a, b in zip(targets, place, end, strict=True)])
                calls: tuple[Call, ...] = (("write_date", pattern),)
                written = self.examples.apply(calls[0], source.moments) or ()
                if written != texts:
                    cases = (case for case in ("upper", "lower") if self.examples.apply((case,), written) == texts)
                    if not re.search("MMM|EEE|dth", pattern) or (case := next(cases, None)) is None:
                        continue
                    cost, calls = cost + 1.2, (*calls, (case,))
                yield from ((texts, option.then(cost, *calls)) for option in source.options)
