"""The text language: its operations against plain Python, and the search against what a person would mean."""

import subprocess
import sys
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiips_hf import Program, ProgramError, TaskError, get_domain
from tiips_hf.domains.text.language import OPERATIONS
from tiips_hf.domains.text.sampling import sample_table
from tiips_hf.domains.text.tokens import to_chain
from tiips_hf.dsl import EOS

TEXT = get_domain("text")


def run(source, *cells):
    try:
        return Program.parse(source, "text")(*cells)
    except ProgramError:
        return None


MEANINGS = [
    ("x0.match(WORD, -1)", "Finn O'Dowd-Müller", "O'Dowd-Müller"),
    ("x0.match(WORD, 2)", "नमस्ते दुनिया", "दुनिया"),
    ("x0.match(LETTER, 1)", "E\u0301mile", "E\u0301"),
    ("x0.match(CAPITALS, 1)", "в США", "США"),
    ("x0.match(NUMBER, 2)", "10-20", "20"),
    ("x0.match(DIGITS, 1)", "none", None),
    ("x0.split('||', -2)", "a||b||c", "b"),
    ("x0.split(',', 3)", "a,b", None),
    ("x0.after('(', 1).before(')', 1)", "a) (b) c", "b"),
    ("x0.before('@', 1)", "nobody", None),
    ("x0.starting_at(DIGIT, 1).ending_with('x', -1)", "a1xbxc", "1xbx"),
    ("x0.drop(1).take(2) | x0.drop_last(1).take_last(1) | x0.from_position(5)", "abcde", "bcde"),
    ("x0.drop(6)", "abcde", None),
    ("x0.title()", "ÉMILE o'dowd-cole's 3RD", "Émile O'Dowd-Cole's 3rd"),
    ("x0.upper() | x0.lower() | x0.capitalize()", "aß B", "ASS Baß bAß b"),
    ("x0.trim() | x0.squeeze()", " a  b\t", "a  ba b"),
    ("x0.trim_start('0').trim_end('.')", "0070..", "70"),
    ("x0.unaccent()", "Zoë Dvořák 한", "Zoe Dvorak 한"),
    ("x0.unaccent()", "Łukasz Андрей", "Lukasz Андрей"),
    ("x0.normalize().length()", "e\u0301", "1"),
    ("x0.separate('_').followed_by('.')", "parseHTTPHeader2Go", "parse_HTTP_Header2_Go."),
    ("x0.ordinal()", "112", "112th"),
    ("x0.followed_by('.')", "", ""),
    *(
        ("x0.number(1, POINT).write_number('0', ',.')", cell, "-5")
        for cell in ("(5 USD)", "\u2013$5", "- $5", "5- EUR")
    ),
    ("x0.number(1, POINT).write_number('0', ',.')", "Tea (5)", "5"),
    ("x0.date(DAY_FIRST).write_date('{H}')", "2:07\u202fPM", "14"),
    ("x0.date(DAY_FIRST).write_date('{H}')", "PM 2:07", None),
    ("x0.date(DAY_FIRST).write_date('{H}')", "2:07 a friend", "2"),
    ("x0.date(DAY_FIRST).shift(1, MONTH).write_date('{d}')", "31/1/2024", "29"),
    ("x0.date(DAY_FIRST).write_date('{YYYY}-W{ww}')", "30/12/2024", "2025-W01"),
    ("x0.replace(GAP, '_').remove('a')", "ba, c", "b_c"),
    ("x0.keep(INITIAL, '.')", "Jean-Luc d'Arc", "J.L.d"),
    ("x0.pad_start(4, '0') | x0.pad_end(3, '.')", "-7", "-007-7."),
    ("x0.length() | x0.count(' ')", "a b c", "52"),
    ("x0.number(1, POINT).write_number('0.00', ',.')", "-$1,234.505", "-1234.51"),
    ("x0.number(1, POINT).write_number('$#,##0.00', ',.')", "(1234.5)", "-$1,234.50"),
    ("x0.number(1, COMMA).write_number('#,##0.0#', '.,')", "1 234,5 €", "1.234,5"),
    ("x0.number(1, POINT).write_number('0.?', ',.')", "1.234,50", None),
    ("x0.number(1, POINT).write_number('0.?', ',.')", "1,5", None),
    ("x0.number(1, POINT).write_number('0.0', ',.')", "-0.04", "0.0"),
    ("x0.number(-1, POINT).times(100).plus(1).write_number('000.*', ',.')", "a 1 b .07", "008"),
    ("x0.number(1, POINT).plus(1).write_number('0', ',.')", "9" * 40, "1" + "0" * 40),
    ("x0.number(1, POINT).round_to(0.25, NEAREST).write_number('0.00', ',.')", "-1.125", "-1.25"),
    ("x0.date(DAY_FIRST).write_date('{EEEE} {dth} {MMM} {yy}')", "02/03/2024", "Saturday 2nd Mar 24"),
    ("x0.date(DAY_FIRST).write_date('{d}')", "31/02/2024", None),
    ("x0.date(DAY_FIRST).write_date('{d}')", "12/25/2024", None),
    ("x0.date(DAY_FIRST).write_date('{M}')", "3 Mai 2024", None),
    ("x0.date(DAY_FIRST).write_date('{M}')", "Mai 3, 2024", None),
    ("x0.date(DAY_FIRST).write_date('{EEE}')", "3 May", None),
    ("x0.date(EITHER_ORDER).write_date('{d}')", "02/03/2024", None),
    ("x0.date(EITHER_ORDER).write_date('{yyyy}')", "02/03/2024", "2024"),
    ("x0.date(EITHER_ORDER).write_date('{d} {H}:{mm}')", "2024-03-02T09:05:00+01:00", "2 9:05"),
    ("x0.date(DAY_FIRST).write_date('{d} {H}')", "05/Mar/2024:14:07:09 -0500", "5 14"),
    ("x0.date(BARE_TIME).write_date('{h}:{mm}{am}')", "0030", "12:30am"),
    ("x0.date(DAY_FIRST).round_time(15, MINUTE, NEAREST).write_date('{HH}:{mm}')", "11:53 PM", "00:00"),
    ("x0.date(DAY_FIRST).round_time(1, WEEK, DOWN).write_date('{d} {MMM}')", "3 March 2024", "26 Feb"),
    ("x0.date(DAY_FIRST).round_time(1, MONTH, UP).shift(-1, DAY).write_date('{d}')", "9 Feb 2024", "29"),
]


