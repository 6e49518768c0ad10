"""Signals, full disks, closed pipes and damaged checkpoints: the user's files stay whole, and one message says why."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
import weakref
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from safetensors.torch import load_file
from transformers import AutoModel, pipeline

from tiips_hf import TiipsPair, TiipsPipeline, TiipsProcessor
from tiips_hf.cli import main
from tiips_hf.training.recipe import load_recipe
from tiips_hf.training.train import build_model, train

STORED = Path(__file__).parent / "stored"
RUN = [sys.executable, "-m", "tiips_hf.cli", "run", STORED / "program-1.json", "-"]
ROWS = b"Ada Lovelace,10/12/1815\n" * 200
TABLE = b"name,joined\n" + ROWS
ONE_TASK = ("--train-size", 1, "--validation-size", 0, "--test-size", 0)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def tiips(monkeypatch, capsys):
    """Gives the exit status and the messages of failure. An error that would show as a traceback is raised."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tiips", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        lines = capsys.readouterr().err.splitlines()
        return stop.value.code, "\n".join(line for line in lines if line.startswith(("error: ", "stopped ")))

    return run


@pytest.fixture
def checkpoint(tmp_path):
    return shutil.copytree(STORED / "checkpoint-1", tmp_path / "checkpoint")


@pytest.fixture
def tasks(tmp_path):
    (path := tmp_path / "tasks.jsonl").write_text(
        json.dumps({"examples": [{"input": [[2, 1, 3]], "output": [1, 2, 3]}]})
    )
    return path


@pytest.fixture
def half_trained(recipe_file, tmp_path):
    """The command that resumes a run, and the checkpoint from which it does."""
    recipe = recipe_file(max_steps=2)
    train(load_recipe(recipe), tmp_path / "run", minutes=0)
    return ("train", recipe, "--output", tmp_path / "run"), tmp_path / "run/synthesizer/checkpoint-1"


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


