"""The study's figures, from its result rows. Each function draws one domain's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tiips_hf.domains.splits import SPLITS
from tiips_hf.training.study import GENERATE, METHODS
from tiips_hf.training.tables import COLUMNS, PUBLISHED, Method, estimate, label, of_method

COLOURS = {"tiips": "#0072b2", "exedec": "#e69f00", "baseline": "#009e73", "none": "#555555"}
DENSITY_EDGES = np.linspace(-12.5, 112.5, 6)


def _bars(axes: Axes, rows: pd.DataFrame, methods: Sequence[Method], measure: str, title: str) -> list[np.ndarray]:
    """Draws a group of bars per split, and returns where each method's stand."""
    width, places = 0.8 / len(methods), []
    for number, method in enumerate(methods):
        found = [estimate(of_method(rows, method), measure, split) for split in COLUMNS]
        values = np.array([each.value for each in found])
        errors = np.abs(np.array([each.interval for each in found]).T - values)
        places.append(np.arange(len(COLUMNS)) + width * (number + 0.5) - 0.4)
        hatch = "//" if method[0] == "rank" else None
        axes.bar(places[-1], values, width, yerr=errors, color=COLOURS[method[1]], hatch=hatch, label=label(method))
    axes.set_xticks(range(len(COLUMNS)), [name.replace("_", "\n") for name in COLUMNS])
    axes.set(ylabel=title, xlim=(-0.6, len(COLUMNS) - 0.4))
    return places


def _panels(count: int, height: float, title: str, side_by_side: bool = False) -> tuple[Figure, list[Axes]]:
    figure = Figure((9, height), layout="constrained")
    figure.suptitle(title)
    return figure, list(figure.subplots(*((1, count) if side_by_side else (count, 1))))


def _legend(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def accuracy(domain: str, rows: pd.DataFrame) -> Figure:
    figure, (fit, right) = _panels(2, 6, f"Accuracy on {domain}, with 95% intervals")
    for method, places in zip(GENERATE, _bars(fit, rows, GENERATE, "fit", "fits the examples (%)"), strict=True):
        name, fits = "published" if method == GENERATE[0] else None, PUBLISHED[domain, method[1]]
        fit.scatter(places, fits, marker="D", c="white", ec="black", zorder=3, clip_on=False, label=name)
    _bars(right, rows, [*GENERATE, ("rank", "tiips"), METHODS[-1]], "right", "right on held-out inputs (%)")
    for axes in (fit, right):
        axes.set_ylim(0, 100)
        _legend(axes)
    return figure


def guidance(domain: str, rows: pd.DataFrame) -> Figure:
    figure, (solved, everything) = _panels(2, 5, f"Guidance calls on {domain}, with 95% intervals")
    _bars(solved, rows, GENERATE[:2], "calls_when_solved", "per solved task")
    _bars(everything, rows, GENERATE[:2], "guidance_calls", "per task")
    _legend(solved)
    return figure


def intent(domain: str, rows: pd.DataFrame) -> Figure:
    title = f"Intent against syntax on {domain}: percent of solved generalisation tasks"
    figure, panels = _panels(len(GENERATE), 3.6, title, side_by_side=True)
    for axes, method in zip(panels, GENERATE, strict=True):
        solved = of_method(rows[rows.split != SPLITS[0]], method).dropna(subset="intent_match")
        counts, _, _ = np.histogram2d(100 * solved.intent_match, 100 * solved.syntactic_overlap, [DENSITY_EDGES] * 2)
        shares = 100 * counts / max(1, len(solved))
        axes.pcolormesh(DENSITY_EDGES, DENSITY_EDGES, shares, cmap="Blues", vmin=0, vmax=70)
        for y, x in np.argwhere(shares >= 0.5):
            colour = "white" if shares[y, x] > 40 else "black"
            axes.text(25 * x, 25 * y, f"{shares[y, x]:.0f}", ha="center", va="center", color=colour)
        ticks = range(0, 101, 25)
        axes.set(title=f"{label(method)} ({len(solved):,})", xticks=ticks, yticks=ticks, aspect="equal")
        axes.set_xlabel("syntactic overlap (%)")
    panels[0].set_ylabel("intent match (%)")
    return figure


def work(domain: str, rows: pd.DataFrame) -> Figure:
    title = f"Accuracy against search work on {domain}, over the generalisation splits"
    figure, panels = _panels(2, 4, title, side_by_side=True)
    budgets = np.geomspace(1e3, 3e8, 120)
    for axes, measure in zip(panels, ("fit", "right"), strict=True):
        for method in METHODS:
            own = of_method(rows[rows.split != SPLITS[0]], method).dropna(subset=measure)
            solved = own.work.where(own[measure] == 1).to_numpy(float)[:, None] <= budgets
            shares = pd.DataFrame(solved, own.split).groupby("split").mean().mean()  # splits may differ in seeds
            style = {"generate": "-", "rank": "--", "exhaustive": ":"}[method[0]]
            axes.plot(budgets, 100 * shares, style, color=COLOURS[method[1]], label=label(method))
        axes.set(xscale="log", xlabel="units of work allowed per task", ylabel=f"{measure} (%)", ylim=(0, 102))
    _legend(panels[-1])
    return figure


FIGURES = (accuracy, guidance, intent, work)
