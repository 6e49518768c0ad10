"""The paper's experiment: a pair of models per domain, split and seed, each scored on that split's test side.

A run is finished once its result file holds every method, so checkpoints need not be kept.
"""

import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from filelock import FileLock, Timeout
from tqdm import tqdm

from tiips_hf.answers import answers
from tiips_hf.configuration_tiips import ROLES
from tiips_hf.domains.splits import SPLITS, check_training_split
from tiips_hf.files import replacing
from tiips_hf.pipeline import TiipsPipeline
from tiips_hf.search import STRATEGIES
from tiips_hf.task_files import EXEDEC_FILES, Entry, read_test_set, spread
from tiips_hf.training.recipe import Recipe, load_recipe
from tiips_hf.training.train import processor_minutes, train

MAIN, CONTROL = "main", "control"
ABLATED_DOMAIN, ABLATED_SPLIT = "lists", "switch_order"
ABLATION_SHARE = 0.25  # of the training steps; the ablations have a control of their own
ABLATION_TASKS = 500
GENERATE = [("generate", strategy) for strategy in STRATEGIES]
METHODS = [*GENERATE, *(("rank", strategy) for strategy in STRATEGIES), ("exhaustive", "none")]

ABLATED_METHODS = [("generate", "tiips"), ("generate", "baseline")]

Row = dict[str, Any]


class Ablation(NamedTuple):
    """One departure from the paper's protocol, undone."""

    recipe: dict[str, Any]
    models: dict[str, dict[str, Any]]
    settings: dict[str, Any]


ABLATIONS = {
    CONTROL: Ablation({}, {}, {}),
    "no_masks": Ablation({}, {}, {"masks": False}),
    "no_final_targets": Ablation({}, {"synthesizer": {"final_target_share": 0.0}}, {}),
    "no_features": Ablation({"features": False}, {}, {}),
    "no_later_steps": Ablation({}, {role: {"later_step_share": 0.0} for role in ROLES}, {}),
    "no_excerpts": Ablation({}, {role: {"excerpt_share": 0.0} for role in ROLES}, {}),
    "history_shown": Ablation({"history": True}, {}, {}),
}


def _chosen(recipe: Any) -> dict[str, Any]:
    """The settings that are not at their defaults, so that a new setting leaves finished runs valid."""
    return {each.name: value for each in fields(recipe) if (value := getattr(recipe, each.name)) != each.default}


@dataclass
class Run:
    recipe: Recipe
    variant: str = MAIN
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        name = f"{self.recipe.domain}-{self.recipe.split}-{self.recipe.seed}"
        return name if self.variant == MAIN else f"{name}-{self.variant}"

    @property
    def methods(self) -> list[tuple[str, str]]:
        return METHODS if self.variant == MAIN else ABLATED_METHODS

    @property
    def digest(self) -> str:
        """Names the recipe, so that runs which differ only in their search share one pair."""
        return hashlib.sha256(json.dumps(self.recipe, default=_chosen, sort_keys=True).encode()).hexdigest()[:12]

    def without(self, variant: str) -> "Run":
        changes, per_model, settings = ABLATIONS[variant]
        models = {}
        for role, model in self.recipe.models.items():
            training = model.training | {"max_steps": ceil(ABLATION_SHARE * model.training["max_steps"])}
            models[role] = replace(model, training=training, **per_model.get(role, {}))
        return Run(replace(self.recipe, models=models, **changes), variant, settings)


def plan(seeds: dict[str, int], recipes: dict[str, str]) -> list[Run]:
    """All runs, in the order that completes a table soonest: by seed, with the ablations after their own run."""
    runs: list[Run] = []
    for seed in range(max(seeds.values())):
        for domain in (domain for domain, count in seeds.items() if seed < count):
            by_split = {
                split: Run(load_recipe(recipes[domain], domain=domain, split=split, seed=seed))
                for split in (*SPLITS[1:], SPLITS[0])
            }
            runs += by_split.values()
            if (domain, seed) == (ABLATED_DOMAIN, 0):
                runs += map(by_split[ABLATED_SPLIT].without, ABLATIONS)
    return runs


def read_tasks(data: Path, run: Run, limit: int | None) -> list[Entry]:
    recipe = run.recipe
    paths = data / recipe.domain / f"{recipe.split}.jsonl", data / EXEDEC_FILES[f"{recipe.domain}-{recipe.split}"]
    if not (path := next(filter(Path.is_file, paths), None)):
        raise ValueError(f"found neither {paths[0]} nor {paths[1]}")
    return spread(spread(read_test_set(path), limit), None if run.variant == MAIN else ABLATION_TASKS)


