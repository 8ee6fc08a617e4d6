import re
from pathlib import Path

import pytest

import edge_color as ec
from edge_color.targets.config import config_text
from tests.cli.in_process import json_lines, rolling_ball, stream

CONFIG = """\
source = "in.mp4"  # the belt's café
order = "rgb"
filter = "red"
min_area = 50
targets = "t.jsonl"
frames = 2
window = false

[zone]
"far end" = [[0, 0], [640, 0], [640, 300]]
near = [0, 0, 0.5, 1]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_options_come_from_the_file_and_the_command_line_wins(encoding):
    rolling_ball()
    Path("c.toml").write_text(CONFIG, encoding, newline="\r\n")
    stream("--config", "c.toml", "--order", "auto", "--filter", "blue")
    _, line = json_lines("t.jsonl")
    assert (line["order"], [*line["zones"]]) == ("bgr", ["far end", "near"])
    assert [target["name"] for target in line["targets"]] == ["blue"]


def test_a_source_on_the_command_line_replaces_the_files():
    Path("c.toml").write_text(CONFIG)
    stream("--config", "c.toml", "--demo")
    assert json_lines("t.jsonl")[0]["size"] == [960, 540]


def test_a_palette_is_found_beside_the_config_and_idle_keys_are_named(caplog):
    ec.Palette.load("basic").save("etc/p.json")
    Path("etc/c.toml").write_text("palette = 'p.json'\nbest = 1")
    stream(*rolling_ball(1), "--config", "etc/c.toml", "--blobs", "b")
    assert json_lines("b")[0]["blobs"][0]["name"] == "red"
    assert "best in etc/c.toml is not used" in caplog.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("min-aera = 3", "unknown key 'min-aera'; did you mean min-area?"),
        ("config = 'c.toml'", "unknown key 'config'"),
        ("[stream]\nbest = 1", "unknown key 'stream'"),
        ("best = 1.5", "bad best"),
        ("best = true", "bad best"),
        ("best = 0", "bad best"),
        ("fps = [1]", "bad fps"),
        ("window = 'no'", "bad window: give true or false"),
        ("paint = 'pink'", "paint must be"),
        ("min-area = 1\nmin_area = 2", "twice"),
        ("best = ", "not valid TOML"),
        ("[zone]\nbelt = [0, 0, 2000, 9]", "'belt' has the point 2000,9 outside"),
        ("[line]\ngate = true", "gate=True"),
        pytest.param("#" * (1 << 21), "limit", id="huge"),
    ],
)
def test_a_fault_is_named(text, words):
    Path("c.toml").write_text(text)
    with pytest.raises(ec.InputError, match=re.escape(words)):
        stream("--demo", "--order", "bgr", "--filter", "red", "--config", "c.toml")


def test_saved_settings_run_and_the_rest_of_the_file_stays():
    rolling_ball()
    zones = [ec.Zone(name='a="b", c', points=[(0, 0), (1, 1)])]
    lines = [ec.Line(name="gate", points=[(260, 0), (260, 480)])]
    options = {"filter": ["red", "blue"], "order": None}
    text = config_text(options, ec.TargetSettings(best=1), zones, lines, existing=CONFIG)
    Path("c.toml").write_text(text, "utf-8")
    stream("--config", "c.toml")
    last = json_lines("t.jsonl")[-1]
    assert "# the belt's café" in text and "min_area" not in text
    assert (len(last["targets"]), [*last["zones"]]) == (1, ['a="b", c'])
    assert last["counts"]["gate"]["red"]["right"] == 1
