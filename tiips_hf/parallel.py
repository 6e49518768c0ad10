"""Spreads a batch over the cores. Processes, because much of a short search holds the GIL."""

import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any, TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

ALONE_SECONDS = 0.1  # a shorter batch would not repay the start of the workers
CHUNK_SECONDS, LARGEST_CHUNK = 0.03, 32
CHUNKS_AHEAD = 64  # per worker, so that one slow item does not leave the others idle

_function: Callable[[Any], Any]  # in a worker, what it applies


def _start_worker(function: Callable[[Any], Any], stop: Connection, parents_end: Connection) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    parents_end.close()

    def leave_with_parent() -> None:
        stop.poll(None)
        os._exit(0)

    Thread(target=leave_with_parent, daemon=True).start()


def _apply(chunk: list[Any]) -> list[Any]:
    return list(map(_function, chunk))


def _in_workers(
    function: Callable[[Item], Output], items: Iterator[Item], workers: int, chunk_size: int
) -> Iterator[Output]:
    stop, parents_end = multiprocessing.Pipe(duplex=False)
    context = multiprocessing.get_context("fork")  # the workers share the loaded models and compiled code
    pending: deque[Future[list[Output]]] = deque()
    with stop, parents_end, ProcessPoolExecutor(workers, context, _start_worker, (function, stop, parents_end)) as pool:
        try:
            while chunk := list(islice(items, chunk_size)):
                pending.append(pool.submit(_apply, chunk))
                while pending and (pending[0].done() or len(pending) >= CHUNKS_AHEAD * workers):
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        except BrokenProcessPool:
            raise ChildProcessError("a worker process was killed, perhaps for lack of memory") from None
        finally:
            parents_end.send(None)


def parallel_map(function: Callable[[Item], Output], items: Iterable[Item], workers: int) -> Iterator[Output]:
    """Like `map`. It keeps to this process where forking is unsafe: outside Linux, and in another pool's worker."""
    items, spent = iter(items), 0.0
    can_fork = workers > 1 and sys.platform == "linux" and multiprocessing.parent_process() is None
    for done, item in enumerate(items, 1):
        started = time.perf_counter()
        output = function(item)
        spent += time.perf_counter() - started
        yield output
        if can_fork and spent > ALONE_SECONDS:
            yield from _in_workers(function, items, workers, min(1 + int(CHUNK_SECONDS * done / spent), LARGEST_CHUNK))
