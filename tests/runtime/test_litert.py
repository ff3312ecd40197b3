import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from scripts.make_graphs import GRAPHS
from tests.support import portrait, shrunk, tiny_fsr
from tf_faces.runtime import litert

NUMBERS = {"age": 70, "from_age": 30, "detail": 0.5, "sizes": 0.3, "words": 5}


def example(spec):
    shape = [length or 40 for length in spec.shape[1:]]
    if spec.name in NUMBERS:
        return np.full([1, *shape], NUMBERS[spec.name], spec.dtype.as_numpy_dtype)
    if spec.name in ("mask", "hole"):
        mask = np.zeros([1, *shape], spec.dtype.as_numpy_dtype)
        mask[:, shape[0] // 3 : shape[0] // 2] = 1
        return mask
    pixels = shrunk(portrait(), shape[0])[None, ..., : shape[2]]
    return pixels.astype(spec.dtype.as_numpy_dtype) if spec.name in ("pixels", "tile") else pixels / np.float32(255)


@pytest.mark.parametrize("name", GRAPHS)
def test_both_runtimes_agree_within_a_grey_level(name):
    graph, shipped = GRAPHS[name](), litert.load(name)
    inputs = {spec.name: example(spec) for spec in graph.inputs}
    expected, got = graph.function(*map(tf.constant, inputs.values())), shipped(**inputs)
    assert shipped.facts == graph.facts, "run scripts/make_graphs.py"
    assert got.keys() == expected.keys()
    for key, value in got.items():
        np.testing.assert_allclose(np.float32(value), expected[key], atol=1 if value.dtype == np.uint8 else 1 / 255)


def test_the_graphs_hold_few_weights_of_their_own():
    assert {file.stem for file in litert.GRAPHS.iterdir()} == GRAPHS.keys()
    assert max(file.stat().st_size for file in litert.GRAPHS.iterdir()) < 600_000


def test_threads_do_not_mix_their_results():
    heads = np.random.default_rng(0).random((8, 1, 128, 128, 3), np.float32)
    read = litert.load("age-estimator")
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda head: read(head=head)["age"][0], heads))
    assert together == [read(head=head)["age"][0] for head in heads]


def test_no_photo_command_loads_tensorflow_and_keras_then_loads_a_file_of_ours(tmp_path):
    Image.fromarray(portrait()).save(tmp_path / "in.png")
    tiny_fsr(adversarial_weight=0).save(tmp_path / "mine.keras")
    program = """
import sys
from tf_faces import fsr
from tf_faces.cli.main import main
fsr.restore("in.png")
for command in ("restore", "age", "inpaint --region glasses", "inpaint --box 90,90,170,120", "sketch2face --text red"):
    assert main([*command.split(), "in.png", "-o", "out.png"]) == 0
assert not {"tensorflow", "keras"} & sys.modules.keys()
print("so far, no noise", file=sys.stderr)
import keras
assert type(keras.saving.load_model("mine.keras")) is fsr.MultiPriorFSR
import tf_faces.fsr.task
assert callable(fsr.evaluate)
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stderr.startswith("so far, no noise")
