"""Identity-preserving face aging (Tang)."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import keras
import tensorflow as tf

from tf_faces.aging import losses
from tf_faces.aging.groups import FIVE_GROUPS
from tf_faces.aging.model import AgingModel
from tf_faces.aging.recipes import IPGAN_RECIPES
from tf_faces.layers import Tensors, call_by_name, frozen
from tf_faces.portraits import losses as lifelike
from tf_faces.training import replicas
from tf_faces.training.adversarial import DISCRIMINATOR_WARM_UP_STEPS, Logs
from tf_faces.training.losses import example_mean, input_gradient, judged_fake, judged_real

Losses = tuple[tf.Tensor | None, tf.Tensor]


@keras.saving.register_keras_serializable("tf_faces")
class IPGAN(AgingModel):
    """Turns a face to another person's age, under a discriminator that knows ages, and keeps its features.

    Args:
        encoder: Pretrained. It is frozen here, since one that trains can satisfy L_feat by collapsing.
        adversarial_weight, feature_weight, image_weight: The weights of L_GAN, L_feat and L_image.
        gate: The discriminator rests while the generator's adversarial loss is so many times its own.
        smoothness: Not in the paper. The weight of the discriminator's R1 penalty, without which it takes patterns
            that mean nothing to the eye for signs of age.
        jitter: Not in the paper. The discriminator's view shifts by up to so many pixels, which hides its grid.
        lazy_period: L_image and R1 each need a pass of their own, so compute them only at every so many steps.
        warm_up: The steps for which the discriminator alone learns ages. In fine-tuning, at least 200.
        hair_weight: Not in the paper. The weight of `losses.hair_loss`.

    The rest are `AgingModel`'s.
    """

    recipes = IPGAN_RECIPES
    preset_names = ("ipgan",)
    options = ("gate", "smoothness", "jitter", "lazy_period", "warm_up", *AgingModel.options)

    def __init__(
        self,
        encoder: keras.Model,
        decoder: keras.Model,
        discriminator: keras.Model | None = None,
        adversarial_weight: float = 1.0,
        feature_weight: float = 0.2,
        image_weight: float = 0.1,
        keeping_weight: float = 0.0,
        greying_weight: float = 0.0,
        parsing_weight: float = 0.0,
        age_weight: float = 0.0,
        gate: float = 10.0,
        smoothness: float = 0.0,
        jitter: int = 0,
        lazy_period: int = 1,
        warm_up: int = 0,
        groups: Sequence[int] = FIVE_GROUPS,
        blend: bool = False,
        sagging_weight: float = 0.0,
        hair_weight: float = 0.0,
        **kwargs: Any,
    ) -> None:
        weights = {"adversarial": adversarial_weight, "feature": feature_weight, "image": image_weight}
        weights |= {
            "keeping": keeping_weight,
            "greying": greying_weight,
            "hair": hair_weight,
            "sagging": sagging_weight,
            "parsing": parsing_weight,
            "age": age_weight,
        }
        kwargs["periods"] = {"lazy terms": lazy_period}
        super().__init__(frozen(encoder), decoder, discriminator, weights, groups, blend, ["gate_open"], **kwargs)
        self.gate, self.smoothness, self.jitter = gate, smoothness, jitter
        self.lazy_period, self.warm_up = lazy_period, warm_up

    @property
    def _judges_portraits(self) -> bool:
        return self.discriminator is not None and "features" in self.discriminator.input

    @property
    def loss_networks(self) -> dict[str, Callable[[], keras.Model]]:
        return super().loss_networks | lifelike.loss_networks(False, self._judges_portraits)

    @property
    def _needs_parsing(self) -> bool:
        return super()._needs_parsing or self._judges_portraits

    def resting(self, step: int) -> frozenset[str]:
        warm_up = max(self.warm_up, DISCRIMINATOR_WARM_UP_STEPS * self.fine_tuning) if self.discriminator else 0
        return super().resting(step) | ({"generator"} if step < warm_up else set())

    def train_step(self, data: Any) -> Logs:
        with tf.GradientTape(persistent=True) as tape:
            terms, _ = self.loss_terms(self.unpacked(data), training=True)
        if not self.due("generator"):
            self.apply(self.gradients("discriminator", tape, terms["discriminator_loss"]))
            return self.report(**terms)
        generator_update = self.gradients("generator", tape, terms["loss"])
        if self.discriminator:
            generator_loss = replicas.global_mean(terms["adversarial_loss"]) / self.term_weights["adversarial"]
            is_open = generator_loss < self.gate * replicas.global_mean(terms["discriminator_loss"])
            self.apply(self.gradients("discriminator", tape, terms["discriminator_loss"]), when=is_open)
            terms["gate_open"] = tf.cast(is_open, tf.float32)
        self.apply(generator_update)
        return self.report(**terms)

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        own, other = self.label(batch["age"]), self.label(batch["other_age"])
        source = self.encode(batch["face"])
        decode = self.decoding(source, training)
        decoded = cache(lambda: decode(other))
        aged = cache(lambda: self.encode(decoded()["aged"]))
        fooling, terms = None, {}
        if self.discriminator:
            contest = self._portrait_contest if self._judges_portraits else self._contest
            fooling, terms["discriminator_loss"] = contest(source, aged, batch, training)
        if not self.due("generator"):
            return terms, batch["face"]

        rebuilt = decode(own)["aged"]
        return terms | self.weighted(
            adversarial=lambda: fooling,
            feature=lambda: losses.euclidean(source["z"], aged()["z"]),
            **{"image": lambda: losses.pixel_loss(batch["face"], rebuilt)} if self.due("lazy terms") else {},
            **self.guides(batch, decoded),
        ), rebuilt

    def _contest(self, source: Tensors, aged: Callable[[], Tensors], batch: Tensors, training: bool) -> Losses:
        """L_GAN, as the generator's loss and the discriminator's. While the generator rests, only photos are judged."""
        on_photos = self._loss_on_photos(source, batch, training)
        if not self.due("generator"):
            return None, on_photos
        on_aged, other = self._verdicts(aged(), training), self.label(batch["other_age"])
        return losses.judged(judged_real, on_aged, other), on_photos + losses.judged(judged_fake, on_aged, other)

    def _portrait_contest(self, source: Tensors, aged: Callable[[], Tensors], batch: Tensors, training: bool) -> Losses:
        """The same three inputs under a hinge loss. DINOv2 sees the face alone, or it would judge the haircut."""
        where = losses.bare_skin(batch["parsing"], self.size)
        judges = lifelike.Judges(self.loss_network, source["face"], aged()["face"], where, lifelike.FACE_OVAL)
        labels = {"real": self.label(batch["age"]), "fake": self.label(batch["other_age"])}
        return judges.contest(self.discriminator, training, labels)

    def _loss_on_photos(self, source: Tensors, batch: Tensors, training: bool) -> tf.Tensor:
        """Two of the discriminator's three inputs: a real face with its age, and one with a wrong age."""
        own, other = self.label(batch["age"]), self.label(batch["other_age"])
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(source["face"])
            on_source = self._verdicts(source, training)
            belief = losses.judged(example_mean, on_source["age"], own)
        is_wrong = tf.cast(tf.reduce_sum(own * other, axis=1) == 0, tf.float32)
        loss = is_wrong * losses.judged(judged_fake, on_source["age"], other) / len(on_source) / 2
        if self.smoothness and training and self.due("lazy terms"):
            slope = input_gradient(tape, belief, source["face"], self.compute_dtype)
            loss += self.smoothness * tf.reduce_sum(tf.square(slope), (1, 2, 3))
        if "other_face" in batch:
            return loss + losses.judged(judged_real, self._verdicts(self.encode(batch["other_face"]), training), other)
        return loss + losses.judged(judged_real, on_source, own)

    def _verdicts(self, known: Tensors, training: bool) -> dict[str, Any]:
        if self.jitter and training:
            key = tf.stack([tf.constant(self.seed, tf.int64), self.step.value])
            shift = tf.random.stateless_uniform([2], key, -self.jitter, self.jitter + 1, tf.int32)
            known = known | {"face": tf.roll(known["face"], shift, (1, 2))}
        verdicts = call_by_name(self.discriminator, known, training)
        verdicts = verdicts if isinstance(verdicts, dict) else {"age": verdicts}
        return verdicts if self.due("generator") else {"age": verdicts["age"]}  # No flaws to find yet.
