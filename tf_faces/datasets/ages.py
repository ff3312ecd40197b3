"""Photos with ages: UTKFace, FG-NET, CACD, FairFace, and a folder with a CSV."""

import hashlib
import re
import sys
import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from tf_faces.datasets import age_lists, celeba
from tf_faces.datasets.readers import Example, checked_folder, list_examples, split_by_hash, split_by_name
from tf_faces.errors import InputError
from tf_faces.files import PathLike
from tf_faces.photos.io import list_photos

# What goes with age in CelebA, and must not change with it.
_KEPT_ATTRIBUTES = [celeba.ATTRIBUTES.index(name) for name in ("Male", "Eyeglasses", "Smiling")]
Named = dict[Path, re.Match[str]]


def list_aged(path: PathLike, split: str = "train") -> list[Example]:
    """One split of a dataset. CelebA, and a folder that gives no ages, come with `age` None."""
    folder = checked_folder(path, split)
    if celeba.find_root(folder):
        return [_with_kind(example) for example in list_examples(folder, split)]
    photos = list_photos(folder)
    if tables := _tables(folder):
        return _from_tables(tables, photos, split)
    for pattern, read in _NAMING_SCHEMES:
        named = {photo: match for photo in photos if (match := re.fullmatch(pattern, photo.name, re.IGNORECASE))}
        if len(named) > len(photos) / 2:
            _report(f"{folder}: left out photos whose names give no age", [p.name for p in photos if p not in named])
            return read(named, split)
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


_NAMING_SCHEMES = (
    (r"(?P<age>\d{1,3})_(?P<kind>\d?(?:_\d?)?)_\d{15,18}\D.*", _utkface),
    (r"(?P<person>\d{3})A(?P<age>\d\d)[a-z]?\.jpg", _fgnet),
    (r"(?P<age>1[4-9]|[2-5]\d|6[0-2])_(?P<person>[^\W\d].*_.+)_\d{4}\.\w+", _cacd),
)


def _tables(folder: Path) -> list[Path]:
    """The lists in the folder itself or, for one of FairFace's two, beside it."""
    tables = [file for file in sorted(folder.glob("[!.]*")) if file.suffix.lower() in (".csv", ".tsv")]
    if not tables and (workbook := next(folder.glob("[!.~]*.xls*"), None) or next(folder.glob("[!.]*.ods"), None)):
        raise InputError(f"{workbook}: a workbook cannot be read; save it beside the photos as CSV UTF-8")
    return tables or list(
        folder.parent.glob("fairface_label_" + {"train": "train", "val": "val"}.get(folder.name, "-") + ".csv")
    )


def _from_tables(tables: list[Path], photos: list[Path], split: str) -> list[Example]:
    folder = tables[0].parent
    spellings = defaultdict(set)
    for photo in photos:
        relative = photo.relative_to(folder)
        for spelling in (relative, relative.with_suffix(""), photo.name, photo.stem):
            spellings[_plain(str(spelling))].add(photo)

    rows: dict[Path, age_lists.Row] = {}
    for table in tables:
        absent = []
        for row in age_lists.read(table):
            name = _plain(row.file)
            name = name.rpartition(_plain(f"/{folder.name}/"))[2] if name not in spellings else name
            photo, *rivals = sorted(spellings.get(name, ())) or [None]
            if rivals:
                raise InputError(f"{table}, line {row.line}: several photos match {row.file!r}; give its whole path")
            if photo is None:
                absent.append(row.file)
            elif row.age and (earlier := rows.setdefault(photo, row)).age != row.age:
                raise InputError(f"{table}, line {row.line}: {row.file} has another age on line {earlier.line}")
        _report(f"{table}: left out rows whose photos are not here", absent)
    if not rows:
        raise InputError(f"{tables[0]}: no row gives an age and the name of a photo in this folder")
    _report(f"{folder}: left out photos with no age", [photo.name for photo in photos if photo not in rows])

    listed = [photo for photo in photos if photo in rows]
    if tables[0].name.startswith("fairface_label_"):
        chosen = split_by_name([photo for photo in listed if photo.parent.name == "train"], folder / "train", split)
        chosen += [photo for photo in listed if photo.parent.name != "train" and split in ("test", "all")]
    else:
        chosen = split_by_name(listed, folder, split)
    return [Example(photo, age=rows[photo].age, kind=rows[photo].kind) for photo in chosen]


def _plain(name: str) -> str:
    """As Windows and macOS compare names."""
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")


def _report(what: str, names: list[str]) -> None:
    if names:
        print(f"{what}: {len(names):,}, such as {names[0]!r}", file=sys.stderr)
