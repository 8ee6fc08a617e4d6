"""Giving each object an identity that lasts from frame to frame."""

from typing import Any

import numpy as np

from edge_color.jit import compiled
from edge_color.targets.assignment import assign
from edge_color.targets.fragments import MIN_FRAGMENT_AREA, join_fragments
from edge_color.targets.motion import TRACK, add_to_flow, match_cost, observe, predict
from edge_color.targets.occlusion import join_hidden, split_touching, was_a_fragment
from edge_color.targets.shapes import (
    AREA,
    BOTTOM,
    CLASS,
    FIELDS,
    LEFT,
    MAX_REGIONS,
    RIGHT,
    TOP,
    disc_area,
    inlined,
    measure_regions,
)
from edge_color.targets.specks import object_scores

# A track ends when it has been missed for longer than both of these.
MAX_GAP_SECONDS, MAX_GAP_FRAMES = 1.0, 3
MAX_TRACKS = 2 * MAX_REGIONS
# Scores are those of specks.py, and these limits were fitted with its own. A near miss is tracked
# unreported, so that it cannot flicker into a target. A far weaker shape can still continue a
# track, at a cost, since it may be all that shows of its object.
MIN_NEW_SCORE, MIN_SCORE = -1.5, -6.0
WEAKNESS_COST, TRUST_WEIGHT = 0.75, 2.0
# No one frame counts for more than this in a track's mean score.
WORST_SCORE, MAX_SCORE = -2.5, 1.0

OBJECT = np.dtype(
    [
        ("id", "i8"),
        ("code", "i8"),
        ("area", "i8"),
        *((name, "f8") for name in ("x", "y")),
        *((name, "i8") for name in ("left", "top", "right", "bottom")),
        *((name, "f8") for name in ("vx", "vy", "age", "aspect", "fill", "roundness")),
    ]
)


@compiled
def _match(tracks: Any, shapes: Any, scores: Any, time: float, frame_area: float, flow: Any) -> Any:
    """Set each track's `match`. Returns which shapes were taken."""
    add_to_flow(flow, tracks)
    (candidates,) = np.nonzero(scores > MIN_SCORE)
    costs = np.zeros((len(tracks), max(len(tracks), len(candidates))))
    for row, track in enumerate(tracks):
        for column, index in enumerate(candidates):
            cost = match_cost(track, shapes[index], time, frame_area, flow)
            weakness = max(min(track.score, 0) - scores[index], 0)
            costs[row, column] = min(cost + WEAKNESS_COST * weakness, 0)
    taken = np.zeros(len(shapes), np.bool_)
    for row, column in enumerate(assign(costs)):
        tracks[row].match = -1
        if costs[row, column] < 0:
            tracks[row].match = candidates[column]
            taken[candidates[column]] = True
    return taken


@inlined
def _may_return(track: Any, time: float, width: int, height: int) -> bool:
    """Note that a track was missed, and tell whether to keep it."""
    track.misses += 1
    x, y = predict(track, time)
    if track.misses == 1:
        if not (0 <= x < width and y < height):
            return False
        if y < 0:  # what is thrown out at the top comes back there
            track.vy = 0
    is_recent = track.id > 0 and time - track.seen <= MAX_GAP_SECONDS
    return is_recent or track.misses <= MAX_GAP_FRAMES


@compiled
def _advance(
    tracks: Any, shapes: Any, scores: Any, taken: Any, time: float, width: int, height: int
) -> Any:
    """The tracks after this frame: those matched, those that may yet return, and new ones."""
    kept, count = np.zeros(len(tracks) + len(scores), TRACK), 0
    steady, sum_vx, sum_vy = 0, 0.0, 0.0
    for track in tracks:
        if track.match >= 0:
            score = scores[track.match] if track.match < len(scores) else track.score
            observe(track, shapes[track.match], min(max(score, WORST_SCORE), MAX_SCORE), time)
            if track.id and track.hits > 2:
                steady, sum_vx, sum_vy = steady + 1, sum_vx + track.vx, sum_vy + track.vy
        elif was_a_fragment(track, shapes, time) or not _may_return(track, time, width, height):
            continue
        kept[count] = track
        count += 1
    for index, score in enumerate(scores):
        is_unclaimed = shapes[index, AREA] > 0 and not taken[index]
        if is_unclaimed and score > MIN_NEW_SCORE and count < MAX_TRACKS:
            new = kept[count]
            new.code, new.match, new.born = shapes[index, CLASS], index, time
            # On a belt, or under a turning camera, a new object moves as the others do.
            new.vx, new.vy = sum_vx / max(steady, 1), sum_vy / max(steady, 1)
            observe(new, shapes[index], min(score, MAX_SCORE), time)
            count += 1
    return kept[:count]


@compiled
def _report(tracks: Any, shapes: Any, time: float, last_id: int) -> tuple[Any, int]:
    objects, count = np.zeros(len(tracks), OBJECT), 0
    for track in tracks:
        if track.match < 0 or track.score + TRUST_WEIGHT * track.trust < 0:
            continue
        if not track.id:
            track.id = last_id = last_id + 1
        shape, row = shapes[track.match], objects[count]
        row.id, row.code, row.area = track.id, track.code, shape[AREA]
        row.x, row.y = track.x, track.y
        row.left, row.right = 0.5 - shape[LEFT], shape[RIGHT] + 0.5
        row.top, row.bottom = 0.5 - shape[TOP], shape[BOTTOM] + 0.5
        if track.hits > 1:
            row.vx, row.vy, row.age = track.vx, track.vy, time - track.born
        row.aspect = (row.right - row.left) / (row.bottom - row.top)
        row.fill = row.area / ((row.right - row.left) * (row.bottom - row.top))
        row.roundness = min(row.area / disc_area(shape), 1.0)
        count += 1
    return objects[:count], last_id


class Tracker:
    """Turns each frame's regions into objects. Times must rise from one frame to the next."""

    def __init__(self) -> None:
        self.tracks = np.zeros(0, TRACK)
        self._last_id = 0
        self._usual_bulk = np.zeros(256)
        self._flow = np.zeros(3)

    def forget(self) -> None:
        """End all tracks. Their ids are not used again."""
        self.tracks = self.tracks[:0]
        self._usual_bulk[:] = self._flow[:] = 0

    def step(
        self, regions: Any, size: tuple[int, int], time: float, join: bool, keep_specks: bool
    ) -> Any:
        """A row of OBJECT for each object seen in this frame."""
        tracks, frame_area = self.tracks, float(size[0] * size[1])
        shapes = measure_regions(*regions, 1 if keep_specks else MIN_FRAGMENT_AREA)
        owners = np.arange(len(shapes))
        if join:
            join_fragments(shapes, owners)
        scores = object_scores(shapes, self._usual_bulk, frame_area)
        if keep_specks:
            scores[shapes[:, AREA] > 0] = MAX_SCORE
        taken = _match(tracks, shapes, scores, time, frame_area, self._flow)
        if join:
            join_hidden(tracks, shapes, taken, owners)
        shapes = np.concatenate((shapes, np.zeros((len(tracks), FIELDS))))
        split_touching(tracks, shapes, regions.runs, owners, time)
        self.tracks = _advance(tracks, shapes, scores, taken, time, *size)
        objects, self._last_id = _report(self.tracks, shapes, time, self._last_id)
        return objects
