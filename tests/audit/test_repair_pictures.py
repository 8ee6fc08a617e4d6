import subprocess
from io import BytesIO
from pathlib import Path

import av
import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageSequence, PngImagePlugin

from edge_color.audit.repair import repair_file
from edge_color.audit.swaps import HOLDS, SWAPS, check_swap, undo
from edge_color.channels import reorder
from edge_color.errors import InputError
from edge_color.pictures import has_fingerprint, read_picture
from tests.scenes import distance, landscape, noise, swapped

FRAMES = landscape(count=21)
PICTURE = FRAMES[0]
pillow_heif.register_heif_opener()


def repaired(name, swap="rb"):
    target = Path("out", name)
    assert repair_file(Path(name), target, swap)
    return target


def refusal(name):
    with pytest.raises(InputError, match=f"^{name} cannot be repaired whole") as caught:
        repair_file(Path(name), Path("out", name), "rb")
    assert not list(Path("out").iterdir())
    return str(caught.value)


def jpeg_of(bgr, **options):
    Image.fromarray(swapped(bgr)).save(encoded := BytesIO(), "JPEG", **options)
    return encoded.getvalue()


@pytest.mark.parametrize("swap", HOLDS)
def test_undo_reverses_each_reordering(swap):
    assert np.array_equal(undo(reorder(PICTURE, "bgr", HOLDS[swap][::-1]), swap), PICTURE)


def test_undo_reverses_exchanged_planes():
    muted = 80 + noise(40, 40, 3) // 3  # vivid colours clip when they are exchanged
    planes = cv2.cvtColor(muted, cv2.COLOR_BGR2YCrCb)
    spoiled = cv2.cvtColor(planes[..., [0, 2, 1]], cv2.COLOR_YCrCb2BGR)
    assert distance(undo(spoiled, "uv"), muted) < 0.7
    assert distance(undo(spoiled, "rb"), muted) > 3


def test_swaps_are_named_either_way_round():
    assert [check_swap(name) for name in ("BR", "vu", "brg")] == ["rb", "uv", "brg"]
    with pytest.raises(InputError, match="uv"):
        check_swap("rbg")


@pytest.mark.parametrize("swap", SWAPS)
@pytest.mark.parametrize("name", ["p.png", "p.tif", "p.bmp", "p.ppm", "p.webp", "p.tga"])
def test_a_lossless_file_equals_its_preview_and_is_not_repaired_back(name, swap):
    Image.fromarray(noise(9, 7, 3)).save(name, lossless=True)
    output = repaired(name, swap)
    assert np.array_equal(read_picture(output), undo(read_picture(name), swap))
    with Image.open(output) as after:
        assert not has_fingerprint(after)
    assert output.stat().st_mtime == Path(name).stat().st_mtime


@pytest.mark.parametrize("name", ["p.png", "p.tif", "p.ppm"])
def test_sixteen_bits_are_kept(name):
    pixels = noise(9, 7, 8 if name == "p.png" else 6).view(np.uint16)
    cv2.imwrite(name, pixels)
    pixels[..., :3] = pixels[..., [2, 1, 0]]
    assert np.array_equal(cv2.imread(str(repaired(name)), cv2.IMREAD_UNCHANGED), pixels)


def test_a_ppm_keeps_its_form_and_comments():
    Path("p.ppm").write_bytes(b"P3\n# kept\n2 1\n1023\n1 2 1000\n4 5 6\n")
    assert repaired("p.ppm").read_bytes().endswith(b"# kept\n2 1\n1023\n1000 2 1\n6 5 4\n")


def test_a_png_keeps_its_interlacing_and_transparent_colour(need):
    pixels = noise(9, 7, 3)
    Image.fromarray(pixels).save("key.png", transparency=(1, 2, 3))
    assert Image.open(repaired("key.png")).info["transparency"] == (3, 2, 1)
    Image.fromarray(pixels).save("plain.png")
    command = "-v error -i plain.png -flags +ildct p.png"
    subprocess.run([need("ffmpeg"), *command.split()], check=True)
    after = Image.open(repaired("p.png"))
    assert after.info["interlace"] and np.array_equal(after, swapped(pixels))


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *((name, "RGBA") for name in ("p.png", "p.tif", "p.webp")),
        *((name, "P") for name in ("p.png", "p.bmp", "p.gif")),
    ],
)
def test_alpha_and_palettes_stay_exact(name, mode):
    image = Image.fromarray(noise(9, 7, 3 if "bmp" in name else 4)).convert(mode)
    image.save(name, lossless=True, exact=True)
    before, after = Image.open(name), Image.open(repaired(name))
    assert after.mode == mode
    expected = np.asarray(before.convert("RGBA"))[..., [2, 1, 0, 3]]
    assert np.array_equal(after.convert("RGBA"), expected)


