"""The protocol: age and identity, always together, by judges that no loss has seen."""

import numpy as np

from tf_faces import metrics
from tf_faces.aging.apply import MODELS, edits
from tf_faces.aging.data import from_crops, load_aged
from tf_faces.aging.model import AgingModel
from tf_faces.aging.networks import SIZE, as_heads
from tf_faces.files import PathLike
from tf_faces.priors import age, identity
from tf_faces.scores import Scores
from tf_faces.training.loading import resolve

ADULT_TARGETS = (25, 35, 45, 55, 65, 75)
_SOURCES = 200  # For each row, since dlib is slow.


def evaluate(
    path: PathLike, model: AgingModel | PathLike | None = None, split: str = "test", limit: int | None = 1000
) -> Scores:
    """Scores on `limit` faces of a split. A row for which there are no faces is left out."""
    network = resolve(MODELS, model)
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
        name: judged.score(network, sources[:_SOURCES], *rest)
        for name, (sources, *rest) in rows.items()
        if len(sources)
    }


def redrawn(model: AgingModel, faces: np.ndarray, ages: float | np.ndarray, raw: bool = True) -> np.ndarray:
    """The network's `raw` output, or else the faces as `reage` edits them. Rounded to 8 bits."""
    ages = np.full(len(faces), ages, np.float32)
    after = model.predict({"face": faces, "age": ages}, verbose=0) if raw else faces + edits(model, faces, ages)[0]
    return metrics.quantised(after).numpy()


class Judged:
    """A split's `faces` and `ages`, with the judge's `readings` of them."""

    def __init__(self, path: PathLike, split: str, limit: int | None, size: int = SIZE) -> None:
        identity.networks()
        batches = [inputs for inputs, _ in from_crops(load_aged(path, split, limit), False, 64, size=size)]
        self.faces, self.ages = (np.concatenate([batch[name] for batch in batches]) for name in ("face", "age"))
        self.readings = age.estimate(as_heads(self.faces), age.JUDGE)
        self._embeddings: dict[int, np.ndarray] = {}

    def aged(self, first: int, last: int) -> np.ndarray:
        """The places of the faces of these ages."""
        return np.flatnonzero((first <= self.ages) & (self.ages < last + 1))

    def distances(self, sources: np.ndarray, after: np.ndarray) -> np.ndarray:
        """From the face at each of these places to its result, by dlib."""
        for place in set(sources) - self._embeddings.keys():
            self._embeddings[place] = identity.embed(self.faces[[place]])[0]
        return np.linalg.norm(identity.embed(after) - [self._embeddings[place] for place in sources], axis=1)

    def score(self, model: AgingModel, sources: np.ndarray, target: int | None, raw: bool) -> dict[str, float]:
        """For the faces at these places, taken to the `target` age or, for None, each to its own."""
        before, readings = self.faces[sources], self.readings[sources]
        after = redrawn(model, before, self.ages[sources] if target is None else target, raw)
        read, same = age.estimate(as_heads(after), age.JUDGE), self.distances(sources, after) < identity.SAME_PERSON
        values = {"same_person": same, "age_before": readings, "age_after": read}
        if target is None:
            values["moved"] = np.abs(read - readings)
        elif len(real := self.readings[self.aged(target - 4, target + 5)]):
            values |= {"age_of_real": real, "off_real": np.abs(read - real.mean())}
        if raw and target is None:
            values |= metrics.rgb_scores(before, after)
        return {"faces": len(sources)} | metrics.means([values])
