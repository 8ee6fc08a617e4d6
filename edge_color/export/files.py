"""Exporting one model: its ONNX file, then its engine, each checked against the source."""

import logging
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np
import onnx

from edge_color.errors import UnavailableError
from edge_color.export.dequantize import dequantized
from edge_color.export.half import to_half
from edge_color.files import check_output, write_atomically
from edge_color.inference.engines import CacheEntry, build_engine, digest_of
from edge_color.inference.model import METADATA_KEY, Runner
from edge_color.inference.onnx_runner import OnnxRunner
from edge_color.inference.probes import checked_difference, probe_thumbnails
from edge_color.inference.trt_runner import TensorRtRunner
from edge_color.order.classifier import scores_of, thumbnail_of
from edge_color.order.evidence import SIX_ORDERS, TWO_ORDERS, order_fits
from edge_color.pictures import find_pictures, read_picture

log = logging.getLogger(__name__)


class Agreement(NamedTuple):
    largest_difference: float
    same_decisions: float
    pictures: int

    def __str__(self) -> str:
        return (
            f"largest score difference {self.largest_difference:.4f}, "
            f"same order for {self.same_decisions:.2%} of {self.pictures} pictures"
        )


def _runner_for(model: onnx.ModelProto) -> OnnxRunner:
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, path := Path(folder) / "model.onnx")
        return OnnxRunner(path)


def _write_unless_same(path: Path, data: bytes, overwrite: bool, source: Path) -> None:
    if not (path.is_file() and path.read_bytes() == data):
        check_output(path, overwrite=overwrite, inputs=[source])
        write_atomically(path, data)


@dataclass
class Export:
    """`stem` is the output without a suffix. `pictures` is a folder to check on, or None."""

    source: Path
    stem: Path
    fp16: bool
    overwrite: bool = False
    pictures: Path | None = None

    def __post_init__(self) -> None:
        self._info = OnnxRunner(self.source).info
        size = self._info.size
        self._precision = "fp16" if self.fp16 or self._info.halved_from else "fp32"
        if self.pictures:
            found = find_pictures(self.pictures)
            self._thumbnails = np.stack([thumbnail_of(read_picture(p), size) for p in found])
        else:
            self._thumbnails = probe_thumbnails(size)
        self._expected = scores_of(_runner_for(self._floats()).scores, self._thumbnails)

    def _floats(self) -> onnx.ModelProto:
        """The source as TensorRT can take it, against which each export is checked."""
        return dequantized(onnx.load(self.source))

    def _path(self, suffix: str) -> Path:
        return self.stem.with_name(self.stem.name + ("-fp16" if self.fp16 else "") + suffix)

    def _compare(self, runner: Runner) -> Agreement:
        found, expected = scores_of(runner.scores, self._thumbnails), self._expected
        largest = checked_difference(
            found, expected, f"The {self._precision} export of {self.source}"
        )
        orders = SIX_ORDERS if self._info.kind == "scorer" else TWO_ORDERS
        decisions = [order_fits(scores, orders).argmax(1) for scores in (found, expected)]
        return Agreement(largest, float(np.mean(decisions[0] == decisions[1])), len(found))

    def write_onnx(self) -> tuple[Path, Agreement]:
        data, model = self.source.read_bytes(), self._floats()
        checked = [model]
        if self.fp16 and not self._info.halved_from:
            checked = [to_half(model), to_half(model, simulate=True)]
            info = self._info.model_copy(update={"halved_from": digest_of(self.source)})
            onnx.helper.set_model_props(checked[0], {METADATA_KEY: info.model_dump_json()})
            data = checked[0].SerializeToString()
        onnx.checker.check_model(checked[0], full_check=True)
        agreement = max(self._compare(_runner_for(each)) for each in checked)
        _write_unless_same(path := self._path(".onnx"), data, self.overwrite, self.source)
        return path, agreement

    def write_engine(self, trt: ModuleType) -> tuple[Path, Agreement | str]:
        """Call after `write_onnx`. Gives the engine's check, or why it could not be run here."""
        path, entry = (
            self._path(".engine"),
            CacheEntry.of(trt, self.source, self._info, self._precision),
        )
        if (engine := entry.read()) is None:
            check_output(path, overwrite=self.overwrite)
            log.info("Building %s; on a Jetson this can take minutes.", path)
            graph = dequantized(onnx.load(self._path(".onnx"))).SerializeToString()
            engine = build_engine(trt, graph, self._info)
        outcome: Agreement | str
        try:
            runner = TensorRtRunner(trt, engine, self._info)
        except UnavailableError as error:
            outcome = f"built but not run here. {error}"
        else:
            with closing(runner):
                outcome = self._compare(runner)
        entry.write(engine)
        _write_unless_same(path, engine, self.overwrite, self.source)
        return path, outcome
