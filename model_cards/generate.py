"""Writes each bundled model's card from its recipes and measured results: `python -m tiips_hf.model_cards.generate`."""

import json
from pathlib import Path
from string import Template

from huggingface_hub import EvalResult, ModelCardData

from tiips_hf.bundled import BUNDLED
from tiips_hf.configuration_tiips import ROLES
from tiips_hf.domains import get_domain
from tiips_hf.markdown import table
from tiips_hf.training.recipe import load_recipe
from tiips_hf.training.train import build_model

FOLDER = Path(__file__).parent
RESULTS = FOLDER / "results.json"  # written by benchmarks/accuracy.py
COMPUTE = FOLDER / "compute.json"  # per domain, the recipes in order, with their hardware and minutes per model

LIMITS = {
    "lists": "- They were trained on 3 examples of one or two arguments, with at most 5 numbers between -50 and 50. On "
    "other\n  inputs they rank steps less well, so the search is slower. The language has no constants or conditions.",
    "strings": "- They were trained on 4 examples of at most 20 random characters, not on real text, and see only an "
    "input's first\n  60 characters. The language reads printable ASCII only, and cannot write a hyphen.",
}


def _training(domain: str) -> str:
    rows = []
    for role in ROLES:
        for stage in json.loads(COMPUTE.read_text())[domain]:
            recipe = load_recipe(stage["recipe"])
            settings, size = recipe.models[role].training, build_model(recipe, role).num_parameters()
            seen = settings["max_steps"] * settings["per_device_train_batch_size"]
            cost = f"{stage['minutes'][role]} minutes, {stage['hardware']}"
            rows.append((role, f"{size:,}", f"`{stage['recipe']}`", recipe.seed, f"{seen:,}", cost))
    return table(("Model", "Parameters", "Recipe", "Seed", "Rows", "Compute"), rows)


def render(domain: str) -> str:
    name, ((inputs,), targets) = BUNDLED[domain], get_domain(domain).example
    scores = [row for rows in json.loads(RESULTS.read_text())[domain].values() for row in rows]
    columns = ("split", "mode", "strategy", "tasks", "fit", "right")
    evaluations = [
        EvalResult(
            task_type="program-synthesis",
            dataset_type="exedec",
            dataset_name="ExeDec test sets",
            dataset_config=f"{domain}-{row['split']}",
            metric_type=metric,
            metric_name=f"{metric} ({row['mode']}, {row['strategy']})",
            metric_value=row[metric],
        )
        for row in scores
        for metric in ("fit", "right")
        if row["strategy"] == "tiips"
    ]
    data = ModelCardData(
        license="apache-2.0",
        library_name="tiips-hf",
        tags=["program-synthesis", "programming-by-example"],
        model_name=name,
        eval_results=evaluations,
    )
    text = Template((FOLDER / "template.md").read_text()).substitute(
        name=name,
        domain=domain,
        split=load_recipe(domain).split,
        example=", ".join(
            f"({json.dumps(given)}, {json.dumps(target)})" for given, target in zip(inputs, targets, strict=True)
        ),
        training=_training(domain),
        results=table([column.title() for column in columns], ([row[key] for key in columns] for row in scores)),
        limits=LIMITS[domain],
    )
    return f"---\n{data.to_yaml()}\n---\n{text}"


if __name__ == "__main__":
    for domain, name in BUNDLED.items():
        (FOLDER / f"{name}.md").write_text(render(domain))
