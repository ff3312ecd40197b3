"""The face parser: a small network that labels the parts of each cached crop."""

from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from PIL import Image
from tqdm import tqdm

from tf_faces import presets
from tf_faces.datasets.cache import WIDE, Crop
from tf_faces.datasets.celebamask import CLASSES
from tf_faces.datasets.stream import read_jpeg
from tf_faces.files import replacing
from tf_faces.layers import FoldPixels, ascend, conv, descend, residual_blocks, upsample
from tf_faces.precision import fastest_precision, set_precision

MAP_SIZE = WIDE // 2
_BATCH = 64


def network() -> keras.Model:
    """From a wide crop of range 0–1 to logits of `CLASSES` at half its size."""
    face = keras.Input((WIDE, WIDE, 3))
    *levels, x = descend(residual_blocks(conv(FoldPixels(8)(face), 64, 1), 1), (96, 96), blocks=1)
    x = ascend(residual_blocks(x, 1), levels, blocks=(1, 1))
    return keras.Model(face, upsample(x, len(CLASSES), 4, gain=0, name="parser_head"), name="parser")


def pretrained() -> keras.Model:
    parser = network()
    presets.load("parser", parser.weights)
    parser.trainable = False
    return parser


def label(faces: Sequence[Crop]) -> list[str]:
    """The file of each crop's map, a PNG of class numbers. Those not yet in the cache are made."""
    files = [f"{face.stem}.parsing.png" for face in faces]
    pending = {face.file: file for face, file in zip(faces, files, strict=True) if not Path(file).exists()}
    if not pending:
        return files
    parser = pretrained()
    set_precision(parser, fastest_precision())

    @tf.function(input_signature=[tf.TensorSpec((None, WIDE, WIDE, 3), tf.uint8)])
    def parse(crops: tf.Tensor) -> tf.Tensor:
        return tf.argmax(parser(tf.cast(crops, tf.float32) / 255), axis=-1)

    batches = tf.data.Dataset.from_tensor_slices(list(pending)).map(read_jpeg).batch(_BATCH).prefetch(1)
    maps = (labels for batch in batches for labels in parse(batch).numpy().astype(np.uint8))
    for file, labels in zip(tqdm(pending.values(), "Parsing faces", unit=" faces", delay=0.5), maps, strict=True):
        with replacing(Path(file)) as scratch:
            Image.fromarray(labels).save(scratch, compress_level=1)
    return files
