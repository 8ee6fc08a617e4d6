"""Paint red things white in a video: python runtime/pyav_transcode.py INPUT OUTPUT"""

import sys

import av

import edge_color as ec

with (
    av.open(sys.argv[1]) as source,
    av.open(sys.argv[2], "w") as target,
    ec.Pipeline("red") as pipeline,
):
    video = source.streams.video[0]
    size = {"width": video.codec_context.width, "height": video.codec_context.height}
    stream = target.add_stream("libx264", video.average_rate, **size)
    for frame in source.decode(video):
        result = pipeline.process(frame)
        painted = av.VideoFrame.from_ndarray(result.image, format="bgr24")
        painted.pts, painted.time_base = frame.pts, frame.time_base
        target.mux(stream.encode(painted))
        print(*(blob.name for blob in result.blobs[:1]))
    target.mux(stream.encode(None))
