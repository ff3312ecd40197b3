"""How the mean face's proportions change with age, for `aging.proportions`. It needs the `identity` extra."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import dlib
import numpy as np
import tensorflow as tf
from scipy.interpolate import RBFInterpolator

from tf_faces.portraits.frame import MAP_SIZE, SIZE
from tf_faces.portraits.layers import AGE_KNOTS, age_code

_FACE = dlib.rectangle(60, 84, 196, 220)
_GAIN = 1.3  # A landmark finder pulls every face towards the mean one.
_STIFFNESS = 30
_NOSE, _INNER_LIPS = 30, (62, 66)


def offsets(portraits: Sequence[np.ndarray], ages: np.ndarray) -> np.ndarray:
    """From each of dlib's 68 landmarks regressed on age, with the head's turn and the mouth's opening held still."""
    folder = Path(find_spec("face_recognition_models").origin).with_name("models")
    find = dlib.shape_predictor(str(folder / "shape_predictor_68_face_landmarks.dat"))
    points = np.array([[(point.x, point.y) for point in find(face, _FACE).parts()] for face in portraits], float)
    upper, lower = (points[:, index, 1] for index in _INNER_LIPS)
    held = np.c_[points[:, _NOSE, 0], lower - upper]
    terms = np.c_[age_code(tf.constant(ages, tf.float32)), held - held.mean(axis=0)]
    steps = np.diff(np.eye(terms.shape[1])[: len(AGE_KNOTS)], axis=0)
    fitted = np.linalg.solve(terms.T @ terms + _STIFFNESS * steps.T @ steps, terms.T @ points.reshape(len(points), -1))
    faces = fitted[: len(AGE_KNOTS)].reshape(len(AGE_KNOTS), -1, 2)
    at_30 = faces[list(AGE_KNOTS).index(30)]
    return np.stack([_field(at_30, _GAIN * (face - at_30)) for face in faces]).astype(np.float32)


def _field(places: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The moves as a smooth, symmetric map that is still on a ring round the head."""
    turns = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    ring = (128, 136) + np.c_[106 * np.cos(turns), 116 * np.sin(turns)]
    spline = RBFInterpolator(np.r_[places, ring], np.r_[moves, 0 * ring], smoothing=200)
    centres = (np.arange(MAP_SIZE) + 0.5) * SIZE / MAP_SIZE - 0.5
    grid = np.stack(np.meshgrid(centres, centres), axis=-1)
    inside = np.clip(10 - 10 * np.linalg.norm((grid - (128, 136)) / (106, 116), axis=-1, keepdims=True), 0, 1)
    field = inside * spline(grid.reshape(-1, 2)).reshape(grid.shape)
    return (field + field[:, ::-1] * (-1, 1)) / 2
