"""Seeds and row samples that depend on nothing but their arguments."""

import hashlib

import numpy as np
from numpy.typing import NDArray


def seed_for(study_seed: int, *name: object) -> int:
    """A job's seed, from the study's seed and the job's own name."""
    # The repr of a NumPy scalar differs from that of its plain value.
    parts = tuple(p.item() if isinstance(p, np.generic) else p for p in (study_seed, *name))
    digest = hashlib.sha256(repr(parts).encode()).digest()
    return int.from_bytes(digest[:4], "little")


def sample_rows(
    rows: int, at_most: int | None, seed: int, y: NDArray | None = None, per_class: int = 1
) -> NDArray:
    """Sorted row numbers. With `y`, classes keep their shares, and `per_class` rows if they can."""
    if at_most is None or rows <= at_most:
        return np.arange(rows)
    order = np.random.default_rng(seed).permutation(rows)
    if y is None:
        return np.sort(order[:at_most])
    priority = np.empty(rows)
    classes = np.unique(y, return_inverse=True)[1][order]
    for label in range(classes.max() + 1):
        members = np.flatnonzero(classes == label)
        rank = np.arange(len(members))
        priority[members] = np.where(rank < per_class, rank - per_class, (rank + 0.5) / len(rank))
    return np.sort(order[np.argsort(priority, kind="stable")[:at_most]])
