"""Trains a recipe's two models with Trainer, within a wall-clock budget, resuming where it left off."""

import json
import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, fields, replace
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from accelerate.utils import reduce
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments, set_seed
from transformers.trainer_pt_utils import safe_globals
from transformers.utils import is_torch_xla_available

from tiips_hf.configuration_tiips import ROLES
from tiips_hf.dataset_builders.collator import StepCollator
from tiips_hf.files import updating
from tiips_hf.modeling_tiips import MODEL_OF_ROLE, TiipsModel, TiipsPair
from tiips_hf.training.muon import Muon, cpu_has_bfloat16
from tiips_hf.training.recipe import ModelRecipe, Recipe

START_OVER = "restore it, or delete its checkpoint to train without it"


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


class ProcessorTime(TrainerCallback):
    """Notes in each checkpoint the processor time that the run has taken, over all its sittings."""

    def on_train_begin(self, args: TrainingArguments, state: TrainerState, *_: Any, **kwargs: Any) -> None:
        self.origin = time.process_time() - 60 * _minutes(state)

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if control.should_save:
            minutes = round((time.process_time() - self.origin) / 60, 2)
            state.log_history.append({"step": state.global_step, "processor_minutes": minutes})


def _minutes(state: TrainerState) -> float:
    return max((entry.get("processor_minutes", 0.0) for entry in state.log_history), default=0.0)


def processor_minutes(folder: Path) -> float:
    """What the model in a role's folder has cost so far."""
    return _minutes(TrainerState.load_from_json(f"{_latest(folder)[1]}/trainer_state.json"))


def build_model(recipe: Recipe, role: str, init: str | None = None) -> TiipsModel:
    """A recipe's model, with seeded random weights or those of the pair saved at `init`."""
    processor = recipe.processor()
    set_seed(recipe.seed)
    model = MODEL_OF_ROLE[role](processor.model_config(role, training_split=recipe.split, **recipe.models[role].model))
    if init is not None:
        start = getattr(TiipsPair.from_pretrained(init), role)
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


def _arguments(recipe: Recipe, role: str, folder: Path) -> TrainingArguments:
    defaults: dict[str, Any] = {
        "save_total_limit": 1,
        "save_steps": 2000,
        "dataloader_pin_memory": torch.cuda.is_available(),
        # Without this, the processes of a launch on CPUs would each train alone.
        "use_cpu": not torch.accelerator.is_available() and not is_torch_xla_available(),
        "ddp_find_unused_parameters": False,
    }
    settings = defaults | recipe.models[role].training
    if settings["use_cpu"] and not cpu_has_bfloat16():
        settings.pop("bf16", None)
    try:
        return TrainingArguments(
            str(folder),
            seed=recipe.seed,
            train_sampling_strategy="sequential",
            remove_unused_columns=False,
            **settings,
        )
    except TypeError as error:
        raise ValueError(f"the recipe's {role} has a bad training setting: {error}") from None


def build_trainer(recipe: Recipe, role: str, folder: Path, init: str | None = None) -> Trainer:
    settings, processor = recipe.models[role], recipe.processor()
    args = _arguments(recipe, role, folder)
    model = build_model(recipe, role, init).to(args.device)
    return Trainer(
        model,
        args,
        StepCollator(processor, role),
        recipe.rows(role),
        processing_class=processor,
        optimizers=(Muon(model, args) if settings.muon else None, None),
    )


def _checkpoints(folder: Path) -> dict[Path, int]:
    """Each checkpoint's step; 0 if a kill or a full disk cut it short. Trainer writes its state last."""
    steps = {path: 0 for path in folder.glob("checkpoint-*") if re.fullmatch(r"checkpoint-\d+", path.name)}
    for checkpoint in steps:
        with suppress(FileNotFoundError, json.JSONDecodeError):
            steps[checkpoint] = json.loads((checkpoint / "trainer_state.json").read_text())["global_step"]
    return steps


def _latest(folder: Path) -> tuple[int, str | None]:
    return max(((step, str(path)) for path, step in _checkpoints(folder).items() if step), default=(0, None))


