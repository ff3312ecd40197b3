"""Identity-preserving face aging (Tang)."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from tf_faces.aging import losses
from tf_faces.aging.apply import IPGAN_PRESETS
from tf_faces.aging.base import AgingModel
from tf_faces.aging.groups import FIVE_GROUPS
from tf_faces.aging.recipes import IPGAN_RECIPES
from tf_faces.models.terms import Step
from tf_faces.models.wiring import Tensors, call_by_name, frozen
from tf_faces.training import replicas
from tf_faces.training.adversarial import DISCRIMINATOR_WARM_UP_STEPS
from tf_faces.training.loop import Logs
from tf_faces.training.losses import judged_fake, judged_real


@keras.saving.register_keras_serializable("tf_faces")
class IPGAN(AgingModel):
    """Turns a face to another person's age, under a discriminator that knows ages, and keeps its features.

    Args:
        encoder: Pretrained. It is frozen here, since one that trains can satisfy L_feat by collapsing.
        adversarial_weight, feature_weight, image_weight: The weights of L_GAN, L_feat and L_image.
        gate: The discriminator rests while the generator's adversarial loss is so many times its own.
        warm_up: The steps for which the discriminator alone learns ages. In fine-tuning, at least 200.

    The rest are `AgingModel`'s.
    """

    recipes = IPGAN_RECIPES
    preset_names = IPGAN_PRESETS
    options = ("gate", "warm_up", "periods", *AgingModel.options)

    def __init__(
        self,
        encoder: keras.Model,
        decoder: keras.Model,
        discriminator: keras.Model | None = None,
        adversarial_weight: float = 1.0,
        feature_weight: float = 0.2,
        image_weight: float = 0.1,
        gate: float = 10.0,
        warm_up: int = 0,
        groups: Sequence[int] = FIVE_GROUPS,
        **kwargs: Any,
    ) -> None:
        weights = {"adversarial": adversarial_weight, "feature": feature_weight, "image": image_weight}
        super().__init__(encoder, decoder, discriminator, weights, ["gate_open"], groups, **kwargs)
        frozen(self.encoder)
        self.gate, self.warm_up = gate, warm_up
        self.check_terms()

    def resting(self, step: int) -> frozenset[str]:
        warm_up = max(self.warm_up, DISCRIMINATOR_WARM_UP_STEPS * self.fine_tuning) if self.discriminator else 0
        return super().resting(step) | ({"generator"} if step < warm_up else set())

    def train_step(self, data: Any) -> Logs:
        with tf.GradientTape(persistent=True) as tape:
            terms, _ = self.loss_terms(self.unpacked(data), training=True)
        is_open = None
        if "adversarial_loss" in terms:
            generator_loss = replicas.global_mean(terms["adversarial_loss"]) / self.term_weights["adversarial"]
            is_open = generator_loss < self.gate * replicas.global_mean(terms["discriminator_loss"])
            terms["gate_open"] = tf.cast(is_open, tf.float32)
        self.update(tape, terms, "generator", "discriminator", gates={"discriminator": is_open})
        return self.report(**terms)

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        step = self.forward(batch, training)
        terms = self.weighted_losses(
            step,
            adversarial=lambda: self.adversarial_losses(step),  # L_GAN.
            feature=lambda: losses.euclidean(self.encoded_source(step)["z"], self.encoded_result(step)["z"]),  # L_feat.
            image=lambda: losses.pixel_loss(batch["face"], step.result),  # L_image.
        )
        return terms, step.result if self.due("generator") else batch["face"]

    def encoded_result(self, step: Step) -> Tensors:
        """The face at the other age, and what the encoder makes of it."""
        return step.shared("encoded result", lambda: self.encode(step.outputs["aged"]))

    def adversarial_losses(self, step: Step, judge: Callable[[Tensors], Any] | None = None) -> Tensors:
        """The discriminator's three inputs: a real face with its age, one with a wrong age, and a generated one."""
        batch, source = step.batch, self.encoded_source(step)
        judge = judge or (lambda known: call_by_name(self.discriminator, known, step.training))
        own, other = self.label(batch["age"]), self.label(batch["other_age"])
        on_source = judge(source)
        if "other_face" in batch:
            loss = losses.judged(judged_real, judge(self.encode(batch["other_face"])), other)
        else:
            loss = losses.judged(judged_real, on_source, own)
        is_wrong = tf.cast(tf.reduce_sum(own * other, axis=1) == 0, tf.float32)
        loss += is_wrong * losses.wrong_age(on_source, other) / 2
        if not self.due("generator"):
            return {"discriminator": loss}
        on_aged = judge(self.encoded_result(step))
        return {
            "generator": losses.judged(judged_real, on_aged, other),
            "discriminator": loss + losses.judged(judged_fake, on_aged, other),
        }
