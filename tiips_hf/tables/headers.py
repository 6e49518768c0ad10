"""Columns by name, as people type them."""

import unicodedata
from collections import Counter
from collections.abc import Sequence


def simplified(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def unique_names(header: Sequence[str]) -> list[str]:
    """A name for every column, also where the header has a gap or repeats itself."""
    names, seen = [], Counter[str]()
    for number, cell in enumerate(header, 1):
        seen[name := cell.strip() or f"column {number}"] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def has_column(name: str, names: Sequence[str]) -> bool:
    return simplified(name) in map(simplified, names)


def find_column(name: str, names: Sequence[str]) -> int:
    """Letter case and spacing matter only where they tell two columns apart."""
    alike = [at for at, each in enumerate(names) if simplified(each) == simplified(name)]
    exact = [at for at in alike if names[at] == name.strip()]
    if not alike:
        raise ValueError(f"there is no column {name!r}; the columns are {', '.join(map(repr, names)):.500}")
    if len(exact or alike) > 1 or f"{names[(exact or alike)[0]]} (2)" in names:
        raise ValueError(f"several columns are called {name!r}; rename one of them")
    return (exact or alike)[0]
