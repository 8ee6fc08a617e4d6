"""Samples in, Palette out."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from edge_color.calibration.greedy import fit_spheres
from edge_color.calibration.margin_setting import Points, margin_setting
from edge_color.calibration.samples import Colours, Samples
from edge_color.channels import check_order, check_pixels
from edge_color.errors import InputError
from edge_color.light.views import most_varied, view_of
from edge_color.palette import (
    MAX_CLASSES,
    MAX_SPHERES,
    ColorClass,
    Palette,
    Space,
    check_margin,
    check_name,
)

METHODS = ("refined", "paper")
PAPER_MARGIN, PAPER_ROUNDS, PAPER_MUTATIONS = 0.25, 4, 4
KEPT_COLOURS = 2000


def calibrate(
    samples: Mapping[str, Any],
    *,
    pictures: Iterable[Any] = (),
    order: str = "bgr",
    shares: Mapping[str, float] | None = None,
    method: str = "refined",
    margin: float | None = None,
    rounds: int | None = None,
    mutations: int | None = None,
    seed: int = 0,
) -> Palette:
    """Teach a palette from example pixels. The same arguments give the same palette.

    Args:
        samples: For each class name, its pixels as (..., 3) uint8.
        pictures: The whole pictures that the samples came from. The palette remembers their
            colours, so that a pipeline can follow the light.
        order: The channel order of the pixels and the pictures.
        shares: How common each class is in the scene. By default, as in the samples.
        method: "refined", or "paper" for Margin Setting as published.
        margin: The share, from 0 to below 1, taken off each radius. By default it is chosen on
            held-out samples, or is 0.25 for the paper's method.
        rounds: For the paper's method; 4 by default.
        mutations: Generations in each round of the paper's method; 4 by default.
    """
    if not isinstance(samples, Mapping):
        raise InputError(
            'Expected samples by class name, such as {"ball": pixels, "floor": pixels}.'
        )
    _check_classes(samples)
    classes = {
        name: each if isinstance(each, Colours) else Colours.of(each, order, f"samples of {name!r}")
        for name, each in samples.items()
    }
    if margin is not None:
        check_margin(margin)
    views = most_varied([_view(picture, order) for picture in pictures])
    weights, rng = shares_of(classes, shares), np.random.default_rng(seed)
    colours = list(classes.values())
    if method == "paper":
        rounds = _count("rounds", rounds, PAPER_ROUNDS, 1, MAX_SPHERES // len(colours))
        mutations = _count("mutations", mutations, PAPER_MUTATIONS, 0, 100)
        margin = PAPER_MARGIN if margin is None else margin
        space, spheres = Space(), margin_setting(colours, margin, rounds, mutations, rng)
    elif method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
    elif rounds is not None or mutations is not None:
        raise InputError(
            'Rounds and mutations belong to the method "paper"; choose it or drop them.'
        )
    else:
        scene = Colours.merge(map(Colours.from_hex, views))
        space, spheres = fit_spheres(colours, weights, scene, margin, rng).to_palette(len(colours))
    kept = (each.thinned(KEPT_COLOURS, rng).to_hex() for each in colours)
    return Palette(
        space=space,
        views=views,
        classes=tuple(
            ColorClass(name=name, swatch=classes[name].swatch, spheres=tuple(own), samples=counts)
            for name, own, counts in zip(classes, spheres, kept, strict=True)
        ),
    )


def _view(picture: Any, order: str) -> dict[str, int]:
    pixels = check_pixels(picture, "pictures")
    if pixels.ndim != 3 or not pixels.size:
        raise InputError(
            f"pictures must be a list of H x W x 3 pictures, but one has the shape {pixels.shape}."
        )
    return view_of(pixels, check_order(order))


def _check_classes(samples: Mapping[str, Any]) -> None:
    if not 0 < len(samples) <= MAX_CLASSES:
        raise InputError(
            f"A palette holds 1 to {MAX_CLASSES} classes, and {len(samples)} were given."
        )
    for name in samples:
        check_name(name)


def _count(option: str, value: int | None, default: int, low: int, high: int) -> int:
    if value is not None and not (isinstance(value, int | np.integer) and low <= value <= high):
        raise InputError(f"{option} must be a whole number from {low} to {high}, not {value!r}.")
    return default if value is None else value


def shares_of(classes: Samples, shares: Mapping[str, float] | None = None) -> Points:
    if empty := [name for name, each in classes.items() if not each.total]:
        raise InputError(f"The class {empty[0]!r} has no samples; give it some or leave it out.")
    if shares is None:
        shares = {name: each.total for name, each in classes.items()}
    if not isinstance(shares, Mapping) or set(shares) != set(classes):
        raise InputError(f"shares must name exactly the classes {', '.join(classes)}.")
    if not all(isinstance(share, Real) and 0 < share < math.inf for share in shares.values()):
        raise InputError(f"Every share must be a number above 0, but they are {dict(shares)}.")
    weights = np.array([shares[name] for name in classes], np.float64)
    return weights / weights.sum()
