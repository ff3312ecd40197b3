"""Reading a face's age with the shipped estimator, or with the judge. `priors.age` defines their network."""

import cv2
import numpy as np

from tf_faces.portraits.frame import HEAD_COLUMNS, HEAD_ROWS, SIZE
from tf_faces.runtime import litert

ESTIMATOR, JUDGE = "age-estimator", "age-judge"


def estimate(faces: np.ndarray, name: str = ESTIMATOR) -> np.ndarray:
    """The age of each of a float batch of 128-pixel heads, or of portraits."""
    heads = np.asarray(faces, np.float32)
    if heads.shape[1] == SIZE:
        heads = np.stack([cv2.resize(face[HEAD_ROWS, HEAD_COLUMNS], (SIZE // 2,) * 2) for face in heads])
    return litert.load(name)(head=heads)["age"]
