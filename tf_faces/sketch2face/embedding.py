"""The text encoder's pretraining: deep symmetric structured joint embedding."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.models.resample import as_float
from tf_faces.models.wiring import Tensors
from tf_faces.sketch2face.batches import TakesStrings, checked
from tf_faces.sketch2face.losses import compatibility, ranking_loss
from tf_faces.sketch2face.recipes import EMBEDDING_RECIPES
from tf_faces.sketch2face.text import TextEncoder
from tf_faces.training import replicas
from tf_faces.training.adversarial import AdversarialModel
from tf_faces.training.loop import Logs


@keras.saving.register_keras_serializable("tf_faces")
class JointEmbedding(TakesStrings, AdversarialModel):
    """Trains a text encoder and an image encoder to agree on a photo and its caption. Called on strings, encodes them.

    `fit` takes `sketch2face.dataset`, and first learns any new words in its captions.
    """

    recipes = EMBEDDING_RECIPES

    def __init__(self, text_encoder: TextEncoder, image_encoder: keras.Model, **kwargs: Any) -> None:
        super().__init__(["loss", "accuracy"], **kwargs)
        self.text_encoder, self.image_encoder = text_encoder, image_encoder

    @property
    def players(self) -> dict[str, keras.Layer]:
        return {"text_encoder": self.text_encoder, "image_encoder": self.image_encoder}

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        return self.text_encoder(texts)

    def start_fitting(self, data: Any) -> list[keras.callbacks.Callback]:
        if stream := getattr(data, "stream", None):
            self.text_encoder.adapt(stream.texts)
        # Before the user's callbacks, so that a checkpoint has it; and not at once, as this run may yet fail.
        mark = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: self.text_encoder.pretrained.assign(1.0))
        return [*super().start_fitting(data), mark]

    def train_step(self, data: Any) -> Logs:
        with tf.GradientTape(persistent=True) as tape:
            terms = self.ranking_terms(data, training=True)
        for update in [self.gradients(player, tape, terms["loss"]) for player in self.players]:
            self.apply(update)
        return self.report(**terms)

    def test_step(self, data: Any) -> Logs:
        return self.report(**self.ranking_terms(data))

    def ranking_terms(self, data: Any, training: bool = False) -> Tensors:
        """For each example: equations 1 to 3 as hinges, and the `accuracy` with which its text beats its wrong one."""
        batch = checked(data, "photo", "text", "wrong_text")
        if batch["photo"].shape[1] != (side := self.image_encoder.input_shape[1]):
            raise InputError(f"this model's photos are {side}×{side}; give sketch2face.dataset size={side}")
        images = tf.cast(self.image_encoder(as_float(batch["photo"]), training=training), tf.float32)
        texts, wrong_texts = tf.split(self.text_encoder(tf.concat([batch["text"], batch["wrong_text"]], 0)), 2)
        own, wrong = (tf.reduce_sum(images * each, axis=1) for each in (texts, wrong_texts))
        false_texts, false_images = mismatches(batch, replicas.gathered)
        among_texts = ranking_loss(own, compatibility(images, replicas.gathered(texts)), false_texts)
        among_images = ranking_loss(own, compatibility(texts, replicas.gathered(images)), false_images)
        loss = (among_texts + tf.nn.relu(1 + wrong - own)) / 2 + among_images
        return {"loss": loss, "accuracy": tf.cast(own > wrong, tf.float32)}

    def preview(self, data: Any) -> Tensors:
        return {"photo": data["photo"], "sketch": data["sketch"]}

    def given_networks(self) -> dict[str, keras.Layer | None]:
        return self.players


def mismatches(batch: Tensors, gathered: Callable[[tf.Tensor], tf.Tensor] = tf.identity) -> tuple[tf.Tensor, tf.Tensor]:
    """For each example, a row: which texts of the `gathered` batch its photo belies, and which photos belie its text.

    With no `claims`, any other text counts as false.
    """
    names = tf.cast(tf.strings.to_hash_bucket_fast(batch["text"], 1 << 24), tf.float32)  # Devices exchange no strings.
    differs = names[:, None] != gathered(names)
    if "claims" not in batch:
        return differs, differs
    claims, denials = batch["claims"], batch["denials"]
    return differs & (compatibility(denials, gathered(claims)) > 0), differs & (
        compatibility(claims, gathered(denials)) > 0
    )
