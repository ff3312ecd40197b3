"""What `tf-faces evaluate inpaint` leaves out. DATA holds the folders celeba and fgnet."""

from pathlib import Path

import click
import cv2
import numpy as np
import skimage.data
from PIL import Image

from tf_faces import inpaint
from tf_faces.aging.data import load_aged
from tf_faces.datasets.cache import load_faces
from tf_faces.inpaint.apply import region_of
from tf_faces.inpaint.data import from_crops
from tf_faces.inpaint.evaluate import score
from tf_faces.photos import io
from tf_faces.photos.detect import detect
from tf_faces.priors import vgg
from tf_faces.runtime.loading import resolve

SCENES = ("brick", "chelsea", "coffee", "grass", "gravel", "hubble_deep_field", "moon", "rocket")


def realism(data: Path, models: list[str], split: str, count: int) -> None:
    print("model, M4's PSNR, sharpness, VGG-16 distance (root mean square at conv2_2, at conv3_3)")
    batches = from_crops(load_faces(data / "celeba", split, limit=count), False, 25, "M4")
    network = vgg.features("imagenet", ("conv2_2", "conv3_3"))
    distances: dict[str, list[list[float]]] = {model: [] for model in models}
    networks = {model: resolve(inpaint.CascadeGAN, model) for model in models}
    for batch in batches:
        real = network.predict_on_batch(batch["face"])
        for model in models:
            filled = network.predict_on_batch(networks[model].predict_on_batch(batch))
            distances[model].append([np.sqrt(np.square(real[n] - filled[n]).mean((1, 2, 3))).mean() for n in real])
    for model in models:
        scores = score(networks[model], batches)
        print(f"{model}, {scores['psnr']:.2f}, {scores['sharpness']:.0%}, {np.mean(distances[model], axis=0).round(3)}")


def placement(data: Path, model: inpaint.CascadeGAN, split: str, count: int) -> None:
    """Right means that MTCNN's landmarks on the result lie within a tenth of the face's size of the photo's."""
    print("whole photos, mask (an upright box), photos, face drawn, in the right place")
    sources = {
        "celeba": load_faces(data / "celeba", split, limit=count),
        "fgnet": load_aged(data / "fgnet", split, count),
    }
    for source, crops in sources.items():
        photos = [io.read(crop.example.path) for crop in crops]
        faces = [found[0] for found in detect([photo.pixels for photo in photos], min_share=0.15)]
        for name in ("M3", "M4", "half"):
            drawn = right = 0
            for index, (photo, face) in enumerate(zip(photos, faces, strict=True)):
                region = ("left", "right")[index % 2] if name == "half" else name
                mask = region_of(region, photo, [face.landmarks]).view(np.uint8)
                edit = inpaint.fill_photo(photo, cv2.rectangle(mask, cv2.boundingRect(mask), 1, -1), model=model)
                found = detect([edit.photo.pixels], min_share=0.15)[0]
                errors = [np.linalg.norm(each.landmarks - face.landmarks, axis=1).mean() / face.size for each in found]
                drawn += edit.faces > 0
                right += edit.faces > 0 and min(errors, default=1) < 0.1
            print(f"{source}, {name}, {len(photos)}, {drawn / len(photos):.1%}, {right / len(photos):.1%}", flush=True)


def faceless(model: inpaint.CascadeGAN, count: int) -> None:
    random, drawn = np.random.default_rng(0), 0
    for index in range(count):
        pixels = np.array(Image.fromarray(getattr(skimage.data, SCENES[index % len(SCENES)])()).convert("RGB"))[
            :300, :400
        ]
        mask = np.zeros(pixels.shape[:2], np.uint8)
        cv2.rectangle(mask, [*random.integers(30, 170, 2).tolist(), *random.integers(30, 110, 2).tolist()], 1, -1)
        drawn += inpaint.fill_photo(pixels, mask, model=model).faces > 0
    print(f"A face was drawn in {drawn} of {count} boxes in pictures of no one")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", default="inpaint", show_default=True)
@click.option("--rival", multiple=True, help="A .keras file to set beside it for sharpness.")
@click.option("--split", default="test", show_default=True)
@click.option("--faces", "count", default=100, show_default=True, help="For each row. Other parts take more.")
def main(data: Path, model: str, rival: tuple[str, ...], split: str, count: int) -> None:
    network = resolve(inpaint.CascadeGAN, model)
    placement(data, network, split, count)
    faceless(network, 4 * count)
    realism(data, [model, *rival], split, 2 * count)


if __name__ == "__main__":
    main()
