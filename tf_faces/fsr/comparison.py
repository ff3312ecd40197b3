"""The paper's table 1 and its two ablations. Each row trains on all three degradations, and is scored on each."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tensorflow as tf

from tf_faces.datasets.cache import load_faces
from tf_faces.fsr import networks
from tf_faces.fsr.data import from_crops
from tf_faces.fsr.degradations import PUBLISHED
from tf_faces.fsr.model import MultiPriorFSR
from tf_faces.models import metrics
from tf_faces.models.resample import resize
from tf_faces.training.comparison import Comparison, Result

_SHOWN_OF_EACH = 3


class FSRComparison(Comparison):
    steps, repeated = 800, "fsr"
    data_options = {"degradation": list(PUBLISHED)}
    rows = {
        "plain residual network": lambda: {"parsing": None, "reconstruction": networks.small_residual()},
        "no parsing supervision": lambda: {"parsing_weight": 0.0},
        "no attribute supervision": lambda: {"attribute_weight": 0.0},
        "fsr with the GAN": lambda: {"adversarial_weight": 0.005},
        "fsr": dict,
    }
    paper_rows = {
        "no parsing supervision": lambda: {"parsing_weight": 0.0, "adversarial_weight": 0.0},
        "no attribute supervision": lambda: {"attribute_weight": 0.0, "adversarial_weight": 0.0},
        "fsr with the GAN": dict,
        "fsr": lambda: {"adversarial_weight": 0.0},
    }
    baseline = "bicubic", "Bic psnr"

    def __init__(self, path: Path, limit: int) -> None:
        faces = load_faces(path, "test", limit=limit)
        self.batches = {name: list(from_crops(faces, False, 50, name)) for name in PUBLISHED}
        self.faces, self.columns = len(faces), [name for name in PUBLISHED for _ in faces[:_SHOWN_OF_EACH]]
        if not faces[0].example.attributes:
            print(f"{path}: has no attribute labels, so that ablation is left out", file=sys.stderr)
            self.rows, self.paper_rows = (
                {label: row for label, row in rows.items() if label != "no attribute supervision"}
                for rows in (self.rows, self.paper_rows)
            )

    def untrained(self) -> dict[str, Result]:
        firsts = [batches[0] for batches in self.batches.values()]
        return {
            "original": Result({}, [face for _, truth in firsts for face in truth["face"][:_SHOWN_OF_EACH]]),
            "input": Result({}, [face for small, _ in firsts for face in small[:_SHOWN_OF_EACH]]),
            "bicubic": self._result(partial(resize, side=networks.SIZE)),
        }

    def result(self, model: MultiPriorFSR) -> Result:
        return self._result(model.predict_on_batch)

    def _result(self, enlarge: Callable[[tf.Tensor], tf.Tensor]) -> Result:
        scores: dict[str, float] = {}
        pictures = []
        for name, batches in self.batches.items():
            pairs = [(truth["face"], metrics.quantised(enlarge(small))) for small, truth in batches]
            means = metrics.means(metrics.luma_scores(*pair) for pair in pairs)
            scores |= {f"{name} {score}": value for score, value in means.items()}
            if name == "Bic":
                sharpness = metrics.sharpness(pairs)
            pictures.extend(pairs[0][1][:_SHOWN_OF_EACH])
        return Result(scores | {"Bic sharpness": sharpness}, pictures)
