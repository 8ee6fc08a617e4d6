"""What the page says of the running loop is so."""

import re
import signal
import threading
from pathlib import Path

import tomlkit
from playwright.sync_api import expect

from edge_color.video.frame import Frame, Recording
from tests.scenes import cli, write_clip
from tests.studio.footage import GROUND, ON_BLUE, ON_RED, RED, footage, scene
from tests.studio.pages import (
    button,
    chip,
    downloaded,
    drag,
    expect_color,
    on_screen,
    teach_the_red_ball,
)

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
RATE = re.compile(r"\d fps")


def expect_trouble(page, notice):
    expect(page.locator("#notice")).to_contain_text(notice)
    expect(page.locator("#fps")).to_have_text("\N{EN DASH}")
    expect(page.locator("#state")).not_to_have_text("playing")
    expect(page.locator("#result-picture")).to_have_css("opacity", "0.25")


def expect_recovery(page):
    expect(page.locator("#notice")).to_be_hidden()
    expect(page.locator("#fps")).to_have_text(RATE)
    with page.expect_response(lambda answer: "stream/after" in answer.url and answer.status == 200):
        pass


def test_a_clip_plays_on_through_a_dropped_connection_and_a_suspension(serve, visit):
    write_clip(Path("clip.mp4"), [scene()] * 3, [0, 0.1, 0.2])
    command, url = serve("stream", "clip.mp4", "--order", "bgr", "--serve", 0)
    page = visit(url)
    expect_recovery(page)
    page.context.set_offline(True)
    expect_trouble(page, "does not answer")
    page.context.set_offline(False)
    expect_recovery(page)
    command.send_signal(signal.SIGSTOP)
    expect_trouble(page, "does not answer")
    command.send_signal(signal.SIGCONT)
    expect_recovery(page)
    assert page.request.get(url + "status.json").json()["frames"] > 3
    command.terminate()
    assert command.wait() == 0


def test_a_starved_source_and_a_stop_are_told(start, visit):
    fed = threading.Event()

    def read():
        for number in range(10**6):
            yield Frame(scene(), number / 10)
            fed.wait()

    try:
        page = visit((studio := start(Recording("standard input", read))).url)
        expect_trouble(page, "stopped sending frames")
    finally:
        fed.set()
    expect_recovery(page)
    studio.view.close()  # as at a stop, but the server stays up until the page has heard
    expect_trouble(page, "The command has stopped")
    studio.stop()
    page.wait_for_event("requestfailed")
    expect(page.locator("#notice")).to_contain_text("The command has stopped")
    expect(page.locator("#message")).to_be_hidden()
    expect(page.locator("main :is(button, select, input):enabled")).to_have_count(0)


def test_three_windows_all_work(start, visit):
    url = start().url
    first, _, last = pages = [visit(url) for _ in range(3)]
    chip(last, "#classes", "red").click()
    chip(first, "#classes", "blue").click()
    for page in pages:
        expect_color(page, "#original-picture", ON_RED, RED)
        expect_color(page, "#result-picture", ON_RED, WHITE)
        expect_color(page, "#result-picture", ON_BLUE, WHITE)


def test_a_held_picture_is_shown_as_each_setting_says(start, visit):
    page = visit(start(footage(scene(), scene()), order="auto", assume="rgb").url)
    expect_color(page, "#original-picture", ON_RED, RED)
    button(page, "Pause").click()
    expect(page.locator("#state")).to_have_text("paused")
    page.get_by_label("Read frames as").select_option("rgb")
    expect(page.locator("#order")).to_have_text("RGB, stated")
    expect_color(page, "#result-picture", ON_RED, RED[::-1])
    page.get_by_label("Read frames as").select_option("bgr")

    expect(page.locator("#choose-hint")).to_be_visible()
    chip(page, "#classes", "yellow").click()
    expect(page.locator("#found")).to_have_text("nothing found")
    chip(page, "#classes", "red").click()
    expect(page.locator("#found")).to_have_text("1 red")
    box_corner = 27.5 / 160, 32.5 / 90
    for paint, ball, ground in [("mask", WHITE, BLACK), ("none", RED, GROUND)]:
        page.locator("[name=paint]").select_option(paint)
        expect_color(page, "#result-picture", ON_RED, ball)
        expect_color(page, "#result-picture", box_corner, ground, tolerance=25)


def test_a_change_of_light_is_shown(start, visit):
    player = footage(scene(), scene() // 2)
    player.pause()
    page = visit(start(player).url + "#teach")
    teach_the_red_ball(page)
    expect(page.locator("#light")).to_contain_text("as taught")
    button(page, "Step forward").click()
    expect(page.locator("#light")).to_contain_text("darker")
    page.locator("[name=light]").select_option("fixed")
    expect(page.locator("#light")).to_contain_text("not followed")


def test_zones_lines_and_filters_are_drawn_counted_and_saved(start, visit):
    player = footage(*(scene(red_at=(0.2 + step / 50, 0.5)) for step in range(15)))
    page = visit(start(player, filter=["red", "blue"]).url + "#targets")
    expect(page.locator("#target-rows tr")).to_have_count(2)
    for corner in [(0.6, 0.1), (0.95, 0.1), (0.95, 0.9), (0.6, 0.9), (0.6, 0.1)]:
        page.mouse.click(*on_screen(page, "#surface", corner))
    expect(page.locator("#found")).to_have_text("1 blue")
    expect(page.locator("#shapes output")).to_contain_text("blue covers 1")
    button(page, "Remove").click()
    page.get_by_label("Ignore").check()
    drag(page, (0.62, 0.2), (0.7, 0.3), "#surface")
    expect(page.locator("#handles i")).to_have_count(2)
    drag(page, (0.7, 0.3), (0.9, 0.8), "#surface")
    expect(page.locator("#found")).to_have_text("1 red")

    page.get_by_label("Count line").check()
    drag(page, (0.33, 0.05), (0.33, 0.95), "#surface")
    expect(page.locator("#shapes output").nth(1)).to_contain_text(re.compile(r"[1-9]\d* right"))
    page.locator("#shapes").get_by_label("Name").nth(1).fill("gate")
    page.get_by_label("Minimum area").fill("900")
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_have_text("nothing found")
    page.get_by_label("Minimum area").fill("90")
    button(page, "Save config").click()
    expect(page.locator("#config-progress")).to_have_text("Saved to ball.toml")
    config = tomlkit.parse(Path("ball.toml").read_text())
    assert (config["min-area"], list(config["line"])) == (90, ["gate"])
    assert downloaded(page, "Download config") == ("ball.toml", config.as_string())

    write_clip(Path("clip.mp4"), [scene(red_at=(0.2 + n / 50, 0.5)) for n in range(15)])
    last = cli("stream", "clip.mp4", "--config", "ball.toml", "--targets", "-").stdout.split(b"\n")
    assert b'"right": 1' in last[-2]
    assert b'"name": "blue"' not in last[-2]
