"""Callbacks that checkpoint, pace and guard a run."""

import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import h5py
import keras
import numpy as np

from tf_faces.errors import InputError
from tf_faces.files import PathLike, replacing

Logs = Mapping[str, Any] | None


class DivergedError(FloatingPointError):
    """A loss or a weight is no longer a finite number."""

    def __init__(self, what: str, step: int) -> None:
        super().__init__(f"{what} is not finite at step {step}; lower the learning rate and check the data")


class StopOnNaN(keras.callbacks.Callback):
    """Raises, where Keras's own would let the callbacks that end an epoch save the ruined weights."""

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        for name, value in (logs or {}).items():
            if name.endswith("loss") and not math.isfinite(value):
                raise DivergedError(name, int(self.model.step.numpy()))


class Checkpoint(keras.callbacks.Callback):
    """Keeps all of a run's state in one file, from which the same call to `fit` resumes.

    It saves after each epoch and every `seconds` within one, and replaces the file only by a whole, finite one.
    """

    def __init__(self, folder: PathLike, seconds: float = 60) -> None:
        super().__init__()
        self.file = Path(folder, "checkpoint.weights.h5")
        self.seconds = seconds
        self.epoch = self.batch = 0
        self._started = self._saved = time.monotonic()
        self.earlier_seconds = 0.0
        self._fingerprint = ""

    def elapsed(self) -> float:
        """Seconds of training, those before a restart included."""
        return self.earlier_seconds + time.monotonic() - self._started

    def restore(self, model: keras.Model, fingerprint: str = "") -> bool:
        """Load the checkpoint into a compiled model, if there is one. `fingerprint` identifies the data."""
        self._fingerprint = fingerprint
        self._started = self._saved = time.monotonic()
        if not self.file.exists():
            return False
        try:
            with h5py.File(self.file) as file:
                place = {name: file.attrs[name] for name in ("epoch", "batch", "seconds", "data")}
            if place["data"] == fingerprint:
                model.load_weights(self.file)
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{self.file}: damaged, or another model's checkpoint; choose another folder") from error
        if place["data"] != fingerprint:
            raise InputError(f"{self.file}: belongs to a run on other data; choose another folder")
        self.epoch, self.batch, self.earlier_seconds = int(place["epoch"]), int(place["batch"]), place["seconds"]
        return True

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self.epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Logs = None) -> None:
        # While a resumed epoch replays its batches, the model is ahead of `batch`.
        if batch > self.batch and time.monotonic() - self._saved >= self.seconds:
            self._save(self.epoch, batch)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._save(epoch + 1, 0)

    def _save(self, epoch: int, batch: int) -> None:
        if not all(np.isfinite(weight.numpy()).all() for weight in self.model.weights):
            raise DivergedError("a weight", int(self.model.step.numpy()))
        with replacing(self.file) as scratch:
            self.model.save_weights(scratch)
            with h5py.File(scratch, "a") as file:
                file.attrs.update(epoch=epoch, batch=batch, seconds=self.elapsed(), data=self._fingerprint)
        self.epoch, self.batch, self._saved = epoch, batch, time.monotonic()


class Budget(keras.callbacks.Callback):
    """Ends a run after `steps` or `minutes`, whichever is first, and fits the learning rates to that length.

    With `anneal`, each rate warms up to its value in `rates`, holds, and falls linearly to zero at the end.
    """

    WARM_UP_STEPS = 100
    FALLING_SHARE = 0.7

    def __init__(
        self,
        rates: Mapping[str, float],
        steps: int | None = None,
        minutes: float | None = None,
        anneal: bool = True,
        elapsed: Callable[[], float] | None = None,
    ) -> None:
        super().__init__()
        self.rates, self.anneal = rates, anneal
        self.steps, self.seconds = steps or math.inf, 60 * (minutes or math.inf)
        created = time.monotonic()
        self.elapsed = elapsed or (lambda: time.monotonic() - created)

    def spent(self) -> float:
        """The share of the budget that is gone."""
        return max(int(self.model.step.numpy()) / self.steps, self.elapsed() / self.seconds)

    def on_train_batch_begin(self, batch: int, logs: Logs = None) -> None:
        if self.anneal:
            warm = (int(self.model.step.numpy()) + 1) / min(self.WARM_UP_STEPS, self.steps / 10)
            factor = max(0, min(1, warm, (1 - self.spent()) / self.FALLING_SHARE))
            for player, rate in self.rates.items():
                self.model.optimizers[player].learning_rate = rate * factor

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        if self.spent() >= 1:
            self.model.stop_training = True
