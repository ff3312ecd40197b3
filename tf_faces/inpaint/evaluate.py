"""The paper's protocol: PSNR and SSIM on RGB over whole frames, for each kind of mask, beside Telea's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_faces.datasets.cache import load_faces
from tf_faces.evaluation.candidates import Candidate
from tf_faces.evaluation.perceptual import of_batches
from tf_faces.evaluation.scores import Scores
from tf_faces.inpaint import masks as kinds
from tf_faces.inpaint.data import from_crops, from_portraits
from tf_faces.inpaint.model import CascadeGAN
from tf_faces.inpaint.plain import telea
from tf_faces.models import metrics
from tf_faces.models.wiring import Tensors
from tf_faces.portraits.data import is_large
from tf_faces.storage.files import PathLike


def evaluate(
    path: PathLike,
    model: Any = None,
    split: str = "test",
    masks: str | Sequence[str] = ("centre", *kinds.PUBLISHED, "strokes"),
    limit: int | None = 1000,
    perceptual: bool = False,
) -> Scores:
    """Mean scores over the first `limit` faces of a split, with a row for each kind of mask.

    `model` may be any Keras model or function from a dictionary of `face`, grey in the hole, and `mask`, to faces. Only
    what it draws in the hole counts. `perceptual` adds `evaluation.perceptual.scores`.
    """
    names = [masks] if isinstance(masks, str) else masks
    kinds.checked(names)
    network, faces = Candidate.of(model, CascadeGAN), load_faces(path, split, limit=limit)
    batches = from_portraits if is_large(network.size) else from_crops
    return {name: score(network, batches(faces, False, 50, name), perceptual) for name in names}


def score(model: Any, data: tf.data.Dataset, perceptual: bool = False) -> dict[str, float]:
    network, rows, pairs, holes = Candidate.of(model, CascadeGAN), [], [], []
    for batch in data:
        face, is_hole = batch["face"], batch["mask"] > 0
        filled = network({"face": tf.where(is_hole, 0.5, face), "mask": batch["mask"]})
        pairs.append((face, tf.where(is_hole, filled, metrics.quantised(face))))
        holes.append(batch["mask"])
        rows.append(_scores(batch, pairs[-1][1]))
    more = {"sharpness": metrics.sharpness(pairs, holes)} | (of_batches(pairs) if perceptual else {})
    return {"faces": sum(map(len, holes)), **metrics.means(rows), **more}


def by_telea(batch: Tensors) -> np.ndarray:
    pairs = zip(np.rint(255 * batch["face"]).astype(np.uint8), batch["mask"].numpy()[..., 0] > 0, strict=True)
    return np.stack([telea(face, hole) for face, hole in pairs]) / np.float32(255)


def _scores(batch: Tensors, filled: tf.Tensor) -> Tensors:
    baseline, own = (metrics.rgb_scores(batch["face"], each) for each in (by_telea(batch), filled))
    return {
        "telea_psnr": baseline["psnr"],
        "psnr": own["psnr"],
        "psnr_gain": own["psnr"] - baseline["psnr"],
        # All the error is in the hole.
        "hole_psnr": own["psnr"] + 10 * np.log10(np.maximum(np.mean(batch["mask"], axis=(1, 2, 3)), 1e-4)),
        "telea_ssim": baseline["ssim"],
        "ssim": own["ssim"],
    }
