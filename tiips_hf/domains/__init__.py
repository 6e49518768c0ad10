"""The languages, by name."""

from functools import cache
from importlib import import_module

from tiips_hf.dsl import Domain

# Imported on first use, since each loads compiled code.
_CLASSES = {"lists": "ListDomain", "strings": "StringDomain"}


@cache
def get_domain(name: str) -> Domain:
    """The domain called `name`."""
    if name not in _CLASSES:
        raise ValueError(f"unknown domain {name!r}; choose from {', '.join(_CLASSES)}")
    return getattr(import_module(f"{__name__}.{name}"), _CLASSES[name])()
