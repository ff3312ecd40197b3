"""The shipped restorer, for what other tasks need of it: weights to start from, a head's parts, and a sharp finish."""

from collections.abc import Callable
from functools import cache

import cv2
import keras
import numpy as np
import tensorflow as tf

from tf_faces import presets
from tf_faces.inference import traced
from tf_faces.layers import chain
from tf_faces.portraits.network import MAP_SIZE, SIZE
from tf_faces.precision import fastest_precision, set_precision

RESTORER = "fsr-large"


def _networks() -> list[keras.Model]:
    networks = presets.load(RESTORER).networks
    return [networks[name] for name in ("coarse", "parsing", "reconstruction")]


def from_restorer(build: Callable[[], keras.Model]) -> keras.Model:
    """A new portrait network, with the weights of the restorer's layers of the same names, which know faces already."""
    trained = {tuple(weight.path.split("/")[-2:]): weight for network in _networks() for weight in network.weights}
    network = build()
    for weight in network.trainable_weights:
        weight.assign(trained[tuple(weight.path.split("/")[-2:])])
    return network


@cache
def _restorer(output: str) -> Callable[..., np.ndarray]:
    network = chain(*_networks(), outputs=[output])
    set_precision(network, fastest_precision())

    def run(faces: tf.Tensor, detail: tf.Tensor) -> tf.Tensor:
        return tf.cast(network({"face": tf.cast(faces, tf.float32) / 255, "detail": detail})[output], tf.float32)

    specs = tf.TensorSpec((None, SIZE, SIZE, 3), tf.uint8), tf.TensorSpec((None,))
    return traced(run, *specs, batch_size=1, fixed=network.weights)


def parse(faces: np.ndarray) -> np.ndarray:
    """Logits of `celebamask.CLASSES` at 64×64, for a uint8 batch of portraits."""
    logits = _restorer("parsing")(faces, np.zeros(len(faces), np.float32))
    return np.stack([cv2.resize(each, (MAP_SIZE, MAP_SIZE)) for each in logits])


def restore(faces: np.ndarray, detail: float) -> np.ndarray:
    """A uint8 batch of portraits, restored."""
    restored = _restorer("restored")(faces, np.full(len(faces), detail, np.float32))
    return np.rint(255 * restored.clip(0, 1)).astype(np.uint8)
