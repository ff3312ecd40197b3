"""The paper's table 1, on held-out faces, and T-GAN without matching awareness."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tf_faces.evaluation.candidates import Candidate
from tf_faces.models import metrics
from tf_faces.models.wiring import Tensors
from tf_faces.sketch2face import networks
from tf_faces.sketch2face.evaluate import fidelity, for_recipe, gathered, in_batches, means, obedience
from tf_faces.sketch2face.model import TGAN
from tf_faces.sketch2face.portraits import load_portraits
from tf_faces.training.comparison import SHOWN, Comparison, Result


def _row(conditional: bool = True, with_text: bool = True, **changes: Any) -> dict[str, Any]:
    """With the paper's two terms at 100 to 1. Without its own terms, `small`'s discriminator would drown L1."""
    weights = {f"{term}_weight": 0.0 for term in ("parsing", "feature", "sharpness")} | {"adversarial_weight": 0.01}
    encoders: dict[str, Any] = {"text_encoder": None}
    if with_text:  # The preset's, so that no row spends its budget on the first stage.
        preset = TGAN.from_preset()
        encoders = {"text_encoder": preset.text_encoder, "image_encoder": preset.image_encoder}
    return weights | encoders | {"trunk": networks.plain_trunk(conditional=conditional)} | changes


class TGANComparison(Comparison):
    steps, repeated = 400, "T-GAN"
    rows = {
        "GAN": partial(_row, conditional=False, with_text=False, pixel_weight=0.0),
        "cGAN": partial(_row, with_text=False, pixel_weight=0.0),
        "pix2pix": partial(_row, with_text=False),
        "T-GAN, not matching-aware": partial(_row, matching_aware=False),
        "T-GAN": _row,
    }
    paper_rows = {
        "GAN": lambda: {"trunk": networks.paper_trunk(conditional=False), "text_encoder": None, "pixel_weight": 0.0},
        "cGAN": lambda: {"text_encoder": None, "pixel_weight": 0.0},
        "pix2pix": lambda: {"text_encoder": None},
        "T-GAN, not matching-aware": lambda: {"matching_aware": False},
        "T-GAN": dict,
    }
    baseline = "the mean photo", "psnr"

    def __init__(self, path: Path, limit: int) -> None:
        self.portraits = load_portraits(path, "test", limit)
        self.faces = len(self.portraits)

    def _shown(self, model: Candidate) -> Tensors:
        (batch,) = in_batches(model, self.portraits[:SHOWN], as_trained=True)
        return batch

    def untrained(self) -> dict[str, Result]:
        size = TGAN.recipes[self.recipe].data_options.get("size", networks.SMALL_SIZE)
        batches = list(for_recipe(self.recipe, size, self.portraits, as_trained=True))
        shown = {name: batches[0][name][:SHOWN] for name in ("photo", "sketch")}
        photos = np.concatenate([batch["photo"] for batch in batches])
        mean = np.broadcast_to(photos.mean(axis=0), photos.shape)
        return {
            "original": Result({}, shown["photo"]),
            "sketch": Result({}, shown["sketch"]),
            "the mean photo": Result(metrics.means([metrics.rgb_scores(photos, mean)])),
        }

    def result(self, model: TGAN) -> Result:
        """Against photos with any backdrop that it trained on, or most of the error would be the background's."""
        tests, network = [fidelity, obedience] if model.text_encoder else [fidelity], Candidate.of(model, TGAN)
        scores = means(gathered(network, self.portraits, tests, as_trained=True))
        kept = ("psnr", "ssim", "mse", "hair", "skin")
        return Result({name: scores[name] for name in kept if name in scores}, model(self._shown(network)))
