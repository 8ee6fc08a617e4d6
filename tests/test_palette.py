import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import edge_color as ec
from edge_color import mondrian
from edge_color.diagnostics.reference import reference_labels
from edge_color.palette import ColorClass, Sphere
from tests.scenes import cli, noise, random_palette

reusing_the_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
VERSION_1 = """{"version": 1, "space": {"matrix": [[2, 0, 0], [0, 1, 0], [0, 0, 1]], "curve": null},
"classes": [{"name": "ball", "swatch": "#c80a14", "samples": {"#c80a14": 3},
"spheres": [{"center": [400, 10, 20], "radius": 8.5, "round": 1}]}], "scene": {"#000000": 9}}"""


def test_a_version_1_file_opens_whole():
    Path("p.json").write_text("\ufeff" + VERSION_1, "utf-8")
    palette = ec.Palette.load("p.json")
    assert json.loads(palette.to_json()) == json.loads(VERSION_1)
    assert palette.classify([[20, 10, 204], [20, 10, 205]]).tolist() == [0, -1]


def test_a_version_1_palette_gives_the_labels_that_release_0_1_gave():
    palette = ec.Palette.load("mondrian")
    labels = palette.classify(np.mgrid[:256:3, :256:3, :256:3].T.astype(np.uint8))
    assert palette.version == 1
    assert hashlib.sha256(labels.tobytes()).hexdigest()[:16] == "0a393acb2630a139"


def test_first_round_wins_and_a_shared_round_gives_nobody():
    def ball(x, round):
        return Sphere(center=(x, 0, 0), radius=10, round=round)

    palette = ec.Palette(
        classes=[
            ColorClass(name="a", spheres=[ball(10, 1), ball(35, 2)]),
            ColorClass(name="b", spheres=[ball(25, 1), ball(17, 2)]),
        ]
    )
    reds = [[red, 0, 0] for red in (0, 12, 17, 30, 40, 45)]
    assert palette.classify(reds, "rgb").tolist() == [-1, 0, -1, 1, 0, -1]


@reusing_the_folder
@given(
    st.integers(0, 10**6),
    st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=64),
)
def test_saving_changes_nothing(seed, name):
    made = random_palette(seed)
    palette = made.model_copy(
        update={"classes": (*made.classes, ColorClass(name=f"x{name}"[:64], spheres=()))}
    )
    palette.save("p.json")
    assert ec.Palette.load("p.json") == palette
    assert np.array_equal(
        palette.classify(noise(500, 3), "rgb"), reference_labels(palette, noise(500, 3))
    )


@reusing_the_folder
@given(st.integers(0, len(VERSION_1)), st.binary(max_size=4))
def test_a_damaged_file_loads_or_is_named(at, junk):
    Path("p.json").write_bytes(VERSION_1[:at].encode() + junk + VERSION_1[at + 1 :].encode())
    try:
        assert ec.Palette.load("p.json").classify(noise(4, 3)).max() < 1
    except ec.InputError as error:
        assert "p.json" in str(error)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "p.json"),
        (VERSION_1[:90], "p.json"),
        ("[]", "p.json"),
        (VERSION_1.replace('"version": 1', '"version": 3'), "upgrade"),
        (VERSION_1.replace("8.5", "NaN"), "radius"),
        (VERSION_1.replace('"scene"', '"margin": 0.1, "scene"'), "need version 2"),
        (json.dumps({"classes": [{"name": "a", "spheres": []}] * 2}), "two classes"),
        (
            json.dumps(
                {"classes": [{"name": "a", "spheres": [{"center": [0, 0, 0], "radius": 1}] * 1025}]}
            ),
            "1024",
        ),
        (json.dumps({"classes": [{"name": f"{k}", "spheres": []} for k in range(256)]}), "255"),
    ],
    ids=range(9),
)
def test_bad_files_are_explained(text, words):
    Path("p.json").write_text(text)
    with pytest.raises(ec.InputError, match=words):
        ec.Palette.load("p.json")


def test_mondrian_names_a_mondrian():
    picture, truth = mondrian.mondrian((256, 256), 64)
    palette = ec.Palette.load("mondrian")
    assert palette.names == mondrian.NAMES
    assert np.mean(palette.classify(picture) == truth) > 0.94


def test_basic_names_everyday_colours():
    colours = {
        "red": "d01c1c",
        "orange": "f58220",
        "yellow": "f5dc28",
        "green": "2e9e3e",
        "cyan": "20d0d8",
        "blue": "2050c8",
        "purple": "7a30a8",
        "pink": "f890c0",
        "brown": "74461e",
        "black": "0c0c0c",
        "gray": "808080",
        "white": "f6f6f6",
    }
    palette = ec.Palette.load("basic")
    labels = palette.classify([list(bytes.fromhex(code)) for code in colours.values()], "rgb")
    assert [palette.names[label] for label in labels] == list(colours)
    pure = palette.classify(np.eye(3, dtype=np.uint8) * 255)
    assert pure.tolist() == [palette.index(name) for name in ("blue", "green", "red")]


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("red", "2e0909 5a1214 8b0000 af363c"),
        ("brown", "d2b48c c8a27a e0b890 8b5a2b 4a2c17"),
        ("orange", "8f5a0a ff5a14 ffa500"),
        ("pink", "ffb6c1 ff69b4"),
    ],
)
def test_the_borders_of_basic(name, codes):
    palette = ec.Palette.load("basic")
    labels = palette.classify([list(bytes.fromhex(code)) for code in codes.split()], "rgb")
    assert set(labels.tolist()) == {palette.index(name)}


def test_a_colour_code_finds_its_shades_and_the_nearer_of_two():
    codes = "c80a14 820a10 e01c20 c83c14 808080 c87828 6e5a5a d8c0b0"
    frame = np.uint8([[list(bytes.fromhex(code))[::-1] for code in codes.split()]])
    with ec.Pipeline(["#C80A14", "#c83214"], order="bgr") as pipeline:
        assert pipeline.process(frame).labels.tolist() == [[0, 0, 0, 1, -1, -1, -1, -1]]
    with pytest.raises(ec.InputError, match="'#c80a14'"):
        ec.Pipeline("#c80a1", order="bgr")


def test_a_margin_is_saved_and_can_be_set_again():
    Path("p.json").write_text(VERSION_1)
    ec.Palette.load("p.json").with_margin(0.5).renamed("ball", "cap").save("p.json")
    palette = ec.Palette.load("p.json")
    assert (palette.version, palette.margin, palette.names) == (2, 0.5, ("cap",))
    assert [p.classes[0].spheres[0].radius for p in (palette, palette.with_margin(0))] == [
        4.25,
        8.5,
    ]


def test_the_command_lists_names_as_text():
    Path("p.json").write_text(VERSION_1.replace("ball", "[red]x[/]"))
    assert "[red]x[/]" in cli("palette", "p.json").stdout.decode()
    assert "color24" in cli("palette").stdout.decode()
