"""The old name of `player.playable`."""

from edge_color.video.player import playable as replayed

__all__ = ["replayed"]
