"""The studio's state, without a browser."""

import json
import threading
from pathlib import Path

import pytest
import tomlkit

import edge_color as ec
from edge_color.studio import frames
from edge_color.studio.frames import FrozenFrame, with_frame
from tests.studio.footage import (
    BLUE,
    GROUND,
    HEIGHT,
    ON_BLUE,
    ON_GROUND,
    ON_RED,
    RED,
    WIDTH,
    footage,
    scene,
)
from tests.studio.pages import names_of


def dab(studio, name, place):
    if not studio.state.snapshot()["frames"]:
        studio.edit("freeze")
    if name:
        studio.edit("add_class", name=name)
    frame, points = (
        studio.state.snapshot()["brush"]["frame"],
        [(place[0] * WIDTH, place[1] * HEIGHT)],
    )
    studio.edit("paint", stroke={"frame": frame, "name": name, "radius": 7, "points": points})


def saved(studio):
    studio.edit("save_palette")
    palette = ec.Palette.load(studio.state.files.palette)
    assert palette == studio.pipeline.palette
    return palette


def drafts():
    return list(Path(".state").rglob("*.json"))


def test_later_paint_and_the_eraser_cover_earlier_paint(start):
    studio = start()
    for name, place in [("ball", ON_RED), ("ball", ON_GROUND), ("ball", ON_BLUE)]:
        dab(studio, name, place)
    dab(studio, "background", ON_GROUND)
    dab(studio, None, ON_BLUE)
    red, ground, blue = names_of(saved(studio), RED, GROUND, BLUE)
    assert (red, ground) == ("ball", "background")
    assert blue != "ball"


def test_going_on_keeps_the_classes_and_the_margin(start):
    dab(first := start(), "ball", ON_RED)
    first.edit("set_margin", margin=0.3)
    second = start(output="more.json", palette=saved(first), filter="ball")
    assert second.settled()["margin"] == 0.3
    dab(second, "cup", ON_BLUE)
    assert (palette := saved(second)).margin == 0.3
    assert names_of(palette, RED, BLUE) == ["ball", "cup"]


def test_going_on_from_a_palette_with_no_samples(start):
    basic = ec.Palette.load("basic")
    bare = basic.replace(
        classes=[each.model_copy(update={"samples": {}}) for each in basic.classes]
    )
    dab(studio := start(palette=bare, filter="blue"), "ball", ON_RED)
    assert (palette := saved(studio)).foreground == (*basic.foreground, "ball")
    assert names_of(palette, RED, BLUE, (20, 220, 230)) == ["ball", "blue", "yellow"]
    assert studio.pipeline.filter == ("blue", "ball")


def test_a_class_chosen_while_a_palette_is_being_installed_holds(start, monkeypatch):
    dab(studio := start(), "ball", ON_RED)
    studio.settled()
    installing, chosen, configure = threading.Event(), threading.Event(), studio.pipeline.configure

    def slowly(**changes):
        installing.set()
        chosen.wait()
        configure(**changes)

    monkeypatch.setattr(studio.pipeline, "configure", slowly)
    dab(studio, "cup", ON_BLUE)
    installing.wait()
    studio.edit("choose_class", name="ball", chosen=False)
    chosen.set()
    assert saved(studio).foreground == ("ball", "cup")
    assert studio.pipeline.filter == ("cup",)


def test_choices_made_before_teaching_hold(start):
    (studio := start()).edit("choose_class", name="blue", chosen=True)
    studio.edit("set_margin", margin=0.2)
    studio.settled()
    assert studio.pipeline.filter == ("blue",)
    dab(studio, "ball", ON_RED)
    assert saved(studio).margin == 0.2
    studio.edit("undo")
    studio.settled()
    assert studio.pipeline.filter == ("blue",)


def test_undo_brings_back_a_renamed_or_removed_class_and_keeps_the_margin(start):
    studio = start(palette="basic", filter="red")
    studio.edit("rename_class", name="red", new_name="ball")
    assert names_of(saved(studio), RED) == ["ball"]
    assert studio.pipeline.filter == ("ball",)
    studio.edit("remove_class", name="ball")
    assert "ball" not in saved(studio).names
    studio.edit("set_margin", margin=0.1)
    studio.edit("undo")
    studio.edit("undo")
    assert (palette := saved(studio)).names == ec.Palette.load("basic").names
    assert (palette.margin, studio.pipeline.filter) == (0.1, ("red",))


