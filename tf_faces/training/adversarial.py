"""The base class that owns the mechanics of adversarial training."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import keras
import tensorflow as tf

from tf_faces import metrics as measures
from tf_faces import presets
from tf_faces.errors import InputError
from tf_faces.files import PathLike
from tf_faces.inference import TRACING, traced
from tf_faces.layers import Tensors
from tf_faces.precision import computing_in, set_precision
from tf_faces.training import cluster, export, replicas
from tf_faces.training.callbacks import Budget, Checkpoint, StopOnNaN

Logs = dict[str, tf.Tensor]
FINE_TUNING_RATE = 0.1
DISCRIMINATOR_WARM_UP_STEPS = 200


@dataclass(frozen=True)
class Recipe:
    """How to build and train one size of a model.

    `arguments` makes the constructor's arguments; one that is a `partial` is called unless it is overridden.
    `optimizer` makes a player's optimizer from its name and the model's compute dtype.
    The rest are the defaults of `tf-faces train`.
    """

    arguments: Callable[[], dict[str, Any]]
    optimizer: Callable[[str, str], keras.Optimizer]
    batch_size: int
    steps: int
    anneal: bool = False
    data_options: Mapping[str, Any] = field(default_factory=dict)


class Update(NamedTuple):
    """One player's gradients, ready to apply."""

    player: str
    gradients: list[tf.Tensor]


class _RunningMean(keras.metrics.Mean):
    """Left out of saved files. Reading one takes every worker, so the chief could not save alone."""

    def save_own_variables(self, store: Any) -> None:
        pass

    def load_own_variables(self, store: Any) -> None:
        pass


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


