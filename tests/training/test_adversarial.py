import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.support import assert_close, same, state, values
from tests.training.games import GAMES, Began, Game, Gated, TwoCritics, examples
from tf_faces.errors import InputError


def trained(game, epochs=2, **options):
    model = game()
    model.compile(**options)
    history = model.fit(examples(), epochs=epochs, shuffle=False, verbose=0).history
    return model, history


def moves(model, steps):
    """For each player, the steps at which its weights changed."""
    seen = {name: [values(player.weights)] for name, player in model.players.items()}

    def record(batch, logs):
        for name, player in model.players.items():
            seen[name].append(values(player.weights))

    watcher = keras.callbacks.LambdaCallback(on_train_batch_end=record)
    model.compile()
    model.fit(examples().repeat().take(steps), callbacks=[watcher], shuffle=False, verbose=0)
    return {name: [i for i in range(steps) if not same(kept[i], kept[i + 1])] for name, kept in seen.items()}


def test_five_generator_updates_to_one():
    assert moves(Began(), 11) == {"generator": list(range(11)), "critic": [4, 9]}


def test_five_critic_updates_to_one():
    assert moves(TwoCritics(), 11) == {"generator": [4, 9], "local": list(range(11)), "global": list(range(11))}


@pytest.mark.parametrize(("ratio", "steps"), [(0.0, 0), (1e6, 3)])
def test_a_shut_gate_holds_the_player_and_its_optimizer(ratio, steps):
    model = Gated()
    model.ratio = ratio
    assert moves(model, 3) == {"generator": [0, 1, 2], "critic": list(range(steps))}
    assert model.optimizers["critic"].iterations == steps
    assert np.any(model.optimizers["critic"].variables[-1].numpy()) == bool(steps)


@pytest.mark.parametrize("game", GAMES)
def test_two_devices_reach_the_state_and_logs_of_one(game, two_cpus):
    alone, alone_history = trained(game)
    with two_cpus.scope():
        mirrored, mirrored_history = trained(game)
    assert_close(state(alone), state(mirrored))
    assert alone_history.keys() == mirrored_history.keys()
    assert_close(alone_history.values(), mirrored_history.values())
    if game is Gated:
        assert 0 < alone.optimizers["critic"].iterations < 12, "the gate should have been both open and shut"
    if game is Began:
        assert alone.k != 0


def test_a_device_may_get_no_examples(two_cpus):
    def run():
        model = TwoCritics()
        model.compile()
        model.fit(examples(count=15), shuffle=False, verbose=0)
        return state(model)

    with two_cpus.scope():
        mirrored = run()
    assert_close(run(), mirrored)


@pytest.mark.parametrize("options", [{"steps_per_execution": 4}, {"run_eagerly": True}])
def test_the_way_of_executing_changes_nothing(options):
    assert_close(state(trained(Began)[0]), state(trained(Began, **options)[0]))


@pytest.mark.parametrize("game", GAMES)
def test_a_saved_model_goes_on_as_if_never_stopped(game, tmp_path):
    trained(game, epochs=1)[0].save(tmp_path / "half.keras")
    loaded = keras.saving.load_model(tmp_path / "half.keras")
    loaded.fit(examples(), shuffle=False, verbose=0)
    assert same(state(loaded), state(trained(game)[0]))


def test_float16_scales_the_loss_and_takes_the_same_step():
    def change(policy):
        keras.config.set_dtype_policy(policy)
        model = Began()
        model.compile(keras.optimizers.SGD(0.1))
        before = values(model.generator.weights)
        model.fit(examples().take(1), shuffle=False, verbose=0)
        return model, [new - old for new, old in zip(values(model.generator.weights), before, strict=True)]

    model, halved = change("mixed_float16")
    assert all(isinstance(each, keras.optimizers.LossScaleOptimizer) for each in model.optimizers.values())
    assert np.abs(halved[0]).max() > 5e-3
    assert_close(halved, change("float32")[1], 3e-4)


def test_the_gradient_is_that_of_the_mean_loss():
    class Sum(Game):
        def make_critics(self):
            return {}

        def train_step(self, x):
            with tf.GradientTape() as tape:
                loss = self.generator.weights[-1][0] * x[:, 0]
            self.apply(self.gradients("generator", tape, loss))
            return self.report(loss=loss)

    model = Sum()
    model.compile(keras.optimizers.SGD(1.0))
    model.fit(np.array([[1, 0, 0], [5, 0, 0]], "f4"), verbose=0)
    assert model.generator.weights[-1].numpy().tolist() == [-3, 0, 0]


def test_random_values_are_keyed_by_seed_step_example_and_draw():
    def draw(seed=0, step=0, draw=0):
        model = Began(seed=seed)
        model.step.assign(step)
        return model.random_uniform(tf.zeros(4), draw=draw).numpy()

    assert np.array_equal(draw(), draw())
    assert len(set(np.concatenate([draw(), draw(seed=1), draw(step=1), draw(draw=1)]))) == 16


def test_compile_takes_one_optimizer_or_one_for_each_player():
    model = Began()
    model.compile(keras.optimizers.SGD(0.5))
    assert model.optimizers["critic"] is not model.optimizers["generator"] is model.optimizer
    assert model.optimizers["critic"].learning_rate == 0.5
    model.compile({"critic": "rmsprop"})
    assert [type(each).__name__ for each in model.optimizers.values()] == ["Adam", "RMSprop"]
    with pytest.raises(InputError, match="no player named 'judge'"):
        model.compile({"judge": "adam"})
