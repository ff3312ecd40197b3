"""Train the locator of hidden faces, and score it on held-out ones. DATA holds the folders celeba and fairface."""

from collections.abc import Sequence
from pathlib import Path

import click
import cv2
import keras
import numpy as np
import skimage.data
import tensorflow as tf
from PIL import Image

from tf_faces import presets
from tf_faces.aging.data import load_aged
from tf_faces.datasets import augment
from tf_faces.datasets.cache import FRAME, WIDE, Crop, fingerprint, load_faces
from tf_faces.datasets.stream import Stream, branch
from tf_faces.evaluation.scores import as_markdown
from tf_faces.inpaint import masks
from tf_faces.inpaint.data import aligned_view
from tf_faces.priors import locator
from tf_faces.training import fastest_precision
from tf_faces.training.muon import ConvMuon, matmul_dtype_for

SHARES = {"M2": 2, "glasses": 2, "M3": 4, "M4": 7, "half": 5, "lower-face": 2, "oval": 2, "box": 3, "centre": 1}
FACELESS = 0.45
SCENES = ("cell", "clock", "coins", "immunohistochemistry", "page", "retina", "text")


def scenery() -> np.ndarray:
    """Pictures of no one: a few of scikit-image's, and random textures. Without them, gravel passes for hair."""
    random = np.random.default_rng(0)
    photos = [getattr(skimage.data, name)() for name in SCENES] + [skimage.data.stereo_motorcycle()[0]] * 4
    pictures = [np.array(Image.fromarray(photo).convert("RGB").resize((256, 256))) for photo in photos] * 8
    for _ in range(200):
        layers = [
            cv2.GaussianBlur(random.normal(size=(256, 256)), (0, 0), 2 ** random.uniform(-1, 3.5)) for _ in range(3)
        ]
        layers = [np.tanh(layer / layer.std() * 4 ** random.uniform(-1, 1.5)) for layer in layers]
        colours = random.normal(0, 30, (3, 1)) + random.normal(0, 8, (3, 3))
        pictures.append(np.dstack(layers) @ colours + random.uniform(50, 200) + random.normal(0, 20, 3))
    pictures += [draw(random) for draw in (shapes, shapes, tiles, fur) for _ in range(100)]
    return np.clip(pictures, 0, 255).astype(np.uint8)


def palette(random: np.random.Generator, count: int) -> np.ndarray:
    """Half are warm, since brick, wood and fur have the colours of skin and hair."""
    tint = random.uniform(0, 45) * np.array([1, 0, -1]) if random.random() < 0.5 else random.normal(0, 15, 3)
    return random.uniform(70, 170) + tint + random.normal(0, 45, (count, 1)) + random.normal(0, 8, (count, 3))


def shapes(random: np.random.Generator) -> np.ndarray:
    """Ovals of all sizes, one over another, as things lie in a photo."""
    picture = np.full((256, 256, 3), palette(random, 1)[0])
    for colour in palette(random, round(10 * 60 ** random.random())).tolist():
        axes = (4 * 25 ** random.random() ** 2 * random.uniform(0.4, 1, 2)).astype(int).tolist()
        cv2.ellipse(picture, random.integers(256, size=2).tolist(), axes, random.uniform(0, 180), 0, 360, colour, -1)
    return cv2.GaussianBlur(picture, (0, 0), random.uniform(0.5, 3)) + random.normal(0, 4, (256, 256, 1))


