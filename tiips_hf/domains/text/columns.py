"""Realistic columns, each with things that people want from it, as programs on `X`."""

from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from random import Random
from string import ascii_uppercase
from typing import NamedTuple

from tiips_hf.domains.text.operations.dates import Moment, write_date
from tiips_hf.domains.text.operations.decimals import write_number
from tiips_hf.domains.text.operations.pieces import unaccent

LOCALES: dict[str, float] = {"en_US": 6, "en_GB": 2, "de_DE": 1, "fr_FR": 1, "es_ES": 1, "pl_PL": 1}
POOL_SIZE = 1_500


class Kind(NamedTuple):
    draw: Callable[[], str]  # a cell
    wishes: list[str]


@cache
def _pool(provider: str) -> list[str]:
    """Faker is too slow to call per cell, so each provider fills a pool once."""
    from faker import Faker

    fake = Faker(LOCALES)
    fake.seed_instance(0)
    return [getattr(fake, provider)() for _ in range(POOL_SIZE)]


def _any(rng: Random, provider: str) -> str:
    return rng.choice(_pool(provider))


def _digits(rng: Random, least: int, most: int | None = None) -> str:
    return "".join(rng.choices("0123456789", k=rng.randint(least, most or least)))


def _part(delimiter: str, index: int) -> str:
    return {1: f"X.before({delimiter!r}, 1)", -1: f"X.after({delimiter!r}, -1)"}.get(
        index, f"X.split({delimiter!r}, {index})"
    )


def names(rng: Random) -> Kind:
    middle, inverted, case = (
        rng.choice((0, 0.15, 0.4)),
        rng.random() < 0.3,
        rng.choice((str, str, str.lower, str.upper)),
    )
    tidy = "" if case is str else ".title()"

    def draw() -> str:
        given = " ".join(_any(rng, "first_name") for _ in range(1 + (rng.random() < middle)))
        family = "-".join(_any(rng, "last_name") for _ in range(1 + (rng.random() < 0.05)))
        return case(f"{family}, {given}" if inverted else f"{given} {family}")

    if inverted:
        first, last, initial = "X.after(', ', 1)", "X.before(',', 1)", "X.after(', ', 1).take(1)"
    else:
        first, last, initial = "X.match(WORD, 1)", "X.match(WORD, -1)", "X.take(1)"
    capital = initial + ".upper()" * (case is str.lower)
    wishes = [first + tidy, last + tidy, f"{last}.upper()", f"{capital} | '. ' | {last}{tidy}", "X.title()"]
    wishes += [f"{last}{tidy} | ', ' | {capital} | '.'", f"{first}{tidy} | ' ' | {last}{tidy}", "X.unaccent()"]
    wishes += [
        f"{initial}.lower() | {last}.lower() | '@example.com'",
        "X.keep(INITIAL, '')",
        f"{last} | ', ' | {first}",
    ]
    return Kind(draw, [*wishes, f"{first}.lower() | '.' | {last}.lower()", f"{last}.take(3).upper()"])


def words(rng: Random) -> Kind:
    provider = rng.choice(("first_name", "last_name", "city", "company", "job", "country", "color_name"))
    untidy = rng.random() < 0.2

    def draw() -> str:
        text = _any(rng, provider)[:30].strip()
        return (
            " " * rng.randrange(3) + text.replace(" ", " " * rng.randint(1, 3)) + " " * rng.randrange(3)
            if untidy
            else text
        )

    if untidy:
        return Kind(draw, ["X.trim()", "X.squeeze()", "X.squeeze().upper()", "X.match(WORD, 1)", "X.remove(' ')"])
    wishes = ["X", "X", "X.upper()", "X.lower()", f"X.take({rng.randint(1, 4)}).upper()", "X.take(1)", "X.length()"]
    wishes += ["X.unaccent().replace(' ', '-').lower()", "X.title().remove(' ')"]
    return Kind(draw, [*wishes, f"X.replace(' ', {rng.choice('-_')!r}).lower()", "X.match(WORD, 1)", "X.remove(' ')"])


def emails(rng: Random) -> Kind:
    def draw() -> str:
        first, last = (unaccent(_any(rng, part)).lower().replace(" ", "") for part in ("first_name", "last_name"))
        return f"{first}.{last}@{_any(rng, 'domain_name')}"

    first, last = "X.before('.', 1).title()", "X.after('.', 1).before('@', 1).title()"
    wishes = ["X.before('@', 1)", "X.after('@', 1)", "X.after('@', 1).before('.', 1)", "X.after('.', -1)", first, last]
    return Kind(draw, [*wishes, "X.before('@', 1).replace('.', ' ').title()"])


def addresses(rng: Random) -> Kind:
    def draw() -> str:
        state = "".join(rng.choices(ascii_uppercase, k=2))
        return f"{rng.randint(1, 999)} {_any(rng, 'last_name')} St, {_any(rng, 'city')}, {state} {_digits(rng, 5)}"

    wishes = ["X.match(DIGITS, 1)", "X.match(DIGITS, -1)", "X.before(',', 1)", "X.split(', ', 2)", "X.match(WORD, -1)"]
    return Kind(draw, [*wishes, "X.after(' ', 1).before(',', 1)", "X.after(', ', -1)", "X.after(', ', 1)"])


