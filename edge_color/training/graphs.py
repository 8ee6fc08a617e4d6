"""Torch modules as ONNX graphs, and the frozen backbone's place in one."""

import io
import warnings

import onnx
import onnx.compose
import onnx.utils
import torch
from onnx import helper
from torch import Tensor, nn

OPSET = 17
VIEWS, FEATURES = "views", "features"
PLACEHOLDER_DOMAIN = "edge_color"
PREFIX = "backbone/"


def trace(module: nn.Module, example: Tensor, source: str, result: str) -> onnx.ModelProto:
    """A graph from the tensor named `source` to `result`, for batches of any size."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            (example,),
            buffer,  # type: ignore[arg-type]
            input_names=[source],
            output_names=[result],
            dynamic_axes={name: {0: f"{name}_count"} for name in (source, result)},
            opset_version=OPSET,
            dynamo=False,  # the newer exporter records the source's paths in the file
        )
    return onnx.load_from_string(buffer.getvalue())


def insert_backbone(model: onnx.ModelProto, backbone: bytes) -> None:
    """Put the backbone's graph in place of the one node that stands for it."""
    inner = onnx.compose.add_prefix(onnx.load_from_string(backbone), PREFIX).graph
    nodes = list(model.graph.node)
    at = next(index for index, node in enumerate(nodes) if node.domain == PLACEHOLDER_DOMAIN)
    nodes[at : at + 1] = [
        helper.make_node("Identity", nodes[at].input, [PREFIX + VIEWS]),
        *inner.node,
        helper.make_node("Identity", [PREFIX + FEATURES], nodes[at].output),
    ]
    outer = model.graph
    weights, ends = [*outer.initializer, *inner.initializer], [*inner.input, *inner.output]
    whole = helper.make_graph(
        nodes, outer.name, outer.input, outer.output, weights, value_info=ends
    )
    model.graph.CopyFrom(whole)
    model.ClearField("opset_import")
    model.opset_import.append(helper.make_opsetid("", OPSET))


def backbone_in(model: onnx.ModelProto) -> bytes:
    """What `insert_backbone` was given."""
    inner = onnx.utils.Extractor(model).extract_model([PREFIX + VIEWS], [PREFIX + FEATURES])
    graph = inner.graph
    for each in (*graph.node, *graph.initializer, *graph.input, *graph.output, *graph.value_info):
        each.name = each.name.removeprefix(PREFIX)
    for names in (part for node in graph.node for part in (node.input, node.output)):
        names[:] = [name.removeprefix(PREFIX) for name in names]
    return inner.SerializeToString()