@pytest.mark.parametrize(
    ("edit", "arguments", "words"),
    [
        ("add_class", {"name": "a\tb"}, "printable"),
        ("rename_class", {"name": "red", "new_name": "Blue"}, "already a class 'blue'"),
        ("rename_class", {"name": "red", "new_name": "BACKGROUND"}, "already a class"),
        ("remove_class", {"name": "absent"}, "no class 'absent'"),
        ("set_brush", {"frame": "of an earlier run"}, "no longer frozen"),
        ("set_mode", {"name": "paint", "value": "gold"}, "paint must be"),
        ("set_filter", {"name": "min_fill", "value": 7}, "min_fill"),
        ("add_shape", {"kind": "line", "points": [(0, 0), (500, 9)]}, "outside the 160x90 frame"),
        ("close", {}, "no edit 'close'"),
    ],
)
def test_a_refused_edit_changes_nothing(start, edit, arguments, words):
    before = (studio := start(filter="red")).settled()
    with pytest.raises(ec.InputError, match=words):
        studio.edit(edit, **arguments)
    assert studio.settled() == before


def test_unsaved_work_is_kept_until_it_is_saved_or_discarded(start, caplog):
    dab(first := start(), "ball", ON_RED)
    first.edit("add_shape", kind="line", points=[(0.5, 0), (0.5, 1)])
    first.edit("set_margin", margin=0.25)
    first.settled()
    assert drafts()  # already now, so that it outlasts a crash
    first.stop()
    assert "choose Resume" in caplog.text
    assert set(json.loads(drafts()[0].read_text())) == {"palette", "named", "chosen", "settings"}

    (elsewhere := footage()).name = "another camera"
    assert start(elsewhere).settled()["draft"] is None
    dab(second := start(), "cup", ON_BLUE)
    second.stop()
    offer = (third := start()).settled()["draft"]
    assert offer["holds"] == ["cup"]
    third.edit("discard", draft=offer["name"])
    offer = third.settled()["draft"]
    assert offer["holds"] == ["ball", "line 1"]
    third.edit("resume", draft=offer["name"])
    palette = saved(third)
    assert (names_of(palette, RED), palette.margin) == (["ball"], 0.25)
    assert (third.pipeline.filter, len(third.pipeline.lines)) == (("ball",), 1)
    third.settled()
    assert len(drafts()) == 1
    third.edit("save_config")
    third.stop()
    assert not drafts()


def test_a_draft_that_cannot_be_written_is_told(start):
    Path(".state").touch()
    dab(studio := start(), "ball", ON_RED)
    assert "cannot be kept" in studio.settled()["warnings"][0]
    assert saved(studio).foreground == ("ball",)


def test_saving_a_config_keeps_what_the_files_held(start):
    Path("site").mkdir()
    Path("site/belt.json").write_text("another palette")
    (config := Path("site/belt.toml")).write_text('# The east belt\nsource = "csi://0"\n')
    options = {"source": "rtsp://user:secret@camera/"}
    studio = start(output=None, files={"config_path": config, "options": options}, light="each")
    dab(studio, "ball", ON_RED)
    studio.edit("set_mode", name="paint", value="mask")
    studio.edit("save_config")
    assert config.read_text().startswith('# The east belt\nsource = "csi://0"\n')
    keys = tomlkit.parse(config.read_text())
    assert (keys["palette"], keys["paint"], keys.get("light")) == ("belt-2.json", "mask", None)
    assert names_of(ec.Palette.load("site/belt-2.json"), RED) == ["ball"]
    assert Path("site/belt.json").read_text() == "another palette"
    assert "secret" not in studio.state.config()


def test_only_unpainted_frames_make_room(monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAME_BYTES", 2 * scene().nbytes)
    frame = FrozenFrame(scene(), None)
    painted, spare = held = with_frame(with_frame({}, frame, ()), frame, ())
    held = with_frame(held, frame, {painted})
    assert (len(held), painted in held, spare in held) == (2, True, False)
    with pytest.raises(ec.InputError, match="Too many frames"):
        with_frame(held, frame, set(held))
