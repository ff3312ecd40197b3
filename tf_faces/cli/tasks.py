"""The register of models, and importing one without TensorFlow's start-up noise."""

import pkgutil
from typing import TYPE_CHECKING

from tf_faces.runtime.startup import start_tensorflow

if TYPE_CHECKING:
    from tf_faces.training.task import Task

TASKS = {
    "fsr": "tf_faces.fsr.task:TASK",
    "hqgm": "tf_faces.aging.task:HQGM_TASK",
    "ipgan": "tf_faces.aging.task:IPGAN_TASK",
    "inpaint": "tf_faces.inpaint.task:TASK",
    "tgan": "tf_faces.sketch2face.task:TASK",
}


def load(name: str) -> "Task":
    start_tensorflow()
    return pkgutil.resolve_name(TASKS[name])
