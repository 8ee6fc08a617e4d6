import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest

import edge_color as ec
from edge_color.light.views import most_varied, view_of
from edge_color.palette import MAX_VIEWS

HEIGHT, WIDTH = 120, 160
Y, X = np.mgrid[:HEIGHT, :WIDTH]
BALL = np.hypot(X - 110, Y - 70) < 14
ORANGE = (40, 110, 200)
DIM, WARM, COOL = (0.5, 0.5, 0.5), (0.55, 0.9, 1.15), (1.2, 0.8, 0.5)
SETTLED = 30


def room(seed, width=WIDTH):
    """Muted patches of many sizes and colours, none of them orange."""
    rng = np.random.default_rng(seed)
    picture = np.full((HEIGHT, width, 3), rng.uniform(90, 150))
    for _ in range(width // 4):
        (y, x), (tall, wide) = rng.integers((HEIGHT, width)), rng.integers(6, 40, 2)
        picture[y : y + tall, x : x + wide] = rng.uniform(40, 170) * rng.uniform(0.7, 1.2, 3)
    return cv2.GaussianBlur(picture, (3, 3), 0)


def shot(background, light=1.0, ball=BALL):
    shading = 0.85 + 0.3 * (Y[..., None] % 28) / 28
    lit = np.where(ball[..., None], shading * ORANGE, background) @ (
        light if np.ndim(light) == 2 else np.eye(3) * light
    )
    return np.uint8(np.random.default_rng(0).normal(lit, 1).clip(0, 255))


ROOM, OTHER_ROOM = room(0), room(1)
WALL = np.full((HEIGHT, WIDTH, 3), (35, 30, 170)) * np.linspace(0.8, 1.1, WIDTH)[:, None]


@pytest.fixture(scope="module")
def palette():
    picture = shot(ROOM)
    return ec.calibrate({"ball": picture[BALL], "background": picture[~BALL]}, pictures=[picture])


def run(palette, frames, order="bgr", **options):
    with ec.Pipeline("ball", palette, order, paint="none", **options) as pipeline:
        return [pipeline.process(frame) for frame in frames]


def iou(result, truth=BALL):
    return ((result.mask > 0) & truth).sum() / ((result.mask > 0) | truth).sum()


MIXING = np.array([[0.7, 0.1, 0], [0.2, 0.6, 0.2], [0, 0.1, 0.5]])


@pytest.mark.parametrize(
    ("light", "words"),
    [(DIM, "50% darker"), (WARM, "warmer"), (COOL, "cooler"), (MIXING, "cooler")],
)
def test_a_start_under_another_light(palette, light, words):
    frame = shot(ROOM, light)
    (result,), (fixed,) = run(palette, [frame]), run(palette, [frame], light="fixed")
    assert iou(result) > 0.95 and result.light.status == "corrected"
    assert words in result.light.summary.replace("49%", "50%").replace("51%", "50%")
    assert np.array_equal(result.image, frame)
    assert np.array_equal(result.mask > 0, palette.classify(result.light.apply(frame)) == 0)
    assert np.array_equal(fixed.mask > 0, palette.classify(frame) == 0)
    assert fixed.light.status == "fixed"
    assert pickle.loads(pickle.dumps(result.light)) == result.light


def test_the_frames_own_order_is_respected(palette):
    frame = shot(ROOM, COOL)
    assert run(palette, [frame[..., ::-1]], "rgb")[0].light == run(palette, [frame])[0].light


def test_a_repaired_order_leaves_no_correction_behind(palette):
    with ec.Pipeline("ball", palette, "rgb") as pipeline:
        for _ in range(10):
            pipeline.process(shot(ROOM))
        pipeline.configure(order="bgr")
        assert pipeline.process(shot(ROOM)).light.status == "taught"


@pytest.mark.parametrize("background", [ROOM, OTHER_ROOM], ids=["taught view", "untaught view"])
@pytest.mark.parametrize("start", [6, 11, 17, 18])
def test_a_sudden_change_is_followed_and_so_is_its_end(palette, background, start):
    usual, changed = shot(background), shot(background, COOL)
    results = run(palette, [usual] * start + [changed] * SETTLED + [usual] * SETTLED)
    assert iou(results[start]) < 0.3
    assert iou(results[start + SETTLED - 1]) > 0.95
    assert iou(results[-1]) > 0.95 and results[-1].light.gains == (1, 1, 1)


def test_a_target_that_moves_as_the_light_changes(palette):
    moved = np.roll(BALL, -60, axis=1)
    results = run(palette, [shot(ROOM)] * 10 + [shot(ROOM, COOL, moved)] * SETTLED)
    assert iou(results[-1], moved) > 0.95


def test_a_slow_change_is_followed_without_flicker(palette):
    results = run(palette, (shot(ROOM, np.power(COOL, step / 300)) for step in range(300)))
    assert min(map(iou, results)) > 0.9
    red_gains = [result.light.gains[0] for result in results]
    assert red_gains == sorted(red_gains) and red_gains[-1] > 1.8


@pytest.mark.parametrize("light", [1.0, COOL])
@pytest.mark.parametrize(
    ("background", "ball"),
    [(WALL, BALL), (OTHER_ROOM, BALL), (ROOM, X >= 0)],
    ids=["red wall", "another room", "the target fills the frame"],
)
def test_a_new_view_is_not_a_new_light(palette, light, background, ball):
    results = run(palette, [shot(ROOM, light)] * 10 + [shot(background, light, ball)] * 2 * SETTLED)
    assert min(iou(result, ball) for result in results[10:]) > 0.95
    assert {result.light.weights for result in results} == {results[0].light.weights}


def test_a_change_of_light_as_the_camera_turns(palette):
    hall, nothing = np.hstack([ROOM, room(2, 200)]), X < 0
    frames = [
        shot(hall[:, x : x + WIDTH], COOL if x > 90 else 1, nothing) for x in range(0, 200, 2)
    ]
    results = run(palette, frames)
    assert {result.light.gains for result in results[:45]} == {(1, 1, 1)}
    assert np.allclose(np.multiply(results[-1].light.gains[::-1], COOL), 1, atol=0.08)


@pytest.mark.parametrize("mode", ["follow", "each"])
def test_unrelated_pictures_are_each_judged_alone(palette, mode):
    pictures = [shot(ROOM, COOL), shot(WALL), shot(ROOM, DIM), shot(ROOM), shot(ROOM, WARM)]
    alone = [run(palette, [picture])[0].light for picture in pictures]
    assert [result.light for result in run(palette, pictures, light=mode)] == alone


def test_several_views_give_the_light_of_one_that_was_not_taught():
    pictures = [shot(room(seed)) for seed in range(8)]
    samples = {"ball": pictures[0][BALL], "background": np.array(pictures)[:, ~BALL]}
    palette, frame = ec.calibrate(samples, pictures=pictures), shot(room(9), COOL)
    assert iou(run(palette, [frame], light="fixed")[0]) < 0.3
    assert iou(run(palette, [frame])[0]) > 0.9


def test_darkness_is_reported_and_recovered_from(palette):
    frames = [shot(ROOM)] * 10 + [shot(ROOM, 0.02)] * SETTLED + [shot(ROOM, COOL)] * SETTLED
    results = run(palette, frames)
    assert results[9 + SETTLED].light.status == "too far"
    assert iou(results[-1]) > 0.95


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("shape", [(1, 1, 3), (30, 2, 3)])
def test_blank_and_tiny_frames(palette, level, shape):
    blank = np.full(shape, level, np.uint8)
    results = run(palette, [blank] * 10 + [shot(ROOM)] * SETTLED + [blank] * SETTLED)
    assert not results[0].mask.any() and not results[-1].mask.any()
    assert iou(results[9 + SETTLED]) > 0.95


def test_a_version_1_palette_is_never_corrected(palette):
    palette.model_copy(update={"version": 1, "views": ()}).save("old.json")
    assert "views" not in Path("old.json").read_text()
    frame = shot(ROOM, COOL)
    (result,) = run("old.json", [frame])
    assert result.light.status == "fixed"
    assert np.array_equal(result.mask > 0, palette.classify(frame) == 0)


def test_a_view_holds_colours_and_no_positions():
    picture = shot(ROOM)[:96, :96]
    shuffled = np.random.default_rng(0).permutation(picture.reshape(-1, 3)).reshape(picture.shape)
    assert list(view_of(picture).items()) == list(view_of(shuffled).items())


def test_the_odd_view_out_is_among_those_kept():
    views = [{"#808080": 9}] * 20 + [{"#200000": 9}] + [{"#808081": 9}] * 40
    assert len(kept := most_varied(views)) == MAX_VIEWS and {"#200000": 9} in kept


def test_bad_settings_are_named(palette):
    with pytest.raises(ec.InputError, match="follow"):
        ec.Pipeline("ball", palette, "bgr", light="auto")
    with pytest.raises(ec.InputError, match="H x W x 3"):
        ec.calibrate({"ball": [ORANGE]}, pictures=shot(ROOM))