def _score_tasks(
    pipe: TiipsPipeline, entries: Sequence[Entry], known: dict[int, Row], **settings: Any
) -> Iterator[Row]:
    input_sets: dict[str, int] = {}
    unknown = [entry for number, entry in enumerate(entries) if number not in known]
    answered = answers(unknown, lambda _: pipe, pipe.processor.domain, scored=True, workers=1, **settings)
    for number, entry in enumerate(entries):
        inputs = json.dumps([example["input"] for example in entry.record["examples"]])
        input_set = input_sets.setdefault(inputs, len(input_sets))
        if number in known:
            yield known[number]
            continue
        started = time.process_time()  # unlike the clock, it leaves out the other runs on this machine
        found = next(answered)
        seconds = time.process_time() - started
        if found.score is None:
            raise ValueError(found.result.reason)
        yield {
            "task": number,
            "input_set": input_set,
            **found.score._asdict(),
            "guidance_calls": found.result.guidance_calls,
            "solved_by": found.result.solved_by or "none",
            "milliseconds": round(1000 * seconds, 1),
            "work": found.result.work,
        }


def _finished_rows(run: Run, path: Path, tasks: int) -> pd.DataFrame:
    if not path.exists():
        return pd.DataFrame(columns=["mode", "strategy", "guidance_calls", "solved_by"])
    rows = pd.read_parquet(path)
    if set(rows.recipe) != {run.digest} or rows.task.nunique() != tasks:
        raise ValueError(f"{path} comes from another recipe or number of tasks; choose another results folder")
    return rows


def _same_searches(rows: pd.DataFrame, mode: str, strategy: str) -> dict[int, Row]:
    """By task, the finished rows whose search was the very one that this method would make.

    Until it asks for guidance, tiips is the baseline. And `rank` starts with the finisher alone in any strategy.
    """
    same = rows[(rows["mode"] == mode) & (rows.strategy == "tiips") & (rows.guidance_calls == 0)]
    same = same if strategy == "baseline" else same[same.solved_by == "finisher"]
    return {row["task"]: row for row in same.to_dict("records")}  # type: ignore[misc]


def _complete(run: Run, entries: Sequence[Entry], path: Path, folder: Path, device: str) -> None:
    rows = _finished_rows(run, path, len(entries))
    done = set(zip(rows["mode"], rows.strategy, strict=True))
    if not (methods := [method for method in run.methods if method not in done]):
        return
    train(run.recipe, folder)
    pipe = TiipsPipeline.from_pretrained(folder, device=device)
    check_training_split(pipe.model.config.training_splits, run.recipe.split)
    facts = {
        "domain": run.recipe.domain,
        "split": run.recipe.split,
        "seed": run.recipe.seed,
        "variant": run.variant,
        "recipe": run.digest,
        "training_split": pipe.model.config.synthesizer.training_split,
    }
    for role, model in run.recipe.models.items():
        facts[f"{role}_minutes"] = processor_minutes(folder / role)
        facts[f"{role}_rows"] = model.training["max_steps"] * model.training["per_device_train_batch_size"]
        facts[f"{role}_parameters"] = getattr(pipe.model, role).num_parameters()
    settings = {"bound": pipe.processor.language.benchmark_bound, "timeout": float("inf")} | run.settings
    for mode, strategy in methods:
        chosen = settings | {"mode": mode} | ({} if mode == "exhaustive" else {"strategy": strategy})
        known = _same_searches(rows, mode, strategy)
        progress = tqdm(_score_tasks(pipe, entries, known, **chosen), f"{run.name} {mode} {strategy}", len(entries))
        scored = pd.DataFrame(progress).assign(mode=mode, strategy=strategy, **facts)
        scored = scored.astype(dict.fromkeys(("fit", "right", "intent_match", "syntactic_overlap"), "float32"))
        rows = pd.concat([rows, scored], ignore_index=True) if len(rows) else scored
        with replacing(path) as draft:
            rows.to_parquet(draft, compression="zstd", index=False)


def run_study(
    runs: Sequence[Run], data: Path, results: Path, checkpoints: Path, limit: int | None = None, device: str = "cpu"
) -> list[Run]:
    """Finish the runs, and return those that another process is working on."""
    tasks = [read_tasks(data, run, limit) for run in runs]  # a missing file shows before hours of training
    results.mkdir(parents=True, exist_ok=True)
    taken = list(runs)
    for run, entries in zip(runs, tasks, strict=True):
        folder = checkpoints / f"{run.recipe.domain}-{run.recipe.split}-{run.recipe.seed}-{run.digest}"
        with suppress(Timeout), FileLock(folder.with_suffix(".lock"), blocking=False):
            _complete(run, entries, results / f"{run.name}.parquet", folder, device)
            taken.remove(run)
    return taken
