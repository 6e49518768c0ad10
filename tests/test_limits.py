"""Input past a limit is refused by place, and nothing unchecked reaches a kernel."""

import json
import os
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest

from tiips_hf import Program, StepCollator, Task, TaskError, TiipsProcessor, get_domain, limits, steps_dataset
from tiips_hf.domains import lists, strings, text
from tiips_hf.dsl import Query
from tiips_hf.task_files import read_entries

EXAMPLE = {"input": [[2, 1]], "output": [1, 2]}
LINE = json.dumps({"examples": [EXAMPLE]})


def errors(content):
    return [(entry.place, entry.error) for entry in read_entries(content.encode())]


@pytest.mark.parametrize(
    ("domain", "inputs", "targets", "message"),
    [
        ("lists", (((1,), (2,)),), (1,), "a value of every argument for each output"),
        ("lists", (((1,), 2),), (1, 2), "example 2: argument 1 is a number"),
        ("lists", (((1,),),) * 13, (1,), "1 to 9 arguments, not 13"),
        ("lists", (), (1,), "1 to 9 arguments, not 0"),
        ("lists", (((2**63,),),), (1,), "outside the supported range"),
        ("lists", ((),), (), "1 to 100 examples"),
        ("strings", (("a" * 40_000,),), ("a",), "40,000 characters, and the limit is 2,000"),
        ("strings", (("a\0b",),), ("a",), "only printable ASCII"),
        ("text", (("a" * 5_000,) * 21,) * 100, ("",) * 21, "10,500,000 characters or items in all"),
        ("text", (("a",),) * 101, ("a",), "1 to 100 columns, not 101"),
    ],
)
def test_a_task_built_by_hand_is_checked(domain, inputs, targets, message):
    with pytest.raises(TaskError, match=message):
        Task(domain, inputs, targets)


def test_a_task_built_by_hand_takes_lists_for_tuples():
    assert Task("lists", [[[2, 1]]], [[1, 2]]) == Task.read([EXAMPLE])


@pytest.mark.parametrize(("domain", "arity"), [("lists", 0), ("lists", 10), ("strings", 2), ("text", 101)])
def test_a_program_built_by_hand_needs_an_arity_of_its_language(domain, arity):
    with pytest.raises(ValueError, match=f"not {arity}"):
        Program(domain, (), arity)


@pytest.mark.parametrize(("domain", "step"), [("strings", "Trim()"), ("text", "x0.trim()")])
def test_the_longest_program_runs_and_exports_and_a_longer_one_is_refused(domain, step):
    program = Program.parse(" | ".join([step] * 500), domain)
    exec(program.to_python(), module := {})
    assert program(" a") == module["program"](" a") == "a" * 500
    with pytest.raises(ValueError, match="501 steps, and the limit is 500"):
        Program.parse(f"{program} | {step}", domain)


@pytest.mark.parametrize(
    ("domain", "source", "message"),
    [
        ("text", "x0.take(1234567890)", "step 1: 1234567890 cannot stand here"),
        ("text", "'é' | x0.take(\n-\n1)", "step 2: - cannot stand here"),
        ("text", "x0" + ".trim()" * 9, "step 1: a step applies up to 8"),
        ("text", "x0" + ".trim()" * 9_000, "nested too deeply"),
        ("text", "-" * 90_000 + "1", "nested too deeply"),
        ("strings", "Const(" * 9_000, "expected the form"),
        ("lists", "x0 = " + "Sort" * 9_000, "is not an operation"),
        ("lists", " " * 100_001, "100,001 characters, and the limit is 100,000"),
    ],
    ids=range(8),
)
def test_an_outsized_program_gets_a_short_message(domain, source, message):
    with pytest.raises(ValueError, match=message) as refusal:
        Program.parse(source, domain)
    assert len(str(refusal.value)) < 200


@pytest.mark.parametrize("domain", ["lists", "strings", "text"])
def test_a_value_too_deep_to_print_is_refused(domain):
    with pytest.raises(TaskError, match=r"example 1: \[\[\["):
        Task.read([(reduce(lambda inner, _: [inner], range(5_000), []), 1)], domain)


@pytest.mark.parametrize("depth", [21, 100_000])
def test_a_deep_line_is_named_and_the_others_read(depth):
    deep = '{"held_out": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
    assert errors(f"{deep}\n{LINE}") == [("line 1", "lists and objects are nested more than 20 deep"), ("line 2", None)]


def test_too_many_held_out_rows_are_refused():
    ((_, error),) = errors(json.dumps({"examples": [EXAMPLE], "held_out": [0] * 100_001}))
    assert error == "the task has 100,001 held-out rows, and the limit is 100,000"


def test_an_indented_file_that_is_cut_short_gets_one_message():
    ((place, error),) = errors("\n".join(json.dumps([{"examples": [EXAMPLE]}], indent=2).splitlines()[:9]))
    assert (place, error[:14]) == ("line 9", "not valid JSON")


CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (700_000_000, 700_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from tiips_hf import Program, Task, TaskError
from tiips_hf.task_files import read_entries

print(next(read_entries(b"[" + b"[]," * 20_000_000 + b"[]]")).error)
try:
    Task.read(range(10**12))
except TaskError as error:
    print(error)
print(len(Program.parse(" | ".join(["x0.pad_end(100000, 'a')"] * 150), "text")("b")))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap on memory")
def test_huge_input_needs_little_memory():
    environment = os.environ | {"OMP_NUM_THREADS": "1"}  # each of numpy's threads reserves memory
    done = subprocess.run([sys.executable, "-c", CAPPED], capture_output=True, text=True, env=environment)
    assert done.stdout.splitlines() == [
        "it has 60,000,004 characters, and the limit is 30,000,000",
        "the task has 1,000,000,000,000 examples, and the limit is 100",
        "15000000",
    ], done.stderr


def test_the_manual_states_each_limit():
    page = (Path(__file__).parent.parent / "docs/limits.md").read_text()
    values = [value for name, value in vars(limits).items() if name.startswith("MAX_")]
    values += [domain.MAX_LENGTH for domain in (lists, strings, text)]
    assert [value for value in values if f"| {value:,} " not in page] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"step": [10**6]}, "not a step"),
        ({"examples": [{"variables": [[10**30]], "output": [1], "target": [1], "subgoal": [1]}]}, "supported range"),
    ],
)
def test_an_edited_training_row_is_refused(change, message):
    task = {"program": "x0 = INPUT | x1 = Sort x0", "examples": [{"input": [[2, 1]]}]}
    with pytest.raises(ValueError, match=message):
        StepCollator(TiipsProcessor("lists"), "synthesizer")([steps_dataset([task], "lists")[0] | change])


def test_a_ragged_query_does_not_reach_the_kernels():
    state = get_domain("strings").start((("a", "b", "c", "d"),))
    with pytest.raises(ValueError, match="one value per example"):
        TiipsProcessor("strings")([Query(state, ("a",) * 9)])
