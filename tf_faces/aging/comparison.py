"""HQGM's table 1, and IPGAN's two experiments and ablations. All score the network's raw output."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tf_faces.aging import groups, networks
from tf_faces.aging.base import AgingModel
from tf_faces.aging.evaluate import Judged, redrawn
from tf_faces.aging.ipgan import IPGAN
from tf_faces.aging.recipes import HQGM_VARIANTS, NARROW, PAPER_TERMS_ALONE, bottleneck
from tf_faces.aging.recognition import Copier, Recognition, aged_copies, shifted_copies
from tf_faces.models import metrics
from tf_faces.models.resample import resize
from tf_faces.priors import age_reading
from tf_faces.runtime.loading import resolve
from tf_faces.training.comparison import SHOWN, Comparison, Result

_FOR_DLIB = 100


class _AgingComparison(Comparison):
    """The sheet has four faces, each at its own age and at 65."""

    def __init__(self, path: Path, limit: int) -> None:
        self.judged = Judged(path, "test", limit)
        self.by_youth = np.argsort(np.abs(self.judged.ages - 25), stable=True)
        self.faces, self.columns = len(self.by_youth), ["own age", "65"] * min(len(self.by_youth), SHOWN // 2)

    def _pictures(self, model: AgingModel | None) -> np.ndarray:
        shown = self.by_youth[: SHOWN // 2].repeat(2)
        faces, ages = self.judged.faces[shown], np.where(np.arange(len(shown)) % 2, 65, self.judged.ages[shown])
        return redrawn(model, faces, ages) if model else faces


def _hqgm_row(variant: str) -> dict[str, Any]:
    """`small`'s own generator edits the photo, and so rebuilds it all but perfectly under any loss."""
    arguments = bottleneck(NARROW) | {"discriminator": networks.paper_autoencoder(NARROW), "blend": False}
    arguments |= {"gamma": 0.5, "k_rate": 0.001, "generator_steps": 5}
    # ImageNet's VGG-16 takes pixels on another scale than VGG-Face, and 1e-4 would leave its term dead.
    arguments |= {"feature_weight": 0.02, "gradient_weight": 3e-4, "adversarial_weight": 1e-4}
    return arguments | HQGM_VARIANTS[variant]("small")


_TABLE_1 = {
    "L2 + GAN": "gan",
    "L2 + BEGAN": "began",
    "L2 + BEGAN + Lf": "began+feature",
    "L2 + BEGAN + Lgdl": "began+gradient",
    "CAAE": "caae",
    "HQGM": "hqgm",
}


class HQGMComparison(_AgingComparison):
    steps, repeated = 1200, "L2 + BEGAN"
    rows = {label: partial(_hqgm_row, variant) for label, variant in _TABLE_1.items()}
    paper_rows = {label: partial(HQGM_VARIANTS[variant], "paper") for label, variant in _TABLE_1.items()}
    baseline = "thumbnail", "psnr"

    def untrained(self) -> dict[str, Result]:
        """The thumbnail is of 8×8 pixels: about four times as many numbers as `z` has."""
        faces = self.judged.faces
        scores = metrics.means([metrics.rgb_scores(faces, resize(resize(faces, 8), networks.SIZE))])
        return {"original": Result({}, self._pictures(None)), "thumbnail": Result(scores)}

    def result(self, model: AgingModel) -> Result:
        faces, young = self.judged.faces, self.by_youth[:_FOR_DLIB]
        rebuilt, older = redrawn(model, faces, self.judged.ages), redrawn(model, faces[young], 65)
        scores = metrics.means([metrics.rgb_scores(faces, rebuilt)])
        scores["sharpness"] = metrics.sharpness([(faces, rebuilt)])
        scores["years gained"] = float(
            np.mean(
                age_reading.estimate(older, age_reading.JUDGE) - age_reading.estimate(rebuilt[young], age_reading.JUDGE)
            )
        )
        scores["identity distance"] = float(self.judged.distances(young, older).mean())
        return Result(scores, self._pictures(model))


def _ipgan_row(feature: float = 0.005, image: float = 0.02) -> dict[str, Any]:
    """With the paper's three terms alone, each of about the same size. `small`'s own would do the anchors' job."""
    return PAPER_TERMS_ALONE | {"feature_weight": feature, "image_weight": image}


class IPGANComparison(_AgingComparison):
    """`people` are the datasets for the recognition experiment: see `datasets.people`."""

    steps, repeated = 600, "IPGAN"
    rows = {"no Lfeat": partial(_ipgan_row, 0.0), "no Limage": partial(_ipgan_row, image=0.0), "IPGAN": _ipgan_row}
    paper_rows = {
        "no Lfeat": lambda: {"feature_weight": 0.0},
        "no Limage": lambda: {"image_weight": 0.0},
        "IPGAN": dict,
    }
    baseline = "a guess", "age accuracy"

    def __init__(self, path: Path, limit: int, people: Sequence[Path] = ()) -> None:
        super().__init__(path, limit)
        self.recognition = {f"recognition, {each}": Recognition(each, limit) for each in people}
        # Each face is taken to the age of another from a different group, as in training.
        ages, random = self.judged.ages, np.random.default_rng(0)
        own = _group(ages)
        self.targets = np.array([random.choice(ages[own != group] if np.ptp(own) else ages) for group in own])

    def untrained(self) -> dict[str, Result]:
        scores = {"age accuracy": _accuracy(self.judged.ages, self.judged.readings)} | self._recognised(lambda _: [])
        return {
            "real faces": Result(scores, self._pictures(None)),
            "a guess": Result({"age accuracy": 1 / len(np.unique(_group(self.targets)))}),
            "shifted copies": Result(self._recognised(shifted_copies)),
            "the preset": self.result(resolve(IPGAN, None)),
        }

    def result(self, model: AgingModel) -> Result:
        faces = self.judged.faces
        aged = redrawn(model, faces, self.targets)
        scores = {"age accuracy": _accuracy(self.targets, age_reading.estimate(aged, age_reading.JUDGE))}
        scores |= self._recognised(partial(aged_copies, model))
        distances = self.judged.distances(np.arange(len(faces))[:_FOR_DLIB], aged[:_FOR_DLIB])
        own_age = metrics.psnr(faces, redrawn(model, faces, self.judged.ages))
        scores |= metrics.means([{"identity distance": distances, "own-age psnr": own_age}])
        return Result(scores, self._pictures(model))

    def _recognised(self, copies: Copier) -> dict[str, float]:
        return {name: experiment.accuracy(copies) for name, experiment in self.recognition.items()}


def _group(ages: np.ndarray) -> np.ndarray:
    return groups.index(ages, groups.FIVE_GROUPS).numpy()


def _accuracy(ages: np.ndarray, readings: np.ndarray) -> float:
    """The mean over the paper's five groups, since real and generated faces fill them differently."""
    wanted, read = _group(ages), _group(readings)
    return float(np.mean([np.mean(read[wanted == group] == group) for group in np.unique(wanted)]))
