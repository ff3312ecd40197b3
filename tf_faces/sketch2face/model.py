"""Sketch-to-face translation guided by text."""

from typing import Any

import keras
import tensorflow as tf

from tf_faces.models.terms import Step
from tf_faces.models.wiring import Tensors, call_by_name, parts_of
from tf_faces.sketch2face.base import SketchModel
from tf_faces.sketch2face.losses import discriminator_loss
from tf_faces.sketch2face.text import TextEncoder
from tf_faces.training.loop import Logs
from tf_faces.training.losses import judged_real, l1


@keras.saving.register_keras_serializable("tf_faces")
class TGAN(SketchModel):
    """Draws a photo from a sketch and a text, under a discriminator that asks whether the photo matches the text.

    Args:
        generator, trunk, matcher: See `sketch2face.networks`. The last two are the discriminator, and may be None.
        text_encoder, image_encoder: Frozen here, and trained by `joint_embedding()`. With no text encoder every text
            is a vector of zeros, which makes this pix2pix.
        pixel_weight, adversarial_weight: The weights of pix2pix's L1 and of line 10. The paper's own algorithm
            has no L1, which is `pixel_weight=0`.
        matching_aware: Also show the discriminator real photos with wrong texts.
    """

    def __init__(
        self,
        generator: keras.Model,
        text_encoder: TextEncoder | None = None,
        image_encoder: keras.Model | None = None,
        trunk: keras.Model | None = None,
        matcher: keras.Model | None = None,
        pixel_weight: float = 100.0,
        adversarial_weight: float = 1.0,
        matching_aware: bool = True,
        **kwargs: Any,
    ) -> None:
        weights = {"pixel": pixel_weight, "adversarial": adversarial_weight * bool(trunk and matcher)}
        networks = generator, text_encoder, image_encoder, trunk, matcher
        super().__init__(*networks, matching_aware, term_weights=weights, **kwargs)

    def train_step(self, data: Any) -> Logs:
        with tf.GradientTape(persistent=True) as tape:
            terms, _ = self.loss_terms(self.unpacked(data), training=True)
        self.update(tape, terms, "generator", "discriminator")
        return self.report(**terms)

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        """Lines 2 to 10 of the paper's algorithm."""
        texts = [batch["text"], batch["wrong_text"]] if self.shows_wrong_texts else [batch["text"]]
        vectors = tf.split(self.encode(tf.concat(texts, axis=0)), len(texts))  # Lines 2 and 3.
        given = {"sketch": batch["sketch"], "text": vectors[0]}  # Line 4.
        step = Step(self, batch | {"text_vectors": vectors}, training, lambda: self.generator(given, training=training))
        terms = self.weighted_losses(
            step, pixel=lambda: l1(step.truth, step.result), adversarial=lambda: self.adversarial_losses(step)
        )
        return terms, step.result

    def trunk_outputs(self, step: Step) -> list[Tensors]:
        """On the real photo and on the generated one. One look at a photo serves for both its texts."""
        trunk, _ = parts_of(self.discriminator)
        return step.shared("trunk", lambda: [call_by_name(trunk, view, step.training) for view in self.views(step)])

    def adversarial_losses(self, step: Step) -> Tensors:
        """Lines 5 to 10: the scores S_r, S_f and S_w, and each player's loss."""
        (on_real, on_fake), (text, *wrong_text) = self.trunk_outputs(step), step.batch["text_vectors"]
        pairs = (on_real, text), (on_fake, text), *((on_real, each) for each in wrong_text)
        _, matcher = parts_of(self.discriminator)
        scores = [call_by_name(matcher, seen | {"text": said}, step.training)["score"] for seen, said in pairs]
        return {"generator": judged_real(scores[1]), "discriminator": discriminator_loss(*scores)}
