"""The map, the neighbour graph and its communities in one scikit-learn clusterer."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import ClusterMixin
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

from spherekernels.base.arrays import Array, Matrix, dense, places_of
from spherekernels.base.errors import InputError, check_count
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import map_blocks, serial_blas, slices
from spherekernels.clusters.communities import RESOLUTIONS, Graph
from spherekernels.clusters.gaps import has_clusters
from spherekernels.clusters.naming import telling_features, typicality
from spherekernels.kernels.pairwise import pairwise
from spherekernels.learner.clumps import Kept
from spherekernels.learner.familiarity import Reference
from spherekernels.learner.model import SphereModel
from spherekernels.learner.training import SMALLEST_CLUMP, Training
from spherekernels.maps.duplicates import first_copies
from spherekernels.maps.kinds import cluster_map
from spherekernels.maps.named import SphereMap
from spherekernels.maps.normalizer import checked_rows
from spherekernels.maps.sphere import unit_rows
from spherekernels.neighbours.distances import Distances
from spherekernels.validation.folds import assign_folds
from spherekernels.validation.grouping import units_of
from spherekernels.validation.plan import plain_fits
from spherekernels.validation.targets import Classes

_AXES = 50
_GRAPHED, _JUDGED, _KEPT, _HELD_OUT = 15_000, 1500, 5000, 1000  # rows, at most
_ROWS_PER_BLOCK = 10_000
_COARSE = RESOLUTIONS[:9:2]


@dataclass(eq=False, repr=False)
class SphereClustering(ClusterMixin, SphereModel):
    """Finds clusters on the sphere, and their number. Data that has none gets one.

    It finds communities in the graph of nearest neighbours at many levels, and takes that whose
    clusters fit the distances best. Of more than 15,000 rows it does so on a sample.

    Parameters
    ----------
    n_clusters : int or None
        None chooses the number.
    map, counts, idf : str, str or None, bool
        Any map of `SphereNormalizer`. "auto" takes the one that suits the kind of data.
    keep_rows, random_state, n_jobs, verbose
        As in `SphereSVC`.

    Attributes
    ----------
    labels_ : array of shape (rows,)
        Each row's cluster, from 0. The largest come first.
    n_clusters_ : int
    stability_ : array of shape (clusters,)
        How well each is found again in random halves of the rows, from 0 to 1 (Jaccard). From 0.75
        it is stable, and under 0.5 it has dissolved.
    levels_ : DataFrame
        The clusters of every level that was tried: a row for each row, and a column for each number
        of clusters. They are there even where the data has none.
    level_scores_ : Series
        Each of those levels' score.

    References
    ----------
    Traag, Waltman and van Eck (2019). From Louvain to Leiden. Scientific Reports 9, 5233.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> SphereClustering().fit(load_wine().data).n_clusters_
    3
    """

    n_clusters: int | None = None
    map: str = "auto"
    _: KW_ONLY
    counts: str | None = None
    idf: bool = False
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool = False
    keep_rows: bool = False

    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Find the clusters of X. No mean that the model keeps has two rows of one of `groups`."""
        places, wanted = places_of(X), self.n_clusters
        wanted = wanted if wanted is None else check_count("n_clusters", wanted, 1)
        X = checked_rows(self, X, reset=True, ensure_min_features=2, ensure_min_samples=2)
        everyone = np.arange(X.shape[0])
        training = self._training(X, places, Classes(0 * everyone), everyone, None)
        used = sample_rows(len(everyone), _GRAPHED, training.seed)
        used = used[np.unique(first_copies(X[used]))]  # copies would be clusters of their own
        (blank,) = self._maps(part := training.take(used))
        self._map, rows = part.fitted(blank)
        project = projection(rows, training.seed)
        is_wide = (scores := project(rows)).shape[1] < rows.shape[1]
        onto, levels, labels = self._search(scores, is_wide, wanted, training.seed)
        points = onto(scores.copy())
        nearest = np.zeros(len(everyone), int)
        nearest[used], rest = np.arange(len(used)), np.setdiff1d(everyone, used)
        for at in (rest[block] for block in slices(len(rest), _ROWS_PER_BLOCK)):
            new = onto(project(training.take(at).mapped(self._map)))
            nearest[at] = Distances(points).nearest_to(new, 1, self.n_jobs)[0][:, 0]
        self.labels_, self.n_clusters_ = labels[nearest], int(labels.max()) + 1
        self.levels_ = pd.DataFrame(levels, dtype=np.int32).iloc[nearest].reset_index(drop=True)
        units = units_of(part.X, None if groups is None else np.asarray(groups)[used])
        self._keep(replace(part, y=labels, units=units), blank)
        return self

    def _candidates(self, X: Matrix) -> list[SphereMap]:
        return [cluster_map(X)]

    def _search(
        self, scores: Array, is_wide: bool, wanted: int | None, seed: int
    ) -> tuple[Callable[[Array], Array], dict[int, Array], Array]:
        """Return what made points of the scores, the levels by their number, and the clusters."""
        one, self.stability_ = np.zeros(len(scores), int), np.ones(1)
        self.level_scores_ = pd.Series(dtype=float)
        # Of wide rows, the directions from their centre part the clusters better.
        onto: Callable[[Array], Array] = unit_rows if is_wide else np.asarray
        if (wanted or 1) > max(1, len(scores) // SMALLEST_CLUMP):
            raise InputError(
                f"{wanted} clusters need {SMALLEST_CLUMP} distinct rows each. Ask for fewer."
            )
        if len(scores) < 2 * SMALLEST_CLUMP:
            return onto, {1: one}, one
        self._report("finding communities")
        graph = Graph.of(onto(scores.copy()), self.n_jobs)
        tried, levels = _levels(graph, RESOLUTIONS, seed, self.n_jobs)
        has_some = wanted is not None or has_clusters(scores, levels.values(), self.n_jobs)
        if has_some and is_wide:
            # But a cluster that holds most rows lies around that centre, and would be shattered.
            plain = Graph.of(scores, self.n_jobs)
            if _levels(plain, _COARSE, seed, self.n_jobs)[0].score.max() > tried.score.max():
                onto, graph = np.asarray, plain
                tried, levels = _levels(graph, RESOLUTIONS, seed, self.n_jobs)
        self.level_scores_ = tried.groupby("number").score.max().rename_axis(None)
        if not has_some:
            return onto, levels, one
        if (enough := tried[tried.number >= (wanted or 2)]).empty:
            raise InputError(
                f"These rows fall into at most {max(levels)} clusters, not {wanted}. Ask for fewer."
            )
        best = enough.index[0] if wanted is None else enough.number.idxmin()
        labels = graph.communities(best, seed, wanted)
        # At either end of the resolutions that give this level, any half would tip over.
        same = np.sort(tried.index[tried.number == tried.number[best]])
        self.stability_ = graph.stability(labels, same[len(same) // 2], wanted, seed, self.n_jobs)
        return onto, levels, labels

    def _keep(self, training: Training, blank: SphereMap) -> None:
        """Keep means of each cluster's rows, and what familiarity needs of held-out ones."""
        some = sample_rows(len(training.y), _KEPT, training.seed, training.y, 5 * SMALLEST_CLUMP)
        part, measures, tested = training.take(some), [], []

        def reference(own: Training, map: SphereMap, rows: Matrix) -> Reference:
            return Reference.of(own, map, rows, Kept.of(own, rows))

        units = part.units if np.ptp(part.units) else np.arange(len(some))
        folds = assign_folds(0 * units, min(5, len(set(units))), 1, part.seed, units)
        for own, test in part.held_out(part.finer(plain_fits(folds)), _HELD_OUT):
            map, rows = own.fitted(blank)
            measures.append(reference(own, map, rows).held_out(map, part.take(test))[1])
            tested.append(test)
        final = reference(part, self._map, part.mapped(self._map))
        if measures:
            self._rank(final, part.take(np.concatenate(tested)), np.vstack(measures))
        else:  # one distinct row
            self._reference = final.ranked(np.zeros((3, 1)))
        self._note_scale(part)

    def predict(self, X: Any) -> Array:
        """Return each row's cluster: that of the nearest mean. `familiarity` says if any fits."""
        return self._sides(self._mapped(X))

    def markers(self, X: Any, columns: Any = None, top: int = 10) -> pd.DataFrame:
        """Return what tells each cluster's rows of X from the rest, and its most typical rows.

        `columns` names the features, where X is no DataFrame. The result has up to `top` rows for
        each `cluster`: the `column`, its ROC AUC in `effect`, its `prevalence` there and in the
        rest, and the cluster's `typical_rows`, by X's index. It has no p-values, since any clusters
        differ in the data that they were found in.
        """
        rows, given = self._mapped(X), self._checked(X)
        names = getattr(X, "columns", range(given.shape[1])) if columns is None else columns
        if len(names) != given.shape[1]:
            raise InputError(f"Give a name for each of the {given.shape[1]:,} columns.")
        labels = self._sides(rows)
        table = telling_features(self._map.without_ignored(given), np.asarray(names), labels, top)
        ids = np.asarray(X.index) if hasattr(X, "iloc") else np.arange(len(labels))
        order = pd.Series(typicality(rows, labels)).sort_values(ascending=False, kind="stable")
        typical = {k: ids[own.index[:3]].tolist() for k, own in order.groupby(labels[order.index])}
        return table.assign(typical_rows=[typical[k] for k in table.cluster])

    @property
    def _vectors(self) -> Matrix:
        return self._known("clusters").rows

    def _sides(self, rows: Matrix) -> Array:
        reference = self._known("clusters")
        nearest = [H.argmin(axis=1) for H in reference.distances(rows, self.n_jobs)]
        return np.asarray(reference.classes)[np.concatenate(nearest)]

    def _answers(self, rows: Matrix, level: float) -> dict[str, Array]:
        return {"predicted": self._sides(rows).astype(str)}

    def _store(self, about: dict[str, Any], arrays: dict[str, Any]) -> None:
        arrays["stability"] = self.stability_

    def _restore(self, about: dict[str, Any], arrays: dict[str, Any], vectors: Matrix) -> None:
        self.stability_, self.n_clusters_ = arrays["stability"], len(arrays["stability"])


def _levels(
    graph: Graph, resolutions: Array, seed: int, n_jobs: int | None
) -> tuple[pd.DataFrame, dict[int, Array]]:
    """Return each resolution's number of clusters and score, best first; and each number's best."""
    found = map_blocks(lambda r: graph.communities(r, seed), resolutions, n_jobs)
    H = pairwise(graph.points[judged := sample_rows(len(found[0]), _JUDGED, seed)], n_jobs=n_jobs)
    np.fill_diagonal(H, 0)
    distinct = {labels.tobytes(): labels for labels in found}
    merits = {key: _merit(H, labels[judged]) for key, labels in distinct.items()}
    rows = [(labels.max() + 1, merits[labels.tobytes()], labels) for labels in found]
    tried = pd.DataFrame(rows, resolutions, ["number", "score", "labels"])
    tried = tried.sort_values("score", ascending=False, kind="stable")
    best = tried.drop_duplicates("number").set_index("number").labels.sort_index()
    return tried, {1: 0 * found[0]} | best.to_dict()


def _merit(H: Array, labels: Array) -> float:
    """Return the silhouette times Hubert's Γ, the correlation of distance with being apart.

    The first alone favours many tight clusters, and the second a few broad ones.
    """
    if not np.ptp(labels):
        return 0.0
    pairs = ~np.tri(len(labels), dtype=bool)
    gamma = np.corrcoef(H[pairs], (labels[:, None] != labels)[pairs])[0, 1]
    return float(silhouette_score(H, labels, metric="precomputed") * max(gamma, 0))


def projection(rows: Matrix, seed: int) -> Callable[[Matrix], Array]:
    """Return what takes mapped rows to dense ones: if wide, to their principal components."""
    if rows.shape[1] <= _AXES + 1 or rows.shape[0] < 2 * SMALLEST_CLUMP:
        return lambda new: dense(new).astype(np.float64)
    solver = "arpack" if sparse.issparse(rows) else "randomized"
    axes = PCA(min(_AXES, rows.shape[0] // 3), svd_solver=solver, random_state=seed)
    with serial_blas():
        axes.fit(rows[sample_rows(rows.shape[0], _KEPT, seed)])
    return lambda new: axes.transform(new).astype(np.float64)
