"""The decisions alone, on stated evidence. A number is the scene's log-odds for RGB over BGR."""

import numpy as np
import pytest

from edge_color.order import policy
from edge_color.order.evidence import Evidence
from edge_color.order.policy import REMEMBERED_VIEWS, Belief
from edge_color.order.scene import Chroma

SURE = 6.0


def seen(odds, view=0, fingerprint=None, has_colours=True):
    signature = np.random.default_rng(view).uniform(0, 255, 192)
    log_odds = {"bgr": 0.0, "rgb": float(odds)}
    return Evidence(log_odds, (odds, 0, -odds), False, has_colours, signature, fingerprint)


def views(*odds, **options):
    return [seen(each, view, **options) for view, each in enumerate(odds)]


def verdict(estimate):
    return estimate.order + ("" if estimate.sure else "?")


@pytest.mark.parametrize(
    ("best", "second", "expected"), [(300, 5, "rgb"), (11, 2, None), (300, 120, None)]
)
def test_a_fingerprint_must_be_strong_and_alone(best, second, expected):
    assert policy.read_fingerprint({"bgr": second, "rgb": best, "grb": 1}) == expected


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        (seen(7), "rgb"),
        (seen(5), "rgb?"),
        (seen(-5), "bgr?"),
        (seen(0), "bgr?"),
        (seen(20, has_colours=False), "rgb?"),
        (seen(-2, fingerprint="rgb"), "rgb"),
        (seen(-4, fingerprint="rgb"), "rgb?"),
        (seen(-4, fingerprint="rgb", has_colours=False), "rgb"),
        (seen(-7, fingerprint="rgb"), "bgr"),
        (seen(2, fingerprint="bgr"), "bgr"),
        (seen(4, fingerprint="bgr"), "rgb?"),
        (seen(7, fingerprint="bgr"), "rgb"),
    ],
)
def test_one_picture(evidence, expected):
    assert verdict(policy.estimate(evidence, SURE)) == expected


def test_a_strong_cast_or_one_tint_is_trusted_less():
    assert policy.trust_in(Chroma(30, 25)) == 1
    assert policy.trust_in(Chroma(100, 15)) == pytest.approx(0.5)
    assert not policy.has_colours(Chroma(100, 5)) and not policy.has_colours(Chroma(6, 6))


@pytest.mark.parametrize(
    ("kept", "swapped", "expected"), [(20, 2, "rgb"), (2, 0, None), (20, 15, None), (5, 9, None)]
)
def test_a_jump_is_large_and_explained_by_a_swap(kept, swapped, expected):
    assert policy.likeliest_jump({"bgr": kept, "rgb": swapped}) == expected


GROUPS = {
    "weak views add up": (views(5, 5, 4, 5, 5, 5), {"rgb": 6}),
    "near-copies count once": ([seen(5)] * 50, {"rgb?": 50}),
    "one camera's errors are alike": (views(*[2] * 100), {"rgb?": 100}),
    "dull files follow": (views(*[7] * 8, 0, -4), {"rgb": 10}),
    "a few striking files speak for no others": (views(90, 90, *[0] * 8), {"rgb": 2, "bgr?": 8}),
    "a few swapped among correct": (views(*[-9] * 20, 8, 4, 1), {"bgr": 21, "rgb": 1, "rgb?": 1}),
    "a mixed group": (views(*[9] * 20, -8, 1), {"rgb": 20, "bgr": 1, "rgb?": 1}),
    "gray files do not dilute": (views(5, 5, 5) + views(*[0] * 9, has_colours=False), {"rgb": 12}),
    "a fingerprint is shared": ([*views(0, 0, 0, fingerprint="rgb"), seen(0, 9)], {"rgb": 4}),
    "but not by a minority": ([seen(0, 9, "rgb"), *views(0, 0, 0)], {"rgb": 1, "bgr?": 3}),
    "each fingerprint stands": ([seen(0, 9, "rgb"), seen(0, 8, "bgr")], {"rgb": 1, "bgr": 1}),
    "even among surely correct files": (
        [*views(-9, -9, -9, fingerprint="bgr"), seen(0, 9, "rgb")],
        {"bgr": 3, "rgb": 1},
    ),
    "a rare sure file keeps its verdict": (views(*[9] * 150, -9), {"rgb": 150, "bgr": 1}),
    "a group's doubt of its fingerprint": (views(-2, -2, -2, -2, fingerprint="rgb"), {"rgb?": 4}),
    "put right by another tool": (views(-5, -5, -5, -5, 0, fingerprint="rgb"), {"bgr": 5}),
}


