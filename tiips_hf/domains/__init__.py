"""The languages, by name."""

from importlib import import_module

from tiips_hf.dsl import Domain

# Imported on first use, since each loads compiled code.
_BUILT_IN = {"lists": "ListDomain", "strings": "StringDomain", "text": "TextDomain"}
_loaded: dict[str, Domain] = {}


def register_domain(domain: Domain) -> None:
    """Make a language of your own available to the samplers, the trainer and the pipeline, under its `name`."""
    if domain.name in _BUILT_IN:
        raise ValueError(f"{domain.name} is a built-in domain")
    _loaded[domain.name] = domain


def get_domain(name: str) -> Domain:
    """The domain called `name`."""
    if name not in _loaded:
        if name not in _BUILT_IN:
            known = ", ".join(_BUILT_IN | _loaded)
            raise ValueError(f"unknown domain {name!r}; choose from {known}, or import the module that registers it")
        _loaded[name] = getattr(import_module(f"{__name__}.{name}"), _BUILT_IN[name])()
    return _loaded[name]
