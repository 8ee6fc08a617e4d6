"""Every decision about channel order, as pure functions, and every threshold that they use.

A wrong correction is worse than none. The decoder's fingerprint says which order to assume, and the
scene overrules an assumption only when it is sure. `sure` is the model's own bar, in log-odds.
"Cross-validated" means chosen on training cameras, each scored by a head that had not seen it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge_color.channels import permutation
from edge_color.order.evidence import Evidence
from edge_color.order.scene import Chroma
from edge_color.order.state import OrderEstimate, OrderState, Status

MIN_FINGERPRINT, MIN_FINGERPRINT_LEAD = 12.0, 3.0
"""The lowest score, and multiple of the runner-up's, that no recoloured training photo reached."""
GRAY_STRENGTH, TINT_STRENGTH, TINT_VARIETY = 7.0, 60.0, 6.0
"""These best told validation photos from desaturated and toned copies of them."""
FULL_VARIETY, FULL_VARIETY_SHARE = 10.0, 0.6
"""Less variety than this is discounted, as cross-validated errors are worst under a cast."""
LEANING = math.log(20)
"""Log-odds that are too weak to act on alone, and too strong to pass over."""
NEAR_COPY = 6.0
"""Signatures this close, in levels, show one view. Sensor noise and compression stay below it."""
CORRELATION = 0.35
"""Of the errors in views from one camera, cross-validated. Any number count as fewer than three."""
MAX_VIEW = 1.25
"""The most that one view adds to a pool, as a multiple of `sure`."""
MAX_POOLED = 256
"""More pictures than this would cost time and change nothing."""
MAX_DISSENT = 0.01
"""The share of a swapped group that may seem surely correct. Chance gives a tenth of that."""
REMEMBERED_VIEWS = 8
"""All of these must contradict a confirmed order to overturn it."""
MIN_JUMP, MAX_UNEXPLAINED, MIN_LIKENESS = 3.0, 0.6, 0.5
"""A jump changes the colours by more than noise, mostly as a swap would, and keeps the view."""


def read_fingerprint(scores: dict[str, float]) -> str | None:
    second, best = sorted(scores.values())[-2:]
    is_clear = best > MIN_FINGERPRINT and best > MIN_FINGERPRINT_LEAD * second
    return max(scores, key=scores.__getitem__) if is_clear else None


def is_near_gray(chroma: Chroma, has_small_gap: bool = True) -> bool:
    """Gray, or one faint tint that also passes the paper's test of a small score gap."""
    tinted = chroma.strength < TINT_STRENGTH and chroma.variety < TINT_VARIETY
    return chroma.strength < GRAY_STRENGTH or (tinted and has_small_gap)


def has_colours(chroma: Chroma) -> bool:
    """One tint proves nothing, however strong: it may be infrared, a lamp or a toned print."""
    return chroma.strength >= GRAY_STRENGTH and chroma.variety >= TINT_VARIETY


def trust_in(chroma: Chroma) -> float:
    """A weight for the scene model's log-odds."""
    full = max(FULL_VARIETY, FULL_VARIETY_SHARE * chroma.strength)
    return min(1, max(chroma.variety, 1) / full) ** 0.5


def likeliest_jump(changes: dict[str, float]) -> str | None:
    """The order into which a BGR view has suddenly turned, given `scene.colour_changes`."""
    order = min(changes, key=changes.__getitem__)
    unchanged = changes["bgr"]
    return order if unchanged > MIN_JUMP and changes[order] < MAX_UNEXPLAINED * unchanged else None


def is_near_copy(signatures: np.ndarray, signature: np.ndarray) -> np.ndarray:
    return np.abs(signatures - signature).mean(axis=-1) < NEAR_COPY


def sure_order(evidence: Evidence, sure: float) -> str | None:
    """The order that the scene is sure of, if any."""
    order = evidence.likeliest
    return order if evidence.has_colours and evidence.margin(order) > sure else None


def pool(pictures: Sequence[Evidence], sure: float) -> Evidence:
    """The evidence of pictures from one camera together. Near-copies count once.

    Each view is capped, so that a few striking pictures cannot speak for many dull ones.
    """
    if len(pictures) == 1:
        return pictures[0]
    telling = [each for each in pictures if each.has_colours] or pictures
    telling = telling[:: math.ceil(len(telling) / MAX_POOLED)]
    signatures = np.array([each.signature for each in telling])
    shares = np.array([1 / is_near_copy(signatures, each).sum() for each in signatures])
    views = shares.sum()
    odds = np.array([[*each.log_odds.values()] for each in telling])
    odds = np.maximum(odds - odds.max(axis=1, keepdims=True), -MAX_VIEW * sure)
    pooled = shares @ odds / (1 + (views - 1) * CORRELATION)
    fingerprints = {each.fingerprint for each in pictures} - {None}
    return telling[-1]._replace(
        log_odds=dict(zip(telling[0].log_odds, pooled.tolist(), strict=True)),
        near_gray=all(each.near_gray for each in pictures),
        fingerprint=fingerprints.pop() if len(fingerprints) == 1 else None,
    )


