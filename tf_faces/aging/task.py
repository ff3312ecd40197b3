"""What `tf-faces train`, `evaluate`, `reproduce`, `export` and `demo` take from this task."""

from functools import partial

from tf_faces.aging.comparison import HQGMComparison, IPGANComparison
from tf_faces.aging.data import dataset
from tf_faces.aging.demo import demo
from tf_faces.aging.evaluate import evaluate
from tf_faces.aging.hqgm import HQGM
from tf_faces.aging.ipgan import IPGAN
from tf_faces.training.task import Task

HQGM_TASK = Task(HQGM, dataset, partial(evaluate, model="hqgm"), demo, HQGMComparison)
IPGAN_TASK = Task(IPGAN, dataset, partial(evaluate, model="ipgan"), demo, IPGANComparison)
