"""No work is lost in the browser, and what is taught is what was painted."""

from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import edge_color as ec
from tests.scenes import until
from tests.studio.footage import (
    BLUE,
    HEIGHT,
    ON_BLUE,
    ON_GROUND,
    ON_RED,
    RED,
    WIDTH,
    folder,
    footage,
    scene,
)
from tests.studio.pages import (
    PHONE,
    button,
    chip,
    downloaded,
    drag,
    enter_name,
    expect_color,
    freeze,
    names_of,
    on_screen,
    pixel,
    pressed,
    teach_the_red_ball,
)

MARKUP = "<img src=x onerror=alert(1)>"


def strokes(studio):
    return studio.state.snapshot()["strokes"]


def test_paint_see_save_and_download(start, visit):
    page = visit(start().url + "#teach")
    teach_the_red_ball(page, MARKUP)
    assert downloaded(page, "Download") == ("ball.json", Path("ball.json").read_text())
    assert "points" not in Path("ball.json").read_text()


def test_a_page_left_open_gets_the_next_run_s_frame_and_can_resume(start, visit):
    first = start()
    page = visit(first.url + "#teach")
    freeze(page)
    enter_name(page, "ball")
    drag(page, ON_RED)
    until(lambda: strokes(first))
    first.stop()
    expect(page.locator("#notice")).not_to_be_empty()

    start(footage(scene((40, 160, 40))), port=urlsplit(first.url).port)
    expect(page.locator("#draft")).to_contain_text("not saved: ball")
    freeze(page)
    expect_color(page, "#frozen", ON_GROUND, (40, 160, 40))
    button(page, "Resume").click()
    expect(page.locator("#brushes button")).to_have_text(["ball", "background"])
    expect(page.locator("#draft")).to_be_hidden()
    assert names_of(downloaded(page, "Download")[1], RED) == ["ball"]


def test_strokes_outlast_a_lost_connection_and_a_lost_answer(start, visit):
    page = visit((studio := start()).url + "#teach")
    freeze(page)
    page.context.set_offline(True)
    expect(page.locator("#notice")).to_contain_text("does not answer")
    drag(page, ON_RED)
    page.route("**/edit?*", lambda route: (route.fetch(), route.abort()), times=1)
    page.context.set_offline(False)
    expect(page.locator("#progress")).to_have_text("Not saved")
    assert len(strokes(studio)) == 1


def test_download_waits_for_a_stroke_that_is_still_on_its_way(start, visit):
    page = visit(start().url + "#teach")
    teach_the_red_ball(page)
    held = []
    page.route("**/edit?*", lambda route: held.append(route), times=1)
    page.get_by_label("Class name").fill("cup")
    drag(page, ON_BLUE)
    with page.expect_download() as download:
        button(page, "Download").click()
        held[0].continue_()
    assert names_of(ec.Palette.load(download.value.path()), RED, BLUE) == ["ball", "cup"]


def test_a_reload_and_a_second_tab_show_the_same(start, visit):
    page = visit(url := start().url + "#teach")
    other = visit(url)
    other.get_by_label("Margin").focus()
    freeze(page)
    enter_name(page, "ball")
    drag(page, ON_RED)
    enter_name(page, "unpainted")
    freeze(page)
    chip(page, "#frames", "1").click()
    page.get_by_label("Margin").fill("30")
    expect(other.get_by_label("Margin")).to_have_value("30")
    page.reload()
    for tab in (page, other):
        expect(tab.locator("#brushes button")).to_have_text(["ball", "unpainted", "background"])
        expect(pressed(tab, "#brushes")).to_have_text("unpainted")
        expect(pressed(tab, "#frames")).to_have_text("1")
        expect(tab.get_by_label("Margin")).to_have_value("30")
    button(other, "Save").click()
    expect(page.locator("#progress")).to_have_text("Saved to ball.json")
    assert ec.Palette.load("ball.json").margin == 0.3


def test_going_on_from_a_palette_keeps_its_classes_its_margin_and_the_choices(start, visit):
    basic = ec.Palette.load("basic")
    page = visit(start(palette=basic.with_margin(0.3)).url + "#teach")
    expect(page.get_by_label("Margin")).to_have_value("30")
    chip(page, "#classes", "blue").click()
    page.get_by_label("Margin").fill("10")
    freeze(page)
    enter_name(page, "ball")
    drag(page, ON_RED)
    chip(page, "#classes", "yellow").click()
    expect(pressed(page, "#classes")).to_have_text(["yellow", "blue", "ball"])
    button(page, "Save").click()
    expect(page.locator("#progress")).to_have_text("Saved to ball.json")
    saved = ec.Palette.load("ball.json")
    assert (saved.names, saved.margin) == ((*basic.names, "ball"), 0.1)


