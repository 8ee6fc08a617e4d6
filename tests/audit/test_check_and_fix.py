import json
import shutil
import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from edge_color.audit.check import Finding, check_files
from edge_color.audit.fix import fix_files, half_repaired, plan_copy, read_confirmed
from edge_color.audit.manifest import MANIFEST
from edge_color.audit.media import media_in
from edge_color.audit.report import write_report
from edge_color.audit.swaps import HOLDS, undo
from edge_color.channels import reorder
from edge_color.errors import InputError
from edge_color.order.classifier import cpu_classifier
from edge_color.pictures import read_picture, write_picture
from tests.order.pictures import blotches, decoded, gray
from tests.scenes import COMMAND, cli, landscape, noise, refusal, swapped, until, write_clip

FRAMES = landscape(count=21)
PICTURE = FRAMES[0]


def findings(folder, any_order=False):
    return check_files(media_in([Path(folder)]), cpu_classifier(None, any_order))


def swaps(folder, any_order=False):
    return {each.path.name: each.swap for each in findings(folder, any_order)}


def fix(folder, output, found=None, overwrite=False):
    plan = plan_copy([Path(folder)], Path(output), overwrite)
    return list(fix_files(plan, findings(folder) if found is None else found))


def manifest(folder):
    lines = map(json.loads, Path(folder, MANIFEST).read_text().splitlines())
    return [(Path(line["output"]).name, line["action"], line["swap"]) for line in lines]


