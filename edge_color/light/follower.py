"""When the light is measured, and from which frame a correction holds.

Everything is counted in frames, so results never depend on timing.
"""

from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from edge_color.channels import Pixels, reorder
from edge_color.errors import InputError
from edge_color.light.correction import FIXED, Light
from edge_color.light.estimator import Measurement, measure_again, measure_alone
from edge_color.light.scene import Scene
from edge_color.light.views import GRID, TOE, Floats, on_grid
from edge_color.palette import Palette
from edge_color.sampling import FrameSampler
from edge_color.threads import ThreadPool

MODES = ("follow", "each", "fixed")
Prepare = Callable[[Light], object]

CHECK_EVERY, DELAY = 12, 13
"""A sudden change is seen at the next check, and its correction holds DELAY frames later."""
MAX_GAP = 192
THUMBNAIL = 12
DRIFT, JUMP = 0.015, 0.05
"""Changes in a thumbnail's sorted log levels. Between neighbouring frames of the tuning clips they
stay under 0.03, even as the camera turns."""
UNRELATED_RUN, RELATED_RUN = 3, 4

_LOG_LEVELS = np.log(np.arange(256) + TOE)


class FixedLight:
    def step(self, sampler: FrameSampler, order: str, prepare: Prepare) -> Light:
        return FIXED

    def close(self) -> None:
        """There is nothing to release."""


class LightPerPicture(FixedLight):
    """Judges each frame alone, before it is classified."""

    def __init__(self, palette: Palette) -> None:
        self._scene = Scene(palette)

    def step(self, sampler: FrameSampler, order: str, prepare: Prepare) -> Light:
        return measure_alone(self._scene, _pixels(sampler, order)).light


class LightFollower:
    """Checks a thumbnail every few frames, and measures in the background when it has changed.

    While each frame is unlike the one before, they are taken to be separate pictures.
    """

    def __init__(self, palette: Palette) -> None:
        self._scene = Scene(palette)
        self._pool = ThreadPool(1, "edge-color-light")
        self._pending: Future[Measurement] | None = None
        self._last: Measurement | None = None
        self._frame = self._next_check = self._measured_at = self._gap = 0
        self._related = self._unrelated = 0
        self._levels = self._levels_measured = np.zeros((3, THUMBNAIL**2))

    def _restart(self, sampler: FrameSampler, order: str) -> None:
        """Forget the past, and judge this frame now."""
        self._last, self._pending = measure_alone(self._scene, _pixels(sampler, order)), None
        self._levels = self._levels_measured = _sorted_levels(sampler, order)
        self._next_check, self._gap = self._frame, 0
        self._related, self._unrelated = 0, UNRELATED_RUN

    def step(self, sampler: FrameSampler, order: str, prepare: Prepare) -> Light:
        """This frame's light. `prepare` is called in the background with each coming one."""
        if self._last is None:
            self._restart(sampler, order)
            # This starts the thread and loads the compiled code, which would else stall a frame.
            self._pool.submit(measure_again, self._scene, _pixels(sampler, order), self._last, True)
        elif self._frame >= self._next_check:
            self._take_result()
            self._check(sampler, order, prepare)
        self._frame += 1
        assert self._last is not None
        return self._last.light

    def close(self) -> None:
        self._pool.close()

    def _take_result(self) -> None:
        if self._pending and self._last:
            before, self._last, self._pending = self._last.light, self._pending.result(), None
            # Where measuring finds nothing new, it is the view that keeps changing.
            unchanged = self._last.light is before
            self._gap = min(2 * self._gap + CHECK_EVERY, MAX_GAP) if unchanged else 0

    def _check(self, sampler: FrameSampler, order: str, prepare: Prepare) -> None:
        before, self._levels = self._levels, _sorted_levels(sampler, order)
        self._next_check = self._frame + 1
        if _change(before, self._levels) > JUMP:
            self._related, self._unrelated = 0, self._unrelated + 1
            if self._unrelated >= UNRELATED_RUN:
                self._restart(sampler, order)
            return
        self._related += 1
        if self._unrelated >= UNRELATED_RUN and self._related < RELATED_RUN:
            return
        sudden, self._unrelated = self._unrelated > 0, 0
        drifted = _change(self._levels_measured, self._levels) > DRIFT
        self._next_check = self._frame + CHECK_EVERY
        if drifted and (sudden or self._frame >= self._measured_at + self._gap):
            pixels = _pixels(sampler, order)
            self._pending = self._pool.submit(self._measure, pixels, self._last, sudden, prepare)
            self._levels_measured, self._measured_at = self._levels, self._frame
            self._next_check = self._frame + DELAY

    def _measure(
        self, pixels: Floats, last: Measurement, sudden: bool, prepare: Prepare
    ) -> Measurement:
        measurement = measure_again(self._scene, pixels, last, sudden)
        prepare(measurement.light)
        return measurement


def _pixels(sampler: FrameSampler, order: str) -> Floats:
    return on_grid(sampler.rows(GRID), order)


def _sorted_levels(sampler: FrameSampler, order: str) -> Floats:
    """Sorting makes them change with the light, and hardly at all with motion."""
    rgb = reorder(sampler.thumbnail(THUMBNAIL)(), order, "rgb")
    return _LOG_LEVELS[np.sort(rgb.reshape(-1, 3).T)]


def _change(before: Floats, after: Floats) -> float:
    return float(np.abs(after - before).sum(axis=1).max()) / before.shape[1]


def follower_for(palette: Palette | None, mode: str) -> LightFollower | FixedLight:
    if mode not in MODES:
        raise InputError(f"light must be one of {', '.join(MODES)}, not {mode!r}.")
    if mode == "fixed" or not (palette and palette.views):
        return FixedLight()
    return LightFollower(palette) if mode == "follow" else LightPerPicture(palette)


def estimate_light(palette: Palette, picture: Pixels) -> Light:
    """The light in one BGR picture, judged alone."""
    if not palette.views:
        return FIXED
    return measure_alone(Scene(palette), on_grid(picture)).light
