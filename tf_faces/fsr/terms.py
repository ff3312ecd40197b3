"""The loss terms that the `small` and `large` recipes put in place of the paper's."""

import tensorflow as tf

from tf_faces.models.terms import LossTerm, Step
from tf_faces.training.losses import rmse, shrunk_like


class RestoredRMSE(LossTerm):
    """Each face's root-mean-square error, which is closer than L1 to what PSNR measures."""

    name = "pixel"

    def __call__(self, step: Step) -> tf.Tensor:
        return rmse(step.truth, step.result)


class CoarseRMSE(LossTerm):
    """The same, for the coarse image."""

    name = "coarse"

    def __call__(self, step: Step) -> tf.Tensor:
        return rmse(shrunk_like(step.outputs["coarse"], step.truth), step.outputs["coarse"])
