"""Choosing the devices to train on, and keeping a cluster's workers in step. Call these outside a training step."""

import json
import os
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.runtime.precision import fastest_precision

Strategy: TypeAlias = tf.distribute.Strategy
_PRECISIONS = ("float32", "mixed_float16", "mixed_bfloat16")


def choose_strategy() -> Strategy:
    """The cluster in `TF_CONFIG`, or every GPU, or one device. Call it before TensorFlow's first operation."""
    if workers := _workers_in(os.environ.get("TF_CONFIG", "").strip()):
        if workers > 1:
            print(f"Waiting for the {workers} workers in TF_CONFIG", flush=True)
        return tf.distribute.MultiWorkerMirroredStrategy()
    if len(tf.config.get_visible_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def _workers_in(config: str) -> int:
    try:
        settings = json.loads(config or "{}")
        if not settings:
            return 0
        jobs, task = settings["cluster"], settings["task"]
        are_workers = all(job in ("chief", "worker") and isinstance(hosts, list) for job, hosts in jobs.items())
        if are_workers and 0 <= int(task["index"]) < len(jobs[task["type"]]):
            return sum(map(len, jobs.values()))
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    example = {"cluster": {"worker": ["one:2222", "two:2222"]}, "task": {"type": "worker", "index": 0}}
    raise InputError(f"TF_CONFIG must list only workers and a chief, with this task among them: {json.dumps(example)}")


def worker_count(strategy: Strategy) -> int:
    return strategy.num_replicas_in_sync // len(strategy.extended.worker_devices) if strategy.cluster_resolver else 1


def is_chief(strategy: Strategy) -> bool:
    return worker_count(strategy) == 1 or strategy.extended.should_checkpoint


def describe(strategy: Strategy) -> str:
    workers, each = worker_count(strategy), strategy.num_replicas_in_sync // worker_count(strategy)
    devices = f"{each} {'GPU' if tf.config.get_visible_devices('GPU') else 'CPU'}{'s' * (each > 1)}"
    return devices if workers == 1 else f"{workers} workers with {devices} each"


def _summed(strategy: Strategy, values: np.ndarray) -> np.ndarray:
    """Over the workers, every one of which must call this."""
    if worker_count(strategy) == 1:
        return values
    local = len(strategy.extended.worker_devices)
    shares = strategy.experimental_distribute_values_from_function(
        lambda context: tf.constant(values * (context.replica_id_in_sync_group % local == 0))
    )
    return strategy.reduce("SUM", shares, axis=None).numpy()


def chiefs(strategy: Strategy, number: float) -> float:
    """The chief's number. Clocks differ, and a worker that stopped a step early would leave the rest waiting."""
    return float(_summed(strategy, np.array([number * is_chief(strategy)], np.float64))[0])


def on_chief(strategy: Strategy, action: Callable[[], bytes | None]) -> bytes:
    """Run `action` on the chief alone. Every worker gets its result, or fails as it does."""
    if worker_count(strategy) == 1:
        return action() or b""
    failure, result = None, b""
    try:
        result = (is_chief(strategy) and action()) or b""
    except (InputError, OSError) as error:
        failure, result = error, f"on the chief, {error}".encode(errors="replace")
    failed, length = _summed(strategy, np.array([failure is not None, len(result)], np.int64))
    if length:
        words = np.frombuffer(result.ljust(-(-length // 8) * 8, b"\0"), np.int64)
        result = _summed(strategy, words).tobytes()[:length]
    if failed:
        raise failure or InputError(result.decode())
    return result


def check_same(strategy: Strategy, text: str, what: str) -> None:
    differs = on_chief(strategy, text.encode) != text.encode()
    if _summed(strategy, np.array([differs], np.int64))[0]:
        raise InputError(f"the workers differ in their {what}; give each the same")


def shared_precision(strategy: Strategy) -> str:
    """The fastest for this hardware, or float32 if the workers' differ."""
    own = fastest_precision()
    votes = _summed(strategy, np.array([own == each for each in _PRECISIONS], np.int64))
    return own if np.count_nonzero(votes) == 1 else "float32"
