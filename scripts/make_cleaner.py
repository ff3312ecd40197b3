"""Train the cleaner of whole photos. DATA holds the folders celebamask and officials."""

from collections.abc import Sequence
from pathlib import Path

import click
import cv2
import keras
import numpy as np
import tensorflow as tf
from PIL import Image

from tf_faces import presets
from tf_faces.datasets import celebamask
from tf_faces.datasets.readers import list_examples
from tf_faces.datasets.stream import Stream, in_python
from tf_faces.fsr import spoiling
from tf_faces.fsr.networks import cleaner
from tf_faces.models.resample import as_float
from tf_faces.photos import crop, io
from tf_faces.training import fastest_precision
from tf_faces.training.losses import example_mean
from tf_faces.training.muon import ConvMuon, matmul_dtype_for

PATCH, BATCH = 64, 32


def clean_photos(data: Path) -> list[np.ndarray]:
    """At half size or so, which leaves little of their own noise and blocks."""
    examples = [*list_examples(data / "officials"), *celebamask.list_photos(data / "celebamask", "train")[:2000]]
    photos = (io.read(example.path).pixels for example in examples)
    return [crop.resize(photo, *[len(photo) * 3 // 5] * 2, Image.Resampling.LANCZOS) for photo in photos]


def pair(photo: np.ndarray, random: np.random.Generator) -> dict[str, np.ndarray]:
    top, left = random.integers(len(photo) - PATCH, size=2)
    # Any way up and in any colours, since most of a photo is not skin.
    clean = np.rot90(photo[top : top + PATCH, left : left + PATCH], random.integers(4))
    clean = clean[..., random.permutation(3) if random.random() < 0.5 else range(3)].copy()
    if random.random() < 0.2:
        clean = cv2.transform(clean, np.full((3, 3), 1 / 3))
    if random.random() < 0.35:
        clean = spoiling.blurred(clean, random.uniform(0.4, 2), random)
    spoilt = spoiling.noisy(clean, 1 + 20 * random.random() ** 2, random) if random.random() < 0.6 else clean
    if random.random() < 0.65:
        spoilt = spoiling.compressed(spoilt, 95 - 80 * random.random() ** 1.3, random)
    return {"spoilt": spoilt, "clean": clean}


def batches(photos: Sequence[np.ndarray]) -> tf.data.Dataset:
    specs = dict.fromkeys(("spoilt", "clean"), tf.TensorSpec((PATCH, PATCH, 3), tf.uint8))
    make = in_python(lambda row, seed: pair(photos[row], np.random.default_rng(seed)), specs)
    stream = Stream({"row": tf.range(len(photos))}, make, BATCH, 0, "", np.array([len(photo) for photo in photos]))
    return stream.from_step(0).map(lambda batch: (as_float(batch["spoilt"]), as_float(batch["clean"])))


def loss(clean: tf.Tensor, result: tf.Tensor) -> tf.Tensor:
    """A root-mean-square error with a floor, or leaving clean patches alone would be all that it learns."""
    return tf.sqrt(example_mean(tf.square(clean - result)) + (1.5 / 255) ** 2)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), required=True, help="The .npz to write.")
@click.option("--steps", default=20_000, show_default=True)
def main(data: Path, out: Path, steps: int) -> None:
    keras.utils.set_random_seed(0)
    keras.config.set_dtype_policy(fastest_precision())
    model, rate = cleaner.network(PATCH), keras.optimizers.schedules.PolynomialDecay(1.5e-3, steps, 0)
    optimizer = ConvMuon(rate, matmul_dtype_for(model.compute_dtype), beta_2=0.99, epsilon=1e-9, weight_decay=0.05)
    model.compile(optimizer, loss, jit_compile=False)
    model.fit(batches(clean_photos(data)), epochs=20, steps_per_epoch=steps // 20, shuffle=False, verbose=2)
    shipped = cleaner.network()
    shipped.set_weights(model.get_weights())
    presets.save(out, {"cleaner": shipped})


if __name__ == "__main__":
    main()
