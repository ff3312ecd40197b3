"""What `TGAN` takes and returns, and its text encoder's pretraining."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.errors import InputError
from tf_faces.models.resample import as_float, resize
from tf_faces.models.terms import Step
from tf_faces.models.wiring import Tensors, by_name, chain, parts_of
from tf_faces.priors import backbones
from tf_faces.runtime.tracing import Graph
from tf_faces.sketch2face.apply import MODELS
from tf_faces.sketch2face.batches import TakesStrings, checked
from tf_faces.sketch2face.embedding import JointEmbedding
from tf_faces.sketch2face.recipes import RECIPES
from tf_faces.sketch2face.terms import ENCODER_MAPS
from tf_faces.sketch2face.text import TextEncoder
from tf_faces.sketch2face.words import MAX_WORDS
from tf_faces.training.adversarial import AdversarialModel

_HAIR_AND_SKIN = np.array([(name == "hair", name not in ("hair", "hat")) for name in CLASSES], np.float32)


class SketchModel(TakesStrings, AdversarialModel):
    """Maps `{"sketch", "text"}` to a photo.

    A sketch is dark on white, grey or RGB, of the generator's size: uint8, or floats of range 0–1. A text is a string.
    """

    recipes = RECIPES
    (preset_names,) = MODELS.presets.values()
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
        text_encoder: TextEncoder | None,
        image_encoder: keras.Model | None,
        trunk: keras.Model | None,
        matcher: keras.Model | None,
        matching_aware: bool,
        **kwargs: Any,
    ) -> None:
        super().__init__(["discriminator_loss", "psnr", "ssim"], **kwargs)
        text = (text_encoder.size if text_encoder else None,)
        takes = {"sketch": (None, None, 1), "text": text}
        self.generator = by_name(generator, "generator", takes, {"photo": (None, None, 3)}, needed=2)
        self.text_encoder, self.image_encoder = text_encoder, image_encoder if text_encoder else None
        self.discriminator = None
        if self.term_weights["adversarial"]:
            seen = {"photo": (self.size, self.size, 3), "sketch": (self.size, self.size, 1)}
            trunk = by_name(trunk, "trunk", seen, {"features": ()})
            judged = {"features": trunk.output["features"].shape[1:], "text": text}
            matcher = by_name(matcher, "matcher", judged, {"score": ()}, needed=2)
            self.discriminator = chain(trunk, matcher, outputs=["score"])
        self.matching_aware = matching_aware and text_encoder is not None
        self.check_terms()

    @property
    def size(self) -> int:
        return self.generator.input["sketch"].shape[1]

    def given_networks(self) -> dict[str, keras.Layer | None]:
        parts = {name: getattr(self, name) for name in ("generator", "text_encoder", "image_encoder")}
        judges = parts_of(self.discriminator) if self.discriminator else ()
        return parts | dict(zip(("trunk", "matcher"), judges, strict=False))

    @property
    def players(self) -> dict[str, keras.Layer]:
        return {"generator": self.generator} | ({"discriminator": self.discriminator} if self.discriminator else {})

    @property
    def loss_networks(self) -> dict[str, Callable[[], keras.Model]]:
        reads_maps = self.discriminator and self.discriminator.input.keys() & ENCODER_MAPS
        return super().loss_networks | ({"encoder": backbones.shipped} if reads_maps else {})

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
        return tf.stop_gradient(_of_unit_variance(self.text_encoder(texts)))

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
    def shows_wrong_texts(self) -> bool:
        return bool(self.discriminator and self.matching_aware)

    def unpacked(self, data: Any) -> Tensors:
        batch = checked(data, "sketch", "text", "photo", *["wrong_text"] * self.shows_wrong_texts)
        return batch | {"photo": as_float(batch["photo"]), "sketch": self._grey(batch["sketch"])}

    def views(self, step: Step) -> list[Tensors]:
        """The real photo and the generated one, each with the sketch, and with any maps that a loss reads."""

        def view(photo: tf.Tensor) -> Tensors:
            maps = self.loss_network("encoder")({"face": resize(photo, 128)}) if "encoder" in self.loss_networks else {}
            return {"photo": photo, "sketch": step.batch["sketch"], **maps}

        return step.shared("views", lambda: [view(step.truth), view(step.result)])

    def preview(self, data: Any) -> Tensors:
        told_wrong = self(data | {"text": data["wrong_text"]})
        return {"sketch": data["sketch"], "result": self(data), "wrong text": told_wrong, "original": data["photo"]}

    def photo_graph(self) -> Graph:
        """It takes `words.numbered`. `parts` is how much of each pixel is hair and skin, if the generator says."""

        def rendered(sketch: tf.Tensor, words: tf.Tensor) -> Tensors:
            encoder = self.text_encoder
            text = _of_unit_variance(encoder.encoded(words)) if encoder else self.encode(words)
            made = self.generator({"sketch": sketch, "text": text})
            photo = tf.clip_by_value(tf.cast(made["photo"], tf.float32), 0, 1)
            if "parsing" not in made:
                return {"photo": photo, "parts": 0 * photo[..., :2]}
            shares = tf.nn.softmax(tf.image.resize(tf.cast(made["parsing"], tf.float32), photo.shape[1:3]))
            return {"photo": photo, "parts": tf.tensordot(shares, _HAIR_AND_SKIN, 1)}

        sketch = tf.TensorSpec((None, self.size, self.size, 1), name="sketch")
        facts = {"size": self.size, "vocabulary": self.text_encoder.vocabulary if self.text_encoder else []}
        return Graph(
            rendered, [sketch, tf.TensorSpec((None, MAX_WORDS), tf.int32, "words")], self.served_weights, facts
        )


def _of_unit_variance(vectors: tf.Tensor) -> tf.Tensor:
    return tf.math.l2_normalize(vectors, axis=1) * vectors.shape[1] ** 0.5
