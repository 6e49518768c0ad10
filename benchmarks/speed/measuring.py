"""Clocks, memory and the rows of the table."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

Figure = tuple[str, ...]
PROGRAMS = Path(sys.executable).parent

# A small process starts the command, because a child's peak memory counts that of its parent.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print([time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, status])
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


def seconds(function: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def command(
    program: str, *arguments: object, times: int = 1, statuses: tuple[int, ...] = (0,), **variables: str
) -> Cost:
    """The median cost of running a program of this environment."""
    line, costs = [sys.executable, "-c", LAUNCHER, PROGRAMS / program, *map(str, arguments)], []
    for _ in range(times):
        done = subprocess.run(line, capture_output=True, text=True, check=True, env=os.environ | variables)
        *cost, status = json.loads(done.stdout)
        if status not in statuses:
            raise RuntimeError(f"{program} failed: {done.stderr}")
        costs.append(Cost(*cost))
    return sorted(costs)[times // 2]


def _show(amount: float, unit: str) -> str:
    if unit == "s":
        return f"{amount:.3g} s" if amount >= 1 else f"{1000 * amount:.3g} ms"
    return f"{amount:,.0f} {unit}"


def figure(work: str, ours: float | Cost, against: str, theirs: float | Cost, unit: str = "s") -> Figure:
    """A row of the table. Less is better, unless the unit is a rate."""
    peak = ours.megabytes if isinstance(ours, Cost) else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    ours, theirs = (each.seconds if isinstance(each, Cost) else each for each in (ours, theirs))
    better, worse = (ours, theirs) if unit.endswith("/s") else (theirs, ours)
    ratio = f"{better / worse:.3g}" if worse else "-"
    return work, _show(ours, unit), against, _show(theirs, unit), ratio, f"{peak:,.0f}"
