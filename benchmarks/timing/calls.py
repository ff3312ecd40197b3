"""The Python functions and the networks, once they are loaded."""

import warnings
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from tf_faces.cli import tasks
from timing.inputs import TEXT, astronauts, for_command, over_the_face
from timing.measure import seconds, show


def call(data: Path, scratch: Path) -> None:
    from tf_faces import aging, fsr, inpaint, sketch2face

    def masked(pixels: np.ndarray) -> None:
        inpaint.fill(pixels, over_the_face(pixels))

    edits = {
        "restore": fsr.restore,
        "age": partial(aging.reage, age=70),
        "inpaint": partial(inpaint.fill, region="eyes"),
        "inpaint with a mask": masked,
        "sketch2face": partial(sketch2face.render, text=TEXT),
    }
    warnings.simplefilter("ignore")
    for name, edit in edits.items():
        edit(for_command(name, astronauts(900, 900)))
        one, crowd = (for_command(name, astronauts(1024, 1024, rows)) for rows in (1, 7))
        second = seconds(partial(edit, one))
        show(
            f"{name}, 1 MP", f"second call, of a new size, {second:.3f} s; later {seconds(partial(edit, one), 7):.3f} s"
        )
        if edit is not masked:
            small = for_command(name, np.pad(astronauts(300, 300), ((0, 724), (0, 724), (0, 0)), constant_values=200))
            show(f"{name}, 1 MP with a small face", f"{seconds(partial(edit, small), 7):.3f} s")
            show(f"{name}, 1 MP with 49 faces", f"{seconds(partial(edit, crowd, min_face=20), 3):.3f} s")


def predict(data: Path, scratch: Path) -> None:
    from tf_faces.runtime.precision import fastest_precision

    count = 512
    faces = np.random.default_rng(0).integers(0, 256, (count, 128, 128, 3), np.uint8)
    aged = {"face": faces, "age": np.full(count, 70.0)}
    inputs = {"fsr": faces[:, :16, :16], "hqgm": aged, "ipgan": aged}
    inputs |= {
        "inpaint": {"face": faces, "mask": faces[..., 0] > 127},
        "tgan": {"sketch": faces, "text": [TEXT] * count},
    }
    for name, batches in inputs.items():
        model, rates = tasks.load(name).model.from_preset(), []
        for policy in dict.fromkeys(["float32", fastest_precision()]):
            model.set_precision(policy)
            rates.append(f"{count / seconds(partial(model.predict, batches, 32, verbose=0), 3):.0f} in {policy}")
        show(f"{name}, model.predict: faces a second", "; ".join(rates))


def arithmetic(data: Path, scratch: Path) -> None:
    """The restorer on LiteRT, with one thread: as shipped, with weights of 16 bits, and in int8."""
    tasks.start_tensorflow()
    import tensorflow as tf
    from ai_edge_litert.interpreter import Interpreter

    from tf_faces.fsr import MultiPriorFSR
    from tf_faces.runtime.converting import frozen_function

    module = tf.Module()
    module.run = frozen_function(MultiPriorFSR.from_preset("fsr-large").photo_graph())
    face = cv2.GaussianBlur(astronauts(512, 512)[:256, 96:352], (0, 0), 2)[None] / np.float32(255)
    given, results = {"face": face, "detail": np.float32([0.75])}, []
    for name in ("float32", "float16", "int8, with ranges found at each call", "int8"):
        converter = tf.lite.TFLiteConverter.from_concrete_functions([module.run.get_concrete_function()], module)
        converter.optimizations = [tf.lite.Optimize.DEFAULT] * (name != "float32")
        converter.target_spec.supported_types = [tf.float16] * (name == "float16")
        converter.representative_dataset = (lambda: [given]) if name == "int8" else None
        run = partial(Interpreter(model_content=converter.convert(), num_threads=1).get_signature_runner(), **given)
        results.append(255 * run()["restored"])
        errors = np.abs(results[-1] - results[0])
        off = f"off by {np.mean(errors**2) ** 0.5:.2f} grey levels, and {errors.max():.0f} at most"
        show(f"fsr-large in {name}", f"{1000 * seconds(run, 15):.0f} ms; {off}")


def network(data: Path, scratch: Path) -> None:
    """One face through each shipped network, on every core."""
    from tf_faces.runtime import litert

    face, number = np.zeros((1, 256, 256, 3), np.float32), np.ones(1)
    for name in ("fsr-large", "ipgan-large"):
        run = partial(litert.load(name), face=face, detail=number, age=70 * number, from_age=30 * number)
        show(f"{name}, one face", f"{1000 * seconds(run, 31):.1f} ms")
