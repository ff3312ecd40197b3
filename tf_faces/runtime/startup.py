"""Starting the runtimes without their noise."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def silenced() -> Iterator[None]:
    """For C++ libraries that write to stderr whatever the log level."""
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)


def start_tensorflow() -> None:
    """For a command. A program that imports TensorFlow itself chooses its own settings."""
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # Or it takes all of the card's memory at once.
    os.environ["KERAS_BACKEND"] = "tensorflow"
    gc.disable()  # These imports make a million objects that live to the end, which it would go over again and again.
    try:
        with silenced():
            import keras  # noqa: F401
            import tensorflow as tf

            tf.config.list_physical_devices()
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()
    tf.get_logger().setLevel("ERROR")
