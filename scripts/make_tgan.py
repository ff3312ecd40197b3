"""Train the preset tgan, or with --no-text its rival, pix2pix. DATA holds the folders celeba, fs2k and cuhk.

Run the command again to resume.
"""

from collections.abc import Sequence
from pathlib import Path

import click
import keras
import numpy as np
import tensorflow as tf

from tf_faces import presets, sketch2face
from tf_faces.sketch2face.data import balanced, from_examples
from tf_faces.sketch2face.examples import Examples
from tf_faces.sketch2face.portraits import load_portraits
from tf_faces.sketch2face.sketches import STYLES
from tf_faces.training import run

SOURCES = ("celeba", "fs2k", "cuhk")
TEXT_STEPS = 2_800


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), required=True, help="Gets each stage's run and .npz.")
@click.option("--steps", default=4_500, show_default=True)
@click.option("--no-text", is_flag=True)
def main(data: Path, out: Path, steps: int, no_text: bool) -> None:
    sources = [load_portraits(data / name, "train") for name in SOURCES]
    validation = sketch2face.dataset(data / "fs2k", "validation", 32)

    def mixed(shares: Sequence[float], styles: Sequence[str], batch_size: int) -> tf.data.Dataset:
        weights = [share * each / each.sum() for share, each in zip(shares, map(balanced, sources), strict=True)]
        examples = Examples([portrait for source in sources for portrait in source], True, 128, styles, studio=True)
        return from_examples(examples, batch_size, weights=np.concatenate(weights))

    keras.utils.set_random_seed(0)
    model = sketch2face.TGAN.from_recipe("small", **{"text_encoder": None} if no_text else {})
    if not no_text:  # This stage looks at no sketch, so make the cheapest.
        training = mixed((0.96, 0.035, 0.005), ["filter"], 64)
        run.train(model.joint_embedding(), training, validation, out / "text", {}, TEXT_STEPS)
    # The artists' pairs are few, but they are what people will bring.
    name = "pix2pix" if no_text else "tgan"
    run.train(model, mixed((0.78, 0.195, 0.025), list(STYLES), 32), validation, out / name, {}, steps)
    presets.save(out / f"{name}.npz", model.preset_weights)


if __name__ == "__main__":
    main()
