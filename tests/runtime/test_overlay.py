import numpy as np
import pytest

import edge_color as ec
from edge_color.runtime.labels import render
from edge_color.runtime.overlay import class_colors, draw_targets
from tests.targets.drawing import NAMES, box, disc, draw, find, picture

COLORS = class_colors(NAMES)


def overlay(pixels, **options):
    with ec.Pipeline(NAMES, order="bgr", paint="overlay", **options) as pipeline:
        return pipeline.process(pixels).image


def test_every_class_has_a_colour_of_its_own_which_lasts():
    names = ["red ball", "cone", "dark red", "tired", *map(str, range(251))]
    colors = class_colors(names)
    assert len(set(colors.values())) == 255
    assert colors["red ball"] == COLORS["red"]
    assert class_colors(names[:3]).items() <= colors.items()


@pytest.mark.parametrize("output", ["bgr", "rgb"])
def test_regions_are_tinted_by_class_and_specks_get_no_box(output):
    pixels = picture(disc(200, 200, 40), disc(400, 200, 40, 2), box(99, 399, 101, 401))
    rgb = overlay(pixels, output=output)[..., :: 1 if output == "rgb" else -1].astype(int)
    for name, x in (("red", 200), ("blue", 400)):
        assert np.array_equal(rgb[206, x], np.add(pixels[200, x, ::-1], COLORS[name]) // 2)
        assert tuple(rgb[200, x - 41]) == COLORS[name]
    assert (rgb[300:] != 90).any(axis=2).sum() == 4


def test_labels_cover_neither_objects_nor_each_other():
    shapes = [disc(x, y, 12) for x in (12, 60, 108, 156, 627) for y in (12, 70, 467)]
    image, targets = picture(*shapes), find(*shapes)
    draw_targets(image, targets, COLORS, "rgb")
    assert np.array_equal(image[draw(*shapes) > 0], picture(*shapes)[draw(*shapes) > 0])
    for target in targets:
        plates = (render(text, 13, COLORS["red"]) for text in (f"red {target.id}", str(target.id)))
        assert any(is_whole_in(image, plate) for plate in plates)


def is_whole_in(image, plate):
    height, width = plate.shape[:2]
    corners = np.argwhere((image == plate[0, 0]).all(axis=2))
    return any(np.array_equal(image[y : y + height, x : x + width], plate) for y, x in corners)


def test_boxes_and_labels_scale_with_the_frame():
    def drawn_share(scale):
        pixels = picture(disc(200, 200, 40)).repeat(scale, 0).repeat(scale, 1)
        return (overlay(pixels) != pixels).any(axis=2).mean()

    assert drawn_share(4) == pytest.approx(drawn_share(1), rel=0.1)


def test_latin_letters_have_glyphs_of_their_own():
    letters = "?eéęěėőøßłđħşțțươệǎəɗ\N{CJK UNIFIED IDEOGRAPH-4E00}"
    drawn = {render(letter, 20, (255, 255, 255)).tobytes() for letter in letters}
    assert len(drawn) == len(set(letters))
    assert render("e\N{COMBINING ACUTE ACCENT}", 20, (255, 255, 255)).tobytes() in drawn


def test_zones_and_lines_are_outlined():
    zones = [ec.Zone(name="z", points=[(100, 100), (300, 300)])]
    image = overlay(picture(), zones=zones, lines=[ec.Line(name="l", points=[(1, 0), (1, 1)])])
    assert image[200, [100, 300, 639]].min() == 255
    assert (image[200, 110:290] == 90).all()
