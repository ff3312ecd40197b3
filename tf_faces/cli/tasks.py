"""The register of models, and importing one without TensorFlow's start-up noise."""

import gc
import os
import pkgutil
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tf_faces.training.task import Task

TASKS = {
    "fsr": "tf_faces.fsr:TASK",
    "hqgm": "tf_faces.aging:HQGM_TASK",
    "ipgan": "tf_faces.aging:IPGAN_TASK",
    "inpaint": "tf_faces.inpaint:TASK",
    "tgan": "tf_faces.sketch2face:TASK",
}


def start_tensorflow(cores_are_busy: bool = False) -> None:
    """If the caller's own threads keep the cores busy, to share each operation between them only wastes time."""
    if "tensorflow" in sys.modules:
        return
    if cores_are_busy:
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # Or it takes all of the card's memory at once.
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # Its C++ libraries write to stderr as they load, before any log level applies.
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    gc.disable()  # These imports make a million objects that live to the end, which it would go over again and again.
    try:
        import keras  # noqa: F401
        import tensorflow as tf

        tf.config.list_physical_devices()
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)
    tf.get_logger().setLevel("ERROR")


def load(name: str) -> "Task":
    start_tensorflow()
    return pkgutil.resolve_name(TASKS[name])
