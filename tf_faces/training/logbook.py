"""The running means that a model reports. They are in no saved file: reading one takes every worker."""

from collections.abc import Iterable
from typing import Any

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.training import replicas


class Logbook:
    """The model's own means, and the metrics that `compile` was given, which win if a name is in both."""

    def __init__(self, names: Iterable[str]) -> None:
        self.means = {name: keras.metrics.Mean(name) for name in names}
        self.compiled: dict[str, keras.Metric] = {}
        self.reported: set[str] = set()

    @property
    def metrics(self) -> dict[str, keras.Metric]:
        return self.means | self.compiled

    def compile(self, metrics: Any) -> None:
        self.compiled = {metric.name: metric for metric in map(_metric, keras.tree.flatten(metrics or ()))}

    def add(self, per_example: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        for name, values in per_example.items():
            self.means[name].update_state(replicas.counted(values))
        return {name: self.means[name].result() for name in per_example}

    def compare(self, truth: tf.Tensor, result: tf.Tensor) -> None:
        for metric in self.compiled.values():
            metric.update_state(replicas.counted(truth), replicas.counted(tf.clip_by_value(result, 0, 1)))


def _metric(given: Any) -> keras.Metric:
    try:
        metric = keras.metrics.get(given)
    except ValueError as error:
        raise InputError(f"metrics: {given!r} is not a Keras metric, its name, or a function") from error
    if not isinstance(metric, keras.Metric):
        metric = keras.metrics.MeanMetricWrapper(metric, name=getattr(metric, "__name__", None))
    if isinstance(given, str):
        metric.name = given
    return metric
