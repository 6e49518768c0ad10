"""Writes datasets as Parquet files with a card, which `load_dataset(folder_or_id, name)` opens."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from datasets import Dataset
from huggingface_hub import DatasetCard, DatasetCardData

from tiips_hf.dataset_builders.builder import TASK_FEATURES, TiipsDataset
from tiips_hf.task_files import EXEDEC_FILES, read_entries

FORMAT_VERSION = 1
CARD = """# TIIPS tasks

Programming-by-example tasks in the list and string languages of the TIIPS paper (arXiv:2505.14744), written by
`tiips dataset`. A config named DOMAIN-SPLIT has whole tasks: `examples` and `held_out`, each a list of `input` and
`output`, and the true `program`. With `-steps` it has a row per step, for training either model.

`train` and `validation` come from a split's training side, and `test` from the side that it holds out. The tasks are
drawn by the samplers of tiips-hf, and their outputs computed by running the programs.
"""
EXEDEC_CREDIT = """
## Credit

The configs whose names end in `-exedec` are not ours. They are the test sets of
https://github.com/google-deepmind/exedec, converted to the form above. Copyright 2024 DeepMind Technologies Limited,
licensed under CC BY 4.0. Kensen Shi, Joey Hong, Yinlin Deng, Pengcheng Yin, Manzil Zaheer and Charles Sutton,
"ExeDec: Execution Decomposition for Compositional Generalization in Neural Program Synthesis", ICLR 2024.
"""


def _configs(folder: Path) -> dict[str, dict[str, Any]]:
    """The configs that the folder's card already lists. Another README there is never overwritten."""
    if not (card := folder / "README.md").exists():
        return {}
    data = DatasetCard.load(card).data
    if data.get("tiips_format_version") != FORMAT_VERSION:
        raise ValueError(f"{card} is not the card of a TIIPS dataset of format version {FORMAT_VERSION}")
    return {config["config_name"]: config for config in data["configs"]}


def _add(folder: Path, name: str, parts: Mapping[str, Dataset], origin: str) -> None:
    configs, digest = _configs(folder), hashlib.sha256()
    (folder / name).mkdir(parents=True, exist_ok=True)
    for part, rows in parts.items():
        unfinished = folder / name / f"{part}.unfinished"
        rows.to_parquet(unfinished)
        digest.update(unfinished.read_bytes())
        unfinished.replace(unfinished.with_suffix(".parquet"))
    configs[name] = {
        "config_name": name,
        # `load_dataset` serves cached rows until this entry changes, so it holds a hash of the files.
        "description": f"{origin}; content {digest.hexdigest()[:16]}",
        "data_files": [{"split": str(part), "path": f"{name}/{part}.parquet"} for part in parts],
    }
    borrowed = any(name.endswith("-exedec") for name in configs)
    data = DatasetCardData(
        license=["apache-2.0", "cc-by-4.0"] if borrowed else "apache-2.0",
        tags=["program-synthesis", "synthetic"],
        configs=[configs[name] for name in sorted(configs)],
        tiips_format_version=FORMAT_VERSION,
    )
    DatasetCard(f"---\n{data.to_yaml()}\n---\n{CARD}{EXEDEC_CREDIT * borrowed}").save(folder / "README.md")


def write_sampled(folder: Path, names: Sequence[str], num_proc: int | None = None, **options: int) -> None:
    """Add these configs of `TiipsDataset` to a folder. `options` are the seed and the sizes."""
    _configs(folder)
    with TemporaryDirectory() as cache:
        for builder in [TiipsDataset(cache, config_name=name, **options) for name in names]:
            builder.download_and_prepare(num_proc=num_proc)
            _add(folder, builder.config.name, builder.as_dataset(), f"sampled with seed {builder.config.seed}")


def import_exedec(folder: Path, release: Path) -> None:
    """Add the test files in a copy of ExeDec's `data/test_data`."""
    paths = {name: release / path for name, path in EXEDEC_FILES.items() if (release / path).is_file()}
    if not paths:
        raise ValueError(f"{release} has none of ExeDec's test files, such as deepcoder/NONE.jsonl")
    for name, path in paths.items():
        records = []
        for entry in read_entries(path.read_bytes()):
            if entry.error:
                raise ValueError(f"{path}, {entry.place}: {entry.error}")
            records.append({"held_out": [], **entry.record})
        _add(folder, f"{name}-exedec", {"test": Dataset.from_list(records, TASK_FEATURES)}, "ExeDec's test set")
