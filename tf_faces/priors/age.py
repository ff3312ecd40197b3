"""The age estimator, which reads a face's present age, and the judge: the same network, trained on other faces."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from tqdm import tqdm

from tf_faces import presets
from tf_faces.datasets import augment
from tf_faces.datasets.cache import FRAME, Crop
from tf_faces.datasets.stream import read_crop
from tf_faces.models.layers import FoldPixels, conv, residual_blocks
from tf_faces.models.wiring import Tensors
from tf_faces.priors.age_reading import ESTIMATOR, estimate
from tf_faces.runtime.tracing import Graph
from tf_faces.storage.files import replacing

KNOTS = np.arange(0, 101, 4, dtype=np.float32)
_BATCH = 64


def network() -> keras.Model:
    """From heads of range 0–1 to logits over `KNOTS`. It sees the face alone, as its training photos lack hair."""
    head = keras.Input((FRAME, FRAME, 3))
    x = conv(FoldPixels(4)(layers.Cropping2D(((22, 10), (16, 16)))(head)), 48)
    for width in (64, 96, 128):
        x = residual_blocks(conv(residual_blocks(x, int(width == 64), True), width, 2, stride=2), 1, True)
    x = layers.Dense(128, "relu")(layers.LayerNormalization()(layers.Flatten()(x)))
    return keras.Model(head, layers.Dense(len(KNOTS), kernel_initializer="zeros", name="age_head")(x), name="age")


def pretrained(name: str = ESTIMATOR) -> keras.Model:
    return presets.network(name)


def years(logits: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.nn.softmax(tf.cast(logits, tf.float32)) * KNOTS, axis=-1)


def reading_of(ages: tf.Tensor) -> tf.Tensor:
    """The logits whose `years` are these ages."""
    ages = tf.clip_by_value(tf.reshape(tf.cast(ages, tf.float32), (-1, 1)), KNOTS[0], KNOTS[-1])
    return tf.math.log(tf.maximum(1 - tf.abs(ages - KNOTS) / KNOTS[1], 1e-12))


def graph(name: str) -> Graph:
    """The mean reading of a head and of its mirror image."""
    estimator = pretrained(name)

    def read(heads: tf.Tensor) -> Tensors:
        return {"age": tf.add(*tf.split(years(estimator(tf.concat([heads, tf.reverse(heads, [2])], axis=0))), 2)) / 2}

    return Graph(read, [tf.TensorSpec((None, FRAME, FRAME, 3), name="head")], estimator.weights)


def label(faces: Sequence[Crop]) -> list[Crop]:
    """The faces, with a model-labelled age for each that has none. Those are kept in the cache."""
    files = {face.file: Path(f"{face.stem}.age.txt") for face in faces if face.example.age is None}
    if pending := [crop for crop, file in files.items() if not file.exists()]:

        def head(file: tf.Tensor) -> tf.Tensor:
            return augment.head_view().sample(read_crop(file), FRAME) / 255

        batches = tf.data.Dataset.from_tensor_slices(pending).map(head).batch(_BATCH).prefetch(1)
        readings = (age for batch in batches for age in estimate(batch))
        for crop, age in zip(tqdm(pending, "Estimating ages", unit=" faces", delay=0.5), readings, strict=True):
            with replacing(files[crop]) as scratch:
                scratch.write_text(f"{age:.1f}")
    ages = {crop: (float(file.read_text()),) * 2 for crop, file in files.items()}
    return [replace(face, example=replace(face.example, age=ages.get(face.file, face.example.age))) for face in faces]
