"""`fill` for a pandas DataFrame and a `Dataset`."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from numbers import Integral, Real
from typing import Any

import pandas as pd
import pyarrow as pa
from datasets import Dataset, Value

from tiips_hf.bundled import BUNDLED
from tiips_hf.pipeline import TiipsPipeline
from tiips_hf.tables.filling import Filling, Solve, fill_cells, input_columns
from tiips_hf.tables.headers import find_column, unique_names


@cache
def _bundled() -> TiipsPipeline:
    return TiipsPipeline.from_pretrained(BUNDLED["text"], device="cpu")


def _text(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, Real) and not isinstance(value, Integral):
        # A column of whole numbers turns into floats as soon as it has a gap.
        return format(Decimal(str(value)).normalize(), "f")
    return str(value)


def _fill(
    columns: Sequence[Any], values: Any, column: str, inputs: Any, guess: bool, solve: Solve
) -> tuple[int, Filling]:
    names = unique_names(list(map(str, columns)))
    target = find_column(str(column), names)
    places = input_columns(names, target, [inputs] if isinstance(inputs, str) else inputs and list(map(str, inputs)))
    *cells, outputs = (list(map(_text, values(at))) for at in (*places, target))
    rows = dict(enumerate(zip(zip(*cells, strict=True), outputs, strict=True)))
    return target, fill_cells(solve, [names[at] for at in places], names[target], rows, guess)


def _with_answers(values: list[Any], filling: Filling) -> list[Any]:
    """The answers take the type of the filled cells. One that would not survive that is left out."""
    kind = type(next(value for value in values if _text(value).strip()))
    convert = kind.fromisoformat if hasattr(kind, "fromisoformat") else kind
    for row, answer in list(filling.answers.items()):
        try:
            if _text(value := convert(answer)) != answer and Decimal(_text(value)) != Decimal(answer):
                raise ValueError
            values[row] = value
        except (ValueError, TypeError, ArithmeticError):
            filling.remaining[row] = f"the column cannot hold {filling.answers.pop(row)!r:.80}"
    return values


def fill(
    table: pd.DataFrame | Dataset,
    column: str,
    inputs: Sequence[str] | None = None,
    guess: bool = False,
    pipeline: TiipsPipeline | None = None,
) -> Filling:
    """Fill the empty cells of `column` from its filled ones, in a copy that is the result's `table`.

    Rows are named by position, from 0. A cell whose answer is in doubt stays empty, unless `guess` is set.
    """
    if not isinstance(table, pd.DataFrame | Dataset):
        raise TypeError(f"fill takes a DataFrame or a Dataset, not a {type(table).__name__}")
    solve = pipeline or _bundled()
    if isinstance(table, pd.DataFrame):
        target, filling = _fill(list(table.columns), lambda at: table.iloc[:, at].array, column, inputs, guess, solve)
        old = table.iloc[:, target]
        dtype = "category" if isinstance(old.dtype, pd.CategoricalDtype) else old.dtype
        filling.table = table.copy()
        filling.table.isetitem(target, pd.Series(_with_answers(old.tolist(), filling), old.index, dtype))
        return filling
    plain, names = table.with_format(None), table.column_names
    target, filling = _fill(names, lambda at: plain[names[at]][:], column, inputs, guess, solve)
    name = names[target]
    if not isinstance(feature := table.features[name], Value):
        raise ValueError(f"column {name!r} is a {type(feature).__name__}, and only plain values can be filled")
    values = pa.array(_with_answers(plain[name][:], filling), feature.pa_type)
    filling.table = plain.remove_columns(name).add_column(name, values, feature=feature).select_columns(names)
    filling.table.set_format(**table.format)
    return filling
