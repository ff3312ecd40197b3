"""The paper's table 1, on held-out faces, and T-GAN without matching awareness."""

from pathlib import Path
from typing import Any

from tf_faces.sketch2face import networks
from tf_faces.sketch2face.evaluate import fidelity, gathered, in_batches, means, obedience
from tf_faces.sketch2face.model import TGAN
from tf_faces.sketch2face.portraits import load_portraits
from tf_faces.training.comparison import SHOWN, Comparison, Result
from tf_faces.training.loading import resolve

_PAPERS_TERMS = {f"{term}_weight": 0.0 for term in ("parsing", "feature", "sharpness")}
_PIX2PIX = _PAPERS_TERMS | {"text_encoder": None}
_CGAN = _PIX2PIX | {"pixel_weight": 0.0}


def _with_text() -> dict[str, Any]:
    """The preset's encoders, so that no row spends its budget on the first stage."""
    preset = TGAN.from_preset()
    return _PAPERS_TERMS | {"text_encoder": preset.text_encoder, "image_encoder": preset.image_encoder}


class TGANComparison(Comparison):
    steps, repeated = 300, "T-GAN"
    rows = {
        "GAN": lambda: _CGAN | {"trunk": networks.small_trunk(conditional=False)},
        "cGAN": lambda: _CGAN,
        "pix2pix": lambda: _PIX2PIX,
        "T-GAN, not matching-aware": lambda: _with_text() | {"matching_aware": False},
        "T-GAN": _with_text,
    }

    def __init__(self, path: Path, limit: int) -> None:
        self.portraits = load_portraits(path, "test", limit)
        self.faces = len(self.portraits)
        (self.shown,) = in_batches(resolve(TGAN, None), self.portraits[:SHOWN], as_trained=True)

    def untrained(self) -> dict[str, Result]:
        return {"original": Result({}, self.shown["photo"]), "sketch": Result({}, self.shown["sketch"])}

    def result(self, model: TGAN) -> Result:
        """Against photos with the plain backdrop, or most of the error would be the background's."""
        tests = [fidelity, obedience] if model.text_encoder else [fidelity]
        scores = means(gathered(model, self.portraits, tests, as_trained=True))
        kept = ("psnr", "ssim", "mse", "hair", "skin")
        return Result({name: scores[name] for name in kept if name in scores}, model(self.shown))
