"""How far a classifier of places may be trusted from its stations."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import sample_rows

_PLACES, _STEPS = 1500, 40
_AMONG = 0.95  # of the stations have their nearest within the distance at which fading starts


def fading_curve(places: Array, y: Array, seed: int) -> Array:
    """Return chords, and the trust at each: from 1 among the stations to 0 far away.

    It follows how much more often than by chance two stations so far apart share their class.
    """
    some, distinct = sample_rows(len(y), _PLACES, seed), np.unique(places, axis=0)
    start = np.quantile(KDTree(distinct).query(distinct, [2])[0], _AMONG)
    chords, agree = pdist(places[some]), pdist(y[some, None]) == 0
    edges = np.geomspace(start, max(chords.max(), 2 * start), _STEPS)
    steps = np.searchsorted(edges, chords).clip(max=_STEPS - 1)
    counts = np.bincount(steps, minlength=_STEPS)
    used = np.flatnonzero(counts)
    shares = np.bincount(steps, agree)[used] / counts[used]
    excess = isotonic_regression(shares, weights=counts[used], increasing=False).x - agree.mean()
    trust = np.clip(excess / max(excess[0], 1e-9), 0, 1)
    trust[0] = 1
    return np.array([[*edges[used], 2 * edges[-1]], [*trust, 0]])


def faded(p: Array, priors: Array, curve: Array, stations: Array, places: Array) -> Array:
    """Return the probabilities at these places, drawn toward the classes' shares."""
    trust = np.interp(KDTree(stations).query(places)[0], *curve)[:, None]
    return trust * p + (1 - trust) * priors
