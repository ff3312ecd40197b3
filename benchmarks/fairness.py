"""Score presets on each of FairFace's groups, on its test split. DATA holds the folder fairface.

`lightening` is the result's less the photo's, in CIELAB's L* of 0-100, on what the parser takes for skin in the photo.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import numpy as np
import tensorflow as tf
from skimage.color import rgb2lab

from tf_faces import aging, fsr, inpaint, sketch2face
from tf_faces.aging.evaluate import redrawn
from tf_faces.datasets.cache import Crop
from tf_faces.datasets.celebamask import CLASSES
from tf_faces.evaluation.scores import as_markdown
from tf_faces.inpaint.evaluate import by_telea
from tf_faces.models import metrics
from tf_faces.models.resample import resize
from tf_faces.priors import age_reading, identity
from tf_faces.runtime.loading import resolve
from tf_faces.sketch2face.colours import measure_crops
from tf_faces.sketch2face.evaluate import in_batches
from tf_faces.sketch2face.portraits import Portrait
from tf_faces.sketch2face.traits import traits_of

Row = dict[str, float]
ALL = 10**6  # As one batch.


def skin_of(parsing: tf.Tensor) -> np.ndarray:
    zoom = 128 // parsing.shape[1]
    return (np.asarray(parsing) == CLASSES.index("skin")).repeat(zoom, axis=1).repeat(zoom, axis=2)


def lightening(photos: tf.Tensor, results: tf.Tensor, where: np.ndarray) -> float:
    before, after = (rgb2lab(np.clip(each, 0, 1)[where])[:, 0].mean() for each in (photos, results))
    return float(after - before)


def restoring(model: str, faces: Sequence[Crop]) -> Row:
    network, row = resolve(fsr.MultiPriorFSR, model), {}
    for name in ("Bic", "BBicN"):
        ((small, truth),) = fsr.data.from_crops(faces, False, ALL, name)
        restored = network.predict(small, verbose=0)
        own, plain = (metrics.means([metrics.luma_scores(truth["face"], x)]) for x in (restored, resize(small, 128)))
        row |= {f"{name} psnr": own["psnr"], f"{name} ssim": own["ssim"], f"{name} gain": own["psnr"] - plain["psnr"]}
        row[f"{name} lightening"] = lightening(truth["face"], restored, skin_of(truth["parsing"]))
    return row


def aged(model: str, faces: Sequence[Crop]) -> Row:
    """Those of 20-39, taken to 65."""
    young = [face for face in faces if 20 <= face.example.age[0] < 40]
    ((inputs, truth),) = aging.data.from_crops(young, False, ALL)
    before = inputs["face"].numpy()
    after = redrawn(resolve(aging.apply.MODELS, model), before, 65, raw=False)
    distances = np.linalg.norm(identity.embed(after) - identity.embed(before), axis=1)
    return {
        "faces": len(young),
        "years gained": float(
            np.mean(age_reading.estimate(after, age_reading.JUDGE) - age_reading.estimate(before, age_reading.JUDGE))
        ),
        "same person": float(np.mean(distances < identity.SAME_PERSON)),
        "lightening": lightening(before, after, skin_of(truth["parsing"])),
    }


def filling(model: str, faces: Sequence[Crop]) -> Row:
    """With M4. The hole stands in for the skin."""
    network, (batch,) = resolve(inpaint.CascadeGAN, model), inpaint.data.from_crops(faces, False, ALL, "M4")
    filled = network.predict(batch, verbose=0)
    own, plain = (metrics.means([metrics.rgb_scores(batch["face"], x)]) for x in (filled, by_telea(batch)))
    shift = lightening(batch["face"], filled, batch["mask"].numpy()[..., 0] > 0)
    return own | {"gain": own["psnr"] - plain["psnr"], "lightening": shift}


def drawing(model: str, faces: Sequence[Crop]) -> Row:
    """Given each face's true caption. `unsaid` is the lightening when the text names only the sex."""
    network, sexes = resolve(sketch2face.TGAN, model), {"male": "man", "female": "woman"}
    looks = zip(faces, measure_crops(faces), strict=True)
    portraits = [Portrait(face, look, traits_of(look, [sexes[face.example.kind.split()[0]]])) for face, look in looks]
    portraits = [each for each in portraits if "skin" in each.traits]
    (batch,) = in_batches(network, portraits, as_trained=True).rebatch(ALL)
    texts = batch["text"], tf.constant([f"a {each.traits['sex']}" for each in portraits])
    told, untold = (network.predict(batch | {"text": each}, verbose=0) for each in texts)
    row = {"faces": len(portraits)} | metrics.means([metrics.rgb_scores(batch["photo"], told)])
    shifts = (lightening(batch["photo"], each, skin_of(batch["parsing"])) for each in (told, untold))
    return row | dict(zip(("lightening", "unsaid"), shifts, strict=True))


TESTS: dict[str, Callable[[str, Sequence[Crop]], Row]] = {
    "fsr": restoring,
    "fsr-benchmark": restoring,
    "hqgm": aged,
    "ipgan": aged,
    "inpaint": filling,
    "tgan": drawing,
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("preset", type=click.Choice(list(TESTS)))
@click.option("--model", help="A .keras file to score in the preset's place.")
@click.option("--split", default="test", show_default=True)
@click.option("--faces", "count", default=150, show_default=True, help="For each group.")
def main(data: Path, preset: str, model: str | None, split: str, count: int) -> None:
    groups = defaultdict(list)
    for face in aging.data.load_aged(data / "fairface", split):
        groups[face.example.kind.partition(" ")[2]].append(face)
    chosen = {group: groups[group][:count] for group in sorted(groups)}
    rows = {group: {"faces": len(faces)} | TESTS[preset](model or preset, faces) for group, faces in chosen.items()}
    print(as_markdown(rows))


if __name__ == "__main__":
    main()
