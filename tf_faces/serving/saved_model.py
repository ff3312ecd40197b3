"""A model as a SavedModel that TF Serving can load, warm up and answer REST requests with."""

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.models.wiring import Tensors

_WARM_UP = "assets.extra/tf_serving_warmup_requests"


def next_version(folder: Path) -> Path:
    """Where an export goes: the folder itself if it is named by a number, or else the next number within it."""
    if not folder.name.isdecimal():
        taken = [int(each.name) for each in folder.glob("*") if each.name.isdecimal()]
        return folder / str(max(taken, default=0) + 1)
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: this version exists; give -o {folder.parent} for the next one")
    return folder


def write(model: keras.Model, folder: Path, verbose: bool = False) -> None:
    """A new folder appears whole, since a server that watches its parent loads whatever is there."""
    raw = model.serving_inputs
    encoded = [tf.TensorSpec((None,), tf.string, f"{spec.name}_bytes") if _is_picture(spec) else spec for spec in raw]
    archive = keras.export.ExportArchive()
    for network in model.served_networks:
        archive.track(network)
    archive.add_endpoint("serve", _on_pixels(model), raw)  # The first is also `serving_default`.
    archive.add_endpoint("encoded", _on_files(model), encoded)

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        draft = Path(scratch, "model")
        archive.write_out(str(draft), verbose=verbose)
        _write_warm_up(draft / _WARM_UP, {"serving_default": raw, "encoded": encoded})
        if folder.exists() and any(folder.iterdir()):  # As in Keras, an earlier export is overwritten.
            shutil.copytree(draft, folder, dirs_exist_ok=True)
        else:
            draft.replace(folder)


def _is_picture(spec: tf.TensorSpec) -> bool:
    return spec.dtype == tf.uint8


def _pixels(model: keras.Model, inputs: Any) -> tf.Tensor:
    return tf.cast(tf.round(255 * model.call(inputs)), tf.uint8)


def _on_pixels(model: keras.Model) -> Callable[..., Tensors]:
    def serve(*inputs: tf.Tensor) -> Tensors:
        return {model.serving_output: _pixels(model, model.prepared(*inputs))}

    return serve


def _on_files(model: keras.Model) -> Callable[..., Tensors]:
    """Pictures may differ in size, so each is prepared alone. The network then takes them as one batch."""
    shapes = tf.function(model.prepared).get_concrete_function(*model.serving_inputs).structured_outputs
    one = tf.nest.map_structure(lambda each: tf.TensorSpec(each.shape[1:], each.dtype), shapes)

    def prepared(example: Sequence[tf.Tensor]) -> Any:
        inputs = [_decoded(each, spec)[None] for each, spec in zip(example, model.serving_inputs, strict=True)]
        return tf.nest.map_structure(lambda each: each[0], model.prepared(*inputs))

    def serve(*inputs: tf.Tensor) -> Tensors:
        with tf.device("CPU:0"):  # A list of strings cannot be copied to a GPU.
            batch = tf.map_fn(prepared, inputs, fn_output_signature=one)
        pixels = _pixels(model, batch)
        return {f"{model.serving_output}_bytes": tf.io.encode_png(pixels, compression=1)}

    return serve


def _decoded(value: tf.Tensor, spec: tf.TensorSpec) -> tf.Tensor:
    if not _is_picture(spec):
        return value
    pixels = tf.ensure_shape(tf.io.decode_image(value, channels=3, expand_animations=False), (None, None, 3))
    if spec.shape.rank == 4:
        return pixels
    brightness = tf.reduce_max(pixels, axis=-1)  # A mask: JPEG leaves faint noise round its edges.
    return tf.cast(brightness > tf.reduce_max(brightness) // 2, tf.uint8)


def _write_warm_up(file: Path, signatures: Mapping[str, Sequence[tf.TensorSpec]]) -> None:
    from tensorflow_serving.apis import prediction_log_pb2  # Slow to import, and only needed here.

    def example(spec: tf.TensorSpec) -> tf.Tensor:
        if spec.name.endswith("_bytes"):
            return tf.io.encode_png(tf.zeros((1, 128, 128, 3), tf.uint8))
        return tf.zeros([1, *(length or 128 for length in spec.shape[1:])], spec.dtype)

    file.parent.mkdir()
    with tf.io.TFRecordWriter(str(file)) as records:
        for name, specs in signatures.items():
            log = prediction_log_pb2.PredictionLog()
            log.predict_log.request.model_spec.signature_name = name
            for spec in specs:
                log.predict_log.request.inputs[spec.name].CopyFrom(tf.make_tensor_proto(example(spec)))
            records.write(log.SerializeToString())