def phones(rng: Random) -> Kind:
    spellings = ("{}-{}-{}", "({}) {}-{}", "{}.{}.{}", "{} {} {}", "{}{}{}")
    used = rng.sample(spellings, rng.choice((1, 1, 1, 3)))
    if spellings[-1] in used:
        digits = "X" if len(used) == 1 else "X.keep(DIGITS, '')"
        parts = f"{digits}.take(3)", f"{digits}.drop(3).take(3)", "X.take_last(4)"
    else:
        parts = "X.match(DIGITS, 1)", "X.match(DIGITS, 2)", "X.match(DIGITS, -1)"
    wishes = [*parts, "X.keep(DIGITS, '')", "'(' | {} | ') ' | {} | '-' | {}", "'+1 ' | {} | ' ' | {} | ' ' | {}"]
    wishes = [wish.format(*parts) for wish in wishes]
    return Kind(lambda: rng.choice(used).format(_digits(rng, 3), _digits(rng, 3), _digits(rng, 4)), wishes)


def records(rng: Random) -> Kind:
    """Codes and delimited fields."""
    delimiter, size = rng.choice(("-", "-", "_", "/", ":", ";", "|", ", ", " - ", ".")), rng.randint(1, 4)
    makers: tuple[Callable[[], str], ...] = (
        lambda: "".join(rng.choices(ascii_uppercase, k=size)),
        lambda: _digits(rng, size + 1),
        lambda: str(rng.randint(1, 10**size)),
        lambda: _any(rng, "word"),
        lambda: _any(rng, "city")[:12].strip(),
        lambda: rng.choice(ascii_uppercase) + _digits(rng, 1, 3),
    )
    fields = rng.choices(makers, k=rng.randint(2, 4))
    wishes = [_part(delimiter, index) for index in (*range(1, len(fields)), -1)] * 2
    wishes += [f"X.after({delimiter!r}, 1)", f"X.before({delimiter!r}, -1)", f"X.remove({delimiter!r})"]
    wishes += [f"X.replace({delimiter!r}, {rng.choice(' /-,')!r})", f"{wishes[0]}.upper()", "X.match(DIGITS, 1)"]
    return Kind(lambda: delimiter.join(field() for field in fields), wishes)


def codes(rng: Random) -> Kind:
    letters, digits = rng.randint(0, 3), rng.randint(3, 6)
    wishes = [f"X.take({rng.randint(1, 3)})", f"X.take_last({rng.randint(1, 3)})", "X.drop(1).take(2)", "X.drop(2)"]
    wishes += ["X.take(2) | '-' | X.drop(2)", "X.match(DIGITS, 1).trim_start('0')", f"X.drop_last({rng.randint(1, 2)})"]
    wishes += ["X.match(WORD, 1) | '-' | X.match(DIGITS, 1)"] * 2 * bool(letters)
    return Kind(lambda: "".join(rng.choices(ascii_uppercase, k=letters)) + _digits(rng, digits), wishes)


def paths(rng: Random) -> Kind:
    root, slash = rng.choice((("/", "/"), ("C:\\", "\\"), ("", "/"), ("https://", "/")))

    def draw() -> str:
        folders = [_any(rng, "domain_name")] * (root == "https://") + [
            _any(rng, "word") for _ in range(rng.randint(1, 2))
        ]
        name = _any(rng, "word") + rng.choice(("", "", "_v2", "-2021", ".old"))
        return f"{root}{slash.join(folders)}{slash}{name}.{_any(rng, 'file_extension')}"

    name = f"X.after({slash!r}, -1)"
    wishes = [name, "X.after('.', -1)", f"{name}.before('.', -1)", f"X.before({slash!r}, -1)", _part(slash, -2)]
    return Kind(draw, [*wishes, "X.before('.', -1) | '.bak'", *["X.split('/', 3)"] * 2 * (root == "https://")])


def notes(rng: Random) -> Kind:
    """Free text around a number, a label or brackets."""
    opening, closing = rng.choice(("()", "[]", "<>", '""', ("id=", ";"), ("ref: ", " "), ("#", " ")))
    provider = rng.choice(("word", "first_name", ""))

    def draw() -> str:
        head, tail = (" ".join(_any(rng, "word") for _ in range(rng.randint(1, 2))) for _ in range(2))
        inside = _any(rng, provider) if provider else rng.randint(1, 9999)
        return f"{head} {opening}{inside}{closing}{tail[:8] * (closing == ' ')}"

    wishes = [f"X.after({opening!r}, 1).before({closing!r}, 1)"] * 2 + [f"X.before({' ' + opening[0]!r}, -1)"]
    return Kind(draw, wishes + ["X.match(DIGITS, 1)", "X.remove(DIGITS)"] * (not provider))


