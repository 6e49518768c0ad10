"""Trains a recipe's two models with Trainer, within a wall-clock budget, resuming where it left off."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import reduce
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments, set_seed
from transformers.trainer_utils import get_last_checkpoint

from tiips_hf.configuration_tiips import ROLES
from tiips_hf.dataset_builders.steps import SampledSteps, StepCollator
from tiips_hf.modeling_tiips import MODEL_OF_ROLE, TiipsModel, TiipsPair
from tiips_hf.processing_tiips import TiipsProcessor
from tiips_hf.training.muon import Muon
from tiips_hf.training.recipe import Recipe


class WallClockBudget(TrainerCallback):
    """Saves and stops once the time is up. The schedule counts steps, so stopping changes nothing about the run."""

    def __init__(self, minutes: float) -> None:
        self.deadline = time.monotonic() + 60 * minutes

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        late = time.monotonic() > self.deadline
        if args.world_size > 1:  # all ranks must stop at the same step
            late = bool(reduce(torch.tensor(float(late), device=args.device), "sum"))
        if late:
            control.should_training_stop = control.should_save = True


def build_model(recipe: Recipe, role: str, init: str | None = None) -> TiipsModel:
    """A recipe's model, with seeded random weights or those of the pair saved at `init`."""
    processor = TiipsProcessor(recipe.domain, recipe.features)
    set_seed(recipe.seed)
    model = MODEL_OF_ROLE[role](processor.model_config(role, training_split=recipe.split, **recipe.models[role].model))
    if init is not None:
        start = getattr(TiipsPair.load(init), role)
        if {name: w.shape for name, w in start.named_parameters()} != {
            name: w.shape for name, w in model.named_parameters()
        }:
            raise ValueError(f"the {role} in {init} does not have the sizes that the recipe gives")
        if start.config.training_split != recipe.split:
            raise ValueError(
                f"{init} was trained on {start.config.training_split}, and the recipe is for {recipe.split}"
            )
        model.load_state_dict(start.state_dict())
    return model


def build_trainer(recipe: Recipe, role: str, folder: Path, init: str | None = None) -> Trainer:
    settings, processor = recipe.models[role], TiipsProcessor(recipe.domain, recipe.features)
    defaults: dict[str, Any] = {
        "save_total_limit": 1,
        "save_steps": 2000,
        "dataloader_pin_memory": torch.cuda.is_available(),
    }
    try:
        args = TrainingArguments(
            str(folder),
            seed=recipe.seed,
            train_sampling_strategy="sequential",
            remove_unused_columns=False,
            **defaults | settings.training,
        )
    except TypeError as error:
        raise ValueError(f"the recipe's {role} has a bad training setting: {error}") from None
    model = build_model(recipe, role, init).to(args.device)
    seed = f"{recipe.seed}/{role}"
    return Trainer(
        model,
        args,
        StepCollator(processor, role),
        SampledSteps(recipe.domain, recipe.split, seed, settings.final_target_share, settings.fewer_examples_share),
        processing_class=processor,
        optimizers=(Muon(model, args) if settings.muon else None, None),
    )


def _claim(folder: Path, run: dict[str, Any]) -> None:
    """Record which run a folder belongs to, so that it is never resumed with other settings."""
    record = folder / "recipe.json"
    if not record.exists():
        folder.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps(run, indent=2))
    elif json.loads(record.read_text()) != run:
        raise ValueError(f"{folder} holds a run with other settings; choose another output folder")


def _steps_done(folder: Path) -> int:
    checkpoint = get_last_checkpoint(folder) if folder.is_dir() else None
    return TrainerState.load_from_json(f"{checkpoint}/trainer_state.json").global_step if checkpoint else 0


def train(
    recipe: Recipe, output: Path, roles: Sequence[str] = ROLES, minutes: float | None = None, init: str | None = None
) -> dict[str, int]:
    """Train or resume each role for up to `minutes`, and return the steps that each has still to go.

    Once both roles have a checkpoint, `output` holds the pair, ready for the pipeline.
    """
    for role in roles:
        folder = output / role
        _claim(folder, asdict(recipe) | {"models": asdict(recipe.models[role]), "init": init})
        if _steps_done(folder) < recipe.models[role].training["max_steps"]:
            trainer = build_trainer(recipe, role, folder, init)
            if minutes is not None:
                trainer.add_callback(WallClockBudget(minutes))
            trainer.train(resume_from_checkpoint=get_last_checkpoint(folder))
    done = {role: _steps_done(output / role) for role in ROLES}
    if all(done.values()):
        models = (MODEL_OF_ROLE[role].from_pretrained(get_last_checkpoint(output / role)) for role in ROLES)
        TiipsPair.from_models(*models).save_pretrained(output)
        TiipsProcessor(recipe.domain, recipe.features).save_pretrained(output)
    return {role: recipe.models[role].training["max_steps"] - done[role] for role in ROLES}
