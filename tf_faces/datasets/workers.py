"""Making examples in other processes, since Python's lock holds threads to one core. They import no TensorFlow."""

from collections.abc import Callable
from typing import Any

import cv2
from joblib.externals import loky

_IDLE_SECONDS = 60
_function: Callable[..., Any]


def in_processes(function: Callable[..., Any], count: int) -> Callable[..., Any]:
    """The same function, for several threads to call at once. It is sent to each process only once."""
    # Unlike the standard library's, these processes do not run the user's script again as they start.
    pool = loky.ProcessPoolExecutor(count, timeout=_IDLE_SECONDS, initializer=_keep, initargs=(function,))
    return lambda *arguments: pool.submit(_call, *arguments).result()


def _keep(function: Callable[..., Any]) -> None:
    global _function
    _function = function
    cv2.setNumThreads(1)


def _call(*arguments: Any) -> Any:
    return _function(*arguments)
