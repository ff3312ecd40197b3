"""The paper's protocol: PSNR and SSIM on the Y channel of whole 128×128 crops, beside bicubic's."""

from typing import Any

import tensorflow as tf

from tf_faces.datasets.cache import load_faces
from tf_faces.evaluation.candidates import Candidate
from tf_faces.evaluation.perceptual import of_batches
from tf_faces.evaluation.scores import Scores
from tf_faces.fsr.data import check_photo, from_crops, from_portraits
from tf_faces.fsr.degradations import PUBLISHED
from tf_faces.fsr.model import MultiPriorFSR
from tf_faces.models import metrics
from tf_faces.models.resample import resize
from tf_faces.models.wiring import Tensors
from tf_faces.portraits.data import is_large
from tf_faces.storage.files import PathLike


def evaluate(
    path: PathLike,
    model: Any = None,
    split: str = "test",
    degradation: str | None = None,
    partition: str = "official",
    limit: int | None = 1000,
    perceptual: bool = False,
) -> Scores:
    """Mean scores over the first `limit` faces of a split, for one degradation or each of the paper's three.

    A model of the `large` recipe is scored on its own degradation, "photo", where the baseline is the spoilt face.
    `model` may be any Keras model or function from a batch of 16×16 faces to one of 128×128.
    `perceptual` adds `evaluation.perceptual.scores`.
    """
    network = Candidate.of(model, MultiPriorFSR)
    faces = load_faces(path, split, partition, limit)
    if is_large(network.size):
        check_photo(degradation or "photo")
        return {"photo": score(network, from_portraits(faces, False, 8), perceptual)}
    names = [degradation] if degradation else PUBLISHED
    return {name: score(network, from_crops(faces, False, 50, name), perceptual) for name in names}


def score(model: Any, data: tf.data.Dataset, perceptual: bool = False) -> dict[str, float]:
    network, rows, pairs = Candidate.of(model, MultiPriorFSR), [], []
    for small, truth in data:
        pairs.append((truth["face"], network(small)))
        rows.append(_scores(small, *pairs[-1]))
    more = of_batches(pairs) if perceptual else {}
    return {"faces": sum(len(row["psnr"]) for row in rows), **metrics.means(rows), **more}


def _scores(small: tf.Tensor, truth: tf.Tensor, restored: tf.Tensor) -> Tensors:
    baseline, own = (metrics.luma_scores(truth, each) for each in (resize(small, truth.shape[1]), restored))
    gain = own["psnr"] - baseline["psnr"]
    return {"bicubic_psnr": baseline["psnr"], "bicubic_ssim": baseline["ssim"], **own, "psnr_gain": gain}
