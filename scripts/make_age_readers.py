"""Train the age estimator and the judge, each on its own half of UTKFace and FairFace, and score them.

DATA holds the folders utkface, fairface and fgnet.
"""

import hashlib
from pathlib import Path

import click
import keras
import numpy as np
import tensorflow as tf

from tf_faces import presets
from tf_faces.aging.data import rarity
from tf_faces.datasets import augment
from tf_faces.datasets.ages import list_aged
from tf_faces.datasets.cache import FRAME, Crop, crop_faces
from tf_faces.datasets.stream import Stream, branch, read_crop
from tf_faces.models.resample import resize
from tf_faces.priors import age, age_reading
from tf_faces.training import fastest_precision
from tf_faces.training.muon import ConvMuon

NAMES = (age_reading.ESTIMATOR, age_reading.JUDGE)


def stream(faces: list[Crop], training: bool) -> Stream:
    def example(row: dict[str, tf.Tensor], seed: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        crop = read_crop(row["file"])
        if not training:
            return augment.head_view().sample(crop, FRAME) / 255, row["age"]
        head = augment.vary_colour(
            augment.head_view(seed, shift=0.018, zoom=0.09, tilt=5).sample(crop, FRAME) / 255, seed
        )
        # Or a soft photo would read as young.
        soft = tf.random.stateless_uniform([], branch(seed, 3)) < 0.1
        return tf.cond(soft, lambda: resize(resize(head, 64, "area"), FRAME, "bilinear"), lambda: head), row["age"]

    table = {
        "file": tf.constant([face.file for face in faces]),
        "age": tf.constant([face.example.age for face in faces], tf.float32),
    }
    # An exact age teaches more than a band does.
    weights = rarity(faces) * [2 if len(set(face.example.age)) == 1 else 1 for face in faces]
    return Stream(table, example, batch_size=64, seed=0, fingerprint="", weights=weights)


def loss(bands: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Cross-entropy with a bell curve round the label, which is wider for a band, plus the error in decades."""
    middle, half = (bands[:, :1] + bands[:, 1:]) / 2, (bands[:, 1:] - bands[:, :1]) / 2
    labels = tf.nn.softmax(-0.5 * (age.KNOTS - middle) ** 2 / (2.5**2 + half**2))
    error = tf.nn.relu(tf.abs(age.years(logits) - middle[:, 0]) - half[:, 0] / 2)
    return tf.nn.softmax_cross_entropy_with_logits(labels, tf.cast(logits, tf.float32)) + error / 10


def train(faces: list[Crop], steps: int, seed: int) -> keras.Model:
    keras.utils.set_random_seed(seed)
    keras.config.set_dtype_policy(fastest_precision())
    model = age.network()
    rate = keras.optimizers.schedules.CosineDecay(0.0, steps - 50, warmup_target=3e-3, warmup_steps=50)
    model.compile(ConvMuon(rate, model.compute_dtype, weight_decay=0.2), loss, jit_compile=False)
    model.fit(stream(faces, True).from_step(0), epochs=10, steps_per_epoch=steps // 10, shuffle=False, verbose=2)
    return model


def score(data: Path) -> None:
    for source, split in (("utkface", "test"), ("fgnet", "all"), ("fairface", "test")):
        faces = crop_faces(list_aged(data / source, split)).faces
        heads, bands = (np.concatenate(parts) for parts in zip(*stream(faces, False).in_order(), strict=True))
        races = np.array([face.example.kind.partition(" ")[2] for face in faces])
        for name in NAMES:
            errors = np.abs(age_reading.estimate(heads, name) - bands.mean(axis=1))
            print(f"{name} on {len(faces)} faces of {source}: {errors.mean():.1f} years off")
            if source == "fairface":
                print(", ".join(f"{race} {errors[races == race].mean():.1f}" for race in sorted(set(races))))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), help="Gets both .npz. Without it, score the presets.")
@click.option("--steps", default=2500, show_default=True)
def main(data: Path, out: Path | None, steps: int) -> None:
    if out:
        faces = [face for source in ("utkface", "fairface") for face in crop_faces(list_aged(data / source)).faces]
        # By content, so that a duplicate goes to one network only.
        halves = [hashlib.sha256(face.example.path.read_bytes()).digest()[0] % 2 for face in faces]
        for half, name in enumerate(NAMES):
            own = [face for face, its_half in zip(faces, halves, strict=True) if its_half == half]
            print(f"{name}: {len(own):,} faces")
            presets.save(out / f"{name}.npz", {"age": train(own, steps, half)})
        presets.FOLDER = out
    score(data)


if __name__ == "__main__":
    main()
