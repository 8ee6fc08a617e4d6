"""Steer by the largest target, through a robot's NetworkTables. Needs `pip install pyntcore`.

python steer_networktables.py CAMERA PALETTE CLASS ROBOT [PORT]
"""

import sys
import time

import cv2
import ntcore

import edge_color as ec

FOV, FULL_TURN = 70, 30  # degrees: the camera's, and the yaw at which to turn hardest


def publish(network, target):
    table, yaw = network.getTable("edge-color"), target.yaw if target else 0
    table.putBoolean("found", target is not None)
    table.putNumber("yaw", yaw)
    table.putNumber("turn", max(-1, min(yaw / FULL_TURN, 1)))
    network.flush()


camera, palette, name, robot, *port = sys.argv[1:]
network = ntcore.NetworkTableInstance.getDefault()
network.setServer(robot, *map(int, port))
network.startClient4("edge-color")
while not network.isConnected():
    time.sleep(0.1)

capture = cv2.VideoCapture(int(camera) if camera.isdecimal() else camera)
settings = ec.TargetSettings(best=1, fov=FOV)
with ec.Pipeline(name, palette, targets=settings, image=False) as pipeline:
    while (frame := capture.read()[1]) is not None:
        targets = pipeline.process(frame, time=time.monotonic()).targets
        publish(network, targets[0] if targets else None)

publish(network, None)  # the camera is gone, so the robot must stop turning
time.sleep(0.2)  # flush() does not wait for the network
