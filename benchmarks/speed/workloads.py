"""Tasks of the usual size and of ten times that, sampled for each run so that nothing is tuned to them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from random import Random
from typing import Any

from tiips_hf import Program, ProgramError, get_domain
from tiips_hf.dataset_builders.tasks import sample_record
from tiips_hf.domains.lists import sampling as list_sampling
from tiips_hf.domains.splits import Plan
from tiips_hf.domains.text.sampling import sample_table
from tiips_hf.dsl import Trace
from tiips_hf.program import plain

Record = dict[str, Any]
SIZES = {"usual": 1, "10x": 10}
HELD_OUT = 10


def _record(name: str, trace: Trace, examples: int) -> Record:
    outputs = get_domain(name).states(trace)[-1].output
    rows = [
        {"input": list(map(plain, arguments)), "output": plain(output)}
        for *arguments, output in zip(*trace.inputs, outputs, strict=True)
    ]
    return {"examples": rows[:examples], "held_out": rows[examples:]}


def _longer(rng: Random, value: Any, scale: int) -> Any:
    if isinstance(value, str):
        return "".join(get_domain("strings").sample_inputs(rng, [value])[0] for _ in range(scale))
    return rng.randrange(5 * scale) if isinstance(value, int) else rng.choices(range(-50, 51), k=5 * scale)


def _enlarged(name: str, split: str, rng: Random, scale: int) -> Iterator[Record]:
    """The benchmark's programs, on longer inputs."""
    domain = get_domain(name)
    while True:
        trace = domain.sample(rng, split, train=False)
        program = Program(name, trace.steps, len(trace.inputs))
        count = domain.num_examples
        inputs = [[_longer(rng, column[0], scale) for column in trace.inputs] for _ in range(count + HELD_OUT)]
        with suppress(ProgramError):
            rows = [{"input": arguments, "output": domain.check_value(program(*arguments))} for arguments in inputs]
            yield {"examples": rows[:count], "held_out": rows[count:]}


def tasks(name: str, count: int, seed: int, scale: int = 1, split: str = "in_distribution") -> list[Record]:
    """With `scale`, lists and strings are that many times as long, and text has that many times the examples."""
    rng = Random(f"speed/{seed}")
    if name == "text":
        return [_record(name, sample_table(rng, 3 * scale + HELD_OUT), 3 * scale) for _ in range(count)]
    if scale > 1:
        return list(islice(_enlarged(name, split, rng, scale), count))
    return list(map(partial(sample_record, get_domain(name), split, "test", seed), range(count)))


def long_list_tasks(count: int, seed: int) -> list[Record]:
    """Of six to eight steps, with no solution in four."""
    rng = Random(f"speed/{seed}")
    plans = (Plan((list_sampling.ANY,) * (6 + number % 3)) for number in range(count))
    return [_record("lists", list_sampling.draw(rng, plan, reach=4), list_sampling.NUM_EXAMPLES) for plan in plans]
