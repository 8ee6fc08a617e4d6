"""Engines for each kind of GPU, built by the real TensorRT-RTX, which needs none to be there."""

import importlib.util
from pathlib import Path

import onnx
import pytest
from onnx import TensorProto, helper

from edge_color.gpu import Gpu
from edge_color.inference import engines
from edge_color.inference.model import INPUT, OUTPUT, ModelInfo

INFO = ModelInfo(kind="scorer", size=16)


def mean_colour_model():
    nodes = [
        helper.make_node("Cast", [INPUT], ["levels"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["levels"], [OUTPUT], axes=[1, 2], keepdims=0),
    ]
    image = helper.make_tensor_value_info(INPUT, TensorProto.UINT8, ["N", 16, 16, 3])
    scores = helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ["N", 3])
    graph = helper.make_graph(nodes, "mean", [image], [scores])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


@pytest.fixture
def rtx(need):
    need("tensorrt_rtx", importlib.util.find_spec)
    return importlib.import_module("tensorrt_rtx")


def test_an_rtx_20_card_gets_its_own_engine_and_key(rtx, monkeypatch):
    onnx.save(mean_colour_model(), model := Path("m.onnx"))
    configs, keys, create = [], [], rtx.Builder.create_builder_config

    def remembered(builder):
        configs.append(create(builder))
        return configs[-1]

    monkeypatch.setattr(rtx.Builder, "create_builder_config", remembered)
    for gpu in (Gpu("RTX 2080", (7, 5), 13), Gpu("RTX 4090", (8, 9), 13), None):
        monkeypatch.setattr(engines, "find_gpu", lambda gpu=gpu: gpu)
        assert engines.build_engine(rtx, model.read_bytes(), INFO)
        keys.append(engines.CacheEntry.of(rtx, model, INFO, "fp32"))
    assert configs[0].get_compute_capability(0) == rtx.ComputeCapability.SM75
    assert [config.num_compute_capabilities for config in configs] == [1, 0, 0]
    assert keys[0] != keys[1] == keys[2]


def test_every_builder_gets_the_one_logger(rtx, monkeypatch):
    loggers, builder = [], rtx.Builder
    monkeypatch.setattr(rtx, "Builder", lambda logger: loggers.append(logger) or builder(logger))
    for _ in range(2):
        engines.build_engine(rtx, mean_colour_model().SerializeToString(), INFO)
    assert loggers[0] is loggers[1]
