"""Train a `large` recipe into a preset's file. It needs the `identity` extra, and a GPU or some days.

DATA holds the folders celebamask, officials, celeba256, fairface, utkface and allages. Inpainting and aging start from
the installed fsr-large, so write that one into tf_faces/presets first. Run the command again to resume.
"""

from collections.abc import Callable
from pathlib import Path

import click
import keras
import numpy as np
import tensorflow as tf
from measure_proportions import offsets
from PIL import Image

from tf_faces import aging, fsr, inpaint
from tf_faces.aging.data import from_crops, load_aged
from tf_faces.datasets import celebamask
from tf_faces.datasets.cache import Crop, crop_faces, load_faces
from tf_faces.portraits import data as portraits
from tf_faces.portraits.frame import SIZE
from tf_faces.priors import age
from tf_faces.training import fastest_precision, run
from tf_faces.training.adversarial import AdversarialModel

BATCH = 32
Batches = Callable[[list[Crop], bool, int], tf.data.Dataset]
PRESETS: dict[str, tuple[type[AdversarialModel], Batches]] = {
    "fsr-large": (fsr.MultiPriorFSR, fsr.data.from_portraits),
    "inpaint-large": (inpaint.CascadeGAN, inpaint.data.from_portraits),
    "ipgan-large": (aging.IPGAN, lambda faces, *rest: from_crops(age.label(faces), *rest, size=SIZE)),
}


def sharp_faces(data: Path) -> list[Crop]:
    """The sources with all their hair count several times over. The governors are kept for looking at results."""
    whole = crop_faces(celebamask.list_photos(data / "celebamask", "train")).faces
    whole += [face for name in ("house", "senate") for face in load_faces(data / "officials" / name, "all")]
    return 6 * whole + load_faces(data / "celeba256", "all")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("name", type=click.Choice(list(PRESETS)))
@click.option("-o", "--out", type=click.Path(path_type=Path), required=True, help="Gets the run and the .npz.")
@click.option("--steps", default=10_000, show_default=True)
def main(data: Path, name: str, out: Path, steps: int) -> None:
    keras.utils.set_random_seed(0)
    kind, batches = PRESETS[name]
    sources = ("fairface", "utkface", "allages") if kind is aging.IPGAN else ("fairface",)
    of_known_age = portraits.large_enough([face for source in sources for face in load_aged(data / source, "train")])
    held_out = crop_faces(celebamask.list_photos(data / "celebamask", "validation")[:64]).faces

    model = kind.from_recipe("large")
    if kind is aging.IPGAN:
        faces = [np.asarray(Image.open(file)) for file in portraits.table(of_known_age)["file"].numpy()]
        ages = np.mean([face.example.age for face in of_known_age], axis=1)
        model.decoder.get_layer("proportions").offsets.assign(offsets(faces, ages))
    model.set_precision(fastest_precision())
    training = batches(sharp_faces(data) + of_known_age, True, BATCH)
    run.train(model, training, batches(held_out, False, BATCH), out / name, {}, steps)
    model.save_preset(out / f"{name}.npz")


if __name__ == "__main__":
    main()
