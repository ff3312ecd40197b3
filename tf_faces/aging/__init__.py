"""Face aging: `reage` a photo, or train `IPGAN` or `HQGM` on a `dataset`."""

from functools import partial

from tf_faces.aging.apply import reage, reage_photo
from tf_faces.aging.comparison import HQGMComparison, IPGANComparison
from tf_faces.aging.data import dataset
from tf_faces.aging.demo import demo
from tf_faces.aging.evaluate import evaluate
from tf_faces.aging.hqgm import HQGM
from tf_faces.aging.ipgan import IPGAN
from tf_faces.training.task import Task

HQGM_TASK = Task(HQGM, dataset, partial(evaluate, model="hqgm"), demo, HQGMComparison)
IPGAN_TASK = Task(IPGAN, dataset, partial(evaluate, model="ipgan"), demo, IPGANComparison)

__all__ = ["HQGM", "HQGM_TASK", "IPGAN", "IPGAN_TASK", "dataset", "evaluate", "reage", "reage_photo"]
