"""Of all the programs that fit, which is the likeliest to be meant?

A fit fixes what each step produces, and each result can usually be had by several steps. Programs that differ in text
often behave alike, so each is judged by its support: the odds of all fitting programs, weighted by how well they
agree with it on made-up inputs.
"""

import heapq
from collections.abc import Callable, Sequence
from functools import cache
from math import log
from typing import NamedTuple

import numpy as np

from tiips_hf.dsl import Choice, Domain, Query, Step, Workspace
from tiips_hf.search import Fit

MAX_FITS, MAX_PROGRAMS = 32, 192
PLAUSIBLE = 0.02  # of the best odds; a program below it may support another but is never chosen
WITHIN_REACH = 0.7  # of a close rival's support: from there the synthesizer can lift a step among the rivals
TIED = 0.5  # log odds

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


def _blend(log_odds: np.ndarray, opinion: np.ndarray, choice: Choice) -> np.ndarray:
    """The synthesizer has a say in how a result's odds are shared among its likeliest steps."""
    share, doubt = choice.model_share, choice.model_doubt
    log_odds, unjudged = np.split(log_odds, [len(opinion)])
    if doubt:
        opinion = np.logaddexp(_shares(opinion) + np.log1p(-doubt), _shares(log_odds) + np.log(doubt))
    return np.append(_shares((1 - share) * log_odds + share * opinion) + np.logaddexp.reduce(log_odds), unjudged)


def _slots(domain: Domain, workspace: Workspace, queries: list[Query], judge: Judge | None) -> list[list[Scored]]:
    """The steps that can answer each query."""
    choice, found = domain.choice, [workspace.alternatives(query.state, query.goal) for query in queries]

    def ranked(steps: list[Step], log_odds: np.ndarray) -> list[Scored]:
        slot = list(map(Scored, log_odds.tolist(), zip(steps, strict=True)))
        # The support of independent steps can be settled step by step, which covers far more programs.
        return (
            by_support(workspace, slot, choice.consensus)[: 1 + choice.max_rivals] if domain.independent_steps else slot
        )

    by_prior = cache(lambda k: ranked(*found[k]))

    def is_open(k: int) -> bool:
        """A synthesizer with a bounded say is not asked where one step leads, and its behaviour is far ahead."""
        _, log_odds = found[k]
        if len(log_odds) == 1:
            return False
        # Steps that agree on the probes may still differ on later inputs, so it also breaks ties between them.
        if not choice.model_doubt or log_odds[1] > log_odds[0] - TIED:
            return True
        best, *others = by_prior(k)
        return any(other.log_odds >= best.log_odds + log(choice.close_rival * WITHIN_REACH) for other in others)

    judged = {}
    if judge is not None and (open_ := list(filter(is_open, range(len(found))))):
        opinions = judge([queries[k] for k in open_], [found[k][0][: choice.judged] for k in open_])
        for k, opinion in zip(open_, opinions, strict=True):
            judged[k] = ranked(found[k][0], _blend(found[k][1], opinion, choice))
    return [judged.get(k) or by_prior(k) for k in range(len(found))]


def choose(domain: Domain, workspace: Workspace, fits: Sequence[Fit], judge: Judge | None) -> list[tuple[Steps, Fit]]:
    """The best program and then its close rivals, each with the fit that it came from."""
    paths = _paths(domain, fits)
    if judge is not None:  # spare the synthesizer the hopeless ones
        odds = cache(lambda query: np.logaddexp.reduce(workspace.alternatives(query.state, query.goal)[1]))
        total = {
            path: sum(map(odds, path)) + workspace.cohesion(fit.node.steps + fit.ending) for path, fit in paths.items()
        }
        least = max(total.values()) + np.log(PLAUSIBLE)
        paths = {path: fit for path, fit in paths.items() if total[path] >= least}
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
