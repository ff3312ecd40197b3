"""What a result keeps of its photo's metadata, and the mark by which a result is known.

Only what is listed here is kept. So the GPS position is dropped, and every thumbnail, which would show what was erased.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree

from PIL import Image
from PIL.ExifTags import IFD, Base

MARK = "tf-faces: edited by a model"
_MAIN_TAGS = Base.ImageDescription, Base.Artist, Base.Copyright, Base.DateTime, Base.Make, Base.Model
_DATES = Base.DateTimeOriginal, Base.DateTimeDigitized, Base.OffsetTimeOriginal
# Where other programs put the same things: XMP's names, a PNG's, and Windows's tags.
_OTHER_PLACES = {
    Base.ImageDescription: ("description", "Description", Base.XPTitle),
    Base.Artist: ("creator", "Author", Base.XPAuthor),
    Base.Copyright: ("rights", "Copyright", None),
}
_CENTIMETRES = 3
_FINE_STEPS = 1109  # The sum of a JPEG's quantisation steps for light, at quality 85.


@dataclass(frozen=True)
class Metadata:
    """`texts` are by EXIF tag. `jpeg` has the options that save a JPEG as it was saved."""

    texts: Mapping[int, bytes] = field(default_factory=dict)
    dpi: tuple[float, float] | None = None
    jpeg: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, exif: Image.Exif, info: Mapping[Any, Any]) -> Self:
        """From a picture's EXIF tags and Pillow's `info`. A value of the wrong type is left out."""
        found = {tag: exif.get(tag) or exif.get_ifd(IFD.Exif).get(tag) for tag in (*_MAIN_TAGS, *_DATES)}
        # Pillow reads these as Latin-1, whatever they are.
        texts = {int(tag): text.encode("latin-1", "replace") for tag, text in found.items() if isinstance(text, str)}
        for tag, (xmp_name, png_name, windows_tag) in _OTHER_PLACES.items():
            windows = bytes(exif.get(windows_tag or -1, b"")).decode("utf-16-le", "ignore").rstrip("\0")
            other = _in_xmp(info.get("xmp"), xmp_name) or info.get(png_name) or windows
            if isinstance(other, str) and other and not texts.get(tag, b"").strip():
                texts[tag] = other.encode()
        return cls(texts, _dpi(exif, info))

    def scaled(self, factor: float) -> Self:
        """For a picture with `factor` times as many pixels a side, so that it prints at the same size."""
        return replace(self, dpi=self.dpi and (self.dpi[0] * factor, self.dpi[1] * factor))

    def finer(self) -> Self:
        """For a restored picture, which a coarse JPEG's own settings would spoil again."""
        if not self.jpeg:
            return self
        scale = min(1, _FINE_STEPS / sum(self.jpeg["qtables"][0]))
        tables = [[max(1, round(step * scale)) for step in table] for table in self.jpeg["qtables"]]
        return replace(self, jpeg={**self.jpeg, "qtables": tables})

    def tags(self, mark: str) -> dict[int, bytes | str]:
        """As Pillow takes them. It would drop the accents of any text that it had to encode."""
        dates = {tag: text.decode("latin-1") for tag, text in self.texts.items() if tag in _DATES}
        return {**self.texts, **dates, Base.Software: mark}

    def exif(self, mark: str) -> Image.Exif:
        exif = Image.Exif()
        exif.update(self.tags(mark))
        if dates := {tag: exif.pop(tag) for tag in _DATES if tag in exif}:
            exif[IFD.Exif] = dates
        if self.dpi:
            exif.update({Base.XResolution: self.dpi[0], Base.YResolution: self.dpi[1], Base.ResolutionUnit: 2})
        return exif


def tiff_tags(path: Path) -> Image.Exif:
    """A TIFF's first tags, which Pillow gives in no other way if it cannot decode the pixels. Other files have none."""
    tags = Image.Exif()
    with path.open("rb") as file:
        if file.read(4) in (b"II*\0", b"MM\0*"):
            file.seek(0)
            tags.load_from_fp(file)
            tags.update(dict(tags))  # Each is read when first asked for, so ask while the file is open.
            tags.get_ifd(IFD.Exif)
    return tags


def mark_of(path: Path) -> str:
    """The mark in a file, or "" if it is no result of ours."""
    with suppress(Exception):  # Whatever cannot be read is someone else's.
        if not (mark := tiff_tags(path).get(Base.Software)):
            with Image.open(path) as image:
                mark = image.info["comment"].decode() if image.format == "GIF" else image.getexif()[Base.Software]
        return mark if mark.startswith(MARK) else ""
    return ""


def _dpi(exif: Image.Exif, info: Mapping[Any, Any]) -> tuple[float, float] | None:
    unit = exif.get(Base.ResolutionUnit)
    tagged = exif.get(Base.XResolution), exif.get(Base.YResolution)
    for pair, factor in ((tagged, {1: 0, _CENTIMETRES: 2.54}.get(unit or 0, 1)), (info.get("dpi", ()), 1)):
        lengths = [factor * float(each) for each in pair if isinstance(each, Real)]
        if len(lengths) == 2 and all(math.isfinite(each) and 1 < each < 10_000 for each in lengths):
            return lengths[0], lengths[1]
    return None


def _in_xmp(xmp: Any, name: str) -> str | None:
    with suppress(ElementTree.ParseError, TypeError, AttributeError, ValueError):
        return ElementTree.fromstring(xmp.rstrip(b"\0")).findtext(f".//{{*}}{name}//{{*}}li")
    return None
