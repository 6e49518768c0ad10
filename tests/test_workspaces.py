"""The compiled enumerators and searches, against plain enumeration through the interpreter."""

from random import Random

import pytest
from oracle import children

from tiips_hf import get_domain

LISTS, STRINGS = get_domain("lists"), get_domain("strings")


def endings(workspace, state, max_steps, prefix=()):
    return [ending for found, _ in workspace.finish(state, prefix, max_steps) for ending in found]


def traces(domain, split, count):
    rng = Random(7)
    return [domain.sample(rng, split, True) for _ in range(count)]


def test_enumerated_results_match_execute(domain):
    for trace in traces(domain, "length", 8):
        *states, last = domain.states(trace)
        workspace = domain.workspace(trace.inputs, last.output)
        for state in states:
            steps, groups = workspace.candidates(state)
            results = [domain.execute(tuple(filter(None, step)), state) for step in steps.tolist()]
            assert results
            assert all(domain.remaining(domain.advance(state, result), last.output) is not None for result in results)
            assert len(set(results)) == len(set(groups)) == len(set(zip(results, groups, strict=True)))


def test_alternatives_all_give_the_result(domain):
    for trace in traces(domain, "switch_order", 8):
        *states, last = domain.states(trace)
        workspace = domain.workspace(trace.inputs, last.output)
        for state, result in zip(states, trace.results, strict=True):
            steps, _ = workspace.alternatives(state, result)
            assert {domain.execute(step, state) for step in steps} == {result}


def test_list_candidates_cover_every_new_result():
    for trace in traces(LISTS, "length", 20):
        state = LISTS.states(trace)[-2]
        steps, _ = LISTS.workspace(trace.inputs, trace.results[-1], 50).candidates(state)
        found = {LISTS.execute(tuple(filter(None, step)), state) for step in steps.tolist()}
        assert found == {result for _, result in children(state)} - set(state.variables)


@pytest.mark.parametrize("seed", range(4))
def test_list_finisher_finds_every_output_at_its_shortest_length(seed):
    rng = Random(seed)
    inputs = LISTS.sample(rng, "length", True).inputs
    states, shortest = [LISTS.start(inputs)], {}
    for length in (1, 2):
        states = [LISTS.advance(state, result) for state in states for _, result in children(state)]
        shortest = {state.output: length for state in states} | shortest
    shortest = {result: 3 for state in rng.sample(states, 4) for _, result in children(state)} | shortest
    for target, length in rng.sample(sorted(shortest.items(), key=str), min(400, len(shortest))):
        found = endings(LISTS.workspace(inputs, target, 50), LISTS.start(inputs), 3)
        assert {len(ending) for ending in found} == {length}
        assert all(LISTS.trace(ending, inputs, 50).results[-1] == target for ending in found)


def test_finisher_completes_sampled_programs_from_any_prefix(domain):
    for trace in traces(domain, "in_distribution", 25):
        *states, last = domain.states(trace)
        workspace = domain.workspace(trace.inputs, last.output)
        for kept in {0, len(states) // 2}:
            prefix = trace.steps[:kept]
            found = endings(workspace, states[kept], len(states) - kept, prefix)
            assert found
            assert all(
                domain.states(domain.trace(prefix + ending, trace.inputs))[-1].output == last.output for ending in found
            )


def test_fingerprints_tell_behaviours_apart():
    workspace = STRINGS.workspace(*STRINGS.example)
    texts = ("GetAll(DIGIT)", "GetAll(NUMBER)", "GetAll(WORD)")
    digits, numbers, words = workspace.fingerprints([STRINGS.parse(text)[0] for text in texts]).tolist()
    assert digits == numbers != words
