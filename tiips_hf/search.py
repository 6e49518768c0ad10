"""The search loop and its three strategies. It knows no language and no model."""

import time
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tiips_hf.dsl import Column, Domain, State, Step

STRATEGIES = ("tiips", "exedec", "baseline")


class Node(NamedTuple):
    """A partial program."""

    state: State
    goal: Column
    steps: tuple[Step, ...] = ()
    subgoals: tuple[Column | None, ...] = ()  # per step; None where it was unguided
    score: float = 0.0


class Proposal(NamedTuple):
    parent: Node
    step: Step
    result: Column
    score: float  # the parent's, plus the log probability of this step
    subgoal: Column | None = None


class Fit(NamedTuple):
    """A program that fits the examples: steps that the models chose, and an ending that the finisher found."""

    node: Node
    ending: tuple[Step, ...] = ()


Proposer = Callable[[Sequence[Node], bool], Iterable[Proposal]]  # (beam, guided) to proposals, best first
Finisher = Callable[[Iterable[Node]], list[Fit]]


class BudgetSpent(Exception):
    """The search has done all the work that it may."""


class TimedOut(BudgetSpent):
    """The safety stop."""


class Budget:
    """Counts work, so that the same task gets the same answer on any machine. The clock is only a safety stop."""

    def __init__(self, work: float, seconds: float) -> None:
        self.spent, self.limit, self.deadline = 0, work, time.monotonic() + seconds

    def spend(self, work: int) -> None:
        self.spent += work
        if self.spent > self.limit:
            raise BudgetSpent
        if time.monotonic() > self.deadline:
            raise TimedOut

    def lift(self) -> None:
        """Remove both limits, for the bounded job of choosing among the programs found."""
        self.limit = self.deadline = float("inf")


def arrive(domain: Domain, targets: Column, state: State, result: Column, seen: Container[Hashable]) -> Node | None:
    """Where a step with this result leads. None at a dead end, or at a state whose key has been `seen`."""
    state = domain.advance(state, result)
    goal, is_new = domain.remaining(state, targets), domain.key(state) not in seen or state.output == targets
    return Node(state, goal) if goal is not None and is_new else None


@dataclass
class Search:
    domain: Domain
    targets: Column
    propose: Proposer
    finish: Finisher
    guidance_calls: int = 0

    def run(self, beam: list[Node], strategy: str, max_steps: int, width: int, last_width: int) -> list[Fit]:
        """Algorithm 1. The baseline never takes a guided step, and ExeDec takes nothing else.

        TIIPS is ExeDec with a baseline attempt ahead of each guided step. A failed attempt is dropped, while guided
        steps accumulate in the beam from which the next attempt starts. The last beam is only finished, which needs
        no model, so it has a width of its own.
        """
        for steps_left in range(max_steps, 0, -1):
            if strategy == "tiips" and (fits := self.run(beam, "baseline", steps_left, width, last_width)):
                return fits
            children = self._extend(beam, guided=strategy != "baseline")
            if steps_left == 1:
                return self.finish(islice(children, last_width))
            beam = list(islice(children, width))
            if (fits := self.finish(beam)) or not beam:
                return fits
        return []

    def _extend(self, beam: list[Node], guided: bool) -> Iterable[Node]:
        """The beam's children, best first, one per distinct state."""
        self.guidance_calls += guided
        seen = {self.domain.key(node.state) for node in beam}  # a step must get somewhere new
        for parent, step, result, score, subgoal in self.propose(beam, guided):
            if child := arrive(self.domain, self.targets, parent.state, result, seen):
                seen.add(self.domain.key(child.state))
                yield Node(child.state, child.goal, (*parent.steps, step), (*parent.subgoals, subgoal), score)
