"""The loss terms that the paper lacks."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.models.terms import LossTerm, Step
from tf_faces.models.wiring import Tensors
from tf_faces.priors import backbones
from tf_faces.sketch2face.losses import discriminator_loss
from tf_faces.training.losses import (
    judged_real,
    l1,
    label_map_loss,
)

ENCODER_MAPS = ("fine", "middle", "z")
_STRESS = {"background": 0.5, "cloth": 0.4, "skin": 1.4, "nose": 2, "brows": 2, "lips": 3, "mouth": 3, "eyes": 5}


def stressed_l1(target: tf.Tensor, output: tf.Tensor, parsing: tf.Tensor | None) -> tf.Tensor:
    """L1 that, given a 32×32 map of parts, counts eyes and mouth most and clothes least."""
    if parsing is None:
        return l1(target, output)
    stress = tf.gather([float(_STRESS.get(name, 1)) for name in CLASSES], tf.cast(parsing, tf.int32))[..., None]
    errors = tf.abs(target - output)
    if errors.shape[1] > 32:
        errors = tf.nn.space_to_depth(errors, errors.shape[1] // 32)
    step = 32 // errors.shape[1]
    stress = tf.nn.avg_pool2d(stress, step, step, "VALID")[..., 0]
    return tf.reduce_mean(stress * tf.cast(tf.reduce_mean(errors, axis=-1), tf.float32), axis=(1, 2))


def _parsing(step: Step) -> tf.Tensor | None:
    return step.batch.get("parsing") if "parsing" in step.outputs else None


class StressedL1(LossTerm):
    """In place of the paper's L1."""

    name = "pixel"

    def __call__(self, step: Step) -> tf.Tensor:
        return stressed_l1(step.truth, step.result, _parsing(step))


class StressedFeatures(LossTerm):
    """The same on the shipped ResNet's maps."""

    name = "feature"

    def __call__(self, step: Step) -> tf.Tensor:
        real, fake = step.model.views(step)
        return sum(stressed_l1(real[name], fake[name], _parsing(step)) for name in ENCODER_MAPS) / len(ENCODER_MAPS)

    def networks(self, model: Any) -> dict[str, Callable[[], keras.Model]]:
        return {"encoder": backbones.shipped}


class GeneratorParsing(LossTerm):
    """The error in the generator's own map of parts."""

    name = "parsing"

    def __call__(self, step: Step) -> tf.Tensor | None:
        labels = _parsing(step)
        return None if labels is None else label_map_loss(labels, step.outputs["parsing"])


class PatchesToo(LossTerm):
    """The paper's adversarial loss and, if the trunk also scores `patches` whatever the text, a plain one on those."""

    name = "adversarial"

    def __call__(self, step: Step) -> Tensors:
        own, (on_real, on_fake) = step.model.adversarial_losses(step), step.model.trunk_outputs(step)
        if "patches" not in on_real:
            return own
        return {
            "generator": own["generator"] + judged_real(on_fake["patches"]),
            "discriminator": own["discriminator"] + discriminator_loss(on_real["patches"], on_fake["patches"]),
        }
