from functools import cache
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from tiips_hf import TiipsPair, TiipsPairConfig, TiipsPipeline, TiipsProcessor, get_domain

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
        configs = {role: processor.model_config(role, **TINY | sizes) for role in ("synthesizer", "subgoal_model")}
        return TiipsPair(TiipsPairConfig(**configs)).eval(), processor

    return build
