"""What to call a cluster: its telling features, and its most typical rows."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.preprocessing import normalize

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.sampling import sample_rows
from spherekernels.maps.kinds import kind_of
from spherekernels.maps.sphere import unit_rows
from spherekernels.validation.association import associate, truth_vectors

COLUMNS = "cluster column effect prevalence prevalence_rest"
_MOST_ROWS, _FEWEST_ROWS = 5000, 3
_LIFT = 2  # a word's prevalence over that in the rest, which rules out any language's stop words
_CONTRACTED = "don didn doesn isn wasn hasn haven won ll ve did does"


def telling_features(
    X: Matrix, columns: Array, labels: Array, top: int, are_words: bool = False
) -> pd.DataFrame:
    """Return each cluster's `top` columns by their ROC AUC against the other clusters."""
    some, kind = sample_rows(len(labels), _MOST_ROWS, 0, labels, 50), kind_of(X)
    X, labels, are_words = sparse.csr_array(X[some]), labels[some], are_words or kind == "documents"
    if not np.ptp(labels):
        return pd.DataFrame(columns=COLUMNS.split())
    truth, present = truth_vectors(labels), (X != 0).astype(float)
    values = normalize(X, "l1") if kind == "compositions" or are_words else X
    effects = associate(values, truth, 0 * labels).effect
    own, rest = ((side / side.sum(axis=0)).T @ present for side in (truth, 1 - truth))
    if are_words:
        stops = ENGLISH_STOP_WORDS | set(_CONTRACTED.split())
        is_stop = [len(word) < 2 or word in stops for word in np.char.lower(columns.astype(str))]
        is_rare = present.sum(axis=0) < _FEWEST_ROWS  # it would name a row, and no cluster
        effects[(own < _LIFT * rest) | is_stop | is_rare] = 0
    return pd.DataFrame(
        [
            (name, columns[j], effects[k, j], own[k, j], rest[k, j])
            for k, name in enumerate(np.unique(labels))
            for j in np.argsort(-effects[k], kind="stable")[:top]
            if effects[k, j] > 0.5
        ],
        columns=COLUMNS.split(),
    )


def typicality(rows: Matrix, labels: Array) -> Array:
    """Return the cosine between each unit row and the centre of its cluster."""
    found = np.empty(len(labels))
    for own in pd.Series(labels).groupby(labels).indices.values():
        found[own] = rows[own] @ unit_rows(np.asarray(rows[own].sum(axis=0)).reshape(1, -1))[0]
    return found
