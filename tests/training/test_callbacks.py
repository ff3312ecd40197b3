import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.support import same, state
from tests.training.games import GAMES, Began, Gated, examples
from tf_faces.datasets.stream import Stream
from tf_faces.errors import InputError
from tf_faces.training import Budget, Checkpoint, DivergedError, cluster, run


class Killed(Exception):
    pass


class KillAt(keras.callbacks.Callback):
    def __init__(self, step):
        super().__init__()
        self.step = step

    def on_train_batch_end(self, batch, logs=None):
        if self.model.step == self.step:
            raise Killed


def noisy_stream(fingerprint=""):
    def make(row, seed):
        return row["x"] + tf.random.stateless_normal([3], seed)

    return Stream({"x": tf.reshape(tf.range(60.0) / 60, (20, 3))}, make, 4, 0, fingerprint).shuffled()


def fit(game, data, *callbacks, **options):
    model = game()
    model.compile()
    model.fit(data, epochs=3, callbacks=list(callbacks), shuffle=False, verbose=0, **options)
    return model


@pytest.mark.parametrize(("game", "data"), [*((game, noisy_stream) for game in GAMES), (Began, examples)])
def test_a_run_killed_within_epochs_resumes_to_the_same_state(game, data, tmp_path):
    for step in (8, 9, 14):
        with pytest.raises(Killed):
            fit(game, data(), Checkpoint(tmp_path, seconds=0), KillAt(step))
    resumed = fit(game, data(), Checkpoint(tmp_path, seconds=0), KillAt(1))
    assert same(state(resumed), state(fit(game, data())))


def test_keras_own_backup_resumes_to_the_same_state(tmp_path):
    with pytest.raises(Killed):
        fit(Began, noisy_stream(), keras.callbacks.BackupAndRestore(tmp_path / "backup"), KillAt(8))
    resumed = fit(Began, noisy_stream(), keras.callbacks.BackupAndRestore(tmp_path / "backup"), KillAt(1))
    assert same(state(resumed), state(fit(Began, noisy_stream())))


def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(tmp_path):
    poisoned = examples().take(3).concatenate(examples().map(lambda x: x * np.nan))
    with pytest.raises(DivergedError, match="step 4"):
        fit(Gated, poisoned, Checkpoint(tmp_path, seconds=0))
    model = Gated()
    model.compile()
    assert Checkpoint(tmp_path).restore(model)
    assert model.step == 3
    assert all(np.isfinite(value).all() for value in state(model))


def test_another_models_checkpoint_is_refused(tmp_path):
    fit(Began, examples(), Checkpoint(tmp_path))
    with pytest.raises(InputError, match="another model's checkpoint"):
        fit(Gated, examples(), Checkpoint(tmp_path))


def test_a_checkpoint_from_other_data_is_refused(tmp_path):
    fit(Began, noisy_stream("cats"), Checkpoint(tmp_path))
    with pytest.raises(InputError, match="other data"):
        fit(Began, noisy_stream("dogs"), Checkpoint(tmp_path))


def test_a_budget_of_steps_anneals_and_stops():
    rates = []
    watcher = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: rates.append(float(watcher.model.optimizers["critic"].learning_rate))
    )
    model = fit(Began, examples(), Budget({"critic": 0.7}, steps=10), watcher)
    assert model.step == 10
    assert rates == pytest.approx([0.7, 0.7, 0.7, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1])


def test_a_budget_of_minutes_stops_by_the_clock():
    budget = Budget({}, minutes=1, elapsed=lambda: 15 * int(budget.model.step.numpy()))
    assert fit(Began, examples(), budget).step == 4


def test_a_change_of_loss_scaling_is_refused_by_a_checkpoint_and_avoided_by_a_run(tmp_path, monkeypatch):
    stream = Stream({"row": tf.range(7)}, lambda row, seed: tf.random.stateless_normal([3], seed), 7, 0, "")
    monkeypatch.setattr(run, "SampleSheets", lambda *_: keras.callbacks.Callback())
    monkeypatch.setattr(Began, "get_config", lambda self: {})
    for steps, policy in ((1, "mixed_float16"), (2, "float32")):
        monkeypatch.setattr(cluster, "fastest_precision", lambda policy=policy: policy)
        run.train(model := Began(), stream.shuffled(), None, tmp_path, {}, steps)
    assert model.optimizer.step_counter == 2
    (plain := Began()).compile()
    with pytest.raises(InputError, match="differs in loss scaling"):
        Checkpoint(tmp_path).restore(plain)
