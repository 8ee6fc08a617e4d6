"""What a user does on the page, and sees there."""

import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import edge_color as ec
from tests.scenes import until
from tests.studio.footage import BLUE, GROUND, ON_GROUND, ON_RED, RED

QUIET = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--disable-gpu"),
]
PHONE = {"viewport": {"width": 380, "height": 700}, "has_touch": True, "is_mobile": True}
READ_PIXEL = """(canvas, [x, y]) =>
    [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data]"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def chip(page, row, name):
    return page.locator(row).get_by_role("button", name=name, exact=True)


def pressed(page, row):
    return page.locator(f"{row} [aria-pressed=true]")


def freeze(page):
    number = page.locator("#frames button").count() + 1
    button(page, "Freeze a frame").click()
    expect(pressed(page, "#frames")).to_have_text(str(number))
    expect(page.locator("#paint")).to_be_visible()


def enter_name(page, name):
    page.get_by_label("Class name").fill(name)
    page.keyboard.press("Enter")


def on_screen(page, surface, place):
    box = page.locator(surface).bounding_box()
    return box["x"] + place[0] * box["width"], box["y"] + place[1] * box["height"]


def drag(page, start, end=None, surface="#paint"):
    page.locator(surface).scroll_into_view_if_needed()
    page.mouse.move(*on_screen(page, surface, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, surface, end or (start[0] + 0.03, start[1])))
    page.mouse.up()


def pixel(page, canvas, place):
    """BGRA."""
    return np.array(page.locator(canvas).evaluate(READ_PIXEL, place))[[2, 1, 0, 3]]


def expect_color(page, canvas, place, bgr, tolerance=15):
    until(lambda: pixel(page, canvas, place) / 1 == pytest.approx([*bgr, 255], abs=tolerance))


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.suggested_filename, Path(download.value.path()).read_text()


def names_of(palette, *colors):
    palette = palette if isinstance(palette, ec.Palette) else ec.Palette(**json.loads(palette))
    return [(*palette.names, None)[label] for label in palette.classify(colors)]


def teach_the_red_ball(page, name="ball"):
    """The main path, from an empty Teach page to `ball.json`."""
    freeze(page)
    enter_name(page, name)
    drag(page, ON_RED)
    chip(page, "#brushes", "background").click()
    drag(page, ON_GROUND)
    expect(page.locator("#found")).to_have_text(f"1 {name}")
    button(page, "Save").click()
    expect(page.locator("#progress")).to_have_text("Saved to ball.json")
    red, *others = names_of(ec.Palette.load("ball.json"), RED, BLUE, GROUND)
    assert red == name
    assert name not in others
