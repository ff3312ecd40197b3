"""What one tab of one open page is working on, and the files that it shows and hands out."""

import itertools
import shlex
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
from PIL import Image

from tf_faces.errors import InputError
from tf_faces.photos import batch, crop, io

PREVIEW = 1600  # The longest side that a browser is sent.
_KEPT_FOLDERS = 24


class Job(NamedTuple):
    """An edit, and the command and flags that give the same result."""

    editor: Callable[..., io.Edit]
    command: Sequence[object]

    def as_command(self, source: str, out: str) -> str:
        name, *flags = map(str, self.command)
        return shlex.join(["tf-faces", name, f"./{source}" if source.startswith("-") else source, *flags, "-o", out])


@dataclass
class Workspace:
    """`photo` is the first of `files`, decoded."""

    folder: Path
    files: list[Path] = field(default_factory=list)
    photo: io.Photo | None = None
    job: Job | None = None
    result: Path | None = None
    archive: Path | None = None
    seed: int = 0
    _made: list[Path] = field(default_factory=list)

    def new_folder(self) -> Path:
        """Each file gets a folder of its own, so that it keeps its name and no browser shows a stale copy."""
        self._made.append(Path(tempfile.mkdtemp(dir=self.folder)))
        if len(self._made) > _KEPT_FOLDERS:
            in_use = {file.parent for file in (*self.files, self.result) if file}
            oldest = next(folder for folder in self._made if folder not in in_use)
            self._made.remove(oldest)
            shutil.rmtree(oldest, ignore_errors=True)
        return self._made[-1]

    def open(self, files: Sequence[Path]) -> io.Photo:
        """If none can be read, all stays as it was."""
        errors = []
        for file in files:
            try:
                photo = io.read(file)
            except InputError as error:
                errors.append(error)
                continue
            self.files, self.photo = [file, *(other for other in files if other != file)], photo
            self.job, self.result, self.seed = None, None, 0
            return photo
        raise errors[0]

    def preview(self, photo: io.Photo, size: tuple[int, int] | None = None) -> str:
        """A JPEG that any browser shows, of this `size` or else the `preview_size`."""
        file = self.new_folder() / "preview.jpg"
        shrunk(photo, size or preview_size(photo)).save(
            file, quality=92, subsampling=0, icc_profile=None if photo.grey else photo.profile
        )
        return str(file)

    def write(self, result: io.Photo, name: str) -> Path:
        """The file becomes the `result`."""
        io.write(result, file := self.new_folder() / name)
        self.result = file
        return file

    def write_all(self, job: Job) -> Iterator[str]:
        """Zip every file's result into `archive`. Yields, for each file in turn, why it failed, or nothing."""
        folder = self.new_folder()
        names = zip(self.files, _distinct(self.files), strict=True)
        targets = {file: io.writable(folder / "results" / name) for file, name in names}
        self.archive = folder / "results.zip"
        with zipfile.ZipFile(self.archive, "w") as archive:
            outcomes = batch.edit_each(targets, lambda _: job.editor, scale=4)
            for target, outcome in zip(targets.values(), outcomes, strict=True):
                if target.exists():
                    archive.write(target, target.name)
                    target.unlink()
                yield str(outcome) if isinstance(outcome, InputError) else ""


def preview_size(photo: io.Photo) -> tuple[int, int]:
    height, width = photo.pixels.shape[:2]
    step = -(-max(height, width) // PREVIEW)  # A whole factor, which is much the fastest.
    return max(1, width // step), max(1, height // step)


def shrunk(photo: io.Photo, size: tuple[int, int]) -> Image.Image:
    def make() -> Image.Image:
        pixels = photo.pixels if photo.alpha is None else crop.on_white(photo.pixels, photo.alpha)
        method = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC
        return Image.fromarray(cv2.resize(pixels, size, interpolation=method))

    return photo.remembered(("preview", size), make)


def _distinct(files: Sequence[Path]) -> list[str]:
    """Files from different folders may have one name."""
    names: dict[str, str] = {}
    for file in files:
        options = (f"{file.stem} ({count}){file.suffix}" if count > 1 else file.name for count in itertools.count(1))
        name = next(each for each in options if each.casefold() not in names)
        names[name.casefold()] = name
    return list(names.values())
