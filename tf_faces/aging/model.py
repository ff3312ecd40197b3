"""What HQGM and IPGAN share: an encoder, and a decoder that is told an age."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf

from tf_faces.aging import groups, losses
from tf_faces.aging.networks import as_heads
from tf_faces.aging.retouch import in_pixels
from tf_faces.aging.sagging import sagging_loss
from tf_faces.errors import InputError
from tf_faces.layers import Tensors, chain, links, sharing_work
from tf_faces.precision import fastest_precision
from tf_faces.priors import age, parser
from tf_faces.resample import as_float, check_side, resize
from tf_faces.training.adversarial import AdversarialModel
from tf_faces.training.losses import label_map_loss, weighted

_PREVIEW_AGES = (8, 25, 45, 70)


class AgingModel(AdversarialModel):
    """Maps `{"face", "age"}` to the face at that age. A face is uint8, or floats of range 0–1. It is 128×128, or
    256×256 in the `large` recipe.

    An optional `from_age` stands in for the estimator's reading, in a generator that has one.
    In training `age` is the face's own. A target may give `other_age`, the age to aim for, and a `parsing` map.

    Args:
        encoder, decoder, discriminator: See `aging.networks`.
        weights: Each term's weight in the generator's loss, by name. A term of weight 0 is not computed.
        groups: The last age of each group but the oldest.
        blend: Let a label lie between two groups, so that every year counts. Otherwise it is one-hot.

    Both models take five weights that neither paper has: `keeping_weight`, `greying_weight` and `sagging_weight`, for
    the losses of those names; `parsing_weight`, for the decoder's own map of the face's parts; and `age_weight`, for
    the years by which the shipped estimator's reading misses the age asked for.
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
        groups: Sequence[int],
        blend: bool,
        metric_names: Sequence[str],
        **kwargs: Any,
    ) -> None:
        if decoder.input["label"].shape[-1] != len(groups) + 1:
            raise InputError(f"the decoder's label must have an entry for each of the {len(groups) + 1} age groups")
        for term, output in (("parsing", "parsing"), ("sagging", "flow")):
            if weights[term] and output not in decoder.output:
                raise InputError(f"the {term} term needs a decoder that returns a {output} map, as the small one does")
        weights = {**weights, "adversarial": weights["adversarial"] * bool(discriminator)}
        terms = (f"{term}_loss" for term in (*weights, "discriminator"))
        super().__init__(["loss", *terms, *metric_names, "psnr", "ssim"], term_weights=weights, **kwargs)
        self.generator = chain(encoder, decoder, outputs=["aged"])
        self.discriminator = discriminator if weights["adversarial"] else None
        self.groups = tuple(groups)
        self.blend = blend

    @property
    def encoder(self) -> keras.Model:
        return links(self.generator)[0]

    @property
    def decoder(self) -> keras.Model:
        return links(self.generator)[1]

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

    def edit(self, faces: np.ndarray, ages: np.ndarray, from_ages: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The output at each age less that at the present one, and the flow in pixels that is part of that change."""
        return self.editing()(*(np.asarray(each, np.float32) for each in (faces, ages, from_ages)))

    def editing(self, fixed: bool = False) -> Callable[..., tuple[np.ndarray, np.ndarray]]:
        """`edit`, as it is `traced`."""
        specs = tf.TensorSpec((None, self.size, self.size, 3)), *[tf.TensorSpec((None,))] * 2
        policy = fastest_precision() if "moved" in self.decoder.output else "float32"
        return self.traced(AgingModel._edit, *specs, policy=policy, fixed=fixed)

    def _edit(self, faces: tf.Tensor, ages: tf.Tensor, from_ages: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        known = {"face": faces, "reading": age.reading_of(from_ages)}
        if "moved" in self.decoder.output:  # It edits the photo, so at the present age there is nothing to take away.
            then = self.decode(known, self.label(ages))
            return tf.clip_by_value(then["aged"], 0, 1) - faces, then["shift"]
        decode = self.decoding(self.encode(faces) | known)
        then, now = (decode(self.label(each)) for each in (ages, from_ages))
        change = tf.clip_by_value(then["aged"], 0, 1) - tf.clip_by_value(now["aged"], 0, 1)
        flow = in_pixels(then["flow"]) - in_pixels(now["flow"]) if "flow" in then else tf.zeros_like(faces[..., :2])
        return change, tf.image.resize(flow, faces.shape[1:3])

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
        if self._needs_parsing and "parsing" not in batch:
            batch["parsing"] = parser.parse_heads(self.loss_network("parser"), faces, self.size // 4)
        return batch if "other_age" in batch else batch | {"other_age": 80 * self.random_uniform(faces)}

    def weighted(self, **terms: Callable[[], tf.Tensor]) -> Tensors:
        return weighted(self.term_weights, terms)

    def guides(self, batch: Tensors, decoded: Callable[[], Tensors]) -> dict[str, Callable[[], tf.Tensor]]:
        """The terms that neither paper has, on the face as `decoded` at the other age."""
        wanted = tf.cast(batch["other_age"], tf.float32)
        face, parsing = batch["face"], batch.get("parsing")
        return {
            "keeping": lambda: losses.keeping_loss(decoded().get("moved", face), decoded()["aged"], parsing),
            "greying": lambda: losses.greying_loss(face, decoded()["aged"], parsing, batch["age"], wanted),
            "hair": lambda: losses.hair_loss(
                decoded().get("moved", face), decoded()["aged"], parsing, batch["age"], wanted
            ),
            "sagging": lambda: sagging_loss(decoded()["flow"], parsing, batch["age"], wanted),
            "parsing": lambda: label_map_loss(parsing, decoded()["parsing"]),
            "age": lambda: tf.abs(age.years(self.loss_network("age")(as_heads(decoded()["aged"]))) - wanted),
        }

    @property
    def loss_networks(self) -> dict[str, Callable[[], keras.Model]]:
        networks = {"age": age.pretrained} if self.term_weights["age"] else {}
        return networks | ({"parser": parser.pretrained} if self._needs_parsing else {})

    @property
    def _needs_parsing(self) -> bool:
        return any(self.term_weights.get(term) for term in ("keeping", "greying", "hair", "sagging", "parsing"))

    def preview(self, data: Any) -> Tensors:
        faces, ages = _faces_and_ages(data[0], self.size)
        wanted = {"own age": ages} | {str(years): tf.fill([len(faces)], years) for years in _PREVIEW_AGES}
        return {"input": faces} | {name: self({"face": faces, "age": years}) for name, years in wanted.items()}


def _faces_and_ages(inputs: Tensors, side: int) -> tuple[tf.Tensor, tf.Tensor]:
    if not isinstance(inputs, dict) or not inputs.keys() >= {"face", "age"}:
        raise InputError("expected a dictionary of a batch of 'face' and of 'age'; see aging.dataset")
    check_side(inputs["face"], side, "faces")
    return as_float(inputs["face"]), tf.reshape(tf.cast(inputs["age"], tf.float32), [-1])
