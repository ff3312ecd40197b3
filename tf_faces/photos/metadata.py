"""What a result keeps of its photo's metadata, and the mark by which a result is known.

Only what is listed here is kept. So the GPS position is dropped, and every thumbnail, which would show what was erased.
"""

import math
import re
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
_LONGEST_MARK = 100
_MAIN_TAGS = Base.ImageDescription, Base.Artist, Base.Copyright, Base.DateTime, Base.Make, Base.Model
_DATES = Base.DateTimeOriginal, Base.DateTimeDigitized, Base.OffsetTimeOriginal
# Where other programs put the same things: XMP's names, a PNG's, Windows's tags, and IPTC's numbers.
_OTHER_PLACES = {
    Base.ImageDescription: ("description", "Description", Base.XPTitle, (2, 120)),
    Base.Artist: ("creator", "Author", Base.XPAuthor, (2, 80)),
    Base.Copyright: ("rights", "Copyright", None, (2, 116)),
}
_DATE_TAKEN = "DateTimeOriginal", "DateCreated"  # In XMP.
_TIFF_STARTS = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_CENTIMETRES = 3
_FINE_STEPS = 1109  # The sum of a JPEG's quantisation steps for light, at quality 85.


@dataclass(frozen=True)
class Metadata:
    """`texts` are by EXIF tag. `jpeg` has the options that save a JPEG as it was saved."""

    texts: Mapping[int, bytes] = field(default_factory=dict)
    dpi: tuple[float, float] | None = None
    jpeg: Mapping[str, Any] = field(default_factory=dict)
    is_lossy_webp: bool = False

    @classmethod
    def of(cls, exif: Image.Exif, info: Mapping[Any, Any]) -> Self:
        """From a picture's EXIF tags and Pillow's `info`. A value of the wrong type is left out."""
        found = {tag: exif.get(tag) or exif.get_ifd(IFD.Exif).get(tag) for tag in (*_MAIN_TAGS, *_DATES)}
        # Pillow reads these as Latin-1, whatever they are.
        texts = {int(tag): text.encode("latin-1", "replace") for tag, text in found.items() if isinstance(text, str)}
        for tag, (xmp_name, png_name, windows_tag, iptc_key) in _OTHER_PLACES.items():
            windows = bytes(exif.get(windows_tag or -1, b"")).decode("utf-16-le", "ignore").rstrip("\0")
            other = _in_xmp(info.get("xmp"), xmp_name) or info.get(png_name) or windows or info.get(iptc_key)
            other = other or (tag == Base.ImageDescription and info.get("jpeg comment"))
            if isinstance(other, str | bytes) and other and not texts.get(tag, b"").strip():
                texts[tag] = other.encode() if isinstance(other, str) else other
        if taken := _date_taken(info):
            texts.setdefault(Base.DateTimeOriginal, taken.encode())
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
        if file.read(4) in _TIFF_STARTS:
            import tifffile

            with tifffile.TiffFile(path) as tiff:
                tags.bigtiff, tags.endian = tiff.is_bigtiff, tiff.byteorder
                tags.load_from_fp(file, tiff.pages.first.offset)
            tags.update(dict(tags))  # Each is read when first asked for, so ask while the file is open.
            tags.get_ifd(IFD.Exif)
    return tags


def mark_of(path: Path) -> str:
    """The mark in a file, or "" if it is no result of ours."""
    with suppress(Exception):  # Whatever cannot be read is someone else's.
        if not (mark := tiff_tags(path).get(Base.Software)):
            with Image.open(path) as image:
                if image.format == "BMP":  # It has no tags, so the mark follows its pixels.
                    mark = path.read_bytes()[-_LONGEST_MARK:].rpartition(b"\0")[2].decode()
                else:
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
    """A property may be a list, an element or an attribute."""
    with suppress(ElementTree.ParseError, TypeError, AttributeError, ValueError):
        root = ElementTree.fromstring(xmp.rstrip(b"\0"))
        attributes = {key.rpartition("}")[2]: text for each in root.iter() for key, text in each.items()}
        texts = (root.findtext(f".//{{*}}{name}{below}", "").strip() for below in ("//{*}li", ""))
        return next(filter(None, texts), attributes.get(name))
    return None


def _date_taken(info: Mapping[Any, Any]) -> str | None:
    """From XMP or IPTC, in EXIF's form. A scan may have only its year."""
    found = [*(_in_xmp(info.get("xmp"), name) for name in _DATE_TAKEN), info.get((2, 55))]
    digits = re.sub(r"\D", "", str(next(filter(None, found), "")).partition("+")[0])[:14]
    if len(digits) < 4:
        return None
    digits += "00000101000000"[len(digits) :]
    return f"{digits[:4]}:{digits[4:6]}:{digits[6:8]} {digits[8:10]}:{digits[10:12]}:{digits[12:]}"
