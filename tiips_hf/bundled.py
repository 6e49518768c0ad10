"""The trained pairs that ship in the package."""

from os import PathLike
from pathlib import Path

WEIGHTS = Path(__file__).parent / "weights"
BUNDLED = {"lists": "tiips-lists", "strings": "tiips-strings", "text": "tiips-text"}


def locate(name: str | PathLike) -> str:
    """What to hand to `from_pretrained` for a bundled name, a folder or a Hub id."""
    if name in BUNDLED.values():
        return str(WEIGHTS / name)
    if not Path(name).is_dir() and (str(name).count("/") != 1 or str(name).startswith((".", "/"))):
        names = ", ".join(BUNDLED.values())
        raise ValueError(f"{name} is not a bundled model ({names}), a folder or a Hub id such as account/model")
    return str(name)
