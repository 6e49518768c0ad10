"""Of all the programs that fit, which is the likeliest to be meant?

A fit fixes what each step produces, and each result can usually be had by several steps. Programs that differ in text
often behave alike, so each is judged by its support: the odds of all fitting programs, weighted by how well they
agree with it on made-up inputs.
"""

import heapq
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tiips_hf.dsl import Domain, Query, Step, Workspace
from tiips_hf.search import Fit

MAX_FITS, MAX_PROGRAMS = 32, 192
PLAUSIBLE = 0.02  # of the best odds; a program below it may support another but is never chosen

Steps = tuple[Step, ...]
Judge = Callable[[Sequence[Query], Sequence[Sequence[Step]]], list[np.ndarray]]  # log P(step | state, result)


class Scored(NamedTuple):
    log_odds: float
    steps: Steps


def by_support(workspace: Workspace, programs: Sequence[Scored], consensus: float) -> list[Scored]:
    """The best program of each behaviour, scored by its support, best first."""
    if len(programs) == 1:
        return list(programs)
    programs = sorted(programs, key=lambda program: -program.log_odds)
    prints = workspace.fingerprints([program.steps for program in programs])
    leaders: dict[bytes, int] = {}
    behaviours = [leaders.setdefault(row.tobytes(), number) for number, row in enumerate(prints)]
    first = list(leaders.values())
    odds = np.bincount(behaviours, np.exp([program.log_odds - programs[0].log_odds for program in programs]))[first]
    prints, plausible = prints[first], np.flatnonzero(odds >= PLAUSIBLE * odds.max())
    # People only ask about inputs on which the program that they mean has an answer.
    answered = prints != 0
    disagreement = ((prints[plausible, None] != prints) & answered).sum(2) / np.maximum(answered.sum(1), 1)
    backing = (1 - disagreement) ** workspace.new_inputs @ odds
    support = programs[0].log_odds + np.log(backing**consensus * odds[plausible] ** (1 - consensus))
    return [
        Scored(support[k], programs[first[plausible[k]]].steps) for k in np.argsort(-support.round(9), kind="stable")
    ]


def _likeliest_combinations(workspace: Workspace, slots: Sequence[Sequence[Scored]], limit: int) -> list[Scored]:
    programs = [Scored(0.0, ())]
    for slot in slots:
        grown = (
            Scored(start.log_odds + step.log_odds, start.steps + step.steps) for start in programs for step in slot
        )
        programs = heapq.nlargest(
            limit, grown, key=lambda program: program.log_odds + workspace.cohesion(program.steps)
        )
    return [Scored(log_odds + workspace.cohesion(steps), steps) for log_odds, steps in programs]


def _paths(domain: Domain, fits: Sequence[Fit]) -> dict[tuple[Query, ...], Fit]:
    """What each step of a fit has to produce, and from which state. Fits that agree on that count once."""
    execute = cache(domain.execute)  # fits share most of their steps
    paths: dict[tuple[Query, ...], Fit] = {}
    for fit in fits:
        state, path = domain.start(fit.node.state.variables[: fit.node.state.arity]), []
        for step in fit.node.steps + fit.ending:
            result = execute(step, state)
            assert result is not None  # the search ran it
            path.append(Query(state, result, guided=True))
            state = state if domain.independent_steps else domain.advance(state, result)
        known = paths.get(key := tuple(path))
        if (known is None and len(paths) < MAX_FITS) or (known is not None and not known.node.steps):
            paths[key] = fit  # a program that the models found is theirs, even if the finisher finds it again
    return paths


def _shares(log_odds: np.ndarray) -> np.ndarray:
    return log_odds - np.logaddexp.reduce(log_odds)


def _slots(domain: Domain, workspace: Workspace, queries: list[Query], judge: Judge | None) -> list[list[Scored]]:
    """The steps that can answer each query."""
    found = [workspace.alternatives(query.state, query.goal) for query in queries]
    if judge is not None:
        # The synthesizer has a say in how a result's odds are shared among its steps.
        share, doubt = domain.choice.model_share, domain.choice.model_doubt
        open_ = [k for k, (steps, _) in enumerate(found) if len(steps) > 1]
        for k, opinion in zip(open_, judge([queries[k] for k in open_], [found[k][0] for k in open_]), strict=True):
            steps, log_odds = found[k]
            if doubt:
                opinion = np.logaddexp(_shares(opinion) + np.log1p(-doubt), _shares(log_odds) + np.log(doubt))
            found[k] = steps, _shares((1 - share) * log_odds + share * opinion) + np.logaddexp.reduce(log_odds)
    slots = [list(map(Scored, log_odds.tolist(), zip(steps, strict=True))) for steps, log_odds in found]
    if domain.independent_steps:  # then support can be settled step by step, which covers far more programs
        return [by_support(workspace, slot, domain.choice.consensus)[: 1 + domain.choice.max_rivals] for slot in slots]
    return slots


def choose(domain: Domain, workspace: Workspace, fits: Sequence[Fit], judge: Judge | None) -> list[tuple[Steps, Fit]]:
    """The best program and then its close rivals, each with the fit that it came from."""
    paths = _paths(domain, fits)
    if judge is not None:  # spare the synthesizer the hopeless ones
        odds = cache(lambda query: np.logaddexp.reduce(workspace.alternatives(query.state, query.goal)[1]))
        total = {
            path: sum(map(odds, path)) + workspace.cohesion(fit.node.steps + fit.ending) for path, fit in paths.items()
        }
        paths = {path: fit for path, fit in paths.items() if total[path] >= max(total.values()) + np.log(PLAUSIBLE)}
    queries = list(dict.fromkeys(query for path in paths for query in path))
    slots = dict(zip(queries, _slots(domain, workspace, queries, judge), strict=True))

    origins: dict[Steps, Fit] = {}
    programs, per_path = [], max(MAX_PROGRAMS // len(paths), 1 + domain.choice.max_rivals)
    for path, fit in paths.items():
        for log_odds, steps in _likeliest_combinations(workspace, [slots[query] for query in path], per_path):
            programs.append(Scored(log_odds, steps))
            origins.setdefault(steps, fit)
    ranked = by_support(workspace, programs, domain.choice.consensus)
    close = [steps for log_odds, steps in ranked if log_odds >= ranked[0].log_odds + np.log(domain.choice.close_rival)]
    return [
        (domain.tidy(steps, fits[0].node.state.arity), origins[steps])
        for steps in close[: 1 + domain.choice.max_rivals]
    ]
