"""The paper's protocol: PSNR and SSIM on RGB over whole 128×128 frames, for each kind of mask, beside Telea's."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_faces import metrics
from tf_faces.datasets.cache import load_faces
from tf_faces.files import PathLike
from tf_faces.inpaint import masks as kinds
from tf_faces.inpaint.data import from_crops
from tf_faces.inpaint.model import CascadeGAN
from tf_faces.inpaint.plain import telea
from tf_faces.training.loading import resolve
from tf_faces.training.losses import gradient_energy
from tf_faces.training.task import Scores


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
    return {name: score(network, from_crops(faces, False, 50, name)) for name in names}


def score(model: CascadeGAN, data: tf.data.Dataset) -> dict[str, float]:
    batches = [
        _scores(batch["face"], batch["mask"], metrics.quantised(model.predict_on_batch(batch))) for batch in data
    ]
    table = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    means = {name: float(column.mean()) for name, column in table.items()}
    sharpness = means.pop("energy") / max(means.pop("real_energy"), 1e-9)
    return {"faces": len(table["psnr"]), **means, "sharpness": sharpness}


def _scores(real: tf.Tensor, mask: tf.Tensor, filled: tf.Tensor) -> dict[str, tf.Tensor]:
    pairs = zip(np.rint(255 * real).astype(np.uint8), mask.numpy()[..., 0] > 0, strict=True)
    baseline = np.stack([telea(face, hole) for face, hole in pairs]) / np.float32(255)
    telea_psnr, psnr = metrics.psnr(real, baseline), metrics.psnr(real, filled)
    return {
        "telea_psnr": telea_psnr,
        "psnr": psnr,
        "psnr_gain": psnr - telea_psnr,
        # All the error is in the hole.
        "hole_psnr": psnr + 10 * np.log10(np.maximum(np.mean(mask, axis=(1, 2, 3)), 1e-4)),
        "telea_ssim": metrics.ssim(real, baseline),
        "ssim": metrics.ssim(real, filled),
        "energy": tf.reduce_sum(mask * gradient_energy(filled), (1, 2, 3)),
        "real_energy": tf.reduce_sum(mask * gradient_energy(real), (1, 2, 3)),
    }
