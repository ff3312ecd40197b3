"""A whole training run in one folder: its settings, checkpoint, logs, sample sheets and final model."""

import json
import math
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
from tqdm import tqdm

from tf_faces.errors import InputError
from tf_faces.photos import io
from tf_faces.photos.sheet import labelled, sheet
from tf_faces.storage.files import remove_partial, replacing
from tf_faces.training import cluster
from tf_faces.training.adversarial import AdversarialModel
from tf_faces.training.callbacks import Budget, Checkpoint, Logs, is_loss_scaled
from tf_faces.training.compiling import FINE_TUNING_RATE

STEPS_PER_REPORT = 500
_EARLIER_STAGE_SHARE = 0.2
_FINE_TUNING_SHORTER = 10
_SCALED, _UNSCALED = b"scaled", b"unscaled"


class SampleSheets(keras.callbacks.Callback):
    """Draws the model's `preview` of one batch after each epoch."""

    def __init__(self, folder: Path, batch: Any) -> None:
        super().__init__()
        self.folder = folder
        self.batch = tf.nest.map_structure(lambda examples: examples[:8], batch)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        rows = labelled(self.model.preview(self.batch))
        io.write(io.Photo(sheet(rows, side=128)), self.folder / f"{int(self.model.step.numpy()):07d}.png")


class Progress(keras.callbacks.Callback):
    """On a terminal, a bar for the whole budget. Everywhere, a line for each report."""

    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self.budget = budget

    def on_train_begin(self, logs: Logs = None) -> None:
        devices, policy = cluster.describe(self.model.distribute_strategy), self.model.dtype_policy.name
        scaling = " with loss scaling" * (policy == "mixed_float16")
        print(f"Training from step {int(self.model.step.numpy()):,} on {devices}, in {policy}{scaling}", flush=True)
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
    strategy, recipe = model.distribute_strategy, model.recipes[model.recipe]
    checkpoint, final = Checkpoint(folder), folder / "model.keras"
    described = {"model": type(model).__name__, "recipe": model.recipe, "seed": model.seed}
    described |= {"batch_size": data.stream.batch_size, **settings, "data_fingerprint": data.stream.fingerprint}
    batches = validation is not None and int(validation.cardinality())
    cluster.check_same(strategy, json.dumps([described, steps, minutes, batches]), "options or photos")
    resuming = cluster.on_chief(strategy, lambda: _claim(folder, described, checkpoint.file, final))
    if not resuming and (stage := model.earlier_stage(data)):
        print(f"First training {type(stage).__name__}")
        started, most = time.monotonic(), stage.recipes[stage.recipe].steps
        share = minutes and minutes * _EARLIER_STAGE_SHARE
        train(stage, data, validation, folder / "pretraining", settings, min(steps or most, most), share)
        checkpoint.earlier_seconds = min(time.monotonic() - started, 60 * (share or math.inf))

    _compile(model, optimizer, resuming)
    rates = model.learning_rates
    checkpoint.restore(model, data.stream.fingerprint)
    steps = steps or (None if minutes else recipe.steps // (_FINE_TUNING_SHORTER if model.fine_tuning else 1))
    budget = Budget(rates, steps, minutes, recipe.anneal, checkpoint.elapsed)
    budget.set_model(model)
    if budget.spent() < 1:
        callbacks = [checkpoint, budget, Progress(budget)]
        if cluster.is_chief(strategy):
            callbacks.append(SampleSheets(folder / "samples", next(iter(data if validation is None else validation))))
            callbacks.append(keras.callbacks.TensorBoard(folder / "logs", write_graph=False))
        model.fit(
            data,
            epochs=sys.maxsize,  # The budget ends the run.
            steps_per_epoch=STEPS_PER_REPORT,
            validation_data=validation,
            callbacks=callbacks,
            verbose=0,
        )
    # Saved as a preset is, ready to fine-tune, and not with its rates annealed to nothing.
    for player, rate in rates.items():
        model.optimizers[player].learning_rate = rate * (1 if model.fine_tuning else FINE_TUNING_RATE)
    model.fine_tuning = True
    model.set_precision("float32")
    cluster.on_chief(strategy, lambda: _save(model, final))
    return final


def _compile(model: AdversarialModel, optimizer: Any, resuming: bytes) -> None:
    """A resumed run keeps its loss scaling or its lack of it, on which the optimizers' saved state depends."""
    policy = cluster.shared_precision(model.distribute_strategy)
    model.set_precision("float32" if policy == "mixed_float16" and resuming == _UNSCALED else policy)
    model.compile(optimizer)
    if resuming == _SCALED and policy != "mixed_float16":
        with model.distribute_strategy.scope():
            model.compile({name: keras.optimizers.LossScaleOptimizer(each) for name, each in model.optimizers.items()})


def _save(model: AdversarialModel, file: Path) -> None:
    remove_partial(file)
    with replacing(file, durable=True) as scratch:
        model.save(scratch)


def _claim(folder: Path, settings: dict[str, Any], checkpoint: Path, final: Path) -> bytes:
    """Record the run's settings, unless the folder holds another run's weights. Empty if the run is new."""
    record, text = folder / "run.json", json.dumps(settings, indent=2)
    earlier, now = _recorded(record), json.loads(text)
    if not checkpoint.exists() and not final.exists():
        if not earlier and (foreign := [name for name in ("samples", "logs") if any((folder / name).glob("*"))]):
            raise InputError(f"{folder}: holds {foreign[0]} that are of no run of ours; give -o a new folder")
        with replacing(record) as scratch:
            scratch.write_text(text + "\n")
        return b""
    if changed := sorted(name for name in earlier | now if earlier.get(name) != now.get(name)):
        names = " ".join(", ".join(changed).split())  # A damaged name may hold a line break.
        raise InputError(f"{folder}: holds a run with another {names}; give -o a new folder")
    if not checkpoint.exists():
        raise InputError(f"{folder}: holds a model but no checkpoint to go on from; give -o a new folder")
    try:
        return _SCALED if is_loss_scaled(checkpoint) else _UNSCALED
    except OSError as error:
        raise InputError(f"{checkpoint}: damaged; choose another folder") from error


def _recorded(record: Path) -> dict[str, Any]:
    """A run's settings, or none if there is no such file."""
    if not record.exists():
        return {}
    with suppress(ValueError, RecursionError):
        settings = json.loads(record.read_bytes())
        if isinstance(settings, dict) and "data_fingerprint" in settings:
            return settings
    raise InputError(f"{record}: damaged, or not a run's settings; put the original back, or give -o a new folder")
