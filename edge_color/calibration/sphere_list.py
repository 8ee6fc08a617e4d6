"""An ordered list of spheres in a learned space, as the default method holds it while fitting."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_color.calibration.margin_setting import Points
from edge_color.jit import compiled
from edge_color.palette import MAX_COORDINATE, MAX_RADIUS, MAX_WEIGHT, STEPS, Space, Sphere, claim


def tone(rgb: Any, toe: float) -> Points:
    """A logarithm, under which shading is a shift. It is straight below `toe`."""
    return 255 * np.log1p(rgb / toe) / math.log1p(255 / toe)


@compiled
def _claim_each(points: Any, scale: float, spheres: Any) -> Any:
    labels = np.empty(len(points), np.int64)
    for i in range(len(points)):
        x, y, z = int(points[i, 0] * scale), int(points[i, 1] * scale), int(points[i, 2] * scale)
        labels[i] = claim(x, y, z, spheres, len(spheres))
    return labels


@dataclass(frozen=True)
class SphereList:
    """A colour lies at `matrix @ (tone(rgb) - origin)`; the first sphere to hold it names it."""

    toe: float
    origin: Points
    matrix: Points
    centers: Points
    radii: Points
    labels: NDArray[np.int64]

    def locate(self, rgb: Any) -> Points:
        return (tone(rgb, self.toe) - self.origin) @ self.matrix.T

    def classify(self, points: Points) -> NDArray[np.int64]:
        """By the palette's own rule, on whole numbers as fine as its limits allow."""
        extent = max(points.max(), -points.min(), np.abs(self.centers).max(initial=1))
        scale = STEPS * min(MAX_COORDINATE / extent, MAX_RADIUS / self.radii.max(initial=1))
        rounds = np.arange(len(self.radii))
        rows = self.centers * scale, (self.radii * scale) ** 2, self.labels, rounds
        return _claim_each(points, scale, np.column_stack(rows).astype(np.int32))

    def with_first(self, center: Points, radius: float, label: int) -> "SphereList":
        centers, radii = np.vstack([center, self.centers]), np.r_[radius, self.radii]
        return replace(self, centers=centers, radii=radii, labels=np.r_[label, self.labels])

    def subset(self, kept: Any) -> "SphereList":
        return replace(
            self, centers=self.centers[kept], radii=self.radii[kept], labels=self.labels[kept]
        )

    def to_palette(self, class_count: int) -> tuple[Space, list[list[Sphere]]]:
        """As a palette holds it: scaled to use the whole numbers' range, a round a sphere."""
        centers = self.centers + self.matrix @ self.origin
        extent = 255 * max(
            self.matrix.clip(0).sum(1).max(), -self.matrix.clip(None, 0).sum(1).min()
        )
        scale = 0.99 * min(
            MAX_COORDINATE / np.abs(centers).max(initial=extent),
            MAX_RADIUS / self.radii.max(initial=1e-9),
            MAX_WEIGHT / np.abs(self.matrix).max(),
        )
        spheres: list[list[Sphere]] = [[] for _ in range(class_count)]
        for index, label in enumerate(self.labels):
            center, radius = (scale * centers[index]).tolist(), scale * self.radii[index]
            spheres[label].append(Sphere(center=center, radius=radius, round=index + 1))
        curve = tone(np.arange(256), self.toe).clip(0, 255)
        return Space(matrix=(scale * self.matrix).tolist(), curve=curve.tolist()), spheres
