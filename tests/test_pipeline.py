from random import Random

import pytest
from transformers import Pipeline

from tiips_hf import Program, TaskError, TiipsPipeline

DOUBLED = [([3, 1, 2], [6, 4, 2]), ([5], [10]), ([0, 4], [8, 0])]
INITIALS = [("alan turing", "Turing, A."), ("grace hopper", "Hopper, G."), ("john von neumann", "Neumann, J.")]
UNSOLVABLE = [([1, 2, 3], [977, -411, 58]), ([4, 5], [13, 7919]), ([7], [-100003])]


def record(pairs):
    return {"examples": [{"input": [given], "output": output} for given, output in pairs]}


def sampled_tasks(domain, count, split="in_distribution"):
    rng = Random("pipeline")
    traces = [domain.sample(rng, split, True) for _ in range(count)]
    return [
        list(zip(zip(*trace.inputs, strict=True), domain.states(trace)[-1].output, strict=True)) for trace in traces
    ]


def fits(domain, program, examples):
    return all(domain.check_value(program(*arguments)) == output for arguments, output in examples)


def test_lists_from_examples_to_python(bundled):
    pipe = bundled("lists")
    result = pipe(DOUBLED)
    assert isinstance(pipe, Pipeline)
    assert result.program([7, 9, 1]) in ([18, 14, 2], [2, 18, 14])
    assert result.steps[-1].values == [output for _, output in DOUBLED]
    assert (result.solved_by, result.guidance_calls, result.reason) == ("finisher", 0, None)
    assert Program.parse(str(result.program), "lists") == result.program


def test_strings_generalise_to_a_new_row(bundled):
    assert bundled("strings")(INITIALS).program("barbara liskov") == "Liskov, B."


@pytest.mark.parametrize("strategy", ["tiips", "exedec", "baseline"])
@pytest.mark.parametrize("mode", ["rank", "generate", "exhaustive"])
def test_every_returned_program_fits(bundled, domain, mode, strategy):
    tasks = sampled_tasks(domain, 10)
    results = [bundled(domain.name)(task, mode=mode, strategy=strategy) for task in tasks]
    assert sum(result.program is not None for result in results) >= (4 if mode == "generate" else 9)
    for task, result in zip(tasks, results, strict=True):
        assert (result.program is None) != (result.reason is None)
        assert all(fits(domain, program, task) for program in (result.program, *result.rivals) if program)
        if mode == "exhaustive" or strategy == "baseline":
            assert result.guidance_calls == 0
        if strategy == "exedec" and mode == "generate" and result.steps:
            assert result.solved_by == "guided"
            assert all(step.subgoal is not None for step in result.steps)


def test_rank_solves_even_with_untrained_models(tiny_pair, domain):
    pipe = TiipsPipeline(*tiny_pair(domain.name))
    assert all(fits(domain, pipe(task).program, task) for task in sampled_tasks(domain, 6, "length"))


@pytest.mark.parametrize("count", [1, 2, 20])
@pytest.mark.parametrize("mode", ["rank", "exhaustive"])
def test_long_lists_large_numbers_and_three_arguments(bundled, count, mode):
    def meant(first, size, second):
        return [3 * (a - b) for a, b in zip(sorted(first), second, strict=True)][:size]

    rng = Random(count)
    rows = [
        (rng.sample(range(10**12), 60), rng.randint(20, 50), rng.sample(range(10**12), 60)) for _ in range(count + 1)
    ]
    result = bundled("lists")([(row, meant(*row)) for row in rows[1:]], mode=mode)
    assert result.program(*rows[0]) == meant(*rows[0])


@pytest.mark.parametrize("count", [1, 20])
def test_long_texts_with_characters_that_the_language_can_only_copy(bundled, count):
    rng = Random(count)
    texts = ["".join(rng.choices("abc-_+ 12", k=150)) + "/" + "".join(rng.choices("xyz-", k=70)) for _ in range(count)]
    pairs = [(text, f"({text.split('/')[1].upper()})!") for text in texts]
    program = bundled("strings")(pairs).program
    assert [program(text) for text in texts] == [output for _, output in pairs]


def test_many_very_long_texts(bundled):
    rng = Random(0)
    texts = ["".join(rng.choices("abcdefgHIJ 12,.", k=1000)) for _ in range(20)]
    assert str(bundled("strings")([(text, text.upper()) for text in texts]).program) == "ToCase(ALL_CAPS)"


def test_long_constant_text(bundled):
    program = bundled("strings")([(name, f"Hello, dear {name}!") for name in ("john", "amy")]).program
    assert program("christopher") == "Hello, dear christopher!"