def tiles(random: np.random.Generator) -> np.ndarray:
    """Bricks, planks or stripes."""
    (rows, columns), (height, width) = np.mgrid[:256, :256], random.integers((8, 16), (50, 200))
    columns = columns + rows // height * random.integers(width)
    colours, joint = palette(random, 65), random.integers(1, 5)
    colours[:64] += random.uniform(0.3, 1) * (colours[0] - colours[:64])
    which = np.where(
        (rows % height < joint) | (columns % width < joint), 64, (rows // height * 7 + columns // width) % 64
    )
    return cv2.GaussianBlur(colours[which] + random.normal(0, 14, (256, 256, 1)), (0, 0), random.uniform(0.5, 1.5))


def fur(random: np.random.Generator) -> np.ndarray:
    """Strands over soft patches, with no skin between them."""
    strands = cv2.GaussianBlur(random.normal(size=(256, 256)), (0, 0), 0.8, sigmaY=random.uniform(2, 9))
    patches = cv2.GaussianBlur(shapes(random), (0, 0), random.uniform(1, 6))
    return patches + random.uniform(5, 22) * (strands / strands.std())[..., None]


def stream(faces: Sequence[Crop]) -> Stream:
    scenes = tf.constant(scenery())

    def example(row: dict[str, tf.Tensor], seed: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        choice, spread, corner = tf.unstack(tf.random.stateless_uniform([3], branch(seed, 7)))
        spread = 0.25 + spread  # Later rounds start close, and must end closer.
        view = aligned_view(row["landmarks"], seed, shift=0.05 * spread, zoom=0.16 * spread, tilt=9 * spread)
        view = view._replace(width=view.width * locator.ZOOM_OUT, height=view.height * locator.ZOOM_OUT)
        landmarks = view.locate(row["landmarks"])
        landmarks = tf.where(view.width < 0, locator.swapped(landmarks), landmarks)

        def crop(ratio: int) -> tf.Tensor:
            pixels = tf.io.decode_jpeg(tf.io.read_file(row["file"]), 3, ratio)
            return tf.ensure_shape(pixels, (WIDE // ratio, WIDE // ratio, 3))

        def surroundings() -> tf.Tensor:
            """A corner of the crop, tiled: background, hair or a shoulder."""
            top, left = (tf.where(far, FRAME, 0) for far in (corner < 0.4, corner % 0.2 < 0.1))
            tile = tf.slice(crop(1), [top, left, 0], [WIDE - FRAME, WIDE - FRAME, 3])
            anywhere = augment.random_view(seed, 1.1, shift=0.15, zoom=0.35, tilt=60)
            return anywhere.sample(tile, locator.SIZE, fill_mode="REFLECT")

        def close_up() -> tf.Tensor:
            return augment.random_view(seed, 0.24, shift=0.2, zoom=0.12, tilt=60).sample(crop(1), locator.SIZE)

        def scene() -> tf.Tensor:
            anywhere = augment.random_view(seed, 0.4, shift=0.2, zoom=0.35, tilt=60)
            return anywhere.sample(scenes[tf.cast(corner * len(scenes), tf.int32)], locator.SIZE, fill_mode="REFLECT")

        def upright() -> tf.Tensor:
            return view.sample(crop(2), locator.SIZE)

        def turned() -> tf.Tensor:
            """A head that is not upright counts as none, so that the right way up can be told."""
            return tf.ensure_shape(
                tf.image.rot90(upright(), 1 + tf.cast(3 * corner, tf.int32)), [locator.SIZE] * 2 + [3]
            )

        way = tf.reduce_sum(tf.cast(choice < FACELESS * tf.constant([1, 0.78, 0.66, 0.44]), tf.int32))
        pixels = tf.switch_case(way, [upright, surroundings, close_up, turned, scene])
        pixels = augment.vary_colour(tf.cast(pixels, tf.float32) / 255, seed)
        hole = masks.draw(SHARES, landmarks, seed, loose=True, side=locator.SIZE)
        return locator.holed(pixels, hole), tf.concat([[tf.cast(way == 0, tf.float32)], tf.reshape(landmarks, [-1])], 0)

    table = {"file": [face.file for face in faces], "landmarks": np.stack([face.landmarks for face in faces])}
    return Stream({name: tf.constant(column) for name, column in table.items()}, example, 64, 0, fingerprint(faces))


def errors(truth: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    """The landmarks' mean distance, in pixels of a 128-pixel frame."""
    offsets = locator.decoded(outputs)[0] - tf.reshape(truth[:, 1:], (-1, 5, 2))
    return FRAME * locator.ZOOM_OUT * tf.reduce_mean(tf.sqrt(tf.reduce_sum(offsets**2, -1) + 1e-8), -1)


def loss(truth: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    doubt = tf.nn.sigmoid_cross_entropy_with_logits(truth[:, 0], locator.decoded(outputs)[1])
    return doubt + truth[:, 0] * errors(truth, outputs) / 4


def score(model: keras.Model, faces: Sequence[Crop]) -> dict[str, float]:
    batches = [(truth, model(views)) for views, truth in stream(faces).in_order()]
    truth, outputs = (tf.concat(parts, 0) for parts in zip(*batches, strict=True))
    is_face, accepted = truth.numpy()[:, 0] > 0, locator.decoded(outputs)[1].numpy() > 0
    return {
        "faces": int(is_face.sum()),
        "pixels off, in 128": float(np.mean(errors(truth, outputs)[is_face])),
        "faces accepted": accepted[is_face].mean(),
        "other views accepted": accepted[~is_face].mean(),
    }


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), help="The .npz to write. Without it, score the preset.")
@click.option("--steps", default=6000, show_default=True)
def main(data: Path, out: Path | None, steps: int) -> None:
    keras.utils.set_random_seed(0)
    keras.config.set_dtype_policy(fastest_precision())
    model = locator.network()
    if out:
        faces = load_faces(data / "celeba", "train") + load_faces(data / "fairface" / "train", "train", limit=8000)
        rate = keras.optimizers.schedules.PolynomialDecay(3e-3, steps, 0)
        model.compile(ConvMuon(rate, matmul_dtype_for(model.compute_dtype), weight_decay=0.1), loss, jit_compile=False)
        model.fit(stream(faces).from_step(0), epochs=10, steps_per_epoch=steps // 10, shuffle=False, verbose=2)
        presets.save(out, {"locator": model})
    else:
        model = presets.network("locator")
    groups = {"CelebA": load_faces(data / "celeba", "validation", limit=1000)}
    for face in load_aged(data / "fairface", "test"):
        groups.setdefault(face.example.kind.partition(" ")[2], []).append(face)
    print(as_markdown({group: score(model, faces) for group, faces in groups.items()}))


if __name__ == "__main__":
    main()
