"""Tiny inpainting models and a batch for them."""

import keras
import numpy as np
import tensorflow as tf

from tests.support import portrait, shrunk
from tf_faces.inpaint import CascadeGAN, networks


def tiny(recipe="paper", **overrides):
    keras.utils.set_random_seed(0)
    parts = {part: getattr(networks, f"{recipe}_{part}")(1) for part in ("coarse", "refiner")}
    critic = getattr(networks, f"{recipe}_critic")
    parts |= {"local_critic": critic(64, 1), "global_critic": critic(128, 1)}
    return CascadeGAN(**parts | {"recipe": recipe} | overrides)


def batch(size=4):
    faces = np.stack([np.roll(shrunk(portrait(), 128), 9 * index, axis=1) for index in range(size)])
    masks = np.zeros((size, 128, 128), np.uint8)
    for index, mask in enumerate(masks):
        mask[10 * index : 32 + 10 * index, 40:72] = 255
    return {"face": faces, "mask": masks}


def batches(count, size=4):
    return tf.data.Dataset.from_tensors(batch(size)).repeat(count)
