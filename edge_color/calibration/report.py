"""One self-contained page about a calibration. Charts are inline SVG, so it needs no extra."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from PIL import Image

from edge_color.calibration.assess import Assessment
from edge_color.calibration.samples import Samples
from edge_color.channels import Pixels
from edge_color.palette import Palette

MARGIN_PERCENTS = range(0, 61, 5)
DOTS, PICTURE_SIDE, CHART_SIDE = 1200, 480, 300


def percent(share: float) -> str:
    return "-" if np.isnan(share) else f"{share:.1%}"


def _base64_jpeg(rgb: Pixels) -> str:
    image, encoded = Image.fromarray(rgb), io.BytesIO()
    image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    image.save(encoded, "JPEG", quality=88)
    return base64.b64encode(encoded.getvalue()).decode()


def _before_and_after(palette: Palette, bgr: Pixels) -> tuple[str, str]:
    swatches = [list(bytes.fromhex(each.swatch[1:])) for each in palette.classes]
    after = np.array([*swatches, [255, 255, 255]], np.uint8)[palette.classify(bgr)]
    return _base64_jpeg(bgr[..., ::-1]), _base64_jpeg(after)


def _bands(samples: Samples) -> Pixels:
    """A table brings no picture, so its samples make one, with a band for each class."""
    rng = np.random.default_rng(0)
    rgb = np.concatenate([each.draw(60 * 6, rng) for each in samples.values()])
    return rgb.reshape(-1, 60, 3).repeat(8, axis=0).repeat(8, axis=1)[..., ::-1]


def _dots_and_rings(palette: Palette, samples: Samples) -> dict[str, Any]:
    """The samples and the spheres, placed in a cube of the chart's side."""
    rng = np.random.default_rng(0)
    rgb = np.concatenate([c.draw(DOTS // len(samples) + 5, rng) for c in samples.values()])
    points = palette.space.levels[rgb] @ np.transpose(palette.space.matrix)
    scale = CHART_SIDE / max(np.ptp(points, axis=0).max() * 1.3, 8)
    middle = (points.max(axis=0) + points.min(axis=0)) / 2

    def placed(point: Any) -> Any:
        return ((point - middle) * scale + CHART_SIDE / 2).round(1)

    return {
        "dots": [(placed(p), bytes(colour).hex()) for p, colour in zip(points, rgb, strict=True)],
        "rings": [
            (placed(sphere.center), round(sphere.radius * scale, 1), each.swatch)
            for each in palette.classes
            for sphere in each.spheres
        ],
    }


def render_report(
    palette: Palette, trial: Palette, held: Samples, pictures: Sequence[Pixels]
) -> str:
    """`trial` was taught like `palette`, but without the `held` samples."""
    outcomes = [Assessment.of(trial.with_margin(each / 100), held) for each in MARGIN_PERCENTS]
    seen = {name: colours for name, colours in held.items() if colours.total}
    if seen and not pictures:
        pictures = [_bands(seen)]
    loader = PackageLoader("edge_color.calibration", ".")
    templates = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return templates.get_template("report.html.jinja").render(
        rows=zip(palette.classes, outcomes[0].scores, strict=True),
        warnings=outcomes[0].warnings,
        pictures=[_before_and_after(palette, picture) for picture in pictures],
        margins=MARGIN_PERCENTS,
        outcomes=outcomes,
        percent=percent,
        **(_dots_and_rings(palette, seen) if seen else {}),
    )
