"""VGG-16's feature maps, with VGG-Face's weights or ImageNet's."""

import os
from collections.abc import Sequence
from pathlib import Path

import h5py
import keras
import numpy as np
from keras import layers

from tf_faces.errors import InputError
from tf_faces.priors import published
from tf_faces.storage.files import PathLike

VGG_FACE_URL = "https://github.com/rcmalli/keras-vggface/releases/download/v2.0/rcmalli_vggface_tf_notop_vgg16.h5"
IMAGENET_REPOSITORY = "timm/vgg16.tv_in1k"
LAYERS = tuple(f"conv{block}_{i + 1}" for block, count in enumerate((2, 2, 3, 3, 3), 1) for i in range(count))

_VGG_FACE_MEAN = np.array([129.1863 / 255, 104.7624 / 255, 93.5940 / 255], np.float32)  # Red first.
Weights = dict[str, list[np.ndarray]]


def features(weights: PathLike = "vggface", outputs: Sequence[str] = LAYERS) -> keras.Model:
    """A frozen network from RGB of range 0–1, of any size, to the ReLU output of each layer named.

    Args:
        weights: "vggface" or "imagenet", which are downloaded once; or keras-vggface's `.h5` file, or the
            `.safetensors` file of ImageNet's.
    """
    if not outputs or not set(outputs) <= set(LAYERS):
        raise InputError(f"VGG-16's layers are {', '.join(LAYERS)}; got {outputs!r}")
    names = LAYERS[: 1 + max(map(LAYERS.index, outputs))]
    file = Path(_file(os.fspath(weights)))
    try:
        if file.suffix == ".safetensors":
            arrays, mean, deviation = _imagenet(file, names), published.IMAGENET_MEAN, published.IMAGENET_DEVIATION
        else:
            arrays, mean, deviation = _vgg_face(file, names), _VGG_FACE_MEAN, np.full(3, 1 / 255, np.float32)
    except (OSError, KeyError) as error:
        raise InputError(
            f"{file}: not VGG-16's weights; give 'vggface', 'imagenet', or a copy of {VGG_FACE_URL}"
        ) from error

    pixels = keras.Input((None, None, 3))
    x = published.normalised(pixels, mean, deviation)
    maps: dict[str, keras.KerasTensor] = {}
    for name in names:
        if name.endswith("_1") and maps:
            x = layers.MaxPooling2D()(x)
        layer = layers.Conv2D(len(arrays[name][1]), 3, padding="same", activation="relu", name=name, trainable=False)
        x = maps[name] = layer(x)
        layer.set_weights(arrays[name])
    return keras.Model(pixels, {name: maps[name] for name in outputs}, name="vgg")


def _file(weights: str) -> str:
    if weights == "imagenet":
        return published.download(IMAGENET_REPOSITORY)
    if weights != "vggface":
        return weights
    try:
        return keras.utils.get_file(origin=VGG_FACE_URL, cache_subdir="models/vggface")
    except Exception as error:  # Keras raises no narrower type.
        raise InputError(
            f"VGG-Face's weights cannot be downloaded; put {VGG_FACE_URL} in ~/.keras/models/vggface/, "
            "or give its path, or 'imagenet', as --features (features=)"
        ) from error


def _vgg_face(file: Path, names: Sequence[str]) -> Weights:
    with h5py.File(file) as archive:
        arrays = {name: [archive[name][key][()] for key in archive[name].attrs["weight_names"]] for name in names}
    arrays["conv1_1"][0] = arrays["conv1_1"][0][:, :, ::-1]  # It was trained on BGR.
    return arrays


def _imagenet(file: Path, names: Sequence[str]) -> Weights:
    arrays = published.read(file)
    # PyTorch numbers each convolution, ReLU and pooling in one sequence.
    places = {name: 2 * index + int(name[4]) - 1 for index, name in enumerate(names)}
    return {name: [arrays[f"features.{place}.{part}"] for part in ("weight", "bias")] for name, place in places.items()}
