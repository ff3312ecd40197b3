"""What a paper's folder gives to `train`, `evaluate`, `reproduce`, `export` and `demo`."""

import hashlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_faces.errors import InputError, NoFaceError
from tf_faces.evaluation.scores import Scores
from tf_faces.photos.sheet import Panel
from tf_faces.runtime.loading import resolve
from tf_faces.serving import portable, saved_model
from tf_faces.training import cluster, run
from tf_faces.training.adversarial import AdversarialModel
from tf_faces.training.comparison import Comparison, rerun

VALIDATION_FACES = 256


@contextmanager
def _failing_plainly() -> Iterator[None]:
    """For a lost worker, a full disk, or too little memory on a GPU."""
    try:
        yield
    except tf.errors.OpError as error:
        if isinstance(error, tf.errors.ResourceExhaustedError) and "OOM" in error.message:
            raise MemoryError from error
        lost = "collective" in error.message.lower()
        reason = "a worker was lost" if lost else error.message.strip().rpartition("\n\n")[2].partition("\n")[0][:200]
        raise OSError(f"stopped: {reason}; put that right, and run the command again") from error


@dataclass(frozen=True)
class Task:
    model: type[AdversarialModel]
    dataset: Callable[..., tf.data.Dataset]
    evaluate: Callable[..., Scores]
    demo: Callable[[np.ndarray], list[list[Panel]]]
    comparison: type[Comparison]

    @_failing_plainly()
    def train(
        self,
        data: Path,
        folder: Path,
        recipe: str | None,
        start: str | None,
        seed: int,
        batch_size: int | None,
        weights: Mapping[str, float],
        model_options: Mapping[str, Any],
        data_options: Mapping[str, Any],
        **run_options: Any,
    ) -> Path | None:
        """Train a recipe, or fine-tune the preset or file `start`, on all the devices that there are.

        `weights` replaces loss weights by name; `run_options` are `run.train`'s. Returns the final model's file, on
        the worker that wrote it.
        """
        arguments = inspect.signature(self.model.__init__).parameters
        terms = [name.removesuffix("_weight") for name in arguments if name.endswith("_weight")]
        terms += sorted(self.model.known_terms().keys() - terms)
        if unknown := weights.keys() - terms:
            raise InputError(f"--weight: no term named {min(unknown)!r}; choose from {', '.join(terms)}")
        check_options(self.model.__init__, model_options)
        check_options(self.dataset, data_options)
        strategy = cluster.choose_strategy()
        keras.utils.set_random_seed(seed)
        overrides = {f"{term}_weight": weight for term, weight in weights.items()} | dict(model_options)
        with strategy.scope():
            model = self._built(recipe, start, seed, overrides)
        if start:  # Each worker has loaded its own copy.
            digest = hashlib.sha256(b"".join(weight.numpy().tobytes() for weight in model.weights)).hexdigest()
            cluster.check_same(strategy, digest, f"copy of {start}")
        for name in model.loss_networks:  # Missing weights should not wait for the cropping.
            model.loss_network(name)
        defaults = model.recipes[model.recipe]
        options = {"batch_size": batch_size or defaults.batch_size, **defaults.data_options, **data_options}
        parameters = inspect.signature(self.dataset).parameters
        implied = ["size"] * ("large" in model.recipes)  # The recipe says it.
        # So that a default, spelt out, is still the same run.
        options = {
            name: parameters[name].default for name in sorted(parameters.keys() - {"path", "split", "seed", *implied})
        } | options
        training = self.dataset(data, "train", seed=seed, **options)
        try:
            validation = self.dataset(data, "validation", **options | {"limit": VALIDATION_FACES})
        except NoFaceError:  # Too few photos to hold any out.
            validation = None
        settings = options | {"weights": dict(weights), **model_options} | ({"start": start} if start else {})
        final = run.train(model, training, validation, folder, settings, **run_options)
        return final if cluster.is_chief(strategy) else None

    def _built(
        self, recipe: str | None, start: str | None, seed: int, overrides: Mapping[str, Any]
    ) -> AdversarialModel:
        if start is None:
            return self.model.from_recipe(recipe or "small", seed=seed, **overrides)
        if start in self.model.preset_names:
            model = self.model.from_preset(start, seed=seed, **overrides)
        elif overrides:
            raise InputError(f"{start}: a saved model keeps its own losses; leave out --weight and --features")
        else:
            model = resolve(self.model, start)
            model.seed, model.fine_tuning = seed, True
            model.step.assign(0)
        if recipe not in (None, model.recipe):
            raise InputError(f"{start}: is of the recipe {model.recipe}; leave out --recipe")
        return model

    @_failing_plainly()
    def export(self, model: str | None, folder: Path, kind: str = "saved_model") -> Path:
        """Write the next version, and return its folder or, if it is of a portable `kind`, its file."""
        target = saved_model.next_version(folder)
        target = target / f"model{portable.SUFFIXES[kind]}" if kind in portable.SUFFIXES else target
        resolve(self.model, model).export(target, format=kind)
        return target

    @_failing_plainly()
    def reproduce(
        self,
        data: Path,
        folder: Path,
        steps: int | None,
        minutes: float | None,
        seeds: int,
        recipe: str = "small",
        **options: Any,
    ) -> Scores:
        """Rerun the paper's comparison on one device. `options` are the comparison's."""
        check_options(self.comparison, options)
        training = partial(self.dataset, data, "train")
        return rerun(self.comparison(data, **options), self.model, training, folder, steps, minutes, seeds, recipe)

    @_failing_plainly()
    def score(self, data: Path, **options: Any) -> Scores:
        check_options(self.evaluate, options)
        return self.evaluate(data, **options)


def check_options(function: Callable[..., Any], options: Mapping[str, Any]) -> None:
    if unknown := options.keys() - inspect.signature(function).parameters.keys():
        raise InputError(f"--{min(unknown)} is for another model; leave it out")
