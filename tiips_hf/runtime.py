"""Settings of the whole process."""

import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h

_lock = Lock()
_saved_threads: list[int] = []  # torch's own number, once for each call that is under way


@contextmanager
def one_thread() -> Iterator[None]:
    import torch  # the commands pause the collector before they import it

    with _lock:  # a new thread takes its number from the last one set, so only the first caller can read it
        current = torch.get_num_threads()
        _saved_threads.append(_saved_threads[0] if _saved_threads else current)
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            torch.set_num_threads(_saved_threads.pop())


@contextmanager
def collector_paused() -> Iterator[None]:
    """Making many objects would otherwise set off passes over all that torch has imported."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def keep_freed_memory() -> None:
    """Glibc gives large tensors back to the system, so each training step would fault their pages in again.

    This cannot be undone, so it is for commands alone.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, -1)


# A worker that is forked while another thread holds the lock would wait for it forever.
if sys.platform != "win32":
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
