"""The crop cache: each photo's largest face, found once and kept on disk.

A crop is a small JPEG, so that tf.data can read any example directly. An SQLite index says what became of each
photo. A row is committed only after its files are whole, so a killed run loses one batch at most.
"""

import hashlib
import json
import os
import sqlite3
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from tf_faces.datasets.cache_folder import private_cache_folder
from tf_faces.datasets.readers import Example, list_examples
from tf_faces.errors import InputError, NoFaceError
from tf_faces.photos import crop, io
from tf_faces.photos.detect import Face, detect, turns_to_upright
from tf_faces.storage.files import PathLike, replacing

FRAME = 128
WIDE = 192  # A crop holds the frame and room round it, for shifts, tilts and looser framing.
NO_FACE, UNREADABLE = "no face", "unreadable"

_BATCH_PHOTOS, _BATCH_PIXELS = 64, 4_000_000
_SHARE_OF_A_PORTRAIT = 0.33


@dataclass(frozen=True, slots=True)
class Crop:
    """A cached face. `square` is the region of the photo that it shows. `large` says that a double-size copy exists."""

    example: Example
    stem: str
    square: crop.Square
    large: bool
    packed_landmarks: bytes  # A quarter of the memory of an array.

    @property
    def landmarks(self) -> np.ndarray:
        """A `Face`'s five, as shares of the crop's side."""
        return np.frombuffer(self.packed_landmarks, np.float32).reshape(5, 2)

    @property
    def file(self) -> str:
        return self.stem + ".jpg"

    @property
    def large_file(self) -> str:
        return self.stem + ".large.jpg"


@dataclass(frozen=True)
class Crops:
    """The faces found, and the reason for each photo left out."""

    faces: list[Crop]
    skipped: dict[Path, str]


def fingerprint(faces: Sequence[Crop]) -> str:
    """Changes when a photo is added, removed, changed or relabelled, but not when the folder is moved or copied."""
    digest = hashlib.sha256()
    for face in faces:
        path = face.example.path
        digest.update(os.fsencode(f"{path.name} {path.stat().st_size} ") + (face.example.attributes or b""))
        if face.example.age:
            digest.update(f"{face.example.age} {face.example.kind}".encode())
    return digest.hexdigest()[:16]


def load_faces(path: PathLike, split: str, partition: str = "official", limit: int | None = None) -> list[Crop]:
    """The faces of one split of a dataset. There is at least one."""
    return found_faces(list_examples(path, split, partition), path, split, limit)


def found_faces(examples: Sequence[Example], path: PathLike, split: str, limit: int | None) -> list[Crop]:
    """`load_faces` for a split that is listed already."""
    faces = crop_faces(examples, limit).faces
    if not faces:
        problem = f"no face was found in the {len(examples):,} photos" if examples else "there are no photos"
        raise NoFaceError(f"{path}: {problem} of the {split!r} split; add photos, or choose the split 'all'")
    return faces


def crop_faces(examples: Sequence[Example], limit: int | None = None) -> Crops:
    """The examples' faces, or the first `limit` of them, cropping those that are new or have changed."""
    if limit is not None and limit < 1:
        raise InputError(f"limit must be at least 1, got {limit}")
    folder = private_cache_folder()
    crops, done = Crops([], {}), 0
    with closing(sqlite3.connect(folder / "index.sqlite", timeout=600)) as database:
        index = _Index(folder, database)
        while wanted := examples[done : None if limit is None else done + limit - len(crops.faces)]:
            done += len(wanted)
            outcomes = {example.path: index.find(example) for example in wanted}
            pending = [example for example in wanted if outcomes[example.path] is None]
            progress = tqdm(pending, "Cropping faces", unit=" photos", disable=not pending, delay=0.5)
            for batch in _read_in_batches(progress, outcomes):
                faces = _largest_faces([pixels for _, _, pixels in batch])
                with database:
                    for (example, key, pixels), face in zip(batch, faces, strict=True):
                        outcomes[example.path] = index.add(example, key, pixels, face)
            for path, outcome in outcomes.items():
                if isinstance(outcome, Crop):
                    crops.faces.append(outcome)
                else:
                    crops.skipped[path] = str(outcome)
    _report(crops, folder)
    return crops


def file_key(path: Path) -> str:
    status = path.stat()
    return hashlib.sha256(os.fsencode(path) + f" {status.st_size} {status.st_mtime_ns}".encode()).hexdigest()[:32]


