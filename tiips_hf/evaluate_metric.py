"""The scores of `tiips evaluate` as an `evaluate` metric. `evaluate.load` copies this file, so it stays thin."""

from typing import Any

import datasets
import evaluate

from tiips_hf.metrics import percentages, score
from tiips_hf.program import Program
from tiips_hf.tasks import Task, domain_of_program, naming

USAGE = """
Args:
    predictions: program texts; "" where there is no program.
    references: task records with `examples`, and optionally `held_out` and the true `program`.
    domain: by default chosen from the values.
Returns:
    The percentages `fit`, `right`, `intent_match` and `syntactic_overlap`; None where no task has what one needs.
"""


class ProgramSynthesisMetric(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Fit, held-out accuracy, intent match and syntactic overlap of synthesized programs.",
            citation="Transductively Informed Inductive Program Synthesis, arXiv:2505.14744",
            inputs_description=USAGE,
            features=datasets.Features({"predictions": datasets.Value("string"), "references": datasets.Json()}),
        )

    def _compute(self, predictions: list[str], references: list[Any], domain: str | None = None) -> dict[str, Any]:
        scores = []
        for number, (text, record) in enumerate(zip(predictions, references, strict=True), 1):
            with naming(f"task {number}"):
                language = Task.read(record, domain or domain_of_program(text)).domain if text else None
                scores.append(score(Program.parse(text, language) if language else None, record))
        return percentages(scores)
