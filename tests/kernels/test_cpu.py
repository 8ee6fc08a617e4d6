import ctypes
import mmap
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edge_color as ec
from edge_color.channels import ORDERS
from edge_color.diagnostics.reference import reference_labels, reference_median, reference_result
from edge_color.formats import FORMATS, PixelFormat
from edge_color.kernels.backend import Job, run_job
from edge_color.kernels.cpu import CpuBackend
from edge_color.kernels.matches import HostMatches
from edge_color.kernels.regions import find_regions
from edge_color.kernels.sampler import Sampler
from edge_color.kernels.selection import Selection
from edge_color.light.correction import Light
from edge_color.runtime.blobs import Blobs
from edge_color.runtime.frames import as_frame
from tests.kernels.cases import assert_exact, decoded, noise_in, opencv_blobs
from tests.scenes import noise, random_palette

PALETTE = random_palette(1)


@pytest.mark.parametrize(("warped", "names"), [(False, ["c1"]), (True, ["c0", "c1", "c2"])])
def test_every_colour(warped, names):
    palette = random_palette(2, spheres=8, warped=warped)
    colours = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()
    result = ec.Pipeline(names, palette, "rgb").process(colours)
    for top in range(0, 4096, 16):
        rows = np.s_[top : top + 16]
        truth = reference_labels(palette, colours[rows])
        hit = np.isin(truth, [palette.index(name) for name in names])
        assert np.array_equal(result.labels[rows], np.where(hit, truth, -1))
        assert np.array_equal(result.mask[rows], hit * 255)
        assert np.array_equal(
            result.image[rows], colours[rows, :, ::-1] | result.mask[rows, :, None]
        )
    assert 0.01 < result.mask.mean() / 255 < 0.9


@settings(max_examples=60)
@given(
    seed=st.integers(0, 999),
    height=st.integers(1, 20),
    width=st.integers(1, 300),
    classes=st.sampled_from([1, 2, 5, 20]),
    order=st.sampled_from(ORDERS),
    paint=st.sampled_from(["white", "keep", "mask", "none"]),
    median=st.sampled_from([0, 3, 5, 15]),
    format=st.sampled_from(["bgr", "bgrx", "i420", "nv12", "yuyv"]),
    image=st.booleans(),
)
def test_any_job(seed, height, width, classes, order, paint, median, format, image):
    palette, frame = random_palette(seed, spheres=24, classes=24), noise_in(format, height, width)
    assert_exact(frame, palette, palette.names[:classes], order, paint, median, format, image=image)


@pytest.mark.parametrize("image", [True, False])
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_equals_opencv(format, image):
    assert_exact(noise_in(format, 10, 150), PALETTE, ["c0"], format=format, image=image)


@pytest.mark.parametrize(
    ("standard", "names"), [(("bt709", "limited"), ["c0"]), (("bt601", "full"), ["c1", "c2"])]
)
def test_every_yuv_colour_is_found_alike_with_and_without_a_picture(standard, names):
    planes = np.indices((256, 256, 256), np.uint8).reshape(3 * 4096, 4096)
    options = {"format": "yuv444p", "yuv_matrix": standard[0], "yuv_range": standard[1]}
    one, other = (
        ec.Pipeline(names, PALETTE, "grb", image=image, **options).process(planes).labels
        for image in (True, False)
    )
    assert np.array_equal(one, other)
    assert (one >= 0).any()


@pytest.mark.parametrize(("format", "order"), [*(("bgr", o) for o in ORDERS), ("yuv444p", "rgb")])
def test_the_bounds_shut_out_no_chosen_colour(format, order):
    """Each row is one step, so no hit before it sends it straight to the table."""
    frame, palette = noise_in(format, 16_000, 1), random_palette(3, spheres=3)
    assert assert_exact(frame, palette, ["c0"], order, format=format, image=False).found


def test_the_bounds_spare_other_colours_the_table():
    selection = Selection(ec.Palette.load("basic"), ["orange"])
    selection.table("bgr").bits[:] = 255
    frame = as_frame(noise(16_000, 1, 3).repeat(32, axis=1), PixelFormat())[0]
    looked_up = run_job(CpuBackend(), frame, Job(selection))[1].mask() > 0
    chosen = selection.palette.classify(frame.source) == selection.palette.index("orange")
    assert chosen.mean() < looked_up.mean() < 2 * chosen.mean()


def test_tables_hold_under_a_change_of_light():
    matrix = [[1.3, -0.2, 0.1, -20], [0.1, 0.8, -0.3, 15], [-0.2, 0.1, 1.1, 4]]
    light = Light(weights=tuple(int(4096 * each) for row in matrix for each in row))
    palette, colours = random_palette(2, spheres=8, warped=True), noise(400_000, 3)
    table = Selection(palette, palette.names).under(light.correction).table("bgr")
    index = colours.astype(int) @ (1, 1 << 8, 1 << 16)
    truth = reference_labels(palette, light.apply(colours)[:, ::-1])
    assert np.array_equal(table.codes[index], truth + 1)


