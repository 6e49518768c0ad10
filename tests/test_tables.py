"""`fill` and `run`, on files as people save them and on tables in memory."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from tiips_hf import ColumnProgram, Program, fill
from tiips_hf.cli import app
from tiips_hf.domains.text.language import attempt
from tiips_hf.tables.csv_files import CsvTable
from tiips_hf.tables.learning import as_function

STORED = Path(__file__).parent / "stored"
PEOPLE = 'id,name,note,last\n007,Ada Lovelace,NA,Lovelace\n1e5,Mary Ann Évans,"a, ""b""",Évans\n'
OPEN, DONE = '12345678901234567890,"Bo Li",,\n', '12345678901234567890,"Bo Li",,Li\n'


@pytest.fixture
def tiips(tmp_path, monkeypatch, bundled):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tiips_hf.cli.tables.pipeline_loader", lambda *_: bundled)

    def call(line, content):
        Path("t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return CliRunner().invoke(app, line.split(), catch_exceptions=False)

    return call


def column(result, name):
    return [row[name] for row in csv.DictReader(io.StringIO(result.stdout))]


SAVED_AS = {
    "plain": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n,,,\n\n"),
    "title": lambda text: "Last,,,\nAs of May, 2024\n\n" + text,
    "quoted title": lambda text: '"Q1" report\nSorted by,last\n' + text,
    "letter case": lambda text: text.replace("last", " LAST ", 1),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_only_the_empty_cell_changes(tiips, save):
    result = tiips("fill t.csv --column last", save(PEOPLE + OPEN))
    assert (result.exit_code, result.stdout_bytes) == (0, save(PEOPLE + DONE).encode())
    assert 'From "name", take' in result.stderr


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_kept(tiips, encoding):
    content = (PEOPLE + OPEN).encode(encoding)
    with pytest.raises(ValueError, match="--encoding"):
        tiips("fill t.csv --column last", content)
    tiips(f"fill t.csv --column last --encoding {encoding} --output t.csv", content)
    assert Path("t.csv").read_bytes() == (PEOPLE + DONE).encode(encoding)


@pytest.mark.parametrize("order", ["utf-16-be", "utf-16-le", "utf-32-be"])
def test_the_byte_order_is_kept(tiips, order):
    result = tiips(f"fill t.csv --column last --encoding {order[:-3]}", f"\ufeff{PEOPLE}{OPEN}".encode(order))
    assert result.stdout_bytes == f"\ufeff{PEOPLE}{DONE}".encode(order)


@pytest.mark.parametrize(("start", "piece"), [(b"", b"x"), (b'"', b"x\n"), (b'"', b'x\n","')])
@pytest.mark.parametrize("rows", [0, 20_000])
def test_an_endless_row_is_refused_by_number(monkeypatch, start, piece, rows):
    monkeypatch.setattr("tiips_hf.tables.csv_files.LONGEST_ROW", 100_000)
    file = io.BytesIO(b"a,b\n" + b"1,2\n" * rows + start + piece * 2_000_000)
    file.close = lambda: None
    with pytest.raises(ValueError, match=f"row {rows + 2} has more than 100,000 characters"):
        list(CsvTable(file, "utf-8", ["a"]))
    assert file.tell() < 500_000


@pytest.mark.parametrize(
    ("options", "content", "cause"),
    [
        ("--column lats", PEOPLE, "no column 'lats'; the columns are 'id', 'name'"),
        ("--column last --inputs name,town", PEOPLE, "no column 'town'"),
        ("--column last --inputs last", PEOPLE, "needs other columns"),
        ("--column last", PEOPLE + "1,Li, Bo,x,y\n", "row 4 has 5 cells"),
        ("--column last", PEOPLE + '1,"Bo Li,,\n', "row 4 is not valid CSV"),
        ("--column b", "a,b\nx,\n", "no filled cell"),
        ("--column b", "a,b,b\nx,y,z\n", "several columns"),
        ("--column b", "", "empty"),
        ("--column kind", "a,b\nx,Kind\ny,\n", "no column 'kind'"),
        ("--column last --save-program t.csv", PEOPLE, "overwritten"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_nothing_is_lost(tiips, options, content, cause):
    with pytest.raises(ValueError, match=cause):
        tiips(f"fill t.csv {options} --output t.csv", content)
    assert Path("t.csv").read_text() == content
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_undecided_and_failing_rows_stay_empty_and_one_more_example_settles_them(tiips):
    table = "mail,user\nann@x.org,ann\nbo@y.com,bo\ncy@z.net,\nd.e@x.org,\nf.g@y.com,\n,\n???,\n"
    result = tiips("fill t.csv --column user", table)
    assert (result.exit_code, column(result, "user")) == (1, ["ann", "bo", "cy", "", "", "", ""])
    assert "Fill in row 5 next" in result.stderr
    assert "row 8: the program has no answer" in result.stderr
    assert all(column(tiips("fill t.csv --column user --guess", table), "user")[:5])
    settled = tiips("fill t.csv --column user", table.replace("d.e@x.org,", "d.e@x.org,d.e"))
    assert column(settled, "user")[4] == "f.g"


@pytest.mark.parametrize("typo", [0, 2, 1500])
def test_one_mistyped_cell_among_thousands_is_named(tiips, typo):
    rows = [f"item-{n * 7}/{n % 13},{n * 7 + (n == typo)}\n" for n in range(2000)]
    table = "".join(["code,number\n", *rows, "item-5/3,\n"])
    result = tiips("fill t.csv --column number --save-program p.json", table)
    assert (result.exit_code, result.stdout) == (1, table)
    assert f"1 filled row(s) conflict:\n  row {typo + 2}: " in result.stderr
    assert not Path("p.json").exists()
    assert column(tiips("fill t.csv --column number --guess", table), "number")[-1] == "5"


@pytest.mark.parametrize(("evidence", "month"), [("25/12/2024", "April"), ("12/25/2024", "March"), ("05/05/2024", "")])
def test_the_column_decides_the_order_of_day_and_month(tiips, evidence, month):
    table = f"day,month\n01/01/2024,January\n06/06/2023,June\n03/04/2024,\n{evidence},\n"
    assert column(tiips("fill t.csv --column month", table), "month")[2] == month


def test_one_stray_date_does_not_overturn_the_order_that_the_outputs_show():
    days = ["3/4/2024", "11/2/2023", "7/9/2021", "25/6/2022"]
    filling = fill(pd.DataFrame({"day": days, "iso": ["2024-03-04", "2023-11-02", "2021-07-09", ""]}), "iso")
    assert (filling.program.program("12/25/2024"), list(filling.remaining)) == ("2024-12-25", [3])


def test_whole_numbers_in_a_float_column_keep_all_their_digits():
    numbers = [1234567890123456, 2234567890123477, 4444444444443451, 3234567890123459]
    table = pd.DataFrame({"label": [f"id {number}" for number in numbers], "id": [*numbers[:3], None]})
    assert fill(table, "id").table["id"].tolist() == numbers


def test_nothing_written_is_a_formula_and_negative_numbers_stay_numbers(tiips):
    cells = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "-5", "-1234.50"]
    table = "a,b\n" + "".join(f"<{cell}>,{filled}\n" for cell, filled in [("ab-c", "ab-c"), ("=x y", "'=x y")])
    result = tiips("fill t.csv --column b --guess", table + "".join(f"<{cell}>,\n" for cell in cells))
    assert column(result, "b")[2:] == ["'=1+1", "'+SUM(A1)", "'-2+3", "'@cmd", "-5", "-1234.50"]


UNSAFE = {
    "a unit": ("$1,234.5|1234.50;$7|7.00;$80.1|80.10;$9|", "$5k|"),
    "a spreadsheet's error": ("1234.5|1234.50;7|7.00;9|", "#DIV/0!|"),
    "a century": ("25/03/85|1985-03-25;14/07/72|1972-07-14;02/03/91|", "05/03/45|"),
    "both orders": ("25/03/2024|March;14/07/2023|July;13/01/2020|", "04/05/2024|;03/25/2024|"),
    "a slip": ("Ann Lee|Lee;Bo King|Kng", "Di Ross|"),
}


@pytest.mark.parametrize(("known", "unsafe"), UNSAFE.values(), ids=UNSAFE)
def test_rows_that_only_seem_decided_stay_empty(tiips, known, unsafe):
    cells = [
        line.split("|")[1]
        for line in tiips("fill t.csv --column b", f"a|b;{known};{unsafe}".replace(";", "\n")).stdout.splitlines()
    ]
    assert [bool(cell) for cell in cells[1:]] == [True] * len(known.split(";")) + [False] * len(unsafe.split(";"))


def test_a_rare_kind_of_row_is_noticed_among_many_beside_an_unrelated_column(tiips):
    rows = [f"Al Wu{'u' * (n % 5)},{f'{n:b}'.replace('0', 'a ').replace('1', '-')}," for n in range(400)]
    table = "\n".join(["name,note,last", "Bo Li,x,Li", "Cy Young,y,Young", *rows, "Ann van Dyke,z,"])
    assert [bool(cell) for cell in column(tiips("fill t.csv --column last", table), "last")] == [True] * 402 + [False]


def test_constant_examples_fill_nothing_by_default(tiips):
    result = tiips("fill t.csv --column b", "a,b\nOslo,Norway\nRome,\n")
    assert (result.exit_code, column(result, "b")) == (1, ["Norway", ""])


def test_a_saved_program_runs_on_other_columns_without_torch(tiips):
    tiips("fill t.csv --column last --save-program p.json --save-python p.py", PEOPLE + OPEN)
    exec(Path("p.py").read_text(), module := {})
    assert (module["COLUMNS"], module["program"]("Cy Young")) == (["name"], "Young")
    code = "import sys, tiips_hf.cli\ntry: tiips_hf.cli.main()\nfinally: assert not {'torch', 'numba'} & {*sys.modules}"
    done = subprocess.run(
        [sys.executable, "-c", code, "run", "p.json", "-"], input=b"x;NAME\r\n01;Al Wu\r\n02;\r\n", capture_output=True
    )
    assert (done.returncode, done.stdout) == (1, b"x;NAME;last\r\n01;Al Wu;Wu\r\n02;;\r\n")
    assert done.stderr == b"1 cell(s) stay empty:\n  row 3: the input is empty\n"


def test_a_stored_program_opens_and_overwrites_no_cell(tiips):
    table = "joined,name,badge\n01/02/2024,Bo Li,\n01/02/2024,Al Wu,mine\n"
    assert column(tiips(f"run {STORED / 'program-1.json'} t.csv", table), "badge") == ["Li, B. (Feb 2024)", "mine"]


@pytest.mark.parametrize(
    "change", [{"format_version": 2}, {"columns": ["a"]}, {"program": "open('x')"}, {"columns": 3}]
)
def test_a_damaged_program_is_refused(tmp_path, change):
    (path := tmp_path / "p.json").write_text(json.dumps(json.loads((STORED / "program-1.json").read_text()) | change))
    with pytest.raises(ValueError, match="is not a saved program"):
        ColumnProgram.load(path)


CELLS = st.text(' a",;\n\r\té', max_size=4)


@given(st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=4), CELLS, st.integers(0, 2), st.sampled_from(",;\t"))
def test_a_changed_cell_reads_back_as_the_csv_module_would_write_it(rows, text, at, separator):
    csv.writer(written := io.StringIO(), delimiter=separator).writerows([["x", "y", "z"], *rows])
    table = CsvTable(io.BytesIO(written.getvalue().encode()), "utf-8", ["y"])
    changed = "".join(table.with_cells(block, at, [f"a{text}"] * len(block.sources)) for block in table)
    found = csv.reader(io.StringIO(changed, newline=""), delimiter=separator)
    expected = [[f"a{text}" if k == at else cell for k, cell in enumerate([*row, "", ""][:3])] for row in rows]
    assert [[*row, "", ""][:3] for row in found] == expected


PROGRAMS = [
    "x0.match(WORD, -1).upper() | ', ' | x0.take(1) | x1",
    "x0.after(' ', 1).before(DIGIT, -1).trim() | x0.split('-', -2).take_last(2)",
    "x0.drop(1).after('a', 1) | x0.trim_start('0') | x0.starting_at(\"'\", 1).replace(x1, '.')",
    "x0.match(DIGITS, 1).number(1, POINT).plus(1).write_number('0', ',.') | x0.take(x1)",
]
SOME_TEXT = st.text("aZ09 -'\u2019\t\0éЖ日\u0301\u0663", max_size=9) | st.just("a 1-" * 60)


@given(st.sampled_from(PROGRAMS), st.lists(st.tuples(SOME_TEXT, st.sampled_from(("1", "a", ""))), max_size=8))
def test_a_batch_gets_the_answers_of_its_rows(source, rows):
    program = Program.parse(f"x0, x1 -> {source}", "text")
    assert as_function(program)(rows) == [attempt(program, *row) for row in rows]


FRAME = {"price": ["$1.50", "$20", "$1,003.25", "free"], "n": [1.0, None, 3.0, 4.0], "cost": [1.5, 20.0, None, None]}


def test_a_frame_keeps_its_types_and_index_and_is_not_changed(bundled):
    frame = pd.DataFrame(FRAME, index=list("aabc"))
    frame.loc["d"] = ["$2,000.15", 5.0, 2000.15]
    before, filling = frame.copy(), fill(frame, "Cost", pipeline=bundled("text"))
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(filling.table, before.assign(cost=[1.5, 20.0, 1003.25, None, 2000.15]))
    assert (list(filling.remaining), filling.next_row, filling.program.columns) == ([3], 3, ("price",))


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        (
            ["14/07/2023", "25/06/2024", "17/01/2020"],
            pd.to_datetime(["2023-07-14", "2024-06-25", "2020-01-17"]).tz_localize("Europe/Paris"),
        ),
        (["b-1", "a-2", "c-3"], pd.Categorical(["b", "a", "c"], ["z", "b", "a", "c"], ordered=True)),
        (["n7", "n12", "n300"], pd.array([7, 12, None], "Int8")),
        (["57%", "7%", "12%"], pd.array([57 * 0.01, 7 * 0.01, 0.12], "float64")),
    ],
)
def test_answers_take_the_type_of_their_column(bundled, inputs, expected):
    frame = pd.DataFrame({"a": inputs, "b": expected})
    gapped = frame.assign(b=frame.b.mask(frame.index == 2))
    pd.testing.assert_frame_equal(fill(gapped, "b", frame.columns[:1], pipeline=bundled("text")).table, frame)


def test_a_dataset_keeps_its_features_and_order():
    rows = Dataset.from_dict({"code": ["7", None, "", "42"], "name": ["a-7", "b-13", "c-008", "d-42"]}).select(
        [3, 0, 1, 2]
    )
    filled = fill(rows, "code", inputs=["name"]).table
    assert filled.features == rows.features
    assert filled.to_dict() == {"code": ["42", "7", "13", "008"], "name": ["d-42", "a-7", "b-13", "c-008"]}
