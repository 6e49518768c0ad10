"""`run` and `fill` against the peer, which reads and writes the same cells as plain lines."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pandas as pd
from datasets import Dataset
from faker import Faker

import tiips_hf
from benchmarks.speed.measuring import Cost, Figure, command, figure, seconds
from tiips_hf import ColumnProgram, Program

PROGRAMS = {
    "names": "x0.match(CHUNK, -1) | ', ' | x0.take(1) | '.'",
    "phones": "'(' | x0.match(DIGITS, 1) | ') ' | x0.match(DIGITS, 2) | '-' | x0.match(DIGITS, 3)",
}


def _cells(kind: str, count: int, seed: int) -> list[str]:
    rng, fake = Random(seed), Faker()
    fake.seed_instance(seed)
    first, last = ([draw() for _ in range(2000)] for draw in (fake.first_name, fake.last_name))
    draw: Callable[[], str] = {
        "names": lambda: f"{rng.choice(first)} {rng.choice(last)}",
        "phones": lambda: f"{rng.randrange(200, 999)}.{rng.randrange(200, 999)}.{rng.randrange(10_000):04}",
    }[kind]
    return [draw() for _ in range(count)]


def _write(path: Path, header: list[str], rows: list[list[str]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def _peer(folder: str, cells: list[str], program: Program) -> Cost:
    (lines := Path(folder, "lines.txt")).write_text("\n".join(cells) + "\n")
    return command("exform", *(f"--example={cell} => {program(cell)}" for cell in cells[:3]), lines)


def run(seed: int) -> Iterator[Figure]:
    for kind, count in (("names", 100_000), ("names", 1_000_000), ("phones", 1_000_000)):
        cells, program = _cells(kind, count, seed), Program.parse(PROGRAMS[kind], "text")
        with TemporaryDirectory() as folder:
            ColumnProgram(program, (kind,), "answer").save(saved := Path(folder, "program.json"))
            table = _write(Path(folder, "table.csv"), [kind], [[cell] for cell in cells])
            ours = command("tiips", "run", saved, table)
            yield figure(f"`tiips run` on {count:,} {kind}", ours, "`exform`", _peer(folder, cells, program))


def fill(seed: int) -> Iterator[Figure]:
    program, pipe = Program.parse(PROGRAMS["phones"], "text"), tiips_hf.TiipsPipeline.from_pretrained("tiips-text")
    for count in (10_000, 100_000):
        cells = _cells("phones", count, seed)
        rows = [[cell, program(cell) if number < 3 else ""] for number, cell in enumerate(cells)]
        frame = pd.DataFrame(rows, columns=["phone", "answer"])
        with TemporaryDirectory() as folder:
            theirs = _peer(folder, cells, program)
            table = _write(Path(folder, "table.csv"), list(frame), rows)
            ours = command("tiips", "fill", table, "--column", "answer", statuses=(0, 1))
        yield figure(f"`tiips fill` on {count:,} rows, with its start", ours, "`exform`", theirs)
        for name, data in (("DataFrame", frame), ("Dataset", Dataset.from_pandas(frame))):
            ours = seconds(tiips_hf.fill, data, "answer", pipeline=pipe)
            yield figure(f"`fill` on a `{name}` of {count:,} rows", ours, "`exform`", theirs)
