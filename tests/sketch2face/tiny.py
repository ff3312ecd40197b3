"""Tiny sketch models, a batch for them, and a drawing."""

import keras
import numpy as np
import tensorflow as tf

from tests.support import portrait, shrunk
from tf_faces.sketch2face import TGAN, TextEncoder, networks

TEXTS = ["black hair", "a woman with blond hair", "grey hair and dark skin", "pale skin", "red hair, glasses"]


def parts(recipe="small"):
    keras.utils.set_random_seed(0)
    names = ("generator", "matcher", "image_encoder")
    made = {name: getattr(networks, f"{recipe}_{name}")(1, text_size=8) for name in names}
    return made | {"trunk": getattr(networks, f"{recipe}_trunk")(1), "text_encoder": TextEncoder(8, 8, 250)}


def tiny(recipe="small", pretrained=True, **overrides):
    model = TGAN(**parts(recipe) | {"recipe": recipe} | overrides)
    if model.text_encoder:
        model.text_encoder.pretrained.assign(float(pretrained))
    return model


def batch(size=4, side=128):
    photos = np.stack([np.roll(shrunk(portrait(), side), 9 * index, axis=(1, 2)) for index in range(size)])
    photos = np.stack([np.roll(photo, index, axis=2) // (1 + index // 3) for index, photo in enumerate(photos)])
    return {
        "photo": photos,
        "sketch": np.where(photos[..., 1] > 90, np.uint8(255), np.uint8(0)),
        "text": tf.constant(TEXTS[:size]),
        "wrong_text": tf.constant([*TEXTS[1:], TEXTS[0]][:size]),
        "parsing": np.random.default_rng(0).integers(0, 13, (size, 32, 32), np.uint8),
    }


def batches(count, size=4, side=128):
    return tf.data.Dataset.from_tensors(batch(size, side)).repeat(count)
