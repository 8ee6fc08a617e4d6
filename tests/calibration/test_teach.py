import numpy as np
import pytest

import edge_color as ec
from edge_color import mondrian
from edge_color.calibration.assess import Assessment
from edge_color.calibration.margin_setting import zero_margin
from edge_color.calibration.samples import Colours


def shaded(colour, count, seed=0):
    rng = np.random.default_rng(seed)
    pixels = rng.uniform(0.35, 1.1, (count, 1)) * colour + rng.normal(0, 3, (count, 3))
    return pixels.clip(0, 255).astype(np.uint8)


def scene(count, seed):
    floor = [
        shaded(colour, count * 3, seed)
        for colour in ((70, 90, 190), (200, 200, 200), (40, 160, 60))
    ]
    return {"ball": shaded((40, 35, 210), count, seed), "floor": np.concatenate(floor)}


@pytest.mark.parametrize("count", [20, 2000])
def test_shading_and_stray_samples_are_absorbed(count):
    samples, unseen = scene(count, 0), scene(2000, 1)
    samples["floor"] = np.concatenate([samples["floor"], samples["ball"][: count // 20]])
    palette = ec.calibrate(samples)
    assert np.mean(palette.classify(unseen["ball"]) == 0) > 0.93
    assert np.mean(palette.classify(unseen["floor"]) == 0) < 0.02
    assert sum(len(each.spheres) for each in palette.classes) <= 20


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_it_is_repeatable_and_indifferent_to_order(method):
    samples = scene(50, 0)
    flipped = {name: pixels[:, ::-1] for name, pixels in samples.items()}
    assert ec.calibrate(samples, method=method) == ec.calibrate(flipped, order="rgb", method=method)


@pytest.mark.parametrize("method", ["refined", "paper"])
@pytest.mark.parametrize(
    "pixels", [shaded((40, 35, 210), 300), np.array([[30, 26, 150]], np.uint8)]
)
def test_one_class_does_not_claim_everything(method, pixels):
    palette = ec.calibrate({"ball": pixels}, method=method)
    assert np.mean(palette.classify(pixels) == 0) > 0.95
    assert palette.classify([[255, 255, 255], [200, 40, 30], [40, 200, 40]]).tolist() == [-1] * 3


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_identical_classes_are_reported(method):
    same = Colours.of(shaded((40, 35, 210), 200))
    samples = {"a": same, "b": same, "c": Colours.of(shaded((200, 90, 20), 200))}
    palette = ec.calibrate(samples, method=method)
    assessment = Assessment.of(palette, samples)
    assert assessment.scores[2].recall > 0.95
    assert [text[:7] for text in assessment.warnings] == ["a and b"]


def test_shares_move_the_boundary():
    samples = mondrian.samples(300, 0.04, np.random.default_rng(0), labels=[0, 1])
    claimed = [
        np.mean(
            ec.calibrate(samples, shares={"color1": share, "color2": 1}).classify(samples["color1"])
            == 0
        )
        for share in (0.02, 50)
    ]
    assert claimed[0] < claimed[1] - 0.2


def test_zero_margin_radius_and_merit():
    own, others = np.array([[1.0, 0, 0], [3, 0, 0], [9, 0, 0]]), np.array([[0.0, 5, 0], [0, 0, 8]])
    radii, merits = zero_margin(np.zeros((1, 3)), own, np.array([2, 1, 4]), others)
    assert (radii[0], merits[0]) == (5, 3)


def test_the_papers_margin_and_rounds_trade_wrong_for_unclassified():
    samples = mondrian.samples(20, 0.02, np.random.default_rng(0))
    picture, truth = mondrian.mondrian((128, 128), 48)

    def outcome(margin, rounds):
        labels = ec.calibrate(samples, method="paper", margin=margin, rounds=rounds).classify(
            picture
        )
        return np.mean((labels != truth) & (labels >= 0)), np.mean(labels < 0)

    plain, wide, longer = outcome(0, 1), outcome(0.4, 1), outcome(0.4, 4)
    assert wide[0] < plain[0] and wide[1] > plain[1]
    assert longer[1] < wide[1]


@pytest.mark.parametrize(
    ("samples", "options", "words"),
    [
        ({}, {}, "1 to 255"),
        ({"a": []}, {}, "'a' has no samples"),
        ({"a": np.zeros((5, 3))}, {}, "float64"),
        ({"a": [[1, 2, 300]]}, {}, "300"),
        ({"a": [[1, 2, 3]]}, {"margin": 25}, "0.25"),
        ({"a": [[1, 2, 3]]}, {"shares": {"b": 1}}, "shares"),
    ],
)
def test_bad_input_is_named(samples, options, words):
    with pytest.raises(ec.InputError, match=words):
        ec.calibrate(samples, **options)


@pytest.mark.parametrize(
    "pixels", [np.uint8([(46, 36, 151), (26, 22, 64), (79, 64, 121)]), shaded((50, 45, 190), 3000)]
)
def test_a_class_alone_leaves_everyday_colours_out(pixels):
    palette = ec.calibrate({"red": pixels})
    tints = (200, 200, 200), (210, 190, 180), (160, 185, 205), (60, 60, 65), (90, 140, 170)
    everyday = np.concatenate([shaded(tint, 500) for tint in tints])
    assert np.mean(palette.classify(everyday) == 0) < 0.02
    assert np.mean(palette.classify(pixels) == 0) > 0.95


def test_a_class_reaches_vivid_forms_that_no_other_class_holds():
    def lit(colour):
        return np.uint8(np.random.default_rng(0).normal(colour, 3, (500, 3)).clip(0, 255))

    samples = {"buoy": lit((120, 150, 200)), "background": lit((150, 160, 140))}
    assert np.mean(ec.calibrate(samples).classify(lit((75, 135, 235))) == 0) > 0.95
    with_rival = ec.calibrate({**samples, "cone": lit((75, 135, 235))})
    assert np.mean(with_rival.classify(lit((75, 135, 235))) == 2) > 0.95