class AdversarialModel(keras.Model):
    """Networks that train against each other, each player with its own optimizer.

    A subclass defines `players`, `call`, `unpacked`, `loss_terms`, and a `train_step` that follows its paper, using
    `due`, `gradients`, `apply` and `report`. Losses stay one value per example until they are handed over, so that any
    number of devices reaches the same weights.

    Args:
        metric_names: Everything that the steps `report`.
        periods: For each player that does not move at every step, the steps from one move to the next.
            `{"discriminator": 5}` is five generator updates to one.
        recipe: The name of the recipe whose optimizers `compile()` takes.
        fine_tuning: Start those optimizers at a tenth of their rate, which trained weights survive.
        seed: Keys `random_uniform`.
        term_weights: Each term's weight in the generator's loss, which the constructor takes as `{term}_weight`.
    """

    recipes: ClassVar[Mapping[str, Recipe]] = {}
    preset_names: ClassVar[Sequence[str]] = ()
    # What a preset holds: some of `given_networks`, the options that those depend on, and state from `add_state`.
    preset_networks: ClassVar[Sequence[str]] = ()
    preset_options: ClassVar[Sequence[str]] = ()
    preset_state: ClassVar[Sequence[str]] = ()
    options: ClassVar[Sequence[str]] = ()  # The constructor's other arguments, each kept under its own name.
    serving_inputs: ClassVar[Sequence[tf.TensorSpec]] = ()
    truth: ClassVar[str] = "face"  # The entry of a batch that the result is scored against.
    serving_output: ClassVar[str] = "result"
    train_function: Callable[..., Logs] | None
    test_function: Callable[..., Logs] | None
    predict_function: Any

    def __init__(
        self,
        metric_names: Sequence[str],
        periods: Mapping[str, int] | None = None,
        recipe: str = "paper",
        fine_tuning: bool = False,
        seed: int = 0,
        term_weights: Mapping[str, float] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(autocast=False, **kwargs)  # Each network decides when its input is rounded to 16 bits.
        if term_weights and not any(term_weights.values()):
            raise InputError("every term of the loss has a weight of 0; give one a weight")
        self.term_weights = dict(term_weights or {})
        self.periods = dict(periods or {})
        self.recipe = recipe
        self.fine_tuning = fine_tuning
        self.seed = seed
        self.step = self.add_state("step", 0, "int64")
        self.trackers = {name: _RunningMean(name) for name in metric_names}
        self._resting: frozenset[str] | None = None
        self._reported: frozenset[str] = frozenset()
        self._batches_to_replay = 0
        self._loss_networks: dict[tuple[str, str], Callable[..., Any]] = {}
        self._traced: dict[str, Callable[..., Any]] = {}
        self.jit_compile = False  # On a GPU, Keras would have XLA compile `predict` anew for each shape of batch.
        self.built = True

    @property
    def players(self) -> dict[str, keras.Layer]:
        """The networks that train, by name. The first is the one that makes the results."""
        raise NotImplementedError

    def given_networks(self) -> dict[str, keras.Layer | None]:
        """The networks that the constructor takes. No property, since Keras would store the weights under its name."""
        return {}

    @property
    def loss_networks(self) -> dict[str, Callable[[], keras.Model]]:
        """How to build each frozen network that a loss needs. No file of this model holds a copy of one."""
        return {}

    @property
    def served_networks(self) -> list[keras.Layer]:
        """What inference needs."""
        return [next(iter(self.players.values()))]

    def earlier_stage(self, data: Any) -> "AdversarialModel | None":
        """A model that shares networks with this one, and has to train on this data first."""
        return None

    def prepared(self, *inputs: tf.Tensor) -> Any:
        """From `serving_inputs`, whose pictures are of any size, to what `call` takes."""
        raise NotImplementedError

    def unpacked(self, data: Any) -> Tensors:
        """A batch as one dictionary, checked, with its pictures as floats."""
        raise NotImplementedError

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        """For each example of what is `unpacked`: `loss`, its terms and the other players' losses. Also the result."""
        raise NotImplementedError

    def scores(self, truth: tf.Tensor, result: tf.Tensor) -> Tensors:
        return measures.rgb_scores(truth, result)

    def test_step(self, data: Any) -> Logs:
        batch = self.unpacked(data)
        terms, result = self.loss_terms(batch)
        return self.report(**terms, **self.scores(batch[self.truth], result))

    def preview(self, data: Any) -> dict[str, tf.Tensor]:
        """Named batches of pictures, of range 0–1, that show how training goes."""
        raise NotImplementedError

    @property
    def metrics(self) -> list[keras.Metric]:
        return list(self.trackers.values())

    @property
    def metrics_names(self) -> list[str]:
        """Those of the last `fit` or `evaluate`, which depend on the labels in the data."""
        return [name for name in self.trackers if name in self._reported]

    def reset_metrics(self) -> None:
        super().reset_metrics()
        self._reported = frozenset()

    def add_state(self, name: str, value: float, dtype: str = "float32") -> keras.Variable:
        """A saved scalar that no optimizer moves. Assign it only values that all devices agree on."""
        return self.add_weight(
            shape=(),
            initializer=keras.initializers.Constant(value),
            dtype=dtype,
            trainable=False,
            autocast=False,
            aggregation="only_first_replica",
            name=name,
        )

    # Building and saving

    @classmethod
    def from_recipe(cls, name: str, **overrides: Any) -> Self:
        """An untrained model. `overrides` replace the recipe's arguments to the constructor."""
        if name not in cls.recipes:
            raise InputError(f"no recipe named {name!r}; choose from {', '.join(cls.recipes)}")
        arguments: dict[str, Any] = {**cls.recipes[name].arguments(), "recipe": name, **overrides}
        return cls(**{name: value() if isinstance(value, partial) else value for name, value in arguments.items()})

    @classmethod
    def from_preset(cls, name: str | None = None, **overrides: Any) -> Self:
        """A shipped, trained model. Its discriminator, if it has one, is new."""
        name = name or cls.preset_names[0]
        if name not in cls.preset_names:
            raise InputError(f"no preset named {name!r}; choose from {', '.join(cls.preset_names)}")
        networks, settings = presets.load(name)
        if trained := networks.keys() & overrides.keys():
            raise InputError(f"the preset {name!r} brings its own {min(trained)}; use from_recipe to change a network")
        arguments = networks | settings["arguments"] | {"fine_tuning": True} | overrides
        model = cls.from_recipe(settings["recipe"], **arguments)
        for state, value in settings["state"].items():
            getattr(model, state).assign(value)
        return model

    def save_preset(self, file: Path) -> None:
        """Write what `from_preset` reads."""
        networks = {name: each for name, each in self.given_networks().items() if each and name in self.preset_networks}
        arguments = {name: getattr(self, name) for name in self.preset_options}
        state = {name: float(getattr(self, name).numpy()) for name in self.preset_state}
        presets.save(file, networks, recipe=self.recipe, arguments=arguments, state=state)

    def get_config(self) -> dict[str, Any]:
        config = {name: getattr(self, name) for name in ("name", "recipe", "fine_tuning", "seed")}
        config |= {f"{term}_weight": weight for term, weight in self.term_weights.items()}
        own = self.given_networks() | {name: getattr(self, name) for name in self.options}
        return config | {"dtype": self.dtype_policy.name} | keras.saving.serialize_keras_object(own)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**keras.saving.deserialize_keras_object(config))

    def set_precision(self, policy: str) -> None:
        """Compute in "float32", "mixed_bfloat16" or "mixed_float16" from now on. Compile afterwards."""
        set_precision(self, policy)
        self.train_function = self.test_function = self.predict_function = None

    def traced(
        self, function: Callable[..., Any], *specs: tf.TensorSpec, policy: str = "float32", fixed: bool = False
    ) -> Callable[..., Any]:
        """`function(self, *tensors)` for `inference`, traced once at that precision, whatever the model's own.

        If `fixed` at that time, it is faster, but blind to any later change of the weights.
        """
        with TRACING:
            if function.__qualname__ not in self._traced:
                weights = [weight for network in self.served_networks for weight in network.weights if fixed]
                with computing_in(self, policy):
                    self._traced[function.__qualname__] = traced(partial(function, self), *specs, fixed=weights)
            return self._traced[function.__qualname__]

    def export(self, filepath: PathLike, verbose: bool = False) -> None:
        """Write a SavedModel for TF Serving, with the `served_networks` alone, in float32."""
        with computing_in(self, "float32"):
            export.write(self, Path(filepath), verbose)

    def compile(self, optimizer: Any = None, run_eagerly: bool = False, steps_per_execution: int = 1) -> None:
        """Give each player an optimizer: the recipe's, a copy of the one given, or its entry in a dictionary."""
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
        self.optimizers = optimizers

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

    def get_compile_config(self) -> dict[str, Any]:
        if not self.compiled:
            return {}
        optimizers = keras.saving.serialize_keras_object(dict(self.optimizers))
        return {"optimizer": optimizers, "steps_per_execution": self.steps_per_execution}

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile(**keras.saving.deserialize_keras_object(config))

    # For use inside a step

    def due(self, player: str) -> bool:
        """Whether a player moves at this step. A plain bool: each phase of the schedule is traced on its own."""
        return player not in (self._resting_now() if self._resting is None else self._resting)

    def resting(self, step: int) -> frozenset[str]:
        """The schedule: the names that are not `due` at a step."""
        return frozenset(name for name, period in self.periods.items() if (step + 1) % period)

    def _resting_now(self) -> frozenset[str]:
        return self.resting(int(self.step.numpy()))

    def loss_network(self, name: str) -> Callable[..., Any]:
        """One of `loss_networks`, built on first use, so that inference never needs its weights."""
        key = name, self.dtype_policy.name
        if key not in self._loss_networks:
            with self.distribute_strategy.scope():
                network = self.loss_networks[name]()
            set_precision(network, self.dtype_policy.name)
            self._loss_networks[key] = network.__call__  # Keras would track the network itself.
        return self._loss_networks[key]

    def adversary_ready(self) -> tf.Tensor:
        """A factor for the generator's adversarial term: 0 while a new discriminator catches up in fine-tuning."""
        return tf.cast(self.step.value >= (DISCRIMINATOR_WARM_UP_STEPS if self.fine_tuning else 0), tf.float32)

    def gradients(self, player: str, tape: tf.GradientTape, losses: tf.Tensor) -> Update:
        """The gradients of the whole batch's mean loss, from this device's loss per example."""
        weight = self.optimizers[player].scale_loss(1 / replicas.global_count(losses))
        variables = [variable.value for variable in self.players[player].trainable_weights]
        shares = weight * tf.sequence_mask(tf.size(replicas.counted(losses)), tf.size(losses), tf.float32)
        gradients = tape.gradient(losses, variables, shares, tf.UnconnectedGradients.ZERO)
        gradients = list(map(tf.convert_to_tensor, gradients))  # An embedding's is sparse.
        if isinstance(self.optimizers[player], keras.optimizers.LossScaleOptimizer):
            gradients = replicas.overflowing_together(gradients)
        return Update(player, gradients)

    def apply(self, update: Update, when: tf.Tensor | None = None) -> None:
        """Move a player. If `when` is false, the player and its optimizer stay as they were."""
        optimizer, variables = self.optimizers[update.player], self.players[update.player].trainable_weights
        state = [] if when is None else [*variables, *optimizer.variables]
        before = [tf.identity(variable.value) for variable in state]
        optimizer.apply(update.gradients, variables)
        if state:  # tf.cond cannot hold an update under MirroredStrategy, so undo it instead.
            kept = [tf.where(when, variable.value, old) for variable, old in zip(state, before, strict=True)]
            replicas.assign([variable.value for variable in state], kept)

    def random_uniform(self, examples: tf.Tensor, shape: Sequence[int] = (), draw: int = 0) -> tf.Tensor:
        """Values in [0, 1) of `shape` for each example, keyed by the seed, the step, the example and `draw`."""
        count = tf.cast(replicas.global_count(examples), tf.int32)
        values = tf.random.stateless_uniform([count, *shape], tf.stack([(self.seed << 16) + draw, self.step.value]))
        return tf.gather(values, replicas.global_rows(examples))

    def report(self, **per_example: tf.Tensor) -> Logs:
        """Add values to the running means, and return those."""
        for name, values in per_example.items():
            self.trackers[name].update_state(replicas.counted(values))
        return {name: self.trackers[name].result() for name in per_example}

    # The loop

    def fit(
        self, x: Any = None, y: Any = None, batch_size: int | None = None, epochs: int = 1, **kwargs: Any
    ) -> keras.callbacks.History:
        """Keras's `fit`. It resumes from a `Checkpoint` callback, and raises `DivergedError` on a NaN loss."""
        self._assert_compile_called("fit")
        callbacks = kwargs["callbacks"] = [StopOnNaN(), *keras.tree.flatten(kwargs.get("callbacks") or ())]
        stream, replayed = getattr(x, "stream", None), 0
        if stream:
            cluster.check_same(self.distribute_strategy, f"{stream.fingerprint} {stream.seed}", "data or its seed")
        for callback in callbacks:  # Restore first, since the data must start where the model stopped.
            if isinstance(callback, Checkpoint) and callback.restore(self, stream.fingerprint if stream else ""):
                kwargs["initial_epoch"], replayed = callback.epoch, callback.batch
                if kwargs.get("verbose") != 0:
                    print(f"Resuming from {callback.file}, with {callback.epoch} of {epochs} epochs done")
            elif isinstance(callback, keras.callbacks.BackupAndRestore):
                callback.set_model(self)
                callback.on_train_begin()
        if stream:
            kwargs["steps_per_epoch"] = kwargs.get("steps_per_epoch") or stream.steps_per_epoch
        if stage := self.earlier_stage(x):
            stage._pretrain(x, y, batch_size, epochs, kwargs.get("steps_per_epoch"), kwargs.get("verbose", "auto"))
        if stream:
            x = stream.on_devices(self.distribute_strategy, int(self.step.numpy()) - replayed)
        if isinstance(x, tf.data.Dataset | tf.distribute.DistributedDataset):
            kwargs.setdefault("shuffle", False)  # Keras warns that it cannot shuffle one.
        self._batches_to_replay = replayed
        return super().fit(x, y, batch_size, epochs, **kwargs)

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
            super(AdversarialModel, self).make_predict_function(force=True)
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
            # Read outside the replicas, a tracker holds the mean over all of them.
            first = self.distribute_strategy.experimental_local_results(logs)[0]
            return {name: self.trackers[name].result() if name in self.trackers else first[name] for name in logs}

        if self.run_eagerly:
            return run
        return _for_each_layout(lambda: tf.function(run, autograph=False, reduce_retracing=True))

    def _over_batches(self, run: Callable[[Any], Logs]) -> Callable[[Iterator[Any]], Logs]:
        def function(batches: Iterator[Any]) -> Logs:
            logs = run(next(batches))
            for data in islice(batches, self.steps_per_execution - 1):
                logs |= run(data)
            self._reported = self._reported.union(logs)
            return logs

        return function

    def _get_metrics_result_or_logs(self, logs: Logs) -> dict[str, float]:
        # An epoch's last step may not be one at which every player moved, so its logs may lack some names.
        reported = {name: self.trackers[name].result() for name in self.metrics_names}
        return {name: float(value) for name, value in (logs | reported).items()}

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        """All is built already, and Keras's own build fails on a multi-worker batch."""
