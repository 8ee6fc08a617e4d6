import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from edge_color.errors import InputError
from edge_color.pictures import (
    add_mark,
    find_pictures,
    has_fingerprint,
    is_picture,
    open_picture,
    read_picture,
    write_picture,
)
from tests.scenes import distance, landscape

(BGR,) = landscape((96, 64))
IMAGE = Image.fromarray(BGR[..., ::-1])


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("é 1.png", "RGBA"),
        ("p.png", "P"),
        ("p.jpg", "CMYK"),
        ("p.gif", "RGB"),
        ("p.avif", "RGB"),
        ("p.tif", "RGB"),
    ],
)
def test_modes_become_bgr(name, mode):
    (IMAGE.quantize() if mode == "P" else IMAGE.convert(mode)).save(name)
    assert distance(read_picture(name), BGR) < 6


def test_sixteen_bit_gray_is_scaled():
    cv2.imwrite("p.png", BGR[..., 0].astype(np.uint16) * 257)
    assert np.array_equal(read_picture("p.png"), BGR[..., [0, 0, 0]])


def test_orientation_is_applied():
    (exif := Image.Exif())[274] = 6
    IMAGE.rotate(90, expand=True).save("p.png", exif=exif)
    assert np.array_equal(read_picture("p.png"), BGR)


def test_folders_are_read_in_natural_order_and_through_links():
    for name in ("in/10.png", "in/2.png", "in/._2.png", "other/a.png"):
        write_picture(name, BGR)
    Path("in/linked").symlink_to("../other")
    Path("other/loop").symlink_to("../in")
    assert [*map(str, find_pictures(Path("in")))] == ["in/2.png", "in/10.png", "in/linked/a.png"]


def test_a_huge_picture_is_refused():
    Image.new("1", (20000, 2)).save("p.png")
    with pytest.raises(InputError, match=r"p\.png is 20000x2"):
        read_picture("p.png")


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def display_p3_profile():
    """sRGB's curves with Display P3's primaries, as adapted to D50."""
    profile = bytearray(srgb_profile())
    columns = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in columns.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(65536 * value) for value in xyz))
    return bytes(profile)


@pytest.mark.parametrize("name", ["p.jpg", "p.png", "p.tif", "p.webp", "p.heic"])
def test_a_colour_profile_is_applied(name):
    write_picture("first.heic", BGR)  # Pillow now knows the format
    Image.new("RGB", (64, 64), (202, 54, 44)).save(
        name, icc_profile=display_p3_profile(), quality=98
    )
    assert read_picture(name)[9, 9].tolist() == pytest.approx([30, 30, 220], abs=4)
    assert read_picture(name, stored=True)[9, 9].tolist() == pytest.approx([44, 54, 202], abs=2)


def test_a_heic_may_name_its_primaries_in_place_of_a_profile():
    write_picture("first.heic", BGR)
    tags = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6}
    Image.new("RGB", (64, 64), (202, 54, 44)).save("p.heic", quality=98, **tags)
    assert read_picture("p.heic")[9, 9].tolist() == pytest.approx([30, 30, 220], abs=4)


@pytest.mark.parametrize("profile", [srgb_profile(), b"not a profile"], ids=["sRGB", "broken"])
def test_other_profiles_change_nothing(profile):
    IMAGE.save("p.png", icc_profile=profile)
    assert np.array_equal(read_picture("p.png"), BGR)


def test_heic_is_read_upright():
    write_picture("first.heic", BGR)
    (exif := Image.Exif())[274] = 6
    IMAGE.rotate(90, expand=True).save("p.heic", exif=exif.tobytes(), quality=90)
    assert distance(read_picture("p.heic", min_side=8), BGR) < 6


@pytest.mark.parametrize("name", ["p.jpg", "p.png", "p.webp"])
def test_a_mistyped_exif_tag_does_not_matter(name):
    orientation = struct.pack("<HHII", 274, 3, 1, 6)
    resolution_as_text = struct.pack("<HHI4s", 282, 2, 3, b"72")
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + orientation + resolution_as_text + bytes(4)
    IMAGE.rotate(90, expand=True).save(name, exif=exif)
    assert distance(read_picture(name), BGR) < 8
    IMAGE.save(name, exif=b"Exif\0\0 no TIFF header")
    assert distance(read_picture(name), BGR) < 8


def test_pictures_are_known_by_content():
    for name, format in (("a.dat", "JPEG"), ("b", "PNG"), ("c.tga", "TGA"), ("raw.nef", "TIFF")):
        IMAGE.save(name, format)
    Path("notes.txt").write_text("notes\n" * 99)
    Path("cut.jpg").touch()
    assert [*map(str, find_pictures(Path()))] == ["a.dat", "b", "c.tga", "cut.jpg"]
    assert not is_picture(Path("absent.dat"))


def fingerprinted(name):
    with open_picture(name) as image:
        return has_fingerprint(image)


@pytest.mark.parametrize("name", ["p.png", "p.bmp", "p.ppm", "p.tif", "p.webp"])
def test_the_mark_withdraws_a_fingerprint_and_harms_nothing(name):
    IMAGE.save(name, lossless=True, icc_profile=srgb_profile())
    assert fingerprinted(name)
    add_mark(Path(name))
    once = Path(name).read_bytes()
    add_mark(Path(name))
    assert not fingerprinted(name)
    assert Path(name).read_bytes() == once
    assert np.array_equal(read_picture(name), BGR)
    assert np.array_equal(cv2.imread(name), BGR)
    write_picture(name, BGR)
    assert not fingerprinted(name)


@pytest.mark.parametrize("name", ["p.jpg", "p.webp", "p.tif", "p.gif", "p.avif"])
def test_lossy_pictures_have_no_fingerprint(name):
    IMAGE.save(name, compression="jpeg")
    assert not fingerprinted(name)
