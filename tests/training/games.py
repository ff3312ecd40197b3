"""Small games that use the base class as the five papers do."""

import keras
import numpy as np
import tensorflow as tf

from tf_faces.training import AdversarialModel, Recipe, replicas
from tf_faces.training.losses import judged_fake, judged_real, l1


def dense(*widths, inputs=3):
    hidden = [keras.layers.Dense(width, "tanh") for width in widths[:-1]]
    return keras.Sequential([keras.Input((inputs,)), *hidden, keras.layers.Dense(widths[-1])])


def examples(count=42, batch=7):
    """An odd batch size, so that two devices get unequal shares."""
    return tf.data.Dataset.from_tensor_slices(np.random.default_rng(0).normal(size=(count, 3)).astype("f4")).batch(
        batch
    )


class Game(AdversarialModel):
    recipes = {"paper": Recipe(dict, lambda player, dtype: keras.optimizers.Adam(0.01), 7, 10)}

    def __init__(self, **kwargs):
        keras.utils.set_random_seed(0)
        super().__init__(["loss", "critic_loss"], **kwargs)
        self.generator = dense(4, 3)
        self.critics = self.make_critics()

    @property
    def players(self):
        return {"generator": self.generator, **self.critics}

    def call(self, x):
        return tf.cast(self.generator(x), tf.float32)


@keras.saving.register_keras_serializable("tests")
class Began(Game):
    """Five generator updates to one, and the balance k."""

    def __init__(self, **kwargs):
        super().__init__(periods={"critic": 5}, **kwargs)
        self.k = self.add_state("k", 0.0)

    def make_critics(self):
        return {"critic": dense(2, 3)}

    def train_step(self, real):
        with tf.GradientTape(persistent=True) as tape:
            fake = self(real)
            on_real, on_fake = (l1(x, tf.cast(self.critics["critic"](x), tf.float32)) for x in (real, fake))
            critic_loss = on_real - self.k.value * on_fake
        self.apply(self.gradients("generator", tape, on_fake))
        if not self.due("critic"):
            return self.report(loss=on_fake)
        self.apply(self.gradients("critic", tape, critic_loss))
        self.k.assign(self.k + 0.1 * replicas.global_mean(2 * on_real - on_fake))
        return self.report(loss=on_fake, critic_loss=critic_loss)


@keras.saving.register_keras_serializable("tests")
class TwoCritics(Game):
    """Five updates of two critics, each with a gradient penalty, to one of the generator."""

    def __init__(self, **kwargs):
        super().__init__(periods={"generator": 5}, **kwargs)

    def make_critics(self):
        return {"local": dense(4, 1), "global": dense(4, 1)}

    def train_step(self, real):
        fake = self(real)
        for draw, (name, critic) in enumerate(self.critics.items()):
            between = real + self.random_uniform(real, (1,), draw) * (fake - real)
            with tf.GradientTape() as tape:
                with tf.GradientTape() as inner:
                    inner.watch(between)
                    score = critic(between)
                slope = tf.sqrt(tf.reduce_sum(inner.gradient(score, between) ** 2, axis=1) + 1e-12)
                critic_loss = tf.cast(critic(fake) - critic(real), tf.float32)[:, 0] + 10 * (slope - 1) ** 2
            self.apply(self.gradients(name, tape, critic_loss))
        if self.due("generator"):
            with tf.GradientTape() as tape:
                loss = -sum(tf.cast(critic(self(real)), tf.float32)[:, 0] for critic in self.critics.values())
            self.apply(self.gradients("generator", tape, loss))
        return self.report(critic_loss=critic_loss)


@keras.saving.register_keras_serializable("tests")
class Gated(Game):
    """A discriminator with three inputs, which rests while the generator's loss is `ratio` times its own."""

    ratio = 0.55

    def make_critics(self):
        return {"critic": dense(4, 1, inputs=6)}

    def train_step(self, real):
        def verdict(x, label):
            return self.critics["critic"](tf.concat([x, label], axis=1))

        label = tf.sign(real)
        with tf.GradientTape(persistent=True) as tape:
            on_fake = verdict(self(real), label)
            loss = judged_real(on_fake)
            on_wrong = verdict(real, -label)
            critic_loss = judged_real(verdict(real, label)) + (judged_fake(on_wrong) + judged_fake(on_fake)) / 2
        is_open = replicas.global_mean(loss) < self.ratio * replicas.global_mean(critic_loss)
        self.apply(self.gradients("generator", tape, loss))
        self.apply(self.gradients("critic", tape, critic_loss), when=is_open)
        return self.report(loss=loss, critic_loss=critic_loss)


class Shut(Gated):
    ratio = 0.01

    def test_step(self, x):
        return self.report(loss=self(x)[:, 0])


class Overflowing(Game):
    """One example of five has a gradient that overflows until the loss scale has fallen twice."""

    def make_critics(self):
        return {}

    @staticmethod
    def batch(size):
        return np.arange(3 * size, dtype=np.float32).reshape(size, 3)

    def loss_of(self, x):
        out = self(x)[:, 0]
        steepness = tf.where(x[:, 0] == 0, 1.5e35, 1.0)
        return steepness * (out - tf.stop_gradient(out))

    def train_step(self, x):
        with tf.GradientTape() as tape:
            loss = self.loss_of(x)
        update = self.gradients("generator", tape, loss)
        self.apply(update._replace(gradients=[each * 1e-33 for each in update.gradients]))
        return self.report(loss=loss)

    def test_step(self, x):
        return self.report(loss=self.loss_of(x))


GAMES = [Began, TwoCritics, Gated]
