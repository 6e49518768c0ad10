"""The same tasks through each interface, and the time to start."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from datasets import Dataset

from benchmarks.speed.measuring import Figure, command, figure, seconds
from benchmarks.speed.workloads import SIZES, Record, tasks
from tiips_hf import ColumnProgram, Program, TiipsPipeline
from tiips_hf.dataset_builders.builder import TASK_FEATURES

COUNTS = {"lists": (1000, 60), "strings": (50, 6), "text": (300, 60)}


def _write(path: Path, records: list[Record]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def interfaces(seed: int) -> Iterator[Figure]:
    for name, counts in COUNTS.items():
        for (size, scale), count in zip(SIZES.items(), counts, strict=True):
            records, work = tasks(name, count, seed, scale), f"{count:,} {name} tasks, {size}"
            pipe = TiipsPipeline.from_pretrained(f"tiips-{name}", device="cpu")
            # The batches go first, so that it is the loop which finds the caches filled.
            batch = seconds(pipe, records)
            dataset = seconds(
                list, pipe(Dataset.from_list([{"program": None} | each for each in records], TASK_FEATURES))
            )
            with TemporaryDirectory() as folder:
                file = _write(Path(folder, "tasks.jsonl"), records)
                solve = command("tiips", "solve", file, "--json", "--model", f"tiips-{name}")
            loop = seconds(list, map(pipe, records))
            for interface, ours in (
                ("a list", batch),
                ("a `Dataset`", dataset),
                ("`tiips solve`, with its start", solve),
            ):
                yield figure(f"{work}, as {interface}", ours, "a loop of calls", loop)


def start(seed: int) -> Iterator[Figure]:
    against = "importing `Pipeline`"
    baseline = command("python", "-c", "from transformers import Pipeline", times=3)
    with TemporaryDirectory() as folder:
        for name in COUNTS:
            task = min(tasks(name, 20, seed), key=lambda record: len(record.get("program", "")))
            solve = ("tiips", "solve", _write(Path(folder, "task.jsonl"), [task]), "--model", f"tiips-{name}")
            cache = str(Path(folder, name))
            yield figure(f"First `tiips solve`, {name}", command(*solve, NUMBA_CACHE_DIR=cache), against, baseline)
            yield figure(
                f"Later `tiips solve`, {name}", command(*solve, times=3, NUMBA_CACHE_DIR=cache), against, baseline
            )
        yield figure("`tiips --help`", command("tiips", "--help", times=5), against, baseline)
        program, table = Path(folder, "program.json"), Path(folder, "table.csv")
        ColumnProgram(Program.parse("x0.match(WORD, -1).upper()", "text"), ("name",), "surname").save(program)
        table.write_text("name\nAda Lovelace\n")
        yield figure("`tiips run` on one row", command("tiips", "run", program, table, times=5), against, baseline)
