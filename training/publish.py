"""Puts the bundled models and the sampled datasets on the Hub."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import HfApi
from huggingface_hub.utils import httpx

from tiips_hf.bundled import BUNDLED, locate
from tiips_hf.dataset_builders.builder import NAMES
from tiips_hf.dataset_builders.export import write_sampled

DATASET = "tiips-tasks"


def publish(account: str, private: bool, num_proc: int | None, **sizes: int) -> Iterator[str]:
    """Create or update a repository per model and one for the datasets, yielding the address of each."""
    api = HfApi()
    try:
        yield from _publish_models(api, account, private)
        yield _publish_datasets(api, account, private, num_proc, **sizes)
    except httpx.TransportError as error:  # unlike the Hub's refusals, it is no OSError
        raise OSError(f"cannot reach {api.endpoint}: {error}") from None


def _publish_models(api: HfApi, account: str, private: bool) -> Iterator[str]:
    for name in BUNDLED.values():
        address = api.create_repo(f"{account}/{name}", private=private, exist_ok=True)
        api.upload_folder(repo_id=address.repo_id, folder_path=locate(name))
        card = files("tiips_hf.model_cards").joinpath(f"{name}.md").read_bytes()
        api.upload_file(repo_id=address.repo_id, path_or_fileobj=card, path_in_repo="README.md")
        yield address


def _publish_datasets(api: HfApi, account: str, private: bool, num_proc: int | None, **sizes: int) -> str:
    address = api.create_repo(f"{account}/{DATASET}", private=private, exist_ok=True, repo_type="dataset")
    with TemporaryDirectory() as folder:
        write_sampled(Path(folder), [name + form for name in NAMES for form in ("", "-steps")], num_proc, **sizes)
        api.upload_folder(repo_id=address.repo_id, folder_path=folder, repo_type="dataset")
    return address
