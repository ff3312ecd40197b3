"""A high-quality generation model for face aging and de-aging."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import keras
import tensorflow as tf

from tf_faces.aging import losses
from tf_faces.aging.apply import HQGM_PRESETS
from tf_faces.aging.base import AgingModel
from tf_faces.aging.groups import TEN_GROUPS
from tf_faces.aging.recipes import HQGM_RECIPES, HQGM_VARIANTS
from tf_faces.aging.terms import CodePrior, TotalVariation
from tf_faces.errors import InputError
from tf_faces.models.terms import Step
from tf_faces.models.wiring import Tensors, call_by_name
from tf_faces.priors import vgg
from tf_faces.storage.files import PathLike
from tf_faces.training import replicas
from tf_faces.training.loop import Logs
from tf_faces.training.losses import judged_fake, judged_real

ADVERSARIES = ("began", "gan")


@keras.saving.register_keras_serializable("tf_faces")
class HQGM(AgingModel):
    """Learns to rebuild a face at its own age, under a conditional BEGAN. Another label then ages it.

    Args:
        pixel_weight, feature_weight, gradient_weight, adversarial_weight: λ₂, λ_f, λ_gdl and λ_G.
        features, feature_layers: The VGG-16 weights and layers of L_f, as `priors.vgg.features` takes them. They are
            loaded when training starts, and are no part of a saved model.
        adversary: "began", or the plain conditional "gan". The discriminator must be of that kind.
        gamma, k_rate: γ and λ_k of equation 6.
        generator_steps: The generator's updates for each of the discriminator's.
        code_discriminator: For the row of CAAE, whose term is `terms.CodePrior`.

    The rest are `AgingModel`'s.
    """

    recipes = HQGM_RECIPES
    preset_names = HQGM_PRESETS
    optional_terms = CodePrior(), TotalVariation()
    options = (
        "features", "feature_layers", "adversary", "gamma", "k_rate", "generator_steps", "code_discriminator",
        *AgingModel.options,
    )  # fmt: skip

    def __init__(
        self,
        encoder: keras.Model,
        decoder: keras.Model,
        discriminator: keras.Model | None = None,
        pixel_weight: float = 1.0,
        feature_weight: float = 1e-4,
        gradient_weight: float = 3e-4,
        adversarial_weight: float = 1e-4,
        features: PathLike = "vggface",
        feature_layers: Sequence[str] = ("conv1_2", "conv2_2", "conv3_3", "conv4_3", "conv5_3"),
        adversary: str = "began",
        gamma: float = 0.5,
        k_rate: float = 0.001,
        generator_steps: int = 5,
        code_discriminator: keras.Model | None = None,
        groups: Sequence[int] = TEN_GROUPS,
        **kwargs: Any,
    ) -> None:
        if adversary not in ADVERSARIES:
            raise InputError(f"no adversary named {adversary!r}; choose from {', '.join(ADVERSARIES)}")
        weights = {"pixel": pixel_weight, "feature": feature_weight, "gradient": gradient_weight}
        weights["adversarial"] = adversarial_weight
        periods = dict.fromkeys(("discriminator", "code_discriminator"), generator_steps)
        names = ["code_discriminator_loss", "balance", "convergence", "k"]
        super().__init__(encoder, decoder, discriminator, weights, names, groups, periods=periods, **kwargs)
        self.features, self.feature_layers = str(features), tuple(feature_layers)
        self.adversary, self.gamma, self.k_rate, self.generator_steps = adversary, gamma, k_rate, generator_steps
        self.code_discriminator = code_discriminator if self.term_weights.get("code") else None
        self.k = self.add_state("k", 0)
        self.check_terms()

    @classmethod
    def from_recipe(cls, name: str, variant: str = "hqgm", **overrides: Any) -> Self:
        """An untrained model. `variant` is a row of the paper's comparison: see `recipes.HQGM_VARIANTS`."""
        if variant not in HQGM_VARIANTS:
            raise InputError(f"no variant named {variant!r}; choose from {', '.join(HQGM_VARIANTS)}")
        return super().from_recipe(name, **HQGM_VARIANTS[variant](name) | overrides)

    @property
    def players(self) -> dict[str, keras.Layer]:
        return super().players | ({"code_discriminator": self.code_discriminator} if self.code_discriminator else {})

    @property
    def loss_networks(self) -> dict[str, Callable[[], keras.Model]]:
        features = {"features": partial(vgg.features, self.features, self.feature_layers)}
        return super().loss_networks | (features if self.term_weights["feature"] else {})

    def train_step(self, data: Any) -> Logs:
        with tf.GradientTape(persistent=True) as tape:
            terms, _ = self.loss_terms(self.unpacked(data), training=True)
        self.update(tape, terms, "generator", "discriminator", "code_discriminator")
        if "balance" in terms:  # Equation 6.
            self.k.assign(tf.clip_by_value(self.k.value + self.k_rate * replicas.global_mean(terms["balance"]), 0, 1))
        return self.report(**terms)

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        """The generator's total, L_g, and the discriminator's loss."""
        step = self.forward(batch, training)
        face, rebuilt = batch["face"], step.result
        terms = self.weighted_losses(
            step,
            pixel=lambda: losses.pixel_loss(face, rebuilt),  # Equation 14.
            feature=lambda: losses.feature_loss(*map(self.loss_network("features"), (face, rebuilt))),  # Equation 12.
            gradient=lambda: losses.gradient_difference(face, rebuilt),  # Equation 13.
            adversarial=lambda: self.adversarial_losses(step, rebuilt, batch["age"]),
        )
        return terms, rebuilt

    def adversarial_losses(self, step: Step, faces: tf.Tensor, ages: tf.Tensor) -> Tensors:
        """For generated faces of these ages."""
        real = {"face": step.truth, "label": self.label(step.batch["age"])}
        fake = {"face": faces, "label": self.label(ages)}
        return (self._began if self.adversary == "began" else self._gan)(real, fake, step.training)

    def _began(self, real: Tensors, fake: Tensors, training: bool) -> Tensors:
        """L_G of equation 8 and, when the discriminator is due, equations 9 to 11 and what steers k."""
        on_fake = losses.energy(fake["face"], call_by_name(self.discriminator, fake, training))
        if not self.due("discriminator"):
            return {"generator": on_fake}
        on_real = losses.energy(real["face"], call_by_name(self.discriminator, real, training))
        values = real["face"].shape[1:].num_elements()  # BEGAN's λ_k is for means, where this paper writes sums.
        balance = (self.gamma * on_real - on_fake) / values
        return {
            "generator": on_fake,
            "discriminator": (on_real - self.k.value * on_fake) / values,
            "balance": balance,
            "convergence": on_real / values + tf.abs(replicas.global_mean(balance)),
            "k": self.k.value * tf.ones_like(balance),
        }

    def _gan(self, real: Tensors, fake: Tensors, training: bool) -> Tensors:
        on_fake = call_by_name(self.discriminator, fake, training)
        adversarial = losses.judged(judged_real, on_fake, fake["label"])
        if not self.due("discriminator"):
            return {"generator": adversarial}
        on_real = losses.judged(judged_real, call_by_name(self.discriminator, real, training), real["label"])
        return {"generator": adversarial, "discriminator": on_real + losses.judged(judged_fake, on_fake, fake["label"])}
