"""The limits and checks that hold in every language. docs/limits.md lists the limits, and each language's own."""

from collections.abc import Collection

MAX_EXAMPLES = 100
MAX_TASK_SIZE = 10_000_000  # characters and list items, in all examples
MAX_HELD_OUT_ROWS = 100_000
MAX_PROGRAM_STEPS = 500
MAX_PROGRAM_CHARACTERS = 100_000
MAX_TASK_FILE_BYTES = 500_000_000
MAX_JSON_CHARACTERS = 30_000_000  # parsed, JSON can take 30 times its size
MAX_JSON_NESTING = 20


def check_size(subject: str, size: int, unit: str, limit: int) -> None:
    if size > limit:
        raise ValueError(f"{subject} has {size:,} {unit}, and the limit is {limit:,}")


def check_choice(subject: str, name: object, options: Collection[str]) -> None:
    if name not in options:
        raise ValueError(f"unknown {subject} {name!r}; choose from {', '.join(options)}")


def check_format(subject: object, version: object, readable: int) -> None:
    if version != readable:
        raise ValueError(f"{subject} has format version {version}; this release reads {readable}")
