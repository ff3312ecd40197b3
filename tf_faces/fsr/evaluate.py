"""The paper's protocol: PSNR and SSIM on the Y channel of whole 128×128 crops, beside bicubic's."""

import numpy as np
import tensorflow as tf

from tf_faces import metrics
from tf_faces.datasets.cache import load_faces
from tf_faces.files import PathLike
from tf_faces.fsr.data import from_crops
from tf_faces.fsr.degradations import PUBLISHED
from tf_faces.fsr.model import MultiPriorFSR
from tf_faces.fsr.networks import SIZE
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
    """Mean scores over the first `limit` faces of a split, for one degradation or each of the paper's three."""
    network = resolve(MultiPriorFSR, model)
    faces = load_faces(path, split, partition, limit)
    names = [degradation] if degradation else PUBLISHED
    return {name: score(network, from_crops(faces, False, 50, name)) for name in names}


def score(model: MultiPriorFSR, data: tf.data.Dataset) -> dict[str, float]:
    rows = []
    for small, truth in data:
        results = resize(small, SIZE), model.predict_on_batch(small)
        scores = [metrics.luma_scores(truth["face"], result) for result in results]
        rows.append(np.column_stack([each[name] for each in scores for name in ("psnr", "ssim")]))
    table = np.concatenate(rows)
    means = dict(zip(("bicubic_psnr", "bicubic_ssim", "psnr", "ssim"), table.mean(axis=0).tolist(), strict=True))
    return {"faces": len(table), **means, "psnr_gain": means["psnr"] - means["bicubic_psnr"]}
