"""One helper holds every backend to the reference."""

from collections import Counter

import cv2
import numpy as np

import edge_color as ec
from edge_color.diagnostics.reference import reference_labels, reference_result
from edge_color.formats import PixelFormat
from tests.scenes import noise

OPENCV_CODES = {
    "i420": cv2.COLOR_YUV2BGR_I420,
    "yv12": cv2.COLOR_YUV2BGR_YV12,
    "nv12": cv2.COLOR_YUV2BGR_NV12,
    "nv21": cv2.COLOR_YUV2BGR_NV21,
    "yuyv": cv2.COLOR_YUV2BGR_YUYV,
    "uyvy": cv2.COLOR_YUV2BGR_UYVY,
    "rgb565le": cv2.COLOR_BGR5652BGR,
}


def noise_in(format, height, width, seed=0):
    """The size is rounded up to one that the format can hold."""
    packing = PixelFormat(format).packing
    height, width = height + height % 2 * packing.y_shift, width + width % 2 * packing.x_shift
    return noise(*PixelFormat(format).shape(height, width), seed=seed)


def decoded(frame, format):
    """By OpenCV. It has no planar 4:2:2 or 4:4:4, so they are repacked as YUYV."""
    if format == "rgb565be":
        return decoded(frame[..., ::-1].copy(), "rgb565le")
    if format == "yuv422p":
        luma, chroma = np.split(frame, 2)
        pairs = np.moveaxis(chroma.reshape(2, len(luma), -1), 0, -1)
        return decoded(np.dstack([luma, pairs.reshape(luma.shape)]), "yuyv")
    if format == "yuv444p":
        y, u, v = np.split(frame, 3)
        return decoded(np.dstack([y, u, y, v]).reshape(len(y), -1, 2), "yuyv")[:, ::2]
    return cv2.cvtColor(frame, OPENCV_CODES[format]) if format in OPENCV_CODES else frame[..., :3]


def opencv_blobs(labels, names):
    blobs = []
    for label in np.unique(labels[labels >= 0]):
        _, _, stats, centers = cv2.connectedComponentsWithStats(np.uint8(labels == label))
        for (x, y, w, h, area), center in zip(stats[1:], centers[1:], strict=True):
            blobs.append((names[label], area, tuple(center), (x, y, x + w, y + h)))
    return sorted(blobs)


def on_host(array):
    return array.copy_to_host() if hasattr(array, "copy_to_host") else array


def assert_exact(
    frame, palette, names, order="rgb", paint="white", median=0, format=None, place=None, **options
):
    """`place` moves the frame to where it is to be processed."""
    before = frame.copy()
    with ec.Pipeline(
        names, palette, order, paint=paint, median=median, format=format, **options
    ) as pipeline:
        result = pipeline.process(place(frame) if place else frame)
        labels = on_host(result.labels)
    pixels = decoded(before, format)
    image, mask = reference_result(pixels, palette, names, order, paint, median)
    np.testing.assert_array_equal(frame, before)
    np.testing.assert_array_equal(on_host(result.mask), mask)
    if options.get("image", True):
        np.testing.assert_array_equal(on_host(result.image), image)
    else:
        assert result.image is None
    truth = reference_labels(palette, pixels[..., [order.index(channel) for channel in "rgb"]])
    truth[~np.isin(truth, [palette.index(name) for name in names])] = -1
    np.testing.assert_array_equal(labels, _after_median(truth, mask > 0, median))
    assert sorted(result.blobs) == opencv_blobs(labels, palette.names)
    return result


def _after_median(labels, mask, size):
    """A pixel that the median adds takes the commonest class around it, the first on a tie."""
    padded, after = np.pad(labels, size // 2, "edge"), np.where(mask, labels, -1)
    for y, x in zip(*np.nonzero(mask & (labels < 0)), strict=True):
        window = padded[y : y + size, x : x + size]
        after[y, x] = Counter(sorted(window[window >= 0].tolist())).most_common(1)[0][0]
    return after
