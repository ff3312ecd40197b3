"""Train the presets ipgan and hqgm. DATA holds the folders celeba and utkface.

The stages run in order, each starting from the weights of the one before. Run the command again to resume.
"""

from pathlib import Path
from typing import Any, NamedTuple

import click
import keras

from tf_faces.aging import HQGM, IPGAN
from tf_faces.aging.base import AgingModel
from tf_faces.aging.data import from_crops, load_aged
from tf_faces.datasets.cache import Crop
from tf_faces.datasets.celeba import ATTRIBUTES
from tf_faces.training import fastest_precision, run


class Stage(NamedTuple):
    name: str
    model: type[AgingModel]
    minutes: float
    overrides: dict[str, Any]
    batch_size: int = 16
    rates: tuple[float, float] = (6e-4, 1.2e-3)  # The generator's and the discriminator's.
    plain_ages: bool = False


STAGES = [
    Stage("warm-up", IPGAN, 4.5, {"warm_up": 10**9, "smoothness": 0.4}, batch_size=48, rates=(0, 2e-3)),
    Stage(
        "outline", IPGAN, 12, {"age_weight": 0.006, "feature_weight": 0.0015, "greying_weight": 0, "sagging_weight": 0}
    ),
    Stage("greying", IPGAN, 30, {"feature_weight": 0.001, "sagging_weight": 0}, plain_ages=True),
    Stage("ipgan", IPGAN, 52, {}, rates=(5e-4, 1e-3), plain_ages=True),
    Stage("hqgm", HQGM, 2.5, {"fine_tuning": True}, rates=(5e-5, 2e-3), plain_ages=True),
]


def plainly_of_its_age(face: Crop) -> bool:
    """Whether CelebA's own attributes bear out the model-labelled age."""
    if not face.example.attributes:
        return True
    has, (age, _) = dict(zip(ATTRIBUTES, face.example.attributes, strict=True)), face.example.age
    if age >= 58:
        return bool(has["Gray_Hair"] or (has["Bald"] and not has["Young"]))
    return not has["Young"] if age >= 45 else bool(has["Young"] or age >= 35) and not has["Gray_Hair"]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), required=True, help="Gets each stage's run and .npz.")
def main(data: Path, out: Path) -> None:
    # UTKFace has true ages and old faces, but no hair. CelebA has hair.
    faces = load_aged(data / "celeba", "train") + load_aged(data / "utkface", "train")
    validation = from_crops(load_aged(data / "celeba", "validation", limit=32), False, 16)

    before = None
    for seed, stage in enumerate(STAGES):
        keras.utils.set_random_seed(seed)
        model = stage.model.from_recipe("small", seed=seed, **stage.overrides)
        if before:
            model.decoder.set_weights(before.decoder.get_weights())
        if isinstance(before, stage.model):
            model.discriminator.set_weights(before.discriminator.get_weights())
        model.set_precision(fastest_precision())
        optimizers = {name: model.recipes["small"].optimizer(name, model.compute_dtype) for name in model.players}
        for optimizer, rate in zip(optimizers.values(), stage.rates, strict=True):
            optimizer.learning_rate = rate
        training = from_crops(
            list(filter(plainly_of_its_age, faces)) if stage.plain_ages else faces, True, stage.batch_size, seed=seed
        )
        run.train(model, training, validation, out / stage.name, {}, minutes=stage.minutes, optimizer=optimizers)
        model.save_preset(out / f"{stage.name}.npz")
        before = model


if __name__ == "__main__":
    main()
