from pathlib import Path

import pytest

import edge_color as ec
from edge_color.calibration.tables import samples_from_table

CLEAN = "r,g,b,label\n200,10,20,ball\n200,10,20,ball\n90,91,92,floor\n"


def table(text, **options):
    Path("t.csv").write_text(text, "utf-8")
    return {
        name: each.to_hex() for name, each in samples_from_table(Path("t.csv"), **options).items()
    }


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (CLEAN, None),
        ("\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n;;;\r\n"), None),
        (
            "My samples\n\nClass\tBLUE\tGreen\t Red \n"
            "ball\t20\t10\t200.0\nBall \t20\t10\t200\nfloor\t92\t91\t90",
            None,
        ),
        ("ball\tfloor\n200,10,20\t90,91,92\n200,10,20\t\n", None),
        ('Samples\n\nball,floor\n"(200, 10, 20)",#5A5B5C\n"rgb(200,10,20)"\n', None),
        ("no,ball,floor,note\n1,#c80a14,#5a5b5c,ok\n2,#c80a14,,\n", None),
        ("ball;floor\n20 10 200;92 91 90\n20 10 200;\n", "b,g,r"),
        ("2.0e+01\t10\t200\tball\n20\t10\t200\tball\n92\t91\t90\tfloor\n", "b,g,r,label"),
    ],
)
def test_tables_as_people_save_them(text, columns):
    assert table(text, columns=columns) == {"ball": {"#c80a14": 2}, "floor": {"#5a5b5c": 1}}


@pytest.mark.parametrize(
    ("text", "columns", "words"),
    [
        ("1,2,3,a\n", None, "--columns"),
        (CLEAN, "b,g,r,label", "disagrees"),
        (CLEAN + "0.5,0,0,ball\n", None, "line 5"),
        (CLEAN + "1,2\n", None, "line 5"),
        ("", None, "empty"),
        ("ball\tfloor\n1,2,3\t4,5,6\n1,2\t4,5,6\n", None, "line 3"),
        ("ball\tfloor\n1,2,3\t4,5,6\n\t\t4,5,6\n", None, "no class name"),
    ],
)
def test_doubtful_tables_are_refused(text, columns, words):
    with pytest.raises(ec.InputError, match=words):
        table(text, columns=columns)


def test_columns_may_be_named_like_the_channels():
    assert table("red\tgreen\tblue\n200,0,0\t0,200,0\t0,0,200\n")["green"] == {"#00c800": 1}


def test_a_row_of_levels_is_not_a_column_of_colours():
    with pytest.raises(ec.InputError, match="--name"):
        table("b,g,r\n20,10,200\n")
