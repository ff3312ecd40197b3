"""Tiny aging models and a batch for them."""

import keras
import numpy as np
import tensorflow as tf

from tests.support import portrait, shrunk
from tf_faces.aging import HQGM, IPGAN, networks


def stand_in_encoder():
    """The shapes of the shipped one."""
    face = keras.Input((128, 128, 3), name="face")
    shapes = {"fine": (4, 64), "middle": (8, 128), "z": (16, 256)}
    maps = {
        name: keras.layers.Dense(width)(keras.layers.AveragePooling2D(stride)(face))
        for name, (stride, width) in shapes.items()
    }
    maps["reading"] = keras.layers.Dense(26)(keras.layers.GlobalAveragePooling2D()(face))
    return keras.Model({"face": face}, maps, name="encoder")


def small_parts(kind):
    discriminator = networks.small_autoencoder(4) if kind is HQGM else networks.small_discriminator(3)
    return {"encoder": stand_in_encoder(), "decoder": networks.small_decoder(6), "discriminator": discriminator}


def tiny(kind, recipe="paper", **overrides):
    """HQGM comes without its feature loss, which needs VGG's weights."""
    keras.utils.set_random_seed(0)
    if recipe == "small":
        arguments = (
            kind.recipes["small"].arguments() | small_parts(kind) | {"extra_terms": kind.recipes["small"].extra_terms}
        )
    elif kind is IPGAN:
        parts = networks.paper_decoder(1, groups=5, normalised=True), networks.paper_discriminator(1, groups=5)
        arguments = {"encoder": networks.paper_encoder(2), "decoder": parts[0], "discriminator": parts[1]}
    else:
        arguments = {"encoder": networks.paper_encoder(2), "decoder": networks.paper_decoder(2)}
        arguments["discriminator"] = networks.paper_autoencoder(2)
    return kind(**arguments | ({"feature_weight": 0} if kind is HQGM else {}) | {"recipe": recipe} | overrides)


def batch(size=4):
    faces = np.stack([np.roll(shrunk(portrait(), 128), 9 * index, axis=1) for index in range(size)])
    ages = np.linspace(4, 75, size, dtype=np.float32)
    truth = {"other_age": ages[::-1].copy(), "parsing": np.random.default_rng(0).integers(0, 13, (size, 32, 32))}
    return {"face": faces.astype(np.float32) / 255, "age": ages}, truth


def batches(count, size=4):
    return tf.data.Dataset.from_tensors(batch(size)).repeat(count)


def fit(model, data, optimizer=None, **options):
    model.compile(optimizer)
    return model.fit(data, verbose=0, **options).history
