"""The compiled interpreters, against exact Python arithmetic and `re` in the exported programs."""

import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiips_hf import Program, ProgramError, get_domain
from tiips_hf.dsl import EOS

LIMIT = 10**18
numbers = st.integers(-6, 6) | st.integers(-LIMIT, LIMIT) | st.sampled_from([LIMIT, -LIMIT, 10**9, 2**32])
number_lists = st.lists(numbers, max_size=40)
texts = st.text(string.printable[:95], max_size=60) | st.text("aAb1 2,'\"\\", max_size=24)


def draw_step(data, domain, state):
    step = ()
    while (token := data.draw(st.sampled_from(list(domain.next_step_tokens(step, state))))) != EOS:
        step += (token,)
    return step


def run_exported(program, *arguments):
    namespace = {}
    exec(program.to_python(), namespace)
    return namespace["program"](*arguments)


@given(st.data(), number_lists, numbers, number_lists)
def test_list_steps_are_exact_or_fail(data, first, number, second):
    domain = get_domain("lists")
    state = domain.start(((tuple(first),), (number,), (tuple(second),)))
    for _ in range(5):
        program = Program("lists", (draw_step(data, domain, state),), 3)
        assert Program.parse(str(program), "lists") == program
        try:
            expected = run_exported(program, first, number, second)
            fails = any(abs(n) > LIMIT for n in (expected if isinstance(expected, list) else [expected]))
        except (IndexError, ValueError):
            fails = True
        if fails:
            with pytest.raises(ProgramError):
                program(first, number, second)
        else:
            assert program(first, number, second) == expected


@given(st.data(), texts)
def test_string_programs_print_parse_and_export(data, text):
    domain = get_domain("strings")
    program = Program("strings", tuple(draw_step(data, domain, domain.start(((text,),))) for _ in range(4)), 1)
    assert Program.parse(str(program), "strings") == program
    assert program(text) == run_exported(program, text)


@pytest.mark.parametrize(
    ("text", "given", "expected"),
    [
        ("SubStr(2, 2)", "abcde", ""),
        ("SubStr(-1, 0)", "abcde", "e"),
        ("SubStr(-7, 5)", "abcde", "de"),
        ("Remove(NUMBER, 2)", "12 1 2", "2 1 2"),
        ("GetSpan(WORD, 1, START, WORD, 5, END)", "ab cd ef", "ab"),
        ("GetFirst(DIGIT, -1)", "1a2b3", "12"),
        ("Compose(ToCase(PROPER), GetFrom(' ')) | Const('!')", "a bC dE", "Bc de!"),
    ],
)
def test_string_quirks_of_the_reference(text, given, expected):
    assert Program.parse(text, "strings")(given) == expected


def test_only_a_steps_result_is_bounded():
    total = Program.parse("x0 = INPUT | x1 = Sum x0", "lists")
    assert total([50, 50, -50], bound=50) == 50
    assert total([LIMIT] * 20 + [-LIMIT] * 20 + [7]) == 7
    with pytest.raises(ProgramError, match="x1 = Sum x0 fails"):
        total([50, 1], bound=50)


def test_variables_may_have_any_of_the_ten_names():
    program = Program.parse("x7 = INPUT | x2 = Sort x7 | x0 = ZipWith (-) x2 x7", "lists")
    assert str(program) == "x0 = INPUT | x1 = Sort x0 | x2 = ZipWith (-) x1 x0"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("lists", "x0 = INPUT | x1 = Sort x4", "x4 is not"),
        ("lists", "x0 = INPUT | x0 = Sort x0", "assigned twice"),
        ("lists", "x0 = INPUT | x1 = Map (>0) x0", "arguments that Map takes"),
        ("lists", "x0 = INPUT | x1 = Sort x0 | x2 = INPUT", "inputs must come before"),
        ("lists", "", "expected the form"),
        ("strings", "GetToken(WORD, 6)", "6 cannot stand here"),
        ("strings", "GetToken(WORD)", "takes 2"),
        ("strings", "Compose(Trim(), Const('a'))", "Const cannot stand here"),
        ("strings", "print('hello')", "print cannot stand here"),
        ("strings", "Trim(", "expected the form"),
    ],
)
def test_malformed_text_is_refused_by_name(name, text, message):
    with pytest.raises(ValueError, match=message):
        Program.parse(text, name)


@given(st.sampled_from(["lists", "strings"]), st.lists(st.integers(-1, 400), max_size=8).map(tuple))
def test_tokens_outside_the_grammar_never_reach_a_kernel(name, step):
    domain = get_domain(name)
    state = domain.start(domain.example[0])
    if domain.execute(step, state) is not None:
        assert all(token in domain.next_step_tokens(step[:end], state) for end, token in enumerate((*step, EOS)))
