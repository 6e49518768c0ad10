"""What a search returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from tiips_hf.program import Program


class StepReport(NamedTuple):
    text: str
    values: list[Any]  # what the step produced, per example
    subgoal: list[Any] | None  # what the subgoal model asked for, if the step was guided


@dataclass(frozen=True)
class Result:
    program: Program | None = None  # fits every example
    reason: str | None = None  # why there is no program
    steps: tuple[StepReport, ...] = ()
    rivals: tuple[Program, ...] = ()  # also fit, and are nearly as likely; where they disagree, add an example
    solved_by: str | None = None  # "finisher", "unguided" or "guided"
    guidance_calls: int = 0
    seconds: float = 0.0
    timed_out: bool = False
    work: int = 0  # what the budget counted, in units of roughly 100 nanoseconds