@pytest.mark.parametrize(("source", "cell", "expected"), MEANINGS)
def test_operations_mean_what_the_manual_says(source, cell, expected):
    assert run(source, cell) == expected
    assert str(Program.parse(source, "text")) == source
    exec(Program.parse(source, "text").to_python(), module := {})
    if expected is None:
        with pytest.raises(ValueError):
            module["program"](cell)
    else:
        assert module["program"](cell) == expected


def test_every_operation_has_a_case():
    assert not [name for name in OPERATIONS if not any(f".{name}(" in source for source, _, _ in MEANINGS)]


SPELLINGS = ("%Y-%m-%d", "%d/%m/%Y", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%A, %d %b %Y", "%d-%b-%Y", "%d%m%Y")


@given(
    st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)),
    st.sampled_from(SPELLINGS),
    st.sampled_from((" %H:%M:%S", " at %I:%M:%S %p", "T%H:%M:%S.%fZ")),
    st.sampled_from((5, 30)),
)
def test_dates_agree_with_strftime(at, day, time, step):
    pattern = "{yyyy}-{MM}-{dd} {EEE} {MMMM} {hh}:{mm}:{ss} {AM}"
    expected = (at - timedelta(minutes=at.minute % step, seconds=at.second)).strftime("%Y-%m-%d %a %B %I:%M:%S %p")
    source = f"x0.date(DAY_FIRST).round_time({step}, MINUTE, DOWN).write_date({pattern!r})"
    assert run(source, at.strftime(day + time)) == expected


