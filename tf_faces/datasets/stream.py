"""Batches whose order and randomness depend only on the seed, the epoch and the example."""

import atexit
import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from tf_faces.datasets.cache import WIDE
from tf_faces.errors import InputError

MakeExample = Callable[[dict[str, tf.Tensor], tf.Tensor], Any]


_FIRST_USERS_BRANCH = 1000
_QUIET_SECONDS = 0.3
_busy_until = 0.0


def call_python(function: Callable[..., Any], inputs: Sequence[Any], specs: Sequence[tf.TensorSpec]) -> list[tf.Tensor]:
    """For the part of a pipeline that NumPy and OpenCV do faster than a graph would."""

    def call(*arrays: np.ndarray) -> Any:
        global _busy_until
        _busy_until = time.monotonic() + _QUIET_SECONDS
        return function(*arrays)

    values = tf.nest.flatten(tf.numpy_function(call, inputs, [spec.dtype for spec in specs], stateful=False))
    return [tf.ensure_shape(value, spec.shape) for value, spec in zip(values, specs, strict=True)]


def in_python(make: Callable[[int, list[int]], Mapping[str, Any]], specs: Mapping[str, tf.TensorSpec]) -> MakeExample:
    """For a table of `row` numbers, whose whole examples are made in Python."""

    def values(row: np.ndarray, seed: np.ndarray) -> list[Any]:
        made = make(int(row), seed.astype(np.uint64).tolist())
        return [made[name] for name in specs]

    return lambda row, seed: dict(zip(specs, call_python(values, [row["row"], seed], [*specs.values()]), strict=True))


@atexit.register
def _let_prefetching_finish() -> None:
    """An iterator that is still calling Python when the interpreter shuts down waits for ever."""
    while (left := _busy_until - time.monotonic()) > 0:
        time.sleep(left)


def read_crop(file: tf.Tensor, side: int = WIDE) -> tf.Tensor:
    pixels = tf.io.decode_jpeg(tf.io.read_file(file), channels=3, dct_method="INTEGER_ACCURATE")
    return tf.ensure_shape(pixels, (side, side, 3))


def branch(seed: tf.Tensor, number: int) -> tf.Tensor:
    """An independent seed for each `number`. Cheaper than `stateless_split`, which matters once per example."""
    return seed + tf.constant([0, number << 40], tf.int64)


