"""Giving each object an identity that lasts from frame to frame."""

from typing import Any

import numpy as np

from edge_color.jit import compiled
from edge_color.targets.assignment import assign
from edge_color.targets.fragments import MIN_FRAGMENT_AREA, join_fragments, object_scores
from edge_color.targets.motion import TRACK, match_cost, observe, predict
from edge_color.targets.occlusion import join_hidden, split_touching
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
    measure_regions,
)

# A track ends when it has been missed for longer than both of these.
MAX_GAP_SECONDS, MAX_GAP_FRAMES = 1.0, 3
MAX_TRACKS = 2 * MAX_REGIONS
# Shapes down to this score are tracked unreported, so that a speck cannot flicker into a target.
MIN_SCORE, MAX_SCORE = -1.0, 1.5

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
def _usual_areas(tracks: Any) -> Any:
    """By class, the area of its largest tracked object, seen in this frame or not."""
    areas = np.zeros(256)
    for track in tracks:
        if track.id and track.hits > 1:
            areas[track.code] = max(areas[track.code], track.area)
    return areas


@compiled
def _match(tracks: Any, shapes: Any, scores: Any, time: float, frame_area: float) -> Any:
    """Set each track's `match`. Returns which shapes were taken."""
    (candidates,) = np.nonzero(scores > MIN_SCORE)
    costs = np.zeros((len(tracks), max(len(tracks), len(candidates))))
    for row, track in enumerate(tracks):
        for column, index in enumerate(candidates):
            costs[row, column] = match_cost(track, shapes[index], time, frame_area)
    taken = np.zeros(len(shapes), np.bool_)
    for row, column in enumerate(assign(costs)):
        tracks[row].match = -1
        if costs[row, column] < 0:
            tracks[row].match = candidates[column]
            taken[candidates[column]] = True
    return taken


@compiled
def _advance(
    tracks: Any, shapes: Any, scores: Any, taken: Any, time: float, width: int, height: int
) -> Any:
    """The tracks after this frame: those matched, those that may yet return, and new ones."""
    kept, count = np.zeros(len(tracks) + len(scores), TRACK), 0
    steady, flow_x, flow_y = 0, 0.0, 0.0
    for track in tracks:
        if track.match >= 0:
            score = scores[track.match] if track.match < len(scores) else track.score
            observe(track, shapes[track.match], min(score, MAX_SCORE), time)
            if track.id:
                steady, flow_x, flow_y = steady + 1, flow_x + track.vx, flow_y + track.vy
        else:
            track.misses += 1
            x, y = predict(track, time)
            is_late = time - track.seen > MAX_GAP_SECONDS or not track.id
            if (is_late and track.misses > MAX_GAP_FRAMES) or not (
                0 <= x < width and 0 <= y < height
            ):
                continue
        kept[count] = track
        count += 1
    for index, score in enumerate(scores):
        if score > MIN_SCORE and shapes[index, AREA] and not taken[index] and count < MAX_TRACKS:
            new = kept[count]
            new.code, new.match, new.born = shapes[index, CLASS], index, time
            # On a belt, or under a turning camera, a new object moves as the others do.
            new.vx, new.vy = flow_x / max(steady, 1), flow_y / max(steady, 1)
            observe(new, shapes[index], min(score, MAX_SCORE), time)
            count += 1
    return kept[:count]


@compiled
def _report(tracks: Any, shapes: Any, time: float, last_id: int) -> tuple[Any, int]:
    objects, count = np.zeros(len(tracks), OBJECT), 0
    for track in tracks:
        if track.match < 0 or track.score < 0:
            continue
        if not track.id:
            track.id = last_id = last_id + 1
        shape, row = shapes[track.match], objects[count]
        row.id, row.code, row.area, row.x, row.y = (
            track.id,
            track.code,
            shape[AREA],
            track.x,
            track.y,
        )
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

    def forget(self) -> None:
        """End all tracks. Their ids are not used again."""
        self.tracks = self.tracks[:0]

    def step(
        self, regions: Any, size: tuple[int, int], time: float, join: bool, keep_specks: bool
    ) -> Any:
        """A row of OBJECT for each object seen in this frame."""
        tracks, frame_area = self.tracks, float(size[0] * size[1])
        shapes = measure_regions(*regions, 1 if keep_specks else MIN_FRAGMENT_AREA)
        owners = np.arange(len(shapes))
        if join:
            join_fragments(shapes, owners)
        scores = object_scores(shapes, _usual_areas(tracks), frame_area)
        if keep_specks:
            scores[shapes[:, AREA] > 0] = MAX_SCORE
        taken = _match(tracks, shapes, scores, time, frame_area)
        if join:
            join_hidden(tracks, shapes, taken, owners)
        shapes = np.concatenate((shapes, np.empty((len(tracks), FIELDS))))
        split_touching(tracks, shapes, regions.runs, owners, time)
        self.tracks = _advance(tracks, shapes, scores, taken, time, *size)
        objects, self._last_id = _report(self.tracks, shapes, time, self._last_id)
        return objects
