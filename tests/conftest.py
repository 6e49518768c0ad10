import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from threading import Thread

import pytest
import torch
import yaml
from hypothesis import settings
from stand_in_hub import TOKEN, StandInHub

from tiips_hf import TiipsPair, TiipsPairConfig, TiipsPipeline, TiipsProcessor, get_domain
from tiips_hf.configuration_tiips import ROLES

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")

TINY = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_state_layers": 1,
    "num_goal_layers": 1,
    "num_hidden_layers": 2,
    "feature_size": 8,
    "dropout": 0.0,
}


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="a folder with conformance/, benchmark/ and exedec_release/")


@pytest.fixture(scope="session")
def data(request):
    return request.config.getoption("--data") or pytest.skip("needs --data")


@pytest.fixture(params=["lists", "strings"])
def domain(request):
    return get_domain(request.param)


@pytest.fixture(scope="session")
def bundled():
    return cache(lambda name: TiipsPipeline.from_pretrained(f"tiips-{name}", device="cpu"))


@pytest.fixture(scope="session")
def tiny_pair():
    def build(name, features=True, **sizes):
        torch.manual_seed(0)
        processor = TiipsProcessor(name, features)
        configs = {role: processor.model_config(role, **TINY | sizes) for role in ROLES}
        return TiipsPair(TiipsPairConfig(**configs)).eval(), processor

    return build


@pytest.fixture
def hub():
    with StandInHub() as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


# Stops the two requests that `load_dataset` makes to other hosts than the endpoint, and refuses any that remain.
LOOPBACK_ONLY = """
import sys, datasets.config
datasets.config.USE_PARQUET_EXPORT = False
def loopback_only(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise RuntimeError(f"a test tried to reach {arguments[0]}")
sys.addaudithook(loopback_only)
"""


@pytest.fixture
def python(hub, tmp_path):
    """Runs code in a new process, since the client reads its endpoint on import. Its Hub is the stand-in."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hf"), "HF_TOKEN": TOKEN, "NO_PROXY": "127.0.0.1"}
    environment |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}

    def run(code):
        (tmp_path / "script.py").write_text(LOOPBACK_ONLY + code)
        done = subprocess.run(
            [sys.executable, "script.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-4000:]
        return done.stdout

    return run


@pytest.fixture
def recipe_file(tmp_path):
    def write(model=(), muon=True, **training):
        training = {"max_steps": 5, "per_device_train_batch_size": 8, "learning_rate": 0.01} | training
        role = {"model": TINY | {"dropout": 0.1} | dict(model), "training": training, "muon": muon}
        path = tmp_path / "recipe.yaml"
        path.write_text(
            yaml.safe_dump(
                {"domain": "lists", "split": "length", "features": True, "seed": 3} | dict.fromkeys(ROLES, role)
            )
        )
        return str(path)

    return write