@pytest.mark.parametrize(("files", "expected"), GROUPS.values(), ids=GROUPS)
def test_files_written_alike(files, expected):
    found = [*map(verdict, policy.estimate_group(files, SURE))]
    assert {each: found.count(each) for each in found} == expected


MANY = [9] * REMEMBERED_VIEWS
STREAMS = {
    "a dull scene": (views(1, -1), "bgr assumed"),
    "a correct scene": (views(-7), "bgr confirmed"),
    "a swapped scene": (views(7), "rgb corrected"),
    "a leaning scene": (views(4), "bgr suspect"),
    "a still scene counts once": ([seen(5.5)] * 100, "bgr suspect"),
    "earlier views weigh against one odd view": (views(-3, -3, 9), "bgr assumed"),
    "one tint changes nothing": (views(*MANY, has_colours=False), "bgr assumed"),
    "and displaces no view": (views(4) + views(*MANY, has_colours=False), "bgr suspect"),
    "odd scenes leave a confirmed order": (views(-9, *MANY[1:], 1, *MANY[1:]), "bgr confirmed"),
    "many in a row overturn it": (views(-9, *MANY), "rgb corrected"),
    "a hasty correction is withdrawn": (views(7, -9, -9, -9, -9, -9), "bgr confirmed"),
    "a fingerprint corrects a dull scene": (["rgb", seen(-2)], "rgb corrected"),
    "a fingerprint alone confirms nothing": (["bgr", seen(0)], "bgr assumed"),
    "the scene overrules a fingerprint": (["rgb", seen(-7)], "bgr confirmed"),
    "a late fingerprint leaves a confirmed order": ([seen(-7), "rgb"], "bgr confirmed"),
    "a new fingerprint moves the order": (["bgr", seen(-9), "rgb", seen(0)], "rgb corrected"),
    "views in the old order are dropped": (
        ["bgr", *views(-4, -4), "rgb", seen(-4, 9)],
        "rgb corrected",
    ),
    "a correction returns to the fingerprint": (["rgb", *views(-7, *[9] * 5)], "rgb corrected"),
    "also a corrected one": (["bgr", seen(9), "rgb"], "bgr confirmed"),
    "a jump that the scene supports": ([seen(-9), ("rgb", seen(4))], "rgb corrected"),
    "and views from before it are dropped": (
        [*views(*[-9] * 6), ("rgb", seen(9)), seen(0)],
        "rgb corrected",
    ),
    "a red box, then a blue one": ([seen(-9), ("rgb", seen(1))], "bgr confirmed"),
    "a jump to one tint": ([seen(-9), ("rgb", seen(9, has_colours=False))], "bgr confirmed"),
    "a jump from an unconfirmed order": ([seen(-4), ("rgb", seen(4, 1))], "bgr assumed"),
    "previews are pooled": ([views(5, 5, 5, 5)], "rgb corrected"),
    "a recording stays as it began": ([views(1, 1), *views(*MANY), "rgb"], "bgr suspect"),
    "and keeps its correction": ([views(9, 9), *views(*[-9] * 7)], "rgb corrected"),
    "unless its content changes": ([views(-9, -9), ("rgb", seen(9))], "rgb corrected"),
    "mixed fingerprints judge the start alone": (
        [[seen(0, 0, "rgb"), seen(0, 1, "bgr")]],
        "rgb corrected",
    ),
    "mixed previews judge the start alone": ([views(-9, 9, 9, 9, 9, 9, 9, 9)], "bgr confirmed"),
}


@pytest.mark.parametrize(("observations", "expected"), STREAMS.values(), ids=STREAMS)
def test_a_stream(observations, expected):
    """A string is a fingerprint, a list is previews, and a pair is a jump with its view."""
    belief = Belief(SURE, "bgr", "bgr")
    for each in observations:
        if isinstance(each, Evidence):
            belief = belief.after_view(each)
        elif isinstance(each, str):
            belief = belief.after_fingerprint(each)
        elif isinstance(each, list):
            belief = belief.after_previews(each)
        else:
            belief = belief.after_jump(*each)
    state = belief.state(None)
    assert f"{state.order} {state.status}" == expected
    assert ("try --order rgb" in state.summary) == (state.status == "suspect")
