"""Masks, annotation files, boxes and crops, through the command's own function."""

import base64
import io
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import edge_color as ec
from edge_color.calibration.annotations import from_annotations
from edge_color.calibration.colour_masks import voc_colour
from edge_color.calibration.labelled import IGNORED
from edge_color.calibration.masks import from_masks
from edge_color.cli.calibrate import calibrate
from edge_color.pictures import write_picture
from tests.scenes import cli, noise

Y, X = np.mgrid[:90, :120]
BALL = np.hypot(X - 40, Y - 50) < 15
BRICK = (abs(X - 90) <= 10) & (abs(Y - 30) <= 8)
LABELS = np.uint8(BALL + 2 * BRICK)
PICTURE = (
    np.uint8([(110, 120, 115), (30, 30, 190), (180, 90, 20)])[LABELS] + noise(90, 120, 3) // 16
)
VOC = np.uint8([list(voc_colour(label).to_bytes(3, "big")) for label in range(256)])
OUTLINE = cv2.morphologyEx(LABELS, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
OUTLINED = np.where(OUTLINE, IGNORED, LABELS).astype(np.uint8)
RED, GREEN, WHITE, BLACK = (255, 0, 0), (0, 255, 0), (255, 255, 255), (0, 0, 0)


def painted(*colours, labels=BALL):
    return Image.fromarray(np.uint8(colours)[np.uint8(labels)])


def indexed(labels, colours):
    image = Image.fromarray(np.uint8(labels))
    image.putpalette(np.uint8(colours).tobytes())
    return image


def read(mask, *names, suffix="png"):
    write_picture("images/é 1.png", PICTURE)
    Path("masks").mkdir(exist_ok=True)
    mask.save(f"masks/é 1.{suffix}")
    ((_, labels),) = from_masks(Path("images"), Path("masks"), names).pictures
    return labels


def ball_iou(path="palette.json"):
    found = ec.Palette.load(path).classify(PICTURE) == 0
    return (found & BALL).sum() / (found | BALL).sum()


ONE_CLASS = {
    "bits": Image.fromarray(BALL),
    "0 and 1": Image.fromarray(np.uint8(BALL)),
    "16 bits": Image.fromarray(np.uint16(BALL) * 65535),
    "white on black": painted(BLACK, WHITE),
    "red on white": painted(WHITE, RED),
    "purple on purple": painted((60, 16, 152), (132, 41, 246)),
    "gray on white": painted(255, 128),
    "ground indexed last": indexed(~BALL, [RED, WHITE]),
    "white indexed first": indexed(~BALL, [WHITE, BLACK]),
    "one of VOC's classes": indexed(BALL * 15, VOC),
    "black on a clear layer": painted((0, 0, 0, 0), (0, 0, 0, 255)),
    "cut out": Image.fromarray(np.dstack([noise(90, 120, 3), np.uint8(BALL) * 255])),
}


@pytest.mark.parametrize("kind", ONE_CLASS)
def test_masks_of_one_class(kind):
    assert np.array_equal(read(ONE_CLASS[kind], "ball"), BALL)


@pytest.mark.parametrize(
    ("mask", "names", "expected"),
    [
        (Image.fromarray(OUTLINED), ["a", "b"], OUTLINED),
        (indexed(LABELS, [GREEN, WHITE, RED]), ["a", "b"], LABELS),
        (indexed(OUTLINED, VOC), ["a", "b"], OUTLINED),
        (painted(*VOC, labels=OUTLINED), ["a", "b"], OUTLINED),
        (painted(WHITE, GREEN, RED, labels=LABELS), ["a=#00FF00", "b=#ff0000"], LABELS),
        (painted(WHITE, GREEN, RED, labels=LABELS), ["a=#00ff00"], BALL),
        (painted(WHITE, GREEN, RED, labels=LABELS), ["a=#00ff00", "a=#ff0000"], BALL | BRICK),
        (painted(0, 128, 255, labels=LABELS), ["a=#808080", "b=#ffffff"], LABELS),
    ],
)
def test_masks_of_several_classes(mask, names, expected):
    assert np.array_equal(read(mask, *names), expected)


@pytest.mark.parametrize("colours", [(BLACK, WHITE), (WHITE, RED)])
@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_soft_edges_and_jpeg_ripples_are_no_classes(colours, suffix):
    soft = Image.fromarray(cv2.GaussianBlur(np.asarray(painted(*colours)), (3, 3), 0))
    assert np.mean((read(soft, "ball", suffix=suffix) == BALL)[~OUTLINE]) > 0.99


@pytest.mark.parametrize(
    ("mask", "names", "words"),
    [
        (painted(*VOC[:3], labels=LABELS), ["a"], "#800000 .*#008000 .*which is which"),
        (painted(BLACK, GREEN, RED, labels=LABELS), ["a", "b"], "which is which"),
        (painted(GREEN, RED, labels=X > 60), ["a"], "which is which"),
        (painted(GREEN, WHITE), ["a"], "which is which"),
        (painted(WHITE, BLACK), ["a"], "ball=#000000"),
        (painted(WHITE, RED), ["a=#00ff00"], "No mask holds #00ff00"),
        (painted(WHITE, RED), ["a=#ff0000", "b"], "'b' its colour"),
        (Image.fromarray(LABELS), ["a"], "not a binary mask"),
        (Image.fromarray(BALL[1:]), ["a"], "é 1.png is 120x89"),
        (Image.fromarray(noise(90, 120, 3)), ["a"], "photograph"),
        (Image.fromarray(BALL), [], "--name"),
    ],
)
def test_doubtful_masks_are_refused(mask, names, words):
    with pytest.raises(ec.InputError, match=words):
        read(mask, *names)


def test_empty_and_missing_masks_are_named():
    read(Image.fromarray(BALL & False), "ball")
    options = {"images": Path("images"), "masks": Path("masks"), "name": ["ball"]}
    with pytest.raises(ec.InputError, match="'ball' is empty"):
        calibrate(**options)
    write_picture("images/lone.jpg", PICTURE)
    with pytest.raises(ec.InputError, match=r"lone\.jpg has no mask"):
        calibrate(**options)


def test_the_command_teaches_remembers_the_view_and_reports():
    read(Image.fromarray(BALL), "ball")
    arguments = "calibrate", "--images", "images", "--masks", "masks", "--name", "<b>ball"
    assert b"precision" in cli(*arguments, "--report", "r.html").stdout
    assert ball_iou() > 0.99
    assert len(ec.Palette.load("palette.json").views) == 1
    page = Path("r.html").read_text("utf-8")
    assert "&lt;b&gt;ball" in page and "<b>" not in page and "http" not in page
    assert page.count("<svg") == 5 and page.count("<img") == 2
    with pytest.raises(ec.InputError, match="--overwrite"):
        calibrate(images=Path("images"), masks=Path("masks"), name=["ball"])


def labelme(*shapes, **fields):
    keys = "label", "shape_type", "points", "mask"
    return {"shapes": [dict(zip(keys, shape, strict=False)) for shape in shapes], **fields}


def coco(**fields):
    return {
        "images": [{"id": 7, "file_name": "C:\\set\\a.png"}, {"id": 8, "file_name": "gone.png"}],
        "categories": [{"id": 3, "name": "brick"}, {"id": 4, "name": "unused"}],
        "annotations": [{"image_id": 7, "category_id": 3, **fields}],
    }


def annotated(content, *names):
    write_picture("images/a.png", PICTURE)
    Path("a.json").write_text("\ufeff" + json.dumps(content), "utf-8")
    labelled = from_annotations(Path("images"), [Path("a.json")], names)
    ((_, labels),) = labelled.pictures
    return list(labelled.names), labels


def png_text(mask):
    Image.fromarray(np.uint8(mask)).save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


CORNERS = [[80, 22], [100, 22], [100, 38], [80, 38]]
RUNS = [80 * 90 + 22, *[17, 73] * 20, 17, 19 * 90 + 51]


@pytest.mark.parametrize(
    "content",
    [
        labelme(("brick", "polygon", CORNERS)),
        labelme(("brick", "rectangle", [[105, 42], [76, 18]])),
        labelme(("brick", "mask", CORNERS[::2], png_text(np.ones((17, 21))))),
        coco(segmentation=[np.ravel(CORNERS).tolist()]),
        coco(segmentation={"counts": RUNS}),
        coco(
            segmentation={"counts": "fQ7a0Y2000000000000000000000000000000000000000hd1"}
        ),  # from pycocotools
        coco(segmentation=[], bbox=[76, 18, 29, 24]),
    ],
)
def test_annotation_files(content):
    names, labels = annotated(content)
    assert names == ["brick"] and np.array_equal(labels == 1, BRICK)


def test_a_labelme_file_may_name_its_picture():
    write_picture("images/b.png", PICTURE)
    Path("x.json").write_text(json.dumps(labelme(("a", "polygon", CORNERS), imagePath="../b.png")))
    assert from_annotations(Path("images"), [Path("x.json")], []).paths == [Path("images/b.png")]


def test_names_choose_among_the_annotated_classes():
    content = labelme(
        ("brick", "polygon", CORNERS),
        ("ball", "circle", [[40, 50], [54, 50]]),
        ("__ignore__", "line", [[0, 85], [119, 85]]),
    )
    assert annotated(content)[0] == ["ball", "brick"]
    labels = annotated(content, "ball")[1]
    assert np.mean((labels == 1) != BALL) < 0.01
    assert not labels[BRICK].any() and (labels[85] == IGNORED).all()


@pytest.mark.parametrize(
    ("content", "names", "words"),
    [
        (labelme(("brick", "polygon", CORNERS)), ["ball"], "choose from brick"),
        (
            labelme(("a", "polygon", CORNERS), imageWidth=60, imageHeight=45),
            [],
            "labelled at 60x45",
        ),
        (coco(segmentation={"counts": [5, 5]}), [], "do not add up"),
        (coco(category_id=9), [], "no category 9"),
        ([1, 2], [], "not LabelMe's or COCO's"),
    ],
)
def test_doubtful_annotations_are_refused(content, names, words):
    with pytest.raises(ec.InputError, match=words):
        annotated(content, *names)


@pytest.mark.parametrize("box", ["22,32,36,36", "35,45,10,10"])
def test_a_box_around_or_within_an_object(box):
    write_picture("a.png", PICTURE)
    calibrate("a.png", box=[box], name=["ball"])
    assert ball_iou() > 0.97


@pytest.mark.parametrize("box", ["1,2,3", "100,0,30,30", "0,0,0,5", "-1,0,5,5"])
def test_bad_boxes_are_refused(box):
    write_picture("a.png", PICTURE)
    with pytest.raises(ec.InputError, match="left,top,width,height"):
        calibrate("a.png", box=[box], name=["ball"])


def test_crops_teach_their_object_and_print_no_precision(capsys):
    write_picture("crops/ball/1.png", PICTURE[32:68, 22:58])
    calibrate(images=Path("crops/ball"), name=["ball"])
    assert ball_iou() > 0.97
    row = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("ball"))
    assert row.split()[3] == "-"
    write_picture("crops/brick/1.png", PICTURE[24:36, 84:96])
    calibrate(images=Path("crops"), overwrite=True)
    assert np.mean(ec.Palette.load("palette.json").classify(PICTURE) + 1 == LABELS) > 0.99


def test_whole_scenes_are_not_taken_for_crops():
    write_picture("images/a.png", noise(4, 4, 3).repeat(120, axis=0).repeat(160, axis=1))
    with pytest.raises(ec.InputError, match="--masks"):
        calibrate(images=Path("images"), name=["ball"])
