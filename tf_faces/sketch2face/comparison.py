"""The paper's table 1, on held-out faces as well as on training samples, and T-GAN without matching awareness."""

from pathlib import Path
from typing import Any

from tf_faces.sketch2face import networks
from tf_faces.sketch2face.evaluate import fidelity, gathered, in_batches, means, obedience
from tf_faces.sketch2face.model import TGAN
from tf_faces.sketch2face.portraits import load_portraits
from tf_faces.training.comparison import SHOWN, Comparison, Result
from tf_faces.training.loading import resolve

_NO_TEXT = {"text_encoder": None}
_ADVERSARY_ALONE = _NO_TEXT | {f"{term}_weight": 0.0 for term in ("pixel", "parsing", "feature", "sharpness")}


def _pretrained() -> dict[str, Any]:
    """The preset's encoders, so that no row spends its budget on the first stage."""
    preset = TGAN.from_preset()
    return {"text_encoder": preset.text_encoder, "image_encoder": preset.image_encoder}


class TGANComparison(Comparison):
    steps, repeated = 300, "T-GAN"
    rows = {
        "GAN": lambda: _ADVERSARY_ALONE | {"trunk": networks.small_trunk(conditional=False)},
        "cGAN": lambda: _ADVERSARY_ALONE,
        "pix2pix": lambda: _NO_TEXT,
        "T-GAN, not matching-aware": lambda: _pretrained() | {"matching_aware": False},
        "T-GAN": _pretrained,
    }

    def __init__(self, path: Path, limit: int) -> None:
        self.held_out, self.seen = (load_portraits(path, split, limit) for split in ("test", "train"))
        (self.shown,) = in_batches(resolve(TGAN, None), self.held_out[:SHOWN])

    def untrained(self) -> dict[str, Result]:
        return {"original": Result({}, self.shown["photo"]), "sketch": Result({}, self.shown["sketch"])}

    def result(self, model: TGAN) -> Result:
        held_out = means(gathered(model, self.held_out, [fidelity, obedience] if model.text_encoder else [fidelity]))
        seen = means(gathered(model, self.seen, [fidelity]))
        scores = {name: held_out[name] for name in ("psnr", "ssim", "mse")}
        scores |= {f"training {name}": seen[name] for name in ("psnr", "ssim")}
        scores |= {name: held_out[name] for name in ("hair", "skin") if name in held_out}
        return Result(scores, model(self.shown))
