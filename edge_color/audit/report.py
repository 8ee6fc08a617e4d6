"""One page that shows each likely swap beside its repair, for a person to confirm."""

import base64
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from io import BytesIO
from pathlib import Path

import jinja2
import numpy as np
from PIL import Image

from edge_color.audit.check import Finding
from edge_color.audit.swaps import undo
from edge_color.channels import Pixels
from edge_color.files import write_atomically
from edge_color.pictures import read_picture
from edge_color.video import clips

SIDE, MAX_SHOWN = 256, 1000
LOOKALIKES = {"rb": ["uv"], "uv": ["rb"]}


def _as_url(bgr: Pixels) -> str:
    Image.fromarray(bgr[..., ::-1]).save(buffer := BytesIO(), "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()


def _choices(finding: Finding, is_shown: bool) -> dict[str | None, str | None]:
    """A picture for no repair, the likeliest one, and the one that is easily taken for that."""
    swap, path = finding.likely_swap or "rb", finding.path
    swaps = [None, swap, *LOOKALIKES.get(swap, ())]
    if not is_shown:
        return dict.fromkeys(swaps)
    pixels = clips.previews(path, 1)[0] if clips.is_clip(path) else read_picture(path, SIDE, True)
    (small := Image.fromarray(pixels)).thumbnail((SIDE, SIDE))
    stored = np.asarray(small)
    return {each: _as_url(undo(stored, each) if each else stored) for each in swaps}


def write_report(findings: Sequence[Finding], path: Path) -> None:
    suspects = [each for each in findings if each.likely_swap]
    suspects.sort(key=lambda each: (each.swap is None, -(each.confidence or 0)))
    template = files(__package__).joinpath("report.html").read_text("utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        counts=Counter(each.verdict for each in findings).most_common(),
        rows=[(each, _choices(each, at < MAX_SHOWN)) for at, each in enumerate(suspects)],
        faults=[each.error for each in findings if each.error],
    )
    write_atomically(path, page.encode(errors="backslashreplace"))
