"""A dataset's faces, each with its traits and, if it has them, its own captions and an artist's sketch."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tf_faces.datasets import cache, celeba, tables
from tf_faces.datasets.readers import Example, checked_folder, list_examples
from tf_faces.datasets.sketch_pairs import list_pairs, photo_folder
from tf_faces.errors import InputError
from tf_faces.photos import crop, io
from tf_faces.sketch2face import scans
from tf_faces.sketch2face.colour_cache import measure_crops
from tf_faces.sketch2face.colours import Colouring
from tf_faces.sketch2face.traits import Traits, celeba_labels, traits_of
from tf_faces.sketch2face.words import MAX_WORDS, words_in
from tf_faces.storage.files import PathLike, replacing

_PLACEHOLDER = re.compile(r"\W*(n/?a|#\S+)?\W*", re.IGNORECASE)  # A dash, or a formula's error.


@dataclass(frozen=True, slots=True)
class Portrait:
    """`sketch` is a cached file that shows what the crop does, and `drawing` the file that it came from."""

    crop: cache.Crop
    look: Colouring
    traits: Traits
    captions: tuple[str, ...] = ()
    drawing: Path | None = None
    sketch: Path | None = None


def load_portraits(path: PathLike, split: str, limit: int | None = None) -> list[Portrait]:
    folder = checked_folder(path, split)
    listed = list_pairs(folder, split)
    pairs = {pair.photo: pair for pair in listed or ()}
    examples = list_examples(path, split) if listed is None else [Example(photo) for photo in pairs]
    captions = {} if celeba.find_root(folder) else _captions(folder)
    faces, portraits = cache.found_faces(examples, path, split, limit), []
    for face, look in zip(faces, measure_crops(faces), strict=True):
        photo, attributes = face.example.path, face.example.attributes
        pair = pairs.get(photo)
        traits = traits_of(look, celeba_labels(attributes) if attributes else pair.labels if pair else ())
        drawn = (pair.sketch, _cropped(pair.sketch, face)) if pair else ()
        portraits.append(Portrait(face, look, traits, captions.get(photo, ()), *drawn))
    return portraits


def _captions(folder: Path) -> dict[Path, tuple[str, ...]]:
    lists, unreadable = tables.find(folder, "caption")
    if (inner := photo_folder(folder)) != folder and not lists and not unreadable:
        return _captions(inner)
    if not lists:
        if unreadable:  # Never make up captions that the user has tried to give.
            raise unreadable[0]
        return {}
    photos = io.list_photos(inner)
    filled = {
        file: [row for row in rows if not _PLACEHOLDER.fullmatch(row.cells["caption"])] for file, rows in lists.items()
    }
    rows = tables.matched(filled, photos, "caption")
    every = [row for its_rows in rows.values() for row in its_rows]
    for row, words in zip(every, words_in([row.cells["caption"] for row in every]), strict=True):
        if len(words) > MAX_WORDS:
            raise InputError(f"{row}: the caption has {len(words):,} words; shorten it to {MAX_WORDS}")
    tables.report(f"{folder}: generating captions for photos with none", [p.name for p in photos if p not in rows])
    return {photo: tuple(row.cells["caption"] for row in its_rows) for photo, its_rows in rows.items()}


def fingerprint(portraits: Sequence[Portrait]) -> str:
    digest = hashlib.sha256(cache.fingerprint([portrait.crop for portrait in portraits]).encode())
    for portrait in portraits:
        digest.update(f"{portrait.captions} {portrait.drawing and portrait.drawing.stat().st_size}\n".encode())
    return digest.hexdigest()[:16]


def _cropped(drawing: Path, face: cache.Crop) -> Path:
    file = Path(f"{face.stem}.sketch-{cache.file_key(drawing)}.png")
    if not file.exists():
        white = scans.whitened(scans.dark_on_light(io.read(drawing)))
        height, width = io.read(face.example.path).pixels.shape[:2]
        zoom = white.shape[1] / width
        if abs(white.shape[0] / height / zoom - 1) > 0.02:
            raise InputError(f"{drawing}: not of the shape of its photo; crop both so that they lie on one another")
        square = face.square.scaled(zoom)
        region = np.full((square.side,) * 2, 255, np.uint8)
        in_picture, in_square = square.overlap(white)
        region[in_square] = white[in_picture]
        with replacing(file) as scratch:
            Image.fromarray(crop.resize(region, *(cache.WIDE * (1 + face.large),) * 2)).save(scratch)
    return file
