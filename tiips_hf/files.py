"""Writes files so that a reader finds the old content or the new, and never a part."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def _draft(path: Path, folder: Path) -> Iterator[Path]:
    """A hidden place in `folder` with the name of `path`. On the same disk, a move from there is atomic."""
    try:
        with TemporaryDirectory(prefix=f".{path.name:.50}.", dir=folder) as hidden:
            yield Path(hidden, path.name)
    except OSError as error:
        if error.errno:  # a failed write names no file, or the draft
            error.filename = str(path)
        raise


def _move(draft: Path, path: Path) -> None:
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` unless the block fails."""
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        yield path
        return
    path = path.resolve()  # a link goes on pointing at its file
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path.name}: there is no folder {path.parent}")
    with _draft(path, path.parent) as draft:
        yield draft
        _move(draft, path)


@contextmanager
def updating(folder: str | PathLike, rivals: Sequence[str] = ()) -> Iterator[Path]:
    """An empty folder to write to, whose files all move into `folder` unless the block fails.

    `rivals` are patterns for the forms of one thing. If the block writes any, the older ones are deleted.
    """
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with _draft(folder, folder) as draft:
        draft.mkdir(exist_ok=True)
        yield draft
        new, old = ({path.name for pattern in rivals for path in place.glob(pattern)} for place in (draft, folder))
        for file in sorted(filter(Path.is_file, draft.rglob("*"))):
            path = folder / file.relative_to(draft)
            path.parent.mkdir(parents=True, exist_ok=True)
            _move(file, path)
        for name in old - new if new else ():
            (folder / name).unlink()
