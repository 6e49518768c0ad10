"""Batches over several processes, and the same answer however a task is run."""

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, islice, repeat
from random import Random

import pytest
import torch

from tiips_hf import get_domain, parallel
from tiips_hf.parallel import parallel_map

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="batches are spread on Linux only")


@pytest.fixture(autouse=True)
def fork_at_once(monkeypatch):
    monkeypatch.setattr(parallel, "ALONE_SECONDS", 0)


@pytest.mark.parametrize(
    ("name", "mode"), [("lists", "rank"), ("lists", "generate"), ("strings", "rank"), ("text", "rank")]
)
def test_a_task_gets_the_same_result_alone_in_a_batch_and_from_threads_that_compete(bundled, name, mode):
    domain, pipe, rng = get_domain(name), bundled(name), Random("same")
    traces = [domain.sample(rng, "in_distribution", True) for _ in range(10 if name == "lists" else 5)]
    tasks = [
        {"examples": list(zip(zip(*trace.inputs, strict=True), domain.states(trace)[-1].output, strict=True))}
        for trace in traces
    ]
    alone = [replace(pipe(task, mode=mode), seconds=0) for task in reversed(tasks)][::-1]
    batch = pipe(tasks, mode=mode, num_workers=3)
    with ThreadPoolExecutor(len(tasks)) as pool:  # more threads than cores, so each runs on a loaded machine
        threaded = list(pool.map(lambda task: pipe(task, mode=mode), tasks))
    assert any(result.program for result in alone)
    assert [replace(result, seconds=0) for result in batch] == alone
    assert [replace(result, seconds=0) for result in threaded] == alone


def test_workers_keep_the_order_and_end_with_the_batch():
    outputs = parallel_map(lambda number: (number, os.getpid()), count(), 2)
    numbers, processes = zip(*islice(outputs, 500), strict=True)
    outputs.close()
    assert numbers == tuple(range(500))
    assert set(processes) > {os.getpid()}
    assert not multiprocessing.active_children()


def test_an_iterator_is_not_read_ahead_by_default(bundled):
    tasks = iter([{"examples": [([2, 1], [1, 2])]}] * 5)
    assert len(list(islice(bundled("lists")(tasks), 3))) == 3
    assert len(list(tasks)) == 2


def test_an_error_in_a_worker_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda number: 1 / number, [3, 2, 1, 0], 2))


def test_the_outputs_before_a_failing_source_are_kept():
    outputs = []
    with pytest.raises(ZeroDivisionError):
        for output in parallel_map(round, (150 // (150 - number) for number in count()), 2):
            outputs.append(output)
    assert len(outputs) == 150


def test_a_batch_can_be_left_while_its_workers_write():
    for _ in range(20):
        outputs = parallel_map(bytes, repeat(500_000), 2)
        assert len(list(islice(outputs, 5))) == 5
        outputs.close()
    assert not multiprocessing.active_children()


def test_an_unfinished_batch_does_not_hold_up_the_exit():
    code = "import time; from tiips_hf.parallel import parallel_map\n"
    code += "outputs = parallel_map(time.sleep, [0.2, 0, 600, 600], 2); next(outputs); next(outputs)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


def test_calls_from_threads_leave_torch_its_threads(bundled):
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(bundled("strings"), [[("ada lovelace", "A. L."), ("alan turing", "A. T.")]] * 6))
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_a_killed_worker_is_an_error_and_no_hang():
    with pytest.raises(ChildProcessError, match="was killed"):
        list(parallel_map(lambda is_fatal: is_fatal and os.kill(os.getpid(), signal.SIGKILL), [False, True], 2))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_workers_do_not_outlive_their_parent(stop):
    code = "import os, signal, time; from tiips_hf.parallel import parallel_map\n"
    code += "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a background job inherits SIG_IGN
    code += "list(parallel_map(lambda wait: (print(os.getpid(), flush=True), time.sleep(wait)), [0.2, 600], 2))"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        assert int(parent.stdout.readline()) == parent.pid != int(parent.stdout.readline())
        parent.send_signal(stop)
        assert parent.communicate(timeout=60)[0] == b""  # the pipe ends when the last worker does