@dataclass(frozen=True)
class Stream:
    """`make(row, seed)` turns one row of `table` into one example.

    A training dataset carries its stream as `dataset.stream`, from which `fit` can start at any step. With
    `weights`, an epoch keeps its length but holds each row in proportion to its weight.
    """

    table: dict[str, tf.Tensor]
    make: MakeExample
    batch_size: int
    seed: int
    fingerprint: str
    weights: np.ndarray | None = None
    texts: Sequence[str] = ()  # Whose words a model must learn before it can train on this.
    transforms: tuple[Callable[..., Any], ...] = ()  # What the user has mapped over its batches.

    def __post_init__(self) -> None:
        if self.batch_size < 1:
            raise InputError(f"the batch size must be at least 1, got {self.batch_size}")

    @property
    def size(self) -> int:
        return len(next(iter(self.table.values())))

    @property
    def _full_batch(self) -> int:
        return min(self.batch_size, self.size)

    @property
    def steps_per_epoch(self) -> int:
        return self.size // self._full_batch

    def dataset(self, training: bool) -> tf.data.Dataset:
        return self.shuffled() if training else self.in_order()

    def in_order(self) -> tf.data.Dataset:
        """Every example once, with the same randomness on each pass."""
        places = tf.data.Dataset.range(self.size).map(lambda row: (row, tf.constant(0, tf.int64)))
        dataset = self._batches(places, False)
        dataset.map = partial(self._mapped, False)
        return dataset

    def shuffled(self) -> tf.data.Dataset:
        """One epoch of full batches, with a new order and new randomness on each pass."""
        epochs = tf.data.Dataset.random(self.seed + 1, rerandomize_each_iteration=True).take(1)
        dataset = self._batches(epochs.flat_map(self._epoch), True)
        dataset = dataset.apply(tf.data.experimental.assert_cardinality(self.steps_per_epoch))
        dataset.stream, dataset.map = self, partial(self._mapped, True)
        dataset.prefetch = lambda *_, **__: self.shuffled()  # It does so already.
        return dataset

    def _mapped(self, training: bool, map_func: Callable[..., Any], *_: Any, **__: Any) -> tf.data.Dataset:
        """`Dataset.map`, as a part of the stream, so that `fit` can still start at any step."""
        return replace(self, transforms=(*self.transforms, map_func)).dataset(training)

    def from_step(self, step: int, share: slice | None = None) -> tf.data.Dataset:
        """Epoch after epoch without end, starting at batch number `step`. Only that `share` of each batch is made."""
        epoch, batch = divmod(step, self.steps_per_epoch)
        places = tf.data.Dataset.counter(epoch).flat_map(self._epoch).skip(batch * self._full_batch)
        if share is None:
            return self._batches(places, True)
        places = places.batch(self._full_batch).map(lambda rows, epochs: (rows[share], epochs[share])).unbatch()
        return replace(self, batch_size=share.stop - share.start)._batches(places, True)

    def on_devices(self, strategy: tf.distribute.Strategy, step: int) -> Any:
        """`from_step`, with each batch dealt out in order, and each worker reading its own devices' examples alone."""
        devices = strategy.num_replicas_in_sync
        if devices == 1:
            return self.from_step(step)
        if self._full_batch < devices:
            raise InputError(f"batches of {self._full_batch} cannot be shared by {devices} devices; make them larger")
        bounds = [self._full_batch * device // devices for device in range(devices + 1)]

        def shard(context: tf.distribute.InputContext) -> tf.data.Dataset:
            local = devices // context.num_input_pipelines
            own = bounds[context.input_pipeline_id * local :][: local + 1]
            batches = self.from_step(step, slice(own[0], own[-1])).rebatch(np.diff(own))
            # Or the workers would confer before each step on whether any has run out.
            return batches.apply(tf.data.experimental.assert_cardinality(tf.data.INFINITE_CARDINALITY))

        return strategy.distribute_datasets_from_function(shard)

    def _key(self, epoch: tf.Tensor, row: tf.Tensor | int) -> tf.Tensor:
        return tf.stack([(self.seed << 32) + epoch, row])

    def _epoch(self, epoch: tf.Tensor) -> tf.data.Dataset:
        order = tf.argsort(tf.random.stateless_uniform([self.size], self._key(epoch, -1)), stable=True)
        if self.weights is not None:  # Evenly spaced draws, so that no row is off its share by a whole copy.
            offset = tf.random.stateless_uniform([], self._key(epoch, -2), dtype=tf.float64)
            ends = np.cumsum(self.weights, dtype=np.float64)
            order = tf.searchsorted(ends[:-1] * self.size / ends[-1], tf.cast(order, tf.float64) + offset)
        rows = tf.cast(order[: self.steps_per_epoch * self._full_batch], tf.int64)
        return tf.data.Dataset.from_tensor_slices(rows).map(lambda row: (row, epoch))

    def _batches(self, places: tf.data.Dataset, full: bool) -> tf.data.Dataset:
        @tf.autograph.experimental.do_not_convert
        def example(row: tf.Tensor, epoch: tf.Tensor) -> Any:
            key = self._key(epoch, row)
            return self.make({name: tf.gather(column, row) for name, column in self.table.items()}, key), key

        def transformed(batch: Any, keys: tf.Tensor) -> Any:
            for number, transform in enumerate(self.transforms):
                takes_seed = "seed" in inspect.signature(transform).parameters
                seed = {"seed": branch(keys[0], _FIRST_USERS_BRANCH + number)} if takes_seed else {}
                batch = transform(*batch, **seed) if type(batch) is tuple else transform(batch, **seed)
                batch = tuple(batch) if isinstance(batch, list) else batch
            return batch

        options = tf.data.Options()
        options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
        examples = places.map(example, num_parallel_calls=tf.data.AUTOTUNE, deterministic=True)
        return examples.batch(self._full_batch, drop_remainder=full).map(transformed).prefetch(2).with_options(options)
