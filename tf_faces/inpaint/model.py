"""Face completion by a cascaded GAN."""

from collections.abc import Callable
from functools import cache
from typing import Any

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.inpaint import losses
from tf_faces.inpaint.networks import SIZE, in_colour
from tf_faces.inpaint.recipes import RECIPES
from tf_faces.layers import Tensors, call_by_name, chain, links
from tf_faces.portraits import losses as lifelike
from tf_faces.portraits.layers import SIZED_PARTS
from tf_faces.priors import backbones
from tf_faces.resample import as_float, check_side, resize
from tf_faces.training.adversarial import AdversarialModel, Logs
from tf_faces.training.losses import (
    example_mean,
    judged_fake,
    judged_real,
    l1,
    rmse,
    sharpness_loss,
    shrunk_like,
    weighted,
)


@keras.saving.register_keras_serializable("tf_faces")
class CascadeGAN(AdversarialModel):
    """Maps `{"face", "mask"}` to the face with its hole filled.

    A face is 128×128: uint8, or floats of range 0–1. Its mask is 128×128, and not zero in the hole. What lies in the
    hole is never shown to the generator. It is the target in training, unless whole faces are given as one.
    In the `large` recipe both are 256×256, and an optional `sizes` varies the features: see `networks.large_coarse`.

    Args:
        coarse, refiner, local_critic, global_critic: See `inpaint.networks`. All but the first may be None.
        pixel_weight, adversarial_weight: The weights of L1 and of the critics. A term of weight 0 is not computed.
        penalty: The gradient penalty's λ.
        critic_steps: The critics' updates for each of the generator's.
        adversary: "wgan-gp"; the plain "gan" that the paper compares with; or "hinge", for the `large` critics.
        squared_weight, outline_weight, feature_weight, sharpness_weight: Not in the paper. The weights of the
            root-mean-square error and of the three losses of those names.
        perceptual_weight: Not in the paper. The weight of `portraits.losses.Judges.perceptual`.
    """

    recipes = RECIPES
    preset_names = ("inpaint",)
    preset_networks = ("coarse", "refiner")
    options = ("penalty", "critic_steps", "adversary")
    serving_inputs = (
        tf.TensorSpec((None, None, None, 3), tf.uint8, "face"),
        tf.TensorSpec((None, None, None), tf.uint8, "mask"),
    )
    serving_output = "filled"

    def __init__(
        self,
        coarse: keras.Model,
        refiner: keras.Model | None = None,
        local_critic: keras.Model | None = None,
        global_critic: keras.Model | None = None,
        pixel_weight: float = 0.965,
        adversarial_weight: float = 0.035,
        squared_weight: float = 0.0,
        outline_weight: float = 0.0,
        feature_weight: float = 0.0,
        sharpness_weight: float = 0.0,
        penalty: float = 10.0,
        critic_steps: int = 5,
        adversary: str = "wgan-gp",
        perceptual_weight: float = 0.0,
        **kwargs: Any,
    ) -> None:
        if adversary not in ("wgan-gp", "gan", "hinge"):
            raise InputError(f"no adversary named {adversary!r}; choose from wgan-gp, gan, hinge")
        if not isinstance(critic_steps, int) or critic_steps < 1:
            raise InputError(f"critic_steps must be a whole number of 1 or more, got {critic_steps!r}")
        given = {"local_critic": local_critic, "global_critic": global_critic}
        critics = {name: critic for name, critic in given.items() if critic and adversarial_weight}
        weights = {"pixel": pixel_weight, "adversarial": adversarial_weight * bool(critics), "squared": squared_weight}
        weights |= {"outline": outline_weight, "feature": feature_weight, "sharpness": sharpness_weight}
        weights |= {"perceptual": perceptual_weight}
        names = ["loss", *(f"{term}_loss" for term in (*weights, *critics)), "wasserstein", "psnr", "ssim"]
        super().__init__(names, {"generator": critic_steps} if critics else {}, term_weights=weights, **kwargs)
        if refiner:
            self.generator = chain(coarse, refiner, outputs=["coarse", "filled"])
        else:
            self.generator = chain(coarse, outputs=["coarse"])
        self.critics = critics
        self.penalty, self.critic_steps, self.adversary = penalty, critic_steps, adversary
        if perceptual_weight and self.size == SIZE:
            raise InputError("the perceptual term is for the large recipe; give it a weight of 0")

    @property
    def size(self) -> int:
        return self.generator.input["face"].shape[1]

    def given_networks(self) -> dict[str, keras.Layer | None]:
        return dict(zip(("coarse", "refiner"), links(self.generator), strict=False)) | dict(self.critics)

    @property
    def players(self) -> dict[str, keras.Layer]:
        return {"generator": self.generator, **self.critics}

    @property
    def loss_networks(self) -> dict[str, Callable[[], keras.Model]]:
        judges = lifelike.loss_networks(bool(self.term_weights["perceptual"]), self._is_hinged)
        return judges | ({"encoder": backbones.shipped} if self.term_weights["feature"] else {})

    @property
    def _is_hinged(self) -> bool:
        return bool(self.critics) and self.adversary == "hinge"

    def stages(self, inputs: Tensors, training: bool = False) -> Tensors:
        """The `holed` face that the generator sees, and its `coarse` and `filled` results, not yet clipped."""
        face, mask = _faces_and_masks(inputs, self.size)
        holed = tf.where(in_colour(mask) > 0, 0.5, face)
        sizes = inputs.get("sizes", tf.zeros((tf.shape(face)[0], len(SIZED_PARTS))))
        results = call_by_name(self.generator, {"face": holed, "mask": mask, "sizes": sizes}, training)
        return {"holed": holed, "coarse": results["coarse"], "filled": results.get("filled", results["coarse"])}

    def call(self, inputs: Tensors, training: bool = False) -> tf.Tensor:
        return tf.clip_by_value(self.stages(inputs, training)["filled"], 0, 1)

    def prepared(self, *inputs: tf.Tensor) -> Tensors:
        face, hole = as_float(inputs[0]), tf.cast(inputs[1][..., None] > 0, tf.float32)
        # The hole is blanked before resizing, which would smear it over its edge.
        blanked = face + hole * (0.5 - face)
        return {"face": resize(blanked, self.size, "area"), "mask": resize(hole, self.size, "area")}

    def unpacked(self, data: Any) -> Tensors:
        inputs, target, weights = keras.utils.unpack_x_y_sample_weight(data)
        if weights is not None or isinstance(target, dict):
            raise InputError("a target must be a batch of whole faces, with no sample weights; see inpaint.dataset")
        given = inputs if target is None or not isinstance(inputs, dict) else inputs | {"face": target}
        face, mask = _faces_and_masks(given, self.size)
        return given | {"face": face, "mask": mask}

    def train_step(self, data: Any) -> Logs:
        with tf.GradientTape(persistent=True) as tape:
            terms, _ = self.loss_terms(self.unpacked(data), training=True)
        updates = [self.gradients(name, tape, terms[f"{name}_loss"]) for name in self.critics]
        if self.due("generator"):
            updates.append(self.gradients("generator", tape, terms["loss"]))
        for update in updates:
            self.apply(update)
        return self.report(**terms)

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        real, mask = batch["face"], batch["mask"]
        stages = self.stages(batch, training)
        coarse, filled = stages["coarse"], stages["filled"]
        judges = cache(lambda: lifelike.Judges(self.loss_network, real, filled, where=mask))
        criticism = {
            name: dict(zip(("generator", "critic"), judges().contest(critic, training), strict=True))
            if self._is_hinged
            else self._criticise(name, real, filled, mask, training)
            for name, critic in self.critics.items()
        }
        terms = {f"{name}_loss": each["critic"] for name, each in criticism.items()}
        if criticism and not self._is_hinged:
            terms["wasserstein"] = tf.add_n([each["gap"] for each in criticism.values()])
        if not self.due("generator"):
            return terms, filled

        def features(faces: tf.Tensor) -> Tensors:
            maps = self.loss_network("encoder")({"face": resize(faces, SIZE)})
            return {name: maps[name] for name in ("fine", "middle")}

        ways = {
            "pixel": lambda: (l1(shrunk_like(coarse, real), coarse) + l1(real, filled)) / 2,
            "adversarial": lambda: self.adversary_ready() * sum(each["generator"] for each in criticism.values()),
            "squared": lambda: (rmse(shrunk_like(coarse, real), coarse) + rmse(real, filled)) / 2,
            "outline": lambda: losses.outline_loss(real, filled),
            "feature": lambda: losses.feature_loss(features(real), features(filled)),
            "sharpness": lambda: sharpness_loss(real, filled),
            "perceptual": lambda: judges().perceptual(),
        }
        return weighted(self.term_weights, ways) | terms, filled

    def _criticise(self, name: str, real: tf.Tensor, fake: tf.Tensor, mask: tf.Tensor, training: bool) -> Tensors:
        """Equation 8 for one critic: its own loss, the generator's, and the gap between its two scores."""
        critic = self.critics[name]
        if (side := critic.input["face"].shape[1]) < SIZE:
            real, fake, mask = map(losses.window_on(mask, side), (real, fake, mask))

        def score(faces: tf.Tensor) -> tf.Tensor:
            return call_by_name(critic, {"face": faces, "mask": mask}, training)

        on_real, on_fake = score(real), score(fake)
        gap = example_mean(on_real) - example_mean(on_fake)
        if self.adversary == "gan":
            return {
                "critic": judged_real(on_real) + judged_fake(on_fake),
                "generator": judged_real(on_fake),
                "gap": gap,
            }
        penalty = losses.gradient_penalty(score, real, fake, self.random_uniform(real, draw=side))
        # The real score moves no weight of the generator's. It is there so that the logged term does not drift.
        return {"critic": self.penalty * penalty - gap, "generator": gap, "gap": gap}

    def preview(self, data: Any) -> Tensors:
        return self.stages(data) | {"original": data["face"]}


def _faces_and_masks(inputs: Tensors, side: int) -> tuple[tf.Tensor, tf.Tensor]:
    if not isinstance(inputs, dict) or not inputs.keys() >= {"face", "mask"}:
        raise InputError("expected a dictionary of a batch of 'face' and 'mask'; see inpaint.dataset")
    face, mask = inputs["face"], inputs["mask"]
    check_side(face, side, "faces")
    if tuple(mask.shape[1:]) not in ((side, side), (side, side, 1)):
        raise InputError(f"masks must be {side}×{side}, as the faces are; got a batch of shape {mask.shape}")
    return as_float(face), tf.reshape(tf.cast(tf.cast(mask, tf.bool), tf.float32), (-1, side, side, 1))
