"""Sampled tasks as records, in the form that the pipeline and `tiips solve` read."""

from random import Random
from typing import Any

from tiips_hf.dsl import Domain, Trace, Value
from tiips_hf.program import plain

PARTS = ("train", "validation", "test")
HELD_OUT_ROWS, HELD_OUT_DRAWS = 10, 200


def _row(arguments: tuple[Value, ...], output: Value) -> dict[str, Any]:
    given = [plain(argument) for argument in arguments]
    return {"input": given[0] if len(given) == 1 and isinstance(given[0], str) else given, "output": plain(output)}


def _held_out(domain: Domain, trace: Trace, rng: Random) -> list[dict[str, Any]]:
    """New inputs on which every step behaves as it must on the examples: in range, and not empty text."""
    rows, seen = [], set(zip(*trace.inputs, strict=True))
    for _ in range(HELD_OUT_DRAWS):
        arguments = domain.sample_inputs(rng, [column[0] for column in trace.inputs])
        run = domain.trace(trace.steps, tuple(zip(arguments)), domain.benchmark_bound)
        if arguments not in seen and run.steps == trace.steps and ("",) not in run.results:
            seen.add(arguments)
            rows.append(_row(arguments, domain.states(run)[-1].output[0]))
        if len(rows) == HELD_OUT_ROWS:
            break
    return rows


def sample_record(domain: Domain, split: str, part: str, seed: int, index: int) -> dict[str, Any]:
    """Task number `index` of a split's part. It depends on nothing but these arguments.

    Validation tasks come from the training side, so tuning on them shows nothing of what the test side holds out.
    """
    rng = Random(f"{part}/{split}/{seed}/task {index}")
    trace = domain.sample(rng, split, train=part != "test")
    return {
        "examples": list(map(_row, zip(*trace.inputs, strict=True), domain.states(trace)[-1].output)),
        "held_out": [] if part == "train" else _held_out(domain, trace, rng),
        "program": domain.format(trace.steps, len(trace.inputs)),
    }
