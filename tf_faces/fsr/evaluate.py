"""The paper's protocol: PSNR and SSIM on the Y channel of whole 128×128 crops, beside bicubic's."""

import tensorflow as tf

from tf_faces import metrics
from tf_faces.datasets.cache import load_faces
from tf_faces.files import PathLike
from tf_faces.fsr.data import check_photo, from_crops, from_portraits
from tf_faces.fsr.degradations import PUBLISHED
from tf_faces.fsr.model import MultiPriorFSR
from tf_faces.layers import Tensors
from tf_faces.portraits.data import is_large
from tf_faces.resample import resize
from tf_faces.scores import Scores
from tf_faces.training.loading import resolve


def evaluate(
    path: PathLike,
    model: MultiPriorFSR | PathLike | None = None,
    split: str = "test",
    degradation: str | None = None,
    partition: str = "official",
    limit: int | None = 1000,
) -> Scores:
    """Mean scores over the first `limit` faces of a split, for one degradation or each of the paper's three.

    A model of the `large` recipe is scored on its own degradation, "photo", where the baseline is the spoilt face.
    """
    network = resolve(MultiPriorFSR, model)
    faces = load_faces(path, split, partition, limit)
    if is_large(network.size):
        check_photo(degradation or "photo")
        return {"photo": score(network, from_portraits(faces, False, 8))}
    names = [degradation] if degradation else PUBLISHED
    return {name: score(network, from_crops(faces, False, 50, name)) for name in names}


def score(model: MultiPriorFSR, data: tf.data.Dataset) -> dict[str, float]:
    rows = [_scores(small, truth["face"], model.predict_on_batch(small)) for small, truth in data]
    return {"faces": sum(len(row["psnr"]) for row in rows), **metrics.means(rows)}


def _scores(small: tf.Tensor, truth: tf.Tensor, restored: tf.Tensor) -> Tensors:
    baseline, own = (metrics.luma_scores(truth, each) for each in (resize(small, truth.shape[1]), restored))
    gain = own["psnr"] - baseline["psnr"]
    return {"bicubic_psnr": baseline["psnr"], "bicubic_ssim": baseline["ssim"], **own, "psnr_gain": gain}
