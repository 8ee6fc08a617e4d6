"""When the light is measured, and from which frame a correction holds."""

from collections.abc import Callable

from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.light.correction import FIXED, Light
from edge_color.palette import Palette
from edge_color.sampling import FrameSampler

MODES = ("follow", "fixed")


class FixedLight:
    def step(self, sampler: FrameSampler, order: str, prepare: Callable[[Light], object]) -> Light:
        return FIXED

    def prime(self, sampler: FrameSampler, order: str) -> None:
        """There is nothing to measure."""


class LightFollower(FixedLight):
    pass


def follower_for(palette: Palette | None, mode: str) -> LightFollower | FixedLight:
    if mode not in MODES:
        raise InputError(f"light must be one of {', '.join(MODES)}, not {mode!r}.")
    return FixedLight()


def estimate_light(palette: Palette, picture: Pixels) -> Light:
    """The light in one BGR picture, judged alone."""
    return FIXED
