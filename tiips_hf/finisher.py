"""The model-free search that completes partial programs. From the empty program, it is the `exhaustive` control."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from tiips_hf.dsl import Column, Domain, Workspace
from tiips_hf.search import Budget, Fit, Node

REACH = 3  # the most steps that it adds to a partial program
PATIENCE = 0.5  # rivals of a long program are sought for this share of the work that finding it took
ENOUGH_FITS = 256
CALL_WORK = 1_000


@dataclass
class CompiledFinisher:
    domain: Domain
    workspace: Workspace
    targets: Column
    budget: Budget
    fits: list[Fit] = field(default_factory=list)  # kept here so that a spent budget does not lose them
    tried: set[Hashable] = field(default_factory=set)
    work: int = 0  # spent on long programs, and so a measure of how far apart their fits lie

    def __call__(self, beam: Iterable[Node]) -> list[Fit]:
        self._run(filter(self._is_new, beam), REACH)
        return self.fits

    def alone(self, root: Node, max_steps: int) -> None:
        """Search for whole programs, shortest first."""
        self.work = 0
        self._run([root], max_steps)
        self.work = 0

    def _is_new(self, node: Node) -> bool:
        if (key := self.domain.key(node.state)) in self.tried:
            return False
        self.tried.add(key)
        return True

    def _run(self, nodes: Iterable[Node], reach: int) -> None:
        give_up_at = float("inf")
        for node in nodes:
            if node.state.output == self.targets:
                self.fits.append(Fit(node))
                continue
            for endings, work in self.workspace.finish(node.state, node.steps, reach):
                self.fits += [Fit(node, ending) for ending in endings]
                self.work += work + CALL_WORK
                self.budget.spend(work + CALL_WORK)
                is_long = endings and len(node.steps) + len(endings[0]) > self.domain.solo_steps
                if is_long or len(self.fits) > ENOUGH_FITS:
                    give_up_at = min(give_up_at, self.work * (1 + PATIENCE))
                if self.work > give_up_at:
                    return
