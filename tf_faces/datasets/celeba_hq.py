"""CelebA-HQ, as CelebAMask-HQ's download lays it out."""

from bisect import bisect
from pathlib import Path

from tf_faces.datasets.celeba import check_listed, rows
from tf_faces.errors import InputError

IMAGES, MAPPING = "CelebA-HQ-img", "CelebA-HQ-to-CelebA-mapping.txt"
_ENDS = (162_770, 182_637)  # CelebA's official partition is three runs of photos.


def in_split(photos: list[Path], mapping: Path, split: str) -> list[Path]:
    """Each photo is on the side of the CelebA photo that it was made from, so that neither leaks into the other."""
    named, sides = {photo.stem: photo for photo in photos}, {}
    for number, name, values in rows(mapping):
        if name in named:
            if not values[0].isdecimal():
                raise InputError(f"{mapping}, line {number}: expected a photo's number and then its number in CelebA")
            sides[name] = ("train", "validation", "test")[bisect(_ENDS, int(values[0]))]
    check_listed(mapping, sides, named)
    return [photo for photo in photos if split in ("all", sides[photo.stem])]
