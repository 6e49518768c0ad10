"""The three modes: each hands the search loop its own source of steps."""

import time
from dataclasses import replace
from itertools import takewhile
from math import ceil

from tiips_hf.dsl import Column, Rung
from tiips_hf.finisher import REACH, CompiledFinisher
from tiips_hf.modeling_tiips import TiipsPair
from tiips_hf.processing_tiips import TiipsProcessor
from tiips_hf.program import Program, plain
from tiips_hf.proposers import GenerateSteps, RankSteps
from tiips_hf.result import Result, StepReport
from tiips_hf.search import Budget, BudgetSpent, Fit, Node, Search, TimedOut
from tiips_hf.selection import Steps, choose
from tiips_hf.settings import Settings
from tiips_hf.tasks import Task

MAX_WORK = 250_000_000  # of `rank` and of `exhaustive` alike; five to ten seconds of one core


class Solver:
    """Solves one task."""

    def __init__(self, models: TiipsPair, processor: TiipsProcessor, task: Task, settings: Settings) -> None:
        self.started = time.perf_counter()
        self.task, self.settings = task, settings
        self.domain = processor.language.for_split(models.config.synthesizer.training_split)
        extra_steps = 0 if settings.mode == "generate" else self.domain.extra_steps
        self.max_steps = settings.max_steps or self.domain.max_steps(len(task.inputs)) + extra_steps
        self.root = Node(self.domain.start(task.inputs), task.targets)
        self.budget = Budget(float("inf") if settings.mode == "generate" else MAX_WORK, settings.timeout)
        self.tools = (models, processor, self.budget, settings.bound)
        self.search: Search | None = None
        self.first_fit: Fit | None = None  # a likelier rival may be returned in its place
        self.stop: BudgetSpent | None = None

    def solve(self) -> Result:
        if self.root.state.output == self.task.targets:
            result = self._report([((), Fit(self.root))])
        elif reason := self.domain.obstacle(self.task.inputs, self.task.targets):
            result = Result(reason=reason)
        elif programs := self._generate() if self.settings.mode == "generate" else self._enumerate():
            result = self._report(programs)
        elif isinstance(self.stop, TimedOut):
            result = Result(reason=f"the search timed out after {self.settings.timeout:g} seconds")
        else:
            wanted = f"program of up to {self.max_steps} steps in the {self.domain.name} language"
            result = Result(reason=f"within its budget, the search found no {wanted} that fits every example")
        return replace(
            result,
            guidance_calls=self.search.guidance_calls if self.search else 0,
            seconds=time.perf_counter() - self.started,
            work=self.budget.spent,
            timed_out=isinstance(self.stop, TimedOut),
        )

    def _generate(self) -> list[tuple[Steps, Fit]]:
        """As in the paper: the best-scored hypothesis wins, at the first step where any fits."""
        targets, width = self.task.targets, self.settings.num_beams
        propose = GenerateSteps(*self.tools, width, targets, self.settings.masks)
        self.search = Search(
            self.domain, targets, propose, lambda beam: [Fit(node) for node in beam if node.state.output == targets]
        )
        try:
            fits = self.search.run([self.root], self.settings.strategy, self.max_steps, width, width)
        except BudgetSpent as stop:
            fits, self.stop = [], stop
        return [(self.domain.tidy(fit.node.steps, len(self.task.inputs)), fit) for fit in fits]

    def _rungs(self) -> list[Rung]:
        """`exhaustive` is the finisher alone, and `rank` has the models open for it."""
        rungs = [Rung(self.domain.solo_steps)]
        if self.settings.mode == "rank" and self.max_steps > REACH:
            rungs += self.domain.rungs
        elif self.max_steps > self.domain.solo_steps:
            rungs.append(Rung(self.max_steps))
        return [rung._replace(max_steps=min(rung.max_steps, self.max_steps)) for rung in rungs]

    def _enumerate(self) -> list[tuple[Steps, Fit]]:
        domain, settings, targets = self.domain, self.settings, self.task.targets
        workspace = domain.workspace(self.task.inputs, targets, settings.bound)
        workspace.observe(self.task.other_inputs)
        finish = CompiledFinisher(domain, workspace, targets, self.budget)
        propose = RankSteps(*self.tools, workspace)
        self.search = Search(domain, targets, propose, finish)
        try:
            for max_steps, factors in takewhile(lambda _: not finish.fits, self._rungs()):
                if factors is None:
                    finish.alone(self.root, max_steps)
                else:  # each width runs the whole strategy, so guidance comes before more brute force
                    widths = (ceil(factor * settings.num_beams) for factor in factors)
                    self.search.run([self.root], settings.strategy, max_steps - REACH, *widths)
        except BudgetSpent as stop:
            self.stop = stop
        if not finish.fits:
            return []
        self.first_fit = finish.fits[0]
        self.budget.lift()
        judge = propose.judge if settings.mode == "rank" and domain.independent_steps else None
        return choose(domain, workspace, finish.fits, judge)

    def _report(self, programs: list[tuple[Steps, Fit]]) -> Result:
        domain, (steps, fit), arity = self.domain, programs[0], len(self.task.inputs)
        trace = domain.trace(steps, self.task.inputs, self.settings.bound)
        states = domain.states(trace)
        # The search compares hashes in places, so the answer is checked by running it.
        if trace.steps != steps or states[-1].output != self.task.targets:
            return self._report(programs[1:]) if programs[1:] else Result(reason="no program that was found fits")
        subgoals: dict[Column, Column | None] = {}
        if any(fit.node.subgoals):  # matched by output, since unused steps may be gone
            opening = domain.states(domain.trace(fit.node.steps, self.task.inputs))[1:]
            subgoals = {state.output: subgoal for state, subgoal in zip(opening, fit.node.subgoals, strict=True)}
        reports = []
        for text, values, state in zip(domain.format_steps(steps, arity), trace.results, states[1:], strict=True):
            subgoal = subgoals.get(state.output)
            reports.append(StepReport(text, list(map(plain, values)), list(map(plain, subgoal)) if subgoal else None))
        program, *rivals = dict.fromkeys(Program(domain.name, steps, arity) for steps, _ in programs)
        solver = (self.first_fit or fit).node
        solved_by = "guided" if any(solver.subgoals) else "unguided" if solver.steps else "finisher"
        return Result(program, steps=tuple(reports), rivals=tuple(rivals), solved_by=solved_by)
