"""The model-free search that completes partial programs. From the empty program, it is the `exhaustive` control."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from tiips_hf.dsl import Column, Domain, Workspace
from tiips_hf.search import Budget, Fit, Node

PATIENCE = (
    0.5  # where a sweep would cost too much, rivals are sought for this share of the work that the first fit took
)
ENOUGH_FITS = 256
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

    def __call__(self, beam: Iterable[Node]) -> list[Fit]:
        self._run((node for node in beam if self._is_new(node)), self.reach)
        return self.fits

    def sweep(self, root: Node, max_steps: int) -> None:
        """Where the program found is short enough, add the rivals that the beam passed over, in front."""
        reach, found = min(max_steps, self.domain.sweep_steps), len(self.fits)
        # Of steps that stand alone, more can be likelier than fewer; otherwise the shortest programs win.
        searched = self.reach >= (reach if self.domain.independent_steps else self._shortest())
        if found and self._shortest() <= reach and not searched:
            self._run([root], reach)
            self.fits = self.fits[found:] + self.fits[:found]

    def _is_new(self, node: Node) -> bool:
        known = len(self.tried)
        self.tried.add(self.domain.key(node.state))
        return len(self.tried) > known

    def _shortest(self) -> int:
        return min((len(fit.node.steps) + len(fit.ending) for fit in self.fits), default=0)

    def _run(self, nodes: Iterable[Node], reach: int) -> None:
        give_up_at = float("inf")
        for node in nodes:
            if node.state.output == self.targets:
                self.fits.append(Fit(node))
                continue
            for endings, work in self.workspace.finish(node.state, node.steps, reach):
                self.fits += [Fit(node, ending) for ending in endings]
                self.budget.spend(work + CALL_WORK)
                if self.fits and (self._shortest() > self.domain.sweep_steps or len(self.fits) > ENOUGH_FITS):
                    give_up_at = min(give_up_at, self.budget.spent * (1 + PATIENCE))
                if self.budget.spent > give_up_at:
                    return
