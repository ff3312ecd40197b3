"""Writing a file whole or not at all."""

import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[Path]:
    """Yield a scratch path with the same ending, which takes the place of `path` if the block succeeds.

    If `durable`, it reaches the disk first, so that a power cut leaves the old file or the new one.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex}{path.name[-20:]}")
    try:
        yield scratch
        if durable:
            with scratch.open("r+b") as file:
                os.fsync(file.fileno())
        if path.is_file():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def remove_partial(path: Path) -> None:
    """Delete what a killed `replacing` left."""
    for scratch in path.parent.glob(f".partial-*{glob.escape(path.name[-20:])}"):
        scratch.unlink(missing_ok=True)