def amounts(rng: Random) -> Kind:
    places, marks = rng.choice((0, 0, 1, 2, 2, 3, 4)), rng.choice((",.", ",.", ",.", ".,"))
    pattern = rng.choice(("0", "0", "#,##0", "$#,##0")) + f".{rng.choice('0#') * places}" * bool(places)
    size, negative, unit = rng.randint(2, 6), rng.choice((0, 0, 0.25)), rng.choice(("", "", "", " kg", " EUR", "%"))

    def draw() -> str:
        value = Decimal(rng.randint(1, 10 ** (rng.randint(size - 1, size) + places))).scaleb(-places)
        return write_number(-value if rng.random() < negative else value, pattern, marks) + unit

    read = f"X.number(1, {'POINT' if marks == ',.' else 'COMMA'})"
    step = Decimal(rng.choice(("1", "1", "5", "5", "2.5", "2"))).scaleb(rng.randint(1, size - 1) - 2 * (places > 1))
    fixed = "0" + f".{'0' * -int(step.normalize().as_tuple().exponent)}" * bool(step % 1)
    write, direction = f".write_number({fixed!r}, ',.')", rng.choice(("NEAREST", "NEAREST", "DOWN", "UP"))
    floor = f"{read}.round_to({step.normalize():f}, DOWN)"
    wishes = [f"{read}.write_number({form!r}, ',.')" for form in ("0.00", "0.0", "0", "#,##0.00", "$#,##0.00", "0.?")]
    wishes += [f"{read}.round_to({step.normalize():f}, {direction}){write}"] * 3
    wishes += [f"{floor}{write} | '-' | {floor}.plus({step.normalize() - rng.randint(0, int(step > 1)):f}){write}"]
    wishes += [f"{read}.plus({rng.choice((1, 1, -1, 10))}).write_number('0.*', ',.')"]
    wishes += [f"{read}.times({rng.choice(('100', '1000', '0.01', '0.001'))}).write_number('0.*', ',.')"]
    return Kind(draw, wishes + [*[f"X.pad_start({size + 2}, '0')"] * 3, "X.ordinal()"] * (pattern == "0" and not unit))


DATES = {
    "{yyyy}-{MM}-{dd}": "EITHER_ORDER",
    "{dd}/{MM}/{yyyy}": "DAY_FIRST",
    "{d}.{M}.{yyyy}": "DAY_FIRST",
    "{M}/{d}/{yyyy}": "MONTH_FIRST",
    "{MM}/{dd}/{yy}": "MONTH_FIRST",
    "{d} {MMM} {yyyy}": "EITHER_ORDER",
    "{dd}-{MMM}-{yy}": "EITHER_ORDER",
    "{MMMM} {d}, {yyyy}": "EITHER_ORDER",
    "{EEE}, {MMM} {dth} {yyyy}": "EITHER_ORDER",
    "{yyyy}{MM}{dd}": "YEAR_FIRST",
}
TIMES = ("{HH}:{mm}", "{H}:{mm}", "{HH}:{mm}:{ss}", "{h}:{mm} {AM}", "{h}:{mm}{am}")


def moments(rng: Random) -> Kind:
    day, time = rng.choice(list(DATES)), rng.choice(TIMES)
    day, time = rng.choice(((day, ""), (day, ""), ("", time), (day, time)))

    def draw() -> str:
        at = datetime(1975, 1, 1) + timedelta(seconds=rng.randrange(55 * 365 * 86_400))
        return write_date(Moment(at, frozenset("YmdH")), f"{day} {time}".strip())

    read, wishes = f"X.date({DATES.get(day, 'EITHER_ORDER')})", []
    if day:
        forms = (*rng.sample(list(DATES), 3), "{EEEE}", "{MMMM}", "{MMM} {yyyy}", "{yyyy}", "{d} {MMMM}", "{yyyy}-{MM}")
        wishes += [f"{read}.write_date({form!r})" for form in forms if form != day]
        start = f"{read}.round_time(1, {rng.choice(('WEEK', 'MONTH'))}, DOWN)"
        wishes += [f"'Q' | {read}.write_date('{{Q}} {{yyyy}}')", f"{start}.write_date({day!r})"]
        wishes += [f"{read}.shift({rng.choice((1, 7, 14, 30, -1))}, DAY).write_date({day!r})"]
    if time:
        period = rng.choice(("30, MINUTE", "15, MINUTE", "10, MINUTE", "5, MINUTE", "1, HOUR", "1, HOUR", "2, HOUR"))
        write, start = f".write_date({rng.choice(TIMES)!r})", f"{read}.round_time({period}, DOWN)"
        end = f"{start}.shift({period})" + rng.choice(("", ".shift(-1, MINUTE)"))
        wishes += [
            read + write,
            f"{read}.write_date('{{h}} {{AM}}')",
            f"{read}.round_time({period}, NEAREST){write}",
        ] * 2
        wishes += [start + write, f"{start}{write} | {rng.choice(('-', ' - '))!r} | {end}{write}"] * 2
    return Kind(draw, wishes)


KINDS = {
    names: 3, words: 3, emails: 1, addresses: 1, phones: 1, records: 3,
    codes: 1, paths: 1.5, notes: 1.5, amounts: 4, moments: 5,
}  # fmt: skip
