"""Writes each bundled model's card from its recipes and measured results: `python -m tiips_hf.model_cards.generate`."""

import json
from functools import partial
from pathlib import Path
from string import Template
from typing import NamedTuple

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


class Facts(NamedTuple):
    """What differs between the cards, beyond their figures."""

    limits: str
    data: str = "random programs on random inputs, from the\ntraining side of the `in_distribution` split."
    tests: str = (
        "On ExeDec's released test tasks (CC BY 4.0, DeepMind Technologies Limited), with up to 10 held-out inputs.\n"
        "These models have seen every kind of composition, so no score here measures compositional generalisation."
    )
    test_set: tuple[str, str] = ("exedec", "ExeDec test sets")


FACTS = {
    "lists": Facts(
        "- They were trained on 3 examples of one or two arguments, with up to 64 numbers below 1,000. On other "
        "inputs\n  they rank steps less well, so the search is slower. The language has no constants or conditions."
    ),
    "strings": Facts(
        "- They were trained on 4 examples of at most 20 random characters, not on real text, and see only an "
        "input's first\n  60 characters. The language reads printable ASCII only, and cannot write a hyphen."
    ),
    "text": Facts(
        "- They see about 40 characters of a row's first five columns, and were trained on Latin script. The search\n"
        "  itself reads everything. The language has no conditions, and knows months and weekdays in English only.",
        "model-written programs on made-up columns of names,\naddresses, codes, paths, amounts and dates (with Faker).",
        "On about half of the PROSE text transformations (Microsoft PROSE team) and of the SyGuS string tasks (the\n"
        "SyGuS-Comp organisers, Woosuk Lee and co-authors), from three examples, with up to 50 held-out rows.",
        ("prose-sygus", "PROSE and SyGuS tasks"),
    ),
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
    facts, show = FACTS[domain], partial(json.dumps, ensure_ascii=False)
    columns = ("split", "mode", "strategy", "tasks", "fit", "right")
    evaluations = [
        EvalResult(
            task_type="program-synthesis",
            dataset_type=facts.test_set[0],
            dataset_name=facts.test_set[1],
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
        example=", ".join(f"({show(given)}, {show(target)})" for given, target in zip(inputs, targets, strict=True)),
        training=_training(domain),
        results=table([column.title() for column in columns], ([row[key] for key in columns] for row in scores)),
        **facts._asdict(),
    )
    return f"---\n{data.to_yaml()}\n---\n{text}"


if __name__ == "__main__":
    for domain, name in BUNDLED.items():
        (FOLDER / f"{name}.md").write_text(render(domain), encoding="utf-8")
