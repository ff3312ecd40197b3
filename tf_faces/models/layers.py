"""Layers and blocks for networks that do their work at low resolution, which is what makes them cheap."""

from typing import Any

import keras
import tensorflow as tf
from keras import KerasTensor, layers

from tf_faces.models.resample import resize


class _Shuffle(keras.Layer):
    def __init__(self, factor: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.factor = factor

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"factor": self.factor}


@keras.saving.register_keras_serializable("tf_faces")
class PixelShuffle(_Shuffle):
    """Trades channels for `factor` times the height and width."""

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return tf.nn.depth_to_space(x, self.factor)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], shape[1] * self.factor, shape[2] * self.factor, shape[3] // self.factor**2


@keras.saving.register_keras_serializable("tf_faces")
class FoldPixels(_Shuffle):
    """Centres pixels of range 0–1, and folds each block of `factor` × `factor` into channels."""

    def __init__(self, factor: int, **kwargs: Any) -> None:
        # Centring comes before any rounding to 16 bits.
        super().__init__(factor, **kwargs | {"autocast": False})

    def call(self, x: tf.Tensor) -> tf.Tensor:
        centred = tf.cast(4 * x - 2, self.compute_dtype)
        return tf.nn.space_to_depth(centred, self.factor) if self.factor > 1 else centred

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], shape[1] // self.factor, shape[2] // self.factor, shape[3] * self.factor**2


@keras.saving.register_keras_serializable("tf_faces")
class AddChange(keras.Layer):
    """`[pixels, change]` to float32 pixels of the change's size. bfloat16 cannot hold 256 grey levels."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})

    def call(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        pixels, change = inputs
        shrink = pixels.shape[1] // change.shape[1]
        if shrink > 1:
            pixels = tf.nn.avg_pool2d(pixels, shrink, shrink, "VALID")
        elif pixels.shape[1] != change.shape[1]:
            pixels = resize(pixels, change.shape[1])
        return tf.cast(pixels, tf.float32) + tf.cast(change, tf.float32) / 4

    def compute_output_spec(self, inputs: list[KerasTensor]) -> KerasTensor:
        return KerasTensor(inputs[1].shape, "float32")


@keras.saving.register_keras_serializable("tf_faces")
class AddPlace(keras.Layer):
    """Adds a learnt vector for each place, since convolutions are slow to work out where in a face they are."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.places = self.add_weight(
            shape=(shape[1] * shape[2] * shape[3],), initializer="random_normal", name="places"
        )

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return x + 4 * tf.reshape(self.places, x.shape[1:])


@keras.saving.register_keras_serializable("tf_faces")
class SelfAttention(keras.Layer):
    """Lets every place of a map or a sequence read every other. Its channels are the queries, keys and values."""

    def __init__(self, heads: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads = heads

    def call(self, x: tf.Tensor) -> tf.Tensor:
        places, width = x.shape[1:-1], x.shape[-1] // 3
        split = tf.reshape(x, (-1, places.num_elements(), 3, self.heads, width // self.heads))
        queries, keys, values = tf.unstack(tf.transpose(split, (2, 0, 3, 1, 4)))
        shares = tf.nn.softmax(tf.matmul(queries * keys.shape[-1] ** -0.5, keys, transpose_b=True))
        return tf.reshape(tf.transpose(shares @ values, (0, 2, 1, 3)), (-1, *places, width))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return *shape[:-1], shape[-1] // 3

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"heads": self.heads}


@keras.saving.register_keras_serializable("tf_faces")
class SumToZero(keras.constraints.Constraint):
    """Makes a layer's outputs sum to zero at each pixel, so that its ReLUs cannot all fall silent.

    Without it, half the blocks of a deep stack die for good under Muon. It costs nothing at inference.
    """

    def __call__(self, weight: tf.Tensor) -> tf.Tensor:
        return weight - tf.reduce_mean(weight, axis=-1, keepdims=True)


@keras.saving.register_keras_serializable("tf_faces")
class EvenPhases(keras.constraints.Constraint):
    """For the kernel before a pixel shuffle to `width` channels: even features give even pixels, and no mesh."""

    def __init__(self, width: int) -> None:
        self.width = width

    def __call__(self, weight: tf.Tensor) -> tf.Tensor:
        gains = tf.reshape(tf.reduce_mean(weight, (0, 1)), (weight.shape[2], -1, self.width))
        return weight - tf.reshape(gains - tf.reduce_mean(gains, 1, keepdims=True), weight.shape[2:])

    def get_config(self) -> dict[str, Any]:
        return {"width": self.width}


def relu(balanced: bool) -> dict[str, Any]:
    """The options of a layer that ends in a ReLU."""
    constraint = SumToZero() if balanced else None
    return {"activation": "relu", "kernel_constraint": constraint, "bias_constraint": constraint}


def conv(x: KerasTensor, width: int, size: int = 3, stride: int = 1, gain: float = 1, **options: Any) -> KerasTensor:
    start = keras.initializers.VarianceScaling(gain, distribution="uniform") if gain else "zeros"
    return layers.Conv2D(width, size, stride, "same", kernel_initializer=start, **options)(x)


def residual_blocks(x: KerasTensor, count: int, balanced: bool = False) -> KerasTensor:
    """Each starts close to the identity, so that a deep stack trains without normalisation."""
    for _ in range(count):
        x = layers.add([x, conv(conv(x, x.shape[-1], **relu(balanced)), x.shape[-1], gain=0.01)])
    return x


def upsample(x: KerasTensor, width: int, factor: int = 2, size: int = 1, **options: Any) -> KerasTensor:
    return PixelShuffle(factor)(conv(x, width * factor**2, size, **options))


def descend(x: KerasTensor, widths: tuple[int, ...], blocks: int, balanced: bool = False) -> list[KerasTensor]:
    """An encoder's levels: `x`, and then half the size for each width."""
    levels = [x]
    for width in widths:
        levels.append(residual_blocks(conv(levels[-1], width, 2, stride=2), blocks, balanced))
    return levels


def ascend(x: KerasTensor, levels: list[KerasTensor], blocks: tuple[int, ...], balanced: bool = False) -> KerasTensor:
    """A decoder: doubles `x` and adds an encoder's level, from the last level to the first."""
    for level, count in zip(reversed(levels), blocks, strict=True):
        x = residual_blocks(layers.add([level, upsample(x, level.shape[-1])]), count, balanced)
    return x
