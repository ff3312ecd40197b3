"""The terms that make a portrait lifelike: distances in frozen networks' features, and the critics' verdicts.

Their scales differ widely, and drift as the critics learn. So each one's gradient on the picture is rescaled to the
length that a root-mean-square error's has. A term's weight is then its share of the pull, and needs little search.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.models.terms import LossTerm, Step
from tf_faces.models.wiring import Tensors, call_by_name
from tf_faces.portraits.frame import SIZE
from tf_faces.priors import dino, vgg
from tf_faces.training.losses import example_mean, input_gradient

_ROWS, _COLUMNS = np.mgrid[:SIZE, :SIZE, :1][:2]
FACE_OVAL = np.clip(8 - 8 * np.hypot((_COLUMNS - 128) / 74, (_ROWS - 146) / 104), 0, 1).astype(np.float32)
_VGG_LAYERS = ("conv1_2", "conv2_2", "conv3_3", "conv4_3")
_VGG_SHARE = 0.7  # Of the perceptual term. The rest is DINOv2's.


def _of_detail(step: Step) -> tf.Tensor | float:
    """The factor on these terms at each detail. It starts slowly, since a little of them already sharpens a face."""
    detail = step.batch.get("detail", 1.0)
    return detail / (1 + 2.7 * (1 - detail))


def _feature_losses(step: Step) -> "FeatureLosses":
    where = step.batch.get("mask", 1.0)
    return step.shared("features", lambda: FeatureLosses(step.model.loss_network, step.truth, step.result, where))


class Perceptual(LossTerm):
    """The distance from the real face in VGG-16's and DINOv2's features."""

    name = "perceptual"

    def __call__(self, step: Step) -> tf.Tensor:
        return _of_detail(step) * _feature_losses(step).perceptual()

    def networks(self, model: Any) -> dict[str, Callable[[], keras.Model]]:
        return {"dino": dino.features, "vgg": partial(vgg.features, "imagenet", _VGG_LAYERS)}

    def check(self, model: Any) -> None:
        if model.size != SIZE:
            raise InputError("the perceptual term is for the large recipe; give it a weight of 0")


class PortraitHinge(LossTerm):
    """In place of a paper's adversarial loss: the hinge loss, for each of `portraits.critics` that the model has."""

    name = "adversarial"

    def __call__(self, step: Step) -> Tensors:
        critics = {name: critic for name, critic in step.model.players.items() if name != "generator"}
        pairs = {name: _feature_losses(step).hinge(critic, step.training) for name, critic in critics.items()}
        fooling = _of_detail(step) * sum(generator for generator, _ in pairs.values())
        return {"generator": fooling} | {name: own for name, (_, own) in pairs.items()}

    def networks(self, model: Any) -> dict[str, Callable[[], keras.Model]]:
        return {"dino": dino.features}


def random_detail(draws: tf.Tensor) -> tf.Tensor:
    """From uniform draws: 0 for a quarter of the faces, 1 for a third, and anything between for the rest."""
    return tf.clip_by_value((draws - 0.25) / 0.42, 0, 1)


class FeatureLosses:
    """The terms for one batch of real and generated faces. Each is one value per example.

    Args:
        networks: Gives "dino" and "vgg" by name.
        where: How much each pixel of the generated face is pulled on.
        shown: What DINOv2 sees of each face.
    """

    def __init__(
        self,
        networks: Callable[[str], Callable[..., Any]],
        real: tf.Tensor,
        fake: tf.Tensor,
        where: tf.Tensor | float = 1.0,
        shown: tf.Tensor | float = 1.0,
    ) -> None:
        self.networks, self.where = networks, where
        self.tape = tf.GradientTape(persistent=True, watch_accessed_variables=False)
        self.real = {"face": real, "features": networks("dino")(real * shown)}
        with self.tape:
            self.tape.watch(fake)
            self.fake = {"face": fake, "features": networks("dino")(fake * shown)}

    def perceptual(self) -> tf.Tensor:
        true = self._vgg_maps(self.real["face"])
        with self.tape:
            by_vgg = tf.add_n(list(map(_distance, true, self._vgg_maps(self.fake["face"]))))
            by_dino = _distance(self.real["features"], self.fake["features"])
        return _VGG_SHARE * self._rescaled(by_vgg) + (1 - _VGG_SHARE) * self._rescaled(by_dino)

    def hinge(
        self, critic: keras.Model, training: bool, labels: Mapping[str, tf.Tensor] | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The generator's hinge loss and the critic's.

        `labels` are the `real` and `fake` faces' groups. A real face is to be refused under the fake's, if they differ.
        """
        labels = labels or {}
        on_real = call_by_name(critic, self.real, training)
        with self.tape:
            on_fake = call_by_name(critic, self.fake, training)
            fooling = [-_mean(_of_group(maps, labels.get("fake"))) for maps in on_fake.values()]
        on_real, on_fake = map(keras.tree.flatten, (on_real, on_fake))
        own = _hinge(on_real, labels.get("real"), 1) + _hinge(on_fake, labels.get("fake"), -1)
        if labels:
            is_wrong = tf.cast(tf.reduce_sum(labels["real"] * labels["fake"], axis=1) == 0, tf.float32)
            own += is_wrong * _hinge(on_real, labels["fake"], -1) / 2
        return _mean(map(self._rescaled, fooling)), own

    def _vgg_maps(self, faces: tf.Tensor) -> list[tf.Tensor]:
        """Of the whole head at half size, and of its middle at full size: half the work of the whole at full size."""
        views = tf.nn.avg_pool2d(faces, 2, 2, "VALID"), tf.image.central_crop(faces, 0.5)
        return [each for view in views for each in self.networks("vgg")(view).values()]

    def _rescaled(self, values: tf.Tensor) -> tf.Tensor:
        """The same values, with a gradient on the generated face of the usual length."""
        face = self.fake["face"]
        pull = self.where * input_gradient(self.tape, values, face, self.fake["features"].dtype)
        pull *= tf.math.rsqrt(tf.reduce_mean(tf.square(pull), (1, 2, 3), keepdims=True) + 1e-30)
        along = example_mean(face * tf.stop_gradient(pull))
        return along + tf.stop_gradient(values - along)


def _distance(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """LPIPS without its learnt weights: the squared distance between unit vectors of features."""
    a, b = (tf.math.l2_normalize(tf.cast(each, tf.float32), -1, epsilon=1e-2) for each in (first, second))
    return first.shape[-1] * example_mean(tf.square(a - b))


def _of_group(maps: Iterable[tf.Tensor], label: tf.Tensor | None) -> list[tf.Tensor]:
    maps = [tf.cast(each, tf.float32) for each in maps]
    return maps if label is None else [tf.einsum("bhwg,bg->bhw", each, label) for each in maps]


def _hinge(maps: Iterable[tf.Tensor], label: tf.Tensor | None, sign: int) -> tf.Tensor:
    return _mean(tf.nn.relu(1 - sign * each) for each in _of_group(maps, label))


def _mean(values: Iterable[tf.Tensor]) -> tf.Tensor:
    return tf.reduce_mean(list(map(example_mean, values)), axis=0)
