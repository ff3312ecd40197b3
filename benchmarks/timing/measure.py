"""Clocks and printing."""

import resource
import statistics
import time
from collections.abc import Callable


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def show(label: str, result: str, gigabytes: float | None = None) -> None:
    """By default, with this process's peak memory so far."""
    gigabytes = gigabytes or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{label:52} {result:58} {gigabytes:.2f} GB", flush=True)
