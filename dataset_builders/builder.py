"""The benchmark as `datasets`: a config per domain and split, as whole tasks or as a row per step."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from random import Random
from typing import Any

import datasets
from datasets import Dataset, Features, Json, List, Value
from datasets.builder import Key

from tiips_hf.dataset_builders.steps import DEFAULT_FINAL_TARGET_SHARE, step_records
from tiips_hf.dataset_builders.tasks import PARTS, sample_record
from tiips_hf.domains import get_domain
from tiips_hf.domains.splits import PAPER_DOMAINS, SPLITS
from tiips_hf.tasks import naming

# The builder cache does not notice changed code, so this must rise whenever the samplers' output changes.
VERSION = "1.1.0"
SHARDS = 16
NAMES = [f"{domain}-{split}" for domain in PAPER_DOMAINS for split in SPLITS]

# A value may be a number or a list. Json() holds both, but only leaves text such as "007" alone inside a record.
TASK_FEATURES = Features({"examples": List(Json()), "held_out": List(Json()), "program": Value("string")})
STEP_FEATURES = Features(
    {"examples": List(Json()), "arity": Value("int32"), "step": List(Value("int32")), "guided": Value("bool")}
)


@dataclass
class TiipsDatasetConfig(datasets.BuilderConfig):
    """`name` is DOMAIN-SPLIT for whole tasks, or DOMAIN-SPLIT-steps for a row per step. Sizes count tasks."""

    seed: int = 0
    train_size: int = 10_000
    validation_size: int = 1_000
    test_size: int = 1_000


class TiipsDataset(datasets.GeneratorBasedBuilder):
    """
    >>> builder = TiipsDataset(config_name="lists-length", train_size=100, validation_size=10, test_size=10)
    >>> builder.download_and_prepare()
    >>> builder.as_dataset()["test"][0]["program"]

    When streamed, `train` never ends.
    """

    BUILDER_CONFIG_CLASS = TiipsDatasetConfig
    BUILDER_CONFIGS = [  # noqa: RUF012
        TiipsDatasetConfig(name + form, datasets.Version(VERSION)) for name in NAMES for form in ("", "-steps")
    ]
    config: TiipsDatasetConfig

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=STEP_FEATURES if self.config.name.endswith("-steps") else TASK_FEATURES)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        generators = []
        for part in PARTS:
            size = getattr(self.config, f"{part}_size")
            if part == "train" and dl_manager.is_streaming:
                shards = [(shard, None, SHARDS) for shard in range(SHARDS)]  # a loader's workers take different ones
            else:
                pieces = min(SHARDS, size)
                shards = [(size * k // pieces, size * (k + 1) // pieces, 1) for k in range(pieces)]
            if shards:
                generators.append(datasets.SplitGenerator(part, {"part": part, "shards": shards}))
        return generators

    def _generate_examples(self, part: str, shards: list[tuple[int, int | None, int]]) -> Iterator[tuple[Key, dict]]:
        name, split, *as_steps = self.config.name.split("-")
        domain, seed = get_domain(name), self.config.seed
        for shard, (start, stop, stride) in enumerate(shards):
            keys = count()
            for index in count(start, stride) if stop is None else range(start, stop):
                records = [sample_record(domain, split, part, seed, index)]
                if as_steps:
                    rng = Random(f"{part}/{seed}/goals {index}")
                    records = step_records(domain, records[0], DEFAULT_FINAL_TARGET_SHARE, rng)
                yield from ((Key(shard, next(keys)), record) for record in records)


def steps_dataset(
    tasks: Iterable[Mapping[str, Any]],
    domain: str,
    final_target_share: float = DEFAULT_FINAL_TARGET_SHARE,
    seed: int = 0,
) -> Dataset:
    """Training rows for either model, from records with a `program` and `examples`, whose outputs may be left out."""
    records, rng = [], Random(seed)
    for number, task in enumerate(tasks, 1):
        with naming(f"task {number}"):
            records += step_records(get_domain(domain), task, final_target_share, rng)
    if not records:
        raise ValueError("the tasks have no steps to learn from")
    return Dataset.from_list(records, STEP_FEATURES)
