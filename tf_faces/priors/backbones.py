"""Frozen ImageNet encoders. Each maps `face`, 128×128 of range 0–1, to a dictionary whose deepest entry is `z`."""

import keras
import numpy as np
from keras import KerasTensor, layers

from tf_faces import presets
from tf_faces.errors import InputError
from tf_faces.models.layers import FoldPixels
from tf_faces.models.wiring import frozen
from tf_faces.priors import published
from tf_faces.storage.files import PathLike

RESNET_REPOSITORY = "timm/resnet18.a1_in1k"
SHIPPED, SHIPPED_BLOCKS = "encoder", 5
_SIZE = 128
_BATCH_NORM_EPSILON = 1e-5


def shipped() -> keras.Model:
    """The first five of ResNet-18's eight blocks, which need no download."""
    return frozen(presets.network(SHIPPED))


def resnet18(weights: PathLike | None = None, blocks: int = 8) -> keras.Model:
    """ResNet-18, from timm's safetensors file, which by default is downloaded once.

    Besides `z`, it gives the maps at 32×32 and 16×16 as `fine` and `middle`. With all 8 blocks, `z` is a vector.
    """
    file = weights or published.download(RESNET_REPOSITORY)
    arrays, encoder = published.read(file), _resnet(blocks)
    try:
        for layer in encoder.layers:
            if layer.weights:
                layer.set_weights(_with_batch_norm_folded(arrays, layer.name.replace("-", ".")))
    except (KeyError, ValueError) as error:
        raise InputError(f"{file}: not ResNet-18's weights; see https://huggingface.co/{RESNET_REPOSITORY}") from error
    return encoder


def _resnet(blocks: int) -> keras.Model:
    def conv(x: KerasTensor, width: int, size: int, stride: int, name: str, relu: bool = False) -> KerasTensor:
        if stride > 1 and size > 1:  # PyTorch pads both sides, where "same" would pad one.
            x = layers.ZeroPadding2D(1)(x)
        padding = "same" if stride == 1 else "valid"
        return layers.Conv2D(width, size, stride, padding, activation="relu" if relu else None, name=name)(x)

    face = keras.Input((_SIZE, _SIZE, 3), name="face")
    # The 7×7 convolution of stride 2, as a 4×4 one on folded pixels, whose gradient is several times faster.
    x = layers.ZeroPadding2D(((2, 1), (2, 1)))(FoldPixels(2)(face))
    x = layers.Conv2D(64, 4, activation="relu", name="conv1")(x)
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(((1, 0), (1, 0)))(x))
    maps = []
    for stage, index in (divmod(block, 2) for block in range(blocks)):
        name, width, stride = f"layer{stage + 1}-{index}", 64 << stage, 2 if stage and not index else 1
        change = conv(conv(x, width, 3, stride, f"{name}-conv1", relu=True), width, 3, 1, f"{name}-conv2")
        x = layers.ReLU()(layers.add([change, conv(x, width, 1, 2, f"{name}-downsample-0") if stride > 1 else x]))
        maps.append(x)
    outputs = {"fine": maps[1], "middle": maps[3], "z": layers.GlobalAveragePooling2D()(x) if blocks == 8 else x}
    return frozen(keras.Model({"face": face}, outputs, name="encoder"))


def _with_batch_norm_folded(arrays: dict[str, np.ndarray], name: str) -> list[np.ndarray]:
    norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
    scale = arrays[f"{norm}.weight"] / np.sqrt(arrays[f"{norm}.running_var"] + _BATCH_NORM_EPSILON)
    kernel, bias = arrays[f"{name}.weight"] * scale, arrays[f"{norm}.bias"] - arrays[f"{norm}.running_mean"] * scale
    if name != "conv1":
        return [kernel, bias]
    # From ImageNet's normalisation to that of FoldPixels.
    kernel = kernel / published.IMAGENET_DEVIATION[:, None]
    bias = bias + np.einsum("hwio,i->o", kernel, 0.5 - published.IMAGENET_MEAN)
    padded = np.pad(kernel / 4, ((1, 0), (1, 0), (0, 0), (0, 0)))
    return [padded.reshape(4, 2, 4, 2, 3, -1).transpose(0, 2, 1, 3, 4, 5).reshape(4, 4, 12, -1), bias]


def alexnet(weights: PathLike | None) -> keras.Model:
    """AlexNet's five convolutions and two dense layers, from torchvision's weights saved as safetensors.

    None leaves the weights random, which is of use in tests alone.
    """
    face = keras.Input((_SIZE, _SIZE, 3), name="face")
    x = published.normalised(layers.Resizing(224, 224)(face), published.IMAGENET_MEAN, published.IMAGENET_DEVIATION)
    for place, width, size, stride in ((0, 64, 11, 4), (3, 192, 5, 1), (6, 384, 3, 1), (8, 256, 3, 1), (10, 256, 3, 1)):
        x = layers.ZeroPadding2D(min(2, size // 2))(x)
        x = layers.Conv2D(width, size, stride, activation="relu", name=f"features-{place}")(x)
        x = layers.MaxPooling2D(3, 2)(x) if place in (0, 3, 10) else x
    x = layers.Flatten()(layers.Permute((3, 1, 2))(x))
    for place in (1, 4):
        x = layers.Dense(4096, "relu", name=f"classifier-{place}")(x)
    encoder = frozen(keras.Model({"face": face}, {"z": x}, name="encoder"))
    if weights is not None:
        arrays = published.read(weights)
        names = [layer.name.replace("-", ".") for layer in encoder.layers if layer.weights]
        try:
            encoder.set_weights([arrays[f"{name}.{part}"] for name in names for part in ("weight", "bias")])
        except (KeyError, ValueError) as error:
            raise InputError(f"{weights}: not the weights of torchvision's AlexNet") from error
    return encoder
