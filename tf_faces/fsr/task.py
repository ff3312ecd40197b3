"""What `tf-faces train`, `evaluate`, `reproduce`, `export` and `demo` take from this task."""

from tf_faces.fsr.comparison import FSRComparison
from tf_faces.fsr.data import dataset
from tf_faces.fsr.demo import demo
from tf_faces.fsr.evaluate import evaluate
from tf_faces.fsr.model import MultiPriorFSR
from tf_faces.training.task import Task

TASK = Task(MultiPriorFSR, dataset, evaluate, demo, FSRComparison)
