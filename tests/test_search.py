"""The strategies, with scripted models in place of trained ones."""

from math import inf

import pytest
import torch
from oracle import children

from tiips_hf import get_domain
from tiips_hf.proposers import GUIDED_SHORTLIST, RankSteps
from tiips_hf.search import Budget, Fit, Node, Proposal, Search

PROGRAMS = {
    "lists": "x0 = INPUT | x1 = Sort x0 | x2 = Map (*2) x1 | x3 = Scanl1 (+) x2 | x4 = ZipWith (-) x3 x1",
    "strings": "GetToken(WORD, 2) | Const(',') | ToCase(ALL_CAPS) | Const('.')",
}
DETOURS = {"lists": "x0 = INPUT | x1 = Map (+1) x0", "strings": "Const('?')"}


class ScriptedModels:
    """Knows the true program's next step, except that at the `hard` positions it needs guidance."""

    def __init__(self, domain, hard, guidance_helps=True):
        self.domain, self.hard, self.guidance_helps, self.calls = domain, hard, guidance_helps, []
        self.program, self.detour = domain.parse(PROGRAMS[domain.name])[0], domain.parse(DETOURS[domain.name])[0][0]

    def __call__(self, beam, guided):
        for node in beam:
            position = len(node.steps)
            self.calls.append(("guided" if guided else "alone", node.steps))
            on_track = position < len(self.program) and node.steps == self.program[:position]
            knows = on_track and (position not in self.hard or (guided and self.guidance_helps))
            step = self.program[position] if knows else self.detour
            result = self.domain.execute(step, node.state)
            yield Proposal(node, step, result, node.score - 1, result if guided else None)

    def search(self, strategy, max_steps=6):
        inputs = self.domain.example[0]
        targets = self.domain.states(self.domain.trace(self.program, inputs))[-1].output
        search = Search(
            self.domain, targets, self, lambda beam: [Fit(node) for node in beam if node.state.output == targets]
        )
        fits = search.run([Node(self.domain.start(inputs), targets)], strategy, max_steps, width=10, last_width=10)
        return (fits[0].node if fits else None), search.guidance_calls


def test_tiips_skips_guidance_when_the_synthesizer_succeeds_alone(domain):
    models = ScriptedModels(domain, hard=set())
    node, calls = models.search("tiips")
    assert (node.steps, calls) == (models.program, 0)
    assert {kind for kind, _ in models.calls} == {"alone"}


def test_tiips_fails_alone_first_and_then_continues_unguided_from_the_guided_prefix(domain):
    models, alone = ScriptedModels(domain, hard={0}), ScriptedModels(domain, hard={0})
    node, calls = models.search("tiips")
    assert alone.search("baseline") == (None, 0)
    assert (node.steps, calls) == (models.program, 1)
    assert models.calls == [*alone.calls, ("guided", ()), *(("alone", models.program[:k]) for k in (1, 2, 3))]
    assert [subgoal is not None for subgoal in node.subgoals] == [True, False, False, False]


def test_guided_steps_accumulate_and_failed_attempts_are_dropped(domain):
    models = ScriptedModels(domain, hard={2})
    node, calls = models.search("tiips")
    assert (node.steps, calls) == (models.program, 3)
    assert [steps for kind, steps in models.calls if kind == "guided"] == [models.program[:k] for k in range(3)]


def test_exedec_is_guided_at_every_step(domain):
    models = ScriptedModels(domain, hard=set())
    node, calls = models.search("exedec")
    assert (node.steps, calls) == (models.program, 4)
    assert {kind for kind, _ in models.calls} == {"guided"}


@pytest.mark.parametrize("strategy", ["tiips", "exedec", "baseline"])
def test_the_step_limit_holds(domain, strategy):
    assert ScriptedModels(domain, hard=set()).search(strategy, max_steps=3)[0] is None
    assert ScriptedModels(domain, hard=set()).search(strategy, max_steps=4)[0] is not None


def test_guidance_calls_of_a_failed_search_are_counted(domain):
    models = ScriptedModels(domain, hard={1}, guidance_helps=False)
    node, calls = models.search("tiips")
    assert node is None
    assert calls == sum(kind == "guided" for kind, _ in models.calls) > 0


@pytest.mark.parametrize("guided", [False, True])
@torch.inference_mode()
def test_rank_proposes_every_result_once_if_the_beam_asks_for_all(tiny_pair, guided):
    domain = get_domain("lists")
    inputs, targets = (((3, -1, 2, 8), (5, 7), (0, 4, -9)), ((1, 1, 6), (2, -3), (9, 4, 4))), (1, 2, 3)
    start = domain.start(inputs)
    propose = RankSteps(*tiny_pair("lists"), Budget(inf, inf), 50, domain.workspace(inputs, targets, 50))
    results = [proposal.result for proposal in propose([Node(start, targets)], guided)]
    assert len(results) == len(set(results)) > GUIDED_SHORTLIST
    assert set(results) == {result for _, result in children(start)} - set(inputs)
