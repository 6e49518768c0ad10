"""Agreement with ExeDec's interpreters and test sets. These tests need --data."""

import json

from tiips_hf import Program, ProgramError, Task
from tiips_hf.domains.splits import SPLITS
from tiips_hf.task_files import EXEDEC_FILES, read_entries
from tiips_hf.tasks import read_examples, read_held_out


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def exported(program):
    namespace = {}
    exec(program.to_python(), namespace)
    return namespace["program"]


def test_single_steps_agree(data, domain):
    cases = records(data / "conformance" / f"{domain.name.removesuffix('s')}_steps.jsonl")
    assert len(cases) == 4000
    for case in cases:
        program = Program.parse(case["program"], domain.name)
        arguments = case["input"] if domain.name == "lists" else [case["input"]]
        try:
            output = program(*arguments, bound=50)
        except ProgramError:
            output = None
        assert output == case["output"], case
        assert output is None or exported(program)(*arguments) == output, case


def test_true_programs_parse_print_run_and_export(data, domain):
    tasks = [task for split in SPLITS for task in records(data / "benchmark" / domain.name / f"{split}.jsonl")]
    assert len(tasks) == 6000
    for task in tasks:
        program = Program.parse(task["program"], domain.name)
        assert str(program) == task["program"]
        rows = read_examples(task["examples"]) + read_held_out(task)
        inputs = tuple(
            tuple(map(domain.check_value, column)) for column in zip(*(row.arguments for row in rows), strict=True)
        )
        trace = domain.trace(program.steps, inputs, bound=50)
        assert trace.steps == program.steps
        assert domain.states(trace)[-1].output == tuple(domain.check_value(row.output) for row in rows)
        function = exported(program)
        assert [function(*row.arguments) for row in rows] == [row.output for row in rows]


def test_released_files_read_as_the_same_tasks(data, domain):
    for split in SPLITS:
        entries = read_entries((data / "exedec_release" / EXEDEC_FILES[f"{domain.name}-{split}"]).read_bytes())
        for entry, task in zip(entries, records(data / "benchmark" / domain.name / f"{split}.jsonl"), strict=True):
            assert Task.read(entry.record) == Task.read(task)
            assert entry.record["program"] == task["program"]
