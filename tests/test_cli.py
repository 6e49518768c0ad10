import json
import subprocess
import sys

import pytest

from tiips_hf.cli import main

SORT = {
    "examples": [{"input": [[3, 1, 2]], "output": [1, 2, 3]}, {"input": [[5, 9, 0, 4]], "output": [0, 4, 5, 9]}],
    "held_out": [{"input": [[8, 700, 7]], "output": [7, 8, 700]}],
}
HEAD = {
    "examples": [{"input": [[3, 1, 8]], "output": 3}, {"input": [[7, 9, 0, 4]], "output": 7}],
    "held_out": [{"input": [[6, 2]]}, {"input": [[]], "output": 0}],
}
SHOUT = {"examples": [{"input": "ab cd", "output": "CD!"}, {"input": ["x yzw"], "output": "YZW!"}]}


@pytest.fixture
def tiips(tmp_path, monkeypatch, capsys):
    def run(command, lines, *options):
        path = tmp_path / "tasks.jsonl"
        text = (
            lines
            if isinstance(lines, str)
            else "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        )
        path.write_text(text, encoding="utf-8")
        monkeypatch.setattr(sys, "argv", ["tiips", command, str(path), *options])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_numbers_in_a_text_task_are_text_in_its_held_out_rows_too(tiips):
    *examples, held_out = (
        {"input": [name, n], "output": f"{name}#{n}"} for name, n in (("a", 22), ("bo", 7), ("c", 3))
    )
    status, out, _ = tiips("solve", [{"examples": examples, "held_out": [held_out]}], "--json")
    assert (status, json.loads(out)["predictions"]) == (0, ["c#3"])

    *examples, held_out = ({"input": f"no. {n}", "output": n} for n in (22, 7, 301))
    _, out, _ = tiips("evaluate", [{"examples": examples, "held_out": [held_out]}], "--json", "--model", "tiips-text")
    assert (json.loads(out)["fit"], json.loads(out)["right"]) == (100, 100)


def test_a_task_file_past_the_limit_is_refused(tiips, monkeypatch):
    monkeypatch.setattr("tiips_hf.task_files.MAX_TASK_FILE_BYTES", 1_000)
    status, out, err = tiips("solve", [SORT] * 10)
    assert (status, out, "tasks.jsonl is larger than the limit of 1,000 bytes" in err) == (2, "", True)


def test_solve_picks_a_model_per_task_and_prints_a_line_for_each(tiips):
    status, out, err = tiips("solve", [SORT, SHOUT, HEAD], "--json")
    sort, shout, head = map(json.loads, out.splitlines())
    assert status == 0
    assert (sort["program"], sort["predictions"], sort["guidance_calls"]) == (
        "x0 = INPUT | x1 = Sort x0",
        [[7, 8, 700]],
        0,
    )
    assert shout["program"].endswith(".upper() | '!'")
    assert head["predictions"] == [6, None]
    assert err.count("Using tiips-lists") == err.count("Using tiips-text") == 1


def test_bad_lines_are_named_and_the_others_answered(tiips):
    mixed = {"examples": [SORT["examples"][0], {"input": "a", "output": "b"}]}
    status, out, err = tiips(
        "solve", ['{"examples": [', SORT, "", mixed, "[1]", SHOUT, SORT], "--json", "--model", "tiips-lists"
    )
    assert status == 1
    assert [json.loads(line)["program"] is not None for line in out.splitlines()] == [
        False,
        True,
        False,
        False,
        False,
        True,
    ]
    errors = [line for line in err.splitlines() if line.startswith("error")]
    starts = [
        "line 1: not valid JSON",
        "line 4: example 2: 'a' is not",
        "line 5: a task must be",
        "line 6: example 1: 'ab cd' is not",
    ]
    assert all(error.startswith(f"error: {start}") for error, start in zip(errors, starts, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{json.dumps(SORT)}\r\n\r\n{json.dumps(SORT)}\r\n",
        json.dumps([SORT, SORT], indent=2),
        json.dumps([SORT, SORT]).title(),
    ],
    ids=["saved on Windows", "one JSON list", "capitals"],
)
def test_other_ways_to_save_a_file(tiips, text):
    status, out, _ = tiips("solve", text)
    assert (status, out.count("x1 = Sort x0\n  [8, 700, 7] -> [7, 8, 700]")) == (0, 2)


def test_held_out_outputs_do_not_steer_the_search(tiips):
    undecided = {"examples": [{"input": [[3, 2, 1]], "output": [1, 2, 3]}]}
    tasks = [undecided | {"held_out": [{"input": [[1, 3, 2]], "output": output}]} for output in ([1, 2, 3], [2, 3, 1])]
    first, second = (json.loads(line)["program"] for line in tiips("solve", tasks, "--json")[1].splitlines())
    assert first == second


def test_text_that_the_output_cannot_encode_is_escaped(tiips):
    status, out, _ = tiips("solve", [SHOUT | {"held_out": [{"input": "a \ud800"}]}])
    assert (status, out.splitlines()[1]) == (0, '  "a \\ud800" -> fails')


def test_solve_prints_python_that_runs(tiips):
    namespace = {}
    exec(tiips("solve", [SORT], "--python")[1], namespace)
    assert namespace["program"]([2, 1]) == [1, 2]


def test_evaluate_counts_fit_and_right(tiips):
    impossible = {"examples": [{"input": [[1]], "output": [1, 1]}], "held_out": SORT["held_out"]}
    status, out, err = tiips("evaluate", [SORT, HEAD, impossible, SHOUT], "--json")
    report = json.loads(out)
    assert status == 0
    assert (report["tasks"], report["fit"], report["right"]) == (4, 75.0, 33.33)
    assert (report["mode"], report["training_split"]) == ("rank", "in_distribution")
    assert "4/4" in err


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"program": "x0 = INPUT | x1 = sort x0"}, '"program": in '),
        ({"program": ["Sort"]}, '"program": it must be text'),
        ({"program": "x0 = INPUT | x1 = INPUT"}, '"program": it takes 2'),
        ({"held_out": [{"input": [2, 1, 5]}]}, "held-out row 1: it has 3 argument"),
        ({"held_out": [{"input": [[2, 1]], "output": "1,2"}]}, "held-out row 1: the output is text"),
        ({"held_out": 3}, "the held-out rows must be a list"),
    ],
)
def test_evaluate_names_a_faulty_task_and_counts_it_as_failed(tiips, fault, message):
    status, out, err = tiips("evaluate", [SORT, SORT | fault], "--json")
    assert (status, json.loads(out)["fit"], json.loads(out)["right"]) == (1, 50.0, 50.0)
    assert f"error: line 2: {message}" in err


def test_evaluate_reads_exedecs_form(tiips):
    lists = {"inputs": ["x0 = 2 | x1 = [ 5 -6 7 ]", "x0 = 0 | x1 = [ ]"], "outputs": ["[ 5 -6 ]", "[ ]"]}
    strings = {"inputs": ["ab", "cd"], "outputs": ["AB", "CD"], "program": "8 111"}
    report = json.loads(tiips("evaluate", [lists, strings], "--json", "--mode", "generate")[1])
    assert (report["fit"], report["right"], report["malformed"]) == (100.0, None, 0)


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([], [], "holds no tasks"),
        ([SORT], ["--strategy", "best"], "unknown strategy"),
        ([SORT], ["--model", "nope"], "not a bundled model"),
        ([SORT], ["--device", "gpu"], "no device 'gpu'"),
    ],
)
def test_a_bad_command_gets_one_message(tiips, lines, options, message):
    status, out, err = tiips("solve", lines, *options)
    assert (status, out, err.count("error: ")) == (2, "", 1)
    assert message in err


def test_programs_and_the_command_line_load_without_torch():
    code = "import sys, tiips_hf.cli; tiips_hf.Program.parse('Trim()', 'strings')(' a'); print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