@pytest.mark.parametrize("name", ["p.jpg", "p.jpe", "p.png", "p.webp", "p.tif", "p.avif", "p.heic"])
def test_orientation_and_metadata_are_kept(name):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "Maker"})
    text.add_text("note", "kept")
    options = {"quality": None if name == "p.tif" else 83, "pnginfo": text, "comment": "kept"}
    Image.fromarray(PICTURE).save(name, exif=exif.tobytes(), **options)
    before, after = Image.open(name), Image.open(output := repaired(name))
    assert distance(read_picture(output), swapped(read_picture(name))) < 3
    assert after.getexif()[ExifTags.Base.Make] == "Maker"
    assert getattr(after, "quantization", None) == getattr(before, "quantization", None)
    assert all(after.info.get(key) == before.info.get(key) for key in ("note", "comment"))


def test_a_heic_keeps_ten_bits_and_its_thumbnail_is_repaired():
    deep = PICTURE.astype(np.uint16) * 257
    pillow_heif.from_bytes("RGB;16", (320, 180), deep.tobytes()).save("p.heic", thumbnails=[64])
    after = pillow_heif.open_heif(repaired("p.heic"))
    assert (after.info["bit_depth"], after.info["thumbnails"]) == (10, [64])
    assert distance(np.asarray(after), swapped(PICTURE)) < 5


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_animations_keep_frames_and_timing(name):
    first, *rest = [Image.fromarray(frame) for frame in FRAMES[::10]]
    timing = {"duration": [50, 120, 300], "loop": 3}
    first.save(name, save_all=True, append_images=rest, lossless=True, **timing)

    def frames(path):
        pages = ImageSequence.Iterator(Image.open(path))
        return [(np.asarray(p.convert("RGB")), p.info["duration"], p.info["loop"]) for p in pages]

    for (before, *wait), (after, *kept) in zip(frames(name), frames(repaired(name)), strict=True):
        assert np.array_equal(after, swapped(before))
        assert kept == wait


@pytest.mark.parametrize("subsampling", ["4:2:0", "4:2:2", "4:4:4"])
def test_a_jpegs_planes_are_exchanged_without_loss(subsampling):
    def planes(path):
        with av.open(path) as container:
            frame = next(container.decode(video=0))
        rows = (np.frombuffer(p, np.uint8).reshape(-1, p.line_size) for p in frame.planes)
        return [each[:, : plane.width] for each, plane in zip(rows, frame.planes, strict=True)]

    Path("p.jpg").write_bytes(jpeg_of(PICTURE[:176], quality=80, subsampling=subsampling))
    y, u, v = planes("p.jpg")
    assert max(map(distance, planes(repaired("p.jpg", "uv")), (y, v, u))) < 0.01


@pytest.mark.parametrize("swap", ["rb", "uv"])
@pytest.mark.parametrize("tight", [False, True])
def test_a_jpegs_thumbnail_is_repaired_in_place(swap, tight):
    small = PICTURE[::4, ::4]
    thumbnail = jpeg_of(small, optimize=tight)
    exif = Image.Exif().tobytes() + thumbnail + b"a maker's note"
    Path("p.jpg").write_bytes(jpeg_of(PICTURE, exif=exif))
    after = Image.open(repaired("p.jpg", swap)).info["exif"]
    assert len(after) == len(exif) and after.endswith(b"a maker's note")
    shown = np.asarray(Image.open(BytesIO(after[exif.index(thumbnail) :])))
    assert distance(swapped(shown), undo(small, swap)) < 8 < distance(swapped(shown), small)


def test_a_jpeg_keeps_mistyped_tags_and_what_a_camera_appends():
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x02\0\0\0\x02x\0\0\0\0\0\0\0"
    Path("p.jpg").write_bytes(jpeg_of(PICTURE, exif=exif) + b"padding" * 20)
    after = repaired("p.jpg").read_bytes()
    assert exif in after and after.endswith(b"\xff\xd9" + b"padding" * 20)


def test_a_gray_picture_is_left_to_be_copied():
    Image.new("L", (8, 8)).save("gray.png")
    assert repair_file(Path("gray.png"), Path("out.png"), "rb") is False
    assert not Path("out.png").exists()


def test_what_cannot_be_kept_is_named():
    image = Image.fromarray(PICTURE)
    image.convert("CMYK").save("print.jpg")
    assert "CMYK" in refusal("print.jpg")
    Path("gain.jpg").write_bytes(jpeg_of(PICTURE) + jpeg_of(PICTURE[::4, ::4]))
    assert "second picture" in refusal("gain.jpg")
    image.save("pages.tif", save_all=True, append_images=[image])
    assert "several pages" in refusal("pages.tif")
