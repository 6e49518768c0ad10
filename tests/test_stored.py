"""What version 1 wrote must keep opening, and keep its meaning. The files in stored/ are never written again."""

import shutil
from pathlib import Path

import datasets
import pytest
import torch

from tiips_hf import ColumnProgram, Program, StepCollator, Task, TiipsPair, TiipsPipeline, TiipsProcessor
from tiips_hf.dataset_builders.export import write_sampled
from tiips_hf.dataset_builders.steps import StepRow
from tiips_hf.dsl import EOS, Query
from tiips_hf.metrics import score

STORED = Path(__file__).parent / "stored"
SIZES = {"train_size": 1, "validation_size": 0, "test_size": 0}


def load_rows(folder, name, cache):
    return list(datasets.load_dataset(str(folder), name, split="train", cache_dir=str(cache)))


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)


@pytest.mark.parametrize(
    ("role", "expected"),
    [("synthesizer", [0.14798, 0.08113, -0.05958, 0.00055]), ("subgoal_model", [0.33779, 0.28887, -0.1692, 0.22329])],
)
def test_a_stored_checkpoint_gives_the_logits_it_gave(role, expected):
    pipe = TiipsPipeline.from_pretrained(STORED / "checkpoint-1", device="cpu")
    task = Task.read([((2, [3, -1, 2]), [3, -1]), ((1, [5, 9, 0, 4]), [5])])
    inputs = pipe.processor([Query(pipe.processor.language.start(task.inputs), task.targets)], [(9, 3, 60, EOS)])
    logits = getattr(pipe.model, role)(**inputs).logits
    assert logits[0, :4, 20].tolist() == pytest.approx(expected, abs=1e-4)
    assert pipe.model.config.training_splits == {"length"}


def test_a_stored_program_gives_the_answer_it_gave():
    saved = ColumnProgram.load(STORED / "program-1.json")
    assert (saved.columns, saved.output_column) == (("name", "joined"), "badge")
    assert saved.program("Ada Lovelace", "10/12/1815") == "Lovelace, A. (Dec 1815)"


def test_a_stored_dataset_holds_a_task_and_its_steps(tmp_path):
    (task,) = load_rows(STORED / "dataset-1", "lists-length", tmp_path)
    program = Program.parse(task["program"], "lists")
    assert task["program"] == "x0 = INPUT | x1 = INPUT | x2 = Filter (%2==0) x0 | x3 = Map (*(-1)) x2 | x4 = Sum x3"
    assert score(program, task).fit
    steps = load_rows(STORED / "dataset-1", "lists-length-steps", tmp_path)
    trace = TiipsProcessor("lists").language.trace(program.steps, Task.read(task).inputs)
    rows = list(map(StepRow.from_record, steps))
    assert [(row.step, row.subgoal) for row in rows] == list(zip(trace.steps, trace.results, strict=True))
    labels = StepCollator(TiipsProcessor("lists"), "synthesizer")(steps)["labels"]
    assert torch.equal(labels[:, 0], torch.tensor([step[0] for step in program.steps]))


def test_a_stored_dataset_can_be_added_to(tmp_path):
    folder = shutil.copytree(STORED / "dataset-1", tmp_path / "tasks")
    write_sampled(folder, ["strings-length"], **SIZES)
    assert len(load_rows(folder, "strings-length", tmp_path)) == len(load_rows(folder, "lists-length", tmp_path)) == 1


@pytest.mark.parametrize(
    ("file", "old", "new", "read"),
    [
        ("checkpoint-1/config.json", 'version": 1', 'version": 2', lambda path: TiipsPair.from_pretrained(path.parent)),
        ("checkpoint-1/config.json", "{", '{"format_version": 2,', lambda path: TiipsPair.from_pretrained(path.parent)),
        ("program-1.json", 'version": 1', 'version": 2', ColumnProgram.load),
        ("dataset-1/README.md", "version: 1", "version: 2", lambda path: write_sampled(path.parent, ["lists-length"])),
    ],
    ids=["model", "pair", "program", "dataset"],
)
def test_a_later_version_is_refused(tmp_path, file, old, new, read):
    path = shutil.copytree(STORED, tmp_path / "stored") / file
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match="has format version 2; this release reads 1"):
        read(path)
