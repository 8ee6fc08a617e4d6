"""When a stream's frames are examined, and when what was found takes effect.

Everything is counted in frames, so results never depend on timing. The decisions are `policy`'s.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from edge_color.channels import Pixels
from edge_color.order import policy, scene
from edge_color.order.classifier import Classifier
from edge_color.order.evidence import Evidence
from edge_color.order.state import OrderState
from edge_color.sampling import FrameSampler
from edge_color.threads import ThreadPool

log = logging.getLogger(__name__)

PROBE_SIZE, PROBE_INTERVAL = 32, 6
"""A probe is a tiny thumbnail, which shows whether the view has jumped to another order."""
REVIEW_INTERVAL, FINGERPRINT_INTERVAL = 30, 120
"""How often the view is compared with those already scored, and the fingerprint read."""
DELAY = 18
"""Frames that the scene model is given, so that at camera rates none waits for it."""
OPEN_GAPS, SETTLED_GAPS = (30, 1800), (900, 9000)
"""The least frames between two scored views, at first and at most. The gap doubles each time."""


class FixedOrder:
    """A stated order. No model runs."""

    def __init__(self, order: str) -> None:
        self._frames = 0
        self._state = OrderState(order, "stated")

    def step(self, sampler: FrameSampler) -> OrderState:
        if self._frames % REVIEW_INTERVAL == 0:
            chroma = scene.chroma_of(sampler.thumbnail(PROBE_SIZE)())
            self._state = self._state._replace(near_gray=policy.is_near_gray(chroma))
        self._frames += 1
        return self._state

    def prime(self, samplers: Iterable[FrameSampler]) -> None:
        """There is nothing to learn."""

    def close(self) -> None:
        """There is nothing to release."""


class _Pending(NamedTuple):
    due: int
    evidence: Future[Evidence]
    jump: str | None


class OrderMonitor:
    """Probes every few frames, and runs the scene model only on what is new."""

    def __init__(self, classifier: Classifier, expected: str, fingerprint: bool = True) -> None:
        self._classifier, self._uses_fingerprint = classifier, fingerprint
        self._belief = policy.Belief(classifier.sure, expected, expected)
        self._state = self._belief.state(None)
        self._pool = ThreadPool(2, "edge-color-order")
        self._pending: deque[_Pending] = deque()
        self._latest: Evidence | None = None
        self._probe: Pixels | None = None
        self._scored: deque[np.ndarray] = deque(maxlen=policy.REMEMBERED_VIEWS)
        self._frames = self._scored_at = self._gap = 0
        self._last_fingerprint: str | None = None

    def prime(self, samplers: Iterable[FrameSampler]) -> None:
        """Each frame is sampled before the next is asked for, as they may share a buffer."""
        size, futures = self._classifier.size, []
        for sampler in samplers:
            written = self._fingerprint(sampler)
            futures.append(self._pool.submit(self._evidence, sampler.thumbnail(size), written))
            first = futures[0].result()
            if policy.sure_order(first, self._classifier.sure) == self._belief.expected:
                break  # whatever follows, the recording starts in the expected order
        if previews := [future.result() for future in futures]:
            self._believe(self._belief.after_previews(previews), previews[0])

    def step(self, sampler: FrameSampler) -> OrderState:
        while self._pending and self._pending[0].due <= self._frames:
            _, future, jump = self._pending.popleft()
            view, belief = future.result(), self._belief
            self._believe(belief.after_jump(jump, view) if jump else belief.after_view(view), view)
        if self._frames % PROBE_INTERVAL == 0:
            before, self._probe = self._probe, sampler.thumbnail(PROBE_SIZE)()
            if before is None:
                self._start(sampler, self._probe)
            elif jump := self._jump(before, self._probe):
                if not self._follow_fingerprint(sampler, at_once=True):
                    self._score(sampler, self._probe, jump)
            elif self._frames % REVIEW_INTERVAL == 0:
                self._review(sampler, self._probe)
        self._frames += 1
        return self._state

    def _start(self, sampler: FrameSampler, probe: Pixels) -> None:
        if not self._belief.is_recording:
            view = self._classifier.examine(sampler, self._uses_fingerprint)
            self._believe(self._belief.after_fingerprint(view.fingerprint).after_view(view), view)
        self._scored.append(scene.signature_of(probe))
        # These load their compiled code and start the thread now, and not in mid-stream.
        self._jump(probe, probe)
        self._pool.submit(bool)

    def _jump(self, before: Pixels, after: Pixels) -> str | None:
        jump = policy.likeliest_jump(scene.colour_changes(before, after, self._classifier.orders))
        return jump if jump and scene.likeness(before, after) > policy.MIN_LIKENESS else None

    def _fingerprint(self, sampler: FrameSampler) -> str | None:
        return self._classifier.fingerprint(sampler) if self._uses_fingerprint else None

    def _follow_fingerprint(self, sampler: FrameSampler, at_once: bool = False) -> bool:
        """Whether it changed. Without a jump that takes two readings, so no stray frame decides."""
        written = self._fingerprint(sampler)
        is_repeated, self._last_fingerprint = written == self._last_fingerprint, written
        if written in (None, self._belief.fingerprint) or not (at_once or is_repeated):
            return False
        self._pending.clear()  # those views were in the old order
        self._believe(self._belief.after_fingerprint(written), self._latest)
        return True

    def _review(self, sampler: FrameSampler, probe: Pixels) -> None:
        is_unconfirmed = self._last_fingerprint not in (None, self._belief.fingerprint)
        if is_unconfirmed or self._frames % FINGERPRINT_INTERVAL == 0:
            self._follow_fingerprint(sampler)
        near_gray = policy.is_near_gray(scene.chroma_of(probe))
        self._state = self._state._replace(near_gray=near_gray)
        is_due = self._frames - self._scored_at >= self._gap
        if is_due and not near_gray:
            signature = scene.signature_of(probe)
            if not policy.is_near_copy(np.array(self._scored), signature).any():
                self._score(sampler, probe)

    def _score(self, sampler: FrameSampler, probe: Pixels, jump: str | None = None) -> None:
        finish = sampler.thumbnail(self._classifier.size)
        future = self._pool.submit(self._evidence, finish, self._last_fingerprint)
        self._pending.append(_Pending(self._frames + DELAY, future, jump))
        self._scored.append(scene.signature_of(probe))
        self._scored_at = self._frames

    def _evidence(self, finish: Callable[[], Pixels], written: str | None) -> Evidence:
        return self._classifier.evidence(finish(), written)

    def _believe(self, belief: policy.Belief, latest: Evidence | None) -> None:
        if belief.order != self._belief.order:
            by_fingerprint = belief.fingerprint != self._belief.fingerprint
            by_fingerprint &= belief.order == belief.fingerprint
            reason = "the decoder's fingerprint" if by_fingerprint else "the scene"
            new, old = belief.order.upper(), self._belief.order.upper()
            log.info("Channel order is %s, not %s, by %s.", new, old, reason)
        self._belief, self._latest, self._state = belief, latest, belief.state(latest)
        first, longest = SETTLED_GAPS if belief.confirmed or belief.is_recording else OPEN_GAPS
        if belief.is_disputed and (belief.confirmed or not belief.is_recording):
            self._gap = REVIEW_INTERVAL
        else:
            self._gap = min(max(2 * self._gap, first), longest)

    def close(self) -> None:
        self._pool.close()
        self._classifier.runner.close()
