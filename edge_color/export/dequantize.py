"""An order model's 8-bit products as floating-point ones, since TensorRT cannot take them.

ONNX Runtime's quantiser writes each product as DynamicQuantizeLinear, MatMulInteger, Cast and Mul,
with a second Mul that joins the input's scale to the weights'.
"""

import onnx
from onnx import helper, numpy_helper


def dequantized(source: onnx.ModelProto) -> onnx.ModelProto:
    """Changes `source` and returns it. A model without such products stays as it is."""
    graph = source.graph
    maker = {name: node for node in graph.node for name in node.output}
    user = {name: node for node in graph.node for name in node.input}
    weights = {tensor.name: tensor for tensor in graph.initializer}
    replaced: dict[str, list[onnx.NodeProto]] = {}
    for product in (node for node in graph.node if node.op_type == "MatMulInteger"):
        quantize, cast = maker[product.input[0]], user[product.output[0]]
        rescale = user[cast.output[0]]
        scales = maker[rescale.input[1]]
        whole, step = (numpy_helper.to_array(weights[n.input[1]]) for n in (product, scales))
        name = f"{product.input[1]}/float"
        weights[name] = numpy_helper.from_array(whole * step, name)
        replaced |= {node.output[0]: [] for node in (quantize, product, cast, scales)}
        replaced[rescale.output[0]] = [
            helper.make_node("MatMul", [quantize.input[0], name], rescale.output)
        ]
    if replaced:
        nodes = [new for node in graph.node for new in replaced.get(node.output[0], [node])]
        used = {name for node in nodes for name in node.input}
        kept = [tensor for name, tensor in weights.items() if name in used]
        graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    return source
