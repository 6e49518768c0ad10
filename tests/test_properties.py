"""Printing, parsing, the interpreter, the search and the exported Python agree, on drawn programs and values."""

import string
from decimal import Decimal
from itertools import islice

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from tiips_hf import Program, ProgramError, Task, get_domain
from tiips_hf.domains.text.language import FAILURES, OPERATIONS, Cell, Name
from tiips_hf.domains.text.tokens import to_step
from tiips_hf.dsl import EOS

AWKWARD = "'\"\\\n\r\t\0|{}#,. -aB1é\u2028\x85😀"
constants = st.text(AWKWARD, max_size=5) | st.sampled_from(["0.00", "#,##0", ",.", "{d}'{MMM}\\\n", "'''", '"""'])
cells = st.text(AWKWARD, max_size=12) | st.sampled_from(["2", "-1,234.50", "31/01/2024 10:47", "Ann O'Dowd\r\n7"])
ARGUMENTS = {
    str: constants,
    int: st.integers(-3, 3) | st.integers(-999_999_999, 999_999_999),
    Decimal: st.decimals(-1000, 1000, places=2),
    Cell: st.builds(Cell, st.integers(0, 1)),
}
numbers = st.integers(-9, 9) | st.integers(-(10**18), 10**18)
ROWS = {
    "lists": st.tuples(st.integers(-2, 4), st.lists(numbers, max_size=6).map(tuple)),
    "strings": st.tuples(st.text("aAb1 2,'\"\\", max_size=10) | st.text(string.printable[:95], max_size=16)),
    "text": st.tuples(cells, cells),
}
DOMAINS = pytest.mark.parametrize("name", ROWS)


def argument(parameter):
    names = [st.just(Name[name]) for name in parameter.names]
    return st.one_of(*names, *(ARGUMENTS[kind] for kind in parameter.types))


@st.composite
def text_steps(draw):
    """The grammar's own walk would spell constants from bytes, which are seldom text."""
    chain, holds = [draw(ARGUMENTS[Cell] | constants.filter(bool))], "text"
    calls = draw(st.integers(0, 2)) if isinstance(chain[0], Cell) else 0
    while len(chain) <= calls or holds != "text":
        fitting = [
            name for name, op in OPERATIONS.items() if op.reads == holds and (len(chain) < 4 or op.gives == "text")
        ]
        name = draw(st.sampled_from(fitting))
        chain.append((name, *(draw(argument(parameter)) for parameter in OPERATIONS[name].parameters)))
        holds = OPERATIONS[name].gives
    return to_step(tuple(chain))


@st.composite
def runs(draw, name, max_steps):
    """The trace of a drawn program on drawn rows, without the steps that failed."""
    domain = get_domain(name)
    inputs = tuple(zip(*draw(st.lists(ROWS[name], min_size=1, max_size=3, unique=True)), strict=True))
    trace = domain.trace((), inputs)
    for _ in range(max_steps):
        state, step = domain.states(trace)[-1], ()
        if name == "text":
            step = draw(text_steps())
        else:
            while (token := draw(st.sampled_from(list(domain.next_step_tokens(step, state))))) != EOS:
                step += (token,)
        trace = domain.trace((*trace.steps, step), inputs)
    return trace


def exported(program):
    exec(program.to_python(), module := {})
    return lambda *row: module["program"](*(list(value) if isinstance(value, tuple) else value for value in row))


def outcome(function, row, failures):
    try:
        return function(*row)
    except failures:
        return None


@settings(max_examples=150)
@given(st.lists(text_steps(), max_size=3), ROWS["text"])
@example([to_step(("\\",)), to_step((Cell(0), ("replace", "\r\n", "'''\"\"\"")))], ("a\r\nb", ""))
def test_text_programs_print_parse_and_export_and_fail_alike(steps, row):
    program = Program("text", tuple(steps), 2)
    assert Program.parse(str(program), "text") == program
    assert len(str(program).splitlines()) == 1
    assert outcome(program, row, ProgramError) == outcome(exported(program), row, FAILURES)


@settings(max_examples=60)
@given(runs("lists", 7))
def test_whole_list_programs_print_parse_and_export(trace):
    program = Program("lists", trace.steps, 2)
    assert Program.parse(str(program), "lists") == program
    for row in zip(*trace.inputs, strict=True):
        assert program(*row) == exported(program)(*row)


@DOMAINS
@settings(max_examples=40)
@given(data=st.data())
def test_enumerated_steps_run_as_the_search_supposed(name, data):
    domain, trace = get_domain(name), data.draw(runs(name, 2))
    start, last = domain.start(trace.inputs), domain.states(trace)[-1]
    assume(start.output != last.output and (name != "text" or max(map(len, last.output)) < 60))
    workspace = domain.workspace(trace.inputs, last.output)
    steps, groups = workspace.candidates(start)
    results = [domain.execute(tuple(filter(None, step)), start) for step in steps.tolist()]
    assert None not in results
    assert len(set(groups)) == len(set(zip(results, groups, strict=True)))
    for result in islice(dict.fromkeys(results), 5):
        assert {domain.execute(step, start) for step in workspace.alternatives(start, result)[0]} == {result}
    for endings, _ in workspace.finish(start, (), 2):
        for ending in endings:
            assert domain.states(domain.trace(ending, trace.inputs))[-1].output == last.output


@DOMAINS
@settings(max_examples=30)
@given(data=st.data())
def test_returned_programs_fit_as_text_and_as_python(bundled, name, data):
    domain, trace = get_domain(name), data.draw(runs(name, 2))
    outputs = domain.states(trace)[-1].output
    assume(name != "text" or max(map(len, outputs)) < 60)
    result = bundled(name)(Task(name, trace.inputs, outputs))
    assert result.program is not None or name == "text"  # the text search does not try every chain
    for program in filter(None, (result.program, *result.rivals)):
        for run in (Program.parse(str(program), name), exported(program)):
            assert tuple(domain.check_value(run(*row)) for row in zip(*trace.inputs, strict=True)) == outputs
