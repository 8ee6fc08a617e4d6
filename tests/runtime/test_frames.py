import re
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

import edge_color as ec
from edge_color.formats import FORMATS, PixelFormat
from edge_color.runtime.frames import as_frame
from tests.kernels.cases import noise_in
from tests.scenes import distance, landscape, noise, random_palette

PALETTE = random_palette(1)


@pytest.mark.parametrize("frame", [noise(8, 8), noise(8, 8, 1), noise(1, 8, 8, 3)])
def test_a_wrong_array_gets_both_shapes(frame):
    with pytest.raises(ec.InputError) as caught:
        ec.Pipeline(order="bgr").process(frame)
    assert "(height, width, 3)" in str(caught.value)
    assert f"uint8 of shape {frame.shape}" in str(caught.value)


@pytest.mark.parametrize(
    ("format", "shape"),
    [("nv12", (7, 8)), ("i420", (6, 7)), ("uyvy", (4, 7, 2)), ("bgr", (4, 4, 4))],
)
def test_a_shape_that_the_format_cannot_have_is_refused(format, shape):
    with pytest.raises(ec.InputError, match=format):
        ec.Pipeline(order="bgr", format=format).process(noise(*shape))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda pixels: pixels / 255,
        lambda pixels: pixels.transpose(2, 0, 1),
        lambda pixels: np.float32(pixels.transpose(2, 0, 1)) / 255,
        lambda pixels: pixels.astype(np.uint16) * 257,
        lambda pixels: pixels.astype(int),
    ],
)
def test_the_conversion_in_the_error_gives_the_right_frame(spoil):
    pixels, pipeline = noise(8, 9, 3), ec.Pipeline(order="bgr")
    with pytest.raises(ec.InputError) as caught:
        pipeline.process(spoil(pixels))
    line = re.search(r"pass (.*)\.$", str(caught.value))[1]
    assert np.array_equal(pipeline.process(eval(line, {"frame": spoil(pixels)})).image, pixels)


@pytest.mark.parametrize(
    ("alias", "format"),
    [("rgb8", "rgb"), ("bgr24", "bgr"), ("YUV420p", "i420"), ("yuv422", "uyvy"), ("yuy2", "yuyv")],
)
def test_other_names_for_formats(alias, format):
    frame = noise_in(format, 4, 6)
    ours, theirs = (
        ec.Pipeline(order="bgr", format=name).convert(frame) for name in (format, alias)
    )
    assert np.array_equal(ours, theirs)


def test_ffmpegs_jpeg_names_mean_full_range():
    assert PixelFormat("yuvj420p").weights == PixelFormat("i420", yuv_range="full").weights


FFMPEG_NAMES = set(av.video.format.names)
IN_PLACE = sorted(
    {name for key, each in FORMATS.items() for name in (key, *each.aliases)}
    & FFMPEG_NAMES - {"rgb8", "bgr8"}
)


def video_frame(name, size=(90, 50)):
    smooth = cv2.GaussianBlur(landscape()[0], (0, 0), 6)
    picture = cv2.resize(smooth, size, interpolation=cv2.INTER_AREA)
    return picture, av.VideoFrame.from_ndarray(picture, format="bgr24").reformat(format=name)


@pytest.mark.parametrize("name", IN_PLACE)
def test_video_frames_are_read_in_place(name):
    picture, video = video_frame(name, (91, 51))
    planes = as_frame(video, PixelFormat())[0].planes
    assert [each.ctypes.data for each in planes] == [each.buffer_ptr for each in video.planes]
    assert distance(ec.Pipeline(order="bgr").convert(video), picture) < 5


@pytest.mark.parametrize("name", ["yuv420p10le", "gbrp", "rgb8", "bgr8", "argb", "gray"])
def test_other_video_frames_are_converted(name):
    _, video = video_frame(name)
    assert np.array_equal(ec.Pipeline(order="bgr").convert(video), video.to_ndarray(format="bgr24"))


