"""Clips are made by the ffmpeg program and judged by ffprobe, which are not the FFmpeg we use."""

import shlex
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest

from edge_color.audit.repair import repair_file
from edge_color.audit.swaps import SWAPS, undo
from edge_color.errors import InputError
from tests.scenes import distance, read_clip

PICTURES = "-f lavfi -i gradients=160x96:c0=0xb05040:c1=0x4060a0:c2=0x50a060:n=3:d=0.4:seed=1"
PICTURES += ",format=yuv420p"
SOUND = "-f lavfi -i sine=r=48000:d=0.4"
HDR = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
X265 = "-c:v libx265 -x265-params log-level=none"
STREAM_FACTS = (
    "codec_name,codec_tag_string,width,height,pix_fmt,field_order,r_frame_rate,nb_read_frames,"
    "sample_aspect_ratio,color_space,color_transfer,color_primaries"
)
CLIPS = {
    "bt709.mp4": f"{SOUND} -colorspace bt709 -metadata title=kept -metadata location=+1.5+002.5/",
    "phone.mov": f"{SOUND} -movflags use_metadata_tags -metadata com.apple.quicktime.make=Apple"
    " -metadata creation_time=2020-01-01T00:00:00Z",
    "timecode.mp4": f"{SOUND} -timecode 01:00:00:00",
    "pq.mp4": f"-pix_fmt yuv420p10le -tag:v hvc1 {X265}:{HDR}:max-cll=1000,400"
    " -colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084",
    "deep.mkv": f"{SOUND} -pix_fmt yuv420p10le -metadata:s:a language=fra",
    "top.mts": f"{SOUND} -vf setfield=tff,setsar=64/45 -flags +ildct+ilme -q:v 2",
    "bottom.m2ts": "-c:v libx264 -vf setfield=bff -flags +ildct+ilme",
    "mjpeg.avi": f"{SOUND} -c:v mjpeg -q:v 2 -pix_fmt yuvj422p",
    "xvid.avi": "-c:v mpeg4 -q:v 2 -tag:v XVID",
    "h264.avi": f"{SOUND} -c:v libx264",
    "raw.mjpeg": "-pix_fmt yuvj420p -q:v 2",
    "uneven.mkv": "-vf setpts=N*N -fps_mode passthrough",
    "vp8.webm": f"{SOUND} -c:v libvpx -b:v 1M",
    "rgb.mp4": "-c:v libx264rgb -pix_fmt rgb24",
    "broadcast.mxf": f"{SOUND} -q:v 2 -pix_fmt yuv422p -timecode 01:00:00:00",
    "prores.mov": "-c:v prores_ks -profile:v lt -pix_fmt yuv422p10le",
    "raw.h264": "-r 10",
    "raw.h265": f"-r 30 {X265}",
    "misnamed.mxf": "-f mp4",
}


@pytest.fixture
def ffmpeg(need):
    def run(name, options, inputs=PICTURES):
        command = f"-v error {inputs} {options} {name}"
        subprocess.run([need("ffmpeg"), *shlex.split(command)], check=True)
        return Path(name)

    return run


def probe(path):
    entries = (
        f"format=format_name:format_tags:stream={STREAM_FACTS}:stream_tags:stream_disposition"
        ":stream_side_data=displaymatrix:chapter=end_time:chapter_tags"
    )
    command = ["ffprobe", "-v", "error", "-of", "flat", path]
    whole = ["-count_frames", "-show_entries", entries]
    first = ["-select_streams", "v:0", "-read_intervals", "%+#1", "-show_frames"]
    lines = subprocess.check_output(command + whole, text=True).splitlines()
    for line in subprocess.check_output(command + first, text=True).splitlines():
        if any(word in line for word in ("interlaced", "top_field", "_x=", "_y=", "max_", "min_")):
            lines.append(line.split(".")[-1])
    changing = ("encoder", "brand", "minor_", "vendor", "duration", "uid", "umid", "product_")
    changing += ("toolkit", "software", "platform", "timecodehandler", '"unknown"', '"n/a"')
    return {line for line in lines if not any(word in line.lower() for word in changing)}


def sound_of(path):
    with av.open(path) as container:
        return b"".join(bytes(p) for p in container.demux() if p.stream.type == "audio")


def repaired(source, swap="rb"):
    target = Path("out", source)
    assert repair_file(source, target, swap)
    return target


def check_repair(source):
    target = repaired(source)
    found = probe(target)
    assert probe(source) - found == set()
    assert sound_of(target) == sound_of(source)
    (before, times), (after, kept) = read_clip(source), read_clip(target)
    if source.suffix != ".avi":  # it states no times, and ffprobe has compared rate and count
        assert kept == pytest.approx(times, abs=0.002)
    assert max(distance(a, undo(b, "rb")) for a, b in zip(after, before, strict=True)) < 3.5
    return "\n".join(found)


@pytest.mark.parametrize("name", CLIPS)
def test_a_clip_keeps_all_but_its_swap(name, ffmpeg):
    check_repair(ffmpeg(name, CLIPS[name]))


