"""Sketch and text to photo: `render` a drawing, or train `TGAN` on a `dataset`."""

from tf_faces.sketch2face.apply import render, render_photo
from tf_faces.sketch2face.comparison import TGANComparison
from tf_faces.sketch2face.data import dataset
from tf_faces.sketch2face.demo import demo
from tf_faces.sketch2face.embedding import JointEmbedding
from tf_faces.sketch2face.evaluate import evaluate
from tf_faces.sketch2face.model import TGAN
from tf_faces.sketch2face.text import TextEncoder
from tf_faces.training.task import Task

TASK = Task(TGAN, dataset, evaluate, demo, TGANComparison)

__all__ = ["TASK", "TGAN", "JointEmbedding", "TextEncoder", "dataset", "evaluate", "render", "render_photo"]