@pytest.mark.parametrize("format", ["bgrx", "i420", "uyvy"])
def test_samples_are_the_frames_own_pixels(format):
    array = noise_in(format, 40, 60)
    sampler = Sampler(CpuBackend(), as_frame(array, PixelFormat(format))[0])
    pixels = decoded(array, format)
    assert np.array_equal(sampler.rows(4), pixels[5::10])
    cells = pixels[2::4, 1::3].reshape(5, 2, 5, 4, 3).mean(axis=(1, 3))
    assert np.abs(sampler.thumbnail(5)() - cells).max() <= 0.5


def test_the_references_median_equals_opencvs():
    mask = np.where(noise(20, 30) > 127, 255, 0).astype(np.uint8)
    for size in (3, 15):
        assert np.array_equal(reference_median(mask, size), cv2.medianBlur(mask, size))


@pytest.mark.parametrize(
    "view",
    [
        np.s_[:1, :1],
        np.s_[3:40, 5:76],
        np.s_[::2, ::3],
        np.s_[::-1],
        np.s_[:, ::-1],
        np.s_[..., ::-1],
        np.s_[:, 7:8],
    ],
)
def test_views_and_read_only_arrays(view):
    frame = noise(50, 100, 3)[view]
    frame.flags.writeable = False
    assert_exact(frame, PALETTE, ["c0"])


@pytest.mark.parametrize("format", ["nv12", "i420"])
def test_padded_yuv_rows(format):
    assert_exact(noise(30, 128)[:, :70], PALETTE, ["c0"], "bgr", format=format)


@pytest.mark.parametrize("format", ["bgr", "i420", "nv12", "yuyv"])
def test_nothing_past_the_frames_memory_is_read(format):
    """The frame ends where a page that cannot be read begins."""
    pixels = noise_in(format, 6, 10)
    memory = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), np.uint8)
    guard = ctypes.c_void_p(memory.ctypes.data + mmap.PAGESIZE)
    assert ctypes.CDLL(None).mprotect(guard, mmap.PAGESIZE, 0) == 0
    frame = memory[mmap.PAGESIZE - pixels.size : mmap.PAGESIZE].reshape(pixels.shape)
    frame[...] = pixels
    assert_exact(frame, PALETTE, ["c0"], format=format)


@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
@pytest.mark.parametrize("span", ["limited", "full"])
def test_yuv_standards(matrix, span):
    frame = noise(16, 64, 2)
    kr, kb = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}[matrix]
    black, luma, chroma = (16, 219, 224) if span == "limited" else (0, 255, 255)
    y = (frame[..., 0] - float(black)).clip(0) / luma
    u, v = ((frame[:, at::2, 1].repeat(2, axis=1) - 128.0) / chroma for at in (0, 1))
    red, blue = y + 2 * (1 - kr) * v, y + 2 * (1 - kb) * u
    expected = np.dstack([blue, (y - kr * red - kb * blue) / (1 - kr - kb), red]).clip(0, 1) * 255
    pipeline = ec.Pipeline(order="bgr", format="yuyv", yuv_matrix=matrix, yuv_range=span)
    assert np.abs(pipeline.process(frame).image - expected).max() < 1


def test_out_is_written_within_its_bounds():
    canvas, frame = np.full((12, 60, 3), 7, np.uint8), noise(10, 45, 3)
    ec.Pipeline("c0", PALETTE, "rgb").process(frame, out=canvas[1:11, 5:50])
    assert np.array_equal(canvas[1:11, 5:50], reference_result(frame, PALETTE, ["c0"], "rgb")[0])
    canvas[1:11, 5:50] = 7
    assert (canvas == 7).all()


def test_threads_share_a_pipeline():
    pipeline = ec.Pipeline("c0", PALETTE, "rgb", median=3, threads=4)
    frames = [noise(900, 1001, 3, seed=seed) for seed in range(2)]
    expected = [reference_result(f, PALETTE, ["c0"], "rgb", median=3)[0] for f in frames]
    with ThreadPoolExecutor(4) as pool:
        for index, result in enumerate(pool.map(pipeline.process, frames * 12)):
            assert np.array_equal(result.image, expected[index % 2])


@given(
    st.integers(0, 999),
    st.integers(1, 40),
    st.integers(1, 200),
    st.integers(0, 255),
    st.integers(1, 4),
)
def test_blobs_equal_opencv(seed, height, width, density, min_area):
    codes = (noise(height, width, seed=seed) < density) * (
        noise(height, width, seed=seed + 1) % 8 // 7 + 1
    )
    regions = find_regions(HostMatches.of_codes(np.uint8(codes), several=True).runs())
    blobs = list(Blobs(regions.stats, ("a", "b"), min_area))
    expected = opencv_blobs(codes.astype(int) - 1, ("a", "b"))
    assert sorted(blobs) == [blob for blob in expected if blob[1] >= min_area]
    lengths = regions.runs["end"] - regions.runs["start"]
    assert np.array_equal(np.bincount(regions.runs["region"], lengths), regions.stats["area"])
    assert [blob.area for blob in blobs] == sorted((blob.area for blob in blobs), reverse=True)
