"""What `fit` needs: cropping, the pipelines and the steps."""

import os
import time
from collections import deque
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tf_faces.cli import tasks
from tf_faces.photos import io
from timing.inputs import write_portraits
from timing.measure import seconds, show

_FACES = 400


def cropping(data: Path, scratch: Path) -> None:
    os.environ["TF_FACES_CACHE"] = str(scratch / "cache")
    tasks.start_tensorflow()
    from mtcnn import MTCNN

    from tf_faces.datasets.cache import FRAME, WIDE, crop_faces, list_examples
    from tf_faces.photos.detect import FRAME_PER_BOX

    examples, ours, theirs = list_examples(write_portraits(data / "celeba", scratch / "photos", 1000), "all"), {}, {}
    fast = seconds(lambda: ours.update({face.example: face.square for face in crop_faces(examples).faces}))
    detector = MTCNN()
    slow = seconds(lambda: theirs.update({each: detector.detect_faces(io.read(each.path).pixels) for each in examples}))

    def is_found(example: Any) -> bool:
        """Our box overlaps their largest by half of their union."""
        if example not in ours:
            return False
        box, square = np.array(max((face["box"] for face in theirs[example]), key=lambda box: box[2])), ours[example]
        side, other = square.side * FRAME / WIDE / FRAME_PER_BOX, box[2:].mean()
        apart = np.abs(np.add(square[:2], square.side / 2) - box[:2] - box[2:] / 2)
        shared = np.clip((side + other) / 2 - apart, 0, min(side, other)).prod()
        return bool(shared > (side**2 + other**2 - shared) / 2)

    same = np.mean([is_found(example) for example in examples if theirs[example]])
    rates = f"{len(examples) / fast:.0f} a second against {len(examples) / slow:.1f}"
    show("cropping, against MTCNN().detect_faces", f"{rates}: {slow / fast:.1f}×, same face in {same:.1%}")


def pipeline(data: Path, scratch: Path) -> None:
    small = [("fsr", {}), ("fsr", {"degradation": "BicN"}), ("ipgan", {}), ("inpaint", {}), ("tgan", {})]
    for name, options in (*small, *((name, {"size": 256}) for name in ("fsr", "ipgan", "inpaint"))):
        source = data / "celebamask" / "images" if "size" in options else data / "celeba"
        batches = iter(tasks.load(name).dataset(source, batch_size=32, limit=_FACES, **options).stream.from_step(0))
        took = seconds(lambda batches=batches: deque(islice(batches, 32), 0), 3)
        show(" ".join([name, *map(str, options.values()), "pipeline"]), f"{32 * 32 / took:.0f} images a second")


def _plain_step(model: Any) -> Callable[[Any], Any]:
    """As GANs are usually written in Keras: each player in turn runs the networks that it needs, under its own tape."""
    step, apply, report = model.train_step, model.apply, model.report

    def train_step(given: Any) -> Any:
        for player in reversed([player for player in model.players if model.due(player)]):
            # What only the other players and the logs need is pruned from the graph.
            model.apply = lambda update, *gate, own=player: update.player == own and apply(update, *gate)
            model.report = report if player == "generator" else lambda **terms: {}
            logs = step(given)
        return logs

    return train_step


def _seconds_a_step(model: Any, given: Any) -> Callable[[], float]:
    """Of `fit`, pipeline included, over every phase of the schedule. A fit's first steps start the pipeline."""
    import keras

    def clock() -> float:
        ends: list[float] = []
        note = keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: ends.append(time.perf_counter()))
        model.fit(given, steps_per_epoch=12, callbacks=[note], verbose=0)
        return (ends[11] - ends[3]) / 8

    model.compile()
    return clock


def step(data: Path, scratch: Path) -> None:
    for name in tasks.TASKS:
        task = tasks.load(name)
        from tf_faces.runtime.precision import fastest_precision

        size = task.model.recipes["small"].batch_size
        given = task.dataset(data / "celeba", batch_size=size, limit=_FACES)
        ours, plain = (task.model.from_recipe("small") for _ in range(2))
        ours.earlier_stage = plain.earlier_stage = lambda given: None
        ours.set_precision(fastest_precision())
        plain.train_step = _plain_step(plain)
        if hasattr(plain, "decoding"):  # A whole pass of the decoder for each age.
            plain.decoding = lambda *known, shared=plain.decoding: lambda label: shared(*known)(label)
        clocks = [_seconds_a_step(model, given) for model in (ours, plain)]
        fast, slow = np.min([[clock() for clock in clocks] for _ in range(2)], axis=0)
        show(f"{name}, fit step", f"{size / fast:.0f} images a second against {size / slow:.0f}: {slow / fast:.2f}×")


def fsr_training(data: Path, scratch: Path) -> None:
    """All three stages, at the size and rates that learn most in so short a time. Tracing counts, but not cropping."""
    from tf_faces import fsr, training
    from tf_faces.fsr import networks
    from tf_faces.training.muon import ConvMuon, matmul_dtype_for

    parts = {"coarse": networks.small_coarse(48, 2), "parsing": networks.small_parsing(48)}
    model = fsr.MultiPriorFSR.from_recipe("small", reconstruction=networks.small_reconstruction(48, 3), **parts)
    model.set_precision(training.fastest_precision())
    options = {"momentum": 0.9, "adam_share": 0.1, "beta_2": 0.99, "epsilon": 1e-9, "weight_decay": 0.1}
    model.compile(ConvMuon(4e-3, matmul_dtype_for(model.compute_dtype), **options))
    given = fsr.dataset(data / "celeba", batch_size=32, degradation="Bic")
    model.fit(given, epochs=1000, callbacks=[training.Budget(model.learning_rates, minutes=2)], verbose=0)
    gain = fsr.evaluate(data / "celeba", model, degradation="Bic")["Bic"]["psnr_gain"]
    show("fsr, trained for 2 minutes", f"{gain:+.2f} dB over bicubic, in {int(model.step.numpy()):,} steps")
