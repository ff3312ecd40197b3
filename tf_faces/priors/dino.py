"""DINOv2-small (Oquab et al., 2023), a vision transformer that learnt from pictures with no labels."""

import cv2
import keras
import numpy as np
from keras import KerasTensor, layers

from tf_faces.models.layers import SelfAttention
from tf_faces.models.wiring import frozen
from tf_faces.priors import published

REPOSITORY = "facebook/dinov2-small"
WIDTH, GRID, TAPS = 384, 16, 4
_PATCH, _HEAD_WIDTH = 14, 64
SIDE = GRID * _PATCH


def features(size: int = 256) -> keras.Model:
    """A frozen network from RGB of range 0–1 to `TAPS` maps of the middle 224 pixels, from evenly spaced blocks."""
    arrays = published.read(published.download(REPOSITORY))
    blocks = sum(name.endswith("norm1.weight") for name in arrays)
    pixels = keras.Input((size, size, 3))
    x, maps = _tokens(layers.Cropping2D((size - SIDE) // 2)(pixels), arrays), []
    for block in range(blocks):
        x = _block(x, {name.removeprefix(f"encoder.layer.{block}."): array for name, array in arrays.items()})
        if (block + 1) % (blocks // TAPS) == 0:
            standardised = layers.LayerNormalization(epsilon=1e-6, center=False, scale=False)(x[:, 1:])
            maps.append(layers.Reshape((1, GRID, GRID, -1))(standardised))
    return frozen(keras.Model(pixels, layers.concatenate(maps, axis=1), name="dino"))


def _applied(layer: keras.Layer, x: KerasTensor, *weights: np.ndarray) -> KerasTensor:
    y = layer(x)
    layer.set_weights(weights)
    return y


def _tokens(pixels: KerasTensor, arrays: dict[str, np.ndarray]) -> KerasTensor:
    """The class token and then one for each patch, each with its place's vector."""
    kernel, bias = (arrays[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
    x = published.normalised(pixels, published.IMAGENET_MEAN, published.IMAGENET_DEVIATION)
    x = layers.Reshape((GRID * GRID, -1))(_applied(layers.Conv2D(len(bias), _PATCH, _PATCH), x, kernel, bias))
    first, places = np.split(arrays["embeddings.position_embeddings"][..., 0], [1], axis=1)
    side = round(places.shape[1] ** 0.5)
    planes = [cv2.resize(plane.reshape(side, side), (GRID, GRID), interpolation=cv2.INTER_CUBIC) for plane in places]
    table = np.hstack([first + arrays["embeddings.cls_token"][..., 0], np.reshape(planes, (len(bias), -1))]).T
    return layers.Rescaling(1, table.tolist())(layers.ZeroPadding1D((1, 0))(x))


def _block(x: KerasTensor, arrays: dict[str, np.ndarray]) -> KerasTensor:
    def normalised(name: str) -> KerasTensor:
        return _applied(layers.LayerNormalization(epsilon=1e-6), x, arrays[f"{name}.weight"], arrays[f"{name}.bias"])

    def dense(y: KerasTensor, *names: str, scale: np.ndarray | float = 1, activation: str | None = None) -> KerasTensor:
        kernel, bias = (np.hstack([arrays[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
        return _applied(layers.Dense(len(bias), activation), y, kernel * scale, bias * scale)

    y = dense(normalised("norm1"), *(f"attention.attention.{part}" for part in ("query", "key", "value")))
    y = SelfAttention(x.shape[-1] // _HEAD_WIDTH)(y)
    x = layers.add([x, dense(y, "attention.output.dense", scale=arrays["layer_scale1.lambda1"])])
    y = dense(normalised("norm2"), "mlp.fc1", activation="gelu")
    return layers.add([x, dense(y, "mlp.fc2", scale=arrays["layer_scale2.lambda1"])])
