"""Follow the largest red thing: python runtime/opencv_loop.py CAMERA_OR_FILE"""

import sys

import cv2

import edge_color as ec

capture = cv2.VideoCapture(int(sys.argv[1]) if sys.argv[1].isdecimal() else sys.argv[1])
with ec.Pipeline(filter="red", min_area=50, image=False) as pipeline:
    while (frame := capture.read()[1]) is not None:
        result = pipeline.process(frame)
        for blob in result.blobs[:1]:
            print(blob.name, blob.center)
