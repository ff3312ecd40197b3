"""IPGAN's experiment: does a face classifier gain from aged copies of its training photos?"""

from collections.abc import Callable
from functools import cache

import keras
import numpy as np

from tf_faces.aging.base import AgingModel
from tf_faces.aging.data import from_crops
from tf_faces.aging.evaluate import redrawn
from tf_faces.datasets.cache import crop_faces
from tf_faces.datasets.people import list_people
from tf_faces.datasets.readers import Example
from tf_faces.errors import InputError
from tf_faces.priors import age, backbones
from tf_faces.storage.files import PathLike

Copier = Callable[[np.ndarray], list[np.ndarray]]
_FOLDS = 5  # The paper's 80/20 within each person, with each fifth tested in turn.
_AGES = (25, 45, 65)
_RIDGE = 0.3


class Recognition:
    """About `limit` faces, of the people who have most photos."""

    def __init__(self, path: PathLike, limit: int) -> None:
        chosen: dict[Example, int] = {}
        for person, examples in enumerate(list_people(path)):
            if len(examples) >= _FOLDS and (len(chosen) < limit or person < 2):
                chosen |= dict.fromkeys(examples, person)
        crops = crop_faces(list(chosen)).faces
        self.people = np.array([chosen[crop.example] for crop in crops])
        if len(set(self.people)) < 2:
            raise InputError(f"{path}: needs two people with {_FOLDS} photos each; give each a folder of their own")
        self.faces = np.concatenate([inputs["face"] for inputs, _ in from_crops(age.label(crops), False, 64)])
        self.features = _features(self.faces)

    def accuracy(self, copies: Copier) -> float:
        return cross_validated(np.stack([self.features, *map(_features, copies(self.faces))], axis=1), self.people)


def aged_copies(model: AgingModel, faces: np.ndarray) -> list[np.ndarray]:
    return [redrawn(model, faces, years) for years in _AGES]


def shifted_copies(faces: np.ndarray) -> list[np.ndarray]:
    """The control: as many copies, by the plainest augmentation."""
    return [faces[:, :, ::-1], np.roll(faces, 4, axis=1), np.roll(faces, 4, axis=2)]


@cache
def _describer() -> keras.Model:
    encoder = backbones.shipped()
    pooled = keras.layers.AveragePooling2D(2)(encoder.output["z"])
    describer = keras.Model(encoder.input, keras.layers.Flatten()(pooled))
    describer.jit_compile = False  # On a GPU, XLA would compile it anew for each number of faces.
    return describer


def _features(faces: np.ndarray) -> np.ndarray:
    return _describer().predict({"face": faces}, verbose=0).astype(np.float32)


def cross_validated(features: np.ndarray, people: np.ndarray) -> float:
    """A ridge classifier's accuracy. `features[i, 0]` are photo i's, and the rest are its copies'.

    Each person's photos must be together. A photo's copies train only when it does, and share its weight.
    """
    photos, versions, _ = features.shape
    vectors = (features - features[:, 0].mean(axis=0)).reshape(photos * versions, -1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    similarity, folds, (_, labels) = (
        vectors @ vectors.T,
        np.arange(photos) % _FOLDS,
        np.unique(people, return_inverse=True),
    )
    targets, hits = np.eye(labels.max() + 1)[labels.repeat(versions)], 0
    for fold in range(_FOLDS):
        trained, tested = np.flatnonzero(folds.repeat(versions) != fold), np.flatnonzero(folds == fold)
        kernel = similarity[np.ix_(trained, trained)] + _RIDGE * versions * np.eye(len(trained))
        votes = similarity[np.ix_(tested * versions, trained)] @ np.linalg.solve(kernel, targets[trained])
        hits += int(np.sum(votes.argmax(axis=1) == labels[tested]))
    return hits / photos
