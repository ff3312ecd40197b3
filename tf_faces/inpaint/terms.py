"""The loss terms that the paper lacks."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from tf_faces.inpaint.networks import SIZE
from tf_faces.models.resample import resize
from tf_faces.models.terms import LossTerm, Step
from tf_faces.priors import backbones
from tf_faces.training.losses import l1, rmse, shrunk_like


class Squared(LossTerm):
    """The root-mean-square error of both stages, which is closer than L1 to what PSNR measures."""

    name = "squared"

    def __call__(self, step: Step) -> tf.Tensor:
        coarse = step.outputs["coarse"]
        return (rmse(shrunk_like(coarse, step.truth), coarse) + rmse(step.truth, step.result)) / 2


class Outline(LossTerm):
    """The root-mean-square error at a quarter of the size, which leaves fine detail free."""

    name = "outline"

    def __call__(self, step: Step) -> tf.Tensor:
        return rmse(*(tf.nn.avg_pool2d(each, 4, 4, "VALID") for each in (step.truth, step.result)))


class EncoderFeatures(LossTerm):
    """The mean absolute difference of two of the shipped ResNet's maps."""

    name = "feature"

    def __call__(self, step: Step) -> tf.Tensor:
        encoder = step.model.loss_network("encoder")
        real, fake = (encoder({"face": resize(each, SIZE)}) for each in (step.truth, step.result))
        return (l1(real["fine"], fake["fine"]) + l1(real["middle"], fake["middle"])) / 2

    def networks(self, model: Any) -> dict[str, Callable[[], keras.Model]]:
        return {"encoder": backbones.shipped}
