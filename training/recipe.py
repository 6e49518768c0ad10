"""Recipes: everything that decides a training run, as YAML."""

import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub.errors import StrictDataclassError

from tiips_hf.configuration_tiips import ROLES, TiipsConfig
from tiips_hf.dataset_builders.steps import SampledSteps
from tiips_hf.domains.splits import PAPER_DOMAINS, SPLITS
from tiips_hf.limits import check_choice
from tiips_hf.processing_tiips import TiipsProcessor

RECIPES = Path(__file__).parent / "recipes"


class _Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, which YAML 1.1 takes for text."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"\d+(\.\d*)?[eE][-+]?\d+$"), list("0123456789"))


@dataclass
class ModelRecipe:
    model: dict[str, Any]  # fields of TiipsConfig
    training: dict[str, Any]  # fields of TrainingArguments
    final_target_share: float = 1.0
    fewer_examples_share: float = 0.0
    excerpt_share: float = 0.0
    later_step_share: float = 0.0
    large_input_share: float = 0.0
    muon: bool = False

    def __post_init__(self) -> None:
        # A config would take a misspelt key without a word.
        if unknown := self.model.keys() - {entry.name for entry in fields(TiipsConfig)}:
            raise ValueError(f"unknown model setting {min(unknown)!r}")
        if not isinstance(steps := self.training.get("max_steps"), int) or steps < 1:
            raise ValueError("training needs max_steps, a positive whole number, because the data is endless")


@dataclass
class Recipe:
    domain: str
    split: str
    features: bool
    seed: int
    models: dict[str, ModelRecipe] = field(default_factory=dict)
    history: bool = True

    def processor(self) -> TiipsProcessor:
        return TiipsProcessor(self.domain, self.features, history=self.history)

    def rows(self, role: str) -> SampledSteps:
        shares = {name: value for name, value in vars(self.models[role]).items() if name.endswith("_share")}
        return SampledSteps(self.domain, self.split, f"{self.seed}/{role}", **shares)


def load_recipe(name: str, **overrides: Any) -> Recipe:
    """Read a bundled recipe or a YAML file. `overrides` that are not None replace its top-level settings."""
    bundled = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
    path = bundled.get(name, Path(name))
    if not path.is_file():
        raise ValueError(f"{name} is neither a file nor a bundled recipe ({', '.join(bundled)})")
    try:
        settings = dict(yaml.load(path.read_text(encoding="utf-8"), _Loader))
        settings |= {key: value for key, value in overrides.items() if value is not None}
        per_domain = settings.pop("per_domain", {}).get(settings["domain"], {})
        models = {role: ModelRecipe(**settings.pop(role)) for role in ROLES}
        for role, model in per_domain.items():
            models[role] = replace(models[role], model=models[role].model | model)
        for model in models.values():
            TiipsConfig(**model.model)  # so that a faulty second model shows before the first is trained
        recipe = Recipe(**settings, models=models)
        if recipe.domain in PAPER_DOMAINS:  # other domains have splits of their own
            check_choice("split", recipe.split, SPLITS)
    except KeyError as error:
        raise ValueError(f"{path}: {error} is missing") from None
    except (yaml.YAMLError, StrictDataclassError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"{path}: {error}") from None
    return recipe
