"""Reading, rounding and writing dates and times. `datetime` checks them and does the arithmetic."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from tiips_hf.domains.text.operations.decimals import rounds_up

# How digits are read where the spelling does not say. EITHER_ORDER knows only what the first two agree on.
DAY_FIRST, MONTH_FIRST, YEAR_FIRST, MONTH_YEAR, EITHER_ORDER, BARE_TIME = range(6)
SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, YEAR = "seconds", "minutes", "hours", "days", "weeks", "months", "years"

# Fixed, because the calendar module's names change with the locale.
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NUMBERS = {name[:size].lower(): str(at) for at, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}
FILLERS = {"st", "nd", "rd", "th", "of", "the", "t", "at", "on", *"年月日"} | {
    name[:size].lower() for name in WEEKDAYS for size in (3, 4, 5, 9)
}
CLOCK = re.compile(
    r"(?:(?<![\d:])|(?<=\d{4}:))(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?|(?:\.(\d\d))?(?=\s*[ap]\.? ?m\b))(?![\d:])"
    r"(?:\s*([ap])(?:\.? ?m\b|(?<=\d[ap])\b))?(?: ?(?:z|utc|gmt)\b)?(?: ?[+-](?:0\d|1[0-4]):?(?:00|30|45)\s*$)?"
)
BARE_CLOCK = re.compile(r"^\s*(\d\d?)[.h]?(\d\d)(?!\d)")
STRAY_HALF_OF_DAY = re.compile(r"\b[ap]\.?m\b|[上下]午|午[前後]|오[전후]")
DATE_WORD = re.compile(r"\d+|[^\W\d_]+")
DIGIT_RUNS = {1: "n", 2: "n", 4: "Y", 6: "6", 8: "8"}
# From the parts of a date (n has one or two digits, Y four, and b is a month's name) to their meaning in each order.
SPELLINGS = {
    "": ("",) * 4,
    "nnY": ("dmY", "mdY", None, None),
    "nnn": ("dmy", "mdy", "ymd", None),
    "Ynn": ("Ymd",) * 4,
    "nbY": ("dmY",) * 4,
    "bnY": ("mdY",) * 4,
    "Ybn": ("Ymd",) * 4,
    "nbn": ("dmy", "dmy", "ymd", None),
    "bnn": ("mdy",) * 4,
    "nn": ("dm", "md", "ym", "my"),
    "nb": ("dm", "dm", "ym", None),
    "bn": ("md", "md", None, "my"),
    "nY": ("mY",) * 4,
    "bY": ("mY",) * 4,
    "Yn": ("Ym",) * 4,
    "Yb": ("Ym",) * 4,
    "b": ("m",) * 4,
    "n": (None, None, None, "m"),
    "6": ("dmy", "mdy", "ymd", None),
    "8": ("dmY", "mdY", "Ymd", None),
}


class Moment(NamedTuple):
    at: datetime
    known: frozenset  # of Y, m, d and H (the time of day); asking for any other part fails


@lru_cache(maxsize=1024)  # a text is often read in several orders
def date_parts(text: str) -> tuple[dict[str, str], list[str], str]:
    """The digits of the time by their `strptime` codes, the words of the date, and its spelling ("?" if it has none).

    Other words may stand around a date, but not inside.
    """
    time = {}
    if (":" in text or "a" in text or "p" in text) and (clock := CLOCK.search(text)):
        hour, minute, second, fraction, dotted_minute, half = clock.groups()
        time = {"M": minute or dotted_minute or "0", "S": second or "0", "f": (fraction or "0")[:6].ljust(6, "0")}
        is_spelt_twice = (half == "p" and int(hour) > 12) or (half == "a" and int(hour) == 0)
        time |= {"I": hour, "p": f"{half}m"} if half and not is_spelt_twice else {"H": hour}
        text = f"{text[: clock.start()]} {text[clock.end() :]}"
        if not half and STRAY_HALF_OF_DAY.search(text):
            return time, [], "?"
    words = [word for word in DATE_WORD.findall(text) if word not in FILLERS]
    marks = "".join([DIGIT_RUNS.get(len(w), "?") if w.isdigit() else "b" if w in MONTH_NUMBERS else " " for w in words])
    spelling = marks.strip()
    words = words[marks.find(spelling) :][: len(spelling)]
    # Loose numbers are more likely the rest of a date in another language.
    is_loose = spelling in ("nn", "nY", "Yn") and not re.search(r"\d[-/.]\d", text)
    if spelling not in SPELLINGS or is_loose or (spelling == "n" and text.strip() != words[0]) or not (time or words):
        return time, [], "?"
    return time, [MONTH_NUMBERS.get(word, word) for word in words], spelling


def assemble(parts: dict[str, str]) -> datetime:
    """What `strptime` makes of these parts, in a fraction of its time."""
    if not "".join(parts.values()).isascii():  # it takes other scripts' digits in some places only
        return datetime.strptime(" ".join(parts.values()), " ".join(f"%{code}" for code in parts))
    get = parts.get
    year, hour = int(get("Y", 0)), int(get("H", 0))
    if "y" in parts:
        year = 1969 + (int(parts["y"]) - 69) % 100 if len(parts["y"]) == 2 else 0
    if "I" in parts:
        hour = int(parts["I"]) % 12 + 12 * (parts["p"] == "pm") if 0 < int(parts["I"]) <= 12 else -1
    return datetime(
        year, int(get("m", 1)), int(get("d", 1)), hour, int(get("M", 0)), int(get("S", 0)), int(get("f", 0))
    )


def date(text: str, order: int) -> Moment:
    """A date, a time or both. A time zone is dropped, so the time stays as it was written."""
    text = text.lower()
    if order == BARE_TIME:
        text, order = BARE_CLOCK.sub(r"\1:\2", text), DAY_FIRST
    time, words, spelling = date_parts(text)
    if spelling == "?":
        raise ValueError("this is no date or time in a known spelling")
    if order != EITHER_ORDER:
        return read_moment(time, words, SPELLINGS[spelling][order])
    day_first, month_first, *_ = SPELLINGS[spelling]
    try:
        moment = read_moment(time, words, day_first)
    except ValueError:
        return read_moment(time, words, month_first)
    with suppress(ValueError):
        if day_first != month_first and read_moment(time, words, month_first) != moment:
            return Moment(moment.at, moment.known - {"m", "d"})
    return moment


def read_moment(time: dict[str, str], words: list[str], codes: str | None) -> Moment:
    if codes is None:
        raise ValueError("a date in this order is not spelt so")
    if len(words) < len(codes):
        words = list(re.findall("".join("(....)" if code == "Y" else "(..)" for code in codes), words[0])[0])
    parts = dict(zip(codes, words, strict=True))
    if "y" not in codes:
        parts.setdefault("Y", "2000")  # a leap year, so that 29 February can be read
    return Moment(assemble(time | parts), frozenset(codes.replace("y", "Y") + "H" * bool(time)))


def require(moment: Moment, parts: str) -> datetime:
    if not moment.known.issuperset(parts):
        raise ValueError("the date lacks a part that is needed, or its day and month could be either way round")
    return moment.at


def shift(moment: Moment, amount: int, unit: str) -> Moment:
    if unit in (MONTH, YEAR):
        at = require(moment, "m" if unit == MONTH else "Y")
        year, month = divmod(12 * at.year + at.month - 1 + amount * (1 if unit == MONTH else 12), 12)
        return Moment(at.replace(year, month + 1, min(at.day, monthrange(year, month + 1)[1])), moment.known)
    return Moment(require(moment, "Ymd" if unit in (DAY, WEEK) else "H") + timedelta(**{unit: amount}), moment.known)


def round_time(moment: Moment, step: int, unit: str, direction: str) -> Moment:
    """Steps count from midnight, a Monday or January."""
    if step <= 0:
        raise ValueError("the step must be positive")
    at, known = moment
    if unit in (MONTH, YEAR):
        require(moment, "m" if unit == MONTH else "Y")
        months = step * (1 if unit == MONTH else 12)
        year, month = divmod((12 * at.year + at.month - 1) // months * months, 12)
        start = Moment(datetime(year, month + 1, 1), known | {"m", "d"})
    else:
        start = Moment(at - (at - datetime.min) % timedelta(**{unit: step}), known)
    end = shift(start, step, unit)
    return end if rounds_up(at - start.at, end.at - start.at, direction) else start


def ordinal(digits: int | str) -> str:
    value = int(digits)
    return f"{value}{'th' if 11 <= value % 100 <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(value % 10, 'th')}"


# What each field of a pattern needs, and how it is written.
FIELDS = {
    "yyyy": ("Y", lambda at: f"{at.year:04}"),
    "yy": ("Y", lambda at: f"{at.year % 100:02}"),
    "YYYY": ("Ymd", lambda at: f"{at.isocalendar().year:04}"),
    "Q": ("m", lambda at: str((at.month + 2) // 3)),
    "M": ("m", lambda at: str(at.month)),
    "MM": ("m", lambda at: f"{at.month:02}"),
    "MMM": ("m", lambda at: MONTHS[at.month - 1][:3]),
    "MMMM": ("m", lambda at: MONTHS[at.month - 1]),
    "d": ("d", lambda at: str(at.day)),
    "dd": ("d", lambda at: f"{at.day:02}"),
    "dth": ("d", lambda at: ordinal(at.day)),
    "D": ("Ymd", lambda at: str(at.timetuple().tm_yday)),
    "w": ("Ymd", lambda at: str(at.isocalendar().week)),
    "ww": ("Ymd", lambda at: f"{at.isocalendar().week:02}"),
    "EEE": ("Ymd", lambda at: WEEKDAYS[at.weekday()][:3]),
    "EEEE": ("Ymd", lambda at: WEEKDAYS[at.weekday()]),
    "H": ("H", lambda at: str(at.hour)),
    "HH": ("H", lambda at: f"{at.hour:02}"),
    "h": ("H", lambda at: str(at.hour % 12 or 12)),
    "hh": ("H", lambda at: f"{at.hour % 12 or 12:02}"),
    "m": ("H", lambda at: str(at.minute)),
    "mm": ("H", lambda at: f"{at.minute:02}"),
    "s": ("H", lambda at: str(at.second)),
    "ss": ("H", lambda at: f"{at.second:02}"),
    "SSS": ("H", lambda at: f"{at.microsecond // 1000:03}"),
    "AM": ("H", lambda at: "AM" if at.hour < 12 else "PM"),
    "am": ("H", lambda at: "am" if at.hour < 12 else "pm"),
}


@lru_cache(maxsize=1024)
def date_layout(pattern: str) -> tuple[str, str, list]:
    """The parts of a date that a pattern needs, the pattern for the % operator, and what writes each field."""
    parts = re.split(r"\{(\w+)\}", pattern.replace("%", "%%"))
    if unknown := [name for name in parts[1::2] if name not in FIELDS]:
        raise ValueError(f"{unknown[0]} is not a field of a date")
    fields = [FIELDS[name] for name in parts[1::2]]
    return "".join([needs for needs, _ in fields]), "%s".join(parts[::2]), [write for _, write in fields]


def write_date(moment: Moment, pattern: str) -> str:
    """`pattern` has fields in braces, such as {d} {MMMM} {yyyy}."""
    needs, layout, writers = date_layout(pattern)
    at = require(moment, needs)
    return layout % tuple([write(at) for write in writers])
