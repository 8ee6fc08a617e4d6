"""The systemd unit and its config file, short of running them under systemd."""

import configparser
from pathlib import Path

from tests.scenes import cli, read_clip

RECIPES = Path(__file__).parents[1] / "runtime"


def test_the_unit_records_within_a_bound_and_stops_restarting():
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(RECIPES / "edge-color.service")
    pause, starts = int(unit["Service"]["RestartSec"]), int(unit["Unit"]["StartLimitBurst"])
    assert pause * starts < int(unit["Unit"]["StartLimitIntervalSec"])

    config = (RECIPES / "edge-color.toml").read_text()
    Path("c.toml").write_text(config.replace(unit["Service"]["WorkingDirectory"], "."))
    with Path("camera-20200101-000000.mp4").open("wb") as old:
        old.truncate(11 * 2**30)  # sparse, so it takes no room
    _, *arguments = unit["Service"]["ExecStart"].replace("/etc/edge-color.toml", "c.toml").split()
    cli(*arguments, "--demo", "--frames", 2, "--order", "bgr")
    (recording,) = Path().glob("camera-*")
    assert len(read_clip(recording)[0]) == 2
