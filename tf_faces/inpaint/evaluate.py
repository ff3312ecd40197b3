"""The paper's protocol: PSNR and SSIM on RGB over whole frames, for each kind of mask, beside Telea's."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_faces import metrics
from tf_faces.datasets.cache import load_faces
from tf_faces.files import PathLike
from tf_faces.inpaint import masks as kinds
from tf_faces.inpaint.data import from_crops, from_portraits
from tf_faces.inpaint.model import CascadeGAN
from tf_faces.inpaint.plain import telea
from tf_faces.layers import Tensors
from tf_faces.portraits.data import is_large
from tf_faces.scores import Scores
from tf_faces.training.loading import resolve


def evaluate(
    path: PathLike,
    model: CascadeGAN | PathLike | None = None,
    split: str = "test",
    masks: str | Sequence[str] = ("centre", *kinds.PUBLISHED, "strokes"),
    limit: int | None = 1000,
) -> Scores:
    """Mean scores over the first `limit` faces of a split, with a row for each kind of mask."""
    names = [masks] if isinstance(masks, str) else masks
    kinds.checked(names)
    network, faces = resolve(CascadeGAN, model), load_faces(path, split, limit=limit)
    batches = from_portraits if is_large(network.size) else from_crops
    return {name: score(network, batches(faces, False, 50, name)) for name in names}


def score(model: CascadeGAN, data: tf.data.Dataset) -> dict[str, float]:
    rows, pairs, holes = [], [], []
    for batch in data:
        pairs.append((batch["face"], metrics.quantised(model.predict_on_batch(batch))))
        holes.append(batch["mask"])
        rows.append(_scores(batch, pairs[-1][1]))
    return {"faces": sum(map(len, holes)), **metrics.means(rows), "sharpness": metrics.sharpness(pairs, holes)}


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