@pytest.mark.parametrize("name", ["wide.mp4", "wide.mkv"])
def test_an_aspect_ratio_stated_by_the_container_is_kept(name, ffmpeg):
    ffmpeg("square.mp4", "")
    assert "3:2" in check_repair(ffmpeg(name, "-c copy -aspect 5:2", "-i square.mp4"))


def test_chapters_subtitles_and_cover_art_are_kept(ffmpeg):
    Path("c.txt").write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=400\ntitle=a")
    Path("s.srt").write_text("1\n00:00:00,000 --> 00:00:00,400\nhello\n")
    ffmpeg("cover.jpg", "-frames:v 1 -pix_fmt yuvj420p")
    ffmpeg("plain.mp4", "")
    options = "-map 0 -map 2 -map 3 -c copy -c:s mov_text -disposition:v:1 attached_pic"
    found = check_repair(ffmpeg("c.mp4", options, "-i plain.mp4 -i c.txt -i s.srt -i cover.jpg"))
    assert all(word in found for word in ("chapter.0", "mov_text", "attached_pic=1"))


def test_boxes_that_ffmpeg_does_not_know_are_kept(ffmpeg):
    source = ffmpeg("c.mov", "-metadata title=serial-1234")
    xmp = (31).to_bytes(4, "big") + b"uuid" + bytes(16) + b"<x:xmp>"
    source.write_bytes(source.read_bytes().replace(b"\xa9nam", b"CAME") + xmp)
    after = repaired(source).read_bytes()
    assert xmp in after and b"serial-1234" in after.partition(b"CAME")[2]


def test_a_tag_in_another_encoding_is_kept(ffmpeg):
    source = ffmpeg("c.avi", "-metadata title=cafe-title")
    source.write_bytes(source.read_bytes().replace(b"cafe-", b"caf\xe9-"))
    assert b"caf\xe9-title" in repaired(source).read_bytes()


@pytest.mark.parametrize(("degrees", "mirrored"), [(0, True), (90, False), (90, True)])
def test_rotation_and_mirroring_are_kept(degrees, mirrored, ffmpeg):
    with av.open(ffmpeg("plain.mp4", "")) as plain, av.open("turned.mp4", "w") as turned:
        twin = turned.add_stream_from_template(plain.streams[0], opaque=True)
        twin.set_display_rotation(degrees, hflip=mirrored)
        for packet in filter(lambda packet: packet.size, plain.demux()):
            packet.stream = twin
            turned.mux(packet)
    assert "displaymatrix" in check_repair(Path("turned.mp4"))


@pytest.mark.parametrize("swap", SWAPS)
def test_each_swap_is_undone_in_rgb_and_in_yuv(swap, ffmpeg):
    for layout, tolerance in (("bgr0", 1 if swap == "uv" else 0), ("yuv420p", 2.5)):
        source = ffmpeg(f"{layout}.mkv", f"-c:v ffv1 -pix_fmt {layout} -frames:v 1")
        (before,), (after,) = read_clip(source)[0], read_clip(repaired(source, swap))[0]
        assert distance(after, undo(before, swap)) <= tolerance


@pytest.mark.parametrize("options", ["-c:v ffv1", "-c:v libx264 -qp 0"])
def test_planes_of_a_lossless_clip_are_exchanged_exactly(options, ffmpeg):
    def planes(path):
        with av.open(path) as container:
            return np.stack([frame.to_ndarray() for frame in container.decode(video=0)])

    source = ffmpeg("c.mkv", f"{options} -pix_fmt yuv444p")
    assert np.array_equal(planes(repaired(source, "uv")), planes(source)[:, [0, 2, 1]])


def test_a_gray_clip_is_left_to_be_copied(ffmpeg):
    assert repair_file(ffmpeg("gray.mkv", "-c:v ffv1 -pix_fmt gray"), Path("o.mkv"), "rb") is False


def test_what_cannot_be_kept_is_named(ffmpeg, monkeypatch):
    def refusal(source):
        with pytest.raises(InputError, match=f"^{source} ") as caught:
            repair_file(source, Path("out", source), "rb")
        assert not list(Path("out").iterdir())
        return str(caught.value)

    assert "theora, cannot be written" in refusal(ffmpeg("c.ogv", ""))
    assert "several video streams" in refusal(ffmpeg("two.mkv", "-map 0 -map 0"))
    assert "under 64 pixels" in refusal(ffmpeg("tiny.mp4", f"-s 48x32 {X265}"))
    sizes = ffmpeg("a.h264", "").read_bytes() + ffmpeg("b.h264", "-s 80x48").read_bytes()
    Path("sizes.h264").write_bytes(sizes)
    assert "changes part way" in refusal(Path("sizes.h264"))
    monkeypatch.setattr("edge_color.audit.repair_encoder._hdr_parameters", lambda *_: [])
    assert "HDR light level and HDR mastering data" in refusal(ffmpeg("pq.mp4", CLIPS["pq.mp4"]))
