import pytest
import torch
from safetensors.torch import load_file

from tiips_hf.configuration_tiips import ROLES
from tiips_hf.training.lockstep import Job, train_in_lockstep
from tiips_hf.training.recipe import load_recipe
from tiips_hf.training.train import build_model, train


def test_models_in_lockstep_learn_what_trainer_teaches_each_alone(recipe_file, tmp_path):
    path = recipe_file(model={"dropout": 0.0}, warmup_steps=2, weight_decay=0.1, adam_epsilon=1e-4)
    jobs = [
        Job(load_recipe(path, split=split, seed=seed), tmp_path / split)
        for seed, split in enumerate(("length", "switch_order"))
    ]
    for role in ROLES:
        train_in_lockstep(jobs, role, workers=0)
    for recipe, output in jobs:
        assert train(recipe, output, minutes=0) == dict.fromkeys(ROLES, 0)
        train(recipe, tmp_path / f"alone-{recipe.seed}")
        together, alone = (load_file(run / "model.safetensors") for run in (output, tmp_path / f"alone-{recipe.seed}"))
        start = {f"{role}.{name}": w for role in ROLES for name, w in build_model(recipe, role).state_dict().items()}
        apart, moved = (
            torch.cat([(alone[name] - other[name]).flatten() for name in alone]).norm() for other in (together, start)
        )
        assert apart < 0.05 * moved  # Muon rounds to bfloat16


def test_a_recipe_that_lockstep_would_train_differently_is_refused(recipe_file, tmp_path):
    with pytest.raises(ValueError, match="needs muon"):
        train_in_lockstep([Job(load_recipe(recipe_file(muon=False)), tmp_path)], "synthesizer", workers=0)
