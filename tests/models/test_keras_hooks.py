"""Keras still calls, or offers, each private method that `keras_hooks` relies on."""

import re
from pathlib import Path

import keras
import numpy as np

from tf_faces.models import keras_hooks
from tf_faces.models.wiring import named_inputs


def test_fit_asks_the_hooks_to_build_and_for_an_epochs_logs():
    calls = []

    class Watched(keras_hooks.HookedModel):
        def call(self, x):
            return x

        def train_step(self, data):
            return {"loss": 1.0}

        def epoch_logs(self, last_logs):
            return {"loss": 7.0}

        def _maybe_symbolic_build(self, iterator=None, data_batch=None):
            calls.append("build")

    model = Watched()
    model.compile()
    assert model.fit(np.ones((2, 1)), verbose=0).history == {"loss": [7.0]}
    assert calls == ["build"]


def test_a_layer_is_not_run_twice_on_the_same_tensor():
    inputs = named_inputs(shared=(2,), varied=(2,))
    trunk = keras.layers.Dense(2)(inputs["shared"])
    run = keras_hooks.sharing_work(keras.Model(inputs, {"trunk": trunk, "sum": trunk + inputs["varied"]}))
    shared = keras.ops.ones((1, 2))
    first, second = (run({"shared": shared, "varied": keras.ops.full((1, 2), value)}) for value in (0.0, 1.0))
    assert first["trunk"] is second["trunk"]
    np.testing.assert_allclose(second["sum"] - first["sum"], 1, atol=1e-6)


def test_no_other_file_uses_a_private_method_of_a_keras_model():
    private = {name for name in dir(keras.Sequential) if re.match("_[a-z]", name)} | {"_run_through_graph"}
    files = Path(keras_hooks.__file__).parents[1].rglob("*.py")
    users = {file.name for file in files if private & set(re.findall(r"(?:\.|def )(_\w+)\(", file.read_text()))}
    assert users == {"keras_hooks.py"}
