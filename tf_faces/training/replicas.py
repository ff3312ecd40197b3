"""Quantities of the whole batch, however it is spread over devices. Call these inside a step."""

import tensorflow as tf


def global_sum(value: tf.Tensor) -> tf.Tensor:
    return tf.distribute.get_replica_context().all_reduce("SUM", value)


def global_count(examples: tf.Tensor) -> tf.Tensor:
    """The size of the whole batch, as a float."""
    return global_sum(tf.cast(tf.shape(examples)[0], tf.float32))


def global_mean(per_example: tf.Tensor) -> tf.Tensor:
    """The same value on every device, fit for steering training, as BEGAN's k or a gate does."""
    return global_sum(tf.reduce_sum(tf.stop_gradient(per_example))) / global_count(per_example)


def global_rows(examples: tf.Tensor) -> tf.Tensor:
    """The place of each of this device's examples in the whole batch."""
    context = tf.distribute.get_replica_context()
    replica, size = context.replica_id_in_sync_group, tf.shape(examples)[0]
    sizes = global_sum(tf.one_hot(replica, context.num_replicas_in_sync) * tf.cast(size, tf.float32))
    return tf.cast(tf.reduce_sum(sizes[:replica]), tf.int32) + tf.range(size)


def assign(variables: list[tf.Variable], values: list[tf.Tensor]) -> None:
    """Set variables, whatever their aggregation, to values that all devices agree on."""

    def on_all(strategy: tf.distribute.Strategy, values: list[tf.Tensor]) -> None:
        for variable, value in zip(variables, values, strict=True):
            variable.assign(strategy.experimental_local_results(value)[0])

    tf.distribute.get_replica_context().merge_call(on_all, args=(values,))
