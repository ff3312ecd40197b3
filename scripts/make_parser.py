"""Train the face parser on CelebAMask-HQ, and score it on held-out faces."""

from pathlib import Path

import click
import keras
import numpy as np
import tensorflow as tf
from PIL import Image

from tf_faces import presets
from tf_faces.datasets import augment, celebamask
from tf_faces.datasets.cache import WIDE, Crop, crop_faces, fingerprint
from tf_faces.datasets.stream import Stream, read_crop
from tf_faces.photos import crop
from tf_faces.priors import parser
from tf_faces.training import fastest_precision
from tf_faces.training.losses import label_map_loss
from tf_faces.training.muon import ConvMuon


def true_map(face: Crop) -> np.ndarray:
    with Image.open(face.example.path) as photo:
        labels = crop.resize(celebamask.read_labels(face.example.path), *photo.size, Image.Resampling.NEAREST)
    return crop.resize(crop.cut(labels, face.square), parser.MAP_SIZE, parser.MAP_SIZE, Image.Resampling.NEAREST)


def stream(data: Path, split: str) -> Stream:
    faces = crop_faces(celebamask.list_photos(data, split)).faces

    def example(row: dict[str, tf.Tensor], seed: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        face = tf.cast(read_crop(row["file"]), tf.float32) / 255
        if split != "train":
            return face, row["map"]
        view = augment.random_view(seed, span=1, shift=0.02, zoom=0.07, tilt=8)
        labels = view.sample(row["map"][..., None], parser.MAP_SIZE, "NEAREST")[..., 0]
        return augment.vary_colour(view.sample(face, WIDE), seed), labels

    table = {"file": tf.constant([face.file for face in faces]), "map": tf.constant(np.stack([*map(true_map, faces)]))}
    return Stream(table, example, batch_size=16, seed=0, fingerprint=fingerprint(faces))


def train(data: Path, steps: int) -> keras.Model:
    keras.utils.set_random_seed(0)
    keras.config.set_dtype_policy(fastest_precision())
    model = parser.network()
    rate = keras.optimizers.schedules.PolynomialDecay(4e-3, steps, 0)
    model.compile(ConvMuon(rate, model.compute_dtype, weight_decay=0.05), label_map_loss, jit_compile=False)
    model.fit(stream(data, "train").from_step(0), epochs=10, steps_per_epoch=steps // 10, shuffle=False, verbose=2)
    return model


def score(model: keras.Model, data: Path) -> None:
    batches = [(faces, labels, tf.argmax(model(faces), -1)) for faces, labels in stream(data, "test").in_order()]
    faces, labels, guesses = (np.concatenate(parts) for parts in zip(*batches, strict=True))
    confusion = tf.math.confusion_matrix(labels.ravel(), guesses.ravel(), len(celebamask.CLASSES)).numpy()
    hits = np.diag(confusion)
    overlaps = hits / (confusion.sum(0) + confusion.sum(1) - hits)
    print(f"Pixel accuracy {hits.sum() / confusion.sum():.3f}, mean IoU {overlaps.mean():.3f}")
    print(", ".join(f"{name} {overlap:.2f}" for name, overlap in zip(celebamask.CLASSES, overlaps, strict=True)))
    tones = faces[:, ::2, ::2].mean(-1).mean((1, 2), where=labels == celebamask.CLASSES.index("skin"))
    quarters = np.array_split((labels == guesses)[np.argsort(tones)], 4)
    print("Pixel accuracy from the darkest skin to the lightest:", *(f"{quarter.mean():.3f}" for quarter in quarters))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), help="The .npz to write. Without it, score the preset.")
@click.option("--steps", default=3000, show_default=True)
def main(data: Path, out: Path | None, steps: int) -> None:
    model = train(data, steps) if out else parser.pretrained()
    if out:
        presets.save(out, {"parser": model})
    score(model, data)


if __name__ == "__main__":
    main()
