"""A thread and a pipeline for each camera: python runtime/several_cameras.py SOURCE..."""

import sys
from concurrent.futures import ThreadPoolExecutor

import cv2

import edge_color as ec

palette = ec.Palette.load("basic")


def count_sightings(source):
    capture, sightings = cv2.VideoCapture(source), 0
    with ec.Pipeline("red", palette, min_area=50, threads=1, image=False) as pipeline:
        while (frame := capture.read()[1]) is not None:
            sightings += bool(pipeline.process(frame).blobs)
    return f"{source}: red in {sightings} frames"


with ThreadPoolExecutor(len(sys.argv) - 1) as pool:
    print(*pool.map(count_sightings, sys.argv[1:]), sep="\n")
