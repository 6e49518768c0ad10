"""Batches step rows for Trainer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import torch

from tiips_hf.configuration_tiips import ROLES
from tiips_hf.dataset_builders.steps import StepRow
from tiips_hf.dsl import EOS, Query
from tiips_hf.limits import check_choice
from tiips_hf.processing_tiips import TiipsProcessor


@dataclass
class StepCollator:
    """Batches rows for the model of one role. With a `Dataset`, Trainer needs `remove_unused_columns=False`."""

    processor: TiipsProcessor
    role: str

    def __post_init__(self) -> None:
        check_choice("role", self.role, ROLES)

    def _read(self, record: Mapping[str, Any]) -> StepRow:
        """A stored row may have been edited, and its values go to compiled code."""
        row, language = StepRow.from_record(record), self.processor.language
        for value in chain(row.subgoal, row.target, *row.state.variables):
            language.check_value(value)
        if not all(EOS < token < len(language.step_vocabulary) for token in row.step):
            raise ValueError(f"{row.step} is not a step in the {language.name} language")
        return row

    def __call__(self, batch: Sequence[StepRow | Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        rows = [row if isinstance(row, StepRow) else self._read(row) for row in batch]
        if self.role == "synthesizer":
            queries = [Query(row.state, row.subgoal if row.guided else row.target, row.guided) for row in rows]
            return self.processor(queries, [(*row.step, EOS) for row in rows])
        labels = [self.processor.encode_subgoal(row.state, row.subgoal) for row in rows]
        return self.processor([Query(row.state, row.target) for row in rows], labels)
