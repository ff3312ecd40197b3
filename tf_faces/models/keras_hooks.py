"""Every use of Keras's private methods. `tests/models/test_keras_hooks.py` fails if one of them changes."""

from collections.abc import Callable, Mapping
from typing import Any

import keras


class HookedModel(keras.Model):
    """Overrides two steps of `fit` and `evaluate`."""

    def epoch_logs(self, last_logs: Mapping[str, Any]) -> dict[str, float]:
        """What an epoch reports, given what its last step did."""
        raise NotImplementedError

    def _get_metrics_result_or_logs(self, logs: Mapping[str, Any]) -> dict[str, float]:
        return self.epoch_logs(logs)

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        """All is built already, and Keras's own build fails on a multi-worker batch."""


def sharing_work(network: keras.Model, training: bool = False) -> Callable[[Mapping[str, Any]], Any]:
    """`call_by_name` for several calls in one step. No layer runs twice on the very same tensors."""
    done: dict[tuple[int, ...], Any] = {}

    def once(operation: keras.Operation, *args: Any, **kwargs: Any) -> Any:
        key = id(operation), *map(id, keras.tree.flatten([args, kwargs]))
        if key not in done:
            mode = {"training": training} if isinstance(operation, keras.Layer) else {}
            done[key] = operation(*args, **mode | kwargs), args  # The arguments are kept, so no id is used again.
        return done[key][0]

    return lambda known: network._run_through_graph({name: known[name] for name in network.input}, call_fn=once)
