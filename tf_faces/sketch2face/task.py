"""What `tf-faces train`, `evaluate`, `reproduce`, `export` and `demo` take from this task."""

from tf_faces.sketch2face.comparison import TGANComparison
from tf_faces.sketch2face.data import dataset
from tf_faces.sketch2face.demo import demo
from tf_faces.sketch2face.evaluate import evaluate
from tf_faces.sketch2face.model import TGAN
from tf_faces.training.task import Task

TASK = Task(TGAN, dataset, evaluate, demo, TGANComparison)