def edit(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_command_leaves_its_output_file_as_it_was(tmp_path, number):
    (output := tmp_path / "out.csv").write_text("old")
    with subprocess.Popen([*RUN, "-o", output], bufsize=0, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(TABLE)
        while not list(tmp_path.glob(".*/out.csv")):  # the table has no end, so the draft is never finished
            process.stdin.write(ROWS)
        process.send_signal(number)
        message = process.stderr.read()
    assert output.read_text() == "old"
    if number == signal.SIGTERM:
        assert (process.returncode, message, list(tmp_path.iterdir())) == (143, b"stopped by SIGTERM\n", [output])


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.parametrize("command", ["solve", "evaluate", "fill", "dataset", "train"])
def test_a_signal_stops_a_command_at_work(tiips, tasks, request, tmp_path, monkeypatch, command, number, status):
    (table := tmp_path / "table.csv").write_text("name,last\nAda Lovelace,Lovelace\nBo Li,\n")
    dataset = shutil.copytree(STORED / "dataset-1", tmp_path / "dataset")
    arguments = {
        "fill": (table, "--column", "last", "--output", table),
        "dataset": (dataset, "lists-length", *ONE_TASK),
    }
    if command == "train":
        arguments[command] = request.getfixturevalue("half_trained")[0][1:]
    for work in ("tiips_hf.solver.Solver.solve", "datasets.Dataset.to_parquet", "transformers.Trainer.training_step"):
        monkeypatch.setattr(work, lambda *_: signal.raise_signal(number))
    monkeypatch.setattr(signal, "getsignal", lambda _: signal.SIG_DFL)  # a background job inherits SIG_IGN
    before = contents(tmp_path)
    assert tiips(command, *arguments.get(command, [tasks])) == (status, f"stopped by {number.name}")
    assert contents(tmp_path) == before


def test_a_closed_pipe_gets_one_message():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        done = subprocess.run(RUN, input=TABLE, stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"stopped, because the reader of the output has closed it\n")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_gets_one_message():
    with open("/dev/full", "wb") as full:
        done = subprocess.run(RUN, input=TABLE[:60], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"error: [Errno 28] No space left on device\n")


def turn_ctrl_c_into_another_error():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise SystemError from None


def lose_ctrl_c_in_a_finalizer():
    weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
    for _ in range(3_000):
        time.sleep(0.01)


@pytest.mark.parametrize("library", [turn_ctrl_c_into_another_error, lose_ctrl_c_in_a_finalizer])
def test_ctrl_c_stops_a_command_whatever_a_library_does_with_it(tiips, tmp_path, monkeypatch, library):
    before = contents(folder := shutil.copytree(STORED / "dataset-1", tmp_path / "tasks"))
    monkeypatch.setattr(Dataset, "to_parquet", lambda rows, path: (path.write_text("half"), library()))
    monkeypatch.setattr(signal, "getsignal", lambda _: signal.SIG_DFL)  # a background job inherits SIG_IGN
    assert tiips("dataset", folder, "lists-length", *ONE_TASK) == (130, "stopped by SIGINT")
    assert contents(folder) == before


@pytest.mark.parametrize(("size", "message"), [(20_000, "File too large"), (100, "cannot sample lists-length")])
def test_a_full_disk_keeps_a_dataset_and_its_card(tiips, tmp_path, size, message):
    folder = shutil.copytree(STORED / "dataset-1", tmp_path / "tasks")
    (folder / "README.md").write_text((folder / "README.md").read_text() + "My notes. " * 3_000)
    before = contents(folder)
    with files_of_at_most(size):
        status, said = tiips("dataset", folder, "lists-length", "--seed", 1, *ONE_TASK)
    assert (status, contents(folder)) == (2, before)
    assert message in said


@pytest.mark.parametrize(("part", "size"), [(None, 20_000), ("model", 20_000), ("processor", 1_000)])
def test_a_failed_save_keeps_the_old_checkpoint(bundled, checkpoint, part, size):
    before, new = contents(checkpoint), getattr(bundled("lists"), part) if part else bundled("lists")
    with files_of_at_most(size), pytest.raises(OSError, match="File too large"):
        new.save_pretrained(checkpoint)
    assert contents(checkpoint) == before


def test_saving_in_place_of_a_file_is_an_error(bundled, tasks):
    with pytest.raises(FileExistsError):
        bundled("lists").model.save_pretrained(tasks)


@pytest.mark.parametrize("damage", [cut, Path.unlink])
@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "processor_config.json"])
def test_a_damaged_checkpoint_is_named(tiips, tasks, checkpoint, file, damage):
    damage(checkpoint / file)
    status, said = tiips("solve", tasks, "--model", checkpoint)
    assert (status, said[:7], str(checkpoint) in said) == (2, "error: ", True)


@pytest.mark.parametrize("content", ["[1]", "null", '{"model_type": "tiips-pair", "synthesizer": [1]}'])
@pytest.mark.parametrize("file", ["config.json", "processor_config.json"])
def test_settings_of_another_shape_are_refused(checkpoint, file, content):
    (checkpoint / file).write_text(content)
    with pytest.raises(ValueError, match=file):
        TiipsPipeline.from_pretrained(checkpoint)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"hidden_size": 8}, "not of the size that config.json gives"),
        ({"hidden_size": "4"}, "config.json or as given: Field 'hidden_size'"),
        ({"num_attention_heads": 0}, "num_attention_heads must be positive"),
        ({"attn_implementation": "eager"}, "sets attn_implementation"),
    ],
)
def test_a_faulty_config_is_refused(checkpoint, setting, message):
    path = checkpoint / "config.json"
    edit(path, synthesizer=json.loads(path.read_text())["synthesizer"] | setting)
    with pytest.raises(ValueError, match=message):
        TiipsPair.from_pretrained(checkpoint)


