"""Where candidate steps come from. These are the only model calls during a search."""

import heapq
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from tiips_hf.decoding import Decoded, Mask, Outcome, beam_search, score_sequences
from tiips_hf.dsl import EOS, SEPARATOR, Column, Query, State, Step, Workspace, pad
from tiips_hf.modeling_tiips import Memory, TiipsModel, TiipsPair
from tiips_hf.processing_tiips import TiipsProcessor
from tiips_hf.search import Budget, Node, Proposal, arrive

QUERY_WORK, TOKEN_WORK = 30_000, 500
QUERIES_PER_CALL = 32
LONGEST_UNMASKED = 85  # tokens, as in the longest of the paper's subgoals
# A guided step asks the subgoal model about this many results at a time, and the synthesizer about the best of those.
GUIDED_SHORTLIST, GUIDED_FINALISTS = 48, 16


@dataclass
class ModelProposer:
    models: TiipsPair
    processor: TiipsProcessor
    budget: Budget
    bound: int | None

    def encode(self, model: TiipsModel, queries: Sequence[Query]) -> Memory:
        self.budget.spend(QUERY_WORK * len(queries))
        device = model.head.weight.device
        return model.encoder.encode(**{name: tensor.to(device) for name, tensor in self.processor(queries).items()})

    def execute(self, step: Step, state: State) -> Column | None:
        return self.processor.language.execute(step, state, self.bound)


@dataclass
class GenerateSteps(ModelProposer):
    """The paper's proposer: decodes subgoals (if guided) and then steps, and runs only what was decoded."""

    num_beams: int
    targets: Column
    masks: bool

    def __call__(self, beam: Sequence[Node], guided: bool) -> Iterator[Proposal]:
        queries = [self.processor.show(Query(node.state, node.goal)) for node in beam]
        parents, scores = list(beam), [node.score for node in beam]
        if guided:
            subgoals = self._decode_subgoals(queries, scores)
            parents = [beam[decoded.source] for decoded, _ in subgoals]
            queries = [Query(queries[decoded.source].state, subgoal, guided=True) for decoded, subgoal in subgoals]
            scores = [decoded.score for decoded, _ in subgoals]
        if not queries:
            return

        language, execute = self.processor.language, cache(self.execute)
        known = {language.key(node.state) for node in beam}

        def allowed(source: int, prefix: Step) -> Sequence[int]:
            return language.next_step_tokens(prefix, queries[source].state)

        def outcome(source: int, step: Step) -> Hashable | None:
            if (result := execute(step, parents[source].state)) is None:
                return None
            child = arrive(language, self.targets, parents[source].state, result, known)
            return child and language.key(child.state)

        for source, step, score in self._decode(self.models.synthesizer, queries, scores, allowed, outcome):
            parent = parents[source]
            # The step need not meet its subgoal: the search goes on from what really ran.
            if (result := execute(step, parent.state)) is not None:
                yield Proposal(
                    parent, step, result, score, self._spread(queries[source].goal, parent.state) if guided else None
                )

    def _decode(
        self, model: TiipsModel, queries: Sequence[Query], scores: Sequence[float], allowed: Mask, outcome: Outcome
    ) -> list[Decoded]:
        def spend(tokens: int) -> None:
            self.budget.spend(TOKEN_WORK * tokens)

        def anything(source: int, prefix: Step) -> Sequence[int]:
            return range(EOS, model.config.vocab_size) if len(prefix) < LONGEST_UNMASKED else (EOS,)

        def is_well_formed(source: int, tokens: Step) -> bool:
            return all(token in allowed(source, tokens[:at]) for at, token in enumerate((*tokens, EOS)))

        memory, even_share = self.encode(model, queries), self.processor.language.even_share
        if self.masks:
            return beam_search(model, memory, scores, allowed, outcome, self.num_beams, spend, even_share)
        # As in the paper, whatever is decoded takes a place in the beam, and is thrown out only afterwards.
        found = beam_search(model, memory, scores, anything, _itself, self.num_beams, spend)
        return [decoded for decoded in found if is_well_formed(decoded.source, decoded.tokens)]

    def _decode_subgoals(self, queries: Sequence[Query], scores: Sequence[float]) -> list[tuple[Decoded, Column]]:
        language = self.processor.language

        def allowed(source: int, prefix: Step) -> Sequence[int]:
            goal, parts = queries[source].goal, _split(prefix)
            tokens = language.next_value_tokens(parts[-1], goal[len(parts) - 1])
            return tokens if len(parts) < len(goal) else [EOS if token == SEPARATOR else token for token in tokens]

        subgoals = []
        for decoded in self._decode(self.models.subgoal_model, queries, scores, allowed, _itself):
            parts = _split(decoded.tokens)
            subgoal = tuple(map(language.decode_value, parts, queries[decoded.source].goal))
            if any(parts) and len(set(map(type, subgoal))) == 1:
                subgoals.append((decoded, subgoal))
        return subgoals

    def _spread(self, subgoal: Column, state: State) -> Column:
        """A subgoal for the shown examples as one for all, with None for the others."""
        shown = dict(zip(self.processor.shown_examples(state), subgoal, strict=True))
        return tuple(map(shown.get, range(len(state.output))))


def _itself(source: int, tokens: Step) -> Hashable:
    return source, tokens


