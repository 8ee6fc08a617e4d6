"""FP16 conversion of an order model's graph.

Only convolutions and products with weights are halved. Normalisation and attention stay in FP32,
and so does everything from the pooling on: a sum over a whole map overflows FP16, and near-gray
rests on small score gaps.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

BODY = {"Conv", "Relu", "Add", "Concat", "MaxPool", "Resize"}
POOLING = {"GlobalAveragePool", "ReduceMean"}


def to_half(source: onnx.ModelProto, *, simulate: bool = False) -> onnx.ModelProto:
    """A strongly typed graph with FP16 weights and activations, and the same inputs and outputs.

    ONNX Runtime on a CPU silently computes such a graph in FP32. With `simulate`, the graph stays
    FP32 and rounds every halved value by way of FP16 instead, which shows what a GPU will lose.
    """
    weights = {tensor.name: tensor for tensor in source.graph.initializer}
    nodes: list[onnx.NodeProto] = []
    halved: set[str] = set()
    pooled: set[str] = set()
    twins: dict[str, str] = {}

    def cast(name: str, result: str, to: int) -> None:
        if simulate and to == TensorProto.FLOAT16:
            nodes.append(helper.make_node("Cast", [name], [f"{result}/rounded"], to=to))
            name, to = f"{result}/rounded", TensorProto.FLOAT
        nodes.append(helper.make_node("Cast", [name], [result], to=to))

    def in_other_precision(name: str) -> str:
        if name not in twins:
            twins[name] = twin = f"{name}/{'fp32' if name in halved else 'fp16'}"
            if name in weights:
                values = numpy_helper.to_array(weights[name]).astype(np.float16)
                weights[twin] = numpy_helper.from_array(
                    values.astype("f4" if simulate else "f2"), twin
                )
            else:
                cast(name, twin, TensorProto.FLOAT if name in halved else TensorProto.FLOAT16)
        return twins[name]

    model = onnx.ModelProto()
    model.CopyFrom(source)
    for node in model.graph.node:
        if node.op_type in POOLING or pooled.intersection(node.input):
            pooled.update(node.output)
        has_weights = node.op_type in ("Conv", "MatMul") and node.input[1] in weights
        in_body = has_weights or (node.op_type in BODY and halved.intersection(node.input))
        half = bool(in_body) and node.output[0] not in pooled
        data_inputs = 1 if node.op_type == "Resize" else len(node.input)
        for index, name in enumerate(node.input[:data_inputs]):
            if half != (name in halved):
                node.input[index] = in_other_precision(name)
        nodes.append(node)
        if half:
            halved.add(result := node.output[0])
            if simulate:
                node.output[0] = f"{result}/exact"
                cast(node.output[0], result, TensorProto.FLOAT16)

    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in weights.items() if name in used]
    graph = model.graph
    model.graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    return model
