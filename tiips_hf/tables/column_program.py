"""A text program that knows its columns by name, so that it can be kept and applied to other tables."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from tiips_hf.domains.text import MAX_LENGTH
from tiips_hf.domains.text.language import Cell, Chain, columns_of
from tiips_hf.domains.text.tokens import chain_of, to_step
from tiips_hf.domains.text.words import describe
from tiips_hf.files import replacing
from tiips_hf.limits import MAX_JSON_CHARACTERS, check_format, check_size
from tiips_hf.program import Program
from tiips_hf.tables.batches import Answers, Columns, batch_runner, joined, longest_cell
from tiips_hf.tables.headers import find_column

FORMAT_VERSION = 1
EMPTY_INPUT, NO_ANSWER = "the input is empty", "the program has no answer"
SPREADSHEET_ERRORS = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}


def _moved(chain: Chain, places: dict[int, int]) -> Chain:
    def move(part: object) -> object:
        return Cell(places[part.column]) if isinstance(part, Cell) else part

    return move(chain[0]), *(tuple(map(move, call)) for call in chain[1:])


def _refusals(inputs: Columns, longest: int) -> dict[int, str]:
    """The rows that no program is run on, with the reason. Whole columns are checked first, as few have any."""
    refusals: dict[int, str] = {}
    for cells in inputs if longest > MAX_LENGTH else ():
        too_long = (row for row, cell in enumerate(cells) if len(cell) > MAX_LENGTH)
        refusals |= dict.fromkeys(too_long, f"a cell has more than {MAX_LENGTH:,} characters")
    for cells in inputs:
        if "#" in "".join(cells):
            errors = (row for row, cell in enumerate(cells) if cell in SPREADSHEET_ERRORS)
            refusals |= dict.fromkeys(errors, "the input is a spreadsheet's error")
    if not all(map(str.strip, inputs[0])):
        texts = map("".join, zip(*inputs, strict=True))
        refusals |= {row: EMPTY_INPUT for row, text in enumerate(texts) if not text.strip()}
    return refusals


class Batch(NamedTuple):
    answers: list[str | None]
    results: list[Answers]  # of each step
    failures: dict[int, str]  # why each of these rows has no answer


@dataclass(frozen=True)
class ColumnProgram:
    program: Program
    columns: tuple[str, ...]  # the name of each argument
    output_column: str

    @classmethod
    def on_used_columns(cls, program: Program, columns: Sequence[str], output_column: str) -> "ColumnProgram":
        """Other tables then need only the columns that the program reads."""
        chains = list(map(chain_of, program.steps))
        used = sorted(columns_of(chains)) or [0]
        places = {column: at for at, column in enumerate(used)}
        steps = tuple(to_step(_moved(chain, places)) for chain in chains)
        return cls(Program(program.domain, steps, len(used)), tuple(columns[at] for at in used), output_column)

    @classmethod
    def load(cls, path: str | PathLike) -> "ColumnProgram":
        try:
            check_size("it", Path(path).stat().st_size, "bytes", MAX_JSON_CHARACTERS)
            saved = json.loads(Path(path).read_bytes())
            check_format("it", saved["format_version"], FORMAT_VERSION)
            columns, text, output_column = saved["columns"], saved["program"], saved["output_column"]
            if type(columns) is not list or {type(each) for each in (*columns, text, output_column)} != {str}:
                raise ValueError("the program and the names of its columns must be text")
            if saved["domain"] != "text":
                raise ValueError(f"its domain is {saved['domain']!r:.40}, and tables need text")
            if (program := Program.parse(text, "text")).arity != len(columns):
                raise ValueError(f"it takes {program.arity} column(s), and names {len(columns)}")
        except KeyError as error:
            raise ValueError(f"{path} is not a saved program: it has no {error}") from None
        except (ValueError, TypeError, RecursionError) as error:
            raise ValueError(f"{path} is not a saved program: {error}") from None
        return cls(program, tuple(columns), output_column)

    def save(self, path: str | PathLike) -> None:
        saved = {"format_version": FORMAT_VERSION, "domain": self.program.domain, "program": str(self.program)}
        saved |= {"columns": self.columns, "output_column": self.output_column}
        with replacing(Path(path)) as draft:
            draft.write_text(json.dumps(saved, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")

    def to_python(self) -> str:
        """Source that defines `program`, and in `COLUMNS` the names of its arguments."""
        return f"{self.program.to_python()}\n\nCOLUMNS = {list(self.columns)!r}\n"

    def on_table(self, names: Sequence[str]) -> Callable[[Columns], Batch]:
        """From columns with these names to the answers for their rows."""
        places = [find_column(name, names) for name in self.columns]
        run = batch_runner(list(map(chain_of, self.program.steps)))

        def apply(columns: Columns) -> Batch:
            inputs = [columns[at] for at in places]
            if failures := _refusals(inputs, longest := longest_cell(inputs)):
                inputs = [["" if row in failures else cell for row, cell in enumerate(cells)] for cells in inputs]
            answers = joined(results := run(inputs, longest))
            if not all(answers):
                failures = {row: NO_ANSWER for row, answer in enumerate(answers) if answer is None} | failures
            for row in failures:
                answers[row] = None
            return Batch(answers, results, failures)

        return apply

    def __str__(self) -> str:
        """The program in words."""
        return describe(list(map(chain_of, self.program.steps)), self.columns)
