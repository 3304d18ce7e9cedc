"""The maps onto the sphere as a scikit-learn transformer."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from spherekernels.base.arrays import Array, Matrix, as_matrix, densify_filled_frame, places_of
from spherekernels.maps.compositions import BLENDED
from spherekernels.maps.named import SphereMap

_LEARNT = {"idf_weights": "idf_"} | {one: f"{one}_" for one in ("pseudoshare", "centre", "spread")}


def checked_rows(estimator: BaseEstimator, X: Any, reset: bool, **limits: Any) -> Matrix:
    """Return X after scikit-learn's checks of shape and names, and ours, which name a bad cell."""
    table = densify_filled_frame(X)
    rows = validate_data(
        estimator, table, reset=reset, accept_sparse="csr", ensure_all_finite=False, **limits
    )
    return as_matrix(rows, places_of(X))


class SphereNormalizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Map each row onto the unit sphere.

    Parameters
    ----------
    map : str
        For any non-zero row, "l2" is x / ‖x‖, and "correlation" centres the row first, so that
        cosines are Pearson's r. For counts and proportions, with p = x / Σx: "sqrt", "fourth_root"
        and "eighth_root" of p; "presence"; "log_share", log(1 + p/m), where m is half the smallest
        share of a deep row; "log_ratio", that less its mean over the row; and "blend", which joins
        "fourth_root", "presence" and "log_ratio". For measurements in unlike units, "zscore"
        standardises the columns and adds a constant one, so that a row keeps its distance from the
        mean. "correlation", "log_ratio", "blend" and "zscore" give dense rows.
    counts : {None, "log1p", "presence"}
        First replace each count by log(1 + x), or by 1 where it is not zero.
    idf : bool
        Then weigh each column by its inverse document frequency, which `fit` learns as `idf_`.

    References
    ----------
    Lafferty and Lebanon (2005). Diffusion kernels on statistical manifolds. JMLR 6, 129-163.

    Examples
    --------
    >>> SphereNormalizer("sqrt").fit_transform([[36, 64], [9, 16]]).round(2).tolist()
    [[0.6, 0.8], [0.6, 0.8]]
    """

    def __init__(self, map: str = "l2", *, counts: str | None = None, idf: bool = False) -> None:
        self.map = map
        self.counts = counts
        self.idf = idf

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what the map needs from these rows, such as the columns' means. Returns self."""
        fitted = self._map().fit(checked_rows(self, X, reset=True), places_of(X))
        for field, attribute in _LEARNT.items():
            if (learnt := getattr(fitted, field)) is not None:
                setattr(self, attribute, learnt)
        return self

    def transform(self, X: Any) -> Matrix:
        """Return the rows on the sphere, each of unit length."""
        check_is_fitted(self)
        learnt: dict[str, Any] = {key: getattr(self, name, None) for key, name in _LEARNT.items()}
        fitted = replace(self._map(), **learnt)
        return fitted.apply(checked_rows(self, X, reset=False), places_of(X))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the columns' own names. Under "blend" each has its part's name before it."""
        names = super().get_feature_names_out(input_features)
        if self.map == "blend":
            return np.array([f"{part}_{name}" for part in BLENDED for name in names], dtype=object)
        return np.append(names, "constant") if self.map == "zscore" else names

    def _map(self) -> SphereMap:
        return SphereMap(self.map, self.counts, self.idf)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = self._map().takes_counts
        tags.requires_fit = self._map().learns
        return tags
