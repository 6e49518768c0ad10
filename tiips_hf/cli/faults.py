"""Ends a command that is stopped, or that fails, with one message and its own exit status."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Timer
from typing import Any, NoReturn

from tiips_hf.cli.shared import say

STOPS = (signal.SIGINT, signal.SIGTERM)


def _fail(message: str, status: int) -> NoReturn:
    with suppress(OSError):
        say(message)
    try:
        sys.stdout.flush()
    except OSError:  # at exit Python would try again, and report that too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def _shield_forked_workers() -> None:
    """Workers leave Ctrl-C and its message to this process, whose pools then end them with SIGTERM."""

    def start_worker() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        sys.unraisablehook = lambda _: None  # those of `datasets` print a traceback when their queue goes away
        release()

    # Python drops a signal that reaches a new child's inherited handler, and a pool would wait for that child forever.
    hold, release = (partial(signal.pthread_sigmask, how, STOPS) for how in (signal.SIG_BLOCK, signal.SIG_UNBLOCK))
    os.register_at_fork(before=hold, after_in_parent=release, after_in_child=start_worker)


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Let Ctrl-C and SIGTERM unwind the command, so that its drafts are removed."""
    received: list[signal.Signals] = []

    def interrupt(number: int, _: object) -> None:
        received.append(signal.Signals(number))
        raise KeyboardInterrupt

    def interrupt_again(lost: Any) -> None:
        """Python cannot raise from a finalizer or from a hook of `fork`, and would carry on."""
        if lost.exc_type is KeyboardInterrupt and received:
            Timer(0.05, os.kill, (os.getpid(), received[0])).start()
        else:
            report_lost(lost)

    report_lost, sys.unraisablehook = sys.unraisablehook, interrupt_again
    numbers = [each for each in STOPS if signal.getsignal(each) != signal.SIG_IGN]  # as in a background job
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        sys.unraisablehook = report_lost
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:  # whatever error a library has made of the interruption
            _fail(f"stopped by {received[0].name}", 128 + received[0])


def _run(command: Callable[[], object]) -> None:
    try:
        command()
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # typer exits with 1, which here means a malformed task
            raise stop.__context__ from None
        sys.stdout.flush()
        raise


def run_guarded(command: Callable[[], object]) -> None:
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115 (it was closed when the command began)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if sys.platform != "win32":
        _shield_forked_workers()
    try:
        with _stopping_cleanly():
            _run(command)
    except BrokenPipeError:
        _fail("stopped, because the reader of the output has closed it", 141)
    except MemoryError:
        _fail("error: out of memory", 2)
    except (ValueError, OSError) as error:
        _fail(f"error: {error}", 2)
