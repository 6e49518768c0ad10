"""The splits, judged from the programs' text alone."""

import re
from itertools import chain, combinations, pairwise
from random import Random

import pytest

from tiips_hf import get_domain
from tiips_hf.dataset_builders.steps import SampledSteps
from tiips_hf.domains.splits import SPLITS

FIRST_CONCEPT = {"lists": "Filter|Count|ZipWith|Scanl1", "strings": "SubStr|GetSpan|GetToken|GetUpto|GetFrom"}
NEW_OPERATION = {"lists": "Scanl1", "strings": "Compose"}
NEW_FUNCTIONALITY = {"lists": r"Scanl1 \((\+|\*|max)\)", "strings": rf"Compose.*({FIRST_CONCEPT['strings']})"}
LONGEST_IN_TRAINING = {"lists": 4, "strings": 6}


def is_held_out(name, split, steps):
    concepts = [bool(re.search(FIRST_CONCEPT[name], step)) for step in steps]
    return {
        "length": len(steps) > LONGEST_IN_TRAINING[name],
        "different_concepts": len(set(concepts)) == 2,
        "switch_order": any(later and not earlier for earlier, later in pairwise(concepts)),
        "new_operation": len(steps) > 1 and any(NEW_OPERATION[name] in step for step in steps),
        "add_functionality": any(re.search(NEW_FUNCTIONALITY[name], step) for step in steps),
    }[split]


def sample(domain, split, train, count, seed=0):
    rng = Random(seed)
    return [domain.sample(rng, split, train) for _ in range(count)]


def texts(domain, trace):
    return domain.format_steps(trace.steps, len(trace.inputs))


@pytest.mark.parametrize("split", SPLITS[1:])
def test_training_side_never_has_what_the_test_side_holds_out(domain, split):
    assert not any(is_held_out(domain.name, split, texts(domain, trace)) for trace in sample(domain, split, True, 1500))
    assert all(is_held_out(domain.name, split, texts(domain, trace)) for trace in sample(domain, split, False, 12))


@pytest.mark.parametrize("split", SPLITS[1:])
def test_no_excerpt_is_held_out(domain, split):
    rng = Random(0)
    for trace in sample(domain, split, True, 150):
        start = rng.randrange(len(trace.steps))
        excerpt = domain.excerpt(trace, start, rng.randint(start + 1, len(trace.steps)))
        assert domain.trace(excerpt.steps, excerpt.inputs) == excerpt
        assert not is_held_out(domain.name, split, texts(domain, excerpt))


@pytest.mark.parametrize("split", SPLITS[1:])
def test_no_later_step_begins_a_held_out_program(split):
    domain, rng, moved = get_domain("lists"), Random(0), 0
    for trace in sample(domain, split, True, 150):
        steps = texts(domain, trace)
        for now, later in combinations(range(len(steps)), 2):
            if label := domain.pull_forward(trace, later, now, split, rng):
                opening = domain.format_steps([*trace.steps[:now], label], len(trace.inputs))
                assert not is_held_out("lists", split, opening + steps[now:later] + steps[later + 1 :])
                moved += 1
    assert moved > 100


def test_an_enlarged_task_is_the_same_program_on_longer_lists():
    domain, rng, longer = get_domain("lists"), Random(0), 0
    for trace in sample(domain, "length", True, 100):
        larger = domain.enlarge(trace, rng)
        assert domain.trace(trace.steps, larger.inputs) == larger
        assert larger.steps == trace.steps
        longer += any(isinstance(value, tuple) and len(value) > 5 for column in larger.inputs for value in column)
    assert longer > 75


@pytest.mark.parametrize(("share", "least", "most"), [(0.0, 0, 0), (0.5, 100, 240), (1.0, 280, 400)])
def test_the_share_of_large_inputs_is_a_setting(share, least, most):
    steps = SampledSteps("lists", "length", 0, large_input_share=share)
    inputs = (chain(*steps[index].state.variables) for index in range(400))
    assert least <= sum(any(isinstance(value, tuple) and len(value) > 5 for value in row) for row in inputs) <= most


def test_a_later_step_changes_the_label_and_never_the_task():
    """The first task of a block is drawn before any label is, so both streams have it."""
    moved = 0
    for seed in range(40):
        plain, row = (SampledSteps("lists", "length", seed, later_step_share=share)[0] for share in (0, 1))
        assert (row.state, row.target) == (plain.state, plain.target)
        assert get_domain("lists").execute(row.step, row.state) == row.subgoal
        moved += row.step != plain.step
    assert moved > 20


@pytest.mark.parametrize(
    ("name", "split", "train", "lengths"),
    [
        ("lists", "in_distribution", True, range(1, 6)),
        ("lists", "length", True, range(1, 5)),
        ("lists", "different_concepts", True, range(2, 5)),
        ("lists", "switch_order", False, range(2, 5)),
        ("lists", "new_operation", True, range(1, 5)),
        ("lists", "add_functionality", False, range(1, 5)),
        ("strings", "in_distribution", False, range(1, 11)),
        ("strings", "length", False, range(7, 11)),
        ("strings", "different_concepts", False, range(2, 7)),
        ("strings", "switch_order", True, range(2, 7)),
        ("strings", "new_operation", True, range(1, 7)),
        ("strings", "add_functionality", False, range(1, 7)),
    ],
)
def test_lengths_are_the_references(name, split, train, lengths):
    traces = sample(get_domain(name), split, train, 400 if train else 60)
    assert {len(trace.steps) for trace in traces} == set(lengths)


@pytest.mark.parametrize("train", [True, False])
def test_the_seed_decides_the_tasks(domain, train):
    first, again, other = (sample(domain, "add_functionality", train, 10, seed) for seed in (1, 1, 2))
    assert first == again != other


def test_sampled_results_are_what_the_steps_produce(domain):
    for trace in sample(domain, "in_distribution", True, 300):
        assert domain.trace(trace.steps, trace.inputs, bound=50) == trace
        assert len(trace.inputs[0]) == domain.num_examples


def test_list_tasks_have_distinct_outputs_and_no_idle_steps():
    domain = get_domain("lists")
    for trace in sample(domain, "in_distribution", True, 300):
        assert len(set(trace.results[-1])) == 3
        assert len(set(trace.results) - set(trace.inputs)) == len(trace.steps)
        program = domain.format(trace.steps, len(trace.inputs))
        assert all(program.count(step.split()[0]) > 1 for step in texts(domain, trace)[:-1])


def test_string_steps_are_never_empty_and_inputs_are_short():
    for trace in sample(get_domain("strings"), "in_distribution", True, 300):
        assert all(all(result) for result in trace.results)
        assert max(map(len, trace.inputs[0])) <= 20
