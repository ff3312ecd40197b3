"""Train the presets fsr and fsr-benchmark. DATA holds the folders celeba, celebamask and fairface.

The stages run in order, each starting from the weights of the one before. Run the command again to resume.
"""

from pathlib import Path
from typing import NamedTuple

import click
import keras

from tf_faces.datasets import celebamask
from tf_faces.datasets.cache import crop_faces, load_faces
from tf_faces.fsr import MultiPriorFSR
from tf_faces.fsr.data import from_crops
from tf_faces.training import fastest_precision, run


class Stage(NamedTuple):
    name: str
    degradation: str | list[str]
    minutes: float
    learning_rate: float


STAGES = [
    Stage("fsr-benchmark", ["Bic", "Bic", "BicN", "BBicN"], 25, 1e-3),
    Stage("fsr", "photo", 35, 7e-4),
]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), required=True, help="Gets each stage's run and .npz.")
def main(data: Path, out: Path) -> None:
    celeba = load_faces(data / "celeba", "train")
    held_out = load_faces(data / "celeba", "validation", limit=256)
    # CelebAMask-HQ alone has large faces. FairFace brings the ages, skin tones and poses that CelebA lacks.
    large = crop_faces(celebamask.list_photos(data / "celebamask", "train")).faces
    everyone = celeba + 2 * large + load_faces(data / "fairface" / "train", "train", limit=6000)

    weights = None
    for seed, stage in enumerate(STAGES):
        keras.utils.set_random_seed(seed)
        model = MultiPriorFSR.from_recipe("small", seed=seed)
        if weights:
            model.generator.set_weights(weights)
        model.set_precision(fastest_precision())
        optimizer = model.recipes["small"].optimizer("generator", model.compute_dtype)
        optimizer.learning_rate = stage.learning_rate
        training = from_crops(everyone if stage.degradation == "photo" else celeba, True, 32, stage.degradation, seed)
        validation = from_crops(held_out, False, 32, "Bic")
        options = {"minutes": stage.minutes, "optimizer": {"generator": optimizer}}
        run.train(model, training, validation, out / stage.name, {"degradation": stage.degradation}, **options)
        model.save_preset(out / f"{stage.name}.npz")
        weights = model.generator.get_weights()


if __name__ == "__main__":
    main()
