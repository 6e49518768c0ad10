"""Operations from text to text. An index counts from 1, or from -1 at the end."""

import re
import unicodedata
from itertools import pairwise

LONGEST_RESULT = 100_000
STROKED = str.maketrans("ŁłØøĐđ", "LlOoDd")
SHAPE_OF_CATEGORY = {"Lu": "A", "Lt": "A", "Ll": "a", "Lo": "o", "Lm": "o", "Nd": "0", "Mn": "m", "Mc": "m", "Cf": "m"}


class Shapes(dict):
    """Each character's class: A, a and o are letters (o has no case), m is a mark and 0 a digit."""

    def __missing__(self, code: int) -> str:
        char = {"\u2019": "'", "\u2212": "-"}.get(chr(code), chr(code))
        self[code] = SHAPE_OF_CATEGORY.get(unicodedata.category(char), " " if char.isspace() else char)
        return self[code]


SHAPES = Shapes()
ASCII_SHAPES = bytes(range(128)).decode().translate(SHAPES).encode().ljust(256)

# Kinds of match. They are patterns over shapes, so that they hold in every script.
LETTER = re.compile("[Aao]m*")
LETTERS = re.compile("[Aao][Aaom]*")
WORD = re.compile(f"{LETTERS.pattern}(?:['-]{LETTERS.pattern})*")
PHRASE = re.compile(f"{WORD.pattern}(?: +{WORD.pattern})*")
INITIAL = re.compile("(?<![Aaom'])[Aao]m*")
CAPITAL = re.compile("Am*")
CAPITALS = re.compile("A[Am]*")
SMALL = re.compile("a[am]*")
PROPER = re.compile("Am*a[am]*")
DIGIT = re.compile("0")
DIGITS = re.compile("0+")
NUMBER = re.compile("(?:(?<![Aao0-])-)?0+(?:[.,]0+)*")
ALPHANUM = re.compile("[Aao0][Aaom0]*")
CHUNK = re.compile("[^ ]+")
SPACE = re.compile(" +")
SYMBOL = re.compile("[^Aaom0 ]")
GAP = re.compile("[^Aaom0]+")


def shape(text: str) -> str:
    return text.encode().translate(ASCII_SHAPES).decode() if text.isascii() else text.translate(SHAPES)


def spans(text: str, what: str | re.Pattern) -> list[tuple[int, int]]:
    """Where a kind or a literal text occurs."""
    if not isinstance(what, str):
        return [found.span() for found in what.finditer(shape(text))]
    places, start = [], text.find(what) if what else -1
    while start >= 0:
        places.append((start, start + len(what)))
        start = text.find(what, start + len(what))
    return places


def pick(items: list, index: int | str):  # type: ignore[no-untyped-def]
    index = int(index)
    if not 0 < abs(index) <= len(items):
        raise ValueError("there is no such match")
    return items[index - 1 if index > 0 else index]


def span(text: str, what: str | re.Pattern, index: int | str) -> tuple[int, int]:
    """One of the `spans`. The first and the last are wanted most, and can be had without the others."""
    if isinstance(what, str):
        start = text.find(what) if index == 1 else text.rfind(what) if index == -1 and len(what) == 1 else -1
        if start >= 0 and what:
            return start, start + len(what)
    elif index == 1 and (found := what.search(shape(text))):
        return found.span()
    return pick(spans(text, what), index)


def match(text: str, what: re.Pattern, index: int | str) -> str:
    start, end = span(text, what, index)
    return text[start:end]


def split(text: str, delimiter: str, index: int | str) -> str:
    return pick(text.split(delimiter), index)


def before(text: str, what: str | re.Pattern, index: int | str) -> str:
    return text[: span(text, what, index)[0]]


def ending_with(text: str, what: str | re.Pattern, index: int | str) -> str:
    return text[: span(text, what, index)[1]]


def starting_at(text: str, what: str | re.Pattern, index: int | str) -> str:
    return text[span(text, what, index)[0] :]


