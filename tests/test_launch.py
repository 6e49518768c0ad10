"""`tiips train` in real processes: two at once, under `accelerate launch`, and killed."""

import json
import os
import socket
import subprocess
import sys
import time
from importlib.resources import files

import pytest
import torch
from accelerate.commands.config.config_args import load_config_from_file
from safetensors.torch import load_file

from tiips_hf.training.recipe import load_recipe
from tiips_hf.training.train import train

CONFIGS = files("tiips_hf.training") / "accelerate"
# Given to --import: notes which rows each process trains on.
SPY = """
import atexit, json, os
from pathlib import Path
from tiips_hf.dataset_builders.steps import SampledSteps

seen, read = [], SampledSteps.__getitem__
SampledSteps.__getitem__ = lambda self, index: seen.append(index) or read(self, index)
atexit.register(lambda: Path(f"rows-{os.environ['RANK']}.json").write_text(json.dumps(seen)))
"""


def run(folder, *command):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([sys.executable, "-m", *command], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-6000:]


def weights(folder):
    (checkpoint,) = (folder / "synthesizer").glob("checkpoint-*")
    return load_file(checkpoint / "model.safetensors")


def test_two_processes_match_one_with_the_doubled_batch(recipe_file, tmp_path):
    # Without dropout, whose masks depend on the process, and with SGD, which does not magnify rounding as Adam does.
    options = {"model": {"dropout": 0.0}, "muon": False, "optim": "sgd", "learning_rate": 0.5}
    train(load_recipe(recipe_file(per_device_train_batch_size=16, **options)), tmp_path / "one", ["synthesizer"])

    (tmp_path / "spy.py").write_text(SPY)
    recipe = recipe_file(per_device_train_batch_size=4, gradient_accumulation_steps=2, **options)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    launch = ["torch.distributed.run", "--nproc_per_node", "2", "--master_addr", "127.0.0.1", "--master_port", port]
    run(tmp_path, *launch, "-m", "tiips_hf.cli", "--import", "spy.py", "train", recipe, "--output", "two")

    assert json.loads((tmp_path / "two/synthesizer/recipe.json").read_text())["processes"] == 2
    first, second = (set(json.loads((tmp_path / f"rows-{rank}.json").read_text())) for rank in (0, 1))
    assert not first & second
    assert first | second >= set(range(5 * 16))
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), rtol=0, atol=1e-5)
    assert (tmp_path / "two/model.safetensors").exists()


def test_accelerate_launch_applies_mixed_precision(recipe_file, tmp_path):
    launch = ["accelerate.commands.launch", "--config_file", str(CONFIGS / "cpu.yaml"), "--mixed_precision", "bf16"]
    run(tmp_path, *launch, "-m", "tiips_hf.cli", "train", recipe_file(), "--output", "mixed", "--role", "synthesizer")
    train(load_recipe(recipe_file()), tmp_path / "full", ["synthesizer"])
    mixed, full = (weights(tmp_path / name)["head.weight"] for name in ("mixed", "full"))
    assert 1e-6 < (mixed - full).abs().mean() < 1e-2


@pytest.mark.parametrize(
    ("name", "kind"), [("cpu", "NO"), ("one_gpu", "NO"), ("multi_gpu", "MULTI_GPU"), ("tpu", "XLA")]
)
def test_accelerate_reads_each_config(name, kind):
    assert load_config_from_file(str(CONFIGS / f"{name}.yaml")).distributed_type == kind


def test_a_killed_run_resumes_to_the_same_weights(recipe_file, tmp_path):
    recipe, folder = recipe_file(max_steps=80, save_steps=4), tmp_path / "killed/synthesizer"
    command = [
        sys.executable,
        "-m",
        "tiips_hf.cli",
        "train",
        recipe,
        "--output",
        folder.parent,
        "--role",
        "synthesizer",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and {path.name for path in folder.glob("checkpoint-*")} <= {"checkpoint-4"}:
            time.sleep(0.001)
        process.kill()  # most likely in the middle of writing a checkpoint
    assert process.returncode < 0
    (folder / "checkpoint-76").mkdir()  # and here is one that was certainly cut short

    for name in ("killed", "whole"):
        train(load_recipe(recipe), tmp_path / name, ["synthesizer"])
    torch.testing.assert_close(weights(tmp_path / "killed"), weights(tmp_path / "whole"), rtol=0, atol=0)