def test_a_damaged_run_is_named_and_nothing_of_it_deleted(tiips, half_trained):
    command, checkpoint = half_trained
    files = (
        "optimizer.pt",
        "scheduler.pt",
        "rng_state.pth",
        "model.safetensors",
        "trainer_state.json",
        "../recipe.json",
    )
    (checkpoint.parents[1] / "config.json").unlink()  # the pair alone would stop some of these
    for damage, file in [*((cut, file) for file in files), (Path.unlink, "optimizer.pt")]:
        whole = (checkpoint / file).read_bytes()
        damage(checkpoint / file)
        before = contents(checkpoint.parent)
        status, said = tiips(*command)
        assert (status, str(checkpoint.parent) in said, contents(checkpoint.parent)) == (2, True, before), file
        (checkpoint / file).write_bytes(whole)


def test_a_run_goes_on_after_a_full_disk(tiips, half_trained):
    command, checkpoint = half_trained
    pair = checkpoint.parents[1] / "model.safetensors"
    before = pair.read_bytes()
    for file, message in (("model.safetensors", "cannot write the weights"), ("optimizer.pt", "is the disk full?")):
        with files_of_at_most((checkpoint / file).stat().st_size - 1_000):
            status, said = tiips(*command)
        assert message in said
        assert (status, pair.read_bytes()) == (2, before)
    assert tiips(*command)[0] == 0
    assert pair.read_bytes() != before


class Marker:
    """Makes a folder if it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_resuming_runs_no_code_from_the_optimizer_state(tiips, half_trained, tmp_path):
    command, checkpoint = half_trained
    torch.save(Marker(tmp_path / "ran"), checkpoint / "optimizer.pt")
    assert "holds more than tensors and numbers" in tiips(*command)[1]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("route", ["pytorch_model.bin", "adapter_model.bin", "shard.bin"])
def test_pickled_weights_are_never_opened(checkpoint, recipe_file, monkeypatch, route):
    weights = load_file(checkpoint / "model.safetensors")
    torch.save(weights, checkpoint / route)
    if route == "adapter_model.bin":
        edit(checkpoint / "config.json", transformers_weights=route)
    else:
        (checkpoint / "model.safetensors").unlink()
    if route == "shard.bin":
        index = {"metadata": {}, "weight_map": dict.fromkeys(weights, route)}
        (checkpoint / "model.safetensors.index.json").write_text(json.dumps(index))
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("it was unpickled"))
    recipe = load_recipe(recipe_file())
    for load in (
        TiipsPipeline.from_pretrained,
        AutoModel.from_pretrained,
        lambda init: build_model(recipe, "synthesizer", init),
    ):
        with pytest.raises((OSError, ValueError), match=r"never loaded|code or pickles"):
            load(str(checkpoint))


def test_safetensors_in_shards_load(checkpoint, tmp_path):
    pair = TiipsPair.from_pretrained(checkpoint)
    pair.save_pretrained(tmp_path / "shards", max_shard_size="10KB")
    assert len(list(tmp_path.glob("shards/*.safetensors"))) > 1
    torch.testing.assert_close(TiipsPair.from_pretrained(tmp_path / "shards").state_dict(), pair.state_dict())


def test_code_and_models_that_a_checkpoint_names_are_not_loaded(checkpoint, tmp_path):
    (checkpoint / "own.py").write_text(f"import os\nos.mkdir({str(tmp_path / 'ran')!r})")
    auto_map = dict.fromkeys(("AutoConfig", "AutoModel", "AutoProcessor"), "own.Own")
    edit(checkpoint / "config.json", auto_map=auto_map)
    edit(checkpoint / "processor_config.json", auto_map=auto_map)
    for pipe in (TiipsPipeline.from_pretrained(checkpoint), pipeline("program-synthesis", str(checkpoint))):
        assert (type(pipe.model), type(pipe.processor)) == (TiipsPair, TiipsProcessor)
    other = {"audio_tokenizer_class": "AutoModel", "audio_tokenizer_name_or_path": str(tmp_path)}
    edit(checkpoint / "processor_config.json", audio_tokenizer=other)
    assert TiipsProcessor.from_pretrained(checkpoint).domain == "lists"
    assert not (tmp_path / "ran").exists()
