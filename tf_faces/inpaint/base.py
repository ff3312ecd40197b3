"""What `CascadeGAN` takes and returns."""

from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.inpaint.apply import MODELS
from tf_faces.inpaint.networks import SIZE, WINDOW, in_colour
from tf_faces.inpaint.recipes import RECIPES
from tf_faces.models.resample import as_float, check_side, resize
from tf_faces.models.terms import Step
from tf_faces.models.wiring import Tensors, by_name, call_by_name, chain, parts_of
from tf_faces.portraits.frame import SIZED_PARTS
from tf_faces.runtime.tracing import Graph
from tf_faces.training.adversarial import AdversarialModel


class InpaintingModel(AdversarialModel):
    """Maps `{"face", "mask"}` to the face with its hole filled.

    A face is 128×128: uint8, or floats of range 0–1. Its mask is 128×128, and not zero in the hole. What lies in the
    hole is never shown to the generator. It is the target in training, unless whole faces are given as one.
    In the `large` recipe both are 256×256, and an optional `sizes` varies the features: see `networks.large_coarse`.
    """

    recipes = RECIPES
    (preset_names,) = MODELS.presets.values()
    preset_networks = ("coarse", "refiner")
    serving_inputs = (
        tf.TensorSpec((None, None, None, 3), tf.uint8, "face"),
        tf.TensorSpec((None, None, None), tf.uint8, "mask"),
    )
    serving_output = "filled"

    def __init__(
        self, coarse: keras.Model, refiner: keras.Model | None, critics: Mapping[str, keras.Model], **kwargs: Any
    ) -> None:
        super().__init__([*(f"{name}_loss" for name in critics), "wasserstein", "psnr", "ssim"], **kwargs)
        takes = {"face": (SIZE, SIZE, 3), "mask": (SIZE, SIZE, 1)}
        parts = [by_name(coarse, "coarse", takes, {"coarse": (None, None, 3)}, needed=2)]
        face, mask = (parts[0].input[name].shape[1:] for name in takes)
        if refiner is not None:
            parts.append(by_name(refiner, "refiner", {"coarse": face, "mask": mask}, {"filled": face}))
        self.generator = chain(*parts, outputs=["coarse", "filled"][: len(parts)], given=(*takes, "sizes"))
        sides = {"local_critic": WINDOW, "global_critic": self.size}
        self.critics = {
            name: by_name(critic, name, {"face": (sides[name],) * 2 + (3,), "mask": (sides[name],) * 2 + (1,)}, {})
            for name, critic in critics.items()
        }
        self.check_terms()

    @property
    def size(self) -> int:
        return self.generator.input["face"].shape[1]

    def given_networks(self) -> dict[str, keras.Layer | None]:
        return dict(zip(("coarse", "refiner"), parts_of(self.generator), strict=False)) | dict(self.critics)

    @property
    def players(self) -> dict[str, keras.Layer]:
        return {"generator": self.generator, **self.critics}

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

    def forward(self, batch: Tensors, training: bool) -> Step:
        return Step(self, batch, training, lambda: self.stages(batch, training))

    @property
    def photo_precision(self) -> str:
        return "float32" if self.size == SIZE else super().photo_precision

    def photo_graph(self) -> Graph:
        def filled(face: tf.Tensor, mask: tf.Tensor, *sizes: tf.Tensor) -> Tensors:
            given = {"face": face * (1 - mask) + 0.5 * mask, "mask": mask} | ({"sizes": sizes[0]} if sizes else {})
            results = self.generator(given)
            return {"filled": tf.clip_by_value(tf.cast(results.get("filled", results["coarse"]), tf.float32), 0, 1)}

        own = self.generator.input
        inputs = [tf.TensorSpec(own[name].shape, name=name) for name in ("face", "mask", "sizes") if name in own]
        return Graph(filled, inputs, self.served_weights, {"size": self.size})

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
