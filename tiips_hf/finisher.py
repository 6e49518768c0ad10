"""The model-free search that completes partial programs. From the empty program, it is the `exhaustive` control."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from tiips_hf.dsl import Column, Domain, Workspace
from tiips_hf.search import Budget, Fit, Node

PATIENCE = 60_000  # work spent looking for rivals after the first fit
CALL_WORK = 1_000


@dataclass
class CompiledFinisher:
    domain: Domain
    workspace: Workspace
    targets: Column
    reach: int  # the most steps that it adds
    budget: Budget
    fits: list[Fit] = field(default_factory=list)  # kept here so that a spent budget does not lose them
    tried: set[Hashable] = field(default_factory=set)

    def __call__(self, beam: Sequence[Node]) -> list[Fit]:
        give_up_at = float("inf")
        for node in beam:
            if (key := self.domain.key(node.state)) in self.tried:
                continue
            self.tried.add(key)
            if node.state.output == self.targets:
                self.fits.append(Fit(node))
                continue
            for endings, work in self.workspace.finish(node.state, node.steps, self.reach):
                self.fits += [Fit(node, ending) for ending in endings]
                self.budget.spend(work + CALL_WORK)
                if self.fits and self.budget.spent > (give_up_at := min(give_up_at, self.budget.spent + PATIENCE)):
                    return self.fits
        return self.fits
