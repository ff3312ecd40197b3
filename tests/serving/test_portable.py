"""Each format is run in its own runtime."""

import numpy as np
import onnxruntime
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from tests.aging import tiny as aging
from tests.inpaint import tiny as inpaint
from tests.runtime.test_litert import example
from tests.sketch2face import tiny as sketch2face
from tests.support import tiny_fsr
from tf_faces.aging import IPGAN
from tf_faces.sketch2face.words import numbered

MODELS = {
    "fsr": lambda: tiny_fsr(adversarial_weight=0),
    "aging": lambda: aging.tiny(IPGAN, "small"),
    "inpaint": lambda: inpaint.tiny("small", adversarial_weight=0),
    "tgan": lambda: sketch2face.tiny(adversarial_weight=0),
}


@pytest.mark.parametrize("name", MODELS)
def test_both_files_give_the_models_result(name, tmp_path):
    model, random = MODELS[name](), np.random.default_rng(0)
    for weight in model.generator.trainable_weights:  # Or the heads, which start at zero, would hide the rest.
        weight.assign_add(random.normal(0, 0.03, weight.shape))
    graph, output = model.photo_graph(), model.serving_output
    inputs = {spec.name: example(spec) for spec in graph.inputs}
    for kind, file in (("litert", "m.tflite"), ("onnx", "m.onnx")):
        model.export(tmp_path / file, format=kind)
    expected = graph.function(*map(tf.constant, inputs.values()))[output].numpy().clip(0, 1)
    if name == "tgan":
        inputs["words"] = numbered(["Blond hair, zzz!"], (tmp_path / "m.onnx.words.txt").read_text("utf-8").split())
        expected = model({"sketch": inputs["sketch"], "text": ["Blond hair, zzz!"]})
    by_litert = Interpreter(str(tmp_path / "m.tflite")).get_signature_runner()(**inputs)[output]
    (by_onnx,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run([output], inputs)
    np.testing.assert_allclose(by_litert, expected, atol=1e-3)
    np.testing.assert_allclose(by_onnx, expected, atol=1e-3)
