"""A batch of photos: deciding where each result goes, and then making them side by side."""

import os
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from tf_faces.errors import InputError
from tf_faces.photos import io
from tf_faces.photos.io import FORMATS, file_format, list_photos

Editor = Callable[[io.Photo], io.Edit]
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
WORKERS = min(_CORES + 1, 4)  # Each network takes one photo at a time, so more would only wait.
_PIXELS_AT_ONCE = 50_000_000


def plan(inputs: Sequence[Path], destination: str, also_read: Sequence[Path] = ()) -> dict[Path, Path]:
    """Each photo's output. Refuses a plan that would overwrite an input or put two results in one file."""
    out = Path(destination)
    names_a_folder = out.is_dir() or destination.endswith(("/", os.sep))
    if len(inputs) == 1 and not inputs[0].is_dir() and not names_a_folder:
        file_format(out)
        targets = {inputs[0]: out}
    elif out.is_file() or (out.suffix.lower() in FORMATS and not names_a_folder):
        raise InputError(f"{out}: names a file, but several photos need a folder; give -o a folder")
    else:
        photos = (photo for given in inputs for photo in _photos(given))
        others = {path.resolve() for path in also_read}
        targets = {photo: out / photo.name for photo in photos if not others or photo.resolve() not in others}

    # Compared as macOS and Windows compare names, so that the results can be copied anywhere.
    claimed: dict[str, Path] = {}
    sources = {_identity(source): source for source in (*targets, *also_read) if source.exists()}
    for source, target in targets.items():
        landing = target.resolve()
        if landing.exists() and (victim := sources.get(_identity(landing))):
            raise InputError(f"{target}: would overwrite the input {victim}; give -o another place")
        rival = claimed.setdefault(unicodedata.normalize("NFC", target.name).casefold(), source)
        if rival != source and rival.resolve() != source.resolve():
            raise InputError(f"{rival} and {source} would both be written to {target}; run them separately")
    return targets


def edit_each(
    targets: Mapping[Path, Path], load_editor: Callable[[bool], Editor], scale: int = 1
) -> Iterator[str | InputError]:
    """Edit and write each photo, and yield in order what became of it. One that fails does not stop the rest.

    The editor is loaded once a photo has been read, so that a wrong name does not wait for TensorFlow. It is told
    whether the photos are enough to keep every core busy by themselves. `scale` is the most that it enlarges by.
    """
    editor, pending = None, deque[tuple[Future[str | InputError], int]]()
    pool = ThreadPoolExecutor(WORKERS)
    try:
        for source, target in targets.items():
            try:
                photo = io.read(source)
            except InputError as error:
                pending.append((Future(), 0))
                pending[-1][0].set_result(error)
                continue
            pixels = photo.pixels.size // 3 * scale**2
            while len(pending) >= 2 * WORKERS or (
                pending and pixels + sum(size for _, size in pending) > _PIXELS_AT_ONCE
            ):
                yield pending.popleft()[0].result()
            if editor is None:
                steadily_at_once = min(WORKERS, len(targets) // 4, _PIXELS_AT_ONCE // pixels // 2)
                editor = load_editor(steadily_at_once >= _CORES)
                pixels = _PIXELS_AT_ONCE  # The first goes alone, since it builds the networks.
            pending.append((pool.submit(_edited, editor, photo, target), pixels))
            del photo
        for future, _ in pending:
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _edited(editor: Editor, photo: io.Photo, target: Path) -> str | InputError:
    try:
        edit = editor(photo)
        io.write(edit.photo, target)
    except InputError as error:
        return error.with_traceback(None)
    except Exception as error:
        # OpenCV and TensorFlow have errors of their own for it, and neither need be imported here.
        if isinstance(error, MemoryError) or re.search("Insufficient memory|bad_alloc|OOM when", str(error)):
            return io.out_of_memory(photo.name)
        raise
    note = f" ({edit.note})" if edit.note else ""
    return f"{photo.name} -> {target}: {edit.faces} face{'s' * (edit.faces != 1)}{note}"


def _photos(given: Path) -> list[Path]:
    if not given.is_dir():
        return [given]
    if photos := list_photos(given, nested=False):
        return photos
    raise InputError(f"{given}: no photos directly in this folder; name the folders that hold them")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
