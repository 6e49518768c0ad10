"""`fill` for a pandas DataFrame and a `Dataset`."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from itertools import compress
from math import isnan
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from datasets import ClassLabel, Dataset, Value

from tiips_hf.bundled import BUNDLED
from tiips_hf.pipeline import TiipsPipeline
from tiips_hf.tables.filling import Filling, Solve, fill_cells, input_columns
from tiips_hf.tables.headers import find_column, unique_names

FLOAT32 = Value("float32")


@cache
def _bundled() -> TiipsPipeline:
    return TiipsPipeline.from_pretrained(BUNDLED["text"], device="cpu")


def _text(value: Any) -> str:
    if type(value) in (str, int):
        return str(value)
    if value is None or (type(value) is float and isnan(value)):
        return ""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        # Whole numbers turn into floats as soon as their column has a gap. The last digits of other floats are noise.
        digits = str(value) if value.is_integer() else f"{float(str(value)):.15g}"
        return format(Decimal(digits).normalize(), "f")
    return str(value.replace(tzinfo=None) if isinstance(value, datetime) else value)


def _value(text: str, like: Any) -> Any:
    """The value of the same kind as `like` that `_text` would write as `text`."""
    if isinstance(like, bool | np.bool_):
        return {"True": True, "False": False}[text]
    if isinstance(like, datetime):
        return pd.Timestamp(datetime.fromisoformat(text)).tz_localize(like.tzinfo)
    if isinstance(like, date | time):
        return type(like).fromisoformat(text)
    if isinstance(like, Decimal):
        return Decimal(text)
    if isinstance(like, Real):
        value = int(text) if isinstance(like, Integral) and text.lstrip("-").isdigit() else float(text)
        if Decimal(_text(value)) == Decimal(text):
            return value
    raise ValueError


def _fill(
    columns: Sequence[Any], values: Callable[[int], Any], column: str, inputs: Any, guess: bool, solve: Solve
) -> tuple[int, Filling]:
    names = unique_names(list(map(str, columns)))
    target = find_column(str(column), names)
    named = () if inputs is None else [inputs] if isinstance(inputs, str) else inputs
    places = input_columns(names, target, list(map(str, named)))
    cells, known = [list(map(_text, values(at))) for at in places], list(values(target))
    outputs = list(map(_text, known))
    rows = dict(enumerate(zip(zip(*cells, strict=True), outputs, strict=True)))
    numeric = all(isinstance(value, Real) for value in compress(known, outputs))
    return target, fill_cells(solve, [names[at] for at in places], names[target], rows, guess, numeric)


def _with_answers(values: list[Any], filling: Filling, store: Callable[[Any], Any]) -> list[Any]:
    """An answer is left out unless it is the same after the column has stored it."""
    like = next(value for value in values if _text(value).strip())

    @cache
    def converted(answer: str) -> Any:
        with suppress(ValueError, TypeError, KeyError, ArithmeticError):
            value = _value(answer, like)
            return value if _text(stored := store(value)) == _text(value) or stored == value else None

    for row, answer in list(filling.answers.items()):
        if answer and isinstance(like, str):
            values[row] = answer
        elif answer and converted(answer) is None:
            filling.remaining[row] = f"the column cannot hold {filling.answers.pop(row)!r:.80}"
        elif answer:
            values[row] = converted(answer)
    return values


def _values(column: pd.Series) -> Iterable[Any]:
    """A list is far quicker to read, but would give a short float the digits of a long one."""
    is_plain = (
        column.dtype.kind in "iu" or column.dtype in ("object", "float64") or isinstance(column.dtype, pd.StringDtype)
    )
    return column.tolist() if is_plain else column.array


def _fill_frame(table: pd.DataFrame, *options: Any) -> Filling:
    target, filling = _fill(list(table.columns), lambda at: _values(table.iloc[:, at]), *options)
    old = table.iloc[:, target]
    dtype: Any = old.cat.categories.dtype if old.dtype == "category" else old.dtype
    values = _with_answers(old.tolist(), filling, lambda value: pd.array([value], dtype)[0])
    if old.dtype == "category":
        added = pd.Index(values).dropna().difference(old.cat.categories, sort=False)
        dtype = old.cat.add_categories(added).dtype
    filling.table = table.copy()
    filling.table.isetitem(target, pd.Series(values, old.index, dtype))
    return filling


def _fill_dataset(table: Dataset, *options: Any) -> Filling:
    plain, names = table.with_format(None), table.column_names
    features = table.features  # each reading of it makes a deep copy

    def shown(value: Any, name: str) -> Any:
        if value is not None and isinstance(feature := features[name], ClassLabel):
            return feature.int2str(value) if value >= 0 else None
        return np.float32(value) if value is not None and features[name] == FLOAT32 else value

    target, filling = _fill(names, lambda at: [shown(value, names[at]) for value in plain[names[at]][:]], *options)
    name = names[target]
    if not isinstance(feature := features[name], Value):
        raise ValueError(f"column {name!r} is a {type(feature).__name__}, and only plain values can be filled")
    values = _with_answers(
        plain[name][:], filling, lambda value: shown(pa.scalar(value, feature.pa_type).as_py(), name)
    )
    filled = plain.remove_columns(name).add_column(name, pa.array(values, feature.pa_type), feature=feature)
    filling.table = filled.select_columns(names)
    filling.table.set_format(**table.format)
    return filling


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
    options = column, inputs, guess, pipeline or _bundled()
    return _fill_frame(table, *options) if isinstance(table, pd.DataFrame) else _fill_dataset(table, *options)
