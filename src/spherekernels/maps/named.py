"""A whole map: transforms of the counts, and then a way onto the sphere, as in "log1p+idf+l2"."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import BY_POSITION, Array, Matrix, Places, dense, row_ranges
from spherekernels.base.errors import check_choice
from spherekernels.maps.compositions import (
    BLENDED,
    COMPOSITION_MAPS,
    WITH_PSEUDOSHARE,
    composition_rows,
    pseudoshare,
    shares,
)
from spherekernels.maps.ranks import RANKS, RankWeights
from spherekernels.maps.sphere import MAPS, require_counts, scale_columns, to_sphere

COUNT_TRANSFORMS = {"log1p": np.log1p, "presence": np.sign}
ALL_MAPS = (*MAPS, *COMPOSITION_MAPS, "zscore")
_PARTS = {"blend": len(BLENDED), RANKS: 2}  # mapped columns for each given one
_HEIGHT = 2.0  # of the plane of z-scores above the origin, over a typical row's length


@dataclass(frozen=True)
class SphereMap:
    """The arguments of `SphereNormalizer`, and what `fit` learns from the training rows.

    The columns that are `ignored` count as zero.
    """

    map: str
    counts: str | None = None
    idf: bool = False
    idf_weights: Array | None = None
    pseudoshare: float | None = None
    centre: Array | None = None
    spread: Array | None = None
    ranks: RankWeights | None = None
    ignored: Array | None = None

    @property
    def name(self) -> str:
        return "+".join(filter(None, [self.counts, "idf" if self.idf else None, self.map]))

    @property
    def arguments(self) -> dict[str, Any]:
        return {"map": self.map, "counts": self.counts, "idf": self.idf}

    @property
    def takes_counts(self) -> bool:
        """Whether it refuses negative values."""
        return bool(self.map in ("sqrt", RANKS, *COMPOSITION_MAPS) or self.counts or self.idf)

    @property
    def learns(self) -> bool:
        return bool(self.idf or self.map in (*WITH_PSEUDOSHARE, "zscore"))

    @property
    def learns_from_labels(self) -> bool:
        """If so, it must be fitted anew for any rows that are held out."""
        return self.map == RANKS

    @property
    def centres_rows(self) -> bool:
        return self.map in ("correlation", "log_ratio")

    def fit(self, X: Matrix, places: Places = BY_POSITION, weights: Array | None = None) -> Self:
        """Check the arguments and the rows, and return the map with what it has learnt."""
        check_choice("map", self.map, ALL_MAPS)
        fitted = self._with_idf(X, places, weights)
        if self.map in WITH_PSEUDOSHARE:
            p = shares(fitted._counted(X, places), places)
            return replace(fitted, pseudoshare=pseudoshare(p, weights))
        if self.map == "zscore":
            values = dense(fitted._counted(X, places)).astype(np.float64)
            peak = np.maximum(np.abs(values).max(axis=0), 1e-300)  # so that no square overflows
            centre = np.average(values / peak, axis=0, weights=weights)
            spread = np.sqrt(np.average((values / peak - centre) ** 2, axis=0, weights=weights))
            # A constant column tells nothing, and is divided away.
            spread = np.where(spread > 1e-12, spread * peak, np.inf)
            return replace(fitted, centre=centre * peak, spread=spread)
        return fitted

    def fit_to_labels(
        self, X: Matrix, places: Places, weights: Array, labels: Array
    ) -> tuple[Self, Matrix]:
        """Return the fitted rank map, and X under it. A row without weight teaches it nothing."""
        fitted = self._with_idf(X, places, weights)
        ranks, m, rows = RankWeights.fit(fitted._counted(X, places), labels, weights, places)
        return replace(fitted, pseudoshare=m, ranks=ranks), rows

    def apply(self, X: Matrix, places: Places = BY_POSITION) -> Matrix:
        """Return the rows on the sphere."""
        X, m = self._counted(X, places), self.pseudoshare or 0
        if self.ranks is not None:
            return self.ranks.apply(X, m, places)
        if self.map in COMPOSITION_MAPS:
            return composition_rows(X, self.map, m, places)
        if self.map == "zscore":
            height = np.full(X.shape[0], _HEIGHT * np.sqrt(X.shape[1]))
            return to_sphere(np.column_stack([(dense(X) - self.centre) / self.spread, height]))
        return to_sphere(X, self.map, places)

    def sources(self, columns: int) -> Array:
        """Return, for each column of the mapped rows, the given one that it stands for, or −1."""
        own = np.tile(np.arange(columns), _PARTS.get(self.map, 1))
        return np.append(own, -1) if self.map == "zscore" else own

    def given_columns(self, mapped: int) -> int:
        """Return how many columns were given, from the number in the mapped rows."""
        return mapped // _PARTS.get(self.map, 1) - (self.map == "zscore")

    def dimension(self, columns: int) -> int:
        """Return n, for rows on Sⁿ⁻¹. Centring a row takes one dimension away."""
        return len(self.sources(columns)) - self.centres_rows

    def problems(self, X: Matrix) -> Array:
        """Return, for each row, why the map cannot take it, or an empty text."""
        lowest, highest = row_ranges(self.without_ignored(X))
        constant = (lowest == highest) | ((lowest > 0) & (self.counts == "presence"))
        faults = {
            "all values are zero": (lowest == 0) & (highest == 0),
            "a negative value, where the model takes counts": self.takes_counts & (lowest < 0),
            "all values are equal": (self.centres_rows and not self.idf) & constant,
        }
        return np.select(list(faults.values()), list(faults), "")

    def without_ignored(self, X: Matrix) -> Matrix:
        if self.ignored is None:
            return X
        is_kept = ~np.isin(np.arange(X.shape[1]), self.ignored)
        return sparse.csr_array(X.multiply(is_kept)) if sparse.issparse(X) else X * is_kept

    def _with_idf(self, X: Matrix, places: Places, weights: Array | None) -> Self:
        """idf is 1 + ln((1 + rows) / (1 + rows that fill the column)), as scikit-learn has it."""
        X, weights = self._checked(X, places), np.ones(X.shape[0]) if weights is None else weights
        idf = 1 + np.log((1 + weights.sum()) / (1 + weights @ (X != 0))) if self.idf else None
        return replace(self, idf_weights=idf)

    def _checked(self, X: Matrix, places: Places) -> Matrix:
        check_choice("counts", self.counts, (None, *COUNT_TRANSFORMS))
        check_choice("idf", self.idf, (False, True))
        X = self.without_ignored(X)
        if self.takes_counts:
            require_counts(X, self.counts or ("idf" if self.idf else f"the {self.map} map"), places)
        return X

    def _counted(self, X: Matrix, places: Places) -> Matrix:
        """log(1 + x) or presence, then each column times its idf. Sparse stays sparse."""
        X = self._checked(X, places)
        if not (self.counts or self.idf):
            return X
        X = X.astype(np.float64)
        values = X.data if sparse.issparse(X) else X
        if self.counts:
            COUNT_TRANSFORMS[self.counts](values, out=values)
        if self.idf_weights is not None and self.idf:
            scale_columns(X, self.idf_weights)
        return X


SPHERE_MAPS = {
    map.name: map
    for idf in (False, True)
    for counts in (None, *COUNT_TRANSFORMS)
    for map in (SphereMap(last, counts, idf) for last in (MAPS if idf or counts else ALL_MAPS))
}
