"""Writes datasets as Parquet files with a card, which `load_dataset(folder_or_id, name)` opens."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from datasets import Dataset
from datasets.exceptions import DatasetGenerationError
from huggingface_hub import DatasetCard, DatasetCardData
from yaml import YAMLError

from tiips_hf.dataset_builders.builder import TASK_FEATURES, TiipsDataset
from tiips_hf.files import updating
from tiips_hf.limits import check_format
from tiips_hf.task_files import EXEDEC_FILES, read_test_set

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


def _stored_card(path: Path) -> DatasetCard:
    try:
        card = DatasetCard.load(path)
    except (YAMLError, ValueError) as error:
        raise ValueError(f"{path} is not the card of a TIIPS dataset: {error}") from None
    if (version := card.data.get("tiips_format_version")) is None or "configs" not in card.data:
        raise ValueError(f"{path} is not the card of a TIIPS dataset")
    check_format(path, version, FORMAT_VERSION)
    return card


def _card(folder: Path, names: Iterable[str]) -> DatasetCard:
    """The folder's card, or a new one. Refuses if writing these configs would overwrite files that are not ours."""
    if (folder / "README.md").exists():
        card = _stored_card(folder / "README.md")
    else:
        tags = ["program-synthesis", "synthetic"]
        data = DatasetCardData(license="apache-2.0", tags=tags, configs=[], tiips_format_version=FORMAT_VERSION)
        card = DatasetCard(f"---\n{data.to_yaml()}\n---\n{CARD}")
    for name in set(names) - {config["config_name"] for config in card.data["configs"]}:
        if any((folder / name).glob("*.parquet")):
            raise ValueError(f"{folder / name} holds files that the card does not list; move them away first")
    return card


def _add(folder: Path, name: str, parts: Mapping[str, Dataset], origin: str) -> None:
    if not parts:
        raise ValueError(f"{name} would be empty; give a size above 0")
    card, digest = _card(folder, [name]), hashlib.sha256()
    configs = {config["config_name"]: config for config in card.data["configs"]}
    files = {str(part): f"{name}/{part}.parquet" for part in parts}
    if name.endswith("-exedec") and "DeepMind" not in card.text:
        card.data["license"] = ["apache-2.0", "cc-by-4.0"]
        card.text += EXEDEC_CREDIT
    with updating(folder) as draft:
        (draft / name).mkdir()
        for part, file in files.items():
            parts[part].to_parquet(draft / file)
            digest.update((draft / file).read_bytes())
        configs[name] = {
            "config_name": name,
            # `load_dataset` serves cached rows until this entry changes, so it holds a hash of the files.
            "description": f"{origin}; content {digest.hexdigest()[:16]}",
            "data_files": [{"split": part, "path": file} for part, file in files.items()],
        }
        card.data["configs"] = [configs[each] for each in sorted(configs)]
        card.save(draft / "README.md")


def write_sampled(folder: Path, names: Sequence[str], num_proc: int | None = None, **options: int) -> None:
    """Add these configs of `TiipsDataset` to a folder. `options` are the seed and the sizes."""
    _card(folder, names)  # before the slow part
    with TemporaryDirectory() as cache:
        for builder in [TiipsDataset(cache, config_name=name, **options) for name in names]:
            try:
                builder.download_and_prepare(num_proc=num_proc)
            except DatasetGenerationError as error:
                # From a worker, the cause is the text of a whole traceback.
                cause = "a worker failed, perhaps on a full disk" if num_proc else error.__cause__
                raise OSError(f"cannot sample {builder.config.name} into {cache}: {cause}") from error
            _add(folder, builder.config.name, builder.as_dataset(), f"sampled with seed {builder.config.seed}")


def import_exedec(folder: Path, release: Path) -> None:
    """Add the test files in a copy of ExeDec's `data/test_data`."""
    paths = {name: release / path for name, path in EXEDEC_FILES.items() if (release / path).is_file()}
    if not paths:
        raise ValueError(f"{release} has none of ExeDec's test files, such as deepcoder/NONE.jsonl")
    for name, path in paths.items():
        records = [{"held_out": [], **entry.record} for entry in read_test_set(path)]
        _add(folder, f"{name}-exedec", {"test": Dataset.from_list(records, TASK_FEATURES)}, "ExeDec's test set")
