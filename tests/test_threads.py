import multiprocessing
import threading
import time

import numpy as np
import pytest

import edge_color as ec
from edge_color.threads import ThreadPool, fork_safe_lock
from tests.scenes import landscape, swapped

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def succeeds_in_a_child(check):
    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    child.join(120)
    child.kill()
    return child.exitcode == 0


def test_work_in_flight_at_a_fork_is_done_on_both_sides():
    pool = ThreadPool(1, "test")
    pending = pool.submit(lambda: time.sleep(0.2) or 7)

    def check():
        assert (pending.result(10), pool.submit(int, "8").result(10)) == (7, 8)

    assert succeeds_in_a_child(check)
    check()


def test_a_lock_held_by_another_thread_is_free_in_the_child():
    lock, taken = fork_safe_lock(), threading.Event()

    def hold():
        with lock:
            taken.set()
            time.sleep(0.2)

    def check():
        assert lock.acquire(timeout=10)

    threading.Thread(target=hold).start()
    taken.wait()
    assert succeeds_in_a_child(check)


def test_a_pipeline_used_before_a_fork_goes_on_in_the_child():
    (frame,) = landscape((1280, 720))
    frames = [frame] * 7 + [swapped(frame)] * 26
    with ec.Pipeline("red", threads=2, fingerprint=False) as pipeline:
        expected = [pipeline.process(each).order for each in frames]
    with ec.Pipeline("red", threads=2, fingerprint=False) as pipeline:
        first = [pipeline.process(each) for each in frames[:13]]  # The model is now at work.

        def check():
            results = [pipeline.process(each) for each in frames[13:]]
            assert [each.order for each in first + results] == expected
            assert np.array_equal(results[-1].mask, first[0].mask)
            assert any("edge-color-pass" in thread.name for thread in threading.enumerate())

        assert succeeds_in_a_child(check)
        check()
