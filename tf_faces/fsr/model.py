"""Noisy face super-resolution by multi-information fusion (Wei, Xin, Yang and Wang)."""

from typing import Any

import keras
import tensorflow as tf

from tf_faces.fsr import losses
from tf_faces.fsr.base import SuperResolutionModel
from tf_faces.models.wiring import Tensors
from tf_faces.training.loop import Logs
from tf_faces.training.losses import judged_fake, judged_real, label_map_loss


@keras.saving.register_keras_serializable("tf_faces")
class MultiPriorFSR(SuperResolutionModel):
    """Restores a face by way of a coarse image, a parsing map and the face's attributes.

    Args:
        coarse, parsing, reconstruction: The generator's three networks. See `fsr.networks`. The second may be None.
        discriminator: Maps faces to logits. Dropped if `adversarial_weight` is 0.
        parsing_weight, attribute_weight, adversarial_weight: λ₁, λ₂ and λ₃ of equation 5.
        coarse_weight, pixel_weight: The weights of the coarse image and of the restored face in equation 1.
    """

    def __init__(
        self,
        coarse: keras.Model,
        parsing: keras.Model | None,
        reconstruction: keras.Model,
        discriminator: keras.Model | None = None,
        parsing_weight: float = 1.0,
        attribute_weight: float = 10.0,
        adversarial_weight: float = 0.005,
        coarse_weight: float = 1.0,
        pixel_weight: float = 1.0,
        **kwargs: Any,
    ) -> None:
        weights = {"pixel": pixel_weight, "coarse": coarse_weight, "parsing": parsing_weight}
        weights |= {"attribute": attribute_weight, "adversarial": adversarial_weight}
        super().__init__(coarse, parsing, reconstruction, discriminator, term_weights=weights, **kwargs)

    def train_step(self, data: Any) -> Logs:
        batch = self.unpacked(data)
        with tf.GradientTape(persistent=True) as tape:
            terms, _ = self.loss_terms(batch, training=True)
        self.update(tape, terms, "generator", "discriminator")
        self.remember_size(batch)
        return self.report(**terms)

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        """Equation 5. A prior with no labels is left out."""
        step = self.forward(batch, training)
        face, made = batch["face"], step.outputs
        labelled = batch.keys() & made.keys()

        def adversarial() -> Tensors:
            on_real, on_restored = (self.discriminator(each, training=training) for each in (face, made["restored"]))
            return {
                "generator": judged_real(on_restored),
                "discriminator": judged_real(on_real) + judged_fake(on_restored),
            }

        terms = {
            "pixel": lambda: losses.pixel_loss(face, made["restored"]),  # Equation 1.
            "coarse": lambda: losses.pixel_loss(face, made["coarse"]),
            "adversarial": adversarial,  # Equation 4.
        }
        if "parsing" in labelled:  # Equation 2.
            terms["parsing"] = lambda: label_map_loss(batch["parsing"], made["parsing"])
        if "attributes" in labelled:  # Equation 3.
            terms["attribute"] = lambda: losses.attribute_loss(batch["attributes"], made["attributes"])
        return self.weighted_losses(step, **terms), made["restored"]