def test_steps_may_be_empty_on_some_examples(bundled):
    program = bundled("strings")([("a 12", "12"), ("no number", ""), ("7 b", "7"), ("c 345 d", "345")]).program
    assert program("x 99") == "99"


def test_an_unchanged_input_needs_no_step(bundled):
    assert str(bundled("lists")([([1, 2], [1, 2]), ([], [])]).program) == "x0 = INPUT"
    assert bundled("lists")([(([2, 1], [5]), [2, 1]), (([3], [4, 4]), [3])]).program([9, 1, 8], [0]) == [9, 1, 8]


def test_examples_that_do_not_decide_leave_rivals(bundled):
    result = bundled("lists")([([3, 2, 1], [1, 2, 3]), ([9, 4], [4, 9])])
    assert {tuple(program([1, 3, 2])) for program in (result.program, *result.rivals)} == {(1, 2, 3), (2, 3, 1)}


@pytest.mark.parametrize(
    ("name", "pairs", "settings", "reason"),
    [
        ("lists", UNSOLVABLE, {"max_steps": 4}, "no program of up to 4 steps"),
        ("lists", UNSOLVABLE, {"timeout": 0.05}, "timed out after 0.05 seconds"),
        ("lists", [([1], [1, 1])], {}, "example 1 is longer than its inputs"),
        ("lists", [((1, 2), 3)], {}, "every operation needs a list"),
        ("lists", [([9, 8], [81, 64]), ([7], [49])], {"bound": 50, "max_steps": 3}, "no program"),
        ("strings", [("a b", "a-b")], {}, "needs '-', which the string language can copy but not write"),
    ],
)
def test_no_program_comes_with_a_reason(bundled, name, pairs, settings, reason):
    result = bundled(name)(pairs, **settings)
    assert result.program is None
    assert reason in result.reason
    assert result.timed_out == ("timeout" in settings)


def test_one_bad_task_does_not_lose_the_others(bundled):
    tasks = [record(DOUBLED), record([([1], [2]), ([1], [3])]), {"rows": []}, record(DOUBLED)]
    for results in (bundled("lists")(tasks), list(bundled("lists")(iter(tasks)))):
        assert [result.program is not None for result in results] == [True, False, False, True]
        assert results[1].reason.startswith("task 2: example 2: it contradicts example 1")


@pytest.mark.parametrize(
    ("name", "task", "message"),
    [
        ("lists", [], "1 to 100 examples"),
        ("lists", [([1], [1])] * 101, "has 101"),
        ("lists", [([1], [1]), ([2], 2)], "example 2: the output is a number, but in example 1 it is a list"),
        ("lists", [([1], 1), (([2], 1), 2)], "example 2: it has 2 argument"),
        ("lists", [([1, "2"], 1)], "example 1: '2' is not a whole number"),
        ("lists", [([1.5], 1)], "1.5 is not a whole number"),
        ("lists", [([True], 1)], "True is not a whole number"),
        ("lists", [([10**19], 1)], "outside the supported range"),
        ("lists", [([0] * 10_001, 1)], "the limit is 10,000"),
        ("lists", [([1], 1), 7], "example 2 is neither"),
        ("lists", {"examples": [{"input": [[1]]}]}, 'example 1 has no "output"'),
        ("strings", [("a", "b"), (3, "c")], "example 2: 3 is not text"),
        ("strings", [("José", "J")], "contains 'é'"),
        ("strings", [(("a", "b"), "c")], "takes one input, not 2"),
    ],
)
def test_a_malformed_task_is_refused_by_name(bundled, name, task, message):
    with pytest.raises(TaskError, match=message):
        bundled(name)(task)


def test_bad_settings_are_refused(bundled):
    with pytest.raises(ValueError, match="unknown mode 'fast'"):
        bundled("lists")(DOUBLED, mode="fast")
    with pytest.raises(ValueError, match="num_beams must be"):
        bundled("lists")(DOUBLED, num_beams=0)
    with pytest.raises(TypeError, match="unknown setting 'beams'"):
        bundled("lists")(DOUBLED, beams=3)
    with pytest.raises(ValueError, match="not a bundled model"):
        TiipsPipeline.from_pretrained("tiips-list")


def test_a_saved_pipeline_loads_with_its_own_defaults(bundled, tmp_path):
    bundled("lists").save_pretrained(tmp_path)
    assert not list(tmp_path.glob("*.py"))
    pipe = TiipsPipeline.from_pretrained(tmp_path, mode="generate")
    assert pipe(DOUBLED).solved_by != "finisher"
    assert pipe(DOUBLED, mode="rank").program == bundled("lists")(DOUBLED).program
