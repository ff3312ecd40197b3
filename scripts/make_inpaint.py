"""Train the preset inpaint. DATA holds the folders celeba, celebamask and fairface.

The stages run in order, each starting from the weights of the one before. Run the command again to resume.
"""

from pathlib import Path
from typing import Any, NamedTuple

import click
import keras

from tf_faces.datasets import celebamask
from tf_faces.datasets.cache import Crop, crop_faces, load_faces
from tf_faces.datasets.celeba import ATTRIBUTES
from tf_faces.inpaint import CascadeGAN
from tf_faces.inpaint.data import from_crops
from tf_faces.training import fastest_precision, run


class Stage(NamedTuple):
    name: str
    steps: int
    learning_rate: float
    overrides: dict[str, Any]
    chosen: bool = False


PLAIN = {"adversarial_weight": 0, "outline_weight": 0, "feature_weight": 0, "sharpness_weight": 0}
STAGES = [
    Stage("coarse", 10_000, 1.3e-3, PLAIN | {"pixel_weight": 0.5, "squared_weight": 0.5, "refiner": None}),
    Stage("inpaint", 6_200, 7e-4, {}, chosen=True),
    Stage("l1", 300, 3e-4, PLAIN | {"squared_weight": 0}),  # No preset: the rival for sharpness.
]


def copies(face: Crop) -> int:
    """None of glasses, which people paint over to be rid of them, and two of a turned head, which is rare."""
    if face.example.attributes and face.example.attributes[ATTRIBUTES.index("Eyeglasses")]:
        return 0
    left, right, nose = face.landmarks[:3, 0]
    return 1 + int(abs(nose - (left + right) / 2) > 0.3 * (right - left))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), required=True, help="Gets each stage's run and .npz.")
def main(data: Path, out: Path) -> None:
    # CelebAMask-HQ's faces are sharper. FairFace brings the ages, skin tones and poses that CelebA lacks.
    faces = load_faces(data / "celeba", "train") + load_faces(data / "fairface" / "train", "train", limit=5000)
    faces += crop_faces(celebamask.list_photos(data / "celebamask", "train")).faces
    validation = from_crops(load_faces(data / "celeba", "validation", limit=64), False, 32, "centre")

    before = []
    for seed, stage in enumerate(STAGES):
        keras.utils.set_random_seed(seed)
        model = CascadeGAN.from_recipe("small", seed=seed, **stage.overrides)
        for weight, value in zip(model.generator.weights, before, strict=False):  # A new refiner changes nothing.
            weight.assign(value)
        model.set_precision(fastest_precision())
        optimizer = model.recipes["small"].optimizer("generator", model.compute_dtype)
        optimizer.learning_rate = stage.learning_rate
        training = from_crops(
            [face for face in faces for _ in range(copies(face) if stage.chosen else 1)], True, 32, seed=seed
        )
        run.train(model, training, validation, out / stage.name, {}, stage.steps, optimizer={"generator": optimizer})
        model.save_preset(out / f"{stage.name}.npz")
        before = model.generator.get_weights()


if __name__ == "__main__":
    main()