def _split(tokens: Step) -> list[Step]:
    cuts = [-1, *(at for at, token in enumerate(tokens) if token == SEPARATOR), len(tokens)]
    return [tokens[start + 1 : end] for start, end in pairwise(cuts)]


class Options(NamedTuple):
    """The results that one step can reach from a state, likeliest first."""

    steps: np.ndarray
    results: np.ndarray  # per step, a number for its result
    ranked: list[int]
    log_probs: list[float]  # as the synthesizer judges them by the final target

    def steps_to(self, result: int) -> list[Step]:
        return [tuple(filter(None, row)) for row in self.steps[self.results == result].tolist()]


Child = tuple[Proposal, list[Step]]  # with all the steps that give its result


def _best_first(child: Child) -> float:
    return -child[0].score


@dataclass
class RankSteps(ModelProposer):
    """Compiled code enumerates the valid steps, and the models put them in order."""

    workspace: Workspace
    options: dict[State, Options] = field(default_factory=dict)

    def score(self, model: TiipsModel, queries: Sequence[Query], answers: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The log probability of each row of `answers[q]` as the answer to query q."""
        scores = []
        for start in range(0, len(queries), QUERIES_PER_CALL):
            part = slice(start, start + QUERIES_PER_CALL)
            scores += score_sequences(model, self.encode(model, queries[part]), answers[part])
        return scores

    def judge(self, queries: Sequence[Query], steps: Sequence[Sequence[Step]]) -> list[np.ndarray]:
        """The synthesizer's log probability of each of `steps[q]`."""
        answers = [sorted(group) for group in steps]  # so that the decoder shares their prefixes
        scores = self.score(self.models.synthesizer, queries, list(map(pad, answers)))
        return [
            found[list(map(asked.index, group))] for group, asked, found in zip(steps, answers, scores, strict=True)
        ]

    def __call__(self, beam: Sequence[Node], guided: bool) -> Iterator[Proposal]:
        self._rank_options([node for node in beam if node.state not in self.options])
        # Lazily, since only the steps that enter the beam need to be run.
        ranked = heapq.merge(*map(self._children, beam), key=_best_first)
        return self._guide(ranked) if guided else (proposal for proposal, _ in ranked)

    def _children(self, parent: Node) -> Iterator[Child]:
        options = self.options[parent.state]
        for number, log_prob in zip(options.ranked, options.log_probs, strict=True):
            steps = options.steps_to(number)
            if (result := self.execute(steps[0], parent.state)) is not None:
                yield Proposal(parent, steps[0], result, parent.score + log_prob), steps

    def _rank_options(self, nodes: Sequence[Node]) -> None:
        queries, asked = [], []
        for node in nodes:
            steps, groups = self.workspace.candidates(node.state)
            order = np.lexsort(steps.T[::-1])  # so that the decoder shares their prefixes
            self.options[node.state] = Options(steps[order], np.sort(groups).searchsorted(groups[order]), [], [])
            if len(steps):
                queries.append(Query(node.state, node.goal))
                asked.append(self.options[node.state])
        scores = self.score(self.models.synthesizer, queries, [options.steps for options in asked])
        for options, log_probs in zip(asked, scores, strict=True):
            odds = np.bincount(options.results, np.exp(log_probs) + 1e-300)
            order = np.argsort(-odds, kind="stable")[: np.count_nonzero(odds)]
            options.ranked.extend(order.tolist())
            options.log_probs.extend(np.log(odds[order]).tolist())

    def _guide(self, ranked: Iterator[Child]) -> Iterator[Proposal]:
        """Score by log P(result | state, target) and log P(step | state, result), as far as the beam asks for more."""
        waiting: list[Child] = []
        while waiting := sorted(waiting + self._as_subgoals(islice(ranked, GUIDED_SHORTLIST)), key=_best_first):
            finalists, waiting = waiting[:GUIDED_FINALISTS], waiting[GUIDED_FINALISTS:]
            queries = [Query(proposal.parent.state, proposal.result, guided=True) for proposal, _ in finalists]
            scores = self.judge(queries, [steps for _, steps in finalists])
            proposals = [
                proposal._replace(step=steps[log_probs.argmax()], score=proposal.score + np.logaddexp.reduce(log_probs))
                for (proposal, steps), log_probs in zip(finalists, scores, strict=True)
            ]
            yield from sorted(proposals, key=lambda proposal: -proposal.score)

    def _as_subgoals(self, shortlist: Iterable[Child]) -> list[Child]:
        """The same children, scored by the subgoal model."""
        by_parent: dict[Node, list[tuple[list[int], Proposal, list[Step]]]] = {}
        for proposal, steps in shortlist:
            label = self.processor.encode_subgoal(proposal.parent.state, proposal.result)
            by_parent.setdefault(proposal.parent, []).append((label, proposal, steps))
        families = [sorted(family, key=lambda entry: entry[0]) for family in by_parent.values()]
        queries = [Query(parent.state, parent.goal) for parent in by_parent]
        scores = self.score(
            self.models.subgoal_model, queries, [pad([label for label, _, _ in family]) for family in families]
        )
        return [
            (proposal._replace(score=proposal.parent.score + log_prob, subgoal=proposal.result), steps)
            for family, log_probs in zip(families, scores, strict=True)
            for (_, proposal, steps), log_prob in zip(family, log_probs, strict=True)
        ]
