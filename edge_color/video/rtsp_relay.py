"""A program that passes encoded video from its standard input to an RTSP server.

PyAV holds the GIL while it opens and closes an output, so in the main process a server that does
not answer would stop every thread. The address comes in the environment, where other users cannot
read it. The program prints an empty line once it is connected, and the reason if it fails.
"""

import os

import av

ADDRESS_VARIABLE = "EDGE_COLOR_RTSP"
OPTIONS = {"rtsp_transport": "tcp", "timeout": "3000000"}


def relay(url: str) -> None:
    with av.open("pipe:0", format="nut", options={"probesize": "32"}) as source:
        server = av.open(url, "w", format="rtsp", container_options=OPTIONS)
        stream = server.add_stream_from_template(source.streams.video[0])
        server.start_encoding()
        print(flush=True)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                server.mux(packet)
        server.close()


if __name__ == "__main__":
    try:
        relay(os.environ[ADDRESS_VARIABLE])
    except av.FFmpegError as error:
        print(error.strerror, flush=True)
        os._exit(1)  # closing the output would wait for the server again
