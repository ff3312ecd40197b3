"""The face parser: a small network that labels the parts of each cached crop."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from PIL import Image
from tqdm import tqdm

from tf_faces import presets
from tf_faces.datasets.cache import FRAME, WIDE, Crop
from tf_faces.datasets.celebamask import CLASSES
from tf_faces.datasets.stream import read_crop
from tf_faces.models.layers import FoldPixels, ascend, conv, descend, residual_blocks, upsample
from tf_faces.models.resample import resize
from tf_faces.photos.detect import HEAD_PER_FRAME, HEAD_RISE
from tf_faces.runtime.precision import fastest_precision, set_precision
from tf_faces.runtime.tracing import traced
from tf_faces.storage.files import replacing

MAP_SIZE = WIDE // 2
_BATCH = 64


def network() -> keras.Model:
    """From a wide crop of range 0–1 to logits of `CLASSES` at half its size."""
    face = keras.Input((WIDE, WIDE, 3))
    *levels, x = descend(residual_blocks(conv(FoldPixels(8)(face), 64, 1), 1), (96, 96), blocks=1)
    x = ascend(residual_blocks(x, 1), levels, blocks=(1, 1))
    return keras.Model(face, upsample(x, len(CLASSES), 4, gain=0, name="parser_head"), name="parser")


def pretrained() -> keras.Model:
    return presets.network("parser")


def read_map(file: tf.Tensor) -> tf.Tensor:
    return tf.ensure_shape(tf.io.decode_png(tf.io.read_file(file), channels=1), (MAP_SIZE, MAP_SIZE, 1))


def parse_heads(parser: Callable[[tf.Tensor], tf.Tensor], heads: tf.Tensor, size: int = FRAME // 4) -> tf.Tensor:
    """Maps for heads that come from no cached crop. Each is padded out to one."""
    side, rise = round(HEAD_PER_FRAME * FRAME / 2), round(HEAD_RISE * FRAME / 2)
    left = (MAP_SIZE - side) // 2
    margins = [(edge, MAP_SIZE - side - edge) for edge in (left - rise, left)]
    crops = tf.pad(resize(heads, 2 * side), 2 * np.array([(0, 0), *margins, (0, 0)]), "SYMMETRIC")
    logits = parser(crops)[:, left - rise :, left:][:, :side, :side]
    return tf.argmax(resize(logits, size, "bilinear"), axis=-1)


def map_file(face: Crop) -> str:
    return f"{face.stem}.parsing.png"


@cache
def _parsing_crops() -> Callable[[np.ndarray], np.ndarray]:
    parser = pretrained()
    set_precision(parser, fastest_precision())

    def parse(crops: tf.Tensor) -> tf.Tensor:
        return tf.argmax(parser(tf.cast(crops, tf.float32) / 255), axis=-1)

    return traced(parse, tf.TensorSpec((None, WIDE, WIDE, 3), tf.uint8))


def label(faces: Sequence[Crop]) -> list[str]:
    """The file of each crop's map, a PNG of class numbers. Those not yet in the cache are made."""
    files = [map_file(face) for face in faces]
    pending = {face.file: file for face, file in zip(faces, files, strict=True) if not Path(file).exists()}
    if not pending:
        return files
    batches = tf.data.Dataset.from_tensor_slices(list(pending)).map(read_crop).batch(_BATCH).prefetch(1)
    maps = (labels for batch in batches for labels in _parsing_crops()(batch.numpy()).astype(np.uint8))
    for file, labels in zip(tqdm(pending.values(), "Parsing faces", unit=" faces", delay=0.5), maps, strict=True):
        with replacing(Path(file)) as scratch:
            Image.fromarray(labels).save(scratch, compress_level=1)
    return files