class _Index:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self.database = folder, database
        database.execute("CREATE TABLE IF NOT EXISTS photos (path BLOB PRIMARY KEY, key TEXT, face TEXT)")

    def _row(self, example: Example) -> tuple[str | None, str]:
        query = "SELECT key, face FROM photos WHERE path = ?"
        return self.database.execute(query, (os.fsencode(example.path),)).fetchone() or (None, "null")

    def _outcome(self, example: Example, key: str, record: dict | None) -> Crop | str:
        if record is None:
            return NO_FACE
        square, landmarks = crop.Square(*record["square"]), np.array(record["landmarks"], np.float32).tobytes()
        return Crop(example, f"{self.folder}/{key[:2]}/{key}", square, record["large"], landmarks)

    def find(self, example: Example) -> Crop | str | None:
        """What became of this photo as it is now, or None if it has yet to be cropped."""
        key, record = self._row(example)
        if key is None or not example.path.exists() or key != file_key(example.path):
            return None
        outcome = self._outcome(example, key, json.loads(record))
        return None if isinstance(outcome, Crop) and not Path(outcome.file).exists() else outcome

    def add(self, example: Example, key: str, pixels: np.ndarray, face: Face | None) -> Crop | str:
        if (old_key := self._row(example)[0]) not in (None, key):  # Another worker may be using the same key's files.
            for stale in (self.folder / str(old_key)[:2]).glob(f"{old_key}.*"):
                stale.unlink(missing_ok=True)
        record = None
        if face is not None:
            square = face.frame(WIDE / FRAME)
            landmarks = (face.landmarks - square[:2]) / square.side
            record = {"square": square, "large": square.side >= 2 * WIDE, "landmarks": landmarks.round(4).tolist()}
        outcome = self._outcome(example, key, record)
        if isinstance(outcome, Crop):
            region = crop.cut(pixels, outcome.square)
            if outcome.large:
                _save(region, 2 * WIDE, outcome.large_file)
            _save(region, WIDE, outcome.file)
        row = (os.fsencode(example.path), key, json.dumps(record))
        self.database.execute("INSERT OR REPLACE INTO photos VALUES (?, ?, ?)", row)
        return outcome


def _save(region: np.ndarray, side: int, file: str) -> None:
    with replacing(Path(file)) as scratch:
        image = Image.fromarray(region).resize((side, side), Image.Resampling.LANCZOS, reducing_gap=3)
        image.save(scratch, quality=98, subsampling=0)


def _read_in_batches(
    examples: Iterator[Example], outcomes: dict[Path, Crop | str | None]
) -> Iterator[list[tuple[Example, str, np.ndarray]]]:
    """Failures go to `outcomes` and not to the index, so that a passing fault is tried again next time."""
    batch = []
    for example in examples:
        try:
            batch.append((example, file_key(example.path), io.read(example.path).pixels))
        except (InputError, OSError) as error:
            outcomes[example.path] = f"{UNREADABLE}: {str(error).removeprefix(f'{example.path}: ')}"
        if len(batch) == _BATCH_PHOTOS or sum(pixels.size for _, _, pixels in batch) > 3 * _BATCH_PIXELS:
            yield batch
            batch = []
    if batch:
        yield batch


def _largest_faces(photos: list[np.ndarray]) -> list[Face | None]:
    # Looking for small faces takes most of the time, so do it only where there is no large one.
    found = detect(photos, min_share=_SHARE_OF_A_PORTRAIT)
    found = [faces or detect([photo])[0] for faces, photo in zip(found, photos, strict=True)]
    # MTCNN may see an upright face in a photo that lies on its side, which would then be trained on.
    return [
        faces[0] if faces and not turns_to_upright(photo, faces, 0.7 * faces[0].size) else None
        for faces, photo in zip(found, photos, strict=True)
    ]


def _report(crops: Crops, folder: Path) -> None:
    if not crops.skipped:
        return
    text = "".join(f"{path}\t{reason}\n" for path, reason in crops.skipped.items()).encode(errors="surrogateescape")
    listing = folder / "skipped" / f"{hashlib.sha256(text).hexdigest()[:12]}.txt"
    with replacing(listing) as scratch:
        scratch.write_bytes(text)
    counts = Counter(reason.partition(":")[0] for reason in crops.skipped.values())
    print(
        f"Found {len(crops.faces):,} faces. Left out {counts[NO_FACE]:,} with no face and "
        f"{counts[UNREADABLE]:,} unreadable, listed in {listing}",
        file=sys.stderr,
    )
