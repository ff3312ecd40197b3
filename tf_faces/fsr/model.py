"""Noisy face super-resolution by multi-information fusion (Wei, Xin, Yang and Wang)."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from tf_faces import metrics
from tf_faces.errors import InputError
from tf_faces.fsr import losses, networks
from tf_faces.fsr.recipes import RECIPES
from tf_faces.layers import Tensors, chain, links
from tf_faces.portraits import losses as lifelike
from tf_faces.resample import as_float, check_side, resize
from tf_faces.training.adversarial import AdversarialModel, Logs
from tf_faces.training.losses import judged_fake, judged_real, label_map_loss

STAGES = ("coarse", "parsing", "attributes", "restored")
DEFAULT_DETAIL = 0.75


@keras.saving.register_keras_serializable("tf_faces")
class MultiPriorFSR(AdversarialModel):
    """Restores a face by way of a coarse image, a parsing map and the face's attributes.

    The result is 128×128, or 256×256 in the `large` recipe, which also takes `{"face", "detail"}`: see `fsr.restore`.
    Pixels in and out are floats of range 0–1; uint8 is taken too. A target is the sharp face, or a dictionary of
    `face` and, optionally, `parsing` and `attributes`. A prior with no labels or no weight is left out of the loss.

    Args:
        coarse, parsing, reconstruction: The generator's three networks. See `fsr.networks`. The second may be None.
        discriminator: Maps faces to logits. Dropped if `adversarial_weight` is 0.
        parsing_weight, attribute_weight, adversarial_weight: λ₁, λ₂ and λ₃ of equation 5.
        pixel_weight, coarse_weight: The weights of the restored face and of the coarse image in the pixel loss.
        distance: The pixel loss, "l1" or "rmse".
        perceptual_weight: Not in the paper. The weight of `portraits.losses.Judges.perceptual`, at full detail.
    """

    recipes = RECIPES
    preset_names = ("fsr", "fsr-benchmark", "fsr-large")
    preset_networks = ("coarse", "parsing", "reconstruction")
    preset_state = ("trained_size",)
    options = ("distance",)
    serving_inputs = (tf.TensorSpec((None, None, None, 3), tf.uint8, "face"),)
    serving_output = "restored"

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
        distance: str = "l1",
        pixel_weight: float = 1.0,
        perceptual_weight: float = 0.0,
        **kwargs: Any,
    ) -> None:
        if distance not in losses.DISTANCES:
            raise InputError(f"no distance named {distance!r}; choose from {', '.join(losses.DISTANCES)}")
        weights = {"pixel": pixel_weight, "coarse": coarse_weight, "parsing": parsing_weight}
        weights |= {"attribute": attribute_weight, "adversarial": adversarial_weight, "perceptual": perceptual_weight}
        names = ["loss", *(f"{term}_loss" for term in (*weights, "discriminator")), "psnr", "ssim"]
        super().__init__(names, term_weights=weights, **kwargs)
        parts = [part for part in (coarse, parsing, reconstruction) if part]
        self.generator = chain(*parts, outputs=[name for name in STAGES if any(name in part.output for part in parts)])
        self.discriminator = discriminator if adversarial_weight else None
        self.distance = distance
        if perceptual_weight and not self.takes_detail:
            raise InputError("the perceptual term is for the large recipe; give it a weight of 0")
        # `restore` must not show a 48-pixel face to a network that has only ever seen 16-pixel ones.
        self.trained_size = self.add_state("trained_size", self.size if self.takes_detail else networks.TINY)

    @property
    def size(self) -> int:
        """The side of a restored face."""
        return self.generator.output["restored"].shape[1]

    @property
    def takes_detail(self) -> bool:
        return "detail" in links(self.generator)[0].input

    @property
    def _input_size(self) -> int:
        return links(self.generator)[0].input["face"].shape[1]

    @property
    def loss_networks(self) -> dict[str, Callable[[], keras.Model]]:
        if not self.takes_detail:
            return {}
        return lifelike.loss_networks(bool(self.term_weights["perceptual"]), bool(self.discriminator))

    def given_networks(self) -> dict[str, keras.Layer | None]:
        coarse, *parsing, reconstruction = links(self.generator)
        parts = {"coarse": coarse, "parsing": parsing[0] if parsing else None, "reconstruction": reconstruction}
        return parts | {"discriminator": self.discriminator}

    @property
    def players(self) -> dict[str, keras.Layer]:
        return {"generator": self.generator} | ({"discriminator": self.discriminator} if self.discriminator else {})

    def stages(self, faces: tf.Tensor | Tensors, training: bool = False) -> Tensors:
        """The `coarse` image, the logits of the `parsing` map and of the `attributes`, and the `restored` face."""
        given = faces if isinstance(faces, dict) else {"face": faces}
        face = self.prepared(given["face"])
        if not self.takes_detail:
            return self.generator(face, training=training)
        detail = tf.reshape(tf.cast(given.get("detail", DEFAULT_DETAIL), tf.float32), [-1])
        return self.generator({"face": face, "detail": detail * tf.ones(tf.shape(face)[:1])}, training=training)

    def call(self, faces: tf.Tensor | Tensors, training: bool = False) -> tf.Tensor:
        return tf.clip_by_value(self.stages(faces, training)["restored"], 0, 1)

    def prepared(self, *inputs: tf.Tensor) -> tf.Tensor:
        return resize(as_float(inputs[0]), self._input_size)

    def unpacked(self, data: Any) -> Tensors:
        small, truth, weights = keras.utils.unpack_x_y_sample_weight(data)
        if truth is None or weights is not None:
            raise InputError("expected pairs of a small face and its target, with no sample weights; see fsr.dataset")
        truth = truth if isinstance(truth, dict) else {"face": truth}
        check_side(truth["face"], self.size, "target faces")
        return truth | {"small": as_float(small), "face": as_float(truth["face"])}

    def train_step(self, data: Any) -> Logs:
        batch = self.unpacked(data)
        with tf.GradientTape(persistent=True) as tape:
            terms, _ = self.loss_terms(batch, training=True)
        updates = [self.gradients("generator", tape, terms["loss"])]
        if self.discriminator:
            updates.append(self.gradients("discriminator", tape, terms["discriminator_loss"]))
        for update in updates:
            self.apply(update)
        side = tf.minimum(tf.shape(batch["small"])[1], self._input_size)
        self.trained_size.assign(tf.cast(side, tf.float32))
        return self.report(**terms)

    def scores(self, truth: tf.Tensor, result: tf.Tensor) -> Tensors:
        return metrics.luma_scores(truth, result)

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        """Equation 5 as `loss`, and its terms before weighting."""
        is_varied = training and self.takes_detail
        detail = lifelike.random_detail(self.random_uniform(batch["face"])) if is_varied else DEFAULT_DETAIL
        stages, weights = self.stages({"face": batch["small"], "detail": detail}, training), dict(self.term_weights)
        terms = {
            "pixel_loss": losses.pixel_loss(batch["face"], stages["restored"], self.distance),
            "coarse_loss": losses.pixel_loss(batch["face"], stages["coarse"], self.distance),
        }
        if weights["parsing"] and "parsing" in batch.keys() & stages:
            terms["parsing_loss"] = label_map_loss(batch["parsing"], stages["parsing"])
        if weights["attribute"] and "attributes" in batch.keys() & stages:
            terms["attribute_loss"] = losses.attribute_loss(batch["attributes"], stages["attributes"])
        if self.loss_networks:
            judges = lifelike.Judges(self.loss_network, batch["face"], stages["restored"])
            if weights["perceptual"]:
                terms["perceptual_loss"] = judges.perceptual()
            if self.discriminator:
                terms["adversarial_loss"], terms["discriminator_loss"] = judges.contest(self.discriminator, training)
            weights |= {term: weights[term] * lifelike.share(detail) for term in ("perceptual", "adversarial")}
        elif self.discriminator:
            on_real = self.discriminator(batch["face"], training=training)
            on_restored = self.discriminator(stages["restored"], training=training)
            terms["adversarial_loss"] = judged_real(on_restored)
            terms["discriminator_loss"] = judged_real(on_real) + judged_fake(on_restored)
        weights["adversarial"] *= self.adversary_ready()
        loss = sum(weight * terms[f"{term}_loss"] for term, weight in weights.items() if f"{term}_loss" in terms)
        return {"loss": loss} | terms, stages["restored"]

    def preview(self, data: Any) -> Tensors:
        batch = self.unpacked(data)
        stages = self.stages(batch["small"])
        shown = {"coarse": stages["coarse"], "restored": stages["restored"], "original": batch["face"]}
        return {"input": batch["small"]} | shown
