"""The order in force: when the evidence is enough to change it."""

import logging
import math
from collections import deque
from dataclasses import dataclass
from typing import Any

from edge_color.order.classifier import CAMERA_CAUTION, OrderEstimate
from edge_color.order.scene import Jump, same_scene

log = logging.getLogger(__name__)

MANY_SCENES = 8
FEW_SCENES = 3
REMEMBERED_SCENES = 8
LOOKS_A_SCENE = 3
MAX_CHANCES = 20


@dataclass
class _Scene:
    colours: Any
    looks: deque[OrderEstimate]

    def favours(self, order: str, over: str) -> float:
        odds = [look.log_odds[order] - look.log_odds[over] for look in self.looks]
        return sum(odds) / len(odds)


class Tracker:
    """Keeps the expected order until it is sure of another. A scene counts once."""

    def __init__(self, expected: str, sure: float) -> None:
        self.order = self._expected = expected
        self._sure = sure
        self._looks = 0
        self._scenes: deque[_Scene] = deque(maxlen=REMEMBERED_SCENES)
        self._supporters: list[Any] = []
        self._objectors: list[Any] = []
        self._rival = expected

    @property
    def confirmed(self) -> bool:
        return bool(self._supporters)

    @property
    def disputed(self) -> bool:
        return bool(self._objectors)

    def observe(self, estimate: OrderEstimate, colours: Any, jump: Jump | None = None) -> None:
        """Weigh one look, and the jump that led to it, if any."""
        if (
            jump
            and not estimate.near_gray
            and (estimate.order == jump.order if estimate.sure else jump.plain)
        ):
            self._scenes.clear()  # they were seen in the old order
            if self.confirmed:
                self._change(jump.order, "the scene jumped to it")
                return
        if estimate.near_gray:
            return
        if not self.confirmed:
            self._settle(estimate, colours)
        elif estimate.sure and estimate.order == self.order:
            self._objectors.clear()
            if len(self._supporters) < FEW_SCENES:
                _add_if_new(self._supporters, colours)
        elif estimate.sure:
            self._object(estimate.order, colours)

    def _settle(self, estimate: OrderEstimate, colours: Any) -> None:
        scene = next((each for each in self._scenes if same_scene(colours, each.colours)), None)
        if scene is None:
            self._scenes.append(scene := _Scene(colours, deque(maxlen=LOOKS_A_SCENE)))
        scene.looks.append(estimate)
        self._looks += 1
        if not estimate.sure:
            return
        if estimate.order != self.order:
            # Each look is another chance to be wrong, so the bar rises with their number.
            bar = self._sure + math.log(min(max(self._looks, CAMERA_CAUTION), MAX_CHANCES))
            doubt = sum(min(0, each.favours(estimate.order, self.order)) for each in self._scenes)
            if scene.favours(estimate.order, self.order) + doubt <= bar:
                return
            self._change(estimate.order, f"confidence {estimate.confidence:.3f}")
        self._supporters.append(colours)

    def _object(self, rival: str, colours: Any) -> None:
        if rival != self._rival:
            self._rival, self._objectors = rival, []
        _add_if_new(self._objectors, colours)
        # A correction that rests on a scene or two is withdrawn more readily than one is made.
        hasty = rival == self._expected and len(self._supporters) < FEW_SCENES
        if len(self._objectors) >= (FEW_SCENES if hasty else MANY_SCENES):
            self._supporters = self._objectors
            self._change(rival, f"{len(self._objectors)} different scenes agree")

    def _change(self, order: str, reason: str) -> None:
        log.info("Channel order is %s, not %s (%s).", order.upper(), self.order.upper(), reason)
        self.order, self._objectors = order, []


def _add_if_new(scenes: list[Any], colours: Any) -> None:
    if not any(same_scene(colours, known) for known in scenes):
        scenes.append(colours)
