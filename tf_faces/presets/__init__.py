"""Shipped weights: float16 arrays in a network's own order, with a card for each beside this file."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tf_faces.errors import InputError
from tf_faces.files import replacing

FOLDER = Path(__file__).parent
_COMPARED = 3


def _opened(name: str) -> np.lib.npyio.NpzFile:
    file = FOLDER / f"{name}.npz"
    if not file.exists():
        raise InputError(f"{file}: the preset's weights are missing; install tf-faces again")
    return np.load(file, allow_pickle=False)


def load(name: str, weights: Sequence[Any]) -> None:
    with _opened(name) as archive:
        arrays = list(archive.values())
    if [array.shape for array in arrays] != [tuple(weight.shape) for weight in weights]:
        raise InputError(f"the preset {name!r} does not fit these networks; use from_recipe to change a network")
    for weight, array in zip(weights, arrays, strict=True):
        weight.assign(array.astype(weight.dtype))


def matches(name: str, weights: Sequence[Any]) -> bool:
    """Whether weights are still the preset's. It goes by the last few, which training moves and are quick to read."""
    return all(map(np.array_equal, _last_arrays(name), (weight.numpy() for weight in weights[-_COMPARED:])))


@cache
def _last_arrays(name: str) -> list[np.ndarray]:
    with _opened(name) as archive:
        return [archive[key] for key in archive.files[-_COMPARED:]]


def save(file: Path, weights: Sequence[Any]) -> None:
    with replacing(file) as scratch:
        np.savez_compressed(scratch, *(weight.numpy().astype(np.float16) for weight in weights))
