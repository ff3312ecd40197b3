"""What HQGM and IPGAN take and return: an encoder, and a decoder that is told an age."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar

import keras
import tensorflow as tf

from tf_faces.aging import groups
from tf_faces.aging.networks import SIZE
from tf_faces.aging.warping import in_pixels
from tf_faces.errors import InputError
from tf_faces.models.keras_hooks import sharing_work
from tf_faces.models.resample import as_float, check_side, resize
from tf_faces.models.terms import Step
from tf_faces.models.wiring import Tensors, by_name, chain, parts_of
from tf_faces.priors import age, parser
from tf_faces.runtime.tracing import Graph
from tf_faces.training.adversarial import AdversarialModel

_PREVIEW_AGES = (8, 25, 45, 70)


class AgingModel(AdversarialModel):
    """Maps `{"face", "age"}` to the face at that age. A face is uint8, or floats of range 0–1. It is 128×128, or
    256×256 in the `large` recipe.

    An optional `from_age` stands in for the estimator's reading, in a generator that has one.
    In training `age` is the face's own. A target may give `other_age`, the age to aim for, and a `parsing` map.

    Args:
        encoder, decoder, discriminator: See `aging.networks`.
        groups: The last age of each group but the oldest.
        blend: Let a label lie between two groups, so that every year counts. Otherwise it is one-hot.
    """

    serving_inputs = (tf.TensorSpec((None, None, None, 3), tf.uint8, "face"), tf.TensorSpec((None,), tf.float32, "age"))
    serving_output = "aged"
    preset_networks = ("decoder",)  # The encoder is frozen, and ships once for both models.
    preset_options = ("groups", "blend")
    options: ClassVar[Sequence[str]] = ("groups", "blend")

    def __init__(
        self,
        encoder: keras.Model,
        decoder: keras.Model,
        discriminator: keras.Model | None,
        weights: Mapping[str, float],
        metric_names: Sequence[str],
        groups: Sequence[int],
        blend: bool = False,
        **kwargs: Any,
    ) -> None:
        weights = {**weights, "adversarial": weights["adversarial"] * bool(discriminator)}
        super().__init__(["discriminator_loss", *metric_names, "psnr", "ssim"], term_weights=weights, **kwargs)
        encoder = by_name(encoder, "encoder", {"face": (SIZE, SIZE, 3)}, {"z": ()})
        face, label = encoder.input["face"].shape[1:], (len(groups) + 1,)
        code = {"z": encoder.output["z"].shape[1:], "label": label}
        decoder = by_name(decoder, "decoder", code, {"aged": face}, needed=2)
        if "label" not in decoder.input or decoder.input["label"].shape[1:] != label:
            raise InputError(f"the decoder's label must have an entry for each of the {len(groups) + 1} age groups")
        self.generator = chain(encoder, decoder, outputs=["aged"], given=("face", "label"))
        self.discriminator = None
        if weights["adversarial"]:
            self.discriminator = by_name(discriminator, "discriminator", {"face": face, "label": label}, {})
        self.groups, self.blend = tuple(groups), blend

    @property
    def encoder(self) -> keras.Model:
        return parts_of(self.generator)[0]

    @property
    def decoder(self) -> keras.Model:
        return parts_of(self.generator)[1]

    @property
    def size(self) -> int:
        return self.encoder.input["face"].shape[1]

    def given_networks(self) -> dict[str, keras.Layer | None]:
        return {"encoder": self.encoder, "decoder": self.decoder, "discriminator": self.discriminator}

    @property
    def players(self) -> dict[str, keras.Layer]:
        return {"generator": self.generator} | ({"discriminator": self.discriminator} if self.discriminator else {})

    def label(self, ages: tf.Tensor) -> tf.Tensor:
        return groups.labels(tf.reshape(tf.cast(ages, tf.float32), [-1]), self.groups, self.blend)

    def encode(self, faces: tf.Tensor, training: bool = False) -> Tensors:
        """The faces, and all that the encoder makes of them."""
        return {"face": faces} | self.encoder({"face": faces}, training=training)

    def decode(self, known: Tensors, label: tf.Tensor, training: bool = False) -> Tensors:
        return self.decoding(known, training)(label)

    def decoding(self, known: Tensors, training: bool = False) -> Callable[[tf.Tensor], Tensors]:
        """`decode` for any number of labels. What comes before the label in the decoder is run once."""
        decoder = sharing_work(self.decoder, training)

        def at(label: tf.Tensor) -> Tensors:
            decoded = decoder(known | {"label": label})
            return decoded | {"aged": tf.cast(decoded["aged"], tf.float32)}

        return at

    def call(self, inputs: Tensors, training: bool = False) -> tf.Tensor:
        faces, ages = _faces_and_ages(inputs, self.size)
        known = self.encode(faces, training)
        if "from_age" in inputs:
            known["reading"] = age.reading_of(inputs["from_age"])
        return tf.clip_by_value(self.decode(known, self.label(ages), training)["aged"], 0, 1)

    @property
    def photo_precision(self) -> str:
        """The difference of two outputs, which a photo is given, would be mostly rounding in 16 bits."""
        return super().photo_precision if "moved" in self.decoder.output else "float32"

    def photo_graph(self) -> Graph:
        """The face `aged`, as the photo plus a change; and the `flow`, in pixels, that is part of that change."""
        face, years = tf.TensorSpec((None, self.size, self.size, 3), name="face"), ("age", "from_age")
        inputs = [face, *(tf.TensorSpec((None,), name=name) for name in years)]
        middles = dict(zip(groups.names(self.groups), groups.middles(self.groups).tolist(), strict=True))
        return Graph(self._edited, inputs, self.served_weights, {"size": self.size, "groups": middles})

    def _edited(self, faces: tf.Tensor, ages: tf.Tensor, from_ages: tf.Tensor) -> Tensors:
        known = {"face": faces, "reading": age.reading_of(from_ages)}
        if "moved" in self.decoder.output:  # It edits the photo, so at the present age there is nothing to take away.
            then = self.decode(known, self.label(ages))
            return {"aged": tf.clip_by_value(then["aged"], 0, 1), "flow": then["shift"]}
        # The output at that age less the one at the present age, which leaves out whatever the model cannot rebuild.
        decode = self.decoding(self.encode(faces) | known)
        then, now = (decode(self.label(each)) for each in (ages, from_ages))
        change = tf.clip_by_value(then["aged"], 0, 1) - tf.clip_by_value(now["aged"], 0, 1)
        flow = in_pixels(then["flow"]) - in_pixels(now["flow"]) if "flow" in then else tf.zeros_like(faces[..., :2])
        return {"aged": faces + change, "flow": tf.image.resize(flow, faces.shape[1:3])}

    def prepared(self, *inputs: tf.Tensor) -> Tensors:
        return {"face": resize(as_float(inputs[0]), self.size), "age": inputs[1]}

    def unpacked(self, data: Any) -> Tensors:
        """One dictionary of the inputs and targets. With no `other_age`, one is drawn from 0 to 80."""
        inputs, truth, weights = keras.utils.unpack_x_y_sample_weight(data)
        if weights is not None or not isinstance(truth, dict | None):
            raise InputError("a target must be a dictionary, with no sample weights; see aging.dataset")
        faces, ages = _faces_and_ages(inputs, self.size)
        batch = (truth or {}) | {"face": faces, "age": ages}
        if "other_face" in batch:
            batch["other_face"] = as_float(batch["other_face"])
        if "parser" in self.loss_networks and "parsing" not in batch:
            batch["parsing"] = parser.parse_heads(self.loss_network("parser"), faces, self.size // 4)
        return batch if "other_age" in batch else batch | {"other_age": 80 * self.random_uniform(faces)}

    def forward(self, batch: Tensors, training: bool) -> Step:
        """A step whose `result` is the face at its own age, and whose `outputs` are at the other."""
        decode = cache(lambda: self.decoding(self.encoded_source(step), training))
        own, other = self.label(batch["age"]), self.label(batch["other_age"])
        step = Step(self, batch, training, lambda: decode()(other), lambda: decode()(own)["aged"])
        return step

    def encoded_source(self, step: Step) -> Tensors:
        """The real face, and what the encoder makes of it."""
        return step.shared("source", lambda: self.encode(step.truth, step.training and self.encoder.trainable))

    def preview(self, data: Any) -> Tensors:
        faces, ages = _faces_and_ages(data[0], self.size)
        wanted = {"own age": ages} | {str(years): tf.fill([len(faces)], years) for years in _PREVIEW_AGES}
        return {"input": faces} | {name: self({"face": faces, "age": years}) for name, years in wanted.items()}


def _faces_and_ages(inputs: Tensors, side: int) -> tuple[tf.Tensor, tf.Tensor]:
    if not isinstance(inputs, dict) or not inputs.keys() >= {"face", "age"}:
        raise InputError("expected a dictionary of a batch of 'face' and of 'age'; see aging.dataset")
    check_side(inputs["face"], side, "faces")
    return as_float(inputs["face"]), tf.reshape(tf.cast(inputs["age"], tf.float32), [-1])
