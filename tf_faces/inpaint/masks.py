"""The holes to train and score on, made in the tf.data graph. Each is a square of booleans, true in the hole."""

import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_faces.datasets.stream import branch
from tf_faces.errors import InputError
from tf_faces.inpaint.networks import SIZE
from tf_faces.photos.regions import REGIONS, Region

_MIXTURE = {
    "centre": 22, "M1": 6, "M2": 6, "glasses": 4, "M3": 10, "M4": 14, "half": 12, "nose": 2, "mouth": 3,
    "lower-face": 4, "box": 11, "strokes": 16,
}  # fmt: skip
PORTRAIT_MIXTURE = _MIXTURE | {"centre": 3, "M1": 3, "M2": 16, "half": 8, "mouth": 6, "lower-face": 7, "rims": 10}
KINDS = ("centre", "box", "strokes", "half", "rims", *REGIONS)
PUBLISHED = ("M1", "M2", "M3", "M4", "half")
_LEFT_EYE, _RIGHT_EYE = Region(-0.75, -0.15, -0.21, 0.15), Region(0.21, -0.15, 0.75, 0.15)
_STROKES, _SEGMENTS = 3, 4


def checked(masks: str | Sequence[str], mixture: dict[str, int] = _MIXTURE) -> dict[str, int]:
    """How often to draw each kind of mask."""
    names: list = list(masks) if isinstance(masks, list | tuple) else [masks]
    if names == ["mixed"]:
        return mixture
    if not names or not set(names) <= set(KINDS):
        raise InputError(f"no mask {masks!r}; give mixed, or some of {', '.join(KINDS)}")
    return {name: names.count(name) for name in names}


def draw(
    shares: dict[str, int], landmarks: tf.Tensor, seed: tf.Tensor, loose: bool = False, side: int = SIZE
) -> tf.Tensor:
    """One of the kinds, for a face whose landmarks are shares of its side. `loose` regions vary as a hand's do."""
    ends = np.cumsum(list(shares.values()))
    choice = tf.random.stateless_uniform([], branch(seed, 10), 0, int(ends[-1]), tf.int32)

    def make(name: str) -> tf.Tensor:
        if name == "centre":
            return tf.constant(np.pad(np.ones((side // 2, side // 2), bool), side // 4))
        if name == "box":
            return box(seed, side)
        if name == "strokes":
            return strokes(seed, side)
        if name == "rims":  # What a pair of glasses covers, less the eyes that show through them.
            return make("glasses") & ~(
                region(_LEFT_EYE, landmarks, side, 1.0) | region(_RIGHT_EYE, landmarks, side, 1.0)
            )
        half, upright, *noise = tf.unstack(tf.random.stateless_uniform([7], branch(seed, 11), -1, 1))
        edges = tf.where(half < 0, REGIONS["left"], REGIONS["right"]) if name == "half" else REGIONS[name]
        if not loose:
            return region(edges, landmarks, side)
        edges += tf.stack(noise[:4]) ** 3 * 0.3 + tf.stack(noise[:4]) * 0.05
        # Or a model reads the head's turn from the mask's tilt, which a painted mask does not have.
        lean = tf.reduce_mean(landmarks[3:, 0] - landmarks[:2, 0]) * tf.cast(upright > 0, tf.float32)
        straightened = landmarks + lean * tf.constant([[0.5, 0]] * 3 + [[-0.5, 0]] * 2)
        return region(edges, straightened, side, rounding=tf.nn.relu(noise[4]))

    ways = [lambda name=name: make(name) for name in shares]
    return tf.ensure_shape(tf.switch_case(tf.reduce_sum(tf.cast(choice >= ends, tf.int32)), ways), (side, side))


def _places(side: int) -> tuple[tf.Tensor, tf.Tensor]:
    steps = (tf.range(side, dtype=tf.float32) + 0.5) / side
    return steps[None], steps[:, None]


def _inside(across: tf.Tensor, down: tf.Tensor, half_size: tf.Tensor, rounding: tf.Tensor | float) -> tf.Tensor:
    """A box round the origin, with corners from square (0) to fully round (1)."""
    radius = rounding * tf.reduce_min(half_size)
    beyond = [tf.nn.relu(tf.abs(place) - (half_size[axis] - radius)) for axis, place in enumerate((across, down))]
    return tf.square(beyond[0]) + tf.square(beyond[1]) <= tf.square(radius)


def region(
    edges: Region | tf.Tensor, landmarks: tf.Tensor, side: int = SIZE, rounding: tf.Tensor | float = 0.0
) -> tf.Tensor:
    """A rectangle that moves, turns and grows with the face's five landmarks."""
    eyes, mouth = tf.reduce_mean(landmarks[:2], 0), tf.reduce_mean(landmarks[3:], 0)
    down = (mouth - eyes) / (tf.reduce_sum(tf.square(mouth - eyes)) + 1e-9)
    across = tf.stack([down[1], -down[0]])
    x, y = (place - eyes[axis] for axis, place in enumerate(_places(side)))
    low, high = tf.unstack(tf.reshape(edges, (2, 2)))
    centre = (low + high) / 2
    sideways, downwards = (x * axis[0] - centre[index] + y * axis[1] for index, axis in enumerate((across, down)))
    return _inside(sideways, downwards, (high - low) / 2, rounding)


def box(seed: tf.Tensor, side: int = SIZE) -> tf.Tensor:
    """Of 15–75% of the side each way. It may run off the edge, and half have round corners."""
    draws = tf.random.stateless_uniform([5], branch(seed, 12))
    x, y = (place - 0.15 - 0.7 * draws[axis] for axis, place in enumerate(_places(side)))
    return _inside(x, y, (0.15 + 0.6 * draws[2:4]) / 2, tf.nn.relu(2 * draws[4] - 1))


def strokes(seed: tf.Tensor, side: int = SIZE) -> tf.Tensor:
    """Three brush strokes that wander, from scratches 2 pixels wide to daubs of 22."""
    draws = tf.random.stateless_uniform([3, _STROKES, _SEGMENTS], branch(seed, 13))
    angles = tf.cumsum(draws[0] * [2 * math.pi, *[3.0] * (_SEGMENTS - 1)] - 1.5, axis=1)
    lengths = 0.08 + 0.14 * draws[1]
    radii = tf.reshape(tf.repeat(1 + 10 * draws[2, :, 2] ** 2, _SEGMENTS), (-1, 1, 1)) / SIZE
    steps = [lengths * tf.cos(angles), lengths * tf.sin(angles)]
    paths = [tf.cumsum(step, axis=1, exclusive=True) for step in steps]
    starts = [path - path[:, 2:3] + 0.2 + 0.6 * draws[2, :, axis, None] for axis, path in enumerate(paths)]
    x, y = (place - tf.reshape(start, (-1, 1, 1)) for place, start in zip(_places(side), starts, strict=True))
    cos, sin, half = (tf.reshape(each, (-1, 1, 1)) for each in (tf.cos(angles), tf.sin(angles), lengths / 2))
    along, aside = tf.nn.relu(tf.abs((x * cos - half) + y * sin) - half), y * cos - x * sin
    return tf.reduce_any(tf.square(along) + tf.square(aside) <= tf.square(radii), axis=0)
