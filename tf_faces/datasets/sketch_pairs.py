"""Photos with an artist's sketch of each: CUHK, FS2K, and a folder that holds `photo` and `sketch`."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from tf_faces.datasets.readers import split_by_name
from tf_faces.errors import InputError
from tf_faces.photos.io import list_photos

_CUHK_MARKS = r"^.*/|(?<=\b[fm])2(?=-)|-sz1$"  # The sketch of photos/f-005-01 is sketches/F2-005-01-sz1.
_FS2K_HAIR = ("brown", "black", "red", None, "blond")


class Pair(NamedTuple):
    """`labels` is what the dataset says of the face, such as "woman" or "blond"."""

    photo: Path
    sketch: Path
    labels: tuple[str, ...] = ()


def list_pairs(folder: Path, split: str) -> list[Pair] | None:
    """One split, or None if the folder is not laid out as pairs."""
    inside = _folders_in(folder)
    if inside.keys() >= {"trainingphoto", "trainingsketch", "testingphoto", "testingsketch"}:
        train, test = (_cuhk(inside[f"{side}ingphoto"], inside[f"{side}ingsketch"]) for side in ("train", "test"))
    elif not inside.keys() >= {"photo", "sketch"}:
        return None
    elif (folder / "anno_train.json").exists():
        train, test = (
            _fs2k(folder / f"anno_{side}.json", inside["photo"], inside["sketch"]) for side in ("train", "test")
        )
    else:
        pairs = _matched(inside["photo"], inside["sketch"], _CUHK_MARKS * any(inside["sketch"].glob("*-sz1.*")))
        return [Pair(photo, pairs[photo]) for photo in split_by_name(list(pairs), inside["photo"], split)]
    # Neither has a validation split, so take a twentieth of the training one.
    sides = {"validation": train[::20], "train": [pair for at, pair in enumerate(train) if at % 20], "test": test}
    return sides.get(split, train + test)


def photo_folder(folder: Path) -> Path:
    """The one beside the sketches, if there is one."""
    inside = _folders_in(folder)
    return inside["photo"] if inside.keys() >= {"photo", "sketch"} else folder


def _folders_in(folder: Path) -> dict[str, Path]:
    """By their bare names, so that `CUHK_training_cropped_photos` and `Training photo` are the same."""
    folders = sorted((each for each in folder.iterdir() if each.is_dir()), key=lambda each: len(each.name))
    return {re.sub(r"cuhk|cropped|[\W_]|e?s$", "", each.name.lower()): each for each in folders}


def _matched(photos: Path, sketches: Path, ignored: str = "") -> dict[Path, Path]:
    """Each photo's sketch: the one of the same name, but for case, suffix and what matches `ignored`."""

    def name(file: Path, folder: Path) -> str:
        return re.sub(ignored, "", file.relative_to(folder).with_suffix("").as_posix().casefold())

    drawn = {name(sketch, sketches): sketch for sketch in list_photos(sketches)}
    if not (names := {photo: name(photo, photos) for photo in list_photos(photos)}):
        raise InputError(f"{photos}: no photos in this folder")
    if lonely := [photo for photo in names if names[photo] not in drawn]:
        raise InputError(f"{lonely[0]}: no sketch of that name in {sketches}; add one, or remove the photo")
    return {photo: drawn[names[photo]] for photo in names}


def _cuhk(photos: Path, sketches: Path) -> list[Pair]:
    """All the sitters are students."""
    return [
        Pair(photo, sketch, ("young", "woman" if photo.name.lower().startswith("f") else "man"))
        for photo, sketch in _matched(photos, sketches, _CUHK_MARKS).items()
    ]


def _fs2k(table: Path, photos: Path, sketches: Path) -> list[Pair]:
    drawn = _matched(photos, sketches, "photo|image|sketch")
    named = {photo.relative_to(photos).with_suffix("").as_posix(): photo for photo in drawn}
    try:
        rows = {named[row["image_name"]]: row for row in json.loads(table.read_bytes()) if row["image_name"] in named}
        return [Pair(photo, drawn[photo], _fs2k_labels(row)) for photo, row in rows.items()]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{table}: missing, or not FS2K's list of attributes; download it again") from error


def _fs2k_labels(row: dict[str, int]) -> tuple[str, ...]:
    labels = ("man", "woman")[row["gender"]], ("unsmiling", "smiling")[row["smile"]], _FS2K_HAIR[row["hair_color"]]
    return tuple(filter(None, labels))
