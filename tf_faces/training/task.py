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
        data_options: Mapping[str, Any],
        **run_options: Any,
    ) -> Path:
        """Train a recipe on a dataset. `weights` replaces loss weights by name; `run_options` are `run.train`'s."""
        arguments = inspect.signature(self.model.__init__).parameters
        terms = [name.removesuffix("_weight") for name in arguments if name.endswith("_weight")]
        if unknown := weights.keys() - terms:
            raise InputError(f"--weight: no term named {min(unknown)!r}; choose from {', '.join(terms)}")
        keras.utils.set_random_seed(seed)
        model = self.model.from_recipe(recipe, seed=seed, **{f"{term}_weight": weights[term] for term in weights})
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
        return run.train(model, training, validation, folder, options | {"weights": dict(weights)}, **run_options)
