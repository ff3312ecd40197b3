"""What a paper's folder gives to `train`, `evaluate` and `demo`."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_faces.errors import InputError, NoFaceError
from tf_faces.photos.sheet import Panel
from tf_faces.training import run
from tf_faces.training.adversarial import AdversarialModel

Scores = dict[str, dict[str, float]]
VALIDATION_FACES = 256


@dataclass(frozen=True)
class Task:
    model: type[AdversarialModel]
    dataset: Callable[..., tf.data.Dataset]
    evaluate: Callable[..., Scores]
    demo: Callable[[np.ndarray], list[list[Panel]]]

    def train(
        self,
        data: Path,
        folder: Path,
        recipe: str,
        seed: int,
        batch_size: int | None,
        weights: Mapping[str, float],
        model_options: Mapping[str, Any],
        data_options: Mapping[str, Any],
        **run_options: Any,
    ) -> Path:
        """Train a recipe on a dataset. `weights` replaces loss weights by name; `run_options` are `run.train`'s."""
        arguments = inspect.signature(self.model.__init__).parameters
        terms = [name.removesuffix("_weight") for name in arguments if name.endswith("_weight")]
        if unknown := weights.keys() - terms:
            raise InputError(f"--weight: no term named {min(unknown)!r}; choose from {', '.join(terms)}")
        check_options(self.model.__init__, model_options)
        check_options(self.dataset, data_options)
        keras.utils.set_random_seed(seed)
        overrides = {f"{term}_weight": weight for term, weight in weights.items()} | dict(model_options)
        model = self.model.from_recipe(recipe, seed=seed, **overrides)
        for name in model.loss_networks:  # Missing weights should not wait for the cropping.
            model.loss_network(name)
        defaults = model.recipes[recipe]
        options = {"batch_size": batch_size or defaults.batch_size, **defaults.data_options, **data_options}
        parameters = inspect.signature(self.dataset).parameters
        # So that a default, spelt out, is still the same run.
        options = {
            name: parameters[name].default for name in sorted(parameters.keys() - {"path", "split", "seed"})
        } | options
        training = self.dataset(data, "train", seed=seed, **options)
        try:
            validation = self.dataset(data, "validation", **options | {"limit": VALIDATION_FACES})
        except NoFaceError:  # Too few photos to hold any out.
            validation = None
        settings = options | {"weights": dict(weights), **model_options}
        return run.train(model, training, validation, folder, settings, **run_options)

    def score(self, data: Path, **options: Any) -> Scores:
        check_options(self.evaluate, options)
        return self.evaluate(data, **options)


def check_options(function: Callable[..., Any], options: Mapping[str, Any]) -> None:
    if unknown := options.keys() - inspect.signature(function).parameters.keys():
        raise InputError(f"--{min(unknown)} is for another model; leave it out")
