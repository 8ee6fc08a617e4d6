import numpy as np
import pytest

import edge_color as ec
from edge_color.calibration.assess import overlap_warnings
from edge_color.calibration.samples import Colours
from edge_color.calibration.strokes import PaintedFrame, palettes_from_strokes

GRAY, BEIGE, GREEN = (150, 150, 150), (140, 165, 185), (60, 160, 50)
BARREL, CHAIR, BLUE = (40, 35, 200), (70, 45, 185), (200, 90, 30)


def stripes(*colours):
    """Ten columns of each colour, shaded from top to bottom."""
    flat = np.repeat(colours, 10, axis=0) * np.linspace(0.6, 1.1, 100)[:, None, None]
    return np.uint8(np.random.default_rng(0).normal(flat, 2).clip(0, 255))


PICTURE = stripes(BARREL, CHAIR, GREEN, BLUE, GRAY, GRAY, BEIGE, BEIGE)


def taught(start=None, picture=PICTURE, rows=slice(None), **stripe_of_name):
    samples = {name: Colours.of(picture[rows, 10 * k + 4]) for name, k in stripe_of_name.items()}
    return [*palettes_from_strokes([PaintedFrame(picture, samples)], start)][-1]


def held(palette, name, picture=PICTURE):
    """The share of each stripe that is in the class."""
    return (palette.classify(picture) == palette.index(name)).reshape(100, -1, 10).mean((0, 2))


@pytest.fixture(scope="module")
def from_masks():
    """Taught on millions of pixels that the chair is a barrel."""
    parts = {"barrel": PICTURE[:, :20], "background": PICTURE[:, 20:]}
    samples = {name: Colours.of(pixels) for name, pixels in parts.items()}
    many = {name: own.recounted(own.counts * 1000) for name, own in samples.items()}
    return ec.calibrate(many, pictures=[PICTURE])


def test_dabs_with_no_background_take_only_their_objects():
    palette = taught(rows=slice(40, 60), barrel=0, leaf=2, cap=3)
    assert held(palette, "barrel")[0] > 0.8 and held(palette, "cap")[3] > 0.8
    assert np.mean(palette.classify(PICTURE[:, 40:]) >= 0) < 0.01
    assert len(palette.views) == 1


def test_a_correction_wins_where_it_was_painted(from_masks):
    assert held(from_masks, "barrel")[1] > 0.95
    shares = held(taught(from_masks, background=1), "barrel")
    assert shares[1] < 0.1 and shares[0] > 0.9 and shares[2:].max() < 0.01


def test_a_stroke_in_another_light_corrects_the_taught_colours(from_masks):
    warm = np.uint8(PICTURE * (0.5, 0.7, 0.9))
    shares = held(taught(from_masks, warm, background=1), "barrel")
    assert shares[1] < 0.15 and shares[0] > 0.9


def test_a_slip_of_the_hand_does_not_win(from_masks):
    stroke = Colours.of(np.concatenate([PICTURE[:, 4], PICTURE[50:52, 45]]))
    (palette,) = palettes_from_strokes([PaintedFrame(PICTURE, {"barrel": stroke})], from_masks)
    assert held(palette, "barrel")[4] < 0.01


def test_going_on_from_a_palette_with_no_samples():
    basic = ec.Palette.load("basic").with_margin(0.1)
    palette = taught(basic, chair=1)
    assert palette.names == (*basic.names, "chair") and palette.margin == 0.1
    assert held(palette, "chair")[1] > 0.9
    assert np.array_equal(palette.classify(PICTURE[:, 20:]), basic.classify(PICTURE[:, 20:]))
    assert not palette.views and not overlap_warnings(palette)


def test_nothing_painted_changes_nothing(from_masks):
    assert taught(from_masks) is from_masks
    assert not [*palettes_from_strokes([PaintedFrame(PICTURE, {})])]
