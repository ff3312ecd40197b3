"""Train the sharpener of large faces. DATA holds the folders celeba, celebamask and fairface."""

from pathlib import Path

import click
import keras
import tensorflow as tf

from tf_faces import presets
from tf_faces.datasets import augment, celebamask
from tf_faces.datasets.cache import FRAME, crop_faces, fingerprint, load_faces
from tf_faces.datasets.stream import Stream
from tf_faces.fsr import degradations, sharpener
from tf_faces.fsr.data import close_up, file_table
from tf_faces.layers import Tensors
from tf_faces.resample import as_float, resize
from tf_faces.training import fastest_precision
from tf_faces.training.losses import rmse
from tf_faces.training.muon import ConvMuon, matmul_dtype_for

BATCH, KEPT_BATCHES = 16, 5000  # Making examples afresh would take a third of the time. These take 4 GB.


def example(row: Tensors, seed: tf.Tensor) -> tuple[tf.Tensor, ...]:
    sharp = augment.vary_colour(as_float(close_up(row, seed)[0]), seed)
    small, _ = degradations.thumbnail(sharp, seed, close_up=True)
    return tuple(tf.cast(tf.round(255 * each), tf.uint8) for each in (small, sharp))


class Restorer(keras.Model):
    def __init__(self) -> None:
        super().__init__()
        self.network = sharpener.network()

    def call(self, small: tf.Tensor) -> tf.Tensor:
        return (resize(small, FRAME) + tf.cast(sharpener.change_by(self.network, small), tf.float32)) / 255


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), required=True, help="The .npz to write.")
@click.option("--steps", default=40_000, show_default=True)
def main(data: Path, out: Path, steps: int) -> None:
    large = crop_faces(celebamask.list_photos(data / "celebamask", "train")).faces
    faces = 2 * large + load_faces(data / "celeba", "train", limit=5000)
    faces += load_faces(data / "fairface" / "train", "train", limit=2000)
    batches = Stream(file_table(faces), example, BATCH, 0, fingerprint(faces)).from_step(0)
    batches = batches.take(KEPT_BATCHES).cache().repeat().map(lambda small, sharp: (small, as_float(sharp)))

    keras.utils.set_random_seed(0)
    keras.config.set_dtype_policy(fastest_precision())
    model, rate = Restorer(), keras.optimizers.schedules.PolynomialDecay(1.5e-3, steps, 0)
    optimizer = ConvMuon(rate, matmul_dtype_for(model.compute_dtype), beta_2=0.99, epsilon=1e-9, weight_decay=0.05)
    model.compile(optimizer, rmse, jit_compile=False)
    model.fit(batches, epochs=20, steps_per_epoch=steps // 20, shuffle=False, verbose=2)
    presets.save(out, model.weights)


if __name__ == "__main__":
    main()
