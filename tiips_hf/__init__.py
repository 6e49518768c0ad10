"""Programming by example with TIIPS."""

from importlib import import_module
from pathlib import Path
from typing import Any

# Imported on first use, so that the languages and `tiips --help` do not wait for torch.
_MODULES = {
    "Program": "program",
    "ProgramError": "program",
    "Result": "result",
    "Task": "tasks",
    "TaskError": "tasks",
    "TiipsConfig": "configuration_tiips",
    "TiipsPair": "modeling_tiips",
    "TiipsPairConfig": "configuration_tiips",
    "TiipsPipeline": "pipeline",
    "TiipsProcessor": "processing_tiips",
    "TiipsSubgoalModel": "modeling_tiips",
    "TiipsSynthesizer": "modeling_tiips",
    "get_domain": "domains",
}
__all__ = list(_MODULES)

# In a checkout, `training` and `dataset_builders` lie beside this package; installed, they lie inside it.
if not (Path(__file__).parent / "training").is_dir():
    __path__.append(str(Path(__file__).parent.parent))


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
