"""The protocol: age and identity, always together, by judges that no loss has seen."""

import numpy as np

from tf_faces import metrics
from tf_faces.aging.apply import MODELS, edits
from tf_faces.aging.data import from_crops, load_aged
from tf_faces.aging.model import AgingModel
from tf_faces.files import PathLike
from tf_faces.priors import age, identity
from tf_faces.training.loading import resolve
from tf_faces.training.task import Scores

ADULT_TARGETS = (25, 35, 45, 55, 65, 75)
_SOURCES = 200  # For each row, since dlib is slow.


def evaluate(
    path: PathLike, model: AgingModel | PathLike | None = None, split: str = "test", limit: int | None = 1000
) -> Scores:
    """Scores on `limit` faces of a split. A row for which there are no faces is left out."""
    identity.networks()
    network = resolve(MODELS, model)
    batches = [inputs for inputs, _ in from_crops(load_aged(path, split, limit), False, 64)]
    return score(network, *(np.concatenate([batch[name] for batch in batches]) for name in ("face", "age")))


def score(model: AgingModel, faces: np.ndarray, ages: np.ndarray) -> Scores:
    readings = age.estimate(faces, age.JUDGE)
    embeddings: dict[int, np.ndarray] = {}

    def aged(first: int, last: int) -> np.ndarray:
        return np.flatnonzero((first <= ages) & (ages < last + 1))

    def row(sources: np.ndarray, target: int | None, raw: bool) -> dict[str, float]:
        before, wanted = faces[sources], ages[sources] if target is None else np.full(len(sources), target, np.float32)
        if raw:
            after = model.predict({"face": before, "age": wanted}, verbose=0)
        else:
            after = before + edits(model, before, wanted)[0]
        after = metrics.quantised(after).numpy()
        read = age.estimate(after, age.JUDGE)
        embeddings.update({place: identity.embed(faces[[place]])[0] for place in sources if place not in embeddings})
        distances = np.linalg.norm(identity.embed(after) - [embeddings[place] for place in sources], axis=1)
        values = {"same_person": distances < identity.SAME_PERSON, "age_before": readings[sources], "age_after": read}
        if target is None:
            values["moved"] = np.abs(read - readings[sources])
        elif len(real := aged(target - 4, target + 5)):
            values |= {"age_of_real": readings[real], "off_real": np.abs(read - readings[real].mean())}
        if raw and target is None:
            values |= {"psnr": metrics.psnr(before, after), "ssim": metrics.ssim(before, after)}
        return {"faces": len(sources)} | {name: float(np.mean(each)) for name, each in values.items()}

    everyone = np.arange(len(faces))
    rows = {
        "raw, own age": (everyone, None, True),
        "raw, 21-30 to 65": (aged(21, 30), 65, True),
        "own age": (everyone, None, False),
        "21-30 to 65": (aged(21, 30), 65, False),
        "61-80 to 25": (aged(61, 80), 25, False),
    } | {f"21-70 to {target}": (aged(21, 70), target, False) for target in ADULT_TARGETS}
    return {name: row(sources[:_SOURCES], *rest) for name, (sources, *rest) in rows.items() if len(sources)}
