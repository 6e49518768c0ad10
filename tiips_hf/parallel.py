"""Spreads a batch over the cores. Processes, because much of a short search holds the GIL.

Each worker has a pipe of its own. The standard pools share one, and can hang if they are stopped while it is in use.
"""

import gc
import multiprocessing
import os
import signal
import sys
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, TypeVar, cast

Item = TypeVar("Item")
Output = TypeVar("Output")

ALONE_SECONDS = 0.1  # a shorter batch would not repay the start of the workers
CHUNK_SECONDS, LARGEST_CHUNK = 0.03, 32
CHUNKS_AHEAD = 64  # per worker, so that one slow item does not leave the others idle


@dataclass
class Chunk:
    """Some items or outputs, and the error that came after them."""

    values: list[Any] = field(default_factory=list)
    error: Exception | None = None

    @classmethod
    def collect(cls, values: Iterable[Any]) -> "Chunk":
        chunk = cls()
        try:
            for value in values:
                chunk.values.append(value)
        except Exception as error:
            chunk.error = error
        return chunk


def _leave_with_parent() -> None:
    cast(BaseProcess, multiprocessing.parent_process()).join()
    os._exit(0)


def _serve(function: Callable[[Any], Any], pipe: Connection) -> None:
    gc.freeze()  # the parent's garbage is not this process's to finalize
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=_leave_with_parent, daemon=True).start()
    while True:
        items = pipe.recv()
        outputs = Chunk.collect(map(function, items.values))
        pipe.send(Chunk(outputs.values, outputs.error or items.error))


def _start(function: Callable[[Any], Any]) -> tuple[Connection, BaseProcess]:
    ours, theirs = multiprocessing.Pipe()
    # Forked, so that it shares the loaded models and compiled code.
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(function, theirs), daemon=True)
    with theirs:
        process.start()
    return ours, process


def _stop(workers: dict[Connection, BaseProcess]) -> None:
    for pipe, process in workers.items():
        process.kill()
        process.join()
        pipe.close()


def _in_workers(
    function: Callable[[Any], Any], items: Iterator[Any], count: int, size: int
) -> Generator[Chunk, None, None]:
    workers: dict[Connection, BaseProcess] = {}
    busy: dict[Any, list[Chunk]] = {}
    slots: deque[list[Chunk]] = deque()  # in order; each is empty until its outputs arrive
    stop = weakref.finalize(slots, _stop, workers)  # also at exit, if the batch is left unfinished
    try:
        upcoming = Chunk.collect(islice(items, size))
        while upcoming.values or upcoming.error or slots:
            while (upcoming.values or upcoming.error) and len(busy) < count and len(slots) < CHUNKS_AHEAD * count:
                if len(busy) == len(workers):
                    workers.update([_start(function)])
                pipe = next(pipe for pipe in workers if pipe not in busy)
                pipe.send(upcoming)
                slots.append(busy.setdefault(pipe, []))
                upcoming = Chunk() if upcoming.error else Chunk.collect(islice(items, size))
            for ready in wait(busy, 0 if slots[0] else None):
                busy.pop(ready).append(cast(Connection, ready).recv())
            if slots[0]:
                yield from slots.popleft()
    except (EOFError, ConnectionError):
        raise ChildProcessError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        stop()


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
            size = min(1 + int(CHUNK_SECONDS * done / spent), LARGEST_CHUNK)
            with closing(_in_workers(function, items, workers, size)) as chunks:
                for chunk in chunks:
                    yield from chunk.values
                    if chunk.error:
                        raise chunk.error
