"""A high-quality generation model for face aging and de-aging."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, Self

import keras
import tensorflow as tf

from tf_faces.aging import losses
from tf_faces.aging.groups import TEN_GROUPS
from tf_faces.aging.model import AgingModel
from tf_faces.aging.recipes import HQGM_RECIPES, HQGM_VARIANTS
from tf_faces.errors import InputError
from tf_faces.files import PathLike
from tf_faces.layers import Tensors, call_by_name
from tf_faces.priors import vgg
from tf_faces.training import replicas
from tf_faces.training.adversarial import Logs
from tf_faces.training.losses import judged_fake, judged_real

ADVERSARIES = ("began", "gan")


@keras.saving.register_keras_serializable("tf_faces")
class HQGM(AgingModel):
    """Learns to rebuild a face at its own age, under a conditional BEGAN. Another label then ages it.

    Args:
        pixel_weight, feature_weight, gradient_weight, adversarial_weight: λ₂, λ_f, λ_gdl and λ_G.
        features, feature_layers: The VGG-16 weights and layers of L_f, as `priors.vgg.features` takes them. They are
            loaded when training starts, and are no part of a saved model.
        feature_size: 128, or 64 or 32 to show VGG-16 a smaller face, which is cheaper.
        adversary: "began", or the plain conditional "gan". The discriminator must be of that kind.
        gamma, k_rate: γ and λ_k of equation 6.
        generator_steps: The generator's updates for each of the discriminator's.
        code_discriminator, code_weight, variation_weight: CAAE's prior on `z`, and its total variation.
        other_ages: Not in the paper. Show the discriminator the face at another age, and not the rebuilt one.

    The rest are `AgingModel`'s.
    """

    recipes = HQGM_RECIPES
    preset_names = ("hqgm",)
    options = (
        "features", "feature_layers", "feature_size", "adversary", "gamma", "k_rate", "generator_steps",
        "code_discriminator", "other_ages", *AgingModel.options,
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
        feature_size: int = 128,
        adversary: str = "began",
        gamma: float = 0.5,
        k_rate: float = 0.001,
        generator_steps: int = 5,
        code_discriminator: keras.Model | None = None,
        code_weight: float = 0.0,
        variation_weight: float = 0.0,
        other_ages: bool = False,
        keeping_weight: float = 0.0,
        greying_weight: float = 0.0,
        parsing_weight: float = 0.0,
        age_weight: float = 0.0,
        groups: Sequence[int] = TEN_GROUPS,
        blend: bool = False,
        sagging_weight: float = 0.0,
        **kwargs: Any,
    ) -> None:
        if adversary not in ADVERSARIES:
            raise InputError(f"no adversary named {adversary!r}; choose from {', '.join(ADVERSARIES)}")
        if code_weight and not code_discriminator:
            raise InputError("the code term needs a code_discriminator; take the variant 'caae'")
        weights = {"pixel": pixel_weight, "feature": feature_weight, "gradient": gradient_weight}
        weights |= {"adversarial": adversarial_weight, "code": code_weight, "variation": variation_weight}
        weights |= {
            "keeping": keeping_weight,
            "greying": greying_weight,
            "sagging": sagging_weight,
            "parsing": parsing_weight,
            "age": age_weight,
        }
        periods = dict.fromkeys(("discriminator", "code_discriminator"), generator_steps)
        names = ["code_discriminator_loss", "balance", "convergence", "k"]
        super().__init__(encoder, decoder, discriminator, weights, groups, blend, names, periods=periods, **kwargs)
        self.features, self.feature_layers, self.feature_size = str(features), tuple(feature_layers), feature_size
        self.adversary, self.gamma, self.k_rate = adversary, gamma, k_rate
        self.generator_steps, self.other_ages = generator_steps, other_ages
        self.code_discriminator = code_discriminator if code_weight else None
        self.k = self.add_state("k", 0)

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
        updates = [self.gradients("generator", tape, terms["loss"])]
        for player in list(self.players)[1:]:
            if self.due(player):
                updates.append(self.gradients(player, tape, terms[f"{player}_loss"]))
        for update in updates:
            self.apply(update)
        if "balance" in terms:  # Equation 6.
            self.k.assign(tf.clip_by_value(self.k.value + self.k_rate * replicas.global_mean(terms["balance"]), 0, 1))
        return self.report(**terms)

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        face, own = batch["face"], self.label(batch["age"])
        source = self.encode(face, training)
        decode = self.decoding(source, training)
        rebuilt = decode(own)["aged"]
        aged = cache(lambda: decode(self.label(batch["other_age"])))
        fake, label = (aged()["aged"], self.label(batch["other_age"])) if self.other_ages else (rebuilt, own)
        terms: Tensors = {}
        if self.discriminator:
            contest = self._began if self.adversary == "began" else self._gan
            adversarial, terms = contest({"face": face, "label": own}, {"face": fake, "label": label}, training)
        if self.code_discriminator:
            on_code = self.code_discriminator(source["z"])
            on_prior = self.code_discriminator(2 * self.random_uniform(face, source["z"].shape[1:], draw=1) - 1)
            terms["code_discriminator_loss"] = judged_real(on_prior) + judged_fake(on_code)
        terms |= self.weighted(
            pixel=lambda: losses.pixel_loss(face, rebuilt),
            feature=lambda: losses.feature_loss(self._features(face), self._features(rebuilt)),
            gradient=lambda: losses.gradient_difference(face, rebuilt),
            adversarial=lambda: self.adversary_ready() * adversarial,
            code=lambda: judged_real(on_code),
            variation=lambda: losses.total_variation(rebuilt),
            **self.guides(batch, aged),
        )
        return terms, rebuilt

    def _features(self, faces: tf.Tensor) -> Tensors:
        shrink = faces.shape[1] // self.feature_size
        return self.loss_network("features")(tf.nn.avg_pool2d(faces, shrink, shrink, "VALID") if shrink > 1 else faces)

    def _began(self, real: Tensors, fake: Tensors, training: bool) -> tuple[tf.Tensor, Tensors]:
        """L_G of equation 8 and, when the discriminator is due, equation 11 and what steers k."""
        on_fake = losses.energy(fake["face"], call_by_name(self.discriminator, fake, training))
        if not self.due("discriminator"):
            return on_fake, {}
        on_real = losses.energy(real["face"], call_by_name(self.discriminator, real, training))
        values = real["face"].shape[1:].num_elements()  # BEGAN's λ_k is for means, where this paper writes sums.
        balance = (self.gamma * on_real - on_fake) / values
        return on_fake, {
            "discriminator_loss": (on_real - self.k.value * on_fake) / values,
            "balance": balance,
            "convergence": on_real / values + tf.abs(replicas.global_mean(balance)),
            "k": self.k.value * tf.ones_like(balance),
        }

    def _gan(self, real: Tensors, fake: Tensors, training: bool) -> tuple[tf.Tensor, Tensors]:
        on_fake = call_by_name(self.discriminator, fake, training)
        adversarial = losses.judged(judged_real, on_fake, fake["label"])
        if not self.due("discriminator"):
            return adversarial, {}
        on_real = losses.judged(judged_real, call_by_name(self.discriminator, real, training), real["label"])
        return adversarial, {"discriminator_loss": on_real + losses.judged(judged_fake, on_fake, fake["label"])}
