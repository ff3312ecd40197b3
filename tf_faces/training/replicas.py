"""Quantities of the whole batch, however it is spread over devices. Call these inside a step."""

import threading
from collections.abc import Callable
from typing import Any

import tensorflow as tf

_device = threading.local()  # Each device's step is traced in a thread of its own.


def never_empty(step: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A short last batch can leave a device with no example, on which convolutions fail. It gets a blank one."""

    def run(data: Any) -> Any:
        _device.examples = tf.shape(tf.nest.flatten(data)[0])[0]

        def padded(rows: tf.Tensor | None) -> tf.Tensor | None:
            if rows is None:
                return None
            blank = tf.zeros(tf.concat([[1 - tf.minimum(_device.examples, 1)], tf.shape(rows)[1:]], 0), rows.dtype)
            return tf.ensure_shape(tf.concat([rows, blank], 0), (None, *rows.shape[1:]))

        try:
            return step(tf.nest.map_structure(padded, data))
        finally:
            del _device.examples

    return run


def counted(rows: tf.Tensor) -> tf.Tensor:
    """Without the blank example."""
    return rows[: _device.examples] if hasattr(_device, "examples") and rows.shape.rank else rows


def global_sum(value: tf.Tensor) -> tf.Tensor:
    return tf.distribute.get_replica_context().all_reduce("SUM", value)


def global_count(examples: tf.Tensor) -> tf.Tensor:
    """The size of the whole batch, as a float."""
    return global_sum(tf.cast(tf.shape(counted(examples))[0], tf.float32))


def global_mean(per_example: tf.Tensor) -> tf.Tensor:
    """The same value on every device, fit for steering training, as BEGAN's k or a gate does."""
    return global_sum(tf.reduce_sum(tf.stop_gradient(counted(per_example)))) / global_count(per_example)


def global_rows(examples: tf.Tensor) -> tf.Tensor:
    """The place of each of this device's examples in the whole batch."""
    context = tf.distribute.get_replica_context()
    replica, size = context.replica_id_in_sync_group, tf.shape(counted(examples))[0]
    sizes = global_sum(tf.one_hot(replica, context.num_replicas_in_sync) * tf.cast(size, tf.float32))
    first = tf.cast(tf.reduce_sum(sizes[:replica]), tf.int32) * tf.minimum(size, 1)
    return first + tf.range(tf.shape(examples)[0])


def assign(variables: list[tf.Variable], values: list[tf.Tensor]) -> None:
    """Set variables, whatever their aggregation, to values that all devices agree on."""

    def on_all(strategy: tf.distribute.Strategy, values: list[tf.Tensor]) -> None:
        for variable, value in zip(variables, values, strict=True):
            variable.assign(strategy.experimental_local_results(value)[0])

    tf.distribute.get_replica_context().merge_call(on_all, args=(values,))


def gathered(rows: tf.Tensor) -> tf.Tensor:
    """The whole batch's float rows, in order. Gradients flow back to the device that each came from."""
    count = tf.cast(global_count(rows), tf.int32)
    return global_sum(tf.math.unsorted_segment_sum(counted(rows), counted(global_rows(rows)), count))


def overflowing_together(gradients: list[tf.Tensor]) -> list[tf.Tensor]:
    """Not finite on every device if on any. Keras's loss scaling decides by the first device's gradients alone."""
    zero_or_nan = global_sum(tf.add_n([tf.reduce_sum(0 * gradient) for gradient in gradients]))
    return [gradients[0] + zero_or_nan, *gradients[1:]]
