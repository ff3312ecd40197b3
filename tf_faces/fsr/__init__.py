"""Face super-resolution: `restore` a photo, or train `MultiPriorFSR` on a `dataset`."""

from tf_faces.fsr.apply import restore, restore_photo
from tf_faces.fsr.comparison import FSRComparison
from tf_faces.fsr.data import dataset
from tf_faces.fsr.demo import demo
from tf_faces.fsr.evaluate import evaluate
from tf_faces.fsr.model import MultiPriorFSR
from tf_faces.training.task import Task

TASK = Task(MultiPriorFSR, dataset, evaluate, demo, FSRComparison)

__all__ = ["TASK", "MultiPriorFSR", "dataset", "evaluate", "restore", "restore_photo"]
