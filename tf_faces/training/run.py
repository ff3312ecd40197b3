"""A whole training run in one folder: its settings, checkpoint, logs, sample sheets and final model."""

import json
import math
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from tf_faces.errors import InputError
from tf_faces.files import replacing
from tf_faces.photos import io
from tf_faces.photos.sheet import sheet
from tf_faces.precision import fastest_precision
from tf_faces.training.adversarial import FINE_TUNING_RATE, AdversarialModel
from tf_faces.training.callbacks import Budget, Checkpoint, Logs

STEPS_PER_REPORT = 500
_EARLIER_STAGE_SHARE = 0.2


class SampleSheets(keras.callbacks.Callback):
    """Draws the model's `preview` of one batch after each epoch."""

    def __init__(self, folder: Path, batch: Any) -> None:
        super().__init__()
        self.folder = folder
        self.batch = tf.nest.map_structure(lambda examples: examples[:8], batch)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        rows = [
            [(name, np.rint(255 * np.clip(picture, 0, 1)).astype(np.uint8)) for picture in pictures]
            for name, pictures in self.model.preview(self.batch).items()
        ]
        io.write(io.Photo(sheet(rows, side=128)), self.folder / f"{int(self.model.step.numpy()):07d}.png")


class Progress(keras.callbacks.Callback):
    """On a terminal, a bar for the whole budget. Everywhere, a line for each report."""

    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self.budget = budget

    def on_train_begin(self, logs: Logs = None) -> None:
        print(f"Training from step {int(self.model.step.numpy()):,}, in {self.model.dtype_policy.name}", flush=True)
        layout = "{l_bar}{bar}| {remaining} left{postfix}"
        self.bar = tqdm(total=1, initial=self.budget.spent(), bar_format=layout, disable=None, leave=False)

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        self.bar.set_postfix_str(_headline(logs), refresh=False)
        self.bar.update(min(1, self.budget.spent()) - self.bar.n)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self.bar.write(f"{min(1, self.budget.spent()):4.0%}  step {int(self.model.step.numpy()):,}  {_headline(logs)}")
        sys.stdout.flush()

    def on_train_end(self, logs: Logs = None) -> None:
        self.bar.close()


def _headline(logs: Logs) -> str:
    """The separate terms of the loss are left to TensorBoard."""
    shown = {name: value for name, value in (logs or {}).items() if not name.removeprefix("val_").endswith("_loss")}
    return "  ".join(f"{name} {float(value):.4f}" for name, value in shown.items())


def train(
    model: AdversarialModel,
    data: tf.data.Dataset,
    validation: tf.data.Dataset | None,
    folder: Path,
    settings: Mapping[str, Any],
    steps: int | None = None,
    minutes: float | None = None,
    optimizer: Any = None,
) -> Path:
    """Train at the fastest precision, or resume the run in `folder`. Returns the file of the final, float32 model.

    A run resumes only with the same `settings` and data. Its length may change.
    """
    recipe = model.recipes[model.recipe]
    checkpoint = Checkpoint(folder)
    final = folder / "model.keras"
    described = {"model": type(model).__name__, "recipe": model.recipe, "seed": model.seed}
    described |= {"batch_size": data.stream.batch_size, **settings, "data_fingerprint": data.stream.fingerprint}
    _claim(folder, described, in_use=checkpoint.file.exists() or final.exists())
    if not checkpoint.file.exists() and (stage := model.earlier_stage(data)):
        print(f"First training {type(stage).__name__}")
        started, most = time.monotonic(), stage.recipes[stage.recipe].steps
        share = minutes and minutes * _EARLIER_STAGE_SHARE
        train(stage, data, validation, folder / "pretraining", settings, min(steps or most, most), share)
        checkpoint.earlier_seconds = min(time.monotonic() - started, 60 * (share or math.inf))

    model.set_precision(fastest_precision())
    model.compile(optimizer)
    steps = steps or (None if minutes else recipe.steps)
    rates = model.learning_rates
    budget = Budget(rates, steps, minutes, recipe.anneal, checkpoint.elapsed)
    budget.set_model(model)
    if not checkpoint.restore(model, data.stream.fingerprint) and final.exists():
        raise InputError(f"{folder}: holds a model but no checkpoint to go on from; give -o a new folder")
    if budget.spent() < 1:
        samples = SampleSheets(folder / "samples", next(iter(data if validation is None else validation)))
        board = keras.callbacks.TensorBoard(folder / "logs", write_graph=False)
        model.fit(
            data,
            epochs=sys.maxsize,  # The budget ends the run.
            steps_per_epoch=STEPS_PER_REPORT,
            validation_data=validation,
            callbacks=[checkpoint, budget, samples, board, Progress(budget)],
            verbose=0,
        )
    # Saved as a preset is, ready to fine-tune, and not with its rates annealed to nothing.
    model.fine_tuning = True
    for player, rate in rates.items():
        model.optimizers[player].learning_rate = rate * FINE_TUNING_RATE
    model.set_precision("float32")
    with replacing(final) as scratch:
        model.save(scratch)
    return final


def _claim(folder: Path, settings: dict[str, Any], in_use: bool) -> None:
    """Record the run's settings, unless the folder holds another run's weights."""
    record, text = folder / "run.json", json.dumps(settings, indent=2)
    if not in_use:
        with replacing(record) as scratch:
            scratch.write_text(text + "\n")
        return
    earlier, now = json.loads(record.read_text()) if record.exists() else {}, json.loads(text)
    if changed := sorted(name for name in earlier | now if earlier.get(name) != now.get(name)):
        raise InputError(f"{folder}: holds a run with another {', '.join(changed)}; give -o a new folder")
