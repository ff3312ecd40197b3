"""Sketch-to-face translation guided by text."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.layers import Tensors, call_by_name, chain, links
from tf_faces.priors import backbones
from tf_faces.resample import as_float, resize
from tf_faces.sketch2face.batches import TakesStrings, checked
from tf_faces.sketch2face.embedding import JointEmbedding
from tf_faces.sketch2face.losses import discriminator_loss, stressed_l1
from tf_faces.sketch2face.recipes import RECIPES
from tf_faces.sketch2face.text import TextEncoder
from tf_faces.training.adversarial import AdversarialModel, Logs
from tf_faces.training.losses import judged_real, label_map_loss, sharpness_loss, weighted

_MAPS = ("fine", "middle", "z")


@keras.saving.register_keras_serializable("tf_faces")
class TGAN(TakesStrings, AdversarialModel):
    """Maps `{"sketch", "text"}` to a photo.

    A sketch is dark on white, grey or RGB, of the generator's size: uint8, or floats of range 0–1. A text is a string.

    Args:
        generator, trunk, matcher: See `sketch2face.networks`. The last two are the discriminator, and may be None.
        text_encoder, image_encoder: Frozen here, and trained by `joint_embedding()`. With no text encoder every text
            is a vector of zeros, which makes this pix2pix.
        pixel_weight, adversarial_weight: The weights of L1 and of line 10. A term of weight 0 is not computed.
        matching_aware: Also show the discriminator real photos with wrong texts.
        parsing_weight, feature_weight, sharpness_weight: Not in the paper. The weights of the error in the generator's
            map of parts, and of the two losses of those names.
    """

    recipes = RECIPES
    preset_names = ("tgan",)
    preset_networks = ("generator", "text_encoder", "image_encoder")  # New words are learnt against the last.
    options = ("matching_aware",)
    serving_inputs = (
        tf.TensorSpec((None, None, None, 3), tf.uint8, "sketch"),
        tf.TensorSpec((None,), tf.string, "text"),
    )
    truth = "photo"
    serving_output = "photo"

    def __init__(
        self,
        generator: keras.Model,
        text_encoder: TextEncoder | None = None,
        image_encoder: keras.Model | None = None,
        trunk: keras.Model | None = None,
        matcher: keras.Model | None = None,
        pixel_weight: float = 100.0,
        adversarial_weight: float = 1.0,
        parsing_weight: float = 0.0,
        feature_weight: float = 0.0,
        sharpness_weight: float = 0.0,
        matching_aware: bool = True,
        **kwargs: Any,
    ) -> None:
        adversarial_weight *= bool(trunk and matcher)
        weights = {"pixel": pixel_weight, "adversarial": adversarial_weight, "parsing": parsing_weight}
        weights |= {"feature": feature_weight, "sharpness": sharpness_weight}
        names = ["loss", *(f"{term}_loss" for term in (*weights, "discriminator")), "psnr", "ssim"]
        super().__init__(names, term_weights=weights, **kwargs)
        self.generator, self.text_encoder = generator, text_encoder
        self.image_encoder = image_encoder if text_encoder else None
        self.discriminator = chain(trunk, matcher, outputs=["score"]) if adversarial_weight else None
        self.matching_aware = matching_aware and text_encoder is not None

    @property
    def size(self) -> int:
        return self.generator.input["sketch"].shape[1]

    def given_networks(self) -> dict[str, keras.Layer | None]:
        parts = {name: getattr(self, name) for name in ("generator", "text_encoder", "image_encoder")}
        judges = links(self.discriminator) if self.discriminator else ()
        return parts | dict(zip(("trunk", "matcher"), judges, strict=False))

    @property
    def players(self) -> dict[str, keras.Layer]:
        return {"generator": self.generator} | ({"discriminator": self.discriminator} if self.discriminator else {})

    @property
    def loss_networks(self) -> dict[str, Callable[[], keras.Model]]:
        wanted = self.term_weights["feature"] or (self.discriminator and self.discriminator.input.keys() & _MAPS)
        return {"encoder": backbones.shipped} if wanted else {}

    @property
    def served_networks(self) -> list[keras.Layer]:
        return [network for network in (self.generator, self.text_encoder) if network]

    def joint_embedding(self) -> JointEmbedding:
        """The first stage, round this model's own encoders."""
        if not self.text_encoder or not self.image_encoder:
            raise InputError("pretraining needs both a text_encoder and an image_encoder")
        shared = {name: getattr(self, name) for name in ("recipe", "fine_tuning", "seed")}
        with self.distribute_strategy.scope():
            return JointEmbedding(self.text_encoder, self.image_encoder, dtype=self.dtype_policy.name, **shared)

    def earlier_stage(self, data: Any) -> JointEmbedding | None:
        """Due if the text encoder is untrained, or has room for words in the data that it does not know."""
        if not self.text_encoder:
            return None
        texts = data.stream.texts if hasattr(data, "stream") else ()
        ready = self.text_encoder.pretrained.numpy() and not self.text_encoder.would_learn(texts)
        return None if ready else self.joint_embedding()

    def encode(self, texts: tf.Tensor) -> tf.Tensor:
        """Lines 2 and 3. Scaled to unit variance, since the joint embedding fixes no length."""
        size = self.generator.input["text"].shape[1]
        if not self.text_encoder:
            return tf.zeros((tf.shape(texts)[0], size))
        return tf.stop_gradient(tf.math.l2_normalize(self.text_encoder(texts), axis=1) * size**0.5)

    def stages(self, inputs: Tensors, training: bool = False) -> Tensors:
        """The `photo`, not yet clipped, and the logits of the generator's `parsing` map if it draws one."""
        batch = checked(inputs, "sketch", "text")
        given = {"sketch": self._grey(batch["sketch"]), "text": self.encode(batch["text"])}
        return self.generator(given, training=training)

    def call(self, inputs: Tensors, training: bool = False) -> tf.Tensor:
        return tf.clip_by_value(self.stages(inputs, training)["photo"], 0, 1)

    def _grey(self, sketch: tf.Tensor) -> tf.Tensor:
        side = self.size
        if tuple(sketch.shape[1:]) not in ((side, side), (side, side, 1), (side, side, 3)):
            raise InputError(f"this model's sketches are {side}×{side}, grey or RGB; got a batch of {sketch.shape}")
        sketch = as_float(sketch)
        return tf.image.rgb_to_grayscale(sketch) if sketch.shape[-1] == 3 else tf.reshape(sketch, (-1, side, side, 1))

    def prepared(self, *inputs: tf.Tensor) -> Tensors:
        return {"sketch": resize(as_float(inputs[0]), self.size), "text": inputs[1]}

    @property
    def _shows_wrong_texts(self) -> bool:
        return bool(self.discriminator and self.matching_aware)

    def unpacked(self, data: Any) -> Tensors:
        batch = checked(data, "sketch", "text", "photo", *["wrong_text"] * self._shows_wrong_texts)
        return batch | {"photo": as_float(batch["photo"]), "sketch": self._grey(batch["sketch"])}

    def train_step(self, data: Any) -> Logs:
        with tf.GradientTape(persistent=True) as tape:
            terms, _ = self.loss_terms(self.unpacked(data), training=True)
        losses = {"generator": "loss", "discriminator": "discriminator_loss"}
        for update in [self.gradients(player, tape, terms[losses[player]]) for player in self.players]:
            self.apply(update)
        return self.report(**terms)

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        """Lines 2 to 10."""
        real, sketch = batch["photo"], batch["sketch"]
        texts = [batch["text"], batch["wrong_text"]] if self._shows_wrong_texts else [batch["text"]]
        text, *wrong_text = tf.split(self.encode(tf.concat(texts, axis=0)), len(texts))
        made = self.generator({"sketch": sketch, "text": text}, training=training)
        fake, terms = made["photo"], {}
        views = [{"photo": photo} for photo in (real, fake)]
        if self.loss_networks:
            views = [view | self.loss_network("encoder")({"face": resize(view["photo"], 128)}) for view in views]

        parsing = batch.get("parsing") if "parsing" in made else None
        ways = {
            "pixel": lambda: stressed_l1(real, fake, parsing),
            "feature": lambda: sum(stressed_l1(views[0][name], views[1][name], parsing) for name in _MAPS) / len(_MAPS),
            "sharpness": lambda: sharpness_loss(real, fake),
        }
        if parsing is not None:
            ways["parsing"] = lambda: label_map_loss(parsing, made["parsing"])
        if self.discriminator:
            shown = [view | {"sketch": sketch} for view in views]
            terms["discriminator_loss"], fooling = self._discriminate(*shown, text, *wrong_text, training=training)
            ways["adversarial"] = lambda: self.adversary_ready() * fooling
        return weighted(self.term_weights, ways) | terms, fake

    def _discriminate(
        self, real: Tensors, fake: Tensors, text: tf.Tensor, *wrong_text: tf.Tensor, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Lines 5 to 10: the discriminator's loss, and the generator's."""
        trunk, matcher = links(self.discriminator)
        on_real, on_fake = (call_by_name(trunk, view, training) for view in (real, fake))
        pairs = (on_real, text), (on_fake, text), *((on_real, each) for each in wrong_text)
        scores = [call_by_name(matcher, seen | {"text": said}, training)["score"] for seen, said in pairs]
        own, fooling = discriminator_loss(*scores), judged_real(scores[1])
        if "patches" in on_real:
            own += discriminator_loss(on_real["patches"], on_fake["patches"])
            fooling += judged_real(on_fake["patches"])
        return own, fooling

    def preview(self, data: Any) -> Tensors:
        told_wrong = self(data | {"text": data["wrong_text"]})
        return {"sketch": data["sketch"], "result": self(data), "wrong text": told_wrong, "original": data["photo"]}