def _check_resumable(checkpoint: Path, role: str, args: TrainingArguments) -> None:
    """Trainer would pass over a missing file without a word, and unpickle weights that are not safetensors."""
    MODEL_OF_ROLE[role].from_pretrained(checkpoint)
    for name in () if args.save_only_model else ("optimizer.pt", "scheduler.pt"):
        if not (checkpoint / name).exists():
            raise ValueError(f"{checkpoint / name} is missing; {START_OVER}")
    for path in (*checkpoint.glob("*.pt"), *checkpoint.glob("*.pth")):
        try:
            with safe_globals():
                torch.load(path, map_location="cpu", weights_only=True)
        except (RuntimeError, OSError, EOFError, UnpicklingError):
            raise ValueError(f"{path} is damaged, or holds more than tensors and numbers; {START_OVER}") from None


def _same_run(record: Path, run: dict[str, Any]) -> bool:
    """Settings that a stored run does not name have their defaults."""
    try:
        stored = json.loads(record.read_bytes())
        models = {role: ModelRecipe(**model) for role, model in stored["models"].items()}
        recipe = Recipe(**{entry.name: stored[entry.name] for entry in fields(Recipe) if entry.name in stored})
    except (ValueError, TypeError, KeyError) as error:
        raise ValueError(f"{record} is damaged, or from a later release ({error})") from None
    return stored | asdict(replace(recipe, models=models)) == run


def _claim(output: Path, role: str, run: dict[str, Any]) -> None:
    """Tie a folder to one run, so that no other run resumes or overwrites it, and clear its broken checkpoints."""
    if (output / "config.json").exists() and not all(_latest(output / each)[0] for each in ROLES):
        raise ValueError(f"{output} holds a model that this run would overwrite; choose another output folder")
    for each in ROLES:
        record = output / each / "recipe.json"
        if _checkpoints(output / each) and not (record.exists() and _same_run(record, run)):
            raise ValueError(f"{output} holds a run with other settings; choose another output folder")
    folder = output / role
    if not _checkpoints(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "recipe.json").write_text(json.dumps(run, indent=2))
    # Such a checkpoint has whole weights, and they may be the only ones of a long run.
    if not _latest(folder)[0] and (state := next(folder.glob("checkpoint-[0-9]*/trainer_state.json"), None)):
        raise ValueError(f"{state} is damaged; {START_OVER}")
    for checkpoint, step in _checkpoints(folder).items():
        if not step:
            shutil.rmtree(checkpoint)


def train(
    recipe: Recipe, output: Path, roles: Sequence[str] = ROLES, minutes: float | None = None, init: str | None = None
) -> dict[str, int]:
    """Train or resume each role for up to `minutes`, and return the steps that each has still to go.

    Once both roles have a checkpoint, `output` holds the pair, ready for the pipeline.
    """
    run = asdict(recipe) | {"init": init}
    for role in roles:
        folder = output / role
        args = _arguments(recipe, role, folder)
        with args.main_process_first(local=False):
            if args.process_index == 0:
                _claim(output, role, run | {"processes": args.world_size})
        step, checkpoint = _latest(folder)
        if step < args.max_steps:
            if checkpoint:
                _check_resumable(Path(checkpoint), role, args)
            trainer = build_trainer(recipe, role, folder, init)
            if minutes is not None:
                trainer.add_callback(WallClockBudget(minutes))
            trainer.add_callback(ProcessorTime())
            try:
                trainer.train(resume_from_checkpoint=checkpoint)
            except RuntimeError as error:
                if trainer.control.should_save:  # this is how torch.save reports a full disk
                    raise OSError(f"cannot write a checkpoint in {folder}; is the disk full? ({error})") from None
                raise
            trainer.accelerator.wait_for_everyone()
    latest = {role: _latest(output / role) for role in ROLES}
    if args.process_index == 0 and all(step for step, _ in latest.values()):
        models = (MODEL_OF_ROLE[role].from_pretrained(str(checkpoint)) for role, (_, checkpoint) in latest.items())
        with updating(output) as draft:
            TiipsPair.from_models(*models).save_pretrained(draft)
            recipe.processor().save_pretrained(draft)
    return {role: recipe.models[role].training["max_steps"] - step for role, (step, _) in latest.items()}
