"""Train the preset tgan, or with --no-text its rival, pix2pix. DATA holds the folders celeba, fs2k, cuhk and fairface.

Run the command again to resume.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import keras
import numpy as np
import tensorflow as tf

from tf_faces import sketch2face
from tf_faces.aging.data import load_aged
from tf_faces.sketch2face.colours import measure_crops
from tf_faces.sketch2face.data import balanced, from_examples
from tf_faces.sketch2face.examples import Examples
from tf_faces.sketch2face.portraits import Portrait, load_portraits
from tf_faces.sketch2face.sketches import STYLES
from tf_faces.sketch2face.traits import traits_of
from tf_faces.training import fastest_precision, run

SOURCES = ("celeba", "fs2k", "cuhk")
TEXT_STEPS, FAIR_STEPS, FAIR_RATE = 2_800, 700, 4e-4
Sources = Sequence[tuple[Sequence[Portrait], np.ndarray]]  # Each with its portraits' weights.


def mixed(sources: Sources, shares: Sequence[float], styles: Sequence[str], batch_size: int) -> tf.data.Dataset:
    weights = [share * each / each.sum() for share, (_, each) in zip(shares, sources, strict=True)]
    examples = Examples([each for portraits, _ in sources for each in portraits], True, 128, styles, studio=True)
    return from_examples(examples, batch_size, weights=np.concatenate(weights))


def dark_skinned(fairface: Path) -> list[Portrait]:
    """Much of what measures as dark in CelebA is light skin in shadow. These crops lack hair, so it goes unsaid."""
    faces = [face for face in load_aged(fairface, "train", 14_000) if face.example.kind.endswith(("black", "indian"))]
    portraits = [Portrait(face, look, traits_of(look)) for face, look in zip(faces, measure_crops(faces), strict=True)]
    return [
        replace(each, traits={"sex": "man" if each.crop.example.kind.startswith("male") else "woman", "skin": tone})
        for each in portraits
        if (tone := each.traits.get("skin")) in ("dark", "dusky")
    ]


def make_fairer(model: sketch2face.TGAN, sources: Sources, data: Path, out: Path) -> None:
    added = dark_skinned(data / "fairface")
    training = mixed([*sources, (added, np.ones(len(added)))], (0.62, 0.18, 0.02, 0.18), list(STYLES), 32)
    model.fine_tuning = False  # The discriminator is not new.
    model.step.assign(0)
    model.set_precision(fastest_precision())
    optimizers = {name: model.recipes["small"].optimizer(name, model.compute_dtype) for name in model.players}
    for optimizer in optimizers.values():
        optimizer.learning_rate = FAIR_RATE
    run.train(model, training, None, out / "fairer", {}, FAIR_STEPS, optimizer=optimizers)
    model.save_preset(out / "tgan.npz")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "-o", "--out", type=click.Path(path_type=Path), required=True, help="Gets each stage's run, and tgan.npz."
)
@click.option("--steps", default=4_500, show_default=True)
@click.option("--no-text", is_flag=True)
def main(data: Path, out: Path, steps: int, no_text: bool) -> None:
    sources = [(each, balanced(each)) for each in (load_portraits(data / name, "train") for name in SOURCES)]
    validation = sketch2face.dataset(data / "fs2k", "validation", 32)

    keras.utils.set_random_seed(0)
    model = sketch2face.TGAN.from_recipe("small", **{"text_encoder": None} if no_text else {})
    if not no_text:  # This stage looks at no sketch, so make the cheapest.
        training = mixed(sources, (0.96, 0.035, 0.005), ["filter"], 64)
        run.train(model.joint_embedding(), training, validation, out / "text", {}, TEXT_STEPS)
    # The artists' pairs are few, but they are what people will bring.
    training = mixed(sources, (0.78, 0.195, 0.025), list(STYLES), 32)
    run.train(model, training, validation, out / ("pix2pix" if no_text else "tgan"), {}, steps)
    if not no_text:
        make_fairer(model, sources, data, out)


if __name__ == "__main__":
    main()
