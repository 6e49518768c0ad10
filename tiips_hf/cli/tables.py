"""`tiips fill` and `tiips run`."""

import codecs
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer
from typer import Argument, Option

from tiips_hf.cli.shared import Device, Mode, Strategy, Timeout, pipeline_loader, say
from tiips_hf.files import replacing
from tiips_hf.settings import Settings

if TYPE_CHECKING:
    from tiips_hf.tables.csv_files import CsvTable
    from tiips_hf.tables.filling import Filling

NAMED_ROWS = 20

Table = Annotated[typer.FileBinaryRead, Argument(help="A CSV file with a header; - is standard input.")]
Output = Annotated[Path | None, Option("--output", "-o", help="Write here instead of to standard output.")]
Encoding = Annotated[str, Option(help="Of the table, and of the output.")]


@contextmanager
def _writing(path: Path | None, encoding: str) -> Iterator[TextIO | codecs.StreamWriter]:
    try:
        if path is None or (path.exists() and os.path.samestat(path.stat(), os.fstat(1))):  # such as /dev/stdout
            yield codecs.getwriter(encoding)(sys.stdout.buffer)  # a text wrapper would leave out UTF-16's mark
            sys.stdout.flush()
        else:
            with replacing(path) as draft, draft.open("w", encoding=encoding, newline="") as stream:
                yield stream
    except UnicodeEncodeError as error:
        raise ValueError(
            f"{error.object[error.start]!r} cannot be written in {encoding}; save the table as UTF-8"
        ) from None


def _open(table: typer.FileBinaryRead, encoding: str, wanted: Sequence[str]) -> "CsvTable":
    from tiips_hf.tables.csv_files import CsvTable

    sheet = CsvTable(table, encoding, wanted)
    if sheet.header.number > 1:
        say(f"Row {sheet.header.number} is taken as the header.")
    return sheet


def _check_distinct(table: Path | None, *others: Path | None) -> None:
    """A program must not overwrite a table, nor a table a program."""
    paths = Counter(path.resolve() for path in others if path)
    for path, count in paths.items():
        if count > 1 or (table and path == table.resolve()):
            raise ValueError(f"{path} is named twice, and would be overwritten")


def _name_rows(title: str, reasons: dict[int, str], total: int) -> None:
    if total:
        say(f"{total:,} {title}:")
        for number, reason in islice(reasons.items(), NAMED_ROWS):
            say(f"  row {number}: {reason}")
        if rest := list(reasons)[NAMED_ROWS:]:
            say(f"  and rows {', '.join(map(str, rest))}")
        elif total > NAMED_ROWS:
            say(f"  and {total - NAMED_ROWS:,} more")


def _report(filling: "Filling", guess: bool) -> None:
    if filling.program is None:
        say("No program in the text language fits most of the filled rows. Check them for typing errors.")
    else:
        say(f"{filling.program}\nProgram: {filling.program.program}\n")
    _name_rows("filled row(s) conflict", filling.conflicts, len(filling.conflicts))
    say(f"Filled {len(filling.answers):,} cell(s).")
    if filling.program is not None and filling.conflicts and not guess:
        say("Correct those rows, or pass --guess to use the program all the same.")
    elif filling.program is not None:
        _name_rows("cell(s) stay empty", dict(islice(filling.remaining.items(), NAMED_ROWS)), len(filling.remaining))
    if filling.next_row is not None:
        advice = "" if guess else ", or pass --guess to take the best answers"
        say(f"Fill in row {filling.next_row} next and run this again{advice}.")


