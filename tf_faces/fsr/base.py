"""What `MultiPriorFSR` takes and returns."""

from typing import Any

import keras
import tensorflow as tf

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.errors import InputError
from tf_faces.fsr import networks
from tf_faces.fsr.apply import DEFAULT_DETAIL, MODELS
from tf_faces.fsr.recipes import RECIPES
from tf_faces.models import metrics
from tf_faces.models.resample import as_float, check_side, resize
from tf_faces.models.terms import Step
from tf_faces.models.wiring import Tensors, by_name, chain, parts_of
from tf_faces.portraits.losses import random_detail
from tf_faces.runtime.tracing import Graph
from tf_faces.training.adversarial import AdversarialModel

STAGES = ("coarse", "parsing", "attributes", "restored")


class SuperResolutionModel(AdversarialModel):
    """The result is 128×128, or 256×256 in the `large` recipe, which also takes `{"face", "detail"}`.

    Pixels in and out are floats of range 0–1; uint8 is taken too. A target is the sharp face, or a dictionary of
    `face` and, optionally, `parsing` and `attributes`.
    """

    recipes = RECIPES
    (preset_names,) = MODELS.presets.values()
    preset_networks = ("coarse", "parsing", "reconstruction")
    preset_state = ("trained_size",)
    serving_inputs = (tf.TensorSpec((None, None, None, 3), tf.uint8, "face"),)
    serving_output = "restored"

    def __init__(
        self,
        coarse: keras.Model,
        parsing: keras.Model | None,
        reconstruction: keras.Model,
        discriminator: keras.Model | None,
        **kwargs: Any,
    ) -> None:
        super().__init__(["discriminator_loss", "psnr", "ssim"], **kwargs)
        picture, maps = (None, None, 3), (None, None, len(CLASSES))
        is_sized = any(None not in each.shape[1:] for each in getattr(coarse, "inputs", None) or ())
        face = picture if is_sized else (networks.TINY, networks.TINY, 3)  # The paper's size, if it takes any.
        parts = [by_name(coarse, "coarse", {"face": face}, {"coarse": picture})]
        drawn = {"coarse": parts[0].output["coarse"].shape[1:]}
        if parsing is not None:
            parts.append(by_name(parsing, "parsing", drawn, {"parsing": maps}))
            drawn["parsing"] = parts[1].output["parsing"].shape[1:]
        parts.append(by_name(reconstruction, "reconstruction", drawn, {"restored": picture}))
        outputs = [name for name in STAGES if any(name in part.output for part in parts)]
        self.generator = chain(*parts, outputs=outputs, given=("face", "detail"))
        self.discriminator: Any = discriminator if self.term_weights["adversarial"] else None
        if self.discriminator is None:
            self.term_weights["adversarial"] = 0.0
        else:
            by_name(self.discriminator, "discriminator", {"face": (self.size, self.size, 3)}, {})
        # `restore` must not show a 48-pixel face to a network that has only ever seen 16-pixel ones.
        self.trained_size = self.add_state("trained_size", self.size if self.takes_detail else networks.TINY)
        self.check_terms()

    @property
    def size(self) -> int:
        """The side of a restored face."""
        return self.generator.output["restored"].shape[1]

    @property
    def takes_detail(self) -> bool:
        return "detail" in parts_of(self.generator)[0].input

    @property
    def _input_size(self) -> int:
        return parts_of(self.generator)[0].input["face"].shape[1]

    def given_networks(self) -> dict[str, keras.Layer | None]:
        coarse, *parsing, reconstruction = parts_of(self.generator)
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

    def forward(self, batch: Tensors, training: bool) -> Step:
        """In training, a network that takes a `detail` is given each face with another."""
        if self.takes_detail:
            batch = batch | {
                "detail": random_detail(self.random_uniform(batch["face"])) if training else DEFAULT_DETAIL
            }
        given = {"face": batch["small"], "detail": batch.get("detail")}
        return Step(self, batch, training, lambda: self.stages(given, training))

    def remember_size(self, batch: Tensors) -> None:
        self.trained_size.assign(tf.cast(tf.minimum(tf.shape(batch["small"])[1], self._input_size), tf.float32))

    def scores(self, truth: tf.Tensor, result: tf.Tensor) -> Tensors:
        return metrics.luma_scores(truth, result)

    def preview(self, data: Any) -> Tensors:
        batch = self.unpacked(data)
        stages = self.stages(batch["small"])
        shown = {"coarse": stages["coarse"], "restored": stages["restored"], "original": batch["face"]}
        return {"input": batch["small"]} | shown

    def photo_graph(self) -> Graph:
        def restored(face: tf.Tensor, *detail: tf.Tensor) -> Tensors:
            stages = self.generator({"face": face, "detail": detail[0]} if detail else face)
            parts = {"parsing": tf.cast(stages["parsing"], tf.float32)} if detail and "parsing" in stages else {}
            return {"restored": tf.clip_by_value(tf.cast(stages["restored"], tf.float32), 0, 1)} | parts

        side, trained = self._input_size, int(self.trained_size.numpy())
        inputs = [tf.TensorSpec((None, side, side, 3), name="face"), tf.TensorSpec((None,), name="detail")]
        largest = networks.LARGEST if trained == networks.SIZE else trained
        facts = {"size": self.size, "input_size": side, "largest_input": largest, "takes_detail": self.takes_detail}
        return Graph(restored, inputs[: 1 + self.takes_detail], self.served_weights, facts)
