"""The study's tables, from its result rows."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tiips_hf.configuration_tiips import ROLES
from tiips_hf.domains.splits import SPLITS
from tiips_hf.markdown import table
from tiips_hf.training.study import ABLATED_DOMAIN, ABLATED_METHODS, ABLATED_SPLIT, ABLATIONS, CONTROL, MAIN, METHODS

RESAMPLES = 2_000
MEAN = "mean"  # of the five generalisation splits
COLUMNS = (*SPLITS, MEAN)
# Percent fit, read from the figures in the authors' repository.
PUBLISHED = {
    ("lists", "baseline"): (36.8, 0.5, 22.9, 20.5, 26.3, 14.3, 16.9),
    ("lists", "exedec"): (61.4, 14.8, 38.4, 22.7, 22.0, 19.4, 23.4),
    ("lists", "tiips"): (64.3, 14.9, 43.6, 32.3, 34.9, 26.3, 30.4),
    ("strings", "baseline"): (10.3, 0.0, 4.9, 9.7, 1.9, 12.8, 5.9),
    ("strings", "exedec"): (95.4, 90.2, 98.3, 96.7, 86.6, 62.4, 86.9),
    ("strings", "tiips"): (95.5, 90.3, 98.4, 96.7, 87.2, 62.6, 87.0),
}
# Guidance calls, from the same source.
_CALLS = {
    ("lists", "exedec"): (3.0, 6.0, 4.4, 4.4, 3.7, 5.1),
    ("lists", "tiips"): (1.7, 5.6, 2.1, 1.5, 1.0, 2.2),
    ("strings", "exedec"): (5.5, 8.4, 4.1, 4.1, 4.0, 3.4),
    ("strings", "tiips"): (5.1, 8.0, 3.3, 3.1, 3.5, 2.8),
}
PUBLISHED_CALLS = {key: (*calls, round(fmean(calls[1:]), 1)) for key, calls in _CALLS.items()}
PUBLISHED_COMPUTE = {"lists": "5 hours on 8 TPUs", "strings": "a day on 8 TPUs"}
PERCENTAGES = ("fit", "right", "intent_match", "syntactic_overlap")

Method = tuple[str, str]


class Estimate(NamedTuple):
    value: float
    resampled: np.ndarray  # the same draws for every method, so differences and ratios are paired

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.percentile(self.resampled, (2.5, 97.5))
        return low, high

    def text(self, form: str = ".1f") -> str:
        if np.isnan(self.value):
            return "-"
        return f"{self.value:{form}} ({' to '.join(format(end, form) for end in self.interval)})"


def _combine(operation: Callable[..., Any], *estimates: Estimate) -> Estimate:
    return Estimate(*(operation(*parts) for parts in zip(*estimates, strict=True)))


@cache
def _draws(size: int, seed: int) -> np.ndarray:
    """How often each of `size` items is drawn, per resample."""
    return np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), RESAMPLES).astype(float)


def estimate(rows: pd.DataFrame, measure: str, split: str) -> Estimate:
    """One method's mean. It resamples seeds and input sets, since tasks that share their inputs are not independent."""
    if split == MEAN:
        return _combine(lambda *parts: sum(parts) / len(parts), *(estimate(rows, measure, each) for each in SPLITS[1:]))
    rows = rows[rows.split == split]
    if not rows[measure].count():
        return Estimate(np.nan, np.full(RESAMPLES, np.nan))
    cells = (rows[measure] * (100 if measure in PERCENTAGES else 1)).groupby([rows.seed, rows.input_set])
    totals, counts = (part.unstack(fill_value=0).to_numpy(float) for part in (cells.sum(), cells.count()))
    seeds, sets = (_draws(size, 2 * SPLITS.index(split) + axis) for axis, size in enumerate(totals.shape))
    total, count = (((seeds @ part) * sets).sum(1) for part in (totals, counts))
    return Estimate(totals.sum() / counts.sum(), total / np.maximum(count, 1))


def of_method(rows: pd.DataFrame, method: Method, variant: str = MAIN) -> pd.DataFrame:
    return rows[(rows["mode"] == method[0]) & (rows.strategy == method[1]) & (rows.variant == variant)]


def label(method: Method) -> str:
    return method[0] if method[0] == "exhaustive" else " ".join(method)


def _by_split(rows: pd.DataFrame, methods: Iterable[Method], measure: str, form: str = ".1f") -> list[list[str]]:
    return [
        [label(method), *(estimate(of_method(rows, method), measure, split).text(form) for split in COLUMNS)]
        for method in methods
    ]


def _published(figures: dict[tuple[str, str], Any], domain: str) -> list[list[str]]:
    return [
        [f"published {name}", *map(str, by_split)] for (of, name), by_split in reversed(figures.items()) if of == domain
    ]


