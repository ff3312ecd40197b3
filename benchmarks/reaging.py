"""`tf-faces age` on whole photos. DATA holds the folders celebamask and fairface.

Ages are the judge's readings. `sheets` writes results without their targets to runs/ages.
"""

from pathlib import Path

import numpy as np
import whole_photos as photos
from skimage.color import rgb2lab
from whole_photos import Photos

from tf_faces.evaluation.scores import Scores
from tf_faces.priors import age_reading

SIDE = 512
_CHEEKS = np.s_[:, 68:80, 44:84]  # Of a head of 128 pixels.


def readings(given: Photos) -> np.ndarray:
    return age_reading.estimate(photos.cut(given, photos.heads_of(given)), age_reading.JUDGE)


def aged(given: Photos, target: int) -> tuple[dict[str, float], np.ndarray, np.ndarray]:
    """The scores, and dlib's embeddings before and after. A head that is left alone counts as no years."""
    found, heads = photos.run("age", given, "--to", str(target)), photos.heads_of(given)
    pair = given, photos.or_else(found, given)
    before, after = (photos.cut(each, heads) for each in pair)
    embeddings = [photos.embedded(each, heads) for each in pair]
    colours = (rgb2lab(each[_CHEEKS]).mean(axis=(1, 2)) @ [0, 1, 1j] for each in (before, after))
    row = {
        "faces": len(given),
        "left alone": sum(each is None for each in found),
        "years": float(
            np.mean(age_reading.estimate(after, age_reading.JUDGE) - age_reading.estimate(before, age_reading.JUDGE))
        ),
        "same person": photos.same_person(*embeddings),
        "skin's hue moved, °": float(np.median(np.abs(np.angle(np.divide(*colours), deg=True)))),
    }
    return row, *embeddings


def portraits(data: Path, split: str, count: int) -> Scores:
    given = photos.portraits(data, split, SIDE)[0]
    ages = readings(given)
    chosen = {"under 35, to 75": (ages < 35, 75), "over 45, to 22": (ages > 45, 22)}
    return {
        name: aged([given[place] for place in np.flatnonzero(which)[:count]], target)[0]
        for name, (which, target) in chosen.items()
    }


def groups(data: Path, split: str, count: int) -> Scores:
    """Faces of 20–39, taken to 75. Sex is read by a linear fit of the labels to the other groups' embeddings."""
    members = photos.fairface(data, split, count // 2, (20, 40))
    results = {group: aged([photo for photo, _ in each], 75) for group, each in members.items()}
    signs = {group: np.array([1 if sex == "Male" else -1 for _, sex in each]) for group, each in members.items()}
    for group, (row, before, after) in results.items():
        known = np.vstack([results[other][1] for other in results if other != group])
        labels, mean = np.concatenate([signs[other] for other in results if other != group]), known.mean(axis=0)
        fit = np.linalg.solve((known - mean).T @ (known - mean) + 0.3 * np.eye(len(mean)), (known - mean).T @ labels)
        for when, each in (("before", before), ("after", after)):
            row[f"sex read right {when}"] = float(np.mean(np.sign((each - mean) @ fit) == signs[group]))
    return {group: row for group, (row, *_) in results.items()}


def sheets(data: Path, split: str, count: int) -> Scores:
    """Thirty portraits, spread over the judge's readings, each taken to an age at least 20 years away."""
    given, random = photos.portraits(data, split, SIDE)[0], np.random.default_rng(0)
    ages = readings(given)
    places = random.permutation(np.argsort(ages)[np.linspace(0, len(ages) - 1, 30).astype(int)])
    targets = [
        int(random.choice([each for each in (10, 22, 45, 60, 75) if abs(each - ages[at]) > 20])) for at in places
    ]
    results = {}
    for target in set(targets):
        batch = [given[place] for place, each in zip(places, targets, strict=True) if each == target]
        results[target] = iter(photos.or_else(photos.run("age", batch, "--to", str(target)), batch))
    panels = [(str(number), next(results[target])) for number, target in enumerate(targets)]
    photos.write_blind(Path("runs/ages"), [panels[start : start + 3] for start in range(0, 30, 3)], targets)
    return {"sheets": {"faces": len(panels)}}


if __name__ == "__main__":
    photos.command_line(__doc__, {part.__name__: part for part in (portraits, groups, sheets)})()
