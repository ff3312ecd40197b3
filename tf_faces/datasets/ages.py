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
_WORKBOOKS = (".xls", ".xlsx", ".xlsm", ".ods", ".numbers")
Named = dict[Path, re.Match[str]]
Tables = dict[Path, list[age_lists.Row]]


def list_aged(path: PathLike, split: str = "train") -> list[Example]:
    """One split of a dataset. CelebA, and a folder that gives no ages, come with `age` None."""
    folder = checked_folder(path, split)
    if celeba.find_root(folder):
        return [_with_kind(example) for example in list_examples(folder, split)]
    photos = list_photos(folder)
    tables, unreadable = _tables(folder)
    if tables:
        return _from_tables(tables, photos, split)
    for name, pattern, read in _NAMING_SCHEMES:
        named = {photo: match for photo in photos if (match := re.fullmatch(pattern, photo.name, re.IGNORECASE))}
        if len(named) > len(photos) / 2:
            print(f"{folder}: taking ages from the file names, as {name} has them", file=sys.stderr)
            _report(f"{folder}: left out photos whose names give no age", [p.name for p in photos if p not in named])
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


_NAMING_SCHEMES = (
    ("UTKFace", r"(?P<age>1[01]\d|\d\d?)_(?P<kind>\d?(?:_\d?)?)_\d{15,18}\D.*", _utkface),
    ("FG-NET", r"(?P<person>\d{3})A(?P<age>\d\d)[a-z]?\.jpg", _fgnet),
    ("CACD", r"(?P<age>1[4-9]|[2-5]\d|6[0-2])_(?P<person>[^\W\d].*_.+)_\d{4}\.\w+", _cacd),
)


def _tables(folder: Path) -> tuple[Tables, list[InputError]]:
    """The lists of ages in the folder or else beside it, and what is wrong with files that may be meant as one."""
    tables, unreadable = {}, []
    for file in sorted(folder.glob("[!.~]*")):
        if file.suffix.lower() in _WORKBOOKS:
            unreadable.append(InputError(f"{file}: a workbook cannot be read; save it beside the photos as CSV UTF-8"))
        elif file.suffix.lower() in (".csv", ".tsv") or re.fullmatch(r"(ages?|labels?)\.txt", file.name.lower()):
            try:
                tables[file] = age_lists.read(file)
            except age_lists.NoHeaderError as error:
                unreadable.append(error)
    if not tables:
        beside = (f"fairface_label_{folder.name}.csv", f"{folder.name}.csv", "ages.csv")
        tables = {file: age_lists.read(file) for name in beside if (file := folder.parent / name).is_file()}
    return tables, unreadable


def _from_tables(tables: Tables, photos: list[Path], split: str) -> list[Example]:
    first = next(iter(tables))
    folder, is_fairface = first.parent, first.name.startswith("fairface_label_")
    spellings = defaultdict(set)
    for photo in photos:
        relative = photo.relative_to(folder)
        for spelling in (relative, folder.name / relative, relative.with_suffix(""), photo.name, photo.stem):
            spellings[_plain(str(spelling))].add(photo)
        if photo.stem.isdecimal():  # A spreadsheet strips leading zeros.
            spellings[str(int(photo.stem))].add(photo)

    rows: dict[Path, age_lists.Row] = {}
    for table, its_rows in tables.items():
        absent: list[str] = []
        for row in its_rows:
            name = _plain(row.file)
            if name not in spellings and re.match(r"/|\w:/", name):  # A whole path, from another machine perhaps.
                tails = (name.split("/", cut)[-1] for cut in range(name.count("/") + 1))
                name = next((tail for tail in tails if tail in spellings), name)
            matches = spellings.get(name, set())
            if len(matches) > 1:
                raise InputError(f"{table}, line {row.line}: several photos match {row.file!r}; give its whole path")
            if not matches:
                absent.append(row.file)
            elif row.age and (earlier := rows.setdefault(min(matches), row)).age != row.age:
                raise InputError(f"{table}, line {row.line}: {row.file} has another age on line {earlier.line}")
        _report(f"{table}: left out rows whose photos are not here", absent)
    if not rows:
        raise InputError(f"{first}: no row gives an age and the name of a photo in this folder")
    _report(f"{folder}: left out photos with no age", [photo.name for photo in photos if photo not in rows])

    listed = [photo for photo in photos if photo in rows]
    if is_fairface:
        chosen = split_by_name([photo for photo in listed if photo.parent.name == "train"], folder / "train", split)
        chosen += [photo for photo in listed if photo.parent.name != "train" and split in ("test", "all")]
    else:
        chosen = split_by_name(listed, folder, split)
    return [Example(photo, age=rows[photo].age, kind=rows[photo].kind) for photo in chosen]


def _plain(name: str) -> str:
    """As Windows and macOS compare names."""
    return unicodedata.normalize("NFKC", name).casefold().replace("\\", "/").removeprefix("./")


def _report(what: str, names: list[str]) -> None:
    if names:
        print(f"{what}: {len(names):,}, such as {names[0]!r}", file=sys.stderr)
