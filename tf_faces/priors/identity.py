"""dlib's face embedding: a judge of identity that no model here trains against."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from tf_faces.errors import InputError

SAME_PERSON = 0.6  # dlib's own threshold on the distance between two embeddings.
_FACE_IN_A_HEAD = (0.2, 0.29, 0.8, 0.89)


@cache
def networks() -> tuple[Any, Any, Any]:
    """The dlib module, its landmark finder and its embedding."""
    # The package of weights is found and not imported, since it imports the late pkg_resources.
    weights = find_spec("face_recognition_models")
    if not (weights and weights.origin and find_spec("dlib")):
        raise InputError("scoring identity needs dlib: pip install dlib-bin face-recognition-models")
    import dlib

    folder = Path(weights.origin).with_name("models")
    landmarks = dlib.shape_predictor(str(folder / "shape_predictor_5_face_landmarks.dat"))
    return dlib, landmarks, dlib.face_recognition_model_v1(str(folder / "dlib_face_recognition_resnet_model_v1.dat"))


def embed(heads: np.ndarray) -> np.ndarray:
    """128 numbers for each head of a float batch. Each is aligned by landmarks found on itself."""
    dlib, landmarks, embedding = networks()
    box = dlib.rectangle(*(round(share * heads.shape[1]) for share in _FACE_IN_A_HEAD))
    pictures = np.rint(255 * heads.clip(0, 1)).astype(np.uint8)
    return np.array([embedding.compute_face_descriptor(picture, landmarks(picture, box)) for picture in pictures])
