"""How well an embedding keeps the neighbours and the distances of the rows it was made from.

Distances are Euclidean, and ties go to the earlier row. Of large data a sample of rows is scored,
each against all rows.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import pdist

from spherekernels.base.arrays import Array, Matrix, as_matrix
from spherekernels.base.errors import InputError
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import map_blocks, slices
from spherekernels.kernels.pairwise import pairwise
from spherekernels.neighbours.distances import euclidean_distances

RECALL_AT = (5, 10, 30)
_K = 10
_MOST_RANKS = 40_000_000
_ROWS_FOR_PAIRS = 500
_BINS = 24
_COMPARED = ("recall_10", "trustworthiness", "separation", "spearman_moderate", "spearman_far")


class QualityScorer:
    """Scores any number of embeddings of X, dense or sparse, whose ranks it computes once."""

    def __init__(
        self, X: Any, labels: Array | None = None, seed: int = 0, n_jobs: int | None = None
    ) -> None:
        X = as_matrix(X)
        self._size, self._n_jobs = X.shape[0], n_jobs
        scored = sample_rows(self._size, max(200, _MOST_RANKS // self._size), seed)
        self._scored = len(scored)
        self._order = np.concatenate([scored, np.setdiff1d(np.arange(self._size), scored)])
        self._classes = (
            None if labels is None else np.unique(labels, return_inverse=True)[1][self._order]
        )
        self._ranks, self._nearest = self._rank(X)
        self._paired = sample_rows(self._size, _ROWS_FOR_PAIRS, seed)
        original = euclidean_distances(X[self._paired])
        upper = np.triu_indices(len(self._paired), 1)
        self._distances = np.sqrt(2 * pairwise(original.rows)[upper]) / original.scale
        self._by_distance = np.argsort(self._distances, kind="stable")
        thirds = zip(("near", "moderate", "far"), np.array_split(self._by_distance, 3), strict=True)
        self._pairs = dict(thirds, all=self._by_distance)
        self._pair_ranks = {k: _unit_ranks(self._distances[v]) for k, v in self._pairs.items()}

    def scores(self, Y: Array) -> dict[str, float]:
        """Return every measure of the embedding Y. One that needs more rows is NaN."""
        ranks, nearest = self._rank(Y)
        k = min(_K, (self._size - 1) // 2)
        intruders = np.take_along_axis(self._ranks, nearest, axis=1)
        lost = np.take_along_axis(ranks, self._nearest, axis=1)
        embedded = pdist(Y[self._paired])
        return {
            "trustworthiness": self._rank_score(intruders, k),
            "continuity": self._rank_score(lost, k),
            **{
                f"recall_{at}": np.mean(intruders[:, :at] <= at) if at < self._size else np.nan
                for at in RECALL_AT
            },
            "knn_accuracy": self._knn_accuracy(nearest[:, :k]),
            **{
                f"spearman_{name}": np.sum(self._pair_ranks[name] * _unit_ranks(embedded[pairs]))
                for name, pairs in self._pairs.items()
            },
            "separation": self._separation(embedded, self._pairs["moderate"]),
        }

    def shepard(self, Y: Array) -> pd.DataFrame:
        """Count the pairs in bins of their distance in the data and in the embedding."""
        embedded = pdist(Y[self._paired])
        limits = [(0, float(values.max()) or 1.0) for values in (self._distances, embedded)]
        counts, *edges = np.histogram2d(self._distances, embedded, _BINS, limits)
        across, up = ((ends[1:] + ends[:-1]) / 2 for ends in edges)
        i, j = np.nonzero(counts)
        return pd.DataFrame({"original": across[i], "embedded": up[j], "count": counts[i, j]})

    def _rank(self, X: Matrix) -> tuple[Array, Array]:
        """Return every row's rank, from 1, as seen from each scored row; and the nearest rows."""
        if X.shape[0] != self._size:
            raise InputError(
                f"X has {self._size} rows and its embedding has {X.shape[0]}; they must agree."
            )
        distances = euclidean_distances(X[self._order])
        ranks = np.empty((self._scored, self._size), dtype=np.int32)

        def fill(strip: slice) -> Array:
            order = distances.order(strip)
            np.put_along_axis(ranks[strip], order, np.arange(1, self._size + 1), axis=1)
            return order[:, : max(RECALL_AT)].copy()

        return ranks, np.vstack(map_blocks(fill, slices(self._scored, 64), self._n_jobs))

    def _rank_score(self, ranks: Array, k: int) -> float:
        """Return 1 − 2/(k(2N − 3k − 1)) · mean of Σ max(0, rank − k): about ½ by chance."""
        if k == 0:
            return np.nan
        penalty = np.maximum(ranks[:, :k] - k, 0).sum(dtype=np.int64) / len(ranks)
        return float(1 - 2 * penalty / (k * (2 * self._size - 3 * k - 1)))

    def _knn_accuracy(self, nearest: Array) -> float:
        if self._classes is None or nearest.size == 0:
            return np.nan
        voted = [np.bincount(classes).argmax() for classes in self._classes[nearest]]
        return float(np.mean(self._classes[: self._scored] == voted))

    def _separation(self, embedded: Array, middle: Array) -> float:
        """Return the middle third of pairs' median embedded distance, over the nearest 2%'s."""
        near = np.median(embedded[self._by_distance[: max(1, len(embedded) // 50)]])
        return float(np.median(embedded[middle]) / near) if near > 0 and len(middle) else np.nan


def layout_difference(first: Array, second: Array) -> float:
    """Return Procrustes' residual, up to 1: it is 0 for a turned, mirrored or scaled copy."""
    a, b = (Y - Y.mean(axis=0) for Y in (first, second))
    overlap = np.linalg.svd(a.T @ b, compute_uv=False).sum()
    return max(0.0, float(1 - overlap**2 / (np.sum(a**2) * np.sum(b**2))))


def compare_tails(runs: pd.DataFrame) -> pd.DataFrame:
    """Return each measure's mean for t-SNE and for SNE, and a 95% t-interval of the difference.

    The runs are of one setting, and are paired by start. The interval covers the luck of the start,
    not of the sample. One start gives none.
    """
    sne, tsne = (runs[runs.method == method].sort_values("seed") for method in ("sne", "tsne"))
    rows = []
    for measure in _COMPARED:
        gap = mean_interval(tsne[measure].to_numpy(float) - sne[measure].to_numpy(float))
        rows.append((measure, tsne[measure].mean(), sne[measure].mean(), *gap))
    return pd.DataFrame(rows, columns=["measure", "tsne", "sne", "difference", "low", "high"])


def mean_interval(gaps: Array) -> tuple[float, float, float]:
    """Return the mean and the ends of its 95% t-interval, which are NaN for one value."""
    half = stats.t.ppf(0.975, len(gaps) - 1) * stats.sem(gaps) if len(gaps) > 1 else np.nan
    return gaps.mean(), gaps.mean() - half, gaps.mean() + half


def _unit_ranks(values: Array) -> Array:
    """Return the centred ranks at unit length: the product of two such is Spearman's ρ, or NaN."""
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    if len(values) < 3 or len(ties) == 1:
        return np.array([np.nan])
    ranks = (ties.cumsum() - (ties + len(values)) / 2)[places]
    return ranks / np.sqrt(np.sum(ranks * ranks))
