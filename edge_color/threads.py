"""Thread pools and locks that go on working in a forked child.

A child inherits no threads, so work in flight would never finish there and a held lock would never
be released. A fork therefore waits until every lock here is free and every pool is idle.
"""

import itertools
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

T = TypeVar("T")
Track = Callable[[Iterable[Any], int], Iterable[Any]]
"""Shows progress through so many items."""

_numbers = itertools.count()
_locks: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_pools: weakref.WeakValueDictionary[int, "ThreadPool"] = weakref.WeakValueDictionary()
_held_for_fork = threading.local()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(
    work: Callable[[Any], T], items: Sequence[Any], workers: int, track: Track | None = None
) -> list[T]:
    """Results in the items' order. After a fault or Ctrl-C, items not yet begun are dropped."""
    pool = ThreadPoolExecutor(workers)
    try:
        results = pool.map(work, items)
        return list(track(results, len(items)) if track else results)
    finally:
        pool.shutdown(cancel_futures=True)


def fork_safe_lock() -> "threading.RLock":
    """A thread that holds several of these must take them in the order in which they were made."""
    lock = _locks[next(_numbers)] = threading.RLock()
    return lock


class ThreadPool:
    """Its threads start when there is work.

    So that a fork can wait for it, that work may take no `fork_safe_lock`, and may submit only to
    pools that were made after this one.
    """

    def __init__(self, workers: int, name: str) -> None:
        self._workers, self._name = workers, name
        self._lock = threading.Lock()
        self._executor = ThreadPoolExecutor(workers, name)
        _pools[next(_numbers)] = self

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        try:
            with self._lock:
                return self._executor.submit(work, *arguments)
        except RuntimeError:
            # Executors refuse work once the main thread has returned, but camera threads go on.
            done: Future[T] = Future()
            done.set_result(work(*arguments))
            return done

    def close(self) -> None:
        """Finish the work in flight and end the threads."""
        self._executor.shutdown()

    def _pause(self, held: ExitStack) -> None:
        held.enter_context(self._lock)
        self._executor.shutdown()
        self._executor = ThreadPoolExecutor(self._workers, self._name)


def _before_fork() -> None:
    held = _held_for_fork.stack = ExitStack()
    for lock in _locks.copy().values():
        held.enter_context(lock)
    for pool in _pools.copy().values():
        pool._pause(held)


def _after_fork() -> None:
    _held_for_fork.stack.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
