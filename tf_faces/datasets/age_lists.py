"""The age, sex and race in a row of a list."""

import re

from tf_faces.datasets.tables import Row
from tf_faces.errors import InputError

OLDEST = 120
_OPEN_BAND_YEARS = 15
_SEXES = {"f": "female", "w": "female", "woman": "female", "m": "male", "man": "male"}
_NUMBER = r"(\d{1,3}(?:[.,]\d+)?)"
_AGE = re.compile(rf"(more than|over|>=?)? ?{_NUMBER}(?: ?(?:[-–—]|to) ?{_NUMBER})? ?(\+)? ?(?:y|yo|yrs?|years?)?")
_MONTH = r"(?!months?|weeks?|days?)[^\W\d]{3,}\.?"
_DATE = re.compile(
    rf"\d+([-/.])\d+\1\d+.*|\d+/\d+|0\d[-.]\d\d\.?|"
    rf"\d+[-/. ]+{_MONTH}([-/. ]+\d+)?|{_MONTH}[-/. ]+\d+|\d{{5}}|.*\d ?[月월].*"
)


def age_in(row: Row) -> tuple[float, float]:
    try:
        return parse_age(row.cells["age"])
    except ValueError as error:
        raise InputError(f"{row}: {error}") from error


def kind_in(row: Row) -> str:
    sex, race = (row.cells[column].casefold() for column in ("sex", "race"))
    return f"{_SEXES.get(sex, sex)} {race}".strip()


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
