"""`compile`: an optimizer for each player, and any loss and metrics of the user's."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.serving.servable import ServableModel
from tf_faces.training.logbook import Logbook
from tf_faces.training.losses import example_mean

FINE_TUNING_RATE = 0.1


class CompiledModel(ServableModel):
    """`metric_names` are what the steps report, besides `loss` and each term of it."""

    def __init__(self, metric_names: Sequence[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        terms = (f"{term}_loss" for term in (*self.term_weights, "compiled"))
        self.logbook = Logbook(["loss", *terms, *metric_names])
        self.jit_compile = False  # On a GPU, Keras would have XLA compile `predict` anew for each shape of batch.
        self.loss, self.loss_weight = None, 1.0

    def compile(
        self,
        optimizer: Any = None,
        loss: Any = None,
        loss_weights: float | None = None,
        metrics: Any = None,
        weighted_metrics: Any = None,
        run_eagerly: bool = False,
        steps_per_execution: int = 1,
        jit_compile: bool | str = "auto",
    ) -> None:
        """Keras's `compile`.

        Args:
            optimizer: For each player: the recipe's, a copy of the one given, or its entry in a dictionary.
            loss, loss_weights: A loss between the real picture and the generator's, and its weight. It is added to the
                paper's terms, and logged as `compiled_loss`.
            metrics, weighted_metrics: Between the same two pictures. There are no sample weights.
        """
        if jit_compile is True:
            raise InputError("these steps cannot be compiled by XLA; leave out jit_compile")
        if isinstance(loss, list | tuple | dict) or isinstance(loss_weights, list | tuple | dict):
            raise InputError("there is one result, so give one loss and one weight; for more, see extra_terms")
        if not isinstance(optimizer, Mapping):
            first, *others = self.players
            twins = {name: optimizer and keras.optimizers.serialize(keras.optimizers.get(optimizer)) for name in others}
            optimizer = {first: optimizer} | twins
        if unknown := optimizer.keys() - self.players.keys():
            raise InputError(f"no player named {min(unknown)!r}; this model has {', '.join(self.players)}")
        with self.distribute_strategy.scope():
            optimizers = {name: self._optimizer_for(name, optimizer.get(name)) for name in self.players}
            # Keras's own callbacks know one optimizer: let it be the first player's.
            main = next(iter(optimizers.values()))
            super().compile(main, run_eagerly=run_eagerly, steps_per_execution=steps_per_execution, jit_compile=False)
            self.logbook.compile([metrics or (), weighted_metrics or ()])
        self.optimizers = optimizers
        self.loss, self.loss_weight = keras.losses.get(loss), 1.0 if loss_weights is None else float(loss_weights)

    def _optimizer_for(self, player: str, given: Any) -> keras.Optimizer:
        recipe = self.recipes[self.recipe]
        optimizer = keras.optimizers.get(given) if given else recipe.optimizer(player, self.compute_dtype)
        if self.fine_tuning and not given:
            optimizer.learning_rate = optimizer.learning_rate * FINE_TUNING_RATE
        if self.compute_dtype == "float16" and not isinstance(optimizer, keras.optimizers.LossScaleOptimizer):
            optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
        if not optimizer.built:  # Built now, or a saved file's optimizer state would have nowhere to load into.
            optimizer.build(self.players[player].trainable_weights)
        return optimizer

    @property
    def learning_rates(self) -> dict[str, float]:
        return {player: float(optimizer.learning_rate.numpy()) for player, optimizer in self.optimizers.items()}

    def weighted_compiled_loss(self, truth: tf.Tensor, result: tf.Tensor) -> tf.Tensor:
        """For each example."""
        loss: Any = self.loss
        values = (loss.call if isinstance(loss, keras.Loss) else loss)(truth, result)
        return self.loss_weight * example_mean(values) * tf.ones(tf.shape(truth)[:1])

    def get_compile_config(self) -> dict[str, Any]:
        if not self.compiled:
            return {}
        given = {"optimizer": dict(self.optimizers), "loss": self.loss, "metrics": [*self.logbook.compiled.values()]}
        numbers = {"loss_weights": self.loss_weight, "steps_per_execution": self.steps_per_execution}
        return keras.saving.serialize_keras_object(given) | numbers

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile(**keras.saving.deserialize_keras_object(config))

    @property
    def metrics(self) -> list[keras.Metric]:
        return list(self.logbook.metrics.values())

    @property
    def metrics_names(self) -> list[str]:
        """Those of the last `fit` or `evaluate`, which depend on the labels in the data."""
        return [name for name in self.logbook.metrics if name in self.logbook.reported]

    def reset_metrics(self) -> None:
        super().reset_metrics()
        self.logbook.reported.clear()

    def epoch_logs(self, last_logs: Mapping[str, Any]) -> dict[str, float]:
        # An epoch's last step may not be one at which every player moved, so its logs may lack some names.
        reported = {name: self.logbook.metrics[name].result() for name in self.metrics_names}
        return {name: float(value) for name, value in {**last_logs, **reported}.items()}
