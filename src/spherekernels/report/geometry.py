"""Where things go in a picture of an embedding: a class's name, and a sphere on flat paper."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import sample_rows
from spherekernels.study.tables import SPHERE

_ROWS_PER_CLASS, _ROWS_PER_SPHERE = 200, 2000  # enough to find a dense place, or an empty one
_TURNS = 1500
_SEAM_WIDTH = 0.15  # in chords of the unit sphere


def places_of(points: pd.DataFrame) -> Array:
    """Return one embedding's x and y, or its unit vectors with the seam where they are fewest."""
    if "form" in points and points.form.iloc[0] == SPHERE:
        return turned_from_seam(points[["x", "y", "z"]].to_numpy(float))
    return points[["x", "y"]].to_numpy(float)


def turned_from_seam(vectors: Array) -> Array:
    """Rotate unit vectors so that few lie near the meridian of 180°, where a map is cut open."""
    sample = vectors[sample_rows(len(vectors), _ROWS_PER_SPHERE, 0)]
    turns = Rotation.from_quat(np.random.default_rng(0).normal(size=(_TURNS, 4))).as_matrix()
    x, _, z = (turns @ sample.T).transpose(1, 0, 2)
    # The seam's nearest point is at the same latitude on the far side, and else a pole.
    cosines = np.where(x < 0, np.hypot(x, z), abs(z))
    crowding = np.exp((cosines - 1) / _SEAM_WIDTH**2).sum(axis=1)
    return vectors @ turns[crowding.argmin()].T


def hammer(longitude: Array, latitude: Array) -> Array:
    """Return Hammer's equal-area projection of angles in radians, within ±2√2 by ±√2."""
    across, up = 2 * np.cos(latitude) * np.sin(longitude / 2), np.sin(latitude)
    scale = np.sqrt(2 / (1 + np.cos(latitude) * np.cos(longitude / 2)))
    return np.column_stack([scale * across, scale * up])


def flattened(vectors: Array) -> Array:
    """Return unit vectors in Hammer's projection, with x at the centre and z at the top."""
    x, y, z = vectors.T
    return hammer(np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)))


def anchors(places: Array, labels: Array) -> dict[str, int]:
    """Return the row at each class's densest place, the most compact class first.

    A class's mean would not do: for a class in two clusters, it lies in neither.
    """
    return {label: row for _, label, row in sorted(_densest(places, labels))}


def _densest(places: Array, labels: Array) -> Iterator[tuple[float, str, int]]:
    for label, rows in pd.Series(labels).groupby(labels).indices.items():
        rows = rows[sample_rows(len(rows), _ROWS_PER_CLASS, 0)]
        distances = np.sort(cdist(places[rows], places[rows]), axis=1)
        best = distances[:, : 2 + len(rows) // 3].sum(axis=1).argmin()
        # Without the root, a class of one or two rows would always count as the most compact.
        spread = np.median(distances[best]) / np.sqrt(len(rows)) if len(rows) > 2 else np.inf
        yield float(spread), label, int(rows[best])
