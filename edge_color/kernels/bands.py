"""Share a frame's rows between threads.

Threads take bands from a counter, and the caller starts at once, so a worker that is slow to wake
costs nothing. numba's own thread pools are avoided: its fallback aborts when two threads enter it.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from edge_color.kernels.vectors import fetch_add
from edge_color.threads import ThreadPool, usable_cores

MAX_THREADS = 4  # Beyond this, memory limits the pass and not arithmetic.
# Waking a thread takes about as long as the pass takes to read this many bytes, timed on x86.
MIN_BYTES_PER_THREAD = 1_600_000
BAND_PIXELS = 50_000  # Small enough to share evenly, and large enough to make the counter free.
MAX_SPINS = 30_000  # Longer than a band takes, so the caller sleeps only if a worker was preempted.
TAKEN, FINISHED = 0, 64  # The counters' byte offsets, a cache line apart.


@register_jitable(_nrt=False)
def take_band(counters: Any, height: int, width: int) -> tuple[int, int]:
    """The next rows to do. None are left once the range is empty."""
    rows = BAND_PIXELS // width + 1
    first = fetch_add(counters.ctypes.data + TAKEN, rows)
    return first, min(first + rows, height)


@register_jitable(_nrt=False)
def finish_bands(counters: Any, rows_done: int, height: int, is_caller: bool) -> bool:
    """Count this thread's rows as done. The caller then waits a moment for the others'."""
    fetch_add(counters.ctypes.data + FINISHED, rows_done)
    for _ in range(MAX_SPINS if is_caller else 0):
        if fetch_add(counters.ctypes.data + FINISHED, 0) == height:
            return True
    return False


class BandPool:
    """Worker threads, started when a frame is first large enough to repay waking them."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads or min(usable_cores(), MAX_THREADS)
        self._pool = ThreadPool(max(1, self._threads - 1), "edge-color-pass")

    def run(self, kernel: Any, size: int, *arguments: Any) -> None:
        """Call `kernel(counters, is_caller, *arguments)` on each thread until every row is done.

        `size` is the number of bytes that the kernel reads and writes.
        """
        counters = np.zeros(16, np.int64)
        workers = [
            self._pool.submit(kernel, counters, False, *arguments)
            for _ in range(min(self._threads, size // MIN_BYTES_PER_THREAD) - 1)
        ]
        if not kernel(counters, True, *arguments):
            for worker in workers:
                worker.result()

    def close(self) -> None:
        self._pool.close()


SINGLE_THREAD = BandPool(threads=1)
