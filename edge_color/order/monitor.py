"""When frames are looked at, and when what was seen takes effect.

Everything is counted in frames, so results never depend on timing.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from edge_color.channels import Pixels
from edge_color.kernels.bands import hand_over
from edge_color.order import scene
from edge_color.order.classifier import TINT_VARIETY, Classifier, OrderEstimate, is_near_gray
from edge_color.order.policy import Tracker
from edge_color.order.state import OrderState
from edge_color.sampling import FrameSampler

GLANCE_EVERY = 6
DELAY = GLANCE_EVERY - 1
SETTLING_GAP, CONFIRMED_GAP = 30, 60


class FixedOrder:
    """A stated order. No network runs, and grayness is worked out only if someone asks."""

    def __init__(self, order: str) -> None:
        self._frames = 0
        self._verdict = OrderState(order, "stated")

    def step(self, sampler: FrameSampler) -> OrderState:
        if self._frames % GLANCE_EVERY == 0:
            near_gray = is_near_gray(scene.chroma_of(sampler.thumbnail(scene.GLANCE_SIZE)()))
            self._verdict = self._verdict._replace(near_gray=near_gray)
        self._frames += 1
        return self._verdict

    def prime(self, samplers: Iterable[FrameSampler]) -> None:
        """There is nothing to learn."""

    def close(self) -> None:
        """There is nothing to release."""


class _Look(NamedTuple):
    due: int
    seen: Future[tuple[OrderEstimate, Any]]
    jump: scene.Jump | None


class OrderMonitor:
    """Glances at every few frames, and asks the network only when there is something new."""

    def __init__(self, classifier: Classifier, expected: str, fingerprint: bool = True) -> None:
        self._classifier = classifier
        self._tracker = Tracker(expected, classifier.confidence.sure)
        self._background = ThreadPoolExecutor(1, "edge-color-order")
        self._verdict = OrderState(expected, "assumed")
        self._pending: _Look | None = None
        self._frames = self._looked_at = self._gap = 0
        self._glance: Any = None
        self._glance_at_look: Any = None
        self._was_gray = self._wanted = False
        self._jump: scene.Jump | None = None

    def prime(self, samplers: Iterable[FrameSampler]) -> None:
        thumbnails = [sampler.thumbnail(self._classifier.size)() for sampler in samplers]
        estimates = self._classifier.estimates(thumbnails)
        # If the order changes within the clip, its start must be judged alone.
        if thumbnails and len({each.order for each in estimates if each.sure}) < 2:
            self._observe(self._classifier.consensus(estimates), scene.colours_of(thumbnails[0]))

    def step(self, sampler: FrameSampler) -> OrderState:
        if self._pending and self._frames >= self._pending.due:
            look, self._pending = self._pending, None
            self._observe(*look.seen.result(), look.jump)
        if self._frames % GLANCE_EVERY == 0:
            self._take_glance(sampler)
        elif self._wanted:  # on the frame after the glance, so that no frame pays for both
            seen = hand_over(self._background, self._look, sampler.thumbnail(self._classifier.size))
            self._pending = _Look(self._frames + DELAY, seen, self._jump)
            self._wanted = False
        self._frames += 1
        return self._verdict

    def _take_glance(self, sampler: FrameSampler) -> None:
        before, self._glance = self._glance, sampler.thumbnail(scene.GLANCE_SIZE)()
        chroma = scene.chroma_of(self._glance)
        gray = is_near_gray(chroma)
        if before is None:
            self._observe(*self._look(sampler.thumbnail(self._classifier.size)))
            scene.has_moved(self._glance, self._glance)  # compile now, not in mid-stream
            hand_over(self._background, bool)  # likewise, start the thread now
        else:
            # Under one tint, a change of the light looks just like a swap.
            self._jump = (
                scene.jump(before, self._glance, self._tracker.order, self._classifier.orders)
                if chroma.variety > TINT_VARIETY
                else None
            )
            self._wanted = bool(self._jump) or gray != self._was_gray or self._is_due()
            if not self._wanted:
                return
        self._looked_at, self._glance_at_look, self._was_gray = self._frames, self._glance, gray

    def _is_due(self) -> bool:
        waited = self._frames - self._looked_at >= self._gap
        return waited and scene.has_moved(self._glance_at_look, self._glance)

    def _look(self, finish: Callable[[], Pixels]) -> tuple[OrderEstimate, Any]:
        thumbnail = finish()
        return self._classifier.estimates([thumbnail])[0], scene.colours_of(thumbnail)

    def _observe(
        self, estimate: OrderEstimate, colours: Any, jump: scene.Jump | None = None
    ) -> None:
        tracker = self._tracker
        tracker.observe(estimate, colours, jump)
        self._verdict = OrderState(
            tracker.order,
            "confirmed" if tracker.confirmed else "assumed",
            estimate.near_gray,
            estimate,
        )
        if tracker.disputed:
            self._gap = 2 * GLANCE_EVERY
        elif tracker.confirmed:
            self._gap = CONFIRMED_GAP
        else:
            self._gap = min(self._frames // 3, SETTLING_GAP)

    def close(self) -> None:
        self._background.shutdown()
        self._classifier.runner.close()
