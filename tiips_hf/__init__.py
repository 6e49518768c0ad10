"""Programming by example with TIIPS."""

from importlib import import_module
from pathlib import Path
from typing import Any

# Imported on first use, so that the languages and `tiips --help` do not wait for torch.
_MODULES = {
    "ColumnProgram": "tables.column_program",
    "PlainDomain": "domains.plain",
    "Program": "program",
    "ProgramError": "program",
    "ProgramSynthesisMetric": "evaluate_metric",
    "Result": "result",
    "StepCollator": "dataset_builders.collator",
    "Task": "tasks",
    "TaskError": "tasks",
    "TiipsConfig": "configuration_tiips",
    "TiipsDataset": "dataset_builders.builder",
    "TiipsPair": "modeling_tiips",
    "TiipsPairConfig": "configuration_tiips",
    "TiipsPipeline": "pipeline",
    "TiipsProcessor": "processing_tiips",
    "TiipsSubgoalModel": "modeling_tiips",
    "TiipsSynthesizer": "modeling_tiips",
    "fill": "tables.frames",
    "get_domain": "domains",
    "locate": "bundled",
    "register_domain": "domains",
    "steps_dataset": "dataset_builders.builder",
}
__all__ = [name for name in _MODULES if name != "ProgramSynthesisMetric"]  # it needs the optional `evaluate`

# In a checkout, `training`, `dataset_builders` and `model_cards` lie beside this package; installed, inside it.
if not (Path(__file__).parent / "training").is_dir():
    __path__.append(str(Path(__file__).parent.parent))


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
