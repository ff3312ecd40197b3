"""A CSV of file names and ages, as FairFace ships it or a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tf_faces.errors import InputError

OLDEST = 120
_OPEN_BAND_YEARS = 15
_TITLE_LINES = 50
_SEXES = {"f": "female", "w": "female", "woman": "female", "m": "male", "man": "male"}
_COLUMNS = {
    "file": ("file", "filename", "path", "filepath", "image", "imagename", "imageid", "photo", "picture", "name"),
    "age": ("age", "ages", "ageyears", "ageinyears", "agegroup", "ageband", "agerange", "years"),
    "sex": ("sex", "gender"),
    "race": ("race", "ethnicity"),
}
_NUMBER = r"(\d{1,3}(?:[.,]\d+)?)"
_AGE = re.compile(rf"(more than|over|>=?)? ?{_NUMBER}(?: ?(?:[-–—]|to) ?{_NUMBER})? ?(\+)? ?(?:y|yo|yrs?|years?)?")
_MONTH = r"(?!months?|weeks?|days?)[^\W\d]{3,}\.?"
_DATE = re.compile(
    rf"\d+([-/.])\d+\1\d+.*|\d+/\d+|0\d[-.]\d\d\.?|"
    rf"\d+[-/. ]+{_MONTH}([-/. ]+\d+)?|{_MONTH}[-/. ]+\d+|\d{{5}}|.*\d ?[月월].*"
)


class NoHeaderError(InputError):
    """The file may be a list of something else."""


class Row(NamedTuple):
    """`age` is the least and the greatest that it may be, or None for an empty cell."""

    line: int
    file: str
    age: tuple[float, float] | None
    kind: str


def read(table: Path) -> list[Row]:
    try:
        text = table.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{table}: not UTF-8 text; save it as CSV UTF-8") from error
    lines = io.StringIO(text).readlines()
    for delimiter in ",;\t|":
        for number, line in enumerate(lines[:_TITLE_LINES], 1):
            header = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]
            columns = _columns(header)
            if columns.keys() >= {"file", "age"}:
                rows = _cells(table, lines, number, delimiter)
                return [
                    _row(table, at, cells, columns, len(header)) for at, cells in rows if _columns(cells) != columns
                ]
    raise NoHeaderError(f"{table}: no header row with the columns 'file' and 'age'; add one, or move this file away")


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
    named = {column: cells[place] if place < len(cells) else "" for column, place in columns.items()}
    try:
        age = parse_age(named["age"]) if named["age"] else None
    except ValueError as error:
        raise InputError(f"{table}, line {line}: {error}") from error
    sex, race = (named.get(column, "").casefold() for column in ("sex", "race"))
    return Row(line, named["file"], age, f"{_SEXES.get(sex, sex)} {race}".strip())


def parse_age(text: str) -> tuple[float, float]:
    """The least and the greatest age that `34`, `2.5`, `20-29`, `70+` or `more than 70` stands for."""
    if match := _AGE.fullmatch(" ".join(text.casefold().split())):
        over, low, high, plus = match.groups()
        least, greatest = (float(number.replace(",", ".")) for number in (low, high or low))
        if least <= greatest <= OLDEST and not re.fullmatch(r"0\d\.\d\d", text):  # 03.09 is a date.
            return least, min(OLDEST, greatest + _OPEN_BAND_YEARS * bool(over or plus))
    if _DATE.fullmatch(text):
        raise ValueError(
            f"the age {text!r} looks like a date, which is what a spreadsheet makes of a band such as 3-9; "
            "use the original file, or format the column as text and type the band again"
        )
    raise ValueError(f"the age {text!r} is not a number of years from 0 to {OLDEST}, or a band such as 20-29 or 70+")
