"""Recognising a dataset, and listing the photos of one split."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from tf_faces.datasets import celeba, celeba_hq
from tf_faces.errors import InputError
from tf_faces.photos.io import list_photos
from tf_faces.storage.files import PathLike

SPLITS = ("train", "validation", "test", "all")
PARTITIONS = ("official", "paper")


@dataclass(frozen=True, slots=True)
class Example:
    """A photo, and what labels it has."""

    path: Path
    attributes: bytes | None = None  # A 0 or 1 for each of `celeba.ATTRIBUTES`.
    age: tuple[float, float] | None = None  # The least and the greatest that it may be.
    kind: str = ""  # Shared by photos that are alike but for age: in dataset, sex and race, say.


def checked_folder(path: PathLike, split: str) -> Path:
    if split not in SPLITS:
        raise InputError(f"no split named {split!r}; choose from {', '.join(SPLITS)}")
    if not Path(path).is_dir():
        raise InputError(f"{path}: no such folder")
    return Path(path).resolve()


def list_examples(path: PathLike, split: str = "train", partition: str = "official") -> list[Example]:
    """One split of CelebA, of CelebA-HQ or of a plain folder. It may be empty."""
    folder = checked_folder(path, split)
    if partition not in PARTITIONS:
        raise InputError(f"no partition named {partition!r}; choose from {', '.join(PARTITIONS)}")
    if root := celeba.find_root(folder):
        return [Example(*labelled) for labelled in celeba.read(root, folder, split, partition)]
    if partition != "official":
        raise InputError(f"{path}: only CelebA has the {partition!r} partition, and this is a plain folder")
    mapping = folder / celeba_hq.MAPPING
    if (folder / celeba_hq.IMAGES).is_dir():  # The label maps beside it are no photos.
        folder /= celeba_hq.IMAGES
    photos = list_photos(folder)
    if not photos:
        raise InputError(f"{path}: no photos in this folder; if it holds an archive, unpack that first")
    chosen = celeba_hq.in_split(photos, mapping, split) if mapping.exists() else split_by_name(photos, folder, split)
    return [Example(photo) for photo in chosen]


def split_by_name(photos: list[Path], folder: Path, split: str) -> list[Path]:
    """Split 90/5/5 by a hash of each name, so that adding photos or moving the folder moves none across."""
    depth = len(folder.parts)
    hashes = {
        photo: hashlib.sha256("/".join(photo.parts[depth:]).encode(errors="surrogateescape")).digest()
        for photo in photos
    }
    return split_by_hash(hashes, split)


def split_by_hash(hashes: dict[Path, bytes], split: str) -> list[Path]:
    photos = list(hashes)
    sides = {
        photo: {0: "validation", 1: "test"}.get(int.from_bytes(digest) % 20, "train")
        for photo, digest in hashes.items()
    }
    for side in ("train", "validation", "test"):  # A handful of photos still fills every split.
        fullest = max(SPLITS, key=list(sides.values()).count)
        spare = [photo for photo in photos if sides[photo] == fullest]
        if side not in sides.values() and len(spare) > (side != "train"):
            sides[min(spare, key=hashes.__getitem__)] = side
    return [photo for photo in photos if split in ("all", sides[photo])]
