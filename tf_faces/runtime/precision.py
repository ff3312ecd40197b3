"""Choosing and changing the number format that a model computes in."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import keras
import tensorflow as tf


@cache
def fastest_precision() -> str:
    """The Keras dtype policy that trains fastest on this machine."""
    if gpus := tf.config.get_visible_devices("GPU"):
        details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
        generation = min(detail.get("compute_capability", (0, 0))[0] for detail in details)
        return "mixed_bfloat16" if generation >= 8 else "mixed_float16" if generation == 7 else "float32"
    cpu = Path("/proc/cpuinfo")
    # Without these instructions bfloat16 is emulated, and slower than float32.
    return "mixed_bfloat16" if cpu.exists() and "avx512_bf16" in cpu.read_text() else "float32"


def set_precision(layer: keras.Layer, policy: str) -> None:
    """Switch a model and all within it to "float32" or a mixed policy. Weights stay float32; compile afterwards."""
    for each in _with_all_within(layer):
        each.dtype_policy = policy


@contextmanager
def computing_in(layer: keras.Layer, policy: str) -> Iterator[None]:
    """`set_precision` for the length of a block."""
    before = [(each, each.dtype_policy) for each in _with_all_within(layer)]
    set_precision(layer, policy)
    try:
        yield
    finally:
        for each, own in before:
            each.dtype_policy = own


def _with_all_within(layer: keras.Layer) -> list[keras.Layer]:
    return [layer, *(each for inner in getattr(layer, "layers", ()) for each in _with_all_within(inner))]
