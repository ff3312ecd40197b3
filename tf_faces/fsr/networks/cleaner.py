"""The light network with which `fsr.cleaner` takes noise and JPEG blocks out of a whole photo."""

import keras
import tensorflow as tf

from tf_faces import presets
from tf_faces.fsr.cleaner import TILE
from tf_faces.models.layers import AddChange, FoldPixels, ascend, conv, descend, residual_blocks, upsample
from tf_faces.models.wiring import Tensors
from tf_faces.runtime.tracing import Graph


def network(side: int = TILE, width: int = 64) -> keras.Model:
    """From RGB of range 0–1 to the same, cleaned. Its weights serve any `side` that 8 divides."""
    pixels = keras.Input((side, side, 3))
    fine, x = descend(residual_blocks(conv(FoldPixels(4)(pixels), width, 1), 1, True), (width,), 2, balanced=True)
    change = upsample(ascend(x, [fine], (1,), balanced=True), 3, 4, gain=0, name="change_head")
    return keras.Model(pixels, AddChange()([pixels, keras.layers.Rescaling(0.25)(change)]), name="cleaner")


def graph() -> Graph:
    cleaner = presets.network("cleaner")

    def clean(tiles: tf.Tensor) -> Tensors:
        cleaned = tf.clip_by_value(cleaner(tf.cast(tiles, tf.float32) / 255), 0, 1)
        return {"cleaned": tf.cast(255 * cleaned + 0.5, tf.uint8)}

    return Graph(clean, [tf.TensorSpec((None, TILE, TILE, 3), tf.uint8, "tile")], cleaner.weights)
