"""Scores over the answers to a test set."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import Any

from tiips_hf.answers import Answer


def is_right(answer: Answer) -> bool | None:
    """Whether the program gives every known held-out output; None if the task has none."""
    rows = zip(answer.predictions, answer.entry.held_out, strict=True)
    checks = [prediction == row.output for prediction, row in rows if row.output is not None]
    return all(checks) if checks else None


def _percent(flags: Sequence[bool]) -> float | None:
    return round(100 * fmean(flags), 2) if flags else None


def summarize(answers: Sequence[Answer]) -> dict[str, Any]:
    """Percent that fit, percent right on all held-out rows, guidance calls and time. Malformed tasks fail."""
    results = [answer.result for answer in answers]
    solved = [result for result in results if result.program is not None]
    return {
        "tasks": len(answers),
        "fit": _percent([result.program is not None for result in results]),
        "right": _percent([right for right in map(is_right, answers) if right is not None]),
        "guidance_calls": round(fmean(result.guidance_calls for result in results), 3),
        "guidance_calls_when_solved": round(fmean(result.guidance_calls for result in solved), 3) if solved else None,
        "median_seconds": round(median(result.seconds for result in results), 5),
        "mean_seconds": round(fmean(result.seconds for result in results), 5),
        "timed_out": sum(result.timed_out for result in results),
        "malformed": sum(answer.malformed for answer in answers),
    }
