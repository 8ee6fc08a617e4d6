"""The main path in Firefox, through Mozilla's driver, since Playwright needs a build of its own."""

import pytest
from marionette_driver.marionette import Marionette

import edge_color as ec
from tests.scenes import until
from tests.studio.footage import GROUND, ON_GROUND, ON_RED, RED
from tests.studio.pages import READ_PIXEL, names_of


@pytest.fixture
def firefox(need):
    offline = {"network.dns.disabled": True}
    driver = Marionette(
        port=0, app="fxdesktop", bin=need("firefox-esr"), headless=True, prefs=offline
    )
    try:
        driver.start_session()
        yield driver
    finally:
        driver.cleanup()


def test_paint_see_and_save(start, firefox):
    def shown(selector):
        found = until(lambda: firefox.find_elements("css selector", selector))[0]
        until(lambda: found.is_displayed() and found.is_enabled())
        return found

    def dab(place):
        canvas, mouse = shown("#paint"), firefox.actions.sequence("pointer", "mouse")
        x, y = (
            round((at - 0.5) * canvas.rect[side]) for at, side in zip(place, sides, strict=True)
        )
        mouse.pointer_move(x, y, origin=canvas).pointer_down()
        mouse.pointer_move(x + 20, y, origin=canvas).pointer_up().perform()

    sides = "width", "height"
    firefox.navigate(start(paint="mask").url + "#teach")
    shown("#freeze").click()
    shown("#name").send_keys("ball\n")
    dab(ON_RED)
    shown("#brushes button:last-child").click()
    dab(ON_GROUND)
    until(lambda: shown("#found").text == "1 ball")
    read = f"return ({READ_PIXEL})(...arguments)", [shown("#result-picture"), ON_RED]
    until(lambda: min(firefox.execute_script(*read, sandbox=None)) > 240)
    shown("#save").click()
    until(lambda: shown("#progress").text == "Saved to ball.json")
    assert names_of(ec.Palette.load("ball.json"), RED, GROUND) == ["ball", "background"]
