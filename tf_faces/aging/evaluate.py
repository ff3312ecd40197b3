"""The protocol: age and identity, always together, by judges that no loss has seen."""

from typing import Any

import numpy as np

from tf_faces.aging.apply import edits
from tf_faces.aging.data import from_crops, load_aged
from tf_faces.aging.hqgm import HQGM
from tf_faces.aging.ipgan import IPGAN
from tf_faces.aging.networks import SIZE
from tf_faces.evaluation.candidates import Candidate
from tf_faces.evaluation.perceptual import scores as perceptual_scores
from tf_faces.evaluation.scores import Scores
from tf_faces.models import metrics
from tf_faces.priors import age_reading, identity
from tf_faces.storage.files import PathLike

ADULT_TARGETS = (25, 35, 45, 55, 65, 75)
_BATCH = 32
_SOURCES = 200  # For each row, since dlib is slow.


def evaluate(
    path: PathLike, model: Any = None, split: str = "test", limit: int | None = 1000, perceptual: bool = False
) -> Scores:
    """Scores on `limit` faces of a split. A row for which there are no faces is left out.

    `model` may be any Keras model or function from a dictionary of `face` and `age` to faces, whose result is always
    raw. `perceptual` adds `evaluation.perceptual.scores`. Its `frechet` is then from real faces of that age.
    """
    network = Candidate.of(model, (IPGAN, HQGM))
    judged = Judged(path, split, limit, network.size)
    everyone = np.arange(len(judged.faces))
    rows = {
        "raw, own age": (everyone, None, True),
        "raw, 21-30 to 65": (judged.aged(21, 30), 65, True),
        "own age": (everyone, None, False),
        "21-30 to 65": (judged.aged(21, 30), 65, False),
        "61-80 to 25": (judged.aged(61, 80), 25, False),
    } | {f"21-70 to {target}": (judged.aged(21, 70), target, False) for target in ADULT_TARGETS}
    return {
        name: judged.score(network, sources[:_SOURCES], target, raw, perceptual)
        for name, (sources, target, raw) in rows.items()
        if len(sources)
    }


def redrawn(model: Any, faces: np.ndarray, ages: float | np.ndarray, raw: bool = True) -> np.ndarray:
    """The network's `raw` output, or else the faces as `reage` edits them. Rounded to 8 bits."""
    ages = np.full(len(faces), ages, np.float32)
    network = Candidate.of(model, (IPGAN, HQGM))
    if not raw and network.ours is not None:
        return metrics.quantised(faces + edits(network.ours.photo_network(), faces, ages)[0]).numpy()
    batches = ({"face": faces[at : at + _BATCH], "age": ages[at : at + _BATCH]} for at in range(0, len(faces), _BATCH))
    return np.concatenate([network(batch) for batch in batches])


class Judged:
    """A split's `faces` and `ages`, with the judge's `readings` of them."""

    def __init__(self, path: PathLike, split: str, limit: int | None, size: int = SIZE) -> None:
        identity.networks()
        batches = [inputs for inputs, _ in from_crops(load_aged(path, split, limit), False, 64, size=size)]
        self.faces, self.ages = (np.concatenate([batch[name] for batch in batches]) for name in ("face", "age"))
        self.readings = age_reading.estimate(self.faces, age_reading.JUDGE)
        self._embeddings: dict[int, np.ndarray] = {}

    def aged(self, first: int, last: int) -> np.ndarray:
        """The places of the faces of these ages."""
        return np.flatnonzero((first <= self.ages) & (self.ages < last + 1))

    def distances(self, sources: np.ndarray, after: np.ndarray) -> np.ndarray:
        """From the face at each of these places to its result, by dlib."""
        for place in set(sources) - self._embeddings.keys():
            self._embeddings[place] = identity.embed(self.faces[[place]])[0]
        return np.linalg.norm(identity.embed(after) - [self._embeddings[place] for place in sources], axis=1)

    def score(
        self, model: Any, sources: np.ndarray, target: int | None, raw: bool, perceptual: bool = False
    ) -> dict[str, float]:
        """For the faces at these places, taken to the `target` age or, for None, each to its own."""
        before, readings = self.faces[sources], self.readings[sources]
        after = redrawn(model, before, self.ages[sources] if target is None else target, raw)
        read, same = (
            age_reading.estimate(after, age_reading.JUDGE),
            self.distances(sources, after) < identity.SAME_PERSON,
        )
        values = {"same_person": same, "age_before": readings, "age_after": read}
        if target is None:
            values["moved"] = np.abs(read - readings)
        elif len(real := self.readings[self.aged(target - 4, target + 5)]):
            values |= {"age_of_real": real, "off_real": np.abs(read - real.mean())}
        if raw and target is None:
            values |= metrics.rgb_scores(before, after)
        peers = before if target is None else self.faces[self.aged(target - 4, target + 5)[:_SOURCES]]
        more = perceptual_scores(before, after, peers) if perceptual else {}
        return {"faces": len(sources)} | metrics.means([values]) | more
