"""Reading, rounding and writing dates and times. `datetime` checks them and does the arithmetic."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import datetime, timedelta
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


def read_calendar(text: str, order: int) -> dict[str, str]:
    """The digits of each part of a date, by its `strptime` code. Other words may stand around it, but not inside."""
    words = [word for word in re.findall(r"\d+|[^\W\d_]+", text) if word not in FILLERS]
    used = [at for at, word in enumerate(words) if word.isdigit() or word in MONTH_NUMBERS]
    words = words[used[0] : used[-1] + 1] if used else []
    sizes = {1: "n", 2: "n", 4: "Y", 6: "6", 8: "8"}
    spelling = "".join("b" if w in MONTH_NUMBERS else sizes.get(len(w), "?") if w.isdigit() else "?" for w in words)
    codes = SPELLINGS[spelling][order] if spelling in SPELLINGS else None
    # Loose numbers are more likely the rest of a date in another language.
    is_loose = spelling in ("nn", "nY", "Yn") and not re.search(r"\d[-/.]\d", text)
    if codes is None or is_loose or (spelling == "n" and text.strip() != words[0]):
        raise ValueError("this is no date in a known spelling")
    if spelling in ("6", "8"):
        words = list(re.findall("".join("(....)" if code == "Y" else "(..)" for code in codes), words[0])[0])
    return {code: MONTH_NUMBERS.get(word, word) for code, word in zip(codes, words, strict=True)}


def date(text: str, order: int) -> Moment:
    """A date, a time or both. A time zone is dropped, so the time stays as it was written."""
    if order == EITHER_ORDER:
        readings = []
        for each in (DAY_FIRST, MONTH_FIRST):
            with suppress(ValueError):
                readings.append(date(text, each))
        if len(set(readings)) == 2:
            return Moment(readings[0].at, readings[0].known - {"m", "d"})
        return readings[0] if readings else date(text, DAY_FIRST)
    text = text.lower()
    if order == BARE_TIME:
        text, order = re.sub(r"^\s*(\d\d?)[.h]?(\d\d)(?!\d)", r"\1:\2", text), DAY_FIRST
    parts = {}
    if clock := CLOCK.search(text):
        hour, minute, second, fraction, dotted_minute, half = clock.groups()
        parts = {"M": minute or dotted_minute or "0", "S": second or "0", "f": (fraction or "0")[:6]}
        is_spelt_twice = (half == "p" and int(hour) > 12) or (half == "a" and int(hour) == 0)
        parts |= {"I": hour, "p": f"{half}m"} if half and not is_spelt_twice else {"H": hour}
        text = f"{text[: clock.start()]} {text[clock.end() :]}"
        if not half and re.search(r"\b[ap]\.?m\b|[上下]午|午[前後]|오[전후]", text):
            raise ValueError("the half of the day is not where it is expected")
    calendar = read_calendar(text, order)
    if not (calendar or clock):
        raise ValueError("there is no date or time")
    known = frozenset({"Y" if code == "y" else code for code in calendar} | ({"H"} if clock else set()))
    parts |= calendar if "Y" in known else calendar | {"Y": "2000"}  # a leap year, so that 29 February can be read
    return Moment(datetime.strptime(" ".join(parts.values()), " ".join(f"%{code}" for code in parts)), known)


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


def write_date(moment: Moment, pattern: str) -> str:
    """`pattern` has fields in braces, such as {d} {MMMM} {yyyy}."""
    parts = re.split(r"\{(\w+)\}", pattern)
    for place in range(1, len(parts), 2):
        if parts[place] not in FIELDS:
            raise ValueError(f"{parts[place]} is not a field of a date")
        needs, write = FIELDS[parts[place]]
        parts[place] = write(require(moment, needs))
    return "".join(parts)
