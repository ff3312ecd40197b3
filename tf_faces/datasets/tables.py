"""A CSV that labels photos, as a dataset ships it or a spreadsheet saves it."""

import csv
import io
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tf_faces.errors import InputError

_TITLE_LINES = 50
_WORKBOOKS = (".xls", ".xlsx", ".xlsm", ".ods", ".numbers")
_COLUMNS = {
    "file": ("file", "filename", "path", "filepath", "image", "imagename", "imageid", "photo", "picture", "name"),
    "age": ("age", "ages", "ageyears", "ageinyears", "agegroup", "ageband", "agerange", "years"),
    "caption": ("caption", "captions", "text", "description", "prompt"),
    "sex": ("sex", "gender"),
    "race": ("race", "ethnicity"),
}
_LABELS = {"age", "caption"}


class NoHeaderError(InputError):
    """The file may be a list of something else."""


class Row(NamedTuple):
    """`cells` has each column that we know, empty where the file lacks it."""

    table: Path
    line: int
    cells: dict[str, str]

    def __str__(self) -> str:
        return f"{self.table}, line {self.line}"


Tables = dict[Path, list[Row]]


def find(folder: Path, label: str, beside: Sequence[str] = ()) -> tuple[Tables, list[InputError]]:
    """The lists of a label in the folder or else beside it, and what is wrong with files that may be meant as one."""
    tables, unreadable = {}, []
    for file in sorted(folder.glob("[!.~]*")):
        if file.suffix.lower() in _WORKBOOKS:
            unreadable.append(InputError(f"{file}: a workbook cannot be read; save it beside the photos as CSV UTF-8"))
        elif file.suffix.lower() in (".csv", ".tsv") or re.fullmatch(rf"({label}|label)s?\.txt", file.name.lower()):
            try:
                tables[file] = _read(file, label)
            except NoHeaderError as error:
                unreadable.append(error)
    if all(rows is None for rows in tables.values()):
        names = (*beside, f"{folder.name}.csv", f"{label}s.csv")
        tables = {file: _read(file, label) for name in names if (file := folder.parent / name).is_file()}
    return {file: rows for file, rows in tables.items() if rows is not None}, unreadable


def _read(table: Path, label: str) -> list[Row] | None:
    """None for a list of another label."""
    try:
        text = table.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{table}: not UTF-8 text; save it as CSV UTF-8") from error
    lines = io.StringIO(text).readlines()
    for delimiter in ",;\t|":
        for number, line in enumerate(lines[:_TITLE_LINES], 1):
            header = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]
            columns = _columns(header)
            if columns.keys() >= {"file", label}:
                rows = _cells(table, lines, number, delimiter)
                return [
                    _row(table, at, cells, columns, len(header)) for at, cells in rows if _columns(cells) != columns
                ]
            if "file" in columns and columns.keys() & _LABELS and not table.stem.lower().startswith(label):
                return None
    raise NoHeaderError(
        f"{table}: no header row with the columns 'file' and {label!r}; add one, or move this file away"
    )


def _cells(table: Path, lines: list[str], done: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The number and the cells of each line after the first `done` that is not empty."""
    # Strict, or an unclosed quote would swallow the rest of the file.
    reader, last = csv.reader(lines[done:], delimiter=delimiter, skipinitialspace=True, strict=True), done
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield last + 1, cells
            last = done + reader.line_num
    except csv.Error as error:
        raise InputError(f"{table}, line {last + 1}: {error}; look for a stray quotation mark") from error


def _columns(header: list[str]) -> dict[str, int]:
    titles = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    found = {column: [titles.index(name) for name in names if name in titles] for column, names in _COLUMNS.items()}
    return {column: places[0] for column, places in found.items() if places}


def _row(table: Path, line: int, cells: list[str], columns: dict[str, int], width: int) -> Row:
    if any(cells[width:]):
        raise InputError(f"{table}, line {line}: more cells than the header has; quote any that holds a separator")
    named = {column: cells[place] for column, place in columns.items() if place < len(cells)}
    return Row(table, line, dict.fromkeys(_COLUMNS, "") | named)


def matched(tables: Tables, photos: Sequence[Path], label: str) -> dict[Path, list[Row]]:
    """Each photo's rows in which the label is filled in. There is at least one such photo."""
    first = next(iter(tables))
    folder, spellings = first.parent, defaultdict(set)
    for photo in photos:
        relative = photo.relative_to(folder)
        for spelling in (relative, folder.name / relative, relative.with_suffix(""), photo.name, photo.stem):
            spellings[_plain(str(spelling))].add(photo)
        if photo.stem.isdecimal():  # A spreadsheet strips leading zeros.
            spellings[str(int(photo.stem))].add(photo)

    rows: dict[Path, list[Row]] = {}
    for table, its_rows in tables.items():
        absent: list[str] = []
        for row in its_rows:
            name = _plain(file := row.cells["file"])
            if name not in spellings and re.match(r"/|\w:/", name):  # A whole path, from another machine perhaps.
                tails = (name.split("/", cut)[-1] for cut in range(name.count("/") + 1))
                name = next((tail for tail in tails if tail in spellings), name)
            matches = spellings.get(name, set())
            if len(matches) > 1:
                raise InputError(f"{row}: several photos match {file!r}; give its whole path")
            if not matches:
                absent.append(file)
            elif row.cells[label]:
                rows.setdefault(min(matches), []).append(row)
        report(f"{table}: left out rows whose photos are not here", absent)
    if not rows:
        raise InputError(f"{first}: no row gives both the {label} and the name of a photo in this folder")
    return rows


def _plain(name: str) -> str:
    """As Windows and macOS compare names."""
    return unicodedata.normalize("NFKC", name).casefold().replace("\\", "/").removeprefix("./")


def report(what: str, names: list[str]) -> None:
    if names:
        print(f"{what}: {len(names):,}, such as {names[0]!r}", file=sys.stderr)
