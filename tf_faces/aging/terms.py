"""The loss terms that neither paper has. Most judge the face at the other age."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from tf_faces.aging import appearance, losses
from tf_faces.aging.networks import as_heads
from tf_faces.aging.sagging import sagging_loss
from tf_faces.errors import InputError
from tf_faces.models.terms import LossTerm, Step
from tf_faces.models.wiring import Tensors, call_by_name
from tf_faces.portraits.losses import FACE_OVAL, FeatureLosses
from tf_faces.priors import age, dino, parser
from tf_faces.training.losses import (
    example_mean,
    input_gradient,
    judged_fake,
    judged_real,
    label_map_loss,
)

Networks = dict[str, Callable[[], keras.Model]]


class _OnParts(LossTerm):
    """A term that reads the batch's map of the face's parts, and perhaps an `output` that not every decoder has."""

    output = "aged"

    def networks(self, model: Any) -> Networks:
        return {"parser": parser.pretrained}

    def check(self, model: Any) -> None:
        if self.output not in model.decoder.output:
            raise InputError(
                f"the {self.name} term needs a decoder that returns a {self.output} map, as the small one does; "
                f"for another, pass {self.name}_weight=0"
            )


def _before(step: Step) -> tf.Tensor:
    """The photo, in the other age's proportions if the decoder gives it those first."""
    return step.outputs.get("moved", step.truth)


def _parts_and_ages(step: Step) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    return step.batch["parsing"], step.batch["age"], tf.cast(step.batch["other_age"], tf.float32)


class KeepSurroundings(_OnParts):
    """The change to the background and clothes, and to the skin's mean colour."""

    name = "keeping"

    def __call__(self, step: Step) -> tf.Tensor:
        return appearance.keeping_loss(_before(step), step.outputs["aged"], step.batch["parsing"])


class GreyHair(_OnParts):
    """The colour that hair keeps beyond its due."""

    name = "greying"

    def __call__(self, step: Step) -> tf.Tensor:
        return appearance.greying_loss(step.truth, step.outputs["aged"], *_parts_and_ages(step))


class HairTone(_OnParts):
    """How far the hair is from its own strands, through a tone curve for that age."""

    name = "hair"

    def __call__(self, step: Step) -> tf.Tensor:
        return appearance.hair_loss(_before(step), step.outputs["aged"], *_parts_and_ages(step))


class Sagging(_OnParts):
    """How far the decoder's flow is from sinking the jowls, lips and brows."""

    name, output = "sagging", "flow"

    def __call__(self, step: Step) -> tf.Tensor:
        return sagging_loss(step.outputs["flow"], *_parts_and_ages(step))


class DecoderParsing(_OnParts):
    """The error in the decoder's own map of the face's parts."""

    name = output = "parsing"

    def __call__(self, step: Step) -> tf.Tensor:
        return label_map_loss(step.batch["parsing"], step.outputs["parsing"])


class EstimatedAge(LossTerm):
    """The years by which the shipped estimator's reading misses the age asked for."""

    name = "age"

    def __call__(self, step: Step) -> tf.Tensor:
        reading = age.years(step.model.loss_network("age")(as_heads(step.outputs["aged"])))
        return tf.abs(reading - tf.cast(step.batch["other_age"], tf.float32))

    def networks(self, model: Any) -> Networks:
        return {"age": age.pretrained}


class AgeAndRealism(LossTerm):
    """IPGAN's L_GAN, for a discriminator with verdicts of both kinds.

    Its view shifts by up to `jitter` pixels, which hides its grid from the generator.
    """

    name = "adversarial"

    def __init__(self, weight: float = 1.0, jitter: int = 0) -> None:
        super().__init__(weight)
        self.jitter = jitter

    def __call__(self, step: Step) -> Tensors:
        return step.model.adversarial_losses(step, partial(self._verdicts, step))

    def _verdicts(self, step: Step, known: Tensors) -> Any:
        model = step.model
        if self.jitter and step.training:
            key = tf.stack([tf.constant(model.seed, tf.int64), model.step.value])
            shift = tf.random.stateless_uniform([2], key, -self.jitter, self.jitter + 1, tf.int32)
            known = known | {"face": tf.roll(known["face"], shift, (1, 2))}
        verdicts = call_by_name(model.discriminator, known, step.training)
        # While the generator rests, there are no flaws to find.
        return verdicts if model.due("generator") else _on_age(verdicts)


def _on_age(verdicts: Any) -> Any:
    return verdicts["age"] if isinstance(verdicts, dict) else verdicts


class R1Penalty(LossTerm):
    """The squared slope of the discriminator's belief in a real face's age.

    Without it, the discriminator takes patterns that mean nothing to the eye for signs of age.
    """

    name, player = "smoothness", "discriminator"

    def __call__(self, step: Step) -> tf.Tensor | None:
        if not step.training:
            return None
        model, source = step.model, step.model.encoded_source(step)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(source["face"])
            verdicts = _on_age(call_by_name(model.discriminator, source, training=True))
            belief = losses.judged(example_mean, verdicts, model.label(step.batch["age"]))
        return tf.reduce_sum(tf.square(input_gradient(tape, belief, source["face"], model.compute_dtype)), (1, 2, 3))


class AgeHinge(_OnParts):
    """IPGAN's three inputs under a hinge loss. DINOv2 sees the face alone, or it would judge the haircut."""

    name = "adversarial"

    def __call__(self, step: Step) -> Tensors:
        model, batch = step.model, step.batch
        where = appearance.bare_skin(batch["parsing"], model.size)
        features = FeatureLosses(model.loss_network, step.truth, step.outputs["aged"], where, FACE_OVAL)
        labels = {"real": model.label(batch["age"]), "fake": model.label(batch["other_age"])}
        fooling, own = features.hinge(model.discriminator, step.training, labels)
        return {"generator": fooling, "discriminator": own}

    def networks(self, model: Any) -> Networks:
        return super().networks(model) | {"dino": dino.features}


class AtOtherAge(LossTerm):
    """HQGM's adversarial loss on the face at another age, for a generator that rebuilds one for free."""

    name = "adversarial"

    def __call__(self, step: Step) -> Tensors:
        return step.model.adversarial_losses(step, step.outputs["aged"], step.batch["other_age"])


class ShrunkFeatures(LossTerm):
    """HQGM's L_f on faces of `size` pixels, which is cheaper."""

    name = "feature"

    def __init__(self, weight: float = 1.0, size: int = 64) -> None:
        super().__init__(weight)
        self.size = size

    def __call__(self, step: Step) -> tf.Tensor:
        shrink = step.model.size // self.size
        faces = (tf.nn.avg_pool2d(each, shrink, shrink, "VALID") for each in (step.truth, step.result))
        return losses.feature_loss(*map(step.model.loss_network("features"), faces))


class CodePrior(LossTerm):
    """CAAE's second discriminator, which pushes `z` towards uniform noise."""

    name = "code"

    def __call__(self, step: Step) -> Tensors:
        model, z = step.model, step.model.encoded_source(step)["z"]
        on_code = model.code_discriminator(z)
        on_prior = model.code_discriminator(2 * model.random_uniform(step.truth, z.shape[1:], draw=1) - 1)
        return {"generator": judged_real(on_code), "code_discriminator": judged_real(on_prior) + judged_fake(on_code)}

    def check(self, model: Any) -> None:
        if model.code_discriminator is None:
            raise InputError("the code term needs a code_discriminator; take the variant 'caae'")


class TotalVariation(LossTerm):
    """CAAE's smoothness term."""

    name = "variation"

    def __call__(self, step: Step) -> tf.Tensor:
        return losses.total_variation(step.result)