def after(text: str, what: str | re.Pattern, index: int | str) -> str:
    return text[span(text, what, index)[1] :]


def take(text: str, size: int | str) -> str:
    if int(size) < 0 or not text:
        raise ValueError("there is nothing to take")
    return text[: int(size)]


def take_last(text: str, size: int | str) -> str:
    return take(text[::-1], size)[::-1]


def drop(text: str, size: int | str) -> str:
    if not 0 <= int(size) <= len(text):
        raise ValueError("the text is too short")
    return text[int(size) :]


def drop_last(text: str, size: int | str) -> str:
    return drop(text[::-1], size)[::-1]


def from_position(text: str, position: int | str) -> str:
    return drop(text, int(position) - 1)


def upper(text: str) -> str:
    return text.upper()


def lower(text: str) -> str:
    return text.lower()


def capitalize(text: str) -> str:
    return text.capitalize()


def title(text: str) -> str:
    """Capitalises O'Dowd and Hart-Cole twice, and leaves "1st" and the s of "Ann's" small."""
    if text.isascii() and text.replace(" ", "").isalpha():
        return text.title()
    starts = re.finditer("(?<![Aaom0])(?!(?<=[Aaom]')[Aa]{1,2}(?![Aaom]))[Aao][Aaom]*", shape(text))
    parts, end = [], 0
    for word in starts:
        parts += [text[end : word.start()].lower(), text[word.start() : word.end()].capitalize()]
        end = word.end()
    return "".join(parts) + text[end:].lower()


def trim(text: str) -> str:
    return text.strip()


def trim_start(text: str, characters: str) -> str:
    return text.lstrip(characters)


def trim_end(text: str, characters: str) -> str:
    return text.rstrip(characters)


def squeeze(text: str) -> str:
    return " ".join(text.split())


def normalize(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def unaccent(text: str) -> str:
    """In Latin and Greek. Elsewhere a mark makes another letter."""
    if text.isascii():
        return text
    apart = unicodedata.normalize("NFD", text).translate(STROKED)
    return normalize(re.sub("(?<=[A-Za-z\u0391-\u03c9])[\u0300-\u036f]+", "", apart))


def separate(text: str, between: str) -> str:
    """Part the words of camelCase."""
    cuts = [0, *(found.start() for found in re.finditer("(?<=[am0])A|(?<=A)Aa", shape(text))), len(text)]
    return joined([text[start:end] for start, end in pairwise(cuts)], between)


def followed_by(text: str, ending: str) -> str:
    return text + ending if text.strip() else ""


def joined(parts: list[str], between: str) -> str:
    if len("".join(parts)) + len(parts) * len(between) > LONGEST_RESULT:
        raise ValueError("the result is too long")
    return between.join(parts)


def replace(text: str, what: str | re.Pattern, replacement: str) -> str:
    if isinstance(what, str) and what:
        return joined(text.split(what), replacement)
    parts, done = [], 0
    for start, end in spans(text, what):
        parts.append(text[done:start])
        done = end
    return joined([*parts, text[done:]], replacement)


def remove(text: str, what: str | re.Pattern) -> str:
    return replace(text, what, "")


def keep(text: str, what: re.Pattern, between: str) -> str:
    if not (places := spans(text, what)):
        raise ValueError("there is no such match")
    return joined([text[start:end] for start, end in places], between)


def padding(text: str, width: int | str, filler: str) -> str:
    if not text or len(filler) != 1 or int(width) > LONGEST_RESULT:
        raise ValueError("this cannot be padded")
    return filler * (int(width) - len(text))


def pad_start(text: str, width: int | str, filler: str) -> str:
    if filler == "0" and text.startswith("-"):
        return "-" + padding(text, width, filler) + text[1:]
    return padding(text, width, filler) + text


def pad_end(text: str, width: int | str, filler: str) -> str:
    return text + padding(text, width, filler)


def length(text: str) -> str:
    return str(len(text))


def count(text: str, what: str | re.Pattern) -> str:
    return str(len(spans(text, what)))
