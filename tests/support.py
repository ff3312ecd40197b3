"""Pictures and tiny models for tests. The one face is scikit-image's public-domain astronaut."""

import gc
import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from PIL import Image
from skimage.data import astronaut

from tf_faces.fsr import MultiPriorFSR, networks


def trace_quickly():
    """Tests run each graph a few times, so optimising it is most of their time. The demo's test still does it."""
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    gc.freeze()
    gc.set_threshold(50_000)


def portrait():
    """256×256, with one face whose box is centred near (130, 117)."""
    return astronaut()[:256, 96:352].copy()


def shrunk(pixels, width, height=None):
    return np.array(Image.fromarray(pixels).resize((width, height or width), Image.Resampling.BICUBIC))


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.mean((a.astype(float) - b) ** 2), 1e-6))


def write_portraits(folder, count, name="{}.jpg", side=160):
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(1, count + 1):
        pixels = shrunk(portrait(), side + 4 * index) * (1 - index / 40)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / name.format(index))
    return folder


def tiny_fsr(recipe="small", **overrides):
    keras.utils.set_random_seed(0)
    widths = {"small": 6, "paper": 2}
    parts = ("coarse", "parsing", "reconstruction", "discriminator")
    arguments = {part: getattr(networks, f"{recipe}_{part}")(widths[recipe]) for part in parts}
    return MultiPriorFSR(**arguments | {"recipe": recipe} | overrides)


def fsr_batch(size=4):
    random = np.random.default_rng(0)
    faces = np.stack([np.roll(shrunk(portrait(), 128), 9 * index, axis=1) for index in range(size)])
    truth = {
        "face": faces.astype(np.float32) / 255,
        "parsing": random.integers(0, 13, (size, 64, 64), np.uint8),
        "attributes": random.integers(0, 2, (size, 40)).astype(np.float32),
    }
    return np.stack([shrunk(face, 16) for face in faces]).astype(np.float32) / 255, truth


def values(variables):
    return [variable.numpy() for variable in variables]


def state(model):
    """Every weight and every optimizer's variables."""
    return values([*model.weights, *(v for name in model.players for v in model.optimizers[name].variables)])


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


def assert_close(first, second, tolerance=1e-5):
    for a, b in zip(first, second, strict=True):
        np.testing.assert_allclose(a, b, atol=tolerance, rtol=tolerance)


@contextmanager
def cluster(*commands, **options):
    """A Python process for each list of arguments, as workers on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        jobs = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
    configs = [json.dumps({"cluster": jobs, "task": {"type": "worker", "index": index}}) for index in range(2)]
    root = Path(__file__).parents[1]
    workers = [
        subprocess.Popen([sys.executable, *command], cwd=root, env=os.environ | {"TF_CONFIG": config}, **options)
        for command, config in zip(commands, configs, strict=True)
    ]
    try:
        yield workers
    finally:
        for worker in workers:
            worker.kill()
            worker.communicate()
