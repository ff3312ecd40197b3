"""Callbacks that checkpoint, pace and guard a run."""

import math
import time
from collections.abc import Callable, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import h5py
import keras
import numpy as np

from tf_faces.errors import InputError
from tf_faces.storage.files import PathLike, remove_partial, replacing
from tf_faces.training import cluster

Logs = Mapping[str, Any] | None
_STEPS_PER_ASKING = 10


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


class _WeightsInMemory(BytesIO):
    """HDF5 crashes the process if the disk fills while it writes. Keras goes by a file's name, so this has one."""

    def __str__(self) -> str:
        return "memory.weights.h5"


def is_loss_scaled(checkpoint: Path | BytesIO) -> bool:
    with h5py.File(checkpoint) as file:
        return "optimizer/inner_optimizer" in file


class Checkpoint(keras.callbacks.Callback):
    """Keeps all of a run's state in one file, from which the same call to `fit` resumes.

    It saves after each epoch and every `seconds` within one, and replaces the file only by a whole, finite one.
    On a cluster, give it to every worker. The chief alone reads and writes the file.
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
        contents = cluster.on_chief(model.distribute_strategy, self._read)
        if not contents:
            return False
        self._load(model, _WeightsInMemory(contents))
        return True

    def _read(self) -> bytes | None:
        remove_partial(self.file)
        return self.file.read_bytes() or b"empty" if self.file.exists() else None

    def _load(self, model: keras.Model, source: BytesIO) -> None:
        try:
            with h5py.File(source) as file:
                place = {name: file.attrs[name] for name in ("epoch", "batch", "seconds", "data")}
            same_scaling = is_loss_scaled(source) == isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer)
            same_data = place["data"] in (self._fingerprint, "")  # A run on a plain dataset knows nothing of its data.
            if same_data and same_scaling:
                model.load_weights(source)
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{self.file}: damaged, or another model's checkpoint; choose another folder") from error
        if not same_data:
            raise InputError(f"{self.file}: belongs to a run on other data; choose another folder")
        if not same_scaling:  # Keras would drop the optimizers' state.
            raise InputError(f"{self.file}: differs in loss scaling; resume at the precision that wrote it")
        self.epoch, self.batch, self.earlier_seconds = int(place["epoch"]), int(place["batch"]), place["seconds"]

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self.epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Logs = None) -> None:
        # While a resumed epoch replays its batches, the model is ahead of `batch`.
        due = batch > self.batch and time.monotonic() - self._saved >= self.seconds
        strategy = self.model.distribute_strategy
        if cluster.worker_count(strategy) > 1:  # Asking the chief makes the workers wait for one another.
            due = batch % _STEPS_PER_ASKING == 0 and bool(cluster.chiefs(strategy, due))
        if due:
            self._save(self.epoch, batch)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._save(epoch + 1, 0)

    def _save(self, epoch: int, batch: int) -> None:
        if not all(np.isfinite(weight.numpy()).all() for weight in self.model.weights):
            raise DivergedError("a weight", int(self.model.step.numpy()))
        cluster.on_chief(self.model.distribute_strategy, lambda: self._write(epoch, batch))
        self.epoch, self.batch, self._saved = epoch, batch, time.monotonic()

    def _write(self, epoch: int, batch: int) -> None:
        contents = _WeightsInMemory()
        self.model.save_weights(contents)
        with h5py.File(contents, "r+") as file:
            file.attrs.update(epoch=epoch, batch=batch, seconds=self.elapsed(), data=self._fingerprint)
        try:
            with replacing(self.file, durable=True) as scratch:
                scratch.write_bytes(contents.getbuffer())
        except OSError as error:
            raise OSError(f"{self.file}: {error.strerror}; if the disk is full, make room and run again") from error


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
        return max(int(self.model.step.numpy()) / self.steps, self._seconds_spent / self.seconds)

    def set_model(self, model: keras.Model) -> None:
        super().set_model(model)
        self._read_the_clock()

    def _read_the_clock(self) -> None:
        timed = self.seconds < math.inf
        self._seconds_spent = cluster.chiefs(self.model.distribute_strategy, self.elapsed()) if timed else 0

    def on_train_batch_begin(self, batch: int, logs: Logs = None) -> None:
        if self.anneal:
            warm = (int(self.model.step.numpy()) + 1) / min(self.WARM_UP_STEPS, self.steps / 10)
            factor = max(0, min(1, warm, (1 - self.spent()) / self.FALLING_SHARE))
            for player, rate in self.rates.items():
                self.model.optimizers[player].learning_rate = rate * factor

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        self._read_the_clock()
        if self.spent() >= 1:
            self.model.stop_training = True