def _compare(
    rows: pd.DataFrame, measure: str, first: Method, second: Method, operation: Callable[..., Any]
) -> Estimate:
    both = [of_method(rows, method).set_index(["split", "seed", "task"]) for method in (first, second)]
    if measure == "intent_match":  # of solved tasks only, so a method would otherwise lose by solving harder ones
        shared = both[0][measure].dropna().index.intersection(both[1][measure].dropna().index)
        both = [own.assign(**{measure: own[measure].where(own.index.isin(shared))}) for own in both]
    return _combine(operation, *(estimate(own.reset_index(), measure, MEAN) for own in both))


def _answers(rows: pd.DataFrame) -> list[Sequence[str]]:
    """Paired comparisons, on the mean of the generalisation splits."""
    lines: list[Sequence[str]] = []
    for mode in ("generate", "rank"):
        rivals = [(mode, "baseline"), (mode, "exedec")] + [METHODS[-1]] * (mode == "rank")
        for rival in rivals:
            pair = (mode, "tiips"), rival
            differences = (_compare(rows, each, *pair, np.subtract).text("+.1f") for each in PERCENTAGES[:3])
            ratios = (
                _compare(rows, each, *pair, np.divide).text(".2f") if rival == ("generate", "exedec") else "-"
                for each in ("calls_when_solved", "guidance_calls")
            )
            lines.append([f"{mode} tiips", label(rival), *differences, *ratios])
    return lines


def _ablations(rows: pd.DataFrame) -> list[Sequence[str]]:
    rows = rows[(rows.split == ABLATED_SPLIT) & (rows.seed == 0)]
    fits = {
        (variant, method): estimate(of_method(rows, method, variant), "fit", ABLATED_SPLIT)
        for variant in ABLATIONS
        for method in ABLATED_METHODS
    }

    def cells(variant: str, method: Method) -> tuple[str, str]:
        own, control = fits[variant, method], fits[CONTROL, method]
        return own.text(), "-" if variant == CONTROL else _combine(np.subtract, own, control).text("+.1f")

    return [[variant, *(cell for each in ABLATED_METHODS for cell in cells(variant, each))] for variant in ABLATIONS]


def _compute(rows: pd.DataFrame) -> list[Sequence[str]]:
    lines: list[Sequence[str]] = []
    for domain, of_domain in rows[rows.variant == MAIN].groupby("domain"):
        runs = of_domain.drop_duplicates(["split", "seed"])
        for role in ROLES:
            parameters, seen, minutes = (runs[f"{role}_{fact}"] for fact in ("parameters", "rows", "minutes"))
            cost = f"{minutes.min():.1f} to {minutes.max():.1f} processor minutes"
            lines.append([f"{domain} {role}", str(len(runs)), f"{parameters.max():,}", f"{seen.max():,}", cost])
        lines.append([f"{domain}, published, each", "30", "25M", "64M", PUBLISHED_COMPUTE[str(domain)]])
    return lines


def _coverage(rows: pd.DataFrame) -> list[Sequence[str]]:
    runs = rows[rows.variant == MAIN].groupby(["domain", "split"]).agg({"seed": "nunique", "task": "nunique"})
    sizes = {key: f"{seeds} × {tasks:,}" for key, (seeds, tasks) in zip(runs.index, runs.to_numpy(), strict=True)}  # noqa: RUF001
    return [[domain, *(sizes.get((domain, split), "not run") for split in SPLITS)] for domain in PUBLISHED_COMPUTE]


def tables(rows: pd.DataFrame) -> dict[str, str]:
    """Markdown tables by name."""
    found = {
        "coverage": table(["Seeds and tasks", *SPLITS], _coverage(rows)),
        "compute": table(["Model", "Runs", "Parameters", "Rows seen", "Training"], _compute(rows)),
    }
    guided = [method for method in METHODS if method[1] in ("tiips", "exedec")]
    for domain, own in rows.groupby("domain"):
        by_split = {
            "fit": _published(PUBLISHED, str(domain)) + _by_split(own, METHODS, "fit"),
            "right": _by_split(own, METHODS, "right"),
            "calls when solved": _published(PUBLISHED_CALLS, str(domain))
            + _by_split(own, guided, "calls_when_solved", ".2f"),
            "calls on all tasks": _by_split(own, guided, "guidance_calls", ".2f"),
            # Other seeds may have run on other machines.
            "milliseconds": _by_split(own[own.seed == own.seed.min()], METHODS, "milliseconds", ".0f"),
        }
        found |= {f"{domain} {name}": table([f"{domain}: {name}", *COLUMNS], lines) for name, lines in by_split.items()}
        header = [
            str(domain),
            "against",
            "fit",
            "right",
            "intent match",
            "calls when solved, ratio",
            "all calls, ratio",
        ]
        found[f"{domain} comparisons"] = table(header, _answers(own))
        if domain == ABLATED_DOMAIN:
            columns = (name for method in ABLATED_METHODS for name in (label(method), "against the control"))
            found["ablations"] = table([f"Fit on {ABLATED_SPLIT}", *columns], _ablations(own))
    return found