def test_naming_renaming_and_removing(start, visit):
    page = visit(start().url + "#teach")
    brushes = page.locator("#brushes button")
    freeze(page)
    drag(page, ON_RED)
    enter_name(page, "barrel")
    expect(brushes).to_have_text(["barrel", "background"])
    expect(page.locator("#found")).to_have_text("1 barrel")

    page.get_by_label("Class name").fill("x" * 65)
    expect(page.locator("#name-check")).to_contain_text("1 to 64 printable characters")
    enter_name(page, "Background")
    expect(pressed(page, "#brushes")).to_have_text("background")
    enter_name(page, "cup")
    drag(page, ON_BLUE)
    button(page, "Rename class").click()
    enter_name(page, "mug")
    expect(pressed(page, "#classes")).to_have_text(["barrel", "mug"])
    until(lambda: all(pixel(page, "#tint", place)[3] for place in (ON_RED, ON_BLUE)))
    red_tint, blue_tint = (pixel(page, "#tint", place) for place in (ON_RED, ON_BLUE))
    assert abs(red_tint - blue_tint).max() > 100
    assert pixel(page, "#paint", ON_BLUE)[:3] == pytest.approx(blue_tint[:3], abs=3)

    button(page, "Remove class").click()
    expect(brushes).to_have_text(["barrel", "background"])
    expect(page.locator("#found")).to_have_text("1 barrel")


def test_undo_and_redo_show_their_frame_and_leave_the_name_box_alone(start, visit):
    page = visit((studio := start()).url + "#teach")
    freeze(page)
    page.get_by_label("Class name").press_sequentially("ball")
    drag(page, ON_RED)
    freeze(page)
    page.get_by_label("Class name").press_sequentially("cu")
    page.locator("#paint").press("Control+z")
    expect(pressed(page, "#frames")).to_have_text("1")
    expect(page.get_by_label("Class name")).to_have_value("cu")
    until(lambda: not strokes(studio))
    chip(page, "#frames", "2").click()
    button(page, "Redo").click()
    expect(pressed(page, "#frames")).to_have_text("1")
    until(lambda: len(strokes(studio)) == 1)


def test_on_a_phone_a_pinch_zooms_and_a_tap_or_the_keyboard_paints(start, visit):
    page = visit((studio := start()).url + "#teach", **PHONE)
    freeze(page)
    for part in ("#result-picture", "#freeze", "#viewport"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    before, (x, y) = page.locator("#paint").bounding_box(), on_screen(page, "#paint", ON_RED)
    touch = page.context.new_cdp_session(page)
    for kind, fingers in [
        ("touchStart", [-20]),
        ("touchStart", [-20, 20]),
        ("touchMove", [-40, 40]),
        ("touchMove", [-60, 60]),
        ("touchEnd", []),
    ]:
        points = [{"x": x + dx, "y": y, "id": number} for number, dx in enumerate(fingers)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert page.locator("#paint").bounding_box()["width"] / before["width"] == pytest.approx(3, 0.1)

    page.touchscreen.tap(x, y)
    for key in ("Space", "ArrowRight", "ArrowRight", "Space"):
        page.locator("#paint").press(key)
    expect(page.locator("#progress")).to_have_text("Not saved")
    tap, line = strokes(studio)
    assert tap["points"][0] == pytest.approx((ON_RED[0] * WIDTH, ON_RED[1] * HEIGHT), abs=2)
    assert len(line["points"]) == 3


def test_pause_step_and_seek_in_a_folder_with_a_cut_picture(start, visit):
    Path("pictures").mkdir()
    Path("pictures/059-cut.jpg").write_bytes(b"\xff\xd8\xff\xe0\x00\x10JFIF")
    page = visit(start(folder(61)).url + "#teach")
    page.get_by_label("Go to frame").fill("59")
    page.keyboard.press("Enter")
    expect(page.locator("#position")).to_have_text("058.png, 59 of 62")
    expect(page.locator("#state")).to_have_text("paused")
    button(page, "Step forward").click()
    expect(page.locator("#position")).to_contain_text("059.png")
    expect(page.locator("#warnings")).to_contain_text("059-cut.jpg")
    freeze(page)
    expect(page.locator("#frame-name")).to_have_text("059.png")
    expect_color(page, "#frozen", ON_GROUND, (59, 59, 59))
    button(page, "Step back").click()
    expect(page.locator("#position")).to_contain_text("058.png")
    button(page, "Play").click()
    expect(page.locator("#position")).to_contain_text("000.png")