def estimate(evidence: Evidence, sure: float) -> OrderEstimate:
    """The verdict on one picture, or on pooled ones."""
    odds, written = dict(evidence.log_odds), evidence.fingerprint
    order = sure_order(evidence, sure)
    is_sure = order is not None
    if written and order in (None, written):
        # A scene that leans the other way may have been swapped before its last encoding.
        is_sure = not evidence.has_colours or evidence.margin(written) > -LEANING
        if is_sure or written != "bgr":  # OpenCV writes BGR for a swapped file too
            odds[written] = max(odds[written] + sure, max(odds.values()) + 1e-6)
    best = max(odds.values())
    return OrderEstimate(
        order=max(odds, key=odds.__getitem__),
        confidence=1 / sum(math.exp(each - best) for each in odds.values()),
        sure=is_sure,
        near_gray=evidence.near_gray,
        scores=evidence.scores,
        log_odds={each: value - best for each, value in odds.items()},
        fingerprint=written,
    )


def pool_clip(frames: Sequence[Evidence], sure: float) -> Evidence | None:
    """Frames of one recording together, or None if its order changes part way."""
    orders = {verdict.order for each in frames if (verdict := estimate(each, sure)).sure}
    scenes = {sure_order(each, sure) for each in frames} - {None}
    has_fingerprint = any(each.fingerprint for each in frames)
    return None if len(orders if has_fingerprint else scenes) > 1 else pool(frames, sure)


def estimate_group(files: Sequence[Evidence], sure: float) -> list[OrderEstimate]:
    """A verdict on each of several files that were written alike, and are read as BGR.

    Files follow their group, unless the group is mixed or a file speaks against it.
    """
    fingerprints = {each.fingerprint for each in files}
    unmarked = sum(each.fingerprint is None for each in files)
    if len(fingerprints - {None}) > 1 or len(files) > unmarked > len(files) / 2:
        parts = {
            written: iter(estimate_group([f for f in files if f.fingerprint == written], sure))
            for written in fingerprints
        }
        return [next(parts[each.fingerprint]) for each in files]
    own, together = [estimate(each, sure) for each in files], estimate(pool(files, sure), sure)
    dissent = sum(sure_order(each, sure) not in (None, together.order) for each in files)
    if together.order != "bgr" and dissent > MAX_DISSENT * len(files):
        return own

    def verdict(evidence: Evidence, alone: OrderEstimate) -> OrderEstimate:
        if sure_order(evidence, sure) or not (together.sure or together.fingerprint):
            return alone
        if together.order == "bgr" and evidence.has_colours and evidence.margin("bgr") < -LEANING:
            return alone  # it may be one of a few swapped files among correct ones
        return replace(together, near_gray=alone.near_gray, scores=alone.scores)

    return [*map(verdict, files, own)]


@dataclass(frozen=True)
class Belief:
    """What is known of a stream's order. Each method gives the belief after one observation."""

    sure: float
    expected: str
    """What the user said to assume."""
    order: str
    fingerprint: str | None = None
    confirmed: bool = False
    """Whether the scene has been sure of `order`."""
    is_recording: bool = False
    """Whether it was sampled in advance, so that its order may change only if its content does."""
    views: tuple[Evidence, ...] = ()

    def after_fingerprint(self, written: str | None) -> "Belief":
        if written in (None, self.fingerprint):
            return self
        if self.fingerprint and written:  # the writer has changed, so the order changes with it
            order = _rearranged(self.order, self.fingerprint, written)
            return replace(self, order=order, fingerprint=written, views=())
        order = self.order if self.confirmed or self.is_recording else written or self.order
        return replace(self, order=order, fingerprint=written)

    def after_previews(self, previews: Sequence[Evidence]) -> "Belief":
        together = pool_clip(previews, self.sure)
        evidence = together or previews[0]
        belief = self.after_fingerprint(evidence.fingerprint).after_view(evidence)
        return replace(belief, is_recording=together is not None)

    def after_jump(self, jump: str, view: Evidence) -> "Belief":
        """`jump` is the order into which the view would have turned, had it been BGR."""
        order = _rearranged(self.order, "bgr", jump)
        # A blue box in place of a red one is a jump too, so the scene must agree.
        if self.confirmed and view.has_colours and view.margin(order) > LEANING:
            return replace(self, order=order, views=(view,))
        return self.after_view(view)

    def after_view(self, view: Evidence) -> "Belief":
        if not view.has_colours:
            return self
        views = (*self.views, view)[-REMEMBERED_VIEWS:]
        belief = replace(self, views=views)
        order = sure_order(pool(views, self.sure), self.sure)
        if order is None or (order != self.order and not belief._may_become(order)):
            return belief
        return replace(belief, order=order, confirmed=True)

    def _may_become(self, order: str) -> bool:
        if not self.confirmed:
            return not self.is_recording
        if order == (self.fingerprint or self.expected) and not self.is_recording:
            return True  # a correction is withdrawn as readily as it was made
        return sum(sure_order(each, self.sure) == order for each in self.views) == REMEMBERED_VIEWS

    @property
    def is_disputed(self) -> bool:
        return bool(self.views) and sure_order(self.views[-1], self.sure) not in (None, self.order)

    def state(self, latest: Evidence | None) -> OrderState:
        status: Status = "confirmed" if self.confirmed else "assumed"
        suspected = None
        if self.order != self.expected:
            status = "corrected"
        elif self.views and not self.confirmed:
            together = pool(self.views, self.sure)
            if together.margin(self.order) < -LEANING:
                status, suspected = "suspect", together.likeliest
        if latest is None:
            return OrderState(self.order, status, suspected=suspected)
        verdict = estimate(latest, self.sure)
        return OrderState(self.order, status, latest.near_gray, verdict, suspected)


def _rearranged(order: str, before: str, after: str) -> str:
    """What becomes of `order` when its bytes move as those of `before` do to give `after`."""
    return "".join(order[at] for at in permutation(before, after))
