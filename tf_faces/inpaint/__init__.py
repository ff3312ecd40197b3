"""Face inpainting: `fill` a hole in a photo, or train `CascadeGAN` on a `dataset`."""

from tf_faces.inpaint.apply import fill, fill_photo
from tf_faces.inpaint.comparison import CascadeComparison
from tf_faces.inpaint.data import dataset
from tf_faces.inpaint.demo import demo
from tf_faces.inpaint.evaluate import evaluate
from tf_faces.inpaint.model import CascadeGAN
from tf_faces.training.task import Task

TASK = Task(CascadeGAN, dataset, evaluate, demo, CascadeComparison)

__all__ = ["TASK", "CascadeGAN", "dataset", "evaluate", "fill", "fill_photo"]
