"""What `tf-faces train`, `evaluate`, `reproduce`, `export` and `demo` take from this task."""

from tf_faces.inpaint.comparison import CascadeComparison
from tf_faces.inpaint.data import dataset
from tf_faces.inpaint.demo import demo
from tf_faces.inpaint.evaluate import evaluate
from tf_faces.inpaint.model import CascadeGAN
from tf_faces.training.task import Task

TASK = Task(CascadeGAN, dataset, evaluate, demo, CascadeComparison)
