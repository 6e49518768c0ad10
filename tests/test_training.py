import math
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from tiips_hf import StepCollator, TiipsPair, TiipsPipeline, TiipsProcessor
from tiips_hf.bundled import BUNDLED
from tiips_hf.configuration_tiips import ROLES
from tiips_hf.dataset_builders.steps import SampledSteps
from tiips_hf.training.recipe import load_recipe
from tiips_hf.training.train import build_model, build_trainer, train


@pytest.mark.parametrize(
    ("name", "role", "parameters"),
    [
        ("strings", "subgoal_model", 25_342_935),
        ("strings", "synthesizer", 25_577_660),
        ("lists", "subgoal_model", 25_444_377),
        ("lists", "synthesizer", 25_444_377),
    ],
)
def test_paper_recipe_has_the_papers_size_and_takes_a_step(name, role, parameters, tmp_path):
    recipe = load_recipe("paper", domain=name)
    recipe.models[role].training |= {"max_steps": 1, "warmup_steps": 0, "lr_scheduler_type": "constant"}
    recipe.models[role].training |= {"per_device_train_batch_size": 2, "save_strategy": "no"}
    trainer = build_trainer(recipe, role, tmp_path)
    assert trainer.model.num_parameters() == parameters
    before = trainer.model.encoder.embedding.weight.clone()
    assert math.isfinite(trainer.train().training_loss)
    assert not torch.equal(before, trainer.model.encoder.embedding.weight)


@pytest.mark.parametrize("muon", [True, False])
def test_a_run_stopped_by_its_budget_resumes_to_the_same_weights(recipe_file, muon, tmp_path):
    recipe = load_recipe(recipe_file(muon=muon))
    assert train(recipe, tmp_path / "whole") == dict.fromkeys(ROLES, 0)
    assert train(recipe, tmp_path / "parts", minutes=0) == dict.fromkeys(ROLES, 4)
    assert train(recipe, tmp_path / "parts", minutes=0) == dict.fromkeys(ROLES, 3)
    assert train(recipe, tmp_path / "parts") == dict.fromkeys(ROLES, 0)
    whole, parts = (load_file(tmp_path / run / "model.safetensors") for run in ("whole", "parts"))
    torch.testing.assert_close(whole, parts, rtol=0, atol=0)

    pipe = TiipsPipeline.from_pretrained(tmp_path / "parts")
    assert pipe.model.config.synthesizer.training_split == "length"
    assert pipe([([2, 1], [1, 2]), ([1, 3, 2], [1, 2, 3])]).program([9, 4, 5]) == [4, 5, 9]


@pytest.mark.parametrize("native", [True, False])
def test_a_recipe_gets_bfloat16_only_on_a_processor_that_has_it(recipe_file, native, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True, "avx512_bf16": native})
    recipe = load_recipe(recipe_file(bf16=True, use_cpu=True))
    assert build_trainer(recipe, "synthesizer", tmp_path).args.bf16 == native


def test_training_lowers_the_loss(recipe_file, tmp_path):
    trainer = build_trainer(load_recipe(recipe_file(max_steps=60, logging_steps=10)), "synthesizer", tmp_path)
    trainer.train()
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    assert losses[-1] < 0.6 * losses[0]


def test_a_folder_is_not_resumed_with_other_settings(recipe_file, tmp_path):
    train(load_recipe(recipe_file(max_steps=1)), tmp_path / "run", ["synthesizer"])
    with pytest.raises(ValueError, match="other settings"):
        train(load_recipe(recipe_file(max_steps=1), seed=4), tmp_path / "run")


def test_training_never_overwrites_or_mixes_other_work(recipe_file, tmp_path):
    recipe, run = load_recipe(recipe_file(max_steps=1)), tmp_path / "run"
    train(recipe, run, ["synthesizer"])
    with pytest.raises(ValueError, match="other settings"):
        train(load_recipe(recipe_file(max_steps=1), split="in_distribution"), run, ["subgoal_model"])
    (run / "synthesizer/checkpoint-best").mkdir()
    train(recipe, run)
    assert (run / "synthesizer/checkpoint-best").exists()
    for checkpoint in run.glob("*/checkpoint-*"):
        shutil.rmtree(checkpoint)
    with pytest.raises(ValueError, match="would overwrite"):
        train(recipe, run)


def test_a_row_depends_only_on_the_seed_and_its_index(domain):
    indices = [700, 3, 10**8, 4]
    one, again, other = (SampledSteps(domain.name, "length", seed, 0.5) for seed in (0, 0, 1))
    assert [one[index] for index in indices] == [again[index] for index in reversed(indices)][::-1]
    assert one[3] != other[3]


@pytest.mark.parametrize(("share", "guided"), [(0.0, {True}), (0.5, {True, False}), (1.0, {False})])
def test_the_share_of_final_targets_is_a_setting(domain, share, guided):
    steps = SampledSteps(domain.name, "length", 0, share)
    rows = [steps[index] for index in range(100)]
    assert {row.guided for row in rows} == guided
    processor = TiipsProcessor(domain.name, features=False)
    shown = StepCollator(processor, "synthesizer")(rows)["goal_ids"][:, 0].tolist()
    goals = [domain.encode_value((row.subgoal if row.guided else row.target)[0]) for row in rows]
    assert [list(filter(None, ids)) for ids in shown] == goals


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_models_are_the_ones_that_their_recipes_build(name):
    pair = TiipsPair.from_pretrained(BUNDLED[name])
    for role in ROLES:
        built = build_model(load_recipe(name), role, init=BUNDLED[name])
        assert torch.equal(built.head.weight, getattr(pair, role).head.weight)


def test_a_faulty_recipe_is_refused_by_name(recipe_file, tmp_path):
    with pytest.raises(ValueError, match="unknown model setting 'hiden_size'"):
        load_recipe(recipe_file(model={"hiden_size": 8}))
    with pytest.raises(ValueError, match="learning_rat"):
        train(load_recipe(recipe_file(learning_rat=1.0)), tmp_path / "run")
    with pytest.raises(ValueError, match="unknown split 'short'"):
        load_recipe("paper", split="short")
    with pytest.raises(ValueError, match="neither a file nor a bundled recipe"):
        load_recipe("nothing")
    with pytest.raises(ValueError, match="hidden_size"):
        load_recipe(recipe_file(model={"hidden_size": "wide"}))
    with pytest.raises(ValueError, match="needs max_steps"):
        load_recipe(recipe_file(max_steps=0))
    (path := Path(recipe_file())).write_text(path.read_text() + "per_domain: {lists: {synthesizer: {hiden_size: 8}}}")
    with pytest.raises(ValueError, match="unknown model setting 'hiden_size'"):
        load_recipe(str(path))


def test_a_rate_may_be_written_without_a_point(recipe_file):
    (path := Path(recipe_file())).write_text(path.read_text().replace("0.01", "1e-3"))
    assert load_recipe(str(path)).models["synthesizer"].training["learning_rate"] == 0.001
