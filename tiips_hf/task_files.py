"""Reads task files: JSON Lines in our form, or as ExeDec released its test sets."""

import json
import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from tiips_hf.domains.splits import SPLITS
from tiips_hf.limits import MAX_JSON_CHARACTERS, MAX_JSON_NESTING, MAX_TASK_FILE_BYTES, check_size
from tiips_hf.program import Program
from tiips_hf.tasks import Row, TaskError, read_held_out

_EXEDEC_SPLITS = (
    "NONE",
    "LENGTH_GENERALIZATION",
    "COMPOSE_DIFFERENT_CONCEPTS",
    "SWITCH_CONCEPT_ORDER",
    "COMPOSE_NEW_OP",
    "ADD_OP_FUNCTIONALITY",
)
EXEDEC_FILES = {
    f"{domain}-{split}": f"{folder}/{released}.jsonl"
    for domain, folder in (("lists", "deepcoder"), ("strings", "robustfill"))
    for split, released in zip(SPLITS, _EXEDEC_SPLITS, strict=True)
}
INDENTED = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]\r?\n[ \t]")
TOO_DEEP = f"lists and objects are nested more than {MAX_JSON_NESTING} deep"


class Entry(NamedTuple):
    """One task of a file, not yet checked, or the reason why it cannot be read."""

    place: str
    record: dict[str, Any]
    held_out: list[Row]
    error: str | None = None


def _loads(text: bytes | str) -> Any:
    check_size("it", len(text), "characters", MAX_JSON_CHARACTERS)
    try:
        return json.loads(text, object_hook=lambda fields: {key.lower(): value for key, value in fields.items()})
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def _check_nesting(record: dict[str, Any]) -> None:
    """What can just be parsed may still be too deep to print."""
    level: list[Any] = [record]
    for _ in range(MAX_JSON_NESTING):
        items = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        level = [item for item in items if isinstance(item, (list, dict))]
    if level:
        raise ValueError(TOO_DEEP)


def _fault(place: str, error: ValueError) -> Entry:
    if isinstance(error, json.JSONDecodeError):
        return Entry(place, {}, [], f"not valid JSON ({error.msg}, column {error.colno})")
    if isinstance(error, UnicodeDecodeError):
        return Entry(place, {}, [], "not UTF-8 text; save the file as UTF-8")
    return Entry(place, {}, [], str(error))


def read_entries(content: bytes) -> Iterator[Entry]:
    """A task per non-blank line; or the whole file as one JSON task, or a JSON list of them."""
    try:
        whole = _loads(content)
    except ValueError as error:
        # The lines of an indented value mean nothing alone, and would each get a message.
        if INDENTED.match(content):
            yield _fault(f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else "the file", error)
            return
        for number, line in enumerate(content.splitlines(), 1):
            if line.strip():
                yield _entry(f"line {number}", line)
    else:
        for number, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield _entry(f"task {number}" if isinstance(whole, list) else "line 1", record)


def read_task_file(file: BinaryIO) -> list[Entry]:
    content = BytesIO()
    while content.write(file.read(1 << 20)):  # in blocks, since a pipe may have no end
        if content.tell() > MAX_TASK_FILE_BYTES:
            raise ValueError(f"{file.name} is larger than the limit of {MAX_TASK_FILE_BYTES:,} bytes; split it")
    if not (entries := list(read_entries(content.getvalue()))):
        raise ValueError(f"{file.name} holds no tasks")
    return entries


def read_test_set(path: Path) -> list[Entry]:
    """Every task of a file, in which none may be unreadable."""
    with path.open("rb") as file:
        entries = read_task_file(file)
    if broken := next((entry for entry in entries if entry.error), None):
        raise ValueError(f"{path}, {broken.place}: {broken.error}")
    return entries


def spread(entries: list[Entry], limit: int | None) -> list[Entry]:
    """At most `limit` entries, evenly spaced, because test files may be ordered by length."""
    count = min(limit or len(entries), len(entries))
    return [entries[k * len(entries) // count] for k in range(count)]


def _entry(place: str, record: Any) -> Entry:
    try:
        if isinstance(record, bytes):
            record = _loads(record.decode("utf-8-sig"))
        if not isinstance(record, dict):
            raise TaskError('a task must be a JSON object with "examples"')
        _check_nesting(record)
        if "examples" not in record and "inputs" in record:
            record = _from_exedec(record)
        return Entry(place, record, read_held_out(record))
    except ValueError as error:
        return _fault(place, error)


def _exedec_value(text: str) -> int | list[int]:
    """Read `4` or `[ 3 -1 ]`."""
    return list(map(int, text.strip("[] ").split())) if "[" in text else int(text)


def _from_exedec(record: dict[str, Any]) -> dict[str, Any]:
    inputs, outputs, program = record["inputs"], record.get("outputs"), record.get("program")
    all_text = all(isinstance(part, list) and all(isinstance(text, str) for text in part) for part in (inputs, outputs))
    if not all_text or not isinstance(outputs, list) or len(inputs) != len(outputs):
        raise TaskError('in ExeDec\'s form, "inputs" and "outputs" are equally long lists of text')
    if inputs and re.match(r"x\d = ", inputs[0]):
        inputs = [[_exedec_value(part.partition("=")[2]) for part in text.split("|")] for text in inputs]
        outputs = list(map(_exedec_value, outputs))
    elif isinstance(program, str) and re.fullmatch(r"[\d |]+", program):
        program = str(Program("strings", tuple(tuple(map(int, step.split())) for step in program.split("|")), 1))
    examples = [{"input": given, "output": output} for given, output in zip(inputs, outputs, strict=True)]
    return {"examples": examples, "program": program}