@given(st.integers(-(10**35), 10**35) | st.integers(-2000, 2000), st.sampled_from(("0.05", "1", "2.5", "1000")))
def test_rounding_agrees_with_fractions(cents, step):
    steps, text = Fraction(cents, 100) / Fraction(step), f"{Decimal(f'{cents}e-2'):,f}"
    nearest = floor(abs(steps) + Fraction(1, 2)) * (1 if cents > 0 else -1)
    for name, count in (("DOWN", floor(steps)), ("UP", ceil(steps)), ("NEAREST", nearest), ("TOWARD_ZERO", int(steps))):
        found = run(f"x0.number(1, POINT).round_to({step}, {name}).write_number('0.*', ',.')", text)
        assert Fraction(found) == count * Fraction(step)


@given(st.text(min_size=1), st.text(min_size=1), st.text())
def test_any_constant_survives_printing_parsing_and_export(constant, old, cell):
    program = Program.parse(f"x0, x1 -> {constant!r} | x0.replace({old!r}, {constant!r})", "text")
    exec(program.to_python(), module := {})
    assert Program.parse(str(program), "text") == program
    assert program(cell, "") == module["program"](cell, "") == constant + cell.replace(old, constant)


def test_exported_python_needs_only_the_standard_library():
    source = "x0.title() | x1.date(DAY_FIRST).write_date(' {EEE} ') | x1.number(1, POINT).write_number('0.0', ',.')"
    code = Program.parse(source, "text").to_python() + "print(program('ann', '2/1/2027'))"
    done = subprocess.run([sys.executable, "-I", "-S", "-c", code], capture_output=True, text=True)
    assert done.stdout == "Ann Sat 2.0\n"


@pytest.mark.parametrize(
    "source",
    [
        "x0.eval()",
        "__import__('os')",
        "x0.take()",
        "x0.take('a')",
        "x0.date(DAY_FIRST)",
        "'a'.upper()",
        "x0 +",
        "x0 -> x1",
    ],
)
def test_malformed_programs_are_refused(source):
    with pytest.raises(ValueError, match=r"step 1|expected the form|reads x1"):
        Program.parse(source, "text")


def test_the_grammar_allows_sampled_steps_and_always_ends():
    rng = Random(0)
    for _ in range(60):
        trace = TEXT.sample(rng, "in_distribution", True)
        state = TEXT.start(trace.inputs)
        assert TEXT.trace(trace.steps, trace.inputs) == trace
        for step in trace.steps:
            assert all(token in TEXT.next_step_tokens(step[:at], state) for at, token in enumerate((*step, EOS)))
        tokens = ()
        while (token := rng.choice(TEXT.next_step_tokens(tokens, state))) != EOS:
            tokens += (token,)
        assert to_chain(tokens) or TEXT.execute(tokens, state) is None


WISHES = [
    ([("Ελένη Παππά", "Παππά, Ε."), ("Иван Петров", "Петров, И.")], "Zoë van Müller", "Müller, Z."),  # noqa: RUF001
    ([("ann lee", "Lee")], "bo chang", "Chang"),
    ([(("Ann", "Oslo"), "Dear Ann, greetings from Oslo!")], ("Bo", "Rome"), "Dear Bo, greetings from Rome!"),
    ([("7", "007"), ("42", "042")], "1234", "1234"),
    ([("1234.5", "1,234.50"), ("0.256", "0.26")], "-9876543", "-9,876,543.00"),
    ([("0.25", "25%"), ("0.071", "7.1%")], "1.5", "150%"),
    ([("23", "20-29"), ("7", "0-9"), ("48", "40-49")], "130", "130-139"),
    ([("2024-03-05", "Tuesday, 5 March"), ("2023-11-20", "Monday, 20 November")], "1 Jan 2027", "Friday, 1 January"),
    ([("10:47", "10:30-11:00"), ("13:20", "13:00-13:30"), ("08:05", "08:00-08:30")], "23:59", "23:30-00:00"),
    ([("25/03/2024", "March"), ("14/07/2023", "July")], "01/02/2024", "February"),
    ([("2024-02-05", "2024-02-19"), ("2023-11-01", "2023-11-15")], "2024-02-25", "2024-03-10"),
    ([("13:52", "08:52"), ("19:05", "14:05")], "03:52", "22:52"),
    ([("52300", "50000-75000"), ("110000", "100000-125000"), ("31999", "25000-50000")], "75000", "75000-100000"),
    ([("12:30", "12:00pm"), ("09:15", "9:00am"), ("16:50", "4:00pm")], "11:59", "11:00am"),
    ([("Ann Lee", ""), ("Mary Ann Evans", "Ann"), ("Jo van der Berg", "van der")], "Al de la Rue", "de la"),
    ([("a1 b.c", "a1_b.c: a1 b.c"), ("dd e f2", "dd_e_f2: dd e f2")], "g h-i", "g_h-i: g h-i"),
    ([("2019", "2019/2020"), ("2021", "2021/2022")], "2022", "2022/2023"),
    ([("Café de Paris", "cafe-de-paris"), ("São Paulo", "sao-paulo")], "Île de Ré", "ile-de-re"),
    ([(("Jo", "Al", "Wu"), "Jo Al Wu"), (("Ada", "", "King"), "Ada King")], ("Bo", "", "Li"), "Bo Li"),
    ([("51.507351234567891, -0.127758123456789", "-0.127758123456789"), ("1.5, 2.25", "2.25")], "3, 4.5", "4.5"),
    ([(("7",) * 14 + (f"{n}",), f"{round(n, -2)}") for n in (915597, 2130, 48061)], ("7",) * 14 + ("999",), "1000"),
    ([("x" * 980 + " 5 id=7; 2", "7"), ("id=42;" + "y=3 " * 245, "42")], "a 1 id=9; 3", "9"),
]


