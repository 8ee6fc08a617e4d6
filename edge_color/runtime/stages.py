"""The parts of a pipeline that its settings decide. A change rebuilds only those it affects."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from edge_color.errors import InputError
from edge_color.files import PathLike
from edge_color.kernels.search import SearchArea
from edge_color.kernels.selection import Selection
from edge_color.light.correction import Light
from edge_color.light.follower import FixedLight, LightFollower, follower_for
from edge_color.order.monitor import FixedOrder, OrderMonitor
from edge_color.palette import Palette
from edge_color.runtime.devices import open_classifier
from edge_color.runtime.settings import Settings

if TYPE_CHECKING:
    from edge_color.targets.finder import TargetFinder


class Stages(NamedTuple):
    settings: Settings
    assumed: str
    """The order that holds until another is sure."""
    selection: Selection | None
    follower: LightFollower | FixedLight
    search: Callable[[int, int], SearchArea] | None
    """For a frame's height and width, what the zones leave to search."""
    finder: "TargetFinder | None"
    monitor: OrderMonitor | FixedOrder

    def selection_under(self, light: Light) -> Selection | None:
        return self.selection.under(light.correction) if self.selection else None


class StageBuilder(NamedTuple):
    """It holds the options that never change."""

    model: PathLike | None
    device: str
    min_area: int

    def build(self, settings: Settings, assumed: str) -> Stages:
        selection = _select(settings)
        follower, search = _follower(settings, selection), _search(settings)
        finder, monitor = self._finder(settings, None), self._monitor(settings, assumed)
        return Stages(settings, assumed, selection, follower, search, finder, monitor)

    def rebuild(self, old: Stages, settings: Settings, assumed: str) -> Stages:
        """`old` is left as it is, also if this fails."""

        def changed(*names: str) -> bool:
            return any(getattr(settings, name) != getattr(old.settings, name) for name in names)

        _, _, selection, follower, search, _, monitor = old
        if changed("filter", "palette"):
            selection = _select(settings)
            if selection and old.selection:
                selection.take_over_from(old.selection)
        if changed("light") or _palette_of(selection) != _palette_of(old.selection):
            follower = _follower(settings, selection)
        if changed("zones"):
            search = _search(settings)
        finder = self._finder(settings, old.finder)
        # The monitor comes last, since it would have to be closed if anything after it failed.
        if changed("order", "fingerprint") or assumed != old.assumed:
            monitor = self._monitor(settings, assumed)
        return Stages(settings, assumed, selection, follower, search, finder, monitor)

    def _monitor(self, settings: Settings, assumed: str) -> OrderMonitor | FixedOrder:
        if settings.order not in ("auto", "any"):
            return FixedOrder(settings.order)
        if settings.order == "auto" and assumed not in ("rgb", "bgr"):
            raise InputError(f'order="auto" knows only rgb and bgr; use "any" to assume {assumed}.')
        classifier = open_classifier(self.model, settings.order == "any", self.device)
        return OrderMonitor(classifier, assumed, settings.fingerprint)

    def _finder(self, settings: Settings, previous: "TargetFinder | None") -> "TargetFinder | None":
        if not (settings.targets or settings.lines or settings.draws_overlay):
            return None
        from edge_color.targets.finder import TargetFinder  # Most pipelines never need it.

        return TargetFinder(settings.targets or True, settings.lines, self.min_area, previous)


def _select(settings: Settings) -> Selection | None:
    if not settings.filter:
        return None
    return Selection(settings.palette or Palette.for_filter(settings.filter), settings.filter)


def _palette_of(selection: Selection | None) -> Palette | None:
    return selection.palette if selection else None


def _follower(settings: Settings, selection: Selection | None) -> LightFollower | FixedLight:
    return follower_for(_palette_of(selection), settings.light)


def _search(settings: Settings) -> Callable[[int, int], SearchArea] | None:
    if not settings.zones:
        return None
    from edge_color.targets.zones import ZoneMap

    zones = ZoneMap(settings.zones)
    return lru_cache(maxsize=4)(lambda height, width: SearchArea.of(zones.mask(height, width)))
