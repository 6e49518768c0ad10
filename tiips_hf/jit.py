"""How the kernels are compiled: once, without the GIL, and with a word to the person who waits."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np
from numba import njit
from numba.core import event

word: Any = np.int64  # numba compiles a function again for each literal or narrower integer that it is given
inlined = njit(inline="always", error_model="numpy")


def compiled(function: Callable, **options: Any) -> Any:
    """Cached beside the source or, where that is read-only, in the user's cache folder."""
    kernel = njit(function, nogil=True, error_model="numpy", **options)
    with suppress(RuntimeError):  # no folder can be written to, so every start compiles
        kernel.enable_caching()
    return kernel


# For inner loops that allocate nothing. Counting references to their arrays would take a third of their time.
leaf = partial(compiled, _nrt=False)


@cache
def _announce() -> None:
    logging.getLogger("tiips_hf").warning("Compiling the search, which takes up to half a minute the first time.")


class _Announcer(event.Listener):
    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("tiips_hf."):
            _announce()

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
