"""The paper's tables 1 and 2, and its cascade without dense connections. Each row trains on the paper's masks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tf_faces.datasets.cache import load_faces
from tf_faces.inpaint import networks
from tf_faces.inpaint.data import from_crops
from tf_faces.inpaint.evaluate import by_telea
from tf_faces.inpaint.masks import PUBLISHED
from tf_faces.inpaint.model import CascadeGAN
from tf_faces.models import metrics
from tf_faces.models.wiring import Tensors
from tf_faces.training.comparison import Comparison, Result

_MASKS = ("M1", "M2", "M3", "M4")


def _row(dense: bool = True, **changes: Any) -> dict[str, Any]:
    """With the paper's two terms alone, pulling about equally hard. At its 0.035, the critics drown L1."""
    weights = {f"{term}_weight": 0.0 for term in ("squared", "outline", "feature", "sharpness")}
    parts = {"coarse": networks.small_coarse(dense=dense), "refiner": networks.small_refiner(dense=dense)}
    return weights | {"pixel_weight": 0.965, "adversarial_weight": 0.001} | parts | changes


class CascadeComparison(Comparison):
    steps, repeated = 300, "cascade"
    data_options = {"masks": list(PUBLISHED)}
    columns = [name for name in _MASKS for _ in range(2)]
    rows = {
        "one stage, plain GAN": partial(_row, refiner=None, adversary="gan"),
        "one stage, WGAN-GP": partial(_row, refiner=None),
        "cascade, not dense": partial(_row, dense=False),
        "cascade": _row,
    }
    paper_rows = {
        "one stage, plain GAN": lambda: {"refiner": None, "adversary": "gan"},
        "one stage, WGAN-GP": lambda: {"refiner": None},
        "cascade, not dense": lambda: {
            "coarse": networks.paper_coarse(dense=False),
            "refiner": networks.paper_refiner(dense=False),
        },
        "cascade": dict,
    }
    baseline = "Telea", "M4 psnr"

    def __init__(self, path: Path, limit: int) -> None:
        faces = load_faces(path, "test", limit=limit)
        self.batches = {name: list(from_crops(faces, False, 50, name)) for name in _MASKS}
        self.faces = len(faces)

    def untrained(self) -> dict[str, Result]:
        return {
            "original": Result({}, self._shown(lambda batch: batch["face"])),
            "input": Result({}, self._shown(lambda batch: np.maximum(batch["face"], batch["mask"]))),
            "Telea": self._result(by_telea),
        }

    def result(self, model: CascadeGAN) -> Result:
        return self._result(model.predict_on_batch)

    def _shown(self, fill: Callable[[Tensors], np.ndarray]) -> np.ndarray:
        """Two faces for each mask."""
        filled = [np.asarray(fill(batches[0])) for batches in self.batches.values()]
        return np.stack([filled[place // 2][place % len(filled[0])] for place in range(len(self.columns))])

    def _result(self, fill: Callable[[Tensors], np.ndarray]) -> Result:
        scores: dict[str, float] = {}
        for name, batches in self.batches.items():
            pairs = [(batch["face"], metrics.quantised(fill(batch))) for batch in batches]
            means = metrics.means(metrics.rgb_scores(*pair) for pair in pairs)
            scores |= {f"{name} {score}": value for score, value in means.items()}
        sharpness = metrics.sharpness(pairs, [batch["mask"] for batch in batches])
        return Result(scores | {f"{name} sharpness": sharpness}, self._shown(fill))
