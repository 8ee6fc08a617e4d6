import csv
import io
import json

import numpy as np
import pytest

import edge_color as ec
from edge_color.pictures import read_picture
from edge_color.video import csv_records, records
from edge_color.video.frame import Frame
from edge_color.video.sinks import PictureSink, raw_frames
from tests.scenes import noise
from tests.targets.drawing import disc, picture


def processed(pixels, name="red", **options):
    basic = ec.Palette.load("basic")
    renamed = [
        each.model_copy(update={"name": name}) if each.name == "red" else each
        for each in basic.classes
    ]
    palette = basic.model_copy(update={"classes": tuple(renamed)})
    with ec.Pipeline([name, "blue"], palette, "bgr", **options) as pipeline:
        return 3, Frame(pixels, 0.1), pipeline.process(pixels)


@pytest.mark.parametrize("pixels", [noise(90, 1200, 3), picture(disc(9, 9, 700)), picture()])
def test_compiled_blob_text_says_what_the_blobs_say(pixels):
    item = processed(pixels, 'é "x", y')
    blobs = item[2].blobs
    line = json.loads(records.blob_line(*item))
    text = csv_records.CsvEncoder(csv_records.blob_table, [])(*item).decode("utf-8-sig")
    _, *rows = csv.reader(io.StringIO(text))
    numbers = np.array([[blob.area, *blob.center, *blob.xyxy] for blob in blobs])
    for names, values in (
        (
            [b["name"] for b in line["blobs"]],
            [[b["area"], *b["center"], *b["xyxy"]] for b in line["blobs"]],
        ),
        ([row[3] for row in rows], [row[4:] for row in rows]),
    ):
        assert names == [blob.name for blob in blobs]
        assert np.array(values, float) == pytest.approx(numbers, abs=0.000501)


@pytest.mark.parametrize("table", ["blob_table", "target_table", "cover_table"])
@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *((name, f"'{name}") for name in ("=1+1", "+a", "-a", "@a", " =a", "007", "1/2", "1e5")),
        *((name, name) for name in ("a=b", "2nd", "rosé")),
    ],
)
def test_names_stay_text_in_a_spreadsheet(table, name, cell):
    encode = csv_records.CsvEncoder(getattr(csv_records, table), [])
    data = encode(*processed(picture(disc(99, 99, 20)), name, targets=True))
    assert cell in [cell for row in csv.reader(io.StringIO(data.decode())) for cell in row]
    assert data.startswith(b"frame") == name.isascii()


def test_sinks_use_the_results_own_order(tmp_path):
    item = processed(pixels := noise(4, 5, 3), output="grb", paint="none")
    PictureSink(tmp_path / "a.png", False, [], False).write(*item)
    assert np.array_equal(read_picture("a.png"), pixels)
    assert np.array_equal(raw_frames()(*item), pixels)
