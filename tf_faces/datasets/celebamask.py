"""CelebAMask-HQ: the official download, or `images/N.jpg` beside `labels/N.png`."""

from pathlib import Path

import numpy as np
from PIL import Image

from tf_faces.datasets import celeba_hq
from tf_faces.datasets.readers import Example, list_examples
from tf_faces.errors import InputError
from tf_faces.storage.files import PathLike

# Left and right are one class, so that a mirrored face keeps its labels.
CLASSES = (
    "background", "skin", "nose", "glasses", "eyes", "brows", "ears", "mouth", "lips", "hair", "hat", "neck", "cloth",
)  # fmt: skip

# The dataset's own parts in the order of their numbers, which is also the order in which they cover each other.
_PARTS = {
    "background": "background", "skin": "skin", "nose": "nose", "eye_g": "glasses", "l_eye": "eyes", "r_eye": "eyes",
    "l_brow": "brows", "r_brow": "brows", "l_ear": "ears", "r_ear": "ears", "mouth": "mouth", "u_lip": "lips",
    "l_lip": "lips", "hair": "hair", "hat": "hat", "ear_r": "ears", "neck_l": "neck", "neck": "neck", "cloth": "cloth",
}  # fmt: skip
_CLASS_OF_PART = np.array([CLASSES.index(name) for name in _PARTS.values()], np.uint8)
_LAYOUTS = {celeba_hq.IMAGES: "CelebAMask-HQ-mask-anno", "images": "labels"}


def list_photos(path: PathLike, split: str) -> list[Example]:
    for images, labels in _LAYOUTS.items():
        if Path(path, images).is_dir() and Path(path, labels).is_dir():
            # The official download is split by the mapping file in its top folder.
            return list_examples(Path(path) if images == celeba_hq.IMAGES else Path(path, images), split)
    raise InputError(f"{path}: not CelebAMask-HQ; expected CelebA-HQ-img beside CelebAMask-HQ-mask-anno")


def read_labels(photo: Path) -> np.ndarray:
    """A photo's map of `CLASSES`, at the labels' own size."""
    folder = photo.parent.with_name(_LAYOUTS[photo.parent.name])
    if folder.name == "labels":
        return _CLASS_OF_PART[np.asarray(Image.open(folder / f"{photo.stem}.png"))]
    number = int(photo.stem)
    labels = np.zeros((512, 512), np.uint8)
    for part, label in zip(_PARTS, _CLASS_OF_PART, strict=True):
        mask = folder / str(number // 2000) / f"{number:05d}_{part}.png"
        if mask.exists():
            labels[np.asarray(Image.open(mask).convert("L")) > 127] = label
    return labels
