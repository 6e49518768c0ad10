"""Loads and saves weights more strictly than transformers does."""

import json
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import PreTrainedModel
from transformers.utils import cached_file
from transformers.utils.hub import DownloadKwargs

from tiips_hf.bundled import locate
from tiips_hf.files import updating

WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json", "model-?????-of-?????.safetensors")


class CheckedModel(PreTrainedModel):
    @classmethod
    def from_pretrained(cls, name: str | PathLike, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Load from a bundled name, a folder or a Hub id. Missing weights are an error, and nothing is unpickled."""
        source, variant = locate(name), f".{kwargs['variant']}" if kwargs.get("variant") else ""
        hub = {key: kwargs[key] for key in kwargs.keys() & DownloadKwargs.__annotations__}
        find = partial(cached_file, source, _raise_exceptions_for_missing_entries=False, **hub)
        # Despite `use_safetensors`, transformers unpickles the shards of an index, and asks the Hub to convert a .bin.
        if not find(filename=f"model{variant}.safetensors"):
            index = find(filename=f"model.safetensors.index{variant}.json")
            shards = json.loads(Path(index).read_bytes()).get("weight_map", {}).values() if index else ()
            if {Path(shard).suffix for shard in shards} != {".safetensors"}:
                raise OSError(f"{name} has no model.safetensors, and weights in other forms are never loaded")
        options: dict[str, Any] = {
            "use_safetensors": True,
            "output_loading_info": True,
            "ignore_mismatched_sizes": True,
        }
        try:
            loaded: Any = super().from_pretrained(source, *args, **kwargs | options)
        except SafetensorError as error:
            raise OSError(f"the weights in {name} are damaged or cut short ({error})") from None
        model, report = loaded
        if report["missing_keys"]:
            raise ValueError(f"{name} lacks weights, such as {min(report['missing_keys'])}")
        if report["mismatched_keys"] and not kwargs.get("ignore_mismatched_sizes"):
            raise ValueError(
                f"in {name}, {min(report['mismatched_keys'])[0]} is not of the size that config.json gives"
            )
        return loaded if kwargs.get("output_loading_info") else model

    def save_pretrained(self, save_directory: str | PathLike, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        """A model that is already there stays whole if this fails."""
        with updating(save_directory, WEIGHT_FILES) as draft:
            try:
                super().save_pretrained(draft, *args, **kwargs)
            except SafetensorError as error:
                raise OSError(f"cannot write the weights ({error})") from None
