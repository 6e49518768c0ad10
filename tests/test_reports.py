"""Kinds of failure that users of similar tools have reported. The cases are kept outside the repository."""

import pytest

from tiips_hf.answers import answers
from tiips_hf.tables.filling import fill_cells
from tiips_hf.task_files import read_entries

CASES = [*(("text", number) for number in range(7)), ("lists", 0)]


@pytest.mark.parametrize(("name", "number"), CASES)
def test_the_answer_is_right_or_said_to_be_undecided(data, bundled, name, number):
    entry = list(read_entries((data / "real" / f"reports_{name}.jsonl").read_bytes()))[number]
    [found] = answers([entry], bundled)
    for row, prediction, other in zip(entry.held_out, found.predictions, found.other_answers, strict=True):
        assert prediction == row.output or other is not None
    if name == "text":
        filled = [(tuple(example["input"]), example["output"]) for example in entry.record["examples"]]
        rows = dict(enumerate([*((row.arguments, "") for row in entry.held_out), *filled]))
        filling = fill_cells(bundled(name), list("abc")[: len(filled[0][0])], "out", rows)
        for at, row in enumerate(entry.held_out):
            assert filling.answers.get(at) == row.output or filling.remaining[at].startswith("it could be")
