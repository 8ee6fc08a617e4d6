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
MAX_GAP = 60
THUMBNAIL = 12
MIN_DIMMING, MIN_CAST = 0.05, 0.025
"""Smaller changes of log level are within what a palette tolerates, so they are not measured."""
JUMP, CUT = 0.05, 0.1
"""Changes in a thumbnail's sorted log levels. From one frame of the tuning clips to the next they
are under JUMP, and under CUT even as the camera turns by 7% of its view."""
CUTS_TO_SEPARATE, FRAMES_TO_JOIN = 3, 4
"""After this many cuts in a row the frames are separate pictures, until this many are alike."""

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

    While each frame is unlike the one before, they are taken to be separate pictures, and each is
    judged alone before it is classified. So is the first.
    """

    _last: Measurement

    def __init__(self, palette: Palette) -> None:
        self._scene = Scene(palette)
        self._pool = ThreadPool(1, "edge-color-light")
        self._pending: Future[Measurement] | None = None
        self._frame = self._next_check = self._measured_at = self._gap = 0
        self._cuts = self._frames_to_join = 0
        self._order, self._change = "", 0.0
        self._levels = self._levels_measured = np.zeros((3, THUMBNAIL**2))

    def step(self, sampler: FrameSampler, order: str, prepare: Prepare) -> Light:
        """This frame's light. `prepare` is called in the background with each coming one."""
        if order != self._order:  # what was measured in another order no longer holds
            self._order, self._next_check = order, self._frame
            self._levels, self._frames_to_join = np.zeros_like(self._levels), FRAMES_TO_JOIN
        if self._frame >= self._next_check:
            self._take_result()
            self._check(sampler, order, prepare)
        self._frame += 1
        return self._last.light

    def close(self) -> None:
        self._pool.close()

    def _take_result(self) -> None:
        if self._pending:
            before, self._last, self._pending = self._last.light, self._pending.result(), None
            # Where measuring finds nothing new, it is the view that keeps changing.
            unchanged = self._last.light is before
            self._gap = min(2 * self._gap + CHECK_EVERY, MAX_GAP) if unchanged else 0

    def _check(self, sampler: FrameSampler, order: str, prepare: Prepare) -> None:
        before, self._levels = self._levels, _sorted_levels(sampler, order)
        change = np.abs(self._levels - before).sum(axis=1).max() / THUMBNAIL**2
        is_sudden = change > JUMP or self._cuts > 0
        # Had the camera been turning, this frame would add its share to the change before it.
        after_cut = self._cuts > 0 and change < self._change / (3 * CHECK_EVERY)
        self._change = change
        self._cuts = self._cuts + 1 if change > CUT else 0
        self._next_check = self._frame + 1
        if self._cuts >= CUTS_TO_SEPARATE or (self._frames_to_join and change > JUMP):
            self._last = measure_alone(self._scene, _pixels(sampler, order))
            self._levels_measured, self._frames_to_join = self._levels, FRAMES_TO_JOIN
        elif self._frames_to_join:
            self._frames_to_join -= 1
        elif not self._cuts:
            self._next_check = self._frame + CHECK_EVERY
            if (is_sudden or self._frame >= self._measured_at + self._gap) and self._has_drifted():
                pixels = _pixels(sampler, order)
                self._pending = self._pool.submit(self._measure, pixels, after_cut, prepare)
                self._levels_measured, self._measured_at = self._levels, self._frame
                self._next_check = self._frame + DELAY

    def _has_drifted(self) -> bool:
        """Light moves most levels, and something passing through the view moves few."""
        changes = np.sort(self._levels - self._levels_measured)[:, THUMBNAIL**2 // 2].tolist()
        return abs(sum(changes) / 3) > MIN_DIMMING or max(changes) - min(changes) > MIN_CAST

    def _measure(self, pixels: Floats, after_cut: bool, prepare: Prepare) -> Measurement:
        measurement = measure_again(self._scene, pixels, self._last, after_cut)
        prepare(measurement.light)
        return measurement


def _pixels(sampler: FrameSampler, order: str) -> Floats:
    return on_grid(sampler.rows(GRID), order)


def _sorted_levels(sampler: FrameSampler, order: str) -> Floats:
    """Sorting makes them change with the light, and hardly at all with motion."""
    rgb = reorder(sampler.thumbnail(THUMBNAIL)(), order, "rgb")
    return _LOG_LEVELS[np.sort(rgb.reshape(-1, 3).T)]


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
