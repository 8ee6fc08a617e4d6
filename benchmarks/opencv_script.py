"""What users write today, to set beside `edge-color stream SOURCE --filter orange --blobs -`.

python benchmarks/opencv_script.py SOURCE [--reader-thread | --one-thread]

A reader thread may speed up a file. One thread spares a live stream CPU time and delay.
"""

import json
import sys
import threading
from queue import Queue

import cv2

ORANGE = (5, 100, 100), (22, 255, 255)


def read(capture):
    while (frame := capture.read()[1]) is not None:
        yield frame


def read_ahead(capture):
    def fill():
        for frame in read(capture):
            queue.put(frame)
        queue.put(None)

    queue = Queue(4)
    threading.Thread(target=fill, daemon=True).start()
    while (frame := queue.get()) is not None:
        yield frame


def main(source, options):
    if one_thread := "--one-thread" in options:
        cv2.setNumThreads(1)
    capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, int(one_thread)])
    hsv = mask = None
    for number, frame in enumerate((read_ahead if "--reader-thread" in options else read)(capture)):
        hsv = cv2.cvtColor(frame, cv2.COLOR_BGR2HSV, hsv)
        mask = cv2.inRange(hsv, *ORANGE, mask)
        blobs = []
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            moments = cv2.moments(contour)
            if area := moments["m00"]:
                center = moments["m10"] / area, moments["m01"] / area
                blobs.append({"area": area, "center": center, "box": cv2.boundingRect(contour)})
        print(json.dumps({"frame": number, "blobs": blobs}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