@pytest.mark.parametrize("mode", ["rank", "exhaustive"])
@pytest.mark.parametrize(("examples", "new", "expected"), WISHES, ids=range(len(WISHES)))
def test_the_program_is_the_one_meant(bundled, mode, examples, new, expected):
    assert bundled("text")(examples, mode=mode).program(*new if type(new) is tuple else (new,)) == expected


def test_day_and_month_are_never_guessed(bundled):
    program = bundled("text")([("2024-03-05", "March"), ("7 July 2023", "July")]).program
    assert program("25/12/2024") == "December"
    with pytest.raises(ProgramError):
        program("01/02/2024")


def test_a_program_that_memorises_is_the_last_resort(bundled):
    assert "x0" in str(bundled("text")([("Report 7", "Report 7 of the annual meeting")]).program)
    assert bundled("text")([("0.052", "+5.2%")]).program("0.071") == "+7.1%"
    assert bundled("text")([("2024年3月5日", "2024-03-05")]).program("2021年12月1日") == "2021-12-01"
    assert str(bundled("text")([("ab", "yes"), ("cd", "yes")]).program) == "'yes'"


def test_sampled_tasks_are_solved_and_mostly_right(bundled):
    right = 0
    for seed in range(25):
        trace = sample_table(Random(seed), 12)
        rows = list(zip(zip(*trace.inputs, strict=True), TEXT.states(trace)[-1].output, strict=True))
        source = str(bundled("text")(rows[:4]).program)
        assert all(run(source, *cells) == output for cells, output in rows[:4])
        right += all(run(source, *cells) == output for cells, output in rows)
    assert right >= 19


@settings(max_examples=40)
@given(st.dictionaries(st.text(max_size=12), st.text(max_size=6), min_size=1, max_size=2))
def test_whatever_is_returned_fits(bundled, examples):
    result = bundled("text")(list(examples.items()), mode="exhaustive")
    assert result.program is not None or len(examples) > 1
    for program in filter(None, (result.program, *result.rivals)):
        assert {cell: run(str(program), cell) for cell in examples} == examples


def test_the_models_alone_can_write_a_program(bundled):
    examples = [("ann@mail.org", "mail.org"), ("bo.li@x.com", "x.com"), ("cy@uni.edu", "uni.edu")]
    assert bundled("text")(examples, mode="generate", max_steps=3).program("d@e.net") == "e.net"


@pytest.mark.parametrize(
    ("cell", "cause"), [("x" * 5001, "limit is 5,000"), (1.5, "not text"), ("\ud800", "surrogate")]
)
def test_bad_cells_are_refused_by_place(bundled, cell, cause):
    with pytest.raises(TaskError, match=f"example 2: .*{cause}"):
        bundled("text")([("a", "b"), (cell, "c")])