def save(name, picture):
    """As another program would, with no mark of ours."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(name, picture)


@pytest.fixture
def album():
    write_picture("in/good é.jpg", PICTURE)
    write_picture("in/deep/blue.png", swapped(PICTURE))
    write_picture("in/gray.png", gray(PICTURE))
    write_picture("in/noise.bmp", noise(64, 64, 3))
    write_clip(Path("in/blue.mp4"), map(swapped, FRAMES))
    Path("in/notes.txt").write_text("keep me")
    Path("in/empty").mkdir()
    return Path("in")


def test_verdicts_and_exit_status(album):
    table = cli("check", album, "--report", "report.html", status=1)
    assert "good é.jpg" in table.stdout.decode() and "notes.txt" in table.errors
    assert b"unsure     leans " in table.stdout and Path("report.html").exists()
    Path("in/cut.jpg").write_bytes(Path("in/good é.jpg").read_bytes()[:2000])
    Path("in/empty.mp4").touch()
    output = cli("check", album, "absent.png", "--json", status=2).stdout
    lines = {Path(line["path"]).name: line for line in map(json.loads, output.splitlines())}
    assert {name: (line["verdict"], line["swap"]) for name, line in lines.items()} == {
        "good é.jpg": ("ok", None),
        "blue.png": ("swapped", "rb"),
        "gray.png": ("near-gray", None),
        "noise.bmp": ("unsure", None),
        "blue.mp4": ("swapped", "rb"),
        **dict.fromkeys(("cut.jpg", "empty.mp4", "absent.png"), ("error", None)),
    }
    assert lines["noise.bmp"]["leans"] in ("ok", "rb")


def test_only_what_is_sure_is_changed(album):
    Path("in/dull").mkdir()
    Path("in/noise.bmp").rename("in/dull/noise.bmp")
    cli("fix", album, "-o", "out")
    assert set(manifest("out")) == {
        ("blue.mp4", "repaired", "rb"),
        ("blue.png", "repaired", "rb"),
        ("noise.bmp", "copied", None),
    }
    assert np.array_equal(read_picture("out/deep/blue.png"), PICTURE)
    for name in ("good é.jpg", "gray.png", "dull/noise.bmp", "notes.txt"):
        assert Path("out", name).read_bytes() == Path("in", name).read_bytes()
    assert Path("out/empty").is_dir()


def test_any_order_finds_and_undoes_each_swap():
    for swap, holds in HOLDS.items():
        save(f"in/{swap}.png", reorder(decoded(PICTURE), "bgr", holds[::-1]))
    assert swaps("in", any_order=True) == {f"{swap}.png": swap for swap in HOLDS}
    fix("in", "out", findings("in", any_order=True))
    assert all(np.array_equal(read_picture(f"out/{s}.png"), decoded(PICTURE)) for s in HOLDS)


def test_only_a_lossless_file_has_a_fingerprint_that_counts():
    save("in/swapped.png", swapped(decoded(blotches())))
    save("in/right.png", decoded(blotches(1)))
    save("in/lossy.jpg", swapped(blotches()))
    found = {each.path.name: each.verdict for each in findings("in")}
    assert found == {"swapped.png": "swapped", "right.png": "ok", "lossy.jpg": "unsure"}


def test_a_repair_is_not_repaired_back():
    save("in/a.png", decoded(swapped(blotches())))
    fix("in", "out", [Finding(Path("in/a.png"), "swapped", "rb")])
    assert {each.action for each in fix("out", "again")} == {"copied"}
    assert Path("again", f"earlier-{MANIFEST}").read_text() == Path("out", MANIFEST).read_text()


def test_dull_files_follow_those_written_like_them():
    for number in range(6):
        save(f"in/{number}.jpg", np.roll(swapped(PICTURE), 50 * number, axis=1))
    dull = blotches(size=(320, 180))
    save("in/dull.jpg", dull)
    save("in/size.jpg", blotches())
    save("in/format.bmp", dull)
    save("in/sub/folder.jpg", dull)
    cv2.imwrite("in/tables.jpg", dull, [cv2.IMWRITE_JPEG_QUALITY, 70])
    left = {name for name, swap in swaps("in").items() if swap != "rb"}
    assert left == {"size.jpg", "format.bmp", "folder.jpg", "tables.jpg"}


def test_a_half_repaired_folder_is_named():
    save("in/sure.jpg", swapped(PICTURE))
    save("in/a.bmp", blotches())
    save("in/b.tif", swapped(blotches()))  # one of the two must lean towards a swap
    assert half_repaired(findings("in")) == {Path("in"): 1}
    assert "in may be half repaired" in cli("fix", "in", "-o", "out", status=1).errors


def test_exchanged_u_and_v_are_suspected_from_the_colours_they_clip():
    picture = PICTURE.copy()
    picture[120:160, 20:60] = (200, 15, 15)
    save("uv/a.bmp", undo(picture, "uv"))
    save("rb/a.bmp", swapped(picture))
    assert [findings(name)[0].leans == "uv" for name in ("uv", "rb")] == [True, False]


def test_the_report_puts_the_likeliest_first_and_keeps_names_as_text():
    names = ["maybe.png", "<script>alert(1)<.png", "fine.png"]
    for name in names:
        save(name, PICTURE)
    paths = [*map(Path, names)]
    found = [
        Finding(paths[0], "unsure", None, 0.9, "rb"),
        Finding(paths[1], "swapped", "rb", 0.999),
        Finding(paths[2], "unsure", None, 0.9, "ok"),
    ]
    write_report(found, Path("report.html"))
    page = Path("report.html").read_text()
    assert page.index("&lt;script&gt;alert") < page.index("maybe.png")
    assert "<script>alert" not in page and "fine.png" not in page
    assert page.count("data:image/jpeg") == 6


def test_just_the_confirmed_files_are_repaired(album):
    lines = f'\ufeff"in/noise.bmp"\r\n\r\n{Path("in/good é.jpg").absolute()}\tuv\r\n'
    Path("list.txt").write_bytes(lines.encode())
    cli("fix", album, "--confirmed", "list.txt", "-o", "out")
    assert manifest("out") == [("good é.jpg", "repaired", "uv"), ("noise.bmp", "repaired", "rb")]
    with pytest.raises(InputError, match=r"line 3: .* is not among the files"):
        read_confirmed(Path("list.txt"), [Path("in/noise.bmp")], "rb")


@pytest.mark.parametrize(
    ("paths", "output", "overwrite", "words"),
    [
        (["in", "twin"], "out", False, "both become"),
        (["in"], "in/out", False, "within the input"),
        (["in/a.png"], "in", True, "also the input"),
        (["in"], "twin", False, "--overwrite"),
    ],
)
def test_clashes_are_refused_before_anything_is_written(paths, output, overwrite, words):
    save("in/a.png", PICTURE)
    shutil.copytree("in", "twin")
    with pytest.raises(InputError, match=words):
        plan_copy([*map(Path, paths)], Path(output), overwrite)
    assert not list(Path().rglob(MANIFEST))


def test_overwriting_keeps_the_manifest_of_files_that_remain():
    for name in ("one/a.png", "one/b.png", "two/b.png", "two/c.png"):
        save(name, PICTURE)
    fix("one", "out", [Finding(Path("one", name), "swapped", "rb") for name in ("a.png", "b.png")])
    fix("two", "out", [Finding(Path("two/c.png"), "swapped", "rg")], overwrite=True)
    assert manifest("out") == [("a.png", "repaired", "rb"), ("c.png", "repaired", "rg")]


def test_what_cannot_be_repaired_whole_is_named_and_copied():
    Image.fromarray(PICTURE).convert("CMYK").save("print.jpg")
    done = cli("fix", "print.jpg", "--swap", "rb", "-o", "out", status=2)
    assert "print.jpg cannot be repaired whole" in done.errors
    assert Path("out/print.jpg").read_bytes() == Path("print.jpg").read_bytes()
    assert "--any-order" in refusal("fix", "print.jpg", "--swap", "rb", "--any-order", "-o", "b")


def test_sigterm_leaves_no_scratch_file():
    write_clip(Path("long.mp4"), FRAMES * 20)
    with subprocess.Popen([*COMMAND, "fix", "long.mp4", "--swap", "rb", "-o", "out"]) as process:
        until(lambda: process.poll() is not None or list(Path("out").glob(".partial*")))
        process.send_signal(signal.SIGTERM)
    assert [path.name for path in Path("out").iterdir()] == [MANIFEST]
