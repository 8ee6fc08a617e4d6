"""Filter in an appsink callback: python runtime/gstreamer_appsink.py 'v4l2src num-buffers=100'"""

import sys

import gi
import numpy as np

import edge_color as ec

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402 - the version is chosen first


def on_sample(sink):
    sample = sink.emit("pull-sample")
    caps, buffer = sample.get_caps().get_structure(0), sample.get_buffer()
    _, mapped = buffer.map(Gst.MapFlags.READ)
    try:
        shape = caps.get_value("height"), caps.get_value("width"), 4
        result = pipeline.process(np.ndarray(shape, np.uint8, mapped.data))
    finally:
        buffer.unmap(mapped)  # the result has its own memory
    print(*(blob.name for blob in result.blobs[:1]))
    return Gst.FlowReturn.OK


Gst.init(None)
graph = Gst.parse_launch(
    f"{sys.argv[1]} ! videoconvert ! video/x-raw,format=BGRx ! appsink name=out emit-signals=true"
)
graph.get_by_name("out").connect("new-sample", on_sample)
with ec.Pipeline(filter="red", format="bgrx", image=False) as pipeline:
    graph.set_state(Gst.State.PLAYING)
    ending = graph.get_bus().timed_pop_filtered(
        Gst.CLOCK_TIME_NONE, Gst.MessageType.EOS | Gst.MessageType.ERROR
    )
    graph.set_state(Gst.State.NULL)
if ending.type == Gst.MessageType.ERROR:
    sys.exit(ending.parse_error()[0].message)
