"""The measured colours of cached crops."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from tf_faces.datasets.cache import Crop
from tf_faces.datasets.cache_folder import cache_folder
from tf_faces.priors import parser
from tf_faces.sketch2face.colours import Colouring, measure


def measure_crops(faces: Sequence[Crop]) -> list[Colouring]:
    """Each crop is parsed and measured once, and the result is kept in the cache."""
    maps, names = parser.label(faces), [Path(face.stem).name for face in faces]
    with closing(sqlite3.connect(cache_folder() / "looks-1.sqlite", timeout=600)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS looks (name TEXT PRIMARY KEY, look BLOB)")
        known = dict(database.execute("SELECT name, look FROM looks"))
        pending = [(name, face.file, file) for name, face, file in zip(names, faces, maps, strict=True)]
        pending = [each for each in pending if each[0] not in known]
        for name, *files in tqdm(pending, "Measuring colours", unit=" faces", disable=not pending, delay=0.5):
            look = measure(*(np.asarray(Image.open(file)) for file in files))
            known[name] = np.hstack(look).astype(np.float32).tobytes()
        with database:
            database.executemany("INSERT OR REPLACE INTO looks VALUES (?, ?)", ((n, known[n]) for n, *_ in pending))
    return [Colouring.unpacked(np.frombuffer(known[name], np.float32)) for name in names]
