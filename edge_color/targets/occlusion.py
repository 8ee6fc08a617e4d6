"""Using what tracks remember to regroup shapes: objects that touch, and objects that are cut."""

from typing import Any

import numpy as np

from edge_color.jit import compiled
from edge_color.targets.fragments import absorb
from edge_color.targets.motion import predict
from edge_color.targets.shapes import (
    AREA,
    CLASS,
    FIELDS,
    add_run,
    center,
    clear,
    distance_outside,
    inlined,
    length,
    solidity,
    unite,
)

MIN_HITS = 2
# Two equal discs have a solidity of 0.88 when they touch, and 0.96 when one half hides the other.
MAX_TOUCHING_SOLIDITY = 0.96
MIN_PART_SOLIDITY = 0.8
# A change of size that is more than the jitter of a mask from frame to frame.
SIZE_MARGIN = 1.2
# Objects that drift apart keep their whole area, and a cut takes some away.
MAX_CUT_SHARE = 0.95
ROUNDS = 3


@inlined
def _is_whole(track: Any) -> bool:
    return track.id > 0 and track.hits >= MIN_HITS and track.solidity >= MIN_PART_SOLIDITY


@compiled
def _divide(runs: Any, owners: Any, index: int, seeds: Any, parts: Any) -> None:
    """Share a shape's pixels among seeds of x, y and squared radius, by k-means."""
    for _ in range(ROUNDS):
        for part in parts:
            clear(part)
        for run in runs:
            if not (0 <= run.region < len(owners) and owners[run.region] == index):
                continue
            start, owner = run.start, -1
            for x in range(run.start, run.end):
                nearest, least = 0, np.inf
                for k, seed in enumerate(seeds):
                    distance = (x - seed[0]) ** 2 + (run.y - seed[1]) ** 2 - seed[2]
                    if distance < least:
                        nearest, least = k, distance
                if owner >= 0 and nearest != owner:
                    add_run(parts[owner], run.y, start, x)
                    start = x
                owner = nearest
            add_run(parts[owner], run.y, start, run.end)
        for k, part in enumerate(parts):
            if part[AREA]:
                seeds[k, 0], seeds[k, 1] = center(part)


@compiled
def split_touching(tracks: Any, shapes: Any, runs: Any, owners: Any, time: float) -> None:
    """Divide each shape that holds several tracks' objects.

    The parts go after the regions' own shapes, where there must be room for one for each track.
    """
    count = len(owners)
    members, seeds = np.empty(len(tracks), np.int64), np.empty((len(tracks), 3))
    for number, host in enumerate(tracks):
        if not (0 <= host.match < len(owners) and _is_whole(host)):
            continue
        shape, size = shapes[host.match], 0
        if shape[AREA] < SIZE_MARGIN * host.area or solidity(shape) > MAX_TOUCHING_SOLIDITY:
            continue
        for other, track in enumerate(tracks):
            x, y = predict(track, time)
            is_lost_here = (
                track.match < 0
                and track.code == host.code
                and _is_whole(track)
                and shape[AREA] >= SIZE_MARGIN * track.area
                and distance_outside(shape, x, y) < track.length / 2
            )
            if other == number or is_lost_here:
                members[size] = other
                seeds[size, 0], seeds[size, 1], seeds[size, 2] = x, y, track.area / np.pi
                size += 1
        if size == 1:
            continue
        parts = shapes[count : count + size]
        _divide(runs, owners, host.match, seeds[:size], parts)
        shape[AREA] = 0
        for k in range(size):
            parts[k, CLASS] = host.code
            tracks[members[k]].match = count + k if parts[k, AREA] else -1
        count += size


@inlined
def was_a_fragment(track: Any, shapes: Any, time: float) -> bool:
    """Whether a lost track was only a ragged part of what is now a larger shape."""
    if track.solidity >= MIN_PART_SOLIDITY:
        return False
    x, y = predict(track, time)
    for index in range(len(shapes)):
        shape = shapes[index]
        is_larger = shape[CLASS] == track.code and shape[AREA] > track.area
        if is_larger and distance_outside(shape, x, y) < 0:
            return True
    return False


@compiled
def join_hidden(tracks: Any, shapes: Any, taken: Any, owners: Any) -> None:
    """Give a track whose object has shrunk the unclaimed shapes that fit its remembered size."""
    union = np.empty(FIELDS)
    for track in tracks:
        track.is_cut = False
        if track.match < 0 or not _is_whole(track):
            continue
        own = shapes[track.match]
        for index in range(len(owners)):
            if SIZE_MARGIN * own[AREA] > track.area:
                break
            if not taken[index] and shapes[index, AREA] and shapes[index, CLASS] == track.code:
                unite(own, shapes[index], union)
                is_smaller = union[AREA] < MAX_CUT_SHARE * track.area
                if is_smaller and length(union) < SIZE_MARGIN * track.length:
                    absorb(shapes, track.match, index, owners)
                    track.is_cut = True
