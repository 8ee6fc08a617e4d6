import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import edge_color as ec
from edge_color.export.dequantize import dequantized
from edge_color.export.files import Export
from edge_color.inference import engines, trt_runner
from edge_color.inference.engines import CacheEntry, cached_engines, load_tensorrt
from edge_color.inference.model import shipped_model
from edge_color.inference.onnx_runner import OnnxRunner
from tests.scenes import COMMAND, cli, landscape, swapped


@pytest.fixture
def trt(need):
    need(
        "tensorrt_rtx",
        lambda name: importlib.util.find_spec(name) or importlib.util.find_spec("tensorrt"),
    )
    return load_tensorrt()


def small_model(kind):
    """The paper's U-Net, untrained."""
    from edge_color.training.checkpoint import Checkpoint
    from edge_color.training.settings import Settings
    from edge_color.training.to_onnx import write_onnx

    write_onnx(Checkpoint.untrained(Settings(kind=kind, size=32)), path := Path(f"{kind}.onnx"))
    return path


def test_dequantising_keeps_the_scores_and_leaves_no_integer_product():
    model = dequantized(onnx.load(shipped_model("detector")))
    assert not [node for node in model.graph.node if "Integer" in node.op_type]
    onnx.save(model, "floats.onnx")
    picture = landscape()[0]
    floats, whole = (ec.detect_order(picture, model=path).scores for path in ("floats.onnx", None))
    assert floats == pytest.approx(whole, rel=0.2)


def test_without_tensorrt_or_torch_the_onnx_files_are_written():
    blocked = "import sys; sys.modules.update(tensorrt=None, tensorrt_rtx=None, torch=None)"
    program = [
        sys.executable,
        "-c",
        f"{blocked}; from edge_color.cli import main; main()",
        "export",
        "--fp16",
    ]
    done = subprocess.run(program, capture_output=True, text=True)
    assert done.returncode == 2 and "pip install tensorrt" in done.stderr
    assert done.stdout.count("largest score difference") == 2
    path = Path("models/detector-fp16.onnx")
    halves = [w for w in onnx.load(path).graph.initializer if w.data_type == w.FLOAT16]
    assert sum(each.ByteSize() for each in halves) > 0.9 * path.stat().st_size
    assert ec.detect_order(swapped(landscape()[0]), model=path).order == "rgb"
    assert ec.detect_order(np.full((9, 9, 3), 90, np.uint8), model=path).scores == (0, 0, 0)


def test_two_processes_fill_the_cache_and_a_cut_engine_is_rebuilt(trt):
    model = small_model("detector")
    export = "export", model, "--fp16", "-o"
    builders = [subprocess.Popen([*COMMAND, *export, folder]) for folder in "ab"]
    assert [builder.wait() for builder in builders] == [0, 0]
    entry = CacheEntry.of(trt, model, OnnxRunner(model).info, "fp16")
    assert len(cached_engines()) == 1
    assert len(entry.read()) > 10**6
    cli("export", model, "-o", "a")
    half = Path("a/detector-fp16.onnx")
    assert CacheEntry.of(trt, half, OnnxRunner(half).info, "fp16") == entry
    (foreign,) = set(cached_engines()) - {entry.path}
    for damaged in (foreign.read_bytes(), entry.path.read_bytes()[:-1]):
        entry.path.write_bytes(damaged)
        assert entry.read() is None
    cli(*export, "c")
    assert entry.read() == Path("c/detector-fp16.engine").read_bytes()
    assert ec.Pipeline(model=model).process(landscape()[0]).estimate


@pytest.mark.parametrize("kind", ["scorer", "detector"])
@pytest.mark.parametrize("fp16", [False, True])
def test_the_papers_unet_builds(trt, kind, fp16):
    export = Export(small_model(kind), Path("out/unet"), fp16)
    assert export.write_onnx()[1].largest_difference < 0.01
    assert export.write_engine(trt)[0].stat().st_size > 10**6


OWNERS = {
    "builder": "Builder",
    "parser": "OnnxParser",
    "config": "IBuilderConfig",
    "profile": "IOptimizationProfile",
    "runtime": "Runtime",
    "engine": "ICudaEngine",
    "execution": "IExecutionContext",
}


@pytest.mark.parametrize("version", ["10", "11"])
def test_every_name_we_call_is_in_the_real_bindings(version, need):
    tools = Path(__file__).parents[2] / ".tools" / f"tensorrt-{version}"
    need(f"{tools} (make bindings)", lambda _: tools.exists())
    source = "".join(Path(module.__file__).read_text() for module in (engines, trt_runner))
    names = {*re.findall(r"\btrt\.([\w.]+)", source), "ParserError.desc"}
    names |= {
        f"{OWNERS[o]}.{n}" for o, n in re.findall(rf"\b({'|'.join(OWNERS)})\.(\w+)\(", source)
    }
    names -= {"ComputeCapability.SM75", "IBuilderConfig.set_compute_capability"}  # only for RTX
    assert len(names) > 20
    lookup = f"operator.attrgetter(*{sorted(names)})(t)"
    program = f"import operator, tensorrt_bindings as t; {lookup}; print(t.__version__)"
    environment = {"PYTHONPATH": str(tools), "LD_LIBRARY_PATH": str(tools)}
    assert subprocess.check_output(
        [sys.executable, "-c", program], env=environment, text=True
    ).startswith(version)


@pytest.mark.gpu
def test_an_engine_runs_from_another_thread(trt):
    from concurrent.futures import ThreadPoolExecutor

    from edge_color.runtime.devices import open_classifier

    pytest.importorskip("pycuda")
    assert b"not run" not in cli("export", "--fp16").stdout
    assert isinstance(open_classifier(None, False, "cuda").runner, trt_runner.TensorRtRunner)
    with ec.Pipeline("red", device="cuda") as pipeline, ThreadPoolExecutor() as pool:
        assert pool.submit(pipeline.process, swapped(landscape()[0])).result().order == "rgb"
