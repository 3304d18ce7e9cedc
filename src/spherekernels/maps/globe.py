"""Places on the Earth as unit vectors, the distances between them, and views of them."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from spherekernels.base.arrays import Array

EARTH_RADIUS = 6371.0  # km
_WIDEST_REGION = 0.5  # the cosine of the angle from their centre, beyond which places get the Earth
_MARGIN = 0.15


def points_on_globe(latitude: Any, longitude: Any) -> Array:
    """Return unit vectors for these degrees: x toward 0°, y toward 90° east, and z north."""
    north, east = np.radians(latitude), np.radians(longitude)
    return np.column_stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    )


def degrees_of(points: Array) -> tuple[Array, Array]:
    """Return the latitudes and longitudes of unit vectors."""
    x, y, z = np.moveaxis(points, -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def kilometres(chords: Any) -> Array:
    """Return the way over the ground between points that are so far apart as unit vectors."""
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / 2, 1))


@dataclass(frozen=True)
class Chart:
    """An equal-area view in km, within the `box` (left, right, bottom, top).

    `axes` has the directions east, north and up at its centre. A region gets Lambert's azimuthal
    projection, to which no pole or dateline is an edge, and the whole Earth gets Hammer's.
    """

    axes: Array
    box: tuple[float, float, float, float]
    is_whole: bool = False

    @classmethod
    def of(cls, places: Array) -> Self:
        """Return the view that holds these places, with a margin."""
        up = places.sum(axis=0)
        up = up / max(np.linalg.norm(up), 1e-300)
        if not len(places) or (places @ up).min() < _WIDEST_REGION:
            r = math.sqrt(2) * EARTH_RADIUS
            return cls(np.eye(3)[[1, 2, 0]], (-2 * r, 2 * r, -r, r), True)
        east = points_on_globe(0, degrees_of(up)[1] + 90)[0]
        axes = np.array([east, np.cross(up, east), up])
        x, y = cls(axes, (0, 0, 0, 0)).project(places)
        size = max(np.ptp(x), np.ptp(y), 1e-3)
        # Stations along a line still get a picture with some height.
        dx, dy = (max(_MARGIN * size, (size / 2 - np.ptp(side)) / 2) for side in (x, y))
        return cls(axes, (x.min() - dx, x.max() + dx, y.min() - dy, y.max() + dy))

    def project(self, points: Array) -> tuple[Array, Array]:
        east, north, up = self.axes @ points.T
        if self.is_whole:  # Lambert's view of half the longitude, twice as wide
            half, level = np.arctan2(east, up) / 2, np.hypot(east, up)
            east, up = 2 * level * np.sin(half), level * np.cos(half)
        stretch = EARTH_RADIUS * np.sqrt(2 / np.maximum(1 + up, 1e-12))
        return stretch * east, stretch * north

    def cells(self, across: int) -> Array:
        """Return a raster of equal cells as points, (rows, columns, 3). NaN is off the Earth."""
        left, right, bottom, top = self.box
        side = max(right - left, top - bottom) / across
        edges = [
            np.linspace(a, b, round((b - a) / side) + 1) for a, b in (self.box[:2], self.box[2:])
        ]
        x, y = np.meshgrid(*((ends[1:] + ends[:-1]) / 2 / EARTH_RADIUS for ends in edges))
        x /= 1 + self.is_whole
        squares = np.where(x**2 + y**2 < (2 if self.is_whole else 4), x**2 + y**2, np.nan)
        shrink = np.sqrt(1 - squares / 4)
        east, north, up = x * shrink, y * shrink, 1 - squares / 2
        if self.is_whole:
            turn, level = 2 * np.arctan2(east, up), np.hypot(east, up)
            east, up = level * np.sin(turn), level * np.cos(turn)
        return np.stack([east, north, up], axis=-1) @ self.axes

    def degrees(self) -> tuple[float, float, float, float]:
        """Return the southern, northern, western and eastern edge. East may be beyond 180°."""
        if self.is_whole:
            return -90, 90, -180, 180
        cells, centre = self.cells(200).reshape(-1, 3), float(degrees_of(self.axes[2])[1])
        north, east = degrees_of(cells[~np.isnan(cells[:, 0])])
        east = (east - centre + 180) % 360 - 180
        if np.ptp(east) > 300:  # a pole is in view
            return (
                (north.min(), 90, -180, 180) if north.mean() > 0 else (-90, north.max(), -180, 180)
            )
        return north.min(), north.max(), centre + east.min(), centre + east.max()