def fill(
    table: Table,
    column: Annotated[str, Option(help="The column with some cells filled in.")],
    inputs: Annotated[
        list[str] | None,
        Option(help="The columns to compute it from: names with commas between, or repeat the option."),
    ] = None,
    output: Output = None,
    guess: Annotated[bool, Option("--guess", help="Also fill the cells whose answer is in doubt.")] = False,
    save_program: Annotated[Path | None, Option(help="Keep the program as JSON, for `tiips run`.")] = None,
    save_python: Annotated[Path | None, Option(help="Keep the program as plain Python.")] = None,
    encoding: Encoding = "utf-8",
    model: Annotated[str | None, Option(help="A text model other than tiips-text.")] = None,
    strategy: Strategy = Settings.strategy,
    mode: Mode = Settings.mode,
    timeout: Timeout = Settings.timeout,
    device: Device = "cpu",
) -> None:
    """Fill a column's empty cells from its filled ones. Exits with 1 if cells remain or filled rows conflict."""
    from tiips_hf.tables.csv_files import undefuse
    from tiips_hf.tables.filling import fill_cells, input_columns
    from tiips_hf.tables.headers import find_column, has_column

    Settings(strategy, mode, timeout=timeout)
    _check_distinct(Path(table.name), save_program, save_python)
    _check_distinct(None, output, save_program, save_python)
    sheet = _open(table, encoding, [column])
    target, blocks = find_column(column, sheet.names), list(sheet)
    named = [name for each in inputs or () for name in ([each] if has_column(each, sheet.names) else each.split(","))]
    places = input_columns(sheet.names, target, named)
    rows = {
        number: (tuple([cells[at] for at in places]), undefuse(cells[target]))
        for block in blocks
        for number, cells in enumerate(zip(*block.columns, strict=True), block.number)
        if any(map(str.strip, cells))
    }
    pipelines = pipeline_loader(model, device)
    filling = fill_cells(
        lambda task: pipelines("text")(task, strategy=strategy, mode=mode, timeout=timeout),
        [sheet.names[at] for at in places],
        sheet.names[target],
        rows,
        guess,
    )
    _report(filling, guess)
    if filling.program is not None and (guess or not filling.conflicts):
        if save_program:
            filling.program.save(save_program)
        if save_python:
            with _writing(save_python, "utf-8") as stream:
                stream.write(filling.program.to_python())
    elif save_program or save_python:
        say("No program was saved.")
    with _writing(output, sheet.encoding) as stream:
        stream.write(sheet.top())
        for block in blocks:
            numbers = range(block.number, block.number + len(block.sources))
            stream.write(sheet.with_cells(block, target, [filling.answers.get(number) or None for number in numbers]))
    raise typer.Exit(int(bool(filling.program is None or filling.remaining or filling.conflicts)))


def run(
    program: Annotated[Path, Argument(help="What `tiips fill --save-program` wrote.")],
    table: Table,
    column: Annotated[
        str | None, Option(help="Where the answers go. By default the column that the program was learnt on.")
    ] = None,
    output: Output = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Apply a saved program to a table, adding its column or filling its gaps. Exits with 1 if a row fails."""
    from tiips_hf.tables.column_program import ColumnProgram
    from tiips_hf.tables.headers import find_column, has_column

    _check_distinct(program, output)
    saved = ColumnProgram.load(program)
    sheet, column = _open(table, encoding, saved.columns), column or saved.output_column
    apply, is_new = saved.on_table(sheet.names), not has_column(column, sheet.names)
    target = len(sheet.names) if is_new else find_column(column, sheet.names)
    failures: dict[int, str] = {}
    failed = 0
    with _writing(output, sheet.encoding) as stream:
        stream.write(sheet.top(column if is_new else None))
        for block in sheet:
            answers, _, reasons = apply(block.columns)
            if not is_new and any(filled := list(map(str.strip, block.columns[target]))):
                answers = [None if cell else answer for cell, answer in zip(filled, answers, strict=True)]
            for at in sorted(reasons):
                if (is_new or not filled[at]) and any(cells[at].strip() for cells in block.columns):
                    answers[at] = "" if is_new else None
                    if (failed := failed + 1) <= NAMED_ROWS:
                        failures[block.number + at] = reasons[at]
            stream.write(sheet.with_cells(block, target, answers))
    _name_rows("cell(s) stay empty", failures, failed)
    raise typer.Exit(int(failed > 0))
