from itertools import islice
from pathlib import Path

import pytest

import edge_color as ec
from edge_color.pictures import write_picture
from edge_color.video.clips import clip_source
from edge_color.video.player import Player
from edge_color.video.stills import folder_source
from tests.scenes import encode, noise, number_of, numbered


def test_a_clip_plays_round_and_round_and_its_time_starts_again():
    frames = list(islice(Player(clip_source(encode("c.mp4", numbered(3)))), 7))
    assert [*map(number_of, frames)] == [0, 1, 2, 0, 1, 2, 0]
    assert [frame.time for frame in frames] == pytest.approx([n % 3 / 25 for n in range(7)])


def test_pause_step_and_seek():
    player = Player(clip_source(encode("c.mp4", numbered(40), options={"g": "10", "crf": "9"})))
    frames = map(number_of, player)
    assert next(frames) == 0
    player.pause()
    assert [*islice(frames, 2)] == [0, 0]
    for control, amount, shown in [
        (player.step, 1, 1),
        (player.seek, 25, 25),
        (player.step, -1, 24),
        (player.seek, 999, 39),
        (player.step, 1, 0),
        (player.step, -1, 39),
    ]:
        control(amount)
        assert [*islice(frames, 2), player.position] == [shown] * 3
    player.play()
    assert [*islice(frames, 2)] == [0, 1]


def test_a_cut_picture_is_named_once_and_stepped_over(caplog):
    for number, picture in enumerate(numbered(4)):
        write_picture(f"in/{number}.png", picture)
    for name in ("in/0.png", "in/2.png"):
        Path(name).write_bytes(Path(name).read_bytes()[:130])
    player = Player(folder_source(Path("in"), 30))
    frames = (frame.name for frame in player)
    assert [*islice(frames, 0, 80, 20)] == ["1.png", "3.png", "1.png", "3.png"]
    for amount, shown in [(-1, "1.png"), (-1, "3.png"), (1, "1.png"), (1, "3.png")]:
        player.step(amount)
        assert next(frames) == player.picture == shown
    assert len(player.skipped) == 2
    assert caplog.text.count("2.png") == 1


def test_a_cut_clip_plays_as_far_as_it_goes():
    path = encode("c.mkv", noise(40, 64, 64, 3), options={"bf": "0"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    player = Player(clip_source(path))
    frames = iter(player)
    next(frames)
    player.seek(39)
    assert [frame.index for frame in islice(frames, 50)].count(0) >= 2
    assert 10 < player.length < 25
    assert len(player.skipped) == 1


def test_a_folder_with_nothing_readable_is_an_error():
    Path("cut.jpg").touch()
    with pytest.raises(ec.InputError, match="Nothing in"):
        next(iter(Player(folder_source(Path(), 30))))
