"""Deciding where each result goes, before any is made."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from tf_faces.errors import InputError
from tf_faces.photos.io import FORMATS, file_format, list_photos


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


def _photos(given: Path) -> list[Path]:
    if not given.is_dir():
        return [given]
    if photos := list_photos(given, nested=False):
        return photos
    raise InputError(f"{given}: no photos directly in this folder; name the folders that hold them")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
