"""Teach a colour from two regions of one frame, and find it in a later one."""

import itertools

import edge_color as ec
from edge_color.video.demo import demo_pictures

first, later = itertools.islice(demo_pictures(), 0, 60, 50)
samples = {"ball": first[425:485, 635:690], "background": first[:, :600]}
palette = ec.calibrate(samples, shares={"ball": 0.01, "background": 0.99}, pictures=[first])
palette.save("ball.json")

with ec.Pipeline("ball", "ball.json") as pipeline:
    print(pipeline.process(later).blobs[0])
