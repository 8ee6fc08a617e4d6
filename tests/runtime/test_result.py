import copy
import pickle

import numpy as np
import pytest

import edge_color as ec
from tests.scenes import noise, random_palette

PALETTE = random_palette(1)


@pytest.mark.parametrize("names", [["c1"], ["c0", "c2"]])
def test_a_result_keeps_its_own_frame_whatever_happens_to_the_mask(names):
    pipeline, frame = ec.Pipeline(names, PALETTE, "rgb"), noise(20, 40, 3)
    truth, blobs = PALETTE.classify(frame, "rgb"), list(pipeline.process(frame).blobs)
    first = pipeline.process(frame, out=frame)
    frame[:] = first.mask[:] = 0
    pipeline.process(frame, out=frame)
    chosen = np.isin(truth, [PALETTE.index(name) for name in names])
    assert np.array_equal(first.labels, np.where(chosen, truth, -1))
    assert first.blobs == blobs != []
    assert not first.near_gray


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda r: pickle.loads(pickle.dumps(r))]
)
def test_a_result_can_be_copied_and_pickled(clone):
    with ec.Pipeline(["c0", "c1"], PALETTE, "rgb", targets=True, output="rgb") as pipeline:
        result = pipeline.process(noise(20, 40, 3))
    for _ in range(2):  # The second copy carries the attributes that have been read.
        other = clone(result)
        for name in ("image", "mask", "labels"):
            assert np.array_equal(getattr(other, name), getattr(result, name))
        for name in ("blobs", "targets", "cover", "order", "output", "light", "size"):
            assert getattr(other, name) == getattr(result, name)
    assert len(pickle.dumps(result)) < 100_000  # It carries no table.


def test_blobs_are_a_sequence_and_honour_min_area():
    frame = np.zeros((9, 30, 3), np.uint8)
    frame[1:3, 1:3] = frame[5:8, 10:13] = frame[0, 20] = (20, 20, 220)
    result = ec.Pipeline("red", order="bgr", min_area=4).process(frame)
    large, small = (
        ec.Blob("red", 9, (11, 6), (10, 5, 13, 8)),
        ec.Blob("red", 4, (1.5, 1.5), (1, 1, 3, 3)),
    )
    assert (list(result.blobs), result.blobs[-1], result.blobs[:1]) == (
        [large, small],
        small,
        [large],
    )
    assert result.regions.stats["area"].tolist() == [9, 4, 1]
    with pytest.raises(IndexError):
        result.blobs[2]
    with pytest.raises(ec.InputError, match="targets=True"):
        _ = result.targets