@pytest.mark.parametrize(
    ("tags", "stated", "meant"),
    [
        ((1, 1), ("bt601", "full"), ("bt709", "limited")),
        ((6, 2), ("bt709", "limited"), ("bt601", "full")),
        ((2, 0), ("bt709", "full"), ("bt709", "full")),
    ],
)
def test_a_video_frames_tags_win_over_the_options(tags, stated, meant):
    def process(frame, standard, **options):
        options |= {"yuv_matrix": standard[0], "yuv_range": standard[1]}
        return ec.Pipeline("c0", PALETTE, "bgr", **options).process(frame)

    array = noise_in("i420", 10, 40)
    video = av.VideoFrame.from_ndarray(array, format="yuv420p")
    video.colorspace, video.color_range = tags
    expected = process(array, meant, format="i420")
    assert np.array_equal(process(video, stated).image, expected.image)
    assert np.array_equal(process(video, stated, image=False).mask, expected.mask)


def test_a_matrix_that_the_table_lacks_is_left_to_ffmpeg():
    _, video = video_frame("yuv420p")
    video.colorspace = 9  # BT.2020
    assert np.array_equal(ec.Pipeline(order="bgr").convert(video), video.to_ndarray(format="bgr24"))


def test_a_flipped_video_frame():
    (picture, video), graph = video_frame("bgr24"), av.filter.Graph()
    source = graph.add_buffer(width=90, height=50, format="bgr24", time_base=Fraction(1, 25))
    graph.link_nodes(source, graph.add("vflip"), graph.add("buffersink")).configure()
    graph.push(video)
    assert (flipped := graph.pull()).planes[0].line_size < 0
    assert np.array_equal(ec.Pipeline(order="bgr").convert(flipped), picture[::-1])


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "L"])
def test_pil_images_are_converted_as_rgb(mode):
    image = Image.fromarray(noise(5, 9, 3)).convert(mode)
    converted = ec.Pipeline(order="bgr", format="nv12").convert(image)
    assert np.array_equal(converted[..., ::-1], image.convert("RGB"))


@pytest.mark.parametrize(
    "wrap", [Image.fromarray, lambda rgb: av.VideoFrame.from_ndarray(rgb, format="rgb24")]
)
def test_a_frame_that_says_its_order_is_assumed_to_be_in_it(wrap):
    rgb = np.full((20, 20, 3), 128, np.uint8)  # The scene gives no hint.
    rgb[0, 0] = (220, 20, 20)
    with ec.Pipeline("red") as pipeline:
        result = pipeline.process(wrap(rgb))
        assert (result.order, len(result.blobs)) == ("rgb", 1)
        assert pipeline.process(rgb).order == "bgr"
    with ec.Pipeline("red", assume="bgr") as pipeline:
        assert pipeline.process(wrap(rgb)).order == "bgr"


@pytest.mark.parametrize("make", [lambda *size: Image.new("L", size), av.VideoFrame])
def test_a_frame_over_the_size_limit_is_refused(make):
    with pytest.raises(ec.InputError, match="16384"):
        ec.Pipeline(order="bgr").process(make(16386, 2))


def raw_bytes(format):
    names = {"i420": "yuv420p", "yuyv": "yuyv422", "uyvy": "uyvy422"}
    video = av.VideoFrame.from_ndarray(landscape()[0], format="bgr24")
    planes = as_frame(video.reformat(format=names.get(format, format)), PixelFormat())[0].planes
    return np.concatenate([plane.ravel() for plane in planes])


@pytest.mark.parametrize("actual", ["i420", "nv12", "yuyv", "uyvy"])
@pytest.mark.parametrize("stated", ["i420", "nv12", "yuyv", "uyvy"])
def test_yuv_in_another_layout_is_named_once(stated, actual, caplog):
    frame = np.resize(raw_bytes(actual), PixelFormat(stated).shape(180, 320))
    pipeline = ec.Pipeline(order="bgr", format=stated)
    pipeline.process(np.zeros_like(frame))
    for _ in range(301):
        pipeline.process(frame)
    warnings = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert [f"set the format to {actual}" in each for each in warnings] == [True] * (
        stated != actual
    )


@pytest.mark.parametrize("format", ["i420", "nv12", "yuyv", "uyvy"])
def test_noise_and_flat_frames_get_no_warning(format, caplog):
    for frame in noise_in(format, 60, 80), np.full_like(noise_in(format, 60, 80), 77):
        ec.Pipeline(order="bgr", format=format).process(frame)
    assert "look like" not in caplog.text
