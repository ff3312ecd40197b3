"""A batch of photos: deciding where each result goes, and then making them side by side."""

import hashlib
import os
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from tf_faces import __version__
from tf_faces.errors import InputError
from tf_faces.photos import io
from tf_faces.photos.io import FORMATS, file_format, list_photos
from tf_faces.photos.metadata import MARK, mark_of
from tf_faces.runtime.startup import CORES

Outcome = str | InputError
Editor = Callable[[io.Photo], io.Edit]
WORKERS = min(CORES + 1, 8)
_PIXELS_AT_ONCE = 50_000_000


def plan(
    inputs: Sequence[Path], destination: str, also_read: Sequence[Path] = (), recursive: bool = False, suffix: str = ""
) -> dict[Path, Path]:
    """Each photo's output. Refuses a plan that would overwrite an input or put two results in one file.

    In a folder, a result has its photo's name, and then `suffix`.
    """
    out = Path(destination)
    names_a_folder = out.is_dir() or destination.endswith(("/", os.sep))
    if len(inputs) == 1 and not inputs[0].is_dir() and not names_a_folder:
        file_format(out)
        targets = {inputs[0]: out}
    elif out.is_file() or (out.suffix.lower() in FORMATS and not names_a_folder):
        raise InputError(f"{out}: names a file, but several photos need a folder; give -o a folder")
    else:
        photos = (pair for given in inputs for pair in _photos(given, out, recursive))
        others = {path.resolve() for path in also_read}
        targets = {
            photo: io.writable(to.with_name(to.name + suffix))
            for photo, to in photos
            if not others or photo.resolve() not in others
        }

    # Compared as macOS and Windows compare names, so that the results can be copied anywhere.
    claimed: dict[str, Path] = {}
    sources = {_identity(source): source for source in (*targets, *also_read) if source.exists()}
    for source, target in targets.items():
        landing = target.resolve()
        if landing.exists() and (victim := sources.get(_identity(landing))):
            raise InputError(f"{target}: would overwrite the input {victim}; give -o another place")
        rival = claimed.setdefault(unicodedata.normalize("NFC", str(target)).casefold(), source)
        if rival != source and rival.resolve() != source.resolve():
            raise InputError(f"{rival} and {source} would both be written to {target}; run them separately")
    return targets


def sub_folders(inputs: Sequence[Path], destination: str) -> list[Path]:
    """Those that a plan passes over unless it is recursive."""
    inner = (each for given in inputs if given.is_dir() for each in given.iterdir() if each.is_dir())
    return [each for each in inner if not each.name.startswith(".") and each.resolve() != Path(destination).resolve()]


def check_replaceable(sources: Mapping[Path, Path | None]) -> None:
    """Refuses to replace any file but an earlier result. `sources` has, by target, the photo that it must be of.

    That is checked since scanners and cameras use the same names again.
    """
    marks = {target: mark_of(target) for target in sources if target.exists()}
    remedy = "give -o another place, or --overwrite"
    if foreign := [target for target, mark in marks.items() if not mark]:
        more = f", nor are {len(foreign) - 1} more" if foreign[1:] else ""
        raise InputError(f"{foreign[0]}: exists, and is no result of ours{more}; {remedy}")
    for target, mark in marks.items():
        if (source := sources[target]) and not mark.startswith(f"{MARK} ({_origin(source)}"):
            raise InputError(f"{target}: is the result of another photo than {source}; {remedy}")


def edit_each(
    targets: Mapping[Path, Path],
    load_editor: Callable[[bool], Editor],
    scale: int = 1,
    job: str = "",
    resumes: bool = False,
) -> Iterator[Outcome]:
    """Edit and write each photo, and yield in order what became of it. One that fails does not stop the rest.

    The editor is loaded once a photo has been read, so that a wrong name does not wait for it. It is told
    whether the photos are enough to keep every core busy by themselves. `scale` is the most that it enlarges by.
    `job` describes the edit. If it `resumes`, a photo that has that job's result already is not done again.
    """
    editor, pending = None, deque[tuple[Future[Outcome], int]]()
    pool = ThreadPoolExecutor(WORKERS)
    try:
        for source, target in targets.items():
            mark = _mark(source, job)
            photo = _read(source, target, mark if resumes else None)
            if not isinstance(photo, io.Photo):
                pending.append((Future(), 0))
                pending[-1][0].set_result(photo)
                continue
            pixels = photo.pixels.size // 3 * scale**2
            while len(pending) >= 2 * WORKERS or (
                pending and pixels + sum(size for _, size in pending) > _PIXELS_AT_ONCE
            ):
                yield pending.popleft()[0].result()
            if editor is None:
                steadily_at_once = min(WORKERS, len(targets) // 4, _PIXELS_AT_ONCE // pixels // 2)
                editor = load_editor(steadily_at_once >= CORES)
                pixels = _PIXELS_AT_ONCE  # The first goes alone, since it builds the networks.
            pending.append((pool.submit(_edited, editor, photo, target, mark), pixels))
            del photo
        for future, _ in pending:
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _mark(source: Path, job: str) -> str:
    """It tells this edit of this file from any other, and gives away neither."""
    stamp = (source.stat().st_size, source.stat().st_mtime_ns) if source.is_file() else ()
    return f"{MARK} ({_origin(source)}{_digest(__version__, job, stamp)})"


def _origin(source: Path) -> str:
    return _digest(str(source.resolve()))


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:10]


def _read(source: Path, target: Path, mark: str | None) -> io.Photo | Outcome:
    if mark and target.exists() and mark_of(target) == mark:
        return f"{source} -> {target}: done already"
    try:
        return io.read(source)
    except InputError as error:
        return error


def _edited(editor: Editor, photo: io.Photo, target: Path, mark: str) -> Outcome:
    try:
        edit = editor(photo)
        io.write(edit.photo, target, mark)
    except InputError as error:
        return error.with_traceback(None)
    except Exception as error:
        # OpenCV and TensorFlow have errors of their own for it, and neither need be imported here.
        if isinstance(error, MemoryError) or re.search("Insufficient memory|bad_alloc|OOM when", str(error)):
            return io.out_of_memory(photo.name)
        raise
    return f"{photo.name} -> {target}: {edit.summary}"


def _photos(given: Path, out: Path, recursive: bool) -> list[tuple[Path, Path]]:
    """Each photo with its target. Earlier results below the input are no inputs."""
    if not given.is_dir():
        return [(given, out / given.name)]
    photos = list_photos(given, nested=recursive)
    if recursive and out.resolve() != given.resolve() and out.resolve().is_relative_to(given.resolve()):
        photos = [photo for photo in photos if not photo.resolve().is_relative_to(out.resolve())]
    photos = [photo for photo in photos if photo.parent == given or not mark_of(photo)]
    if not photos:
        raise InputError(
            f"{given}: no photos in this folder" + "; for those below it, pass --recursive" * (not recursive)
        )
    return [(photo, out / photo.relative_to(given)) for photo in photos]


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
