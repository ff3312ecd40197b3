"""`fit`: the schedule of who moves when, running a step on every device, and resuming."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.training import cluster, replicas
from tf_faces.training.callbacks import Budget, Checkpoint, StopOnNaN
from tf_faces.training.compiling import CompiledModel

Logs = dict[str, tf.Tensor]


def _for_each_layout(make: Callable[[], Callable[[Any], Any]]) -> Callable[[Any], Any]:
    """One traced function that met masks both with and without a channel would forget their shapes altogether."""
    functions: dict[frozenset[Any], Callable[[Any], Any]] = {}

    def run(data: Any) -> Any:
        shapes = [list(getattr(each, "shape", [])) for each in tf.nest.flatten(data, expand_composites=True)]
        layout = frozenset((place, len(shape), shape[-1]) for place, shape in enumerate(shapes) if len(shape) > 1)
        if layout not in functions:
            functions[layout] = make()
        return functions[layout](data)

    return run


class LoopingModel(CompiledModel):
    """`periods` has, for each player or term that is not due at every step, the steps from one turn to the next.

    So `{"discriminator": 5}` is five generator updates to one.
    """

    def __init__(self, metric_names: Sequence[str], periods: Mapping[str, int] | None = None, **kwargs: Any) -> None:
        super().__init__(metric_names, **kwargs)
        self.periods = dict(periods or {})
        self.step = self.add_state("step", 0, "int64")
        self._resting: frozenset[str] | None = None
        self._batches_to_replay = 0

    def due(self, player: str) -> bool:
        """Whether a player or a term has its turn. A plain bool: each phase of the schedule is traced on its own."""
        return player not in (self._resting_now() if self._resting is None else self._resting)

    def resting(self, step: int) -> frozenset[str]:
        """The schedule: the names that are not `due` at a step."""
        return frozenset(name for name, period in self.periods.items() if (step + 1) % period)

    def _resting_now(self) -> frozenset[str]:
        return self.resting(int(self.step.numpy()))

    def earlier_stage(self, data: Any) -> "LoopingModel | None":
        """A model that shares networks with this one, and has to train on this data first."""
        return None

    def start_fitting(self, data: Any) -> list[keras.callbacks.Callback]:
        """Called as `fit` starts. Returns the callbacks that go before the user's."""
        return [StopOnNaN()]

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: int | str = "auto",
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool = True,
        class_weight: Any = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: int = 1,
    ) -> keras.callbacks.History:
        """Keras's `fit`. It resumes from a `Checkpoint` callback, and raises `DivergedError` on a NaN loss."""
        if not self.compiled:
            raise InputError("call `compile()` before `fit`")
        callbacks = [*self.start_fitting(x), *keras.tree.flatten(callbacks or ())]
        stream, replayed = getattr(x, "stream", None), 0
        if stream:
            cluster.check_same(self.distribute_strategy, f"{stream.fingerprint} {stream.seed}", "data or its seed")
            steps_per_epoch = steps_per_epoch or stream.steps_per_epoch
        for callback in callbacks:  # Restore first, since the data must start where the model stopped.
            if isinstance(callback, Checkpoint) and callback.restore(self, stream.fingerprint if stream else ""):
                initial_epoch, replayed = callback.epoch, callback.batch
                if verbose:
                    print(f"Resuming from {callback.file}, with {callback.epoch} of {epochs} epochs done")
            elif isinstance(callback, keras.callbacks.BackupAndRestore):
                callback.set_model(self)
                callback.on_train_begin()
        if stage := self.earlier_stage(x):
            stage._pretrain(x, y, batch_size, epochs, steps_per_epoch, verbose)
        if stream:
            x = stream.on_devices(self.distribute_strategy, int(self.step.numpy()) - replayed)
        # Keras warns that it cannot shuffle a dataset.
        shuffle = shuffle and not isinstance(x, tf.data.Dataset | tf.distribute.DistributedDataset)
        self._batches_to_replay = replayed
        return super().fit(
            x, y, batch_size, epochs, verbose, callbacks, validation_split, validation_data, shuffle, class_weight,
            sample_weight, initial_epoch, steps_per_epoch, validation_steps, validation_batch_size, validation_freq,
        )  # fmt: skip

    def _pretrain(self, x: Any, y: Any, batch_size: int | None, epochs: int, steps: int | None, verbose: Any) -> None:
        """For as long as the later stage will train, up to this one's recipe's steps."""
        if verbose:
            print(f"First training {type(self).__name__}")
        self.compile()
        recipe = self.recipes[self.recipe]
        budget = Budget(self.learning_rates, min(recipe.steps, epochs * (steps or recipe.steps)), anneal=recipe.anneal)
        self.fit(x, y, batch_size, epochs, steps_per_epoch=steps, callbacks=[budget], verbose=verbose)

    def make_train_function(self, force: bool = False) -> None:
        if self.train_function is not None and not force:
            return

        @cache
        def phase(resting: frozenset[str]) -> Callable[[Any], Logs]:
            return self._distributed(self.train_step, resting, advance=True)

        def run(data: Any) -> Logs:
            if self._batches_to_replay:  # These were trained on before the checkpoint.
                self._batches_to_replay -= 1
                return {}
            return phase(self._resting_now())(data)

        self.train_function = self._over_batches(run)

    def make_test_function(self, force: bool = False) -> None:
        if self.test_function is None or force:
            self.test_function = self._over_batches(self._distributed(self.test_step, frozenset(), advance=False))

    def make_predict_function(self, force: bool = False) -> None:
        def keras_own() -> Callable[[Any], Any]:
            ours = self.predict_function
            super(LoopingModel, self).make_predict_function(force=True)
            made, self.predict_function = self.predict_function, ours
            return made

        if self.predict_function is None or force:
            self.predict_function = _for_each_layout(keras_own)

    def _distributed(
        self, step: Callable[[Any], Logs], resting: frozenset[str], advance: bool
    ) -> Callable[[Any], Logs]:
        for name in self.loss_networks:  # Outside the graph.
            self.loss_network(name)
        if self.distribute_strategy.num_replicas_in_sync > 1:
            step = replicas.never_empty(step)

        def run(data: Any) -> Logs:
            self._resting = resting
            try:
                logs = self.distribute_strategy.run(step, args=(data,))
            finally:
                self._resting = None
            if advance:
                self.step.value.assign_add(1)
            # Read outside the replicas, a metric holds the mean over all of them.
            first = self.distribute_strategy.experimental_local_results(logs)[0]
            metrics, names = self.logbook.metrics, [*logs, *self.logbook.compiled]
            return {name: metrics[name].result() if name in metrics else first[name] for name in names}

        if self.run_eagerly:
            return run
        return _for_each_layout(lambda: tf.function(run, autograph=False, reduce_retracing=True))

    def _over_batches(self, run: Callable[[Any], Logs]) -> Callable[[Iterator[Any]], Logs]:
        def function(batches: Iterator[Any]) -> Logs:
            logs = run(next(batches))
            for data in islice(batches, self.steps_per_execution - 1):
                logs |= run(data)
            self.logbook.reported.update(logs)
            return logs

        return function
