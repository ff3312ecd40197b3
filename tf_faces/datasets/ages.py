"""Photos with ages: UTKFace, FG-NET, CACD, All-Age-Faces, FairFace, and a folder with a CSV."""

import hashlib
import re
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from tf_faces.datasets import celeba, tables
from tf_faces.datasets.age_lists import age_in, kind_in
from tf_faces.datasets.readers import Example, checked_folder, list_examples, split_by_hash, split_by_name
from tf_faces.errors import InputError
from tf_faces.photos.io import list_photos
from tf_faces.storage.files import PathLike

# What goes with age in CelebA, and must not change with it.
_KEPT_ATTRIBUTES = [celeba.ATTRIBUTES.index(name) for name in ("Male", "Eyeglasses", "Smiling")]
_LAST_WOMAN = 7380
Named = dict[Path, re.Match[str]]


def list_aged(path: PathLike, split: str = "train") -> list[Example]:
    """One split of a dataset. CelebA, and a folder that gives no ages, come with `age` None."""
    folder = checked_folder(path, split)
    if celeba.find_root(folder):
        return [_with_kind(example) for example in list_examples(folder, split)]
    photos = list_photos(folder)
    lists, unreadable = tables.find(folder, "age", [f"fairface_label_{folder.name}.csv"])
    if lists:
        return _from_tables(lists, photos, split)
    for name, pattern, read in NAMING_SCHEMES:
        named = {photo: match for photo in photos if (match := re.fullmatch(pattern, photo.name, re.IGNORECASE))}
        if len(named) > len(photos) / 2:
            print(f"{folder}: taking ages from the file names, as {name} has them", file=sys.stderr)
            unnamed = [photo.name for photo in photos if photo not in named]
            tables.report(f"{folder}: left out photos whose names give no age", unnamed)
            return read(named, split)
    if unreadable:  # Never estimate ages that the user has tried to give.
        raise unreadable[0]
    return list_examples(folder, split)


def _with_kind(example: Example) -> Example:
    flags = example.attributes
    return replace(example, kind="CelebA " + "".join(str(flags[index]) for index in _KEPT_ATTRIBUTES if flags))


def _exact(photo: Path, match: re.Match[str], kind: str) -> Example:
    return Example(photo, age=(int(match["age"]),) * 2, kind=kind)


def _utkface(named: Named, split: str) -> list[Example]:
    """Split by content, since some photos are there twice under different names."""
    photos = split_by_hash({photo: hashlib.sha256(photo.read_bytes()).digest() for photo in named}, split)
    return [_exact(photo, named[photo], f"UTKFace {named[photo]['kind']}") for photo in photos]


def _fgnet(named: Named, split: str) -> list[Example]:
    """Split 70/10/20 by person."""
    sides = {0: "test", 5: "test", 1: "validation"}
    return [
        _exact(photo, match, "FG-NET")
        for photo, match in named.items()
        if split in ("all", sides.get(int(match["person"]) % 10, "train"))
    ]


def _cacd(named: Named, split: str) -> list[Example]:
    """A fifth of each person's photos are for testing, as in IPGAN's paper, and a twentieth for validation."""
    people = defaultdict(list)
    for photo in sorted(named, key=lambda photo: hashlib.sha256(photo.name.encode(errors="replace")).digest()):
        people[named[photo]["person"]].append(photo)
    sides = {
        photo: "test" if rank % 5 == 4 else "validation" if rank % 20 == 7 else "train"
        for photos in people.values()
        for rank, photo in enumerate(photos)
    }
    return [_exact(photo, match, "CACD") for photo, match in named.items() if split in ("all", sides[photo])]


def _all_age_faces(named: Named, split: str) -> list[Example]:
    """The women are numbered first."""
    return [
        _exact(photo, named[photo], f"All-Age-Faces {int(named[photo]['number']) > _LAST_WOMAN:d}")
        for photo in split_by_name(list(named), next(iter(named)).parent, split)
    ]


NAMING_SCHEMES = (
    ("All-Age-Faces", r"(?P<number>[01]\d{4})A(?P<age>\d\d)\.jpg", _all_age_faces),
    ("UTKFace", r"(?P<age>1[01]\d|\d\d?)_(?P<kind>\d?(?:_\d?)?)_\d{15,18}\D.*", _utkface),
    ("FG-NET", r"(?P<person>\d{3})A(?P<age>\d\d)[a-z]?\.jpg", _fgnet),
    ("CACD", r"(?P<age>1[4-9]|[2-5]\d|6[0-2])_(?P<person>[^\W\d].*_.+)_\d{4}\.\w+", _cacd),
)


def _from_tables(lists: tables.Tables, photos: list[Path], split: str) -> list[Example]:
    first, rows = next(iter(lists)), tables.matched(lists, photos, "age")
    folder, is_fairface = first.parent, first.name.startswith("fairface_label_")
    for earlier, *later in rows.values():
        for row in later:
            if age_in(row) != age_in(earlier):
                raise InputError(f"{row}: {row.cells['file']} has another age on line {earlier.line}")
    tables.report(f"{folder}: left out photos with no age", [photo.name for photo in photos if photo not in rows])

    listed = [photo for photo in photos if photo in rows]
    if is_fairface:
        chosen = split_by_name([photo for photo in listed if photo.parent.name == "train"], folder / "train", split)
        chosen += [photo for photo in listed if photo.parent.name != "train" and split in ("test", "all")]
    else:
        chosen = split_by_name(listed, folder, split)
    return [Example(photo, age=age_in(rows[photo][0]), kind=kind_in(rows[photo][0])) for photo in chosen]
